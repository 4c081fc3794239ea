"""A schedule for a shared channel, in which no transmission disturbs another."""

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.graphs.topology import Topology


def two_hop_colors(topology: Topology) -> Array:
    """A colour for each node of the whole graph, from 0 on, that no other node within two hops has.

    A hop is any pair that is ever linked, either way. Nodes take the lowest free colour, those with
    most neighbours first. No schedule has fewer colours than the largest degree plus one.
    """
    degrees = topology.nodes.degree
    starts, senders = np.append(0, degrees.cumsum()).tolist(), topology.links_in.sender
    colors = np.zeros(len(degrees), np.int64)
    around = [0] * len(degrees)  # a bit for the colour of each neighbour
    for node in np.argsort(-degrees, kind="stable").tolist():
        neighbors, taken = senders[starts[node] : starts[node + 1]].tolist(), around[node]
        for neighbor in neighbors:
            taken |= around[neighbor]
        lowest_free = ~taken & (taken + 1)
        for neighbor in neighbors:
            around[neighbor] |= lowest_free
        colors[node] = lowest_free.bit_length() - 1
    return colors
