"""The record from which the nodes' mean estimate and their disagreement follow."""

from dataclasses import dataclass

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.table import Sums

RESOLUTION = 1e-14
"""The spread is a difference of two squares, so rounding hides less than this share of them."""


@dataclass(frozen=True)
class Offsets(Sums):
    """The estimates' offsets from a common optimum, summed over scored nodes: a row per mark."""

    total: Array
    """× algorithms × order × runs. A model's buffers follow its unknowns."""
    square: Array
    """× algorithms × runs."""
    nodes: Array
    """× runs."""

    def means(self) -> Array:
        """The offsets of the nodes' mean estimate: like `total`, and NaN where none is scored."""
        return self.total / np.where(self.nodes > 0, self.nodes, np.nan)[:, None, None]

    def spread(self, order: int) -> Array:
        """The nodes' mean squared distance from their mean estimate: like `square`."""
        squares = self.square / np.where(self.nodes > 0, self.nodes, np.nan)[:, None]
        of_mean = np.square(self.means()[:, :, :order]).sum(axis=2)
        return np.maximum(squares - of_mean, RESOLUTION * squares)


NO_OFFSETS = Offsets(np.empty(0), np.empty(0), np.empty(0))
