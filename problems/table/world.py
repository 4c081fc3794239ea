"""A table of samples: a node's cost is the mean loss over its rows, plus ½ · ridge · ‖x‖²."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from graphlms.agents.arithmetic import einsum
from graphlms.agents.memory import Array
from graphlms.agents.program import Program
from graphlms.agents.round import CostRound, Round
from graphlms.network import portable
from graphlms.network.graphs.topology import Topology
from graphlms.network.lanes.batch import Batch
from graphlms.network.problems.base import Environment, Flipping, Gradients, World
from graphlms.problems.shared_optimum import SharedOptimum, SharedOptimumWorld
from graphlms.problems.table.rows import Rows, row_draws

Slope = Callable[[Array, Array], Array]
SLOPES: dict[str, Slope] = {
    "squares": lambda margins, targets: margins - targets,
    "logistic": lambda margins, targets: -targets / (1 + portable.exp(targets * margins)),
}
"""The derivative of each loss by aᵀx."""

FREE_PADDING = 50_000
"""Padding by this many numbers takes less time than another round of calls into NumPy."""


@dataclass(frozen=True, kw_only=True)
class Samples(SharedOptimum):
    rows: Rows
    loss: str
    ridge: float
    batch: int | None
    """Rows in each gradient, drawn with replacement. None: all."""
    curvatures: Array
    """The largest curvature of each node's cost, in the order of `rows.ids`."""
    is_tall: bool
    """Whether the rows' second moments are the quicker way to a gradient of squares."""

    def part(self, topology: Topology) -> Self:
        ids = topology.nodes.id
        curvatures = self.curvatures[np.searchsorted(self.rows.ids, ids)]
        return replace(self, rows=self.rows.of(ids), curvatures=curvatures)

    def world(self, environment: Environment) -> World:
        return SamplesWorld(self, environment)

    def flipped(self) -> Self | None:
        if self.loss != "logistic":
            return None
        return replace(self, rows=replace(self.rows, targets=-self.rows.targets))

    def memory(self, runs: int, algorithms: int) -> float:
        rows, order = self.rows.features.shape
        drawn = (self.batch or 0) * len(self.rows.ids) * (order + 1)
        per_run = 3 * drawn if self.batch else 0 if self.is_tall else 8 * rows
        return super().memory(runs, algorithms) + 8 * (4 * rows * order + runs * per_run)


class SamplesWorld(SharedOptimumWorld):
    def __init__(self, problem: Samples, environment: Environment) -> None:
        super().__init__(problem, environment)
        batch, self._ridge = self.batch, problem.ridge
        curvatures = problem.curvatures[np.searchsorted(problem.rows.ids, batch.ids)]
        self._curvature = batch.in_lanes(curvatures)
        self._loss = Flipping(problem, self.faults, self._gradients)

    def _gradients(self, problem: Samples) -> Gradients:
        batch, rows, slope = self.batch, problem.rows.of(self.batch.ids), SLOPES[problem.loss]
        if problem.batch:
            return _Drawn(rows, slope, batch, problem.batch).gradient_at
        return (
            _Moments(rows, batch) if problem.is_tall else _Whole(rows, slope, batch)
        ).gradient_at

    def begin(self, iteration: int, programs: list[Program]) -> list[Round]:
        def of_step(turn: int) -> Callable[[Array], Array]:
            return partial(self._with_ridge, self._loss.gradient_at(iteration, turn))

        first = of_step(0)
        return [CostRound(iteration, p.estimate, first, self._curvature, of_step) for p in programs]

    def _with_ridge(self, of_loss: Callable[[Array], Array], at: Array) -> Array:
        return of_loss(at) + self._ridge * at if self._ridge else of_loss(at)


def _gradient(slope: Slope, features: Array, targets: Array, shares: Array, at: Array) -> Array:
    """`at` is order × nodes × runs, and the rows are as `Rows.padded` gives them."""
    slopes = slope(einsum("rmn,mnk->rnk", features, at), targets[..., None])
    slopes *= shares[..., None]
    return einsum("rmn,rnk->mnk", features, slopes)


class _Whole:
    """Nodes with about as many rows are padded together, so an uneven split wastes little."""

    def __init__(self, rows: Rows, slope: Slope, batch: Batch) -> None:
        self._shape = (rows.features.shape[1], batch.size, batch.runs)
        sizes = np.frexp(np.maximum(rows.counts, FREE_PADDING // np.prod(self._shape)))[1]
        groups = [np.flatnonzero(sizes == size) for size in np.unique(sizes)]
        # A lone lane would be summed in another order.
        groups = [np.repeat(nodes, 1 + (len(nodes) * batch.runs == 1)) for nodes in groups]
        self._groups = [
            (nodes, partial(_gradient, slope, *rows.of(batch.ids[nodes]).padded()))
            for nodes in groups
        ]

    def gradient_at(self, iteration: int, turn: int) -> Callable[[Array], Array]:
        return self._gradient

    def _gradient(self, at: Array) -> Array:
        by_node, gradient = at.reshape(self._shape), np.empty(self._shape)
        for nodes, of_group in self._groups:
            gradient[:, nodes] = of_group(by_node.take(nodes, axis=1))
        return gradient.reshape(at.shape)


class _Moments:
    """The gradient of squares is (mean of a aᵀ) x − (mean of a b)."""

    def __init__(self, rows: Rows, batch: Batch) -> None:
        moments = [
            einsum("rm,rn->mn", np.column_stack([features, targets]), features)
            / (len(targets) or 1)
            for features, targets in rows.by_node()
        ]
        stacked = np.ascontiguousarray(np.stack(moments, axis=-1))
        self._second, self._cross = stacked[:-1], batch.in_lanes(stacked[-1])
        self._shape = (len(self._second), batch.size, batch.runs)

    def gradient_at(self, iteration: int, turn: int) -> Callable[[Array], Array]:
        return self._gradient

    def _gradient(self, at: Array) -> Array:
        by_node = np.ascontiguousarray(at).reshape(self._shape)
        return einsum("jmn,jnk->mnk", self._second, by_node).reshape(at.shape) - self._cross


class _Drawn:
    """Each lane draws rows of its own."""

    def __init__(self, rows: Rows, slope: Slope, batch: Batch, size: int) -> None:
        self._slope = slope
        # A node without rows reads the spare row at the end, or any other, and gives it no share.
        self._table = np.pad(np.column_stack([rows.features, rows.targets]), ((0, 1), (0, 0)))
        self._firsts, self._counts = batch.in_lanes(rows.firsts), batch.in_lanes(rows.counts)
        self._shares = (self._counts[None] > 0) / size
        self._draws = row_draws(batch, size)

    def gradient_at(self, iteration: int, turn: int) -> Callable[[Array], Array]:
        chosen = self._firsts + (self._draws(turn).at(iteration) * self._counts).astype(np.int64)
        drawn = np.ascontiguousarray(self._table[chosen].swapaxes(1, 2))
        of_rows = partial(_gradient, self._slope, drawn[:, :-1], drawn[:, -1], self._shares)
        return lambda at: of_rows(np.ascontiguousarray(at)[..., None])[..., 0]
