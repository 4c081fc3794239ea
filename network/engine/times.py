"""What hosts measure of virtual time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.table import ArrayTable, TableById


@dataclass(frozen=True)
class Times(ArrayTable):
    """The time, the living nodes and the backlog at the end of each iteration."""

    end: Array
    """When the last node that is up finishes: × runs, or × 1 if all runs agree."""
    living: Array
    """Nodes with some charge left, summed over the runs."""
    backlog: Array
    """Messages still in the radios, summed over the nodes and the runs."""

    @classmethod
    def of_all_nodes(cls, tables: Sequence[Self]) -> Self:
        ends = reduce(np.maximum, [table.end for table in tables])
        living = reduce(np.add, [table.living for table in tables])
        return cls(ends, living, reduce(np.add, [table.backlog for table in tables]))


@dataclass(frozen=True)
class NodeTimes(TableById):
    """Each node's use of time and charge over the whole run: nodes × runs."""

    steps: Array
    computing: Array
    sending: Array
    waiting: Array
    longest_queue: Array
    drained: Array
    died_at: Array
    """When the battery ran out. Infinite for a node that lives."""


@dataclass(frozen=True)
class LinkTimes(TableById):
    waited: Array
    """Seconds of the first run that the receiver, otherwise done, waited for this link."""
    transit: Array
    """Seconds from hand-over to first arrival, summed over the messages and the runs."""


NO_TIMES = Times(*np.empty((3, 0)))
NO_NODE_TIMES, NO_LINK_TIMES = NodeTimes(*np.empty((8, 0))), LinkTimes(*np.empty((3, 0)))
