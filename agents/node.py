"""All that a node is told before the first message."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from graphlms.agents.counts import Count
from graphlms.agents.memory import Array, Memory


class Turns(NamedTuple):
    """In which of the `turns` each link is used: degree × lanes, and −1 for never."""

    links_in: Array
    links_out: Array
    turns: int


@dataclass(eq=False)
class Node:
    """A node with `degree` slots for neighbours, once per lane. Neighbours stand in a fixed order.

    There may be spare slots behind the last neighbour, which are never heard. A user's class is
    given any only if a trial has shown that they change none of its numbers.
    """

    order: int
    """M, the number of unknowns."""
    degree: int
    lanes: int
    hears: Array
    """Whether there is a link from each neighbour: degree × lanes."""
    reaches: Array
    """Whether there is a link to each neighbour: degree × lanes."""
    shift_row: Array
    """s_kℓ for each neighbour ℓ: degree × lanes."""
    shift_diagonal: Array
    """s_kk: lanes."""
    power: Array
    """The diagonal of P_k, equation (8): order × lanes."""
    neighbor_degrees: Array
    """degree × lanes."""
    memory: Memory
    uniform: Callable[[str, Count], Array]
    """`uniform(purpose, iteration)`: one repeatable draw from [0, 1) per lane."""
    shared_uniform: Callable[[str, Count], Array]
    """Like `uniform`, but every node of a run gets the same number."""
    ask_oracle: Callable[[], Array]
    """Which neighbours truly share the node's filter now. Only the `oracle` rule may call it."""

    links_vary: bool = False
    """Whether links come and go. The slots are then for every node that is ever a neighbour, and
    during the run `hears`, `reaches` and `neighbor_degrees` are those of the moment."""
    turns: Callable[[str], Turns] | None = None
    """The links' turns under each way of choosing `peers`."""
    has_peers: bool = False
    """Whether the links of the moment are only those that the algorithm's `peers` choose."""
    _copies: list["Node"] = field(init=False, default_factory=list)

    def copy(self) -> "Node":
        """A copy for a user's class, which may write to whatever it is given."""
        uniform, shared, ask_oracle = self.uniform, self.shared_uniform, self.ask_oracle
        copied = replace(
            self,
            **{name: a.copy() for name, a in vars(self).items() if isinstance(a, Array)},  # type: ignore[arg-type]
            uniform=lambda purpose, iteration: uniform(purpose, iteration).copy(),
            shared_uniform=lambda purpose, iteration: shared(purpose, iteration).copy(),
            ask_oracle=lambda: ask_oracle().copy(),
        )
        self._copies.append(copied)
        return copied

    def update(self, **arrays: Array) -> None:
        """Tell the node, and its copies, of the links that it has now."""
        vars(self).update(arrays)
        for copied in self._copies:
            copied.update(**{name: array.copy() for name, array in arrays.items()})

    def by_link(self) -> "Node":
        """The node with each link as a lane of its own, which has one neighbour."""
        return replace(
            self,
            degree=1,
            lanes=self.degree * self.lanes,
            hears=self.hears.reshape(1, -1),
            reaches=self.reaches.reshape(1, -1),
            shift_row=self.shift_row.reshape(1, -1),
            shift_diagonal=np.tile(self.shift_diagonal, self.degree),
            power=np.tile(self.power, self.degree),
            neighbor_degrees=self.neighbor_degrees.reshape(1, -1),
            memory=self.memory.by_link(self.degree),
            uniform=lambda *draw: np.tile(self.uniform(*draw), self.degree),
            shared_uniform=lambda *draw: np.tile(self.shared_uniform(*draw), self.degree),
        )
