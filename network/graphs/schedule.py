"""Schedules for a shared channel, in which no transmission disturbs another."""

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.graphs.topology import Topology

_WORK_TO_IMPROVE = 500_000
"""The look-ups of a neighbour that are spent on saving colours: about a tenth of a second."""
_MOST_PASSES = 40

Neighbors = list[list[int]]
Transmission = tuple[int, list[int]]
"""A sender and its receivers."""


def neighbors_of(starts: Array, others: Array) -> Neighbors:
    return [some.tolist() for some in np.split(others, starts[1:-1])]


def linked(topology: Topology) -> Neighbors:
    """For each node of the whole graph, all that it is ever linked with, either way."""
    return neighbors_of(np.append(0, topology.nodes.degree.cumsum()), topology.links_in.sender)


def two_hop_colors(near: Neighbors) -> Array:
    """A colour for each node, from 0 on, that no other node within two hops has. Nodes take the
    lowest free colour, those with most neighbours first."""
    order = np.argsort([-len(around) for around in near], kind="stable")
    return _greedy(list(enumerate(near)), near, order, are_all_receivers=True)


def slot_colors(transmissions: list[Transmission], near: Neighbors) -> Array:
    """A colour for each sender with its receivers. Of those with one colour, no sender is `near`
    another's receiver, and no node takes part in two.

    Colouring the classes of a colouring again, in another order, never needs more colours and
    often fewer (Culberson 1992).
    """
    work = np.array([sum(len(near[n]) for n in (s, *to)) for s, to in transmissions], int)
    colors = _greedy(transmissions, near, np.argsort(-work, kind="stable"))
    for turn in range(min(_MOST_PASSES, _WORK_TO_IMPROVE // max(1, work.sum()))):
        sizes = np.bincount(colors)[colors]
        order = np.lexsort((-work, -colors, (0 * sizes, sizes, -sizes)[turn % 3]))
        colors = _greedy(transmissions, near, order)
    return colors


def _greedy(
    transmissions: list[Transmission],
    near: Neighbors,
    order: Array,
    are_all_receivers: bool = False,
) -> Array:
    """If all who are near a sender are its receivers, only who sends needs to be kept."""
    colors = np.zeros(len(transmissions), np.int64)
    # A bit for each colour in which the node, or one near it, sends or receives.
    sends, receives = [0] * len(near), [0] * len(near)
    for at in order.tolist():
        sender, receivers = transmissions[at]
        taken = receives[sender]
        for receiver in receivers:
            taken |= sends[receiver]
        lowest_free = ~taken & (taken + 1)
        for node in (sender, *near[sender]):
            sends[node] |= lowest_free
        for receiver in () if are_all_receivers else receivers:
            for node in (receiver, *near[receiver]):
                receives[node] |= lowest_free
        colors[at] = lowest_free.bit_length() - 1
    return colors
