"""Problems in which all nodes seek the same optimum."""

from dataclasses import dataclass

import numpy as np

from graphlms.agents.measure import Measure
from graphlms.agents.memory import Array
from graphlms.agents.program import Program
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


@dataclass(frozen=True, kw_only=True)
class SharedOptimum(Problem):
    optimum: Array
    """The minimiser of the sum of the nodes' costs. Only the scores use it."""

    def memory(self, runs: int, algorithms: int) -> float:
        return 8 * 4 * USUAL_MARKS * algorithms * len(self.optimum) * runs


class SharedOptimumWorld(World):
    def __init__(self, problem: SharedOptimum, environment: Environment) -> None:
        super().__init__(environment)
        self.truth = np.repeat(problem.optimum[:, None], self.batch.lanes, axis=1)
        self._marks = environment.marks

    def plan(self, span: range) -> None:
        super().plan(span)
        self._gaps: dict[int, Array] = {}

    def end(self, iteration: int, programs: list[Program]) -> None:
        super().end(iteration, programs)
        if iteration in self._marks:
            gaps = [program.result() - self.truth for program in programs]
            self._gaps[iteration - self._start] = np.stack(gaps)

    def offsets(self, scored: Array) -> Offsets:
        if not self._gaps:
            return NO_OFFSETS
        counted = scored[list(self._gaps)]
        gaps = np.where(counted[:, None, None], np.stack(list(self._gaps.values())), 0)
        by_lane = Offsets(gaps, np.square(gaps).sum(axis=2), counted * 1.0)
        return by_lane.map(lambda lanes: self.batch.by_node(lanes).sum(axis=0) / self.batch.copies)
