"""The record from which the nodes' mean estimate and their disagreement follow."""

from dataclasses import dataclass

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.table import Sums


@dataclass(frozen=True)
class Offsets(Sums):
    """The estimates' offsets from a common optimum, summed over scored nodes: a row per mark."""

    total: Array
    """× algorithms × order × runs."""
    square: Array
    """× algorithms × runs."""
    nodes: Array
    """× runs."""


NO_OFFSETS = Offsets(np.empty(0), np.empty(0), np.empty(0))
