"""A user's problem: a class that gives each node its samples and its gradient."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from graphlms.agents.guard import isolate, shaped
from graphlms.agents.memory import Array, Memory, Stateful
from graphlms.agents.plugins import Plugins
from graphlms.agents.program import Program
from graphlms.agents.round import CostRound, Round
from graphlms.network.graphs.topology import Topology
from graphlms.network.lanes import draws
from graphlms.network.lanes.distributions import Distribution, normal, uniform
from graphlms.network.problems.base import Setting, World
from graphlms.problems.shared_optimum import Common, CommonWorld
from graphlms.problems.table.rows import Rows


class Random:
    """Repeatable draws of `shape` × lanes. Each call, counted in order, has numbers of its own."""

    def __init__(self, draw: Callable[[int, Distribution, tuple[int, ...]], Array]) -> None:
        self._draw, self._calls = draw, 0

    def normal(self, *shape: int) -> Array:
        return self._next(normal, shape)

    def uniform(self, *shape: int) -> Array:
        """From [0, 1)."""
        return self._next(uniform, shape)

    def _next(self, kind: Distribution, shape: tuple[int, ...]) -> Array:
        self._calls += 1
        return self._draw(self._calls, kind, shape)


class Cost(Stateful):
    """The cost of each node. Lanes must not mix, but in `optimum`."""

    order: int
    lanes: int
    labels: Array
    """Of the nodes, as text: lanes."""
    random: Random
    """For `setup`. A node gets the same numbers in every run, so that the optimum is the same."""
    features: Array
    """With `samples`: rows × order × lanes. Past a node's last row, this and the next two are 0."""
    targets: Array
    """rows × lanes."""
    shares: Array
    """1 / the number of the node's rows: rows × lanes."""

    def setup(self) -> None:
        """The `options` of `[data]` come as keywords."""

    def sample(self, random: Random) -> Any:
        """What the node sees in one iteration, if that changes. All programs get the same."""
        return None

    def gradient(self, at: Array, sample: Any) -> Array:
        """order × lanes, like `at`."""
        raise NotImplementedError

    def value(self, at: Array) -> Array | None:
        """The cost itself, for the report: lanes."""
        return None

    def optimum(self) -> Array | None:
        """Called with a lane for every node: order. By default it is found from the gradients."""
        return None


@dataclass(frozen=True, kw_only=True)
class Own(Common):
    name: str
    options: dict[str, Any]
    order: int
    seed: int
    rows: Rows | None
    curvature: float

    def part(self, topology: Topology) -> Self:
        return replace(self, rows=self.rows and self.rows.of(topology.nodes.id))

    def world(self, setting: Setting) -> World:
        return OwnWorld(self, setting)


class Costs:
    """A user's class at some nodes, with its draws."""

    def __init__(
        self, problem: Own, plugins: Plugins, ids: Array, labels: Array, memory: Memory
    ) -> None:
        self._seed, self._ids, self._runs = problem.seed, ids, memory.lanes // len(ids)
        self._draws: dict[object, draws.Draws] = {}
        cost: Cost = plugins.find(problem.name, {})(memory)
        cost.order, cost.lanes, cost.labels = problem.order, memory.lanes, self._in_lanes(labels)
        cost.random = Random(self._fixed)
        if problem.rows:
            padded = problem.rows.of(ids).padded()
            cost.features, cost.targets, cost.shares = map(self._in_lanes, padded)
        cost.setup(**problem.options)
        isolate(cost, "gradient", shaped("order × lanes", problem.order, memory.lanes))
        self.cost = cost

    def gradient_at(self, iteration: int) -> Callable[[Array], Array]:
        sample = self.cost.sample(Random(partial(self._fresh, iteration)))
        return lambda at: self.cost.gradient(at, sample)

    def _in_lanes(self, by_node: Array) -> Array:
        return np.repeat(by_node, self._runs, axis=-1)

    def _fixed(self, call: int, kind: Distribution, shape: tuple[int, ...]) -> Array:
        drawn = draws.Draws(self._seed, f"cost {call}", self._ids, 1, kind, shape)
        return self._in_lanes(drawn.at(0))

    def _fresh(
        self, iteration: int, call: int, kind: Distribution, shape: tuple[int, ...]
    ) -> Array:
        if (key := (call, kind, shape)) not in self._draws:
            purpose = f"sample {call}"
            self._draws[key] = draws.Draws(self._seed, purpose, self._ids, self._runs, kind, shape)
        return self._draws[key].at(iteration).copy()


class OwnWorld(CommonWorld):
    def __init__(self, problem: Own, setting: Setting) -> None:
        super().__init__(problem, setting)
        batch, self._curvature = self.batch, problem.curvature
        self._costs = Costs(problem, setting.plugins, batch.ids, batch.nodes.label, batch.memory)

    def begin(self, iteration: int, programs: list[Program]) -> list[Round]:
        gradient = self._costs.gradient_at(iteration)
        return [CostRound(iteration, p.estimate, gradient, self._curvature) for p in programs]
