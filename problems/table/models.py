"""Training a model on a table: what hosts get, and how its gradients are taken."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np
from threadpoolctl import ThreadpoolController

from graphlms.agents.guard import is_users
from graphlms.agents.memory import Array, Stateful
from graphlms.agents.plugins import Plugins
from graphlms.agents.program import Program
from graphlms.agents.round import Round
from graphlms.network.graphs.topology import Topology
from graphlms.network.problems.base import Environment, Scorer, World, flipped_lanes
from graphlms.problems.shared_optimum import SharedOptimum, SharedOptimumWorld
from graphlms.problems.table.network import Model, Network, scores, slopes
from graphlms.problems.table.rows import Rows, row_draws

SCORED_AT_ONCE = 500
"""Held-out rows in one pass. More would leave the processor's cache."""
_threads = cache(ThreadpoolController)


class Architecture(NamedTuple):
    widths: tuple[int, ...]
    """The features, the hidden layers of a network, and the outputs."""
    module: str | None = None
    """A user's class in place of the network. It gets `options`, and samples of that `shape`."""
    options: dict[str, Any] | None = None
    shape: tuple[int, ...] = ()

    def built(self, plugins: Plugins) -> Model:
        if not self.module:
            return Network(self.widths)
        from graphlms.problems.table.module import Module

        return Module(plugins.find(self.module, {}), self.options or {}, self.shape)


@dataclass(frozen=True, kw_only=True)
class Training(SharedOptimum):
    architecture: Architecture
    rows: Rows
    """Features are float32, or bytes that count as 0 to 1. A class of `softmax` is its number."""
    held_out: tuple[Array, Array] | None
    """Features and targets. Only the driver has them."""
    loss: str
    ridge: float
    batch: int | None
    seed: int

    is_model = True

    @cached_property
    def _made(self) -> dict[Any, Any]:
        """What this process has built from it."""
        return {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_made": {}}

    def part(self, topology: Topology) -> Self:
        return replace(self, rows=self.rows.of(topology.nodes.id), held_out=None)

    def world(self, environment: Environment) -> World:
        return TrainingWorld(self, environment)

    def flipped(self) -> Self | None:
        if self.loss == "squares":
            return None
        last = self.architecture.widths[-1] - 1
        return replace(self, rows=replace(self.rows, targets=last - self.rows.targets))

    def memory(self, runs: int, algorithms: int) -> float:
        held = 4 * self.held_out[0].size if self.held_out else 0
        return 3 * self.rows.features.nbytes + held

    def model(self, plugins: Plugins) -> Model:
        """It is built once for all the nodes of a host."""
        if "model" not in self._made:
            self._made["model"] = self.architecture.built(plugins)
        return self._made["model"]

    def start(self, plugins: Plugins, runs: range) -> Array:
        """Unknowns and buffers × runs."""
        if runs not in self._made:
            self._made[runs] = np.stack([self.model(plugins).start(self.seed, r) for r in runs]).T
        return self._made[runs]

    @contextmanager
    def computing(self) -> Iterator[None]:
        with ExitStack() as stack:
            stack.enter_context(_threads().limit(limits=1))
            if self.architecture.module:
                from graphlms.problems.table.module import on_one_thread

                stack.enter_context(on_one_thread())
            yield

    def scorer(self, plugins: Plugins) -> Scorer:
        return partial(_scores, self, plugins)

    def held_out_inputs(self) -> list[Array]:
        if "inputs" not in self._made and self.held_out:
            cuts = range(SCORED_AT_ONCE, len(self.held_out[0]), SCORED_AT_ONCE)
            self._made["inputs"] = [*map(as_inputs, np.split(self.held_out[0], cuts))]
        return self._made["inputs"]


def as_inputs(features: Array) -> Array:
    if features.dtype != np.uint8:
        return features
    inputs = features.astype(np.float32)
    inputs *= 1 / 255
    return inputs


def _scores(training: Training, plugins: Plugins, columns: Array) -> dict[str, Array]:
    assert training.held_out
    model, inputs, means = training.model(plugins), training.held_out_inputs(), []
    with training.computing():
        for column in columns.T:
            at = np.ascontiguousarray(column, np.float32)
            outputs = np.concatenate([model.outputs(at, some) for some in inputs])
            by_row = scores(training.loss, training.held_out[1], outputs)
            means.append({name: values.mean() for name, values in by_row.items()})
    return {f"held_out_{name}": np.array([of[name] for of in means]) for name in means[0]}


class _Buffers(Stateful):
    """They are the node's, so they stand still while it is down, and a crash loses them."""

    def __init__(self, world: World, algorithms: int, start: Array) -> None:
        super().__init__(world.node.memory)
        self.values = self.state(algorithms, len(start), fill=start, dtype=np.float32)


class TrainingWorld(SharedOptimumWorld):
    def __init__(self, problem: Training, environment: Environment) -> None:
        super().__init__(problem, environment)
        batch, plugins, self._problem = self.batch, environment.plugins, problem
        self._model, start = problem.model(plugins), problem.start(plugins, batch.run_numbers)
        self.start = start[: self._model.order]
        _threads()  # looking for the libraries is slow, and belongs to the start
        self._buffers = _Buffers(self, self._algorithms, start[self._model.order :])
        row = problem.rows.ids.searchsorted(batch.ids[0])
        own = slice(first := problem.rows.firsts[row], first + problem.rows.counts[row])
        flipped = (problem.flipped() if self.faults.flipping else None) or problem
        self._features = problem.rows.features[own]
        self._targets = problem.rows.targets[own], flipped.rows.targets[own]
        # One more draw than there are rows seeds a module's own.
        self._draws = row_draws(batch, (problem.batch or 0) + 1)

    @property
    def buffers(self) -> Array:
        return self._buffers.values

    def begin(self, iteration: int, programs: list[Program]) -> list[Round]:
        return [
            _ModelRound(iteration, program.estimate, partial(self._gradient, iteration, algorithm))
            for algorithm, program in enumerate(programs)
        ]

    def end(self, iteration: int, programs: list[Program]) -> None:
        super().end(iteration, programs)
        for program in programs:  # the next node can then use that memory while it is in the cache
            if not is_users(program) and hasattr(program, "now"):
                program.now.estimate = program.estimate

    def plan(self, span: range) -> None:
        super().plan(span)
        self._span = span
        self._picks: dict[int, tuple[Array, list[list[int]]]] = {}

    def _picked(self, turn: int) -> tuple[Array, list[list[int]]]:
        """For that local step, by iteration of the span and by lane: the rows, and a seed."""
        if turn not in self._picks:
            draws = self._draws(turn)[self._span].swapaxes(1, 2)
            rows = (draws[..., :-1] * len(self._features)).astype(np.intp, "C")
            self._picks[turn] = rows, (draws[..., -1] * 2**32).astype(np.int64).tolist()
        return self._picks[turn]

    def _gradient(
        self, iteration: int, algorithm: int, turn: int, at: Array, factor: float
    ) -> Array:
        """The gradient times `factor`."""
        problem, step, (rows, seeds) = self._problem, iteration - self._start, self._picked(turn)
        gradient, points = (
            np.empty(at.shape[::-1], np.float32),
            np.ascontiguousarray(at.T, np.float32),
        )
        is_flipped = flipped_lanes(self.faults, iteration) if self.faults.flipping else None
        if not len(self._features):
            gradient[...] = 0
        for lane, seed in enumerate(seeds[step] if len(self._features) else ()):
            features = self._features
            targets = self._targets[is_flipped is not None and bool(is_flipped[lane])]
            if problem.batch:
                picked = rows[step, lane]
                features, targets = features.take(picked, 0), targets.take(picked)
            slope = partial(slopes, problem.loss, targets, factor / len(targets))
            buffers, inputs = self._buffers.values[algorithm, :, lane], as_inputs(features)
            self._model.gradient(points[lane], buffers, inputs, slope, seed, gradient[lane])
        if problem.ridge:
            gradient += factor * problem.ridge * points
        return gradient.T


class _ModelRound(Round):
    def __init__(self, iteration: int, estimate: Array, gradient: Any) -> None:
        self.iteration, self.estimate, self._gradient = iteration, estimate, gradient

    def gradient(self, at: Array) -> Array:
        return self._gradient(0, at, 1)

    def later_gradient(self, turn: int, at: Array) -> Array:
        return self._gradient(turn, at, 1)

    def move(self, step: Array) -> Array:
        return super().move(step) if step.ndim else self._gradient(0, self.estimate, -float(step))

    def proximal(self, center: Array, step: Array | float) -> Array:
        raise TypeError("a model's cost is not convex, so there is no proximal point to find")
