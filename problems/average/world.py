"""Average consensus: each node starts from a value of its own, and seeks the mean of all."""

from dataclasses import dataclass, replace
from typing import Self

from graphlms.agents.memory import Array
from graphlms.agents.program import Program
from graphlms.agents.round import Round
from graphlms.network.graphs.topology import Topology
from graphlms.network.problems.base import Environment, World
from graphlms.network.table import TableById
from graphlms.problems.shared_optimum import SharedOptimum, SharedOptimumWorld


@dataclass(frozen=True)
class Starts(TableById):
    values: Array
    """nodes × order."""


@dataclass(frozen=True, kw_only=True)
class Average(SharedOptimum):
    starts: Starts

    def part(self, topology: Topology) -> Self:
        return replace(self, starts=self.starts.of(topology.nodes.id))

    def world(self, environment: Environment) -> World:
        return AverageWorld(self, environment)


class AverageWorld(SharedOptimumWorld):
    """A program that keeps the sum of the estimates needs no gradient, and gets zeros. One that
    `needs_cost` gets ½ ‖x − its value‖²."""

    start: Array

    def __init__(self, problem: Average, environment: Environment) -> None:
        super().__init__(problem, environment)
        self.start = self.batch.in_lanes(problem.starts.of(self.batch.ids).values.T)

    def begin(self, iteration: int, programs: list[Program]) -> list[Round]:
        return [_Anchor(iteration, p.estimate, self.start, float(p.needs_cost)) for p in programs]


class _Anchor(Round):
    """The cost ½ · curvature · ‖x − value‖²."""

    def __init__(self, iteration: int, estimate: Array, value: Array, curvature: float) -> None:
        self.iteration, self.estimate = iteration, estimate
        self.value, self.curvature = value, curvature

    def gradient(self, at: Array) -> Array:
        return self.curvature * (at - self.value)

    def proximal(self, center: Array, step: Array | float) -> Array:
        return center - self.gradient(center) * (step / (1 + step * self.curvature))
