"""GRASCale written straight from its formulas with dense NumPy: the yardstick for speed.

Each iteration takes one extrapolated prox-linear step on every graph and one on the memberships.
"""

import numpy as np
from scipy.spatial.distance import squareform
from sklearn.cluster import spectral_clustering
from sklearn.neighbors import kneighbors_graph

SHORT_RUNS = 9
SHORT_ITERATIONS = 100
MAX_ITERATIONS = 1000
TOLERANCE = 1e-4


def onto_simplex(rows, total):
    descending = -np.sort(-rows, axis=-1)
    levels = (descending.cumsum(axis=-1) - total) / np.arange(1, rows.shape[-1] + 1)
    return np.maximum(rows - levels.max(axis=-1, keepdims=True), 0)


def laplacian(adjacency):
    return np.diag(adjacency.sum(axis=1)) - adjacency


def per_pair(matrix):
    """The gradient of tr(matrix · L) in the weights of the pairs."""
    diagonal = np.diag(matrix)
    return squareform(diagonal[:, None] + diagonal - 2 * matrix, checks=False)


def descend(X, Lc, lipschitz, Z, alpha1, alpha2, iterations):
    nodes, clusters = X.shape[1], Z.shape[1]
    w = np.full((clusters, nodes * (nodes - 1) // 2), 2 / (nodes - 1))
    last_w, last_Z, t = w, Z, 1.0
    for _ in range(iterations):
        next_t = (1 + np.sqrt(1 + 4 * t**2)) / 2
        momentum, t = (t - 1) / next_t, next_t

        last_w, w = w, w + momentum * (w - last_w)
        costs = np.empty_like(Z)
        for s in range(clusters):
            size = max(Z[:, s].sum(), 1e-12)
            L = laplacian(squareform(w[s]))
            gradient = per_pair(X.T @ (Z[:, [s]] * X) + 2 * alpha2 * size * L)
            w[s] = onto_simplex(w[s] - gradient / (4 * nodes * alpha2 * size), nodes)
            L = laplacian(squareform(w[s]))
            costs[:, s] = np.sum(X @ L * X, axis=1) + alpha2 * np.sum(L**2)

        last_Z, Z = Z, Z + momentum * (Z - last_Z)
        Z = onto_simplex(Z - (2 * Lc @ Z + alpha1 * costs) / lipschitz, 1)
        if max(np.abs(w - last_w).max(), np.abs(Z - last_Z).max()) < TOLERANCE:
            break
    return Z, np.array([squareform(weights) for weights in w])


def transcription(X, clusters, alpha1, alpha2, seed):
    """Labels and adjacency matrices, from the consensus of short random runs."""
    random = np.random.default_rng(seed)
    nearest = kneighbors_graph(X, 5).toarray()
    Lc = laplacian(np.maximum(nearest, nearest.T))
    lipschitz = 2 * np.linalg.eigvalsh(Lc)[-1]
    together = np.zeros_like(Lc)
    for _ in range(SHORT_RUNS):
        start = random.dirichlet(np.ones(clusters), len(X))
        Z, _ = descend(X, Lc, lipschitz, start, alpha1, alpha2, SHORT_ITERATIONS)
        together += Z @ Z.T
    labels = spectral_clustering(together, n_clusters=clusters, random_state=seed)
    start = np.eye(clusters)[labels]
    Z, adjacencies = descend(X, Lc, lipschitz, start, alpha1, alpha2, MAX_ITERATIONS)
    return Z.argmax(axis=1), adjacencies
