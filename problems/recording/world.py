"""A recording: the nodes predict its outputs, and are scored before they learn from them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from graphlms.agents.features.design import Design
from graphlms.agents.memory import Array
from graphlms.agents.messages.port import Port
from graphlms.agents.program import Program
from graphlms.agents.round import Round
from graphlms.network.graphs.topology import Topology
from graphlms.network.problems.base import Environment, Errors, Problem, World
from graphlms.network.table import TableById
from graphlms.problems.recording.alone import Alone
from graphlms.problems.recording.predictors import GraphTimePredictors, PaperPredictors, Predictors


@dataclass(frozen=True)
class Series(TableById):
    """nodes × iterations."""

    input: Array
    output: Array
    """NaN where the sample was missed."""
    baseline: Array
    """What the simple method predicts for the output."""


@dataclass(frozen=True, kw_only=True)
class Recorded(Problem):
    has_one_period = has_rows = True

    series: Series
    learn_until: int
    horizon: int = 1
    """An output is known this many iterations after it was to be predicted."""
    design: Design | None = None
    """The design of the regressor over graph and time, or None for the paper's regressor."""

    def part(self, topology: Topology) -> Self:
        is_whole = len(topology.nodes.id) == len(self.series.id)
        return self if is_whole else replace(self, series=self.series.of(topology.nodes.id))

    def beginning(self, until: int) -> Self:
        series = self.series.map(lambda a: np.ascontiguousarray(a[:, :until]) if a.ndim > 1 else a)
        return replace(self, series=series, learn_until=min(self.learn_until, until))

    def memory(self, runs: int, algorithms: int) -> float:
        return 8 * self.series.input.size * (6 + 3 * algorithms)

    def world(self, environment: Environment) -> World:
        return RecordedWorld(self, environment)

    def predictors(self, environment: Environment) -> Predictors:
        if self.design:
            return GraphTimePredictors(environment, self.learn_until, self.design)
        return PaperPredictors(environment, self.learn_until, self.horizon)


class RecordedWorld(World):
    """The error is that of the predictions. Every run sees the same samples."""

    def __init__(self, problem: Recorded, environment: Environment) -> None:
        super().__init__(environment)
        self.problem, self._predictors = problem, problem.predictors(environment)
        self._rows = np.searchsorted(problem.series.id, self.batch.ids)
        self.truth = np.empty((0, self.batch.lanes))
        order = environment.node.order
        if problem.design:
            design = replace(problem.design, hops=0)
            problem, order = replace(problem, design=design), len(design.names)
        self._alone = Alone(environment, order, problem.predictors)

    def ports_of(self, algorithm: int) -> list[Port]:
        return [self._predictors.ports[algorithm]]

    def plan(self, span: range) -> None:
        self._start, series = span.start, self.problem.series
        inputs, self._outputs, self._baselines = (
            self.batch.in_lanes(table[self._rows, span.start : span.stop].T)
            for table in (series.input, series.output, series.baseline)
        )
        for predictors in (self._predictors, self._alone.predictors):
            predictors.plan(span, inputs, self._outputs)

    def begin(self, iteration: int, programs: list[Program]) -> list[Round]:
        x, y = self.faults.sensed(iteration, *self._predictors.readings(iteration - self._start))
        self.readings = x, y
        self._alone.iterate(iteration, x, y)
        return self._predictors.begin(iteration, x, y, programs)

    def after_first_exchange(self) -> None:
        self._predictors.after_first_exchange()

    def end(self, iteration: int, programs: list[Program]) -> None:
        self._predictors.end(iteration, programs)

    def errors(self, scored: Array, dead: Array) -> Errors:
        """A dead node predicts nothing, so it counts with the baseline's error."""
        outputs, made = self._outputs, self._predictors.made & ~dead
        scored = scored & (made | (dead & ~np.isnan(self._baselines))) & ~np.isnan(outputs)
        predictions = np.where(made, self._predictors.predictions, np.nan)

        def squares(predicted: Array) -> Array:
            predicted = np.where(dead, self._baselines, predicted) if dead.any() else predicted
            return np.where(scored, np.square(predicted - outputs), 0)

        return Errors(
            squares(predictions),
            scored,
            squares(self._baselines),
            predictions[..., :: self.batch.runs].T,
            squares(self._alone.predictions()),
        )
