"""The rows of a table that each node holds, and their layout in lanes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.graphs.steps import ranges
from graphlms.network.lanes.batch import Batch
from graphlms.network.lanes.distributions import uniform
from graphlms.network.lanes.draws import PacedDraws


@dataclass(frozen=True)
class Rows:
    """A table's rows, grouped by node in the order of `ids`."""

    ids: Array
    counts: Array
    features: Array
    """rows × order."""
    targets: Array
    """For the logistic loss, −1 or 1."""

    @property
    def firsts(self) -> Array:
        return self.counts.cumsum() - self.counts

    def of(self, ids: Array) -> Self:
        """The rows of only those nodes. `self.ids` must be sorted."""
        if np.array_equal(ids, self.ids):
            return self
        nodes = np.searchsorted(self.ids, ids)
        counts = self.counts[nodes]
        rows = ranges(self.firsts[nodes], counts)
        return type(self)(ids, counts, self.features[rows], self.targets[rows])

    def by_node(self) -> list[tuple[Array, Array]]:
        cuts = self.firsts[1:]
        return list(zip(np.split(self.features, cuts), np.split(self.targets, cuts), strict=True))

    def padded(self) -> tuple[Array, Array, Array]:
        """Features, rows × order × nodes; then the targets and each row's share in its node's
        mean, rows × nodes. Behind a node's last row, all are zero."""
        node = np.repeat(np.arange(len(self.ids)), self.counts)
        row, most = np.arange(len(node)) - self.firsts[node], self.counts.max()
        features = np.zeros((most, self.features.shape[1], len(self.ids)))
        targets, shares = np.zeros((2, most, len(self.ids)))
        features[row, :, node], targets[row, node] = self.features, self.targets
        shares[row, node] = 1 / self.counts[node]
        return features, targets, shares


def row_draws(batch: Batch, size: int) -> Callable[[int], PacedDraws]:
    """For each local step, the uniform draws by which a lane picks so many of its rows."""
    return cache(
        lambda turn: batch.draws(f"rows {turn or ''}".strip(), batch.ids, uniform, shape=(size,))
    )
