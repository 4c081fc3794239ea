"""Talking to one neighbour at a time."""

from dataclasses import replace

import numpy as np

from graphlms.agents.counts import Count
from graphlms.agents.node import Node

KINDS = ("matching", "exponential")


def with_peers(node: Node) -> Node:
    """The node as one algorithm sees it, whose links come and go with their turns."""
    degrees = np.ones(node.hears.shape)
    return replace(node, links_vary=True, has_peers=True, neighbor_degrees=degrees)


class Peers:
    """Both ends of a link know its turn, and whose turn it is, so they need no message to agree."""

    def __init__(self, node: Node, kind: str) -> None:
        assert node.turns
        self._node, self._turns, self._is_drawn = node, node.turns(kind), kind == "matching"

    def choose(self, iteration: Count) -> None:
        links_in, links_out, turns = self._turns
        if self._is_drawn:
            turn = np.floor(self._node.shared_uniform("peers", iteration) * turns)
        else:
            turn = np.array(iteration % turns)
        self._node.update(hears=links_in == turn, reaches=links_out == turn)
