"""`auto`: trust from statistical tests, with no threshold in the units of the data."""

from collections.abc import Callable

import numpy as np

from graphlms.agents.adapt import Adaptation
from graphlms.agents.least_squares import fit
from graphlms.agents.memory import Array
from graphlms.agents.rule import Round
from graphlms.agents.trust import Trust


class Auto(Trust):
    def setup(
        self,
        sigmas: float = 3.0,
        every: int = 13,
        window: int = 2000,
        short: int = 100,
        slack: float = 1.0,
        smooth: float = 0.2,
    ) -> None:
        order, degree = self.node.order, self.node.degree
        self.every, self.slack, self.smooth = every, slack, smooth
        self.windows = np.array([[window], [short]])
        root = 1 - 2 / (9 * order) + sigmas * np.sqrt(2 / (9 * order))
        self.limit = order * root * root * root
        self.sample = np.empty((order + 1, self.node.lanes))
        self.fresh = self.state(order + 1, order + 1)
        self.fresh_count = self.state()
        self.moments = self.state(order + 1, order + 1, 2)
        self.count = self.state(2)
        self.reference = self.state(order)
        self.variance = self.state(order, fill=np.inf)
        self.alone = self.state(order)
        self.stray = self.state(order)
        self.strictness = self.state(order)
        self.alike = self.state(degree, dtype=bool)
        self.steady = self.state(degree, dtype=bool)
        self.report = self.field(2 * order, every=every, format="float32")

    def accompany(self, new_adaptation: Callable[[], Adaptation]) -> None:
        self.twin, self.twin_round = new_adaptation(), Round()
        self.channels += self.twin.channels

    def observe(self, now: Round) -> None:
        alone = self.twin_round
        vars(alone).update(vars(now))
        alone.estimate = self.alone
        alone.error = now.output - np.einsum("ml,ml->l", now.regressor, self.alone)
        alone.own = self.alone = self.twin.adapt(alone)
        self.twin.observe(alone)
        sample = self.sample
        sample[:-1], sample[-1] = now.regressor, now.output
        self.fresh += sample[:, None] * sample
        self.fresh_count += now.sampled
        if now.iteration % self.every == 0:
            self._review()

    def _review(self) -> None:
        kept = self.windows / (self.windows + self.fresh_count)
        self.moments = self.moments * kept + self.fresh[:, :, None]
        self.count = self.count * kept + self.fresh_count
        self.fresh[...] = self.fresh_count[...] = 0
        estimates, variances = fit(self.moments, self.count)
        gap = estimates[:, 0] - estimates[:, 1]
        changed = (gap * gap / variances[:, 1]).sum(axis=0) > self.limit
        changed |= (2 * variances[:, 1] < variances[:, 0]).all(axis=0)
        for both in (self.moments, self.count, estimates, variances):
            np.copyto(both[..., 0, :], both[..., 1, :], where=changed)
        self.reference, self.variance = estimates[:, 0].copy(), variances[:, 0].copy()
        known = np.isfinite(self.variance)
        self.report.value = np.concatenate(
            [self.reference, np.sqrt(np.where(known, self.variance, 0))]
        )
        gap = self.alone - self.reference
        self.stray += self.smooth * (gap * gap - self.stray)
        self.strictness = 1 / (self.variance + self.slack * np.maximum(self.stray, gap * gap))

    def test(self, now: Round) -> Array:
        if now.iteration % self.every == 0:
            order = self.node.order
            gap = self.report.received[:, :order] - self.reference
            deviation = self.report.received[:, order:]
            variance = np.where(deviation > 0, deviation * deviation, np.inf) + self.variance
            self.alike = (gap * gap / variance).sum(axis=1) <= self.limit
            self.alike &= np.isfinite(variance).any(axis=1)
        gap = now.theirs - self.reference
        gap *= gap
        return self.alike & (np.einsum("dml,ml->dl", gap, self.strictness) <= self.limit)

    def update(self, now: Round) -> None:
        before = self.verdict
        super().update(now)
        self.steady = before & self.verdict

    def trusted(self) -> Array:
        return super().trusted() & self.steady
