"""The graph that is reported for a cluster, once its members are known."""

import numpy as np

from graphlms.learning.graphs import graph_of_degree
from graphlms.learning.laplacians import Array, embed, levelled, node_distances, varying_nodes
from graphlms.learning.likelihood import significant_graph, strongest_graph

PLAIN_DEGREE = 6


def cluster_graph(
    signals: Array, memberships: Array, cluster: int, degree: float | None, *, by_likelihood: bool
) -> Array:
    # Nodes that never move in this cluster would look perfectly alike, and take all the edges.
    nodes = varying_nodes(signals[memberships.argmax(axis=1) == cluster])
    if nodes.sum() < 2:
        nodes = np.ones_like(nodes)
    weights = memberships[:, cluster]
    distances = node_distances(levelled(signals[:, nodes]), weights)

    graph = None
    if by_likelihood and degree is None:
        graph = significant_graph(distances, weights.sum())
    elif by_likelihood and degree is not None:
        graph = strongest_graph(distances, degree)
    if graph is None:
        graph = graph_of_degree(distances, degree or PLAIN_DEGREE).adjacency
    return embed(graph, nodes)
