"""Linear regression: d = uᵀw + v, where each node draws its own Gaussian u."""

from dataclasses import dataclass

import numpy as np

from graphlms.agents.arithmetic import einsum
from graphlms.agents.program import Program
from graphlms.agents.round import LinearRound, Round
from graphlms.network.lanes import draws
from graphlms.network.problems.base import Environment, World
from graphlms.problems.filters import Synthetic, TrueFilters


@dataclass(frozen=True, kw_only=True)
class Regression(Synthetic):
    def world(self, environment: Environment) -> World:
        return RegressionWorld(self, environment)

    def memory(self, runs: int, algorithms: int) -> float:
        return 8 * 3 * draws.SPAN * self.filters.shape[1] * len(self.sensors) * runs


class RegressionWorld(World):
    def __init__(self, problem: Regression, environment: Environment) -> None:
        super().__init__(environment)
        batch, sensors = environment.batch, problem.sensors.of(environment.batch.ids)
        self._filters = TrueFilters(environment, problem.filters, problem.sensors.of)
        self.truth, self.alike = self._filters.at(0)
        self._everywhere = np.ones(batch.lanes, bool)

        loudness, noisiness = np.sqrt([sensors.input_variance, sensors.noise_variance])
        shape = (environment.node.order,)
        self._regressors = batch.draws(
            "input", batch.ids, draws.normal, shape=shape, scale=loudness
        )
        self._noises = batch.draws("noise", batch.ids, problem.noise(), scale=noisiness)

    def plan(self, span: range) -> None:
        super().plan(span)
        self._u, self._v = self._regressors[span], self._noises[span]
        self._filters.plan(span)

    def begin(self, iteration: int, programs: list[Program]) -> list[Round]:
        step = iteration - self._start
        self._follow_truth(step)
        u = self._u[step]
        d = einsum("ml,ml->l", u, self.truth)
        d += self._v[step]
        if self.faults.sensing:  # a node has one input sensor, which reads the first entry
            first, d = self.faults.sensed(iteration, u[0], d)
            u = np.vstack([first, u[1:]])
        self.readings = u[0], d
        return [LinearRound(iteration, p.estimate, u, d, self._everywhere) for p in programs]

    def end(self, iteration: int, programs: list[Program]) -> None:
        self._follow_truth(iteration - self._start)
        super().end(iteration, programs)

    def _follow_truth(self, step: int) -> None:
        if self._filters.may_change:
            self.truth, self.alike = self._filters.at(step)
