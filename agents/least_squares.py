"""Small symmetric systems, one per lane.

LAPACK rounds differently from one processor to the next, so this is plain elimination.
"""

import numpy as np

from graphlms.agents.memory import Array

_RIDGE = 1e-10
"""Added to a unit diagonal: collinear entries come out very uncertain instead of infinite."""
_NEGLIGIBLE = 1e-250


def diagonal(matrix: Array) -> Array:
    """A writable view: size × lanes."""
    return np.einsum("mm...->m...", matrix)


def inverse(gram: Array) -> Array:
    """Of a positive semidefinite size × size × lanes. An entry without energy gets zeros."""
    energy = diagonal(gram)
    scale = 1 / np.sqrt(np.where(energy > _NEGLIGIBLE, energy, np.inf))
    scales = scale[:, None] * scale
    work = gram * scales
    diagonal(work)[...] = 1 + _RIDGE
    for pivot in range(len(work)):  # Gauss-Jordan in place
        column = work[:, pivot].copy()
        work[:, pivot] = 0
        work[pivot, pivot] = 1
        row = work[pivot] / column[pivot]
        work -= column[:, None] * row
        work[pivot] = row
    work *= scales
    return work


def fit(moments: Array, samples: Array) -> tuple[Array, Array]:
    """The least-squares filter and each entry's variance, from the sums of [z; y][z; y]ᵀ.

    The variance is infinite where the samples say nothing.
    """
    cross, energy = moments[-1, :-1], moments[-1, -1]
    spread = inverse(moments[:-1, :-1])
    estimate = np.einsum("mn...,m...->n...", spread, cross)
    residual = energy - np.einsum("m...,m...->...", estimate, cross)
    freedom = samples - len(estimate)
    noise = np.maximum(residual, _RIDGE * energy) / np.maximum(freedom, 1)
    variance = diagonal(spread) * noise
    return estimate, np.where((variance > 0) & (freedom > len(estimate)), variance, np.inf)
