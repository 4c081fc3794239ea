"""Which nodes share a filter, in synthetic data."""

import heapq
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise

import numpy as np
from scipy.sparse import csgraph

from graphlms.agents.settings import Label
from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import Graph, natural_order
from graphlms.problems.synthetic.cluster_keys import ClusterSource, ClusterSpec
from graphlms.readers.labels import as_label, check_match, counted, listed
from graphlms.readers.questions import asking


def assign_clusters(graph: Graph, count: int, spec: ClusterSpec = None) -> np.ndarray:
    """Each node's cluster, from 0 to count − 1. By default, near-equal consecutive blocks."""
    if count > graph.nodes:
        raise InputError(
            f"data.filters: {count:,} filters need as many nodes, and the graph has {graph.nodes:,}"
        )
    if spec is None:
        return np.arange(graph.nodes) * count // graph.nodes
    if isinstance(spec, str):
        return _connected(graph, count)
    if not isinstance(spec, ClusterSource):
        return _by_name(graph, count, _from_lists(spec), "data.clusters")
    if spec.file is not None:
        from graphlms.readers.graphs.nodes import read_clusters

        with asking("data", spec, inside="clusters"):
            names = read_clusters(spec.file, spec, spec.attribute, graph.index)
        return _by_name(graph, count, names, str(spec.file))
    if spec.attribute not in graph.attributes:
        raise InputError(
            f"data.clusters: the nodes have no attribute {spec.attribute!r}; "
            f"they have {listed(graph.attributes) or 'none'}"
        )
    values = zip(graph.labels, graph.attributes[str(spec.attribute)], strict=True)
    names = {label: value for label, value in values if value}
    return _by_name(graph, count, names, f"node attribute {spec.attribute!r}")


def _from_lists(lists: tuple[tuple[Label, ...], ...]) -> dict[str, str]:
    members = [(as_label(node), str(place)) for place, nodes in enumerate(lists) for node in nodes]
    if twice := [label for label, n in Counter(label for label, _ in members).items() if n > 1]:
        raise InputError(f"data.clusters: listed more than once: {listed(twice)}")
    if not all(lists):
        raise InputError("data.clusters: a cluster is empty")
    return dict(members)


def _by_name(graph: Graph, count: int, cluster_of: Mapping[str, str], source: str) -> np.ndarray:
    check_match(cluster_of, graph.labels, source, "cluster")
    names = list(set(cluster_of.values()))
    number = {names[place]: rank for rank, place in enumerate(natural_order(names))}
    if len(number) != count:
        raise InputError(
            f"{source}: {counted(len(number), 'cluster')} ({listed(number)}), "
            f"but data.filters has {counted(count, 'filter')}"
        )
    return np.array([number[cluster_of[label]] for label in graph.labels])


def _connected(graph: Graph, count: int) -> np.ndarray:
    """Merge the smallest group into a small, well-linked neighbour until `count` are left."""
    borders = _borders(graph, count)
    sizes = dict.fromkeys(range(graph.nodes), 1)
    queue = [(1, node) for node in sizes]
    merges = []
    while len(sizes) > count:
        size, group = heapq.heappop(queue)
        border = borders[group]
        if sizes.get(group) != size or not border:
            continue
        _, into = min((sizes[other] ** 2 / edges, other) for other, edges in border.items())
        for other, edges in border.items():
            del borders[other][group]
            if other != into:
                borders[other][into] = borders[into][other] = borders[into].get(other, 0) + edges
        sizes[into] += sizes.pop(group)
        heapq.heappush(queue, (sizes[into], into))
        merges.append((group, into))
    root = np.arange(graph.nodes)
    for group, into in reversed(merges):
        root[group] = root[into]
    _, first, cluster = np.unique(root, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[cluster]


def _borders(graph: Graph, count: int) -> list[dict[int, int]]:
    """For each node, the number of edges to each neighbour."""
    rows = np.split(graph.weights.indices, graph.weights.indptr[1:-1])
    borders = [dict.fromkeys(row.tolist(), 1) for row in rows]
    components, component = csgraph.connected_components(graph.weights, directed=False)
    if components > count:
        # Some clusters must then span components, so treat the components as a chain.
        firsts = np.unique(component, return_index=True)[1].tolist()
        for one, other in pairwise(firsts):
            borders[one][other] = borders[other][one] = 1
    return borders
