"""Least squares, one small system per lane.

LAPACK rounds differently from one processor to the next, so this is plain elimination.
"""

from typing import NamedTuple

import numpy as np

from graphlms.agents.memory import Array

_RIDGE = 1e-10
"""Added to a unit diagonal: collinear entries come out very uncertain instead of infinite."""
_NEGLIGIBLE = 1e-250
_LEAST_VARIANCE = 1e-60
"""An exact fit still has a deviation, and one that float32 can hold."""


class Fit(NamedTuple):
    estimate: Array
    variance: Array
    """The variance of each entry. Infinite where the samples say nothing."""
    noise: Array
    """The variance of the residual."""


def diagonal(matrix: Array) -> Array:
    """A writable view: size × lanes."""
    return np.einsum("mm...->m...", matrix)


def times(matrix: Array, vector: Array) -> Array:
    return np.einsum("mn...,n...->m...", matrix, vector)


def inverse(gram: Array) -> Array:
    """Invert a positive semidefinite size × size × lanes. An entry without energy gets zeros."""
    energy = diagonal(gram)
    scale = 1 / np.sqrt(np.where(energy > _NEGLIGIBLE, energy, np.inf))
    scales = scale[:, None] * scale
    work = gram * scales
    diagonal(work)[...] = 1 + _RIDGE
    for pivot in range(len(work)):  # Gauss-Jordan, in place
        column = work[:, pivot].copy()
        work[:, pivot] = 0
        work[pivot, pivot] = 1
        row = work[pivot] / column[pivot]
        work -= column[:, None] * row
        work[pivot] = row
    work *= scales
    return work


def fit(moments: Array, samples: Array) -> Fit:
    """The filter that explains y best, from the sum of [z; y][z; y]ᵀ over so many samples."""
    cross, energy = moments[-1, :-1], moments[-1, -1]
    spread = inverse(moments[:-1, :-1])
    estimate = times(spread, cross)
    residual = energy - (estimate * cross).sum(axis=0)
    freedom = samples - len(estimate)
    noise = np.maximum(residual, _RIDGE * energy) / np.maximum(freedom, 1)
    is_known = (diagonal(spread) > 0) & (freedom > len(estimate))
    variance = np.maximum(diagonal(spread) * noise, _LEAST_VARIANCE)
    return Fit(estimate, np.where(is_known, variance, np.inf), noise)


def solve(system: Array) -> Array:
    """x from [G | b], size × (size + 1) × lanes, where G is positive definite. Overwrites it."""
    size = len(system)
    for pivot in range(size):
        row = system[pivot, pivot + 1 :]
        row /= system[pivot, pivot]
        system[pivot + 1 :, pivot + 1 :] -= system[pivot + 1 :, pivot, None] * row
    solution = system[:, -1].copy()
    for pivot in range(size - 1, 0, -1):
        solution[:pivot] -= system[:pivot, pivot] * solution[pivot]
    return solution
