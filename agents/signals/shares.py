"""Making up for lost signals from those that came."""

import numpy as np

from graphlms.agents.arithmetic import einsum
from graphlms.agents.memory import Array, Stateful
from graphlms.agents.node import Node

KEPT = 0.99
"""The forgetting factor of the sums, from one update to the next."""
DOUBT = 8
"""After this many updates, the shares count half."""
_GOLDEN = 0.6180339887498949


class Shares(Stateful):
    """Neighbours' signals are correlated, so a sum that lacks some is too small, and its
    coefficient would come out too large.

    A neighbour's *share* is the least-squares coefficient of its term on the rest of the sum,
    learnt while it is heard. A sum is multiplied by one plus the shares of those that it lacks.
    Nothing is assumed about the graph, the shift or the input.
    """

    def __init__(self, node: Node) -> None:
        super().__init__(node.memory)
        self._weights, shape = node.shift_row[:, None], (node.degree, node.order - 1)
        self.cross, self.energy = self.state(*shape), self.state(*shape)
        self.shares = self.state(*shape)
        self.lessons = self.state()

    def learn(self, iteration: int, signals: Array, heard: Array, sums: Array) -> None:
        """One iteration in eight is enough. The golden ratio falls into step with no duty cycle."""
        if iteration > 4 * DOUBT and iteration * _GOLDEN % 1 > 1 / 8:
            return
        terms = self._weights * signals
        rest = (sums - terms) * heard
        kept = np.where(heard, KEPT, 1)
        self.cross = kept * self.cross + terms * rest
        self.energy = kept * self.energy + rest * rest
        self.lessons += 1
        shares = self.cross / np.where(self.energy > 0, self.energy, np.inf)
        self.shares = shares.clip(-1, 1) * (self.lessons / (self.lessons + DOUBT))

    def factors(self, heard: Array) -> tuple[Array, Array]:
        """The factors for the node's own sums and for those passed on. Exactly 1 if all came.

        What is passed on goes into the neighbours' next sums, where the losses of many nodes add
        up. So it takes the shares of the next hop.
        """
        lacking = np.broadcast_to((~heard).astype(float), self.shares.shape)
        own = einsum("dml,dml->ml", lacking, self.shares)
        onward = einsum("dml,dml->ml", lacking[:, :-1], self.shares[:, 1:])
        return 1 + own, 1 + onward
