"""A user's `Cost` at work on a host."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from graphlms.agents.guard import isolate, named_lanes, shaped
from graphlms.agents.memory import Array, Memory
from graphlms.agents.plugins import Plugins
from graphlms.agents.program import Program
from graphlms.agents.round import CostRound, Round
from graphlms.network.graphs.topology import Topology
from graphlms.network.lanes import draws
from graphlms.network.lanes.distributions import Distribution
from graphlms.network.problems.base import Environment, Flipping, Gradients, World
from graphlms.network.problems.cost import Cost, Random
from graphlms.problems.shared_optimum import SharedOptimum, SharedOptimumWorld
from graphlms.problems.table.rows import Rows


@dataclass(frozen=True, kw_only=True)
class UserProblem(SharedOptimum):
    name: str
    options: dict[str, Any]
    order: int
    seed: int
    rows: Rows | None
    curvature: float
    headline: str | None
    """The measure that takes the place of the MSD. The optimum is then only zeros."""
    has_classes: bool
    is_flipped: bool = False

    def flipped(self) -> Self | None:
        return replace(self, is_flipped=True) if self.has_classes else None

    def part(self, topology: Topology) -> Self:
        return replace(self, rows=self.rows and self.rows.of(topology.nodes.id))

    def world(self, environment: Environment) -> World:
        return UserWorld(self, environment)


class Costs:
    """A user's class at some nodes, with its draws."""

    def __init__(
        self,
        problem: UserProblem,
        plugins: Plugins,
        ids: Array,
        labels: Array,
        memory: Memory,
        runs: range,
    ) -> None:
        self._seed, self._ids, self._runs = problem.seed, ids, runs
        self._draws: dict[object, draws.Draws] = {}
        cost: Cost = plugins.find(problem.name, {})(memory)
        cost.order, cost.lanes, cost.labels = problem.order, memory.lanes, self._in_lanes(labels)
        cost.random = Random(self._fixed)
        if problem.rows:
            padded = problem.rows.of(ids).padded()
            cost.features, cost.targets, cost.shares = map(self._in_lanes, padded)
        cost.setup(**problem.options)
        if problem.is_flipped:
            cost.flip_labels()
        isolate(cost, "gradient", shaped("order × lanes", problem.order, memory.lanes))
        isolate(cost, "measures", named_lanes(memory.lanes))
        self.cost = cost

    def gradient_at(self, iteration: int) -> Callable[[Array], Array]:
        sample = self.cost.sample(Random(partial(self._fresh, iteration)))
        return lambda at: self.cost.gradient(at, sample)

    def _in_lanes(self, by_node: Array) -> Array:
        return np.repeat(by_node, len(self._runs), axis=-1)

    def _fixed(self, call: int, kind: Distribution, shape: tuple[int, ...]) -> Array:
        drawn = draws.Draws(self._seed, f"cost {call}", self._ids, range(1), kind, shape)
        return self._in_lanes(drawn.at(0))

    def _fresh(
        self, iteration: int, call: int, kind: Distribution, shape: tuple[int, ...]
    ) -> Array:
        if (key := (call, kind, shape)) not in self._draws:
            purpose = f"sample {call}"
            self._draws[key] = draws.Draws(self._seed, purpose, self._ids, self._runs, kind, shape)
        return self._draws[key].at(iteration).copy()


class UserWorld(SharedOptimumWorld):
    def __init__(self, problem: UserProblem, environment: Environment) -> None:
        super().__init__(problem, environment)
        self._curvature, self._headline = problem.curvature, problem.headline
        self._plugins = environment.plugins
        self._gradients = Flipping(problem, self.faults, self._set_up)

    def _set_up(self, problem: UserProblem) -> Gradients:
        batch, labels = self.batch, self.batch.nodes.label
        costs = Costs(problem, self._plugins, batch.ids, labels, batch.memory, batch.run_numbers)
        if not problem.is_flipped:
            self._cost = costs.cost
        return costs.gradient_at

    def begin(self, iteration: int, programs: list[Program]) -> list[Round]:
        gradient = self._gradients.gradient_at(iteration)
        return [CostRound(iteration, p.estimate, gradient, self._curvature) for p in programs]

    def end(self, iteration: int, programs: list[Program]) -> None:
        if not self._headline:
            return super().end(iteration, programs)
        for values, program in zip(
            self._squares[:, iteration - self._start], programs, strict=True
        ):
            has_diverged = ~np.isfinite(program.result()).all(axis=0)
            values[:] = np.where(has_diverged, np.nan, self.measures(program)[self._headline])
        return None

    def measures(self, program: Program) -> dict[str, Array]:
        return self._cost.measures(program.result())
