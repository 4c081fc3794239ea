"""The matrices of a graph on which stable steps depend."""

import numpy as np
from scipy import sparse

from graphlms.agents.mixing.combine import metropolis_weight
from graphlms.network.graphs.graph import Graph
from graphlms.network.graphs.shifts import largest_eigenvalue

PASSING_EIGENVALUE = -1 / 3
"""The lowest eigenvalue of W on the chains of nodes that form where links come and go."""
TRIAL_WORK = 2e7
"""Links × iterations that a trial may take."""


class GraphMatrices:
    """The `GraphFacts` of a graph. Which nodes will meet as they move must have no say in a
    default, so moving nodes count with their links at the start."""

    def __init__(self, graph: Graph) -> None:
        self._links_vary = bool(graph.timetable and graph.timetable.may_vanish)
        self._graph = graph.at_start() if graph.timetable and graph.timetable.moves else graph
        self.nodes, self.links = graph.nodes, self._graph.links

    def weights(self, combine: str | None) -> sparse.csr_array:
        """Metropolis weights stand in for those that vary."""
        links = self._ones().tocoo()
        if combine == "uniform":
            links.data = 1 / (1 + links.sum(axis=1)[links.row])
        else:
            degrees = ((links + links.T) > 0).sum(axis=1)
            links.data = metropolis_weight(degrees[links.row], degrees[links.col])
        return sparse.csr_array(links + sparse.diags_array(1 - links.sum(axis=1)))

    def lowest_eigenvalue(self, combine: str | None) -> float:
        """The lowest eigenvalue of a symmetric matrix, similar to W if the graph is undirected."""
        weights = self.weights(combine)
        laplacian = sparse.eye_array(self.nodes) - (weights * weights.T).sqrt()
        lowest = 1 - largest_eigenvalue(sparse.csr_array(laplacian))
        return min(lowest, PASSING_EIGENVALUE) if self._links_vary else lowest

    def shares(self) -> sparse.csr_array:
        kept = self._ones() + sparse.eye_array(self.nodes)
        return sparse.csr_array(kept / kept.sum(axis=0))

    def trial(self) -> range:
        return range(int(np.clip(min(self.nodes**2, TRIAL_WORK / (1 + self.links)), 100, 4000)))

    def _ones(self) -> sparse.csr_array:
        return (self._graph.weights > 0).astype(float)
