"""Where the descent starts. The objective has many local minima, so this decides the result."""

from collections.abc import Callable

import numpy as np
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

from graphlms.learning.descent import Descent, Objective
from graphlms.learning.graphs import SmoothGraph
from graphlms.learning.laplacians import Array

SHORT_ROUNDS = 5
SHORT_STEPS = 2
# While the memberships are near random, a graph this close to its optimum is as good as it.
ROUGH = 0.05


def starts(
    objective: Objective,
    graph: SmoothGraph,
    clusters: int,
    runs: int,
    random: np.random.RandomState,
    tick: Callable[[], None],
) -> list[Array]:
    """Two clusterings: the consensus of short random runs, and a spectral one.

    The first does well where the graphs tell the clusters apart, and the second where the
    neighbours do, as with images. `tick` is called after each short run.
    """
    votes = []
    for _ in range(runs):
        run = Descent(objective, random.dirichlet(np.ones(clusters), len(objective.signals)), graph)
        for _ in range(SHORT_ROUNDS):
            run.round(SHORT_STEPS, ROUGH)
        votes.append(run.memberships)
        tick()
    # Inner products of these rows count how often two signals met in a cluster, so k-means on them
    # clusters that signals × signals matrix without forming it.
    consensus = np.hstack(votes)
    spectral = normalize(objective.cut.slowest_modes(2 * clusters, random))
    means = KMeans(clusters, n_init=3, random_state=random)
    return [np.eye(clusters)[means.fit_predict(rows)] for rows in (consensus, spectral)]
