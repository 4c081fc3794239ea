"""A node's count of its own steps is a plain number, or has lanes where clocks differ. So has all
that is made of it, and these take both."""

from typing import Any

import numpy as np

from graphlms.agents.memory import Array

Count = Any
"""An int, or an array of them that ends in the lanes."""


def some(mask: Any) -> bool:
    return bool(np.count_nonzero(mask) if isinstance(mask, Array) else mask)


def either(mask: Any, one: Any, other: Any) -> Any:
    return np.where(mask, one, other) if isinstance(mask, Array) else one if mask else other


def for_entries(value: Any) -> Any:
    """With an axis for the entries before the lanes."""
    return value[..., None, :] if isinstance(value, Array) else value


def power_of_two_within(count: Count) -> Count:
    """The largest that is not above it, and 0 for 0."""
    return 1 << (np.frexp(count)[1] if isinstance(count, Array) else count.bit_length()) >> 1
