"""Problems in which all nodes seek the same optimum."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from graphlms.agents.measure import Measure
from graphlms.agents.memory import Array
from graphlms.agents.program import Program
from graphlms.network.engine.marks import marks, regular_marks
from graphlms.network.problems.base import Environment, Problem, World
from graphlms.network.problems.offsets import NO_OFFSETS, Offsets

USUAL_MARKS = 400
"""About as many as a run of 10,000 iterations has."""
DISAGREEMENT = Measure(
    "disagreement_db",
    "Disagreement",
    "dB",
    meaning="The disagreement is the nodes' mean squared distance from their mean estimate.",
)
COST_GAP = Measure(
    "cost_gap",
    "Gap in cost",
    meaning="The gap is the mean of the nodes' costs at their mean estimate, less its least value.",
    is_error=True,
)
HELD_OUT = (
    Measure("held_out_loss", "Held-out loss"),
    Measure("held_out_accuracy", "Held-out accuracy", "%", "higher"),
)


SCORING_SHARE = 0.06
"""The most of a run's time that scoring the mean estimate should take."""


def marks_of_scoring(every: int | None, work: float) -> Callable[[int], tuple[int, ...]]:
    """The marks of a run by its length, where a scoring is as much `work` as so many iterations."""
    if every:
        return partial(regular_marks, every=every)
    return partial(marks, least=1 << int(work / SCORING_SHARE).bit_length())


@dataclass(frozen=True, kw_only=True)
class SharedOptimum(Problem):
    optimum: Array | None
    """The minimiser of the sum of the nodes' costs, if it is known. Only the scores use it."""

    def memory(self, runs: int, algorithms: int) -> float:
        kept = 0 if self.optimum is None else len(self.optimum)
        return 8 * 4 * USUAL_MARKS * algorithms * kept * runs


class SharedOptimumWorld(World):
    """With no known optimum, offsets count from zero, and only tell an estimate that diverges."""

    def __init__(self, problem: SharedOptimum, environment: Environment) -> None:
        super().__init__(environment)
        self._is_known = problem.optimum is not None
        optimum = np.zeros(1) if problem.optimum is None else problem.optimum
        self.truth = np.repeat(optimum[:, None], self.batch.lanes, axis=1)
        self._marks = environment.marks

    def plan(self, span: range) -> None:
        super().plan(span)
        self._gaps: dict[int, Array] = {}
        self._last = span[-1]
        if not self._is_known:
            self._squares[...] = 0

    def end(self, iteration: int, programs: list[Program]) -> None:
        if self._is_known or iteration == self._last or iteration in self._marks:
            super().end(iteration, programs)
        if iteration in self._marks:
            gaps = [program.result() - self.truth for program in programs]
            self._gaps[iteration - self._start] = np.concatenate(
                [np.stack(gaps), self.buffers], axis=1
            )

    def offsets(self, scored: Array) -> Offsets:
        if not self._gaps:
            return NO_OFFSETS
        counted = scored[list(self._gaps)]
        gaps = np.where(counted[:, None, None], np.stack(list(self._gaps.values())), 0)
        self._gaps = {}
        squares = np.square(gaps[:, :, : self.node.order]).sum(axis=2)
        by_lane = Offsets(gaps, squares, counted * 1.0)
        return by_lane.map(lambda lanes: self.batch.by_node(lanes).sum(axis=0) / self.batch.copies)
