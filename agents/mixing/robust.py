"""Combination rules that limit what a lying neighbour can do."""

import numpy as np

from graphlms.agents.arithmetic import count, einsum
from graphlms.agents.memory import Array
from graphlms.agents.mixing.combine import Combination, Metropolis, neighborhood
from graphlms.agents.mixing.trust import Trust
from graphlms.agents.round import Round


class TrimmedMean(Combination):
    """Entry by entry, the mean of the n values in use without the ⌊trim · n⌋ lowest and highest.

    At least one value stays, so a `trim` of 0.5 gives the median.
    """

    def setup(self) -> None:
        self._ranks = np.arange(1 + self.node.degree)[:, None]

    def combine(self, now: Round, use: Array) -> Array:
        values = neighborhood(now)
        np.copyto(values[1:], np.inf, where=~use[:, None])
        values.sort(axis=0)
        size = count(use, 1)
        dropped = np.minimum(np.floor(self.settings.trim * size), (size - 1) // 2)
        kept = (self._ranks >= dropped) & (self._ranks < size - dropped)
        return np.where(kept[:, None], values, 0).sum(axis=0) / (size - 2 * dropped)


class Clipped(Metropolis):
    """ψ_k + Σ w_kℓ (ψ_ℓ − ψ_k) · min(1, radius / ‖ψ_ℓ − ψ_k‖): He, Karimireddy and Jaggi (2022)."""

    is_symmetric = False

    def setup(self, radius: float | None = None) -> None:
        """By default the radius is the lower median of the distances to the neighbours in use."""
        if not (radius is None or radius > 0):
            raise ValueError("`radius` must be above 0")
        super().setup()
        self.radius = radius

    def combine(self, now: Round, use: Array) -> Array:
        gaps = _gaps(now, use)
        distances = np.sqrt(_squares(gaps))
        radius = self.radius or _lower_median(distances, use)
        shares = np.divide(radius, distances, out=np.ones(use.shape), where=distances > radius)
        return now.own + einsum("dl,dml->ml", self.weights_in(use) * shares, gaps)


class OutlierScissor(Metropolis):
    """The iterative outlier scissor of Wu, Chen and Ling (2023). It drops the neighbour that is
    furthest from the weighted mean, `liars` times, and takes the weighted mean of the rest."""

    is_symmetric = False

    def setup(self, liars: int = 1) -> None:
        if not (isinstance(liars, int) and liars >= 0):
            raise ValueError("`liars` must be a whole number, 0 or more")
        super().setup()
        self.liars = min(liars, self.node.degree)
        self._slots = np.arange(self.node.degree)[:, None]

    def combine(self, now: Round, use: Array) -> Array:
        gaps, weights = _gaps(now, use), self.weights_in(use)
        own_weight = 1 - weights.sum(axis=0)

        def mean() -> Array:
            return einsum("dl,dml->ml", weights, gaps) / (own_weight + weights.sum(axis=0))

        for _ in range(self.liars):
            furthest = np.where(weights > 0, _squares(gaps - mean()), -1).argmax(axis=0)
            weights = weights * (self._slots != furthest)
        return now.own + mean()


class Leaky(Combination):
    """Equal weights on ψ_ℓ − ψ_k − m_ℓ, where m_ℓ is the running mean of ψ_ℓ − ψ_k.

    So a steady lie has no lasting effect. One that changes would still add up for a while. Where
    the trust rule has a fit of the node's own samples, the estimate therefore moves no further
    from that fit than `sigmas` of its deviations, or than it was before.
    """

    is_for_estimates = True

    def setup(self, window: float | None = None, sigmas: float = 1.0) -> None:
        """m_ℓ remembers about `window` messages: by default 3,000 beside such a fit, else 100."""
        if not ((window is None or window >= 1) and sigmas > 0):
            raise ValueError("`window` must be at least 1, and `sigmas` above 0")
        self._given_window, self.sigmas = window, sigmas
        self.mean_gaps = self.state(self.node.degree, self.node.order)

    def accompany(self, trust: Trust) -> None:
        self._trust = trust
        self.window = self._given_window or (3000 if trust.own_fit() else 100)

    def combine(self, now: Round, use: Array) -> Array:
        news = _gaps(now, use) - self.mean_gaps * use[:, None]
        self.mean_gaps += news / self.window
        combined = now.own + news.sum(axis=0) / count(use, 1)
        if not (own_fit := self._trust.own_fit()):
            return combined
        center, reach = own_fit[0], self.sigmas * np.sqrt(own_fit[1])
        least, most = np.fmin(center - reach, now.estimate), np.fmax(center + reach, now.estimate)
        return np.minimum(np.maximum(combined, least), most)


def _gaps(now: Round, use: Array) -> Array:
    """ψ_ℓ − ψ_k, and zero for the neighbours that are not in use."""
    return np.ascontiguousarray(np.where(use[:, None], now.theirs - now.own, 0))


def _squares(gaps: Array) -> Array:
    return einsum("dml,dml->dl", gaps, gaps)


def _lower_median(values: Array, use: Array) -> Array:
    """The median over the neighbours in use, or the lower of the middle two. Zero with none."""
    ranked = np.sort(np.where(use, values, np.inf), axis=0)
    is_middle = np.arange(len(use))[:, None] == (count(use) - 1) // 2
    return np.where(is_middle, ranked, 0).sum(axis=0)
