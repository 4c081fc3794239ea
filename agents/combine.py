"""The combination step (7b): from the neighbourhood's ψ to h_k(i+1)."""

import numpy as np

from graphlms.agents.memory import Array
from graphlms.agents.rule import Round, Rule


class Combination(Rule):
    def combine(self, now: Round, use: Array) -> Array:
        """h_k(i+1), as a new array. `use` marks the neighbours that are trusted and were heard."""
        raise NotImplementedError


class Uniform(Combination):
    """Equal weights over the node itself and the neighbours in use: (7b) under (11)."""

    def combine(self, now: Round, use: Array) -> Array:
        weights = use.astype(float)
        total = np.einsum("dl,dml->ml", weights, now.theirs)
        total += now.own
        total /= np.add.reduce(weights, axis=0, initial=1.0)
        return total
