"""Which host runs which nodes: equal loads, and few links between hosts."""

from typing import TYPE_CHECKING

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.graphs.topology import Topology

if TYPE_CHECKING:
    from scipy import sparse

_NODE_COST = 6
"""The cost of a node's own work, in units of one link's."""
_SMOOTHING_STEPS = 20


def place(topology: Topology, *shares: int) -> Array:
    """Each node's host. `shares` counts the hosts of each machine, whose numbers are consecutive.

    The graph is halved again and again: between the machines first, and then within each.
    """
    nodes = len(topology.nodes.id)
    owner = np.zeros(nodes, int)
    if sum(shares) == 1:
        return owner
    from scipy import sparse  # an actor that runs a twin by itself must stay small

    senders, starts = topology.links_in.sender, np.append(0, topology.nodes.degree.cumsum())
    graph = sparse.csr_array((np.ones(len(senders), bool), senders, starts), shape=(nodes, nodes))
    load = topology.nodes.degree + _NODE_COST
    borders = np.cumsum(shares)

    pieces = [(np.arange(nodes), graph, 0, sum(shares))]
    while pieces:
        members, graph, first, count = pieces.pop()
        if count == 1:
            owner[members] = first
            continue
        inside = borders[(first < borders) & (borders < first + count)] - first
        left = inside[np.abs(2 * inside - count).argmin()] if len(inside) else count // 2
        cuts = []
        for order in _orders(graph):
            loads = load[members[order]].cumsum()
            size = np.abs(loads - loads[-1] * left / count).argmin() + 1
            size = np.clip(size, left, len(members) - (count - left))
            cuts.append((np.sort(order[:size]), np.sort(order[size:])))
        one, other = cuts[np.argmin([graph[these][:, those].nnz for these, those in cuts])]
        pieces.append((members[one], graph[one][:, one], first, left))
        pieces.append((members[other], graph[other][:, other], first + left, count - left))
    return owner


def _orders(graph: "sparse.csr_array") -> list[Array]:
    """Ways to line the nodes up with neighbours close: as labelled, by a breadth-first sweep, and
    by that sweep averaged over neighbours, which straightens its ragged front."""
    from scipy.sparse import csgraph

    sweep = csgraph.reverse_cuthill_mckee(graph, True)
    position, counts = sweep.argsort().astype(float), np.diff(graph.indptr) + 1
    links = graph.astype(float)
    for _ in range(_SMOOTHING_STEPS):
        position = (links @ position + position) / counts
    return [np.arange(len(sweep)), sweep, position.argsort(kind="stable")]


def without(owner: Array, crashed: Array, topology: Topology) -> Array:
    """Hand each crashed node to a live neighbour's host, which goes on computing the world's
    signals at that place. If every node has crashed, one host stays for that."""
    alive = np.flatnonzero(~crashed)
    moved = np.where(crashed, owner[alive[0] if len(alive) else 0], owner)
    receivers, senders = topology.links_in.receiver, topology.links_in.sender
    adopted = crashed[receivers] & ~crashed[senders]
    moved[receivers[adopted]] = owner[senders[adopted]]
    return moved
