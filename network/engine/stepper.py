"""One batch of nodes with all that surrounds them, taken through the parts of an iteration."""

from collections.abc import Sequence

from graphlms.agents.catalog import build_program
from graphlms.agents.execution import Execution
from graphlms.agents.guard import StateAudit, is_users
from graphlms.agents.memory import Array, Memory
from graphlms.network.engine.downtime import Downtime
from graphlms.network.engine.experiment import Experiment
from graphlms.network.engine.node_trace import NodeTrace
from graphlms.network.engine.records import Finals, Records
from graphlms.network.engine.scores import Scores
from graphlms.network.engine.timeline import Timeline
from graphlms.network.faults.plan import FaultPlan
from graphlms.network.faults.scope import Circumstances
from graphlms.network.lanes.batch import Batch
from graphlms.network.lanes.snapshot import Snapshot
from graphlms.network.links.columns import ALWAYS_KEPT, Column
from graphlms.network.links.csma.ledger import CsmaLedger
from graphlms.network.links.csma.station import CsmaRadio
from graphlms.network.links.ledger import Ledger
from graphlms.network.links.message_buffer import MessageBuffer, RowSpec
from graphlms.network.links.model_buffer import ModelBuffer
from graphlms.network.links.routes import Routes
from graphlms.network.links.timed.clocks import FreeClock, WaitingClock
from graphlms.network.links.timed.energy import energy_columns
from graphlms.network.problems.base import Environment, Problem, World


class Stepper:
    """An iteration is `begin`, and then `go_on` after each exchange.

    A node that does not step computes along with the rest, and that is undone. A batch in which no
    clock ticks only listens.
    """

    def __init__(self, batch: Batch, experiment: Experiment, problem: Problem) -> None:
        self.batch, algorithms, plugins = batch, experiment.algorithms, experiment.plugins
        timing = experiment.timings[0] if experiment.timings else None
        clock = (FreeClock if timing.is_free else WaitingClock)(batch, timing) if timing else None
        self._count_at = clock.count if clock else int
        may_miss = timing and (timing.may_be_late or timing.has_batteries or batch.timetable)
        circumstances = Circumstances(experiment.iterations, plugins.files, not may_miss)
        self.faults = FaultPlan(batch, experiment.faults, experiment.muted, circumstances)
        memory = Memory(batch.lanes, experiment.order * problem.is_model)
        self.node = batch.node(experiment.order, memory, lambda: self.world.alike)
        marks = frozenset(experiment.marks)
        self.world: World = problem.world(
            Environment(batch, self.node, self.faults, algorithms, plugins, marks, self._count_at)
        )
        self.programs = [build_program(self.node, a, plugins, self.world.start) for a in algorithms]
        self.executions = [
            Execution(program, self.world.ports_of(index))
            for index, program in enumerate(self.programs)
        ]

        self.routes = Routes(self.faults, experiment.links, clock, bool(experiment.trace))
        messages = [
            self.routes.add(execution.ports, settings.screen_factor)
            for execution, settings in zip(self.executions, algorithms, strict=True)
        ]
        for port in self.world.own_ports:
            self.routes.add_untouched(port)
        ports = [port for execution in self.executions for port in execution.ports]
        exchanges = 1 + max((port.exchange for port in ports), default=0)
        self._pipelines = [self.routes.in_exchange(exchange) for exchange in range(exchanges)]
        self._ports = self.routes.ports_to_open()
        self._peers = [execution.peers for execution in self.executions if execution.peers]

        in_use = ALWAYS_KEPT.union(*(m.fates.columns() for sent in messages for m in sent))
        in_use |= {Column.REJECTED for settings in algorithms if settings.screening}
        in_use |= set(energy_columns(timing, experiment.links) if timing else ())
        columns = [column for column in Column if column in in_use]
        self._time = (
            Timeline(experiment, clock, self.faults, self.node, messages[0]) if clock else None
        )
        self.radio = self._time.radio if self._time else None
        self.ledgers = [
            CsmaLedger(self.radio, experiment.iterations, sent, columns)
            if isinstance(self.radio, CsmaRadio)
            else Ledger(batch, experiment.links, sent, columns)
            for sent in messages
        ]
        self._status_exchange = self._time.status_exchange if self._time else None
        self.scores = Scores(experiment, self.world, self.programs, self.ledgers)
        self._node_trace = NodeTrace(experiment, self.world, self.executions)
        self._downtime = Downtime(self.faults, self.node.memory)
        self._memories = {"node": self.node.memory, "surroundings": batch.memory}
        for memory in self._memories.values():
            memory.name_all()
        self._audits = [
            StateAudit(owner, memory)
            for memory in self._memories.values()
            for owner in memory.owners
            if is_users(owner)
        ]

    def row_specs(self) -> list[list[RowSpec]]:
        """The rows that this batch writes to each exchange's message buffer."""
        row_specs = [
            [s for pipeline in group for s in pipeline.row_specs] for group in self._pipelines
        ]
        for exchange, of_exchange in enumerate(row_specs):
            of_exchange += self._time.row_specs(exchange) if self._time else []
        return (
            [[self._status_exchange.row_spec], *row_specs] if self._status_exchange else row_specs
        )

    def attach(self, buffers: Sequence[MessageBuffer | ModelBuffer]) -> None:
        if self._status_exchange:
            self._status_exchange.attach(next(buffers[0].views(self.batch)))
        for exchange, buffer in enumerate(buffers[bool(self._status_exchange) :]):
            views = buffer.views(self.batch)
            for pipeline in self._pipelines[exchange]:
                pipeline.attach(views)
            if self._time:
                self._time.attach(exchange, views)
        self._receiving = [[p for p in each if not p.is_in_place] for each in self._pipelines]

    def plan(self, span: range) -> None:
        """Draw all of the span that does not depend on the nodes."""
        if self._time:
            self._time.clock.plan(span)
        self.faults.plan(span)
        self.world.plan(span)
        self.routes.plan(span)
        if self._time:
            self._time.plan(span)

    def begin(self, iteration: int) -> None:
        if self._time:
            self._time.begin(iteration)
        if not self._status_exchange:
            self._step(iteration)

    def go_on(self, iteration: int, exchange: int) -> None:
        """Receive and compute; then send in the next exchange, or end the iteration."""
        if self._status_exchange:
            if not exchange:
                self._status_exchange.hear(iteration)
                return self._step(iteration)
            exchange -= 1
        time, count, ticks = self._time, self._count, self._ticks
        if time:
            time.wait(iteration, count, exchange)
        for pipeline in self._receiving[exchange]:
            if ticks or not pipeline.needs_step:
                pipeline.receive(iteration, count)
        if ticks:
            if not exchange:
                self.world.after_first_exchange()
            for execution in self.executions:
                execution.resume()
        if exchange + 1 < len(self._pipelines):
            return self._send(iteration, exchange + 1)
        if ticks and (time or self.faults.downing):
            self._downtime.thaw()
        if self.node.memory.model_size:
            self.node.memory.conform()
        if time:
            time.end(iteration)
        self.world.end(iteration, self.programs)
        if iteration in self.scores.marks:
            self.scores.measure(iteration)
        if iteration in self._node_trace.wanted:
            self._node_trace.note(iteration)
        return None

    def _step(self, iteration: int) -> None:
        """Sense, compute, and send in the first exchange. To a node, the iteration is the number of
        its own earlier steps."""
        time = self._time
        count = self._count = self._count_at(iteration) if time else iteration
        ticking = time.tick(iteration) if time else True
        self._ticks = ticking is not None
        self._ticking = ticking if isinstance(count, Array) and ticking is not None else True
        if self.faults.downing:
            self._downtime.restart(iteration)
        if self._ticks and (time or self.faults.downing):
            self._downtime.freeze(self.faults.resting_at(iteration))
        for port in self._ports:
            port.open(count)
        for peers in self._peers:  # also between steps, when an attack may ask who is heard
            peers.choose(count)
        if self._ticks:
            rounds = self.world.begin(iteration, self.programs)
            for execution, now in zip(self.executions, rounds, strict=False):
                now.iteration, now.stepping = count, self._ticking
                execution.start(now)
        self._send(iteration, 0)

    def _send(self, iteration: int, exchange: int) -> None:
        for pipeline in self._pipelines[exchange] if self._ticks else ():
            pipeline.send(iteration, self._count, self._ticking)
        if self._time:
            self._time.send(iteration, self._count, exchange)

    def settle(self, span: range) -> Records:
        for audit in self._audits:
            audit.check()
        if time := self._time:
            time.settle(span)
        charge = (time.keeper.was_alive, time.keeper.energy.alive) if time else (None, None)
        records = self.scores.settle(span, *charge)
        records.traced_nodes, records.traced_links = self._node_trace.settle(span)
        if time:
            time.keeper.settle(records, self.ledgers[0])
        return records

    def finals(self) -> Finals:
        finals = self.scores.finals()
        return finals._replace(**self._time.keeper.finals()) if self._time else finals

    def state(self) -> dict[str, Array]:
        return {
            f"{whose} {name}": array
            for whose, memory in self._memories.items()
            for name, array in memory.read().items()
        }

    def restore(self, snapshots: list[Snapshot]) -> None:
        state = self.state()
        for snapshot in snapshots:
            snapshot.copy_into(self.batch, state)
        for whose, memory in self._memories.items():
            memory.write({name.removeprefix(f"{whose} "): array for name, array in state.items()})

    def close(self) -> None:
        for memory in self._memories.values():
            memory.release()
        vars(self).clear()
