"""The quickest way into NumPy, for code that runs every round.

An actor wakes with cold caches, so a round costs what code it touches, not what it computes.
"""

import numpy as np

# What `np.einsum` calls in the end. Its wrappers alone took a seventh of an actor's time.
from numpy._core.multiarray import c_einsum as einsum

from graphlms.agents.memory import Array

__all__ = ["constant", "einsum"]


def constant(value: float) -> Array:
    """A Python number would be converted anew in every operation."""
    return np.array(value, float)
