"""Refine a clustering with a mixture of Gaussians whose precisions are Laplacians.

Smoothness alone favours whichever graph is easiest to be smooth on. The likelihood adds the missing
normalising term, but has many poor local optima, so it needs GRASCale's clusters to start from.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from graphlms.learning.laplacians import Array, node_distances, roughness
from graphlms.learning.likelihood import likeliest_graph, log_determinant
from graphlms.learning.memberships import Cut, harden, share_moved, without_empty
from graphlms.learning.shrinkage import shrunken_graph

MAX_ROUNDS = 30
# Shrinkage costs several times more than the likelihood alone, so only the last rounds use it.
SHRUNKEN_ROUNDS = 3
STEPS = 30
# Signals from the model have a dispersion near 1, and images 10 to 200.
MAX_DISPERSION = 3.0
MAX_MEAN_SHARE = 0.2
# Parted neighbours grow by about 3% when the refinement is right.
MAX_CUT_GROWTH = 1.15


@dataclass(frozen=True)
class Mixture:
    graphs: list[Array]
    shares: Array

    @classmethod
    def fitted(cls, signals: Array, memberships: Array, *, shrunken: bool = False) -> Self:
        graphs = []
        for weights in memberships.T:
            distances = node_distances(signals, weights)
            if shrunken:
                graphs.append(shrunken_graph(distances, weights.sum()))
            else:
                graphs.append(likeliest_graph(distances, steps=STEPS))
        return cls(graphs, memberships.mean(axis=0))

    def posterior(self, signals: Array) -> Array:
        scores = [(log_determinant(graph) - roughness(signals, graph)) / 2 for graph in self.graphs]
        return softmax(np.column_stack(scores) + np.log(self.shares), axis=1)

    def describes(self, signals: Array, memberships: Array) -> bool:
        """Whether each cluster has a mean near zero, and xᵀLx varies as a χ² variable should."""
        freedom = signals.shape[1] - 1
        values = np.column_stack([roughness(signals, graph) for graph in self.graphs])
        dispersion = np.vdot(memberships, (values - freedom) ** 2) / (2 * freedom * len(signals))
        means = (memberships / memberships.sum(axis=0)).T @ signals
        of_means = [roughness(means, graph)[cluster] for cluster, graph in enumerate(self.graphs)]
        mean_share = self.shares @ of_means / freedom
        return bool(dispersion <= MAX_DISPERSION and mean_share <= MAX_MEAN_SHARE)


def refine(signals: Array, memberships: Array, tolerance: float) -> Mixture:
    """Expectation-maximisation from the given memberships. A cluster that empties is dropped."""
    for shrunken, rounds in [(False, MAX_ROUNDS), (True, SHRUNKEN_ROUNDS)]:
        for _ in range(rounds):
            mixture = Mixture.fitted(signals, memberships, shrunken=shrunken)
            posterior = mixture.posterior(signals)
            moved = share_moved(memberships, posterior)
            memberships, occupied = without_empty(posterior)
            if moved <= tolerance:
                break
    return Mixture([mixture.graphs[cluster] for cluster in occupied], mixture.shares[occupied])


def refine_if_it_helps(
    signals: Array, memberships: Array, tolerance: float, cut: Cut
) -> Mixture | None:
    """The refined mixture, unless the signals or the affinity graph speak against it."""
    if not Mixture.fitted(signals, memberships).describes(signals, memberships):
        return None
    mixture = refine(signals, memberships, tolerance)
    if len(mixture.graphs) < memberships.shape[1]:
        return None
    # The mixture is blind to affinity. If it parts many more neighbours, they knew something.
    parted = cut.value(harden(mixture.posterior(signals)))
    return mixture if parted <= MAX_CUT_GROWTH * cut.value(harden(memberships)) else None
