"""One batch of nodes with all that surrounds them, taken through the parts of an iteration."""

from collections.abc import Callable

from graphlms.agents.catalog import build_program
from graphlms.agents.execution import Execution
from graphlms.agents.guard import StateAudit, is_users
from graphlms.agents.memory import Array, Memory
from graphlms.network.engine.downtime import Downtime
from graphlms.network.engine.experiment import Experiment
from graphlms.network.engine.node_trace import Insides
from graphlms.network.engine.records import Finals, Records
from graphlms.network.engine.scores import Scores
from graphlms.network.faults.plan import FaultPlan
from graphlms.network.faults.scope import Circumstances
from graphlms.network.lanes.batch import Batch
from graphlms.network.lanes.snapshot import Snapshot
from graphlms.network.links.columns import ALWAYS_KEPT, Column
from graphlms.network.links.ledger import Ledger
from graphlms.network.links.message_buffer import Board, Strip
from graphlms.network.links.routes import Routes
from graphlms.network.problems.base import Problem, Setting, World


class Stepper:
    """An iteration is `begin`, and then `go_on` after each exchange."""

    _count_at: Callable[[int], int] = int

    def __init__(self, batch: Batch, experiment: Experiment, problem: Problem) -> None:
        self.batch, algorithms, plugins = batch, experiment.algorithms, experiment.plugins
        circumstances = Circumstances(experiment.iterations, plugins.files, self._are_links_sure())
        self.faults = FaultPlan(batch, experiment.faults, experiment.muted, circumstances)
        self.node = batch.node(Memory(batch.lanes), lambda: self.world.alike)
        self.world: World = problem.world(
            Setting(batch, self.node, self.faults, algorithms, plugins, self._count_at)
        )
        self.programs = [build_program(self.node, a, plugins, self.world.start) for a in algorithms]
        self.executions = [
            Execution(program, self.world.ports_of(index))
            for index, program in enumerate(self.programs)
        ]

        self.routes = self._new_routes(experiment)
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

        in_use = ALWAYS_KEPT.union(*(m.fates.columns() for sent in messages for m in sent))
        in_use |= {Column.REJECTED for settings in algorithms if settings.screening}
        in_use |= self._other_columns(experiment)
        columns = [column for column in Column if column in in_use]
        self.ledgers = [Ledger(batch, experiment.links, sent, columns) for sent in messages]
        self.scores = Scores(experiment, self.world, self.programs, self.ledgers)
        self._insides = Insides(experiment, self.world, self.executions)
        self._downtime = Downtime(self.faults, self.node.memory)
        self._memories = {"node": self.node.memory, "surroundings": batch.memory}
        self._audits = [
            StateAudit(owner, memory)
            for memory in self._memories.values()
            for owner in memory.owners
            if is_users(owner)
        ]

    def _are_links_sure(self) -> bool:
        return True

    def _new_routes(self, experiment: Experiment) -> Routes:
        return Routes(self.faults, experiment.links)

    def _other_columns(self, experiment: Experiment) -> set[Column]:
        return set()

    def strips(self) -> list[list[Strip]]:
        """What it writes on the board of each exchange."""
        return [[s for pipeline in group for s in pipeline.strips] for group in self._pipelines]

    def attach(self, boards: list[Board]) -> None:
        for board, pipelines in zip(boards, self._pipelines, strict=True):
            pigeonholes = board.pigeonholes(self.batch)
            for pipeline in pipelines:
                pipeline.attach(pigeonholes)

    def plan(self, span: range) -> None:
        """Draw all of the span that does not depend on the nodes."""
        self.faults.plan(span)
        self.world.plan(span)
        self.routes.plan(span)

    def begin(self, iteration: int) -> None:
        """Sense, compute, and send in the first exchange."""
        if self.faults.downing:
            self._downtime.restart(iteration)
            self._downtime.freeze(self.faults.down_at(iteration))
        self._start_programs(iteration, iteration)
        for pipeline in self._pipelines[0]:
            pipeline.send(iteration, iteration)

    def go_on(self, iteration: int, exchange: int) -> None:
        """Receive and compute; then send in the next exchange, or end the iteration."""
        for pipeline in self._pipelines[exchange]:
            pipeline.receive(iteration, iteration)
        self._resume_programs(exchange)
        if exchange + 1 < len(self._pipelines):
            for pipeline in self._pipelines[exchange + 1]:
                pipeline.send(iteration, iteration)
            return
        if self.faults.downing:
            self._downtime.thaw()
        self._measure(iteration)

    def _start_programs(self, iteration: int, count: int) -> None:
        """To a node, the iteration is the number of its own earlier steps."""
        for port in self._ports:
            port.open(count)
        rounds = self.world.begin(iteration, self.programs)
        for execution, now in zip(self.executions, rounds, strict=False):
            now.iteration = count
            execution.start(now)

    def _resume_programs(self, exchange: int) -> None:
        if not exchange:
            self.world.after_first_exchange()
        for execution in self.executions:
            execution.resume()

    def _measure(self, iteration: int) -> None:
        self.world.end(iteration, self.programs)
        if iteration in self._insides.wanted:
            self._insides.note(iteration)

    def settle(self, span: range, alive: Array | None = None) -> Records:
        for audit in self._audits:
            audit.check()
        records = self.scores.settle(span, alive)
        records.traced_nodes, records.traced_links = self._insides.settle(span)
        return records

    def finals(self) -> Finals:
        return self.scores.finals()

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
