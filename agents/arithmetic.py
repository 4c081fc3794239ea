"""The quickest way into NumPy, for code that runs every round.

An actor wakes with cold caches, so a round costs what code it touches, not what it computes.
"""

import numpy as np

# What `np.einsum` calls in the end. Its wrappers alone took a seventh of an actor's time.
from numpy._core.multiarray import c_einsum as einsum

from graphlms.agents.memory import Array

__all__ = ["constant", "count", "einsum", "ones_where", "weighted_sum"]


def constant(value: float) -> Array:
    """A number as an array. A Python number would be converted anew in every operation."""
    return np.array(value, float)


def ones_where(mask: Array) -> Array:
    """1.0 or 0.0. NumPy converts bytes more quickly than booleans."""
    return mask.view(np.uint8).astype(float)


def weighted_sum(weights: Array, values: Array) -> Array:
    """Over the neighbours, from degree × lanes and degree × entries × lanes. A model's float32
    values go through BLAS, lane by lane."""
    if values.dtype != np.float32:
        return einsum("dl,dml->ml", weights, values)
    total = np.empty(values.shape[:0:-1], np.float32)
    for lane, own in enumerate(np.ascontiguousarray(weights.T, np.float32)):
        if own.tolist() == [1, 1]:  # as on a ring
            np.add(values[0, :, lane], values[1, :, lane], out=total[lane])
        else:
            np.dot(own, values[..., lane], out=total[lane])
    return total.T


def count(mask: Array, start: int = 0) -> Array:
    """How many of a node's slots are marked, from degree × lanes."""
    narrow = np.uint8 if len(mask) + start < 256 else np.uint32
    return np.add.reduce(mask.view(np.uint8), 0, narrow, initial=start).astype(float)
