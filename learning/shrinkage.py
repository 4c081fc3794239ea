"""A graph that predicts new signals better than the likeliest one, by empirical Bayes.

A few hundred signals leave each likeliest weight noisy. But the weights also inform one another:
most pairs have none, and the edges may be much alike. So learn how the weights are distributed,
and move each to its posterior mean. With many signals, or weights of all sizes, little changes.
"""

import numpy as np

from graphlms.learning.laplacians import Array
from graphlms.learning.likelihood import clipped, likeliest_graph, resistances

START_STEPS = 20
STEPS = 30
# The other weights are uncertain too, and that multiplies each one's variance by about this.
INFLATION = 1.7
# The prior is a spike at 0 and a row of bumps, each this much further out than the last.
BUMP_RATIO = 1.25
BUMP_WIDTH = 0.1
CLEAR_LEVERAGE = 0.1


def shrunken_graph(distances: Array, signals: float) -> Array:
    graph = likeliest_graph(distances, steps=START_STEPS)
    leverages = graph * resistances(graph)
    # Pairs far too weak to be edges keep their weights, and the prior spans the clear edges.
    i, j = np.nonzero(np.triu(leverages > 0.1 / len(graph)))
    weights, distances = graph[i, j], clipped(distances)[i, j]
    centres = _centres(weights[leverages[i, j] >= min(CLEAR_LEVERAGE, leverages.max() / 4)])
    widths = (BUMP_WIDTH * centres) ** 2
    prior = np.where(centres == 0, 0.5, 0.5 / len(centres))
    for _ in range(STEPS):
        # A Newton step on one weight says what the signals alone would make of it, and how surely.
        resistance = resistances(graph)[i, j]
        reach = INFLATION / resistance**2
        observed, noise = weights + reach * (resistance - distances), 2 * reach / signals

        variances, errors = widths + noise, observed - centres
        surprise = errors**2 / (2 * variances)
        posterior = prior * np.exp(surprise.min(axis=0) - surprise) / np.sqrt(variances)
        posterior /= posterior.sum(axis=0)
        prior = posterior.mean(axis=1, keepdims=True) + 1e-9
        means = np.sum(posterior * (centres + errors * widths / variances), axis=0)

        # Edges that share a node make the same correction, so each takes only its part.
        present = 1 - posterior[0]
        crowd = np.bincount(i, present, len(graph)) + np.bincount(j, present, len(graph))
        weights += (np.maximum(means, 0) - weights) / (INFLATION * (1 + (crowd[i] + crowd[j]) / 4))
        graph[i, j] = graph[j, i] = weights
    return graph


def _centres(weights: Array) -> Array:
    """A column: 0, then a geometric series that spans these weights."""
    count = int(np.log(weights.max() / weights.min()) / np.log(BUMP_RATIO)) + 2
    return np.r_[0, weights.min() * BUMP_RATIO ** np.arange(count)][:, None]
