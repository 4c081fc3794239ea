"""The membership block: which cluster each signal belongs to, given what it costs in each.

minimise  tr(ZᵀLᶜZ) + ⟨Z, costs⟩   with each row of Z on the simplex.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphlms.learning.laplacians import Array

DIFFUSION_ROUNDS = 6
DIFFUSION_STEPS = 20


def project_onto_simplex(rows: Array) -> Array:
    """The nearest rows that are non-negative and sum to 1."""
    # Sums down the columns of the transpose are vectorised; sums along short rows are not.
    descending = np.sort(rows, axis=1).T[::-1].copy()
    largest = descending[0].copy()
    descending -= largest  # or a huge entry would swallow the 1
    counts = np.arange(1, len(descending) + 1)[:, None]
    level = ((descending.cumsum(axis=0) - 1) / counts).max(axis=0)
    return np.maximum(rows - largest[:, None] - level[:, None], 0)


def harden(memberships: Array) -> Array:
    """Each signal wholly in its best cluster."""
    return np.eye(memberships.shape[1])[memberships.argmax(axis=1)]


def without_empty(memberships: Array) -> tuple[Array, NDArray[np.intp]]:
    """Drop the clusters that are no signal's best. Also returns the old numbers of the others."""
    occupied = np.unique(memberships.argmax(axis=1))
    kept = memberships[:, occupied]
    return kept / kept.sum(axis=1, keepdims=True), occupied


def share_moved(before: Array, after: Array) -> float:
    return float(np.abs(after - before).sum()) / (2 * len(before))


class Cut:
    """The term tr(ZᵀLᶜZ), which asks signals that are alike to share a cluster."""

    def __init__(self, affinity: sparse.csr_array) -> None:
        degrees = affinity.sum(axis=1)
        self.mean_degree = float(degrees.mean()) or 1.0
        self._laplacian = (sparse.diags_array(degrees) - affinity).tocsr()
        # Lᶜ ⪯ 2·dg(degrees), so each signal can have its own step and a hub slows no other.
        self._steps = 1 / (4 * np.maximum(degrees, 1e-9 * self.mean_degree))[:, None]

    def value(self, memberships: Array) -> float:
        return float(np.vdot(memberships, self._laplacian @ memberships))

    def slowest_modes(self, count: int, random: np.random.RandomState) -> Array:
        """Roughly, the eigenvectors that spectral clustering uses, as columns.

        Diffusing random columns leaves these. Unlike a factorisation, it costs the same for each
        link however many there are.
        """
        modes = random.standard_normal((len(self._steps), count))
        for _ in range(DIFFUSION_ROUNDS):
            for _ in range(DIFFUSION_STEPS):
                modes -= 3 * self._steps * (self._laplacian @ modes)
            modes = np.linalg.qr(modes).Q
        return modes

    def descend(self, memberships: Array, costs: Array, steps: int) -> Array:
        """Take extrapolated prox-linear steps on the block."""
        previous = memberships
        for step in range(steps):
            ahead = memberships + max(step - 1, 0) / (step + 2) * (memberships - previous)
            gradient = 2 * (self._laplacian @ ahead) + costs
            previous, memberships = (
                memberships,
                project_onto_simplex(ahead - self._steps * gradient),
            )
        return memberships
