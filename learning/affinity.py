"""The graph between signals, which says which of them are alike."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import check_array

from graphlms.learning.laplacians import Array


class Neighbors:
    """The unweighted graph that joins two signals if either is among the other's nearest."""

    def __init__(self, signals: Array, count: int) -> None:
        # The search expands |x − y|², which loses digits far from the origin.
        self._origin = signals.mean(axis=0)
        self._index = NearestNeighbors(n_neighbors=min(count, len(signals) - 1))
        self._index.fit(signals - self._origin)

    def affinity(self) -> sparse.csr_array:
        return _symmetric(self._index.kneighbors_graph())

    def average(self, values: Array, signals: Array) -> Array:
        """For each new signal, the mean of the values (rows) of the known signals nearest to it."""
        nearest = self._index.kneighbors(signals - self._origin, return_distance=False)
        return values[nearest].mean(axis=1)


def checked_affinity(affinity: ArrayLike | sparse.sparray, signals: int) -> sparse.csr_array:
    """A user's own graph, as a symmetric sparse matrix without loops."""
    matrix = check_array(
        affinity,
        accept_sparse="csr",
        dtype=np.float64,
        ensure_non_negative=True,
        input_name="affinity",
    )
    if matrix.shape != (signals, signals):
        raise ValueError(
            f"affinity must have a row and a column for each of the {signals} signals, "
            f"but its shape is {matrix.shape}."
        )
    return _symmetric(matrix)


def _symmetric(matrix: Array | sparse.sparray) -> sparse.csr_array:
    links = sparse.csr_array(matrix)
    links = links - sparse.diags_array(links.diagonal())
    return links.maximum(links.T).tocsr()
