"""What signals and a graph say of each other. Signals are rows; a graph is its adjacency matrix."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array = NDArray[np.float64]

# A sparse product beats a dense one only when it skips nearly every entry.
SPARSE_BELOW = 0.03


def laplacian(graph: Array) -> Array:
    matrix = -graph
    np.fill_diagonal(matrix, graph.sum(axis=1))
    return matrix


def squared_norm(graph: Array) -> float:
    """‖L‖²_F, which is small when the weight is spread over many edges and many nodes."""
    degrees = graph.sum(axis=1)
    return float(np.vdot(graph, graph) + degrees @ degrees)


def edge_count(nodes: int, degree: float) -> int:
    """The number of edges that comes nearest to this average degree, and at least one."""
    return max(round(min(degree, nodes - 1) * nodes / 2), 1)


def roughness(signals: Array, graph: Array) -> Array:
    """xᵀLx for each signal x: the weighted sum of its squared differences along the edges."""
    matrix = laplacian(graph)
    if np.count_nonzero(graph) < SPARSE_BELOW * graph.size:
        matrix = sparse.csr_array(matrix)
    return np.einsum("ij,ij->i", signals @ matrix, signals)


def squared_gaps(gram: Array) -> Array:
    """The squared distance between every two vectors, from their inner products."""
    norms = gram.diagonal()
    return np.maximum(norms[:, None] + norms - 2 * gram, 0)


def node_distances(signals: Array, weights: Array) -> Array:
    """The weighted mean of (xᵢ − xⱼ)² over the signals: all that a graph needs to know of them."""
    members = weights > 1e-12 * weights.max()  # less would only cost time and underflow
    weighted = signals[members]
    weighted *= np.sqrt(weights[members] / weights.sum())[:, None]
    gram = weighted.T @ weighted
    distances = squared_gaps(gram)
    # What is left between two identical nodes is rounding.
    distances[distances < 1e-13 * np.add.outer(gram.diagonal(), gram.diagonal())] = 0
    return distances


def typical_distance(distances: Array) -> float:
    """The median distance to the nearest different node: a scale that no stray node can move."""
    nearest = np.where(distances > 0, distances, np.inf).min(axis=1)
    return float(np.median(nearest)) if np.isfinite(nearest).all() else 1.0


def levelled(signals: Array) -> Array:
    """Each signal less its median. No Laplacian sees that, and far fewer digits cancel."""
    return signals - np.median(signals, axis=1, keepdims=True)


def varying_nodes(signals: Array) -> NDArray[np.bool_]:
    return (signals != signals[0]).any(axis=0)


def embed(graph: Array, nodes: NDArray[np.bool_]) -> Array:
    """A graph on the chosen nodes as a graph on all of them, the others left without edges."""
    whole = np.zeros((len(nodes), len(nodes)))
    whole[np.ix_(nodes, nodes)] = graph
    return whole
