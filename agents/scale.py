"""How large something usually is, in spite of spikes."""

import numpy as np

from graphlms.agents.memory import Array, Memory, Stateful

OUTLIER = 8.0
"""A value of more than this many times the usual size is an outlier."""
ROUNDING = 1e-7
"""Less than this share of the usual size may be zero in another unit, and so counts as zero."""
WINDOW = 200
FAR_OFF, PATIENCE = 30.0, 6
"""A scale starts over after PATIENCE sizes in a row that are off by a factor of FAR_OFF."""


class Scale(Stateful):
    """The recent mean of sizes. Zeros do not count, so a flat stretch leaves it as it was.

    A spike among the first sizes cannot be told from the others. That is why it can start over.
    """

    def __init__(self, memory: Memory, *shape: int) -> None:
        super().__init__(memory)
        self.usual = self.state(*shape)
        """Zero until there has been a size."""
        self.count = self.state(*shape)
        self.misfits = self.state(*shape)

    def add(self, size: Array) -> Array:
        """Take in a size, and return the lanes that have started over."""
        usual, count, misfits, counts = self.usual, self.count, self.misfits, size > 0
        fits = (size < FAR_OFF * usual) & (usual < FAR_OFF * size)
        misfits += counts
        misfits[fits] = 0
        starts_over = misfits >= PATIENCE
        misfits[starts_over] = count[starts_over] = usual[starts_over] = 0
        believed = np.where(usual > 0, np.minimum(size, OUTLIER * usual), size)
        usual += newest_weight(count, counts, WINDOW) * (believed - usual)
        return starts_over


def newest_weight(count: Array, counts: Array, window: Array | float) -> Array:
    """A new value's weight in a running mean: 1/n, later 1/`window`. Adds `counts` to `count`."""
    count += counts
    return counts / np.minimum(np.maximum(count, 1), window)


def over(value: Array, divisor: Array) -> Array:
    """`value / divisor`, and zero where the divisor is zero."""
    return value / np.where(divisor > 0, divisor, np.inf)


def limited(value: Array, limit: Array | float) -> Array:
    return np.minimum(np.maximum(value, -limit), limit)
