"""The graph block: the graph on which the signals of one cluster are smoothest.

With d the mean squared difference across each pair of nodes, and w the pairs' weights,

    minimise  dᵀw + α₂‖L(w)‖²_F   over w ≥ 0 with Σw = n, that is, tr L = 2n.

The minimiser is wᵢⱼ = max(0, uᵢ + uⱼ − dᵢⱼ/2α₂) / 2, the form of a projection onto a simplex, but
with a level uᵢ for each node. So there are n unknowns, not n²/2, and Newton's method finds them in
a few steps. Projected gradient steps on w would take thousands: their condition number is n.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dposv

from graphlms.learning.laplacians import Array, edge_count, typical_distance

EXACT = 1e-9
MAX_NEWTON_STEPS = 200
MAX_HALVINGS = 50
MAX_TRIALS = 40


@dataclass(frozen=True)
class SmoothGraph:
    adjacency: Array
    levels: Array
    spread: float  # α₂


def smoothest_graph(
    distances: Array, spread: float, start: SmoothGraph | None = None, tolerance: float = EXACT
) -> SmoothGraph:
    """Solve the block, until no node's weighted degree is wrong by more than `tolerance`."""
    n = len(distances)
    prices = distances / (2 * spread)
    np.fill_diagonal(prices, np.inf)
    prices -= prices.min()  # changes nothing, as Σw is fixed, and keeps the levels near 1

    levels = np.ones(n) if start is None else start.levels
    weights, value = _dual(prices, levels)
    for _ in range(MAX_NEWTON_STEPS):
        gradient = weights.sum(axis=1) + levels - (levels.sum() / n + 2)
        if np.abs(gradient).max() <= tolerance:
            break
        step = _newton_step(weights, gradient)
        for _ in range(MAX_HALVINGS):
            weights, trial = _dual(prices, levels - step)
            if trial <= value - 1e-4 * (gradient @ step) + 1e-12 * abs(value):
                break
            step /= 2
        levels, value = levels - step, trial
    return SmoothGraph(weights, levels, spread)


def graph_of_degree(distances: Array, degree: float) -> SmoothGraph:
    """Solve the block with the α₂ that gives nodes `degree` neighbours on average.

    The count of edges rises with α₂, roughly in proportion. Ties among the distances make it jump,
    and then the nearest count wins.
    """
    n = len(distances)
    wanted = edge_count(n, degree)
    too_sparse, too_dense = 0.0, np.inf
    typical = typical_distance(distances)
    spread = typical * wanted / (10 * n)
    graph, best, least_miss = None, None, np.inf
    for _ in range(MAX_TRIALS):
        graph = smoothest_graph(distances, spread, graph)
        edges = np.count_nonzero(graph.adjacency) / 2
        if (miss := abs(edges - wanted)) < least_miss:
            best, least_miss = graph, miss
        if edges < wanted:
            too_sparse = spread
        else:
            too_dense = spread
        if miss <= 0.01 * wanted or too_dense < max(1.001 * too_sparse, 1e-9 * typical):
            break
        spread *= (wanted / edges) ** 1.5
        if too_sparse == 0 or too_dense == np.inf:
            spread *= 1.1 if edges < wanted else 0.9  # to get off a plateau
        elif not too_sparse < spread < too_dense:
            spread = np.sqrt(too_sparse * too_dense)
    assert best is not None
    return best


def _dual(prices: Array, levels: Array) -> tuple[Array, float]:
    """The weights that these levels give, and the convex function that the right ones minimise."""
    weights = np.add.outer(levels, levels)
    weights -= prices
    np.maximum(weights, 0, out=weights)
    weights /= 2
    total = levels.sum()
    return weights, (
        np.vdot(weights, weights) + levels @ levels - total**2 / len(levels)
    ) / 2 - 2 * total


def _newton_step(weights: Array, gradient: Array) -> Array:
    hessian = (weights > 0) / 2
    # Without any edge the Hessian would be singular, but for the 1e-9.
    np.fill_diagonal(hessian, hessian.sum(axis=1) + (1 + 1e-9))
    hessian -= 1 / len(weights)
    return dposv(hessian.T, gradient, lower=True, overwrite_a=True)[1]
