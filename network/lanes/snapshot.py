"""State by node, so that any host can take any node up where another left it."""

from typing import Any, NamedTuple

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.lanes.batch import Batch

MEDIUM = -1
"""The id under which the state of a shared medium is kept."""


class Snapshot(NamedTuple):
    """Arrays by name for the nodes of one batch, each with the nodes on its first axis."""

    ids: Array
    arrays: dict[str, Array]

    @staticmethod
    def of(batch: Batch, state: dict[str, Array]) -> "Snapshot":
        return Snapshot(batch.ids, {name: batch.by_node(array) for name, array in state.items()})

    @staticmethod
    def joined(pieces: list["Snapshot"]) -> "Snapshot":
        """Join the snapshots of batches that have the same width."""
        names = pieces[0].arrays
        arrays = {name: np.concatenate([piece.arrays[name] for piece in pieces]) for name in names}
        return Snapshot(np.concatenate([piece.ids for piece in pieces]), arrays)

    def rows(self, chosen: Array) -> "Snapshot":
        return Snapshot(self.ids[chosen], {name: a[chosen] for name, a in self.arrays.items()})

    def copy_into(self, batch: Batch, state: dict[str, Array]) -> None:
        """The batch may be wider or narrower than the saved one. Neighbours come first in both, so
        all that does not fit is spare."""
        theirs = np.flatnonzero(np.isin(batch.ids, self.ids))
        if not len(theirs):
            return
        order = self.ids.argsort()
        ours = order[np.searchsorted(self.ids, batch.ids[theirs], sorter=order)]
        for name, array in state.items():
            target, saved = batch.by_node(array), self.arrays[name]
            shared: list[Any] = [
                slice(size) for size in map(min, target.shape[1:], saved.shape[1:])
            ]
            target[theirs, *shared] = saved[ours, *shared]


def restricted(snapshots: list[Snapshot], ids: Array) -> list[Snapshot]:
    """Only what concerns the nodes `ids`."""
    members = [np.isin(snapshot.ids, ids) for snapshot in snapshots]
    return [s.rows(member) for s, member in zip(snapshots, members, strict=True) if member.any()]
