"""What a node makes of its neighbours' messages."""

import numpy as np

from graphlms.agents.arithmetic import einsum
from graphlms.agents.memory import Array, Stateful
from graphlms.agents.node import Node
from graphlms.agents.scale import OUTLIER, ROUNDING, limited, newest_weight, over

FADE = 0.9
"""The share of a silent neighbour's last level that is left after each round."""
WINDOW = 200
FIRST_STEP, LEAST_STEP = 0.5, 0.005
LEAST_ENERGY = 0.5
"""Neighbours that hardly differ must not get huge weights."""


class Averaging:
    """Row k of A: the sizes of the shift's entries, scaled to sum to 1 over the neighbours."""

    def __init__(self, node: Node) -> None:
        self.weights = np.abs(node.shift_row) * node.hears
        self.weights = over(self.weights, einsum("dl->l", self.weights))

    def mean(self, values: Array) -> Array:
        """The weighted mean over the neighbours, of degree × entries × lanes."""
        return einsum("dl,dml->ml", self.weights, values)


class StandIns(Stateful):
    """Imputes a silent neighbour's numbers: what they usually are, given the node's own.

    Zeros would be right only for a neighbour that has nothing in common with the node, and its last
    message only for one that hardly moves.
    """

    def __init__(self, node: Node, fades: list[float]) -> None:
        super().__init__(node.memory)
        self.fades = np.array(fades)[:, None]
        self.together = self.state(node.degree)
        self.own_power = self.state(node.degree)
        self.apart = self.state(node.degree, len(fades))

    def fill(self, theirs: Array, heard: Array, own: Array) -> Array:
        """Impute what was not heard. A neighbour's slope on the node is that of the first entry."""
        self.together += heard * (theirs[:, 0] * own[0] - self.together / WINDOW)
        self.own_power += heard * (own[0] * own[0] - self.own_power / WINDOW)
        expected = limited(self.together / (self.own_power + 1), 1)[:, None] * own
        self.apart = np.where(heard[:, None], theirs - expected, self.apart * self.fades)
        return expected + self.apart


class Contrast(Stateful):
    """What the neighbours tell apart from their mean: one may lie upwind, or be most alike.

    Its weights, one a link, mean nothing to another node, so they are learnt here, by normalised
    LMS with a falling step. The filter then decides how much the sum is worth.
    """

    def __init__(self, node: Node) -> None:
        super().__init__(node.memory)
        self.weights = self.state(node.degree)
        self.departures = self.state(node.degree, volatile=True)
        self.mean_energy = self.state()
        self.count = self.state()

    def learn(self, target: Array, is_known: Array) -> None:
        """Update the weights, given the `target` that the last departures should have predicted."""
        departures = self.departures
        energy = einsum("dl,dl->l", departures, departures)
        is_known = is_known & (energy > ROUNDING)
        weight = newest_weight(self.count, is_known, WINDOW)
        self.mean_energy += weight * (energy - self.mean_energy)
        error = limited(target - einsum("dl,dl->l", self.weights, departures), OUTLIER)
        step = is_known * np.maximum(FIRST_STEP / np.sqrt(np.maximum(self.count, 1)), LEAST_STEP)
        self.weights += departures * (
            step * error / (np.maximum(energy, self.mean_energy) + LEAST_ENERGY)
        )

    def of(self, departures: Array) -> Array:
        self.departures = limited(departures, OUTLIER)
        return einsum("dl,dl->l", self.weights, self.departures)
