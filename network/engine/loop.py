"""The round loop: the same code for one node in an actor, many in an actor, and all inline."""

from collections.abc import Callable

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.engine.blame import blame_plugin
from graphlms.network.engine.contention import Air, Contention, new_medium
from graphlms.network.engine.experiment import Experiment
from graphlms.network.engine.records import Finals, Records
from graphlms.network.engine.stepper import Stepper
from graphlms.network.errors import PeerError
from graphlms.network.graphs.topology import Topology
from graphlms.network.lanes.batch import Batch
from graphlms.network.lanes.draws import spans
from graphlms.network.lanes.grouping import grouped
from graphlms.network.lanes.snapshot import Snapshot
from graphlms.network.links.csma.station import CsmaRadio
from graphlms.network.links.message_buffer import MessageBuffer
from graphlms.network.links.model_buffer import ModelBuffer
from graphlms.network.problems.base import Problem

_BUFFER = 512
"""NumPy copies broadcast rows that are shorter than its buffer, which is 8192 by default."""

Swap = Callable[[int], None]
"""Swaps the frames of that exchange's buffer with the neighbouring hosts."""


class RoundLoop:
    """Takes all the nodes of one host through their iterations."""

    def __init__(
        self,
        experiment: Experiment,
        topology: Topology,
        problem: Problem,
        host: int = 0,
        groups: list[Array] | None = None,
        air: Air | None = None,
        width: int = 0,
    ) -> None:
        """`groups` are the rows of each batch. By default they are chosen for speed. `air` leads to
        a medium elsewhere. A host that needs one and is given none must hold all nodes. `width`
        is the fewest slots of a batch."""
        self.experiment, self._problem = experiment, problem
        # After one large block is freed, glibc keeps memory instead of faulting it in every round.
        np.empty(2**21)
        seed, runs = experiment.seed, experiment.run_numbers
        batches = [
            Batch(topology.part(rows), seed, runs, problem.is_model, width)
            for rows in groups or groups_of(experiment, topology, problem)
        ]
        self.steppers: list[Stepper] = []
        for batch in batches:
            try:
                self.steppers.append(Stepper(batch, experiment, problem))
            except (Exception, SystemExit) as error:
                raise blame_plugin(error, experiment.plugins, batch.ids, None) from error
        buffer = ModelBuffer if problem.is_model else MessageBuffer
        self.buffers = [buffer(topology, batches, host, s) for s in self.steppers[0].row_specs()]
        for stepper in self.steppers:
            stepper.attach(self.buffers)
        self._medium = new_medium(experiment, topology) if experiment.contends and not air else None
        radios = [s.radio for s in self.steppers if isinstance(s.radio, CsmaRadio)]
        air = air or self._medium
        self._contention = Contention(radios, topology.nodes.id, air) if air else None

    def advance(self, start: int, stop: int, swap: Swap) -> Records:
        # Overflow is reported once, as divergence.
        with np.errstate(all="ignore"), self._problem.computing():
            np.setbufsize(_BUFFER)  # until the end of the `with`
            return Records.chained([self._run(span, swap) for span in spans(start, stop)])

    def _run(self, span: range, swap: Swap) -> Records:
        steppers = self.steppers
        exchanges = [(number, buffer.frame_fillers) for number, buffer in enumerate(self.buffers)]
        stepper, iteration, settled = steppers[0], span.start, []
        try:
            for stepper in steppers:
                stepper.plan(span)
            for iteration in span:
                for stepper in steppers:
                    stepper.begin(iteration)
                for exchange, frame_fillers in exchanges:
                    for fill_frame in frame_fillers:
                        fill_frame()
                    swap(exchange)
                    if self._contention:
                        self._contention.exchange(iteration, exchange)
                    for stepper in steppers:
                        stepper.go_on(iteration, exchange)
            for stepper in steppers:
                settled.append(stepper.settle(span))
        except PeerError:
            raise
        except (Exception, SystemExit) as error:
            plugins = self.experiment.plugins
            raise blame_plugin(error, plugins, stepper.batch.ids, iteration) from error
        return Records.of_all_nodes(settled)

    def save(self) -> list[Snapshot]:
        saved = [Snapshot.of(stepper.batch, stepper.state()) for stepper in self.steppers]
        return [*saved, self._medium.save()] if self._medium else saved

    def restore(self, snapshots: list[Snapshot]) -> None:
        for stepper in self.steppers:
            stepper.restore(snapshots)
        if self._medium:
            self._medium.restore(snapshots)

    def finals(self) -> list[Finals]:
        return [stepper.finals() for stepper in self.steppers]

    def close(self) -> None:
        for stepper in self.steppers:
            stepper.close()


def groups_of(experiment: Experiment, topology: Topology, problem: Problem) -> list[Array]:
    """The rows of each batch."""
    if problem.is_model:
        return list(np.arange(len(topology.nodes))[:, None])
    nodes, numbers = topology.nodes, experiment.runs * max(3, experiment.order)
    clocks = experiment.timings[0].clock_groups if experiment.timings else None
    alike = np.zeros(len(nodes), int) if clocks is None else clocks[nodes.id]
    by_clock = alike.argsort(kind="stable")
    return [
        rows[group]
        for rows in np.split(by_clock, np.flatnonzero(np.diff(alike[by_clock])) + 1)
        for group in grouped(nodes.degree[rows], numbers, may_pad=experiment.may_pad)
    ]
