"""A user's `Cost` at work on a host, and the driver's measures of an estimate."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from graphlms.agents.memory import Array, Memory
from graphlms.agents.plugins import Plugins
from graphlms.agents.program import Program
from graphlms.agents.round import CostRound, Round
from graphlms.network.graphs.topology import Topology
from graphlms.network.problems.base import Environment, Flipping, Gradients, Scorer, World
from graphlms.network.problems.cost import Cost
from graphlms.problems.shared_optimum import SharedOptimum, SharedOptimumWorld
from graphlms.problems.table.rows import Rows
from graphlms.problems.user.costs import Costs, CostSpec


@dataclass(frozen=True, kw_only=True)
class UserProblem(SharedOptimum):
    spec: CostSpec
    curvature: float
    headline: str | None
    """The nodes' own measure that takes the place of the MSD. The optimum is then only zeros."""
    has_classes: bool
    labels: Array | None
    """Of all nodes. Only the driver has this and the next."""
    held_out: Rows | None

    def flipped(self) -> Self | None:
        return replace(self, spec=replace(self.spec, is_flipped=True)) if self.has_classes else None

    def part(self, topology: Topology) -> Self:
        rows = self.spec.rows and self.spec.rows.of(topology.nodes.id)
        return replace(self, spec=replace(self.spec, rows=rows), labels=None, held_out=None)

    def world(self, environment: Environment) -> World:
        return UserWorld(self, environment)

    def at_all_nodes(self, plugins: Plugins, rows: Rows | None = None) -> Costs:
        """On all their rows, in one run. With other `rows`, it is at the nodes that hold those."""
        assert self.labels is not None
        spec = replace(self.spec, batch=None, rows=rows or self.spec.rows)
        ids = rows.ids if rows else np.arange(len(self.labels))
        return Costs(spec, plugins, ids, self.labels[ids], Memory(len(ids)), range(1))

    def scorer(self, plugins: Plugins) -> Scorer:
        """The class's `value` and `measures` on the held-out rows, or with none its `value`."""
        cost = self.at_all_nodes(plugins, self.held_out).cost
        return partial(_scores, cost, is_held_out=self.held_out is not None)


def everywhere(point: Array, cost: Cost) -> Array:
    return np.repeat(point[:, None], cost.lanes, axis=1)


def _scores(cost: Cost, columns: Array, *, is_held_out: bool) -> dict[str, Array]:
    each = []
    for column in columns.T:
        at = everywhere(column, cost)
        measures = {"loss": cost.value(at)} | (cost.measures(at) if is_held_out else {})
        each.append(
            {name: values.mean() for name, values in measures.items() if values is not None}
        )
    whose = "held_out_" if is_held_out else "training_"
    return {whose + name: np.array([of[name] for of in each]) for name in each[0]}


class UserWorld(SharedOptimumWorld):
    def __init__(self, problem: UserProblem, environment: Environment) -> None:
        super().__init__(problem, environment)
        self._curvature, self._headline = problem.curvature, problem.headline
        self._plugins = environment.plugins
        self._gradients = Flipping(problem, self.faults, self._set_up)

    def _set_up(self, problem: UserProblem) -> Gradients:
        batch, labels = self.batch, self.batch.nodes.label
        costs = Costs(
            problem.spec, self._plugins, batch.ids, labels, batch.memory, batch.run_numbers
        )
        if not problem.spec.is_flipped:
            self._cost, self.start = costs.cost, costs.start()
        return costs.gradient_at

    def begin(self, iteration: int, programs: list[Program]) -> list[Round]:
        of_step = partial(self._gradients.gradient_at, iteration)
        first = of_step(0)
        return [CostRound(iteration, p.estimate, first, self._curvature, of_step) for p in programs]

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
