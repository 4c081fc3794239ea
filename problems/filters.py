"""Problems with true filters, and how faults change those."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.faults.base import Changing
from graphlms.network.faults.plan import of
from graphlms.network.graphs.topology import Topology
from graphlms.network.lanes.distributions import Distribution, heavy_tailed, normal
from graphlms.network.problems.base import Environment, Problem
from graphlms.network.table import TableById


@dataclass(frozen=True)
class Sensors(TableById):
    cluster: Array
    input_variance: Array
    noise_variance: Array


@dataclass(frozen=True, kw_only=True)
class Synthetic(Problem):
    """Each node learns its cluster's filter from a stream of drawn samples."""

    filters: Array
    """clusters × order."""
    sensors: Sensors
    noise_tails: float | None = None
    input_memory: float = 0.0
    input_coupling: float = 0.0

    def noise(self) -> Distribution:
        return partial(heavy_tailed, self.noise_tails) if self.noise_tails else normal

    def part(self, topology: Topology) -> Self:
        return replace(self, sensors=self.sensors.of(topology.neighbors.id))


class TrueFilters:
    """The true filters of a batch's nodes and of their neighbours, to know who shares one."""

    def __init__(
        self, environment: Environment, filters: Array, sensors_of: Callable[[Array], Any]
    ) -> None:
        self._batch, self._filters = environment.batch, filters
        around = np.append(self._batch.ids, self._batch.neighbor_ids)
        self._clusters, self._rows = sensors_of(around).cluster, self._batch.rows_of(around)
        self._changes = of(environment.faults.active, Changing)
        self.may_change = bool(self._changes)
        self._work_out(range(1))

    def plan(self, span: range) -> None:
        if self.may_change:
            self._work_out(span)

    def at(self, step: int) -> tuple[Array, Array]:
        """The filters at that step of the span (order × lanes), and which neighbours share them."""
        return self._truths[step], self._alike[step]

    def _work_out(self, span: range) -> None:
        batch, clusters = self._batch, np.tile(self._clusters, (len(span), 1))
        targets = [batch.neighbors.targeted[self._rows, f.scope.column] for f in self._changes]
        faults = list(zip(self._changes, targets, strict=True))
        moved = [fault.move(span, targeted, clusters) for fault, targeted in faults]
        # Each entry lies in a block of its own, since NumPy is slow along a short axis.
        filters = np.moveaxis(self._filters.T.take(clusters, axis=1), 0, -1)
        for (fault, targeted), acted in zip(faults, moved, strict=True):
            acted = acted | fault.change(span, targeted, clusters, filters)
            fault.scope.note(span, batch.in_lanes(acted[:, : batch.size]))
        filters = filters.reshape(len(span), 1 + batch.width, batch.size, -1)
        self._truths = batch.in_lanes(filters[:, 0].swapaxes(1, 2))
        self._alike = batch.in_lanes((filters[:, 1:] == filters[:, :1]).all(axis=-1))
