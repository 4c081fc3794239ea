"""The combination step (7b): from the neighbourhood's ψ to h_k(i+1)."""

from typing import Any, ClassVar

import numpy as np

from graphlms.agents.arithmetic import count, einsum, ones_where, weighted_sum
from graphlms.agents.memory import Array
from graphlms.agents.mixing.trust import Trust
from graphlms.agents.round import Round
from graphlms.agents.rule import Rule

_FEW = 4096
"""Up to so many slots, one call into NumPy is quicker than three on smaller numbers."""


def metropolis_weight(degree: Array, other: Array) -> Array:
    return 1 / (1 + np.maximum(degree, other))


class Combination(Rule):
    is_symmetric: ClassVar[bool] = False
    """Whether both ends of a link give it the same weight, also if their degrees differ."""
    is_for_estimates: ClassVar[bool] = False
    """Whether it suits only the port that the trust rule judges. Others then get equal weights.
    A rule with state needs this, or all mixed ports would share that state."""

    def accompany(self, trust: Trust) -> None:
        """Called once after `setup`, for a rule that asks the node's trust rule."""

    def combine(self, now: Round, use: Array) -> Array:
        """h_k(i+1), as a new array. `use` marks the neighbours that are trusted and were heard."""
        raise NotImplementedError

    def usual_weights(self) -> Array:
        """The neighbours' weights if all are in use and alike: degree × lanes. Informed attacks
        are told them. By default they are equal."""
        return self.node.hears / count(self.node.hears, 1)


class Uniform(Combination):
    """Equal weights over the node itself and the neighbours in use: (7b) under (11)."""

    def combine(self, now: Round, use: Array) -> Array:
        return plain_mean(now, use)


class Metropolis(Combination):
    """a_ℓk = 1 / (1 + the larger of the two degrees); the node keeps the rest for itself.

    Nodes are told the degrees, so no message is needed, and mutual trust gives equal weights in
    both directions. Where links come and go, the degrees are those of the moment.
    """

    is_symmetric = True
    _latest: tuple[Any, ...] = (None,)
    """The neighbours last in use, their weights over the node's own, and its own."""

    def setup(self) -> None:
        self.weights = self._weights(self.node.hears)

    def combine(self, now: Round, use: Array) -> Array:
        if now.theirs.dtype != np.float32:
            return _blend(now, self.weights_in(use))
        # The same in fewer passes over a model. The node's own weight is never zero here.
        if self.node.links_vary or self._latest[0] != use.tobytes():
            own = 1 - (weights := self.weights_in(use)).sum(axis=0)
            self._latest = (
                use.tobytes(),
                (weights / own).astype(np.float32),
                own.astype(np.float32),
            )
        total = weighted_sum(self._latest[1], now.theirs)
        total += now.own
        total *= self._latest[2]
        return total

    def usual_weights(self) -> Array:
        return self.weights_in(self.node.hears)

    def weights_in(self, use: Array) -> Array:
        # A late message may come from a neighbour that has gone, and needs room among the weights.
        weights = self._weights(self.node.hears | use) if self.node.links_vary else self.weights
        return weights * use

    def _weights(self, senders: Array) -> Array:
        return metropolis_weight(count(senders | self.node.reaches), self.node.neighbor_degrees)


class RelativeVariance(Combination):
    """a_ℓk ∝ 1 / γ²_ℓk, the recent mean of ‖ψ_ℓ(i+1) − h_k(i)‖², the node itself included."""

    is_for_estimates = True
    _LEAST = 1e-200

    def setup(self, window: int = 20) -> None:
        if not window >= 1:
            raise ValueError("`window` must be at least 1")
        self.window = window
        self.variance = self.state(1 + self.node.degree)
        self.seen = self.state(1 + self.node.degree)

    def combine(self, now: Round, use: Array) -> Array:
        gap = neighborhood(now) - now.estimate
        square = einsum("dml,dml->dl", gap, gap)
        # Without a sample ψ_k = h_k, which would pass for a perfect estimate.
        is_news = np.concatenate([square[:1] > 0, use])
        self.seen += is_news
        change = np.where(is_news, square - self.variance, 0)
        self.variance += change / self.seen.clip(1, self.window)

        counts = np.concatenate([self.seen[:1] > 0, use])
        precision = counts / np.maximum(self.variance, self._LEAST)
        total = precision.sum(axis=0)
        return _blend(now, precision[1:] / np.where(total > 0, total, 1))


def plain_mean(now: Round, use: Array) -> Array:
    ones = ones_where(use)
    total = weighted_sum(ones, now.theirs)
    total += now.own
    members = count(use, 1) if use.size > _FEW else np.add.reduce(ones, initial=1.0)
    total /= members.astype(total.dtype, copy=False)
    return total


def neighborhood(now: Round) -> Array:
    """The node's own ψ, then its neighbours'."""
    return np.concatenate([now.own[None], now.theirs])


def _blend(now: Round, weights: Array) -> Array:
    """The node's own weight is what the neighbours' leave."""
    total = weighted_sum(weights, now.theirs)
    total += (1 - weights.sum(axis=0)).astype(total.dtype, copy=False) * now.own
    return total
