"""A batch whose nodes have clocks and radios. It runs one algorithm, as each has its own time."""

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.engine.experiment import Experiment
from graphlms.network.engine.records import Finals, Records
from graphlms.network.engine.stepper import Stepper
from graphlms.network.engine.timekeeper import Timekeeper
from graphlms.network.lanes.batch import Batch
from graphlms.network.links.columns import Column
from graphlms.network.links.message_buffer import Board, Strip
from graphlms.network.links.routes import Routes
from graphlms.network.links.timed.clocks import TIE, FreeClock, WaitingClock
from graphlms.network.links.timed.departures import Departures
from graphlms.network.links.timed.neighborhood import Neighborhood
from graphlms.network.links.timed.pipeline import TimedPipeline, TimedRoutes
from graphlms.network.links.timed.radio import Radio
from graphlms.network.links.timed.status_exchange import RollCall, needs_roll_call
from graphlms.network.problems.base import Problem


class TimedStepper(Stepper):
    """A node that does not step computes along with the rest, and that is undone. A batch in which
    no clock ticks only listens."""

    def __init__(self, batch: Batch, experiment: Experiment, problem: Problem) -> None:
        (timing,), links = experiment.timings, experiment.links
        self._clock = (FreeClock if timing.is_free else WaitingClock)(batch, timing)
        self._radio = Radio(batch, timing, experiment.iterations)
        self._count_at = self._clock.count
        super().__init__(batch, experiment, problem)
        self._messages = [Departures(m, self._radio, links) for m in self.ledgers[0].messages]
        self._by_exchange = [
            [message for message in self._messages if message.fates.exchange == exchange]
            for exchange in range(len(self._pipelines))
        ]
        self._keeper = Timekeeper(experiment, self._clock, self._radio, self._messages)
        self._roll_call = None
        if needs_roll_call(timing, links, self.faults):
            self._roll_call = RollCall(batch, self._messages)
        self._neighborhood = None
        if self.node.links_vary and self._messages:
            self._neighborhood = Neighborhood(self.node, self._messages[0])

    def _are_links_sure(self) -> bool:
        timing = self._clock.timing
        return not (timing.may_be_late or timing.has_batteries or self.batch.timetable)

    def _new_routes(self, experiment: Experiment) -> Routes:
        return TimedRoutes(self.faults, experiment.links, self._clock, bool(experiment.trace))

    def _other_columns(self, experiment: Experiment) -> set[Column]:
        return {Column.IDLE_ENERGY} if experiment.links.idle_power else set()

    def strips(self) -> list[list[Strip]]:
        strips = super().strips()
        for of_exchange, messages in zip(strips, self._by_exchange, strict=True):
            of_exchange += [message.arrivals.strip for message in messages]
        strips[0] += [self._neighborhood.strip] if self._neighborhood else []
        return [[self._roll_call.strip], *strips] if self._roll_call else strips

    def attach(self, boards: list[Board]) -> None:
        if self._roll_call:
            self._roll_call.attach(next(boards[0].pigeonholes(self.batch)))
            boards = boards[1:]
        for board, pipelines, messages in zip(
            boards, self._pipelines, self._by_exchange, strict=True
        ):
            pigeonholes = board.pigeonholes(self.batch)
            for pipeline in pipelines:
                pipeline.attach(pigeonholes)
            for message, pigeonhole in zip(messages, pigeonholes, strict=False):
                message.attach(pigeonhole)
                message.arrivals.attach(pigeonhole)
            if self._neighborhood and board is boards[0]:
                self._neighborhood.attach(next(pigeonholes))

    def plan(self, span: range) -> None:
        self._clock.plan(span)
        super().plan(span)
        self._keeper.plan(span)
        self._radio.plan(span)
        self.faults.resting = np.ones((len(span), self.batch.lanes), bool)
        if self._roll_call:
            self._roll_call.plan(span)
        for message in self._messages:
            message.plan(span, ahead=not self._roll_call)
            if not self._roll_call:
                message.arrivals.plan_ahead(span)

    def begin(self, iteration: int) -> None:
        self._awake = self._keeper.alive()
        if self.faults.downing:
            is_up = ~self.faults.down_at(iteration)
            self._awake = is_up if self._awake is None else self._awake & is_up
        self._began = self._clock.start(iteration)
        if self._roll_call:
            self._roll_call.answer(iteration, self._began, self._awake)
        else:
            self._step(iteration)

    def _step(self, iteration: int) -> None:
        ticking, awake = self._clock.ticking(iteration), self._awake
        self._downtime.restart(iteration)
        if self._neighborhood:
            self._neighborhood.begin(iteration)
        self._ticks, self._count = ticking is not None, self._clock.count(iteration)
        self._stepping: Array | None = None
        """None if all lanes step, or none."""
        if ticking is not None:
            stepping = ticking if awake is None else ticking & awake
            self._stepping = None if stepping.all() else stepping
            self._keeper.steps += stepping
            self._downtime.freeze(np.invert(stepping, out=self.faults.resting_at(iteration)))
            self._start_programs(iteration, self._count)
            self._ready = self._clock.step_end(iteration)
        else:
            for port in self._ports:
                port.open(self._count)
        self._send(iteration, 0)

    def _send(self, iteration: int, exchange: int) -> None:
        for pipeline in self._pipelines[exchange] if self._ticks else ():
            pipeline.send(iteration, self._count)
        for message in self._by_exchange[exchange]:
            if self._ticks:
                message.send(iteration, self._count, self._ready, self._stepping)
            else:
                message.rest()

    def go_on(self, iteration: int, exchange: int) -> None:
        if self._roll_call:
            if not exchange:
                self._roll_call.hear(iteration)
                return self._step(iteration)
            exchange -= 1
        if self._neighborhood and not exchange:
            self._neighborhood.after_first_exchange()
        end = self._receive(iteration, exchange)
        if self._ticks:
            self._resume_programs(exchange)
        if exchange + 1 < len(self._pipelines):
            return self._send(iteration, exchange + 1)
        if self._ticks:
            self._downtime.thaw()
        self._keeper.end(iteration, self._began, end, self._awake)
        return self._measure(iteration)

    def _receive(self, iteration: int, exchange: int) -> Array | float:
        """Returns when the exchange is over."""
        messages, clock, count = self._by_exchange[exchange], self._clock, self._count
        for message in messages:
            message.arrivals.arrive(iteration)
        end: Array | float
        if isinstance(clock, WaitingClock):
            awaited = [m.arrivals.awaited(iteration, m.message.is_due(count)) for m in messages]
            end = self._ready = clock.wait(
                iteration, exchange, self._ready, self._radio.free_at, awaited, self._awake
            )
        else:
            end = clock.slot_end(iteration)
        horizon = end * TIE
        for message in messages:
            message.arrivals.judge(iteration, horizon)
        for pipeline in self._pipelines[exchange]:
            if isinstance(pipeline, TimedPipeline):
                heard = pipeline.receive_by(iteration, count, horizon, self._stepping, self._ticks)
                if heard:
                    pipeline.port.take(pipeline.stream, *heard)
            elif self._ticks:  # the world's own signals, which take no time
                pipeline.receive(iteration, count)
        return end

    def settle(self, span: range, alive: Array | None = None) -> Records:
        if self._roll_call:
            self._roll_call.settle(span)
        for message in self._messages:
            message.arrivals.settle()
        records = super().settle(span, self._keeper.was_alive)
        self._keeper.settle(records, self.ledgers[0])
        return records

    def finals(self) -> Finals:
        node_times, link_times = self._keeper.finals()
        return super().finals()._replace(node_times=node_times, link_times=link_times)
