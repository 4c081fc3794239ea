"""A user's `Cost` at some nodes, with its rows and its draws."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from graphlms.agents.guard import isolate, named_lanes, shaped
from graphlms.agents.memory import Array, Memory
from graphlms.agents.plugins import Plugins
from graphlms.network.lanes import draws
from graphlms.network.lanes.distributions import Distribution, uniform
from graphlms.network.problems.base import Gradient
from graphlms.network.problems.cost import Cost, Random
from graphlms.problems.table.rows import Rows


@dataclass(frozen=True, kw_only=True)
class CostSpec:
    name: str
    options: dict[str, Any]
    order: int
    seed: int
    rows: Rows | None
    batch: int | None = None
    is_flipped: bool = False


class Costs:
    def __init__(
        self,
        spec: CostSpec,
        plugins: Plugins,
        ids: Array,
        labels: Array,
        memory: Memory,
        runs: range,
    ) -> None:
        self._spec, self._ids, self._runs = spec, ids, runs
        self._draws: dict[object, draws.Draws] = {}
        cost: Cost = plugins.find(spec.name, {})(memory)
        cost.order, cost.lanes, cost.labels = spec.order, memory.lanes, self._in_lanes(labels)
        cost.random = Random(self._fixed)
        if spec.rows:
            rows = spec.rows.of(ids)
            cost.features, cost.targets, cost.shares = map(self._in_lanes, rows.padded())
            self._counts = self._in_lanes(rows.counts)
        cost.setup(**spec.options)
        if spec.is_flipped:
            cost.flip_labels()
        self._like_estimates = shaped("order × lanes", cost.order, memory.lanes)
        isolate(cost, "gradient", self._like_estimates)
        isolate(cost, "measures", named_lanes(memory.lanes))
        if type(cost).value is not Cost.value:
            isolate(cost, "value", shaped("lanes", memory.lanes))
        if type(cost).start is not Cost.start:
            isolate(cost, "start", self._like_estimates)
        self.cost = cost

    def start(self) -> Array | float:
        start = self.cost.start(Random(self._shared))
        return 0.0 if start is None else start.astype(float)

    def gradient_at(self, iteration: int, turn: int = 0) -> Gradient:
        step = f" of step {turn}" if turn else ""
        sample = self.cost.sample(Random(partial(self._fresh, f"sample {{}}{step}", iteration)))

        def gradient(at: Array) -> Array:
            return self.cost.gradient(at, sample)

        if not self._spec.batch:
            return gradient
        shape = (self._spec.batch,)
        chosen = self._fresh(f"rows{step}", iteration, 0, uniform, shape) * self._counts
        return partial(self._on_batch, chosen.astype(np.intp), gradient)

    def _on_batch(self, chosen: Array, gradient: Gradient, at: Array) -> Array:
        cost = self.cost
        whole = cost.features, cost.targets, cost.shares
        cost.features = np.take_along_axis(cost.features, chosen[:, None], 0)
        cost.targets = np.take_along_axis(cost.targets, chosen, 0)
        cost.shares = np.ones(chosen.shape) * (self._counts > 0) / len(chosen)
        try:
            return gradient(at)
        finally:
            cost.features, cost.targets, cost.shares = whole

    def _in_lanes(self, by_node: Array) -> Array:
        return np.repeat(by_node, len(self._runs), axis=-1)

    def _fixed(self, call: int, kind: Distribution, shape: tuple[int, ...]) -> Array:
        drawn = draws.Draws(self._spec.seed, f"cost {call}", self._ids, range(1), kind, shape)
        return self._in_lanes(drawn.at(0))

    def _shared(self, call: int, kind: Distribution, shape: tuple[int, ...]) -> Array:
        seed, keys = self._spec.seed, 0 * self._ids
        return draws.Draws(seed, f"start {call}", keys, self._runs, kind, shape).at(0).copy()

    def _fresh(
        self, purpose: str, iteration: int, call: int, kind: Distribution, shape: tuple[int, ...]
    ) -> Array:
        if (key := (purpose, call, kind, shape)) not in self._draws:
            seed, purpose = self._spec.seed, purpose.format(call)
            self._draws[key] = draws.Draws(seed, purpose, self._ids, self._runs, kind, shape)
        return self._draws[key].at(iteration).copy()
