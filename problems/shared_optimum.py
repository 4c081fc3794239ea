"""Problems in which all nodes seek the same optimum."""

from dataclasses import dataclass

import numpy as np

from graphlms.agents.memory import Array
from graphlms.agents.program import Program
from graphlms.network.problems.base import Problem, Setting, World
from graphlms.network.problems.offsets import NO_OFFSETS, Offsets

MOST_MARKS = 100


def stride(iterations: int) -> int:
    """The distance of the marks that so many iterations show."""
    return 1 << ((iterations - 1) // MOST_MARKS).bit_length()


def marks(iterations: int) -> tuple[int, ...]:
    """They grow further apart as a run goes on, whatever its length, so that a run can be extended.
    The last iteration is one too."""
    found = [0]
    while found[-1] < iterations - 1:
        found.append(min(found[-1] + stride(found[-1] + 2), iterations - 1))
    return tuple(found)


@dataclass(frozen=True, kw_only=True)
class Common(Problem):
    optimum: Array
    """The minimiser of the sum of the nodes' costs. Only the scores use it."""
    marks: tuple[int, ...]
    """The iterations after which the nodes' mean estimate is recorded."""

    def memory(self, runs: int, algorithms: int) -> float:
        return 8 * 4 * len(self.marks) * algorithms * len(self.optimum) * runs


class CommonWorld(World):
    def __init__(self, problem: Common, setting: Setting) -> None:
        super().__init__(setting)
        self.truth = np.repeat(problem.optimum[:, None], self.batch.lanes, axis=1)
        self._marks = frozenset(problem.marks)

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
