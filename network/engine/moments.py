"""Every node and link at a bounded number of moments, taken at the ends of spans.

The moments grow further apart as a run goes on, whatever its length. So a run that is stopped or
extended has recorded just what a run of that length would have.
"""

from dataclasses import dataclass

import numpy as np

from graphlms.agents.memory import Array, Stateful
from graphlms.agents.messages.port import Port
from graphlms.agents.program import Program
from graphlms.network.engine.experiment import Experiment
from graphlms.network.lanes.draws import SPAN
from graphlms.network.links.columns import Column
from graphlms.network.links.ledger import Ledger
from graphlms.network.problems.base import World
from graphlms.network.table import TableById


@dataclass(frozen=True)
class NodeMoments(TableById):
    iteration: Array
    error: Array
    """× algorithms: the sum over the runs, and over the iterations since the moment before."""
    count: Array
    """The number of errors in that sum."""
    readings: Array
    """× input and output, in the first run."""
    held: Array
    """× algorithms: the mean entry of the estimate that it has to send, in the first run."""
    dead: Array
    """The share of the runs in which it has crashed, or its battery is empty."""


@dataclass(frozen=True)
class LinkMoments(TableById):
    iteration: Array
    in_use: Array
    """× algorithms: the share of the runs in which the link exists and its receiver lives."""
    received: Array
    """× algorithms: payload bytes in a run, since the moment before."""
    heard: Array
    """× algorithms: what arrived of the sender's `held`; NaN if nothing did."""


NO_MOMENTS = NodeMoments(*np.empty((7, 0))), LinkMoments(*np.empty((5, 0)))


def stride(iterations: int, experiment: Experiment) -> int:
    """The iterations between two kept moments, in a run of this length."""
    least = SPAN * experiment.spans_a_moment
    return least << ((iterations - 1) // (least * experiment.moments)).bit_length()


class Moments(Stateful):
    def __init__(
        self, experiment: Experiment, world: World, programs: list[Program], ledgers: list[Ledger]
    ) -> None:
        batch = self._batch = world.batch
        super().__init__(batch.memory)
        self._experiment = experiment
        self._is_on = experiment.moments and not experiment.muted
        self._world, self._faults = world, world.faults
        self._programs, self._ledgers = programs, ledgers
        self._ports = [_estimates_port(program) for program in programs]
        self._received_bytes = ledgers[0].columns.index(Column.RECEIVED_BYTES)
        self._slots = np.flatnonzero(batch.links_in.exists)
        self._link_ids = batch.links_in.id.take(self._slots)
        self.error, self.count = self.state(len(programs)), self.state()
        self.received = self._kept(np.zeros((len(programs), batch.width, batch.size)))
        """The bytes that each ledger had booked as received at the previous moment."""

    def settle(self, span: range, dead: Array) -> tuple[NodeMoments, LinkMoments]:
        """The run's last iteration is a moment too, which a longer run would pass over. The `dead`
        lanes are those at the end of the span."""
        if not self._is_on:
            return NO_MOMENTS
        is_due = span.stop % stride(span.stop, self._experiment) == 0
        if not (is_due or span.stop == self._experiment.iterations):
            return NO_MOMENTS
        received = np.array([ledger.by_link[self._received_bytes] for ledger in self._ledgers])
        taken = self._nodes(span[-1], dead), self._links(span[-1], received - self.received, dead)
        if is_due:
            self.error[...] = self.count[...] = 0
            self.received = received
        return taken

    def add(self, squares: Array, scored: Array, alive: Array | None) -> None:
        """Add a span's errors to the sums for the next moment. `alive` lanes began with charge."""
        if not self._is_on:
            return
        if scored.all() and alive is None:
            self.error += squares.sum(axis=1)
            self.count += len(scored)
            return
        # A liar is not scored, but its own error is what tells it from a broken node.
        is_known = squares.any(axis=0)
        known = scored | (is_known & ~self._faults.down if self._faults.downing else is_known)
        if alive is not None:
            known &= alive
        self.error += squares.sum(axis=1, where=known)
        self.count += known.sum(axis=0)

    def _nodes(self, iteration: int, dead: Array) -> NodeMoments:
        batch, first_run = self._batch, slice(None, None, self._batch.runs)
        held = np.full((len(self._ports), batch.size), np.nan, np.float32)
        for row, port in zip(held, self._ports, strict=True):
            if port:
                row[:] = port.value.sum(axis=0)[first_run] / len(port.value)
        read = np.full((2, batch.size), np.nan)
        if readings := self._world.readings:
            read[:] = readings[0][first_run], readings[1][first_run]
        is_resting = self._faults.resting_at(iteration)[first_run]
        held[:, is_resting] = read[:, is_resting] = np.nan
        error, count = batch.over_runs(self.error).T, batch.over_runs(self.count)
        share = (batch.over_runs(dead) / batch.runs).astype(np.float32)
        iterations = np.full(batch.size, iteration)
        return NodeMoments(batch.ids, iterations, error, count, read.T, held.T, share)

    def _links(self, iteration: int, received: Array, dead: Array) -> LinkMoments:
        batch, first_run = self._batch, slice(None, None, self._batch.runs)
        in_use = np.array([program.neighbors_in_use() for program in self._programs])
        heard = np.full(received.shape, np.nan, np.float32)
        for row, port in zip(heard, self._ports, strict=True):
            if port:
                sums = port.received.sum(axis=1)[:, first_run]
                np.divide(sums, len(port.value), out=row, where=port.heard[:, first_run])
        if dead.any() or self._world.node.links_vary:
            listens = self._world.node.hears & ~dead
            with np.errstate(invalid="ignore"):
                in_use = batch.over_runs(in_use & listens) / batch.over_runs(listens)
        elif batch.runs > 1:
            in_use = batch.over_runs(in_use) / batch.runs
        if batch.runs > 1:
            received = received / batch.runs
        by_link = (
            column.reshape(len(column), -1).take(self._slots, 1).astype(np.float32, copy=False).T
            for column in (in_use, received, heard)
        )
        return LinkMoments(self._link_ids, np.full(len(self._slots), iteration, np.int32), *by_link)


def _estimates_port(program: Program) -> Port | None:
    """The port that neighbours are judged by, or else the first that sends them all the same."""
    ports = [program.judged] if program.judged else program.ports
    shared = (port for port in ports if port.streams and len(port.shape) == 2)
    return next(shared, None)
