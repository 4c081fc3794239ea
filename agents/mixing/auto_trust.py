"""`auto`: trust from statistical tests, with no threshold in the units of the data."""

from collections.abc import Callable, Sequence
from itertools import count
from math import isqrt, sqrt
from typing import Any

import numpy as np

from graphlms.agents.adaptation.lms import Adaptation
from graphlms.agents.arithmetic import einsum
from graphlms.agents.context import Context
from graphlms.agents.counts import some
from graphlms.agents.memory import Array
from graphlms.agents.messages.formats import FLOAT_BITS
from graphlms.agents.mixing.evidence import Evidence
from graphlms.agents.mixing.trust import Trust
from graphlms.agents.round import LinearRound, Round

RECENT_REVIEWS = 8
"""The number of reviews that the short fit and the recent means remember."""
JITTER_SHARE, LAG_SHARE = 0.5, 0.15
"""How much of the twin's variance, and of its squared distance from the fit, is allowed for."""
STRIDES = 1.5
"""A ψ_ℓ is close to the node's estimate within this many mean square steps of the twin."""
NEAR_SHARE, FURTHER = 0.3, 1.5
"""One that is not close must be within this share of the limit from the fit, plus so many times the
squared distance of the node's own estimate."""


class Auto(Trust):
    """Trusts a neighbour whose samples fit the same filter, while its estimates look right.

    Both are judged against what cooperation cannot pull along, so no wrong link locks in: a
    least-squares fit w_k of the node's own samples, and a twin u_k of the adaptation rule that
    never combines. At each review the nodes exchange w and its deviations, for a chi-square test.
    Each ψ_ℓ must then lie about as near to w_k as the twin would. A small lie would pass that, and
    add up over the rounds. So a ψ_ℓ that stands apart from the node's own estimate must not lead
    away from w_k. That bounds the harm, but a lie within the uncertainty of w_k still gets through.
    """

    needs_regressors = keeps_matrix = True

    @classmethod
    def default_options(cls, context: Context) -> dict[str, Any]:
        """Another review period, if the usual one would make a sleeping node miss every review."""
        every = review_period(context.order, context.duty_cycles)
        return {} if every == review_period(context.order) else {"every": every}

    def setup(
        self,
        sigmas: float = 2.33,
        every: int | None = None,
        memory: float = 160,
        format: str = "float32",
    ) -> None:
        """`sigmas` sets the level of the tests; a review comes on `every` n-th iteration; the fit
        remembers `memory` reviews, and is sent in `format`."""
        node, order = self.node, self.node.order
        self.every = review_period(order) if every is None else every
        if not (sigmas > 0 and isinstance(self.every, int) and self.every > 0):
            raise ValueError("`sigmas` must be positive, and `every` a positive whole number")
        if not memory >= RECENT_REVIEWS:
            raise ValueError(f"`memory` must be at least {RECENT_REVIEWS} reviews")
        if format not in FLOAT_BITS:
            raise ValueError(f"`format` must be one of {', '.join(FLOAT_BITS)}")
        self.limit = chi_square_limit(order, sigmas)
        self.evidence = Evidence(node, memory * self.every, RECENT_REVIEWS * self.every, self.limit)
        self.report = self.field(2 * order, every=self.every, format=format)
        self.reference = self.state(order)
        self.variance = self.state(order, fill=np.inf)

        self.alone = self.state(order)
        self.alone_at_review = self.state(order)
        self.square_move = self.state(order)
        self.strictness = self.state(order)
        """The inverse of the squared distance from the fit that each entry of a ψ_ℓ may have."""
        self.precision = self.state(order)
        """The inverse variance of a ψ about the fit, if the estimate before it was right."""
        self.closeness = self.state(order)
        """The inverse variance of a ψ_ℓ about the node's estimate, if the two cooperate."""
        self.leeway = self.state()
        """The twin's mean square error."""

        self._reviewed = node.memory.of(self, self.evidence, self.report.standing)

        self.alike = self.state(node.degree, dtype=bool)
        self.passed_twice = self.state(node.degree, dtype=bool)

    def accompany(self, new_adaptation: Callable[[], Adaptation]) -> None:
        """The twin is private: if the rule has fields, the twin's are neither sent nor heard."""
        self.twin = new_adaptation()

    def observe(self, now: Round) -> None:
        self._adapt_twin(now)
        self.evidence.add(now)
        if (is_due := self._is_due(now)) is True:
            self._review()
        elif some(is_due):
            with self._reviewed.narrowed(is_due):
                self._review()

    def test(self, now: Round) -> Array:
        if (is_due := self._is_due(now)) is True:
            self.alike = self._fits_agree()
        elif some(is_news := self.report.heard | is_due):  # a report may be late, or off our pace
            self.alike = np.where(is_news, self._fits_agree(), self.alike)
        gap = now.theirs - self.reference
        # With collinear regressors, every entry may look right and the prediction be far off.
        surprise = einsum("dml,ml->dl", gap, now.regressor)
        surprise *= surprise
        gap *= gap
        passes = einsum("dml,ml->dl", gap, self.strictness) <= self.limit
        passes &= surprise <= self.leeway
        passes &= self.alike
        passes &= self._keeps_company(now) | self._leads_nowhere_worse(now, gap)
        return passes

    def update(self, now: Round) -> None:
        before = self.verdict
        super().update(now)
        self.passed_twice = before & self.verdict

    def trusted(self) -> Array:
        """The level falls slowly, so it alone would let a new liar in for dozens of rounds. Asking
        for two passes in a row also stops the random lie that lands near the truth."""
        return super().trusted() & self.passed_twice

    def own_fit(self) -> tuple[Array, Array]:
        return self.reference, self.variance

    def _is_due(self, now: Round) -> Any:
        return (now.iteration % self.every == 0) & now.stepping

    def _keeps_company(self, now: Round) -> Array:
        apart = now.theirs - now.estimate
        apart *= apart
        return einsum("dml,ml->dl", apart, self.closeness) <= self.limit

    def _leads_nowhere_worse(self, now: Round, square_gap: Array) -> Array:
        own_gap = now.estimate - self.reference
        own_gap *= own_gap
        bound = NEAR_SHARE * self.limit + FURTHER * einsum("ml,ml->l", own_gap, self.precision)
        return einsum("dml,ml->dl", square_gap, self.precision) <= bound

    def _adapt_twin(self, now: Round) -> None:
        alone = LinearRound(now.iteration, self.alone, now.regressor, now.output, now.sampled)
        alone.own = self.alone = self.twin.adapt(alone)
        self.twin.observe(alone)

    def _review(self) -> None:
        self.reference, self.variance, noise = self.evidence.review()
        twin_variance = self._twin_variance()
        self.variance *= self.evidence.widening
        deviation = np.sqrt(np.where(self.variance < np.inf, self.variance, 0))  # 0: unknown
        self.report.value = np.concatenate([self.reference, deviation])

        lag = self.alone - self.reference
        tolerance = self.variance + JITTER_SHARE * twin_variance + LAG_SHARE * lag * lag
        # A twin that has diverged gives NaN, and then sets no bound.
        self.strictness = np.fmax(1 / tolerance, 0)
        square_step = self.square_move / self.every
        self.precision = np.fmax(1 / (self.variance + 2 * square_step), 0)
        self.closeness = np.fmax(1 / (STRIDES * square_step), 0)
        self.leeway = np.fmin(noise + self.evidence.cost(lag), np.inf)

    def _twin_variance(self) -> Array:
        """The twin's variance, estimated from its movement, since the rule may be a user's.

        An entry with gain g and input power r takes steps of mean square g²rσ², and settles at a
        variance of gσ²/2. One that settles between two reviews moves by twice its variance.
        """
        move, self.alone_at_review = self.alone - self.alone_at_review, self.alone.copy()
        self.square_move += (move * move - self.square_move) / RECENT_REVIEWS
        noise_to_power = self.variance * self.evidence.size
        slowly = np.sqrt(self.square_move / self.every * noise_to_power)
        return np.fmax(slowly, self.square_move) / 2

    def _fits_agree(self) -> Array:
        order, reports = self.node.order, self.report.received
        gap, deviation = reports[:, :order] - self.reference, reports[:, order:]
        variance = np.where(deviation > 0, deviation * deviation, np.inf) + self.variance
        is_comparable = (variance < np.inf).any(axis=1)
        return is_comparable & ((gap * gap / variance).sum(axis=1) <= self.limit)


def chi_square_limit(freedom: int, sigmas: float) -> float:
    """The quantile as far out as `sigmas` is for a Gaussian, by Wilson and Hilferty's cube root."""
    spread = 2 / (9 * freedom)
    root = 1 - spread + sigmas * sqrt(spread)
    return freedom * root * root * root


def review_period(order: int, duty_cycles: Sequence[int] = ()) -> int:
    """The iterations between reviews. They grow with the order, so reports cost about two bytes a
    round, and are a prime that divides no duty cycle, so reviews fall on each part of one."""
    primes = (n for n in count(max(13, 4 * order)) if all(n % f for f in range(2, isqrt(n) + 1)))
    return next(prime for prime in primes if all(cycle % prime for cycle in duty_cycles))
