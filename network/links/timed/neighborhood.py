"""Telling each node which of its links exist now, where links come and go."""

import numpy as np

from graphlms.agents.arithmetic import count
from graphlms.agents.memory import Stateful
from graphlms.agents.node import Node
from graphlms.network.links.message_buffer import BufferView, RowSpec
from graphlms.network.links.timed.departures import Departures


class Neighborhood(Stateful):
    """Hosts tell each other their nodes' degrees. As on a fixed graph, no ledger books that."""

    row_spec = RowSpec(1, is_for_hosts=True)

    def __init__(self, node: Node, message: Departures) -> None:
        """Every message of a node meets the same links, so any will do."""
        super().__init__(message.arrivals.batch.memory)
        self._node, self._inwards, self._outwards = node, message.arrivals, message.fates
        self.degrees = self.state(node.degree)

    def attach(self, view: BufferView) -> None:
        self._out, self._read = view

    def begin(self, iteration: int) -> None:
        step = iteration - self._inwards.span.start
        hears, reaches = self._inwards.exists()[step], self._outwards.exists()[step]
        self._out[0] = count(hears | reaches)
        self._node.update(hears=hears, reaches=reaches, neighbor_degrees=self.degrees)

    def after_first_exchange(self) -> None:
        self.degrees = np.array(self._read()[:, 0])
        self._node.update(neighbor_degrees=self.degrees)
