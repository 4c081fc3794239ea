"""Which host runs which nodes: equal loads, and few links between hosts."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from graphlms.agents.memory import Array
from graphlms.network.territory import Territory

_NODE_COST = 6
"""A node's own work, in links."""


def place(territory: Territory, hosts: int) -> Array:
    """Each node's host. Halving again and again keeps hosts with near numbers close in the graph,
    so consecutive hosts can share a machine."""
    nodes = len(territory.ids)
    owner = np.zeros(nodes, int)
    senders, starts = territory.by_link["sender"], np.append(0, territory.degrees.cumsum())
    graph = sparse.csr_array((np.ones(len(senders), bool), senders, starts), shape=(nodes, nodes))
    load = territory.degrees + _NODE_COST

    def halve(members: Array, graph: sparse.csr_array, first: int, count: int) -> None:
        if count == 1:
            owner[members] = first
            return
        left = count // 2
        cuts = []
        for order in (np.arange(len(members)), csgraph.reverse_cuthill_mckee(graph, True)):
            loads = load[members[order]].cumsum()
            size = np.abs(loads - loads[-1] * left / count).argmin() + 1
            size = np.clip(size, left, len(members) - (count - left))
            cuts.append((np.sort(order[:size]), np.sort(order[size:])))
        one, other = min(cuts, key=lambda sides: graph[sides[0]][:, sides[1]].nnz)
        halve(members[one], graph[one][:, one], first, left)
        halve(members[other], graph[other][:, other], first + left, count - left)

    halve(np.arange(nodes), graph, 0, hosts)
    return owner


def without(owner: Array, crashed: Array, territory: Territory) -> Array:
    """Hand each crashed node to a live neighbour's host, which goes on computing the world's
    signals at that place. If every node has crashed, one host stays for that."""
    alive = np.flatnonzero(~crashed)
    moved = np.where(crashed, owner[alive[0] if len(alive) else 0], owner)
    receivers, senders = np.repeat(territory.ids, territory.degrees), territory.by_link["sender"]
    adopted = crashed[receivers] & ~crashed[senders]
    moved[receivers[adopted]] = owner[senders[adopted]]
    return moved
