"""Virtual time around one batch: its clocks, its radios, and when its messages come."""

from collections.abc import Iterator

import numpy as np

from graphlms.agents.counts import Count
from graphlms.agents.memory import Array
from graphlms.agents.node import Node
from graphlms.network.engine.experiment import Experiment
from graphlms.network.engine.timekeeper import Timekeeper
from graphlms.network.faults.plan import FaultPlan
from graphlms.network.links.csma.station import CsmaRadio
from graphlms.network.links.message import Message, payload
from graphlms.network.links.message_buffer import BufferView, RowSpec
from graphlms.network.links.timed.clocks import TIE, Clock, WaitingClock, exchange_end
from graphlms.network.links.timed.departures import Departures, PlannedDepartures
from graphlms.network.links.timed.neighborhood import Neighborhood
from graphlms.network.links.timed.radio import PlannedRadio, Radio
from graphlms.network.links.timed.status_exchange import StatusExchange, needs_status_exchange


class Timeline:
    """The virtual time of one algorithm. Algorithms do not share it."""

    def __init__(
        self,
        experiment: Experiment,
        clock: Clock,
        faults: FaultPlan,
        node: Node,
        sent: list[Message],
    ) -> None:
        batch, links, timing = clock.batch, experiment.links, clock.timing
        self.clock, self._faults, self._links = clock, faults, links
        self.radio: Radio
        self._messages: list[Departures]
        if links.is_csma:
            self.radio = contending = CsmaRadio(clock, sent, links)
            self._messages = [*contending.messages]
        else:
            self.radio = radio = PlannedRadio(batch, timing, experiment.iterations)
            self._messages = [PlannedDepartures(message, radio, links) for message in sent]
        self._cut = self._messages if links.frame_bytes and not links.is_csma else []
        for message in self._cut:
            message.arrivals.expect_frames()
        self._by_exchange = [
            [message for message in self._messages if message.fates.exchange == exchange]
            for exchange in range(timing.exchanges)
        ]
        self.keeper = Timekeeper(experiment, clock, self.radio, self._messages)
        is_needed = needs_status_exchange(timing, links, faults)
        self.status_exchange = StatusExchange(batch, self._messages, timing) if is_needed else None
        links_vary = node.links_vary and self._messages
        self._neighborhood = Neighborhood(node, self._messages[0]) if links_vary else None

    def row_specs(self, exchange: int) -> list[RowSpec]:
        row_specs = [message.arrivals.row_spec for message in self._by_exchange[exchange]]
        return (
            [*row_specs, self._neighborhood.row_spec]
            if self._neighborhood and not exchange
            else row_specs
        )

    def attach(self, exchange: int, views: Iterator[BufferView]) -> None:
        for message, view in zip(self._by_exchange[exchange], views, strict=False):
            message.attach(view)
            message.arrivals.attach(view)
        if self._neighborhood and not exchange:
            self._neighborhood.attach(next(views))

    def plan(self, span: range) -> None:
        self.keeper.plan(span)
        self.radio.plan(span)
        self._faults.resting = np.ones((len(span), self.clock.batch.lanes), bool)
        if self.status_exchange:
            self.status_exchange.plan(span)
        for message in self._messages:
            message.plan(span, ahead=not self.status_exchange)
            if not self.status_exchange:
                message.arrivals.plan_ahead(span)

    def begin(self, iteration: int) -> None:
        self._awake, self._began = self.keeper.energy.alive, self.clock.start(iteration)
        if self._faults.downing:
            is_up = ~self._faults.down_at(iteration)
            self._awake = is_up if self._awake is None else self._awake & is_up
        if self._awake is not None and isinstance(self.radio, CsmaRadio):
            self.radio.is_down = ~self._awake
        if self.status_exchange:
            self.status_exchange.answer(iteration, self._began, self._awake)

    def tick(self, iteration: int) -> Array | None:
        """The lanes whose clock ticks, if any does. The faults' `resting` then marks the idle."""
        clock, ticking = self.clock, self.clock.ticking(iteration)
        if self._neighborhood:
            self._neighborhood.begin(iteration)
        if ticking is None:
            clock.ticks, clock.stepping = False, None
            return None
        stepping = ticking if self._awake is None else ticking & self._awake
        are_all = np.count_nonzero(stepping) == len(stepping)
        clock.ticks, clock.stepping = True, None if are_all else stepping
        self.keeper.steps += stepping
        np.invert(stepping, out=self._faults.resting_at(iteration))
        self._ready = clock.step_end(iteration)
        return ticking

    def send(self, iteration: int, count: Count, exchange: int) -> None:
        for message in self._by_exchange[exchange]:
            if self.clock.ticks:
                message.send(iteration, count, self._ready, self.clock.stepping)
            else:
                message.rest()

    def wait(self, iteration: int, count: int, exchange: int) -> None:
        """Wait until the exchange is over, which decides what has come in time."""
        messages, clock = self._by_exchange[exchange], self.clock
        if self._neighborhood and not exchange:
            self._neighborhood.after_first_exchange()
        for message in messages:
            message.arrivals.arrive(iteration)
        self._ended: Array | float
        if isinstance(clock, WaitingClock):
            assert isinstance(self.radio, PlannedRadio)
            awaited = [m.arrivals.awaited(iteration, m.message.is_due(count)) for m in messages]
            self._ended = self._ready = clock.wait(
                iteration, exchange, self._ready, self.radio.last_bit(), awaited, self._awake
            )
        else:
            own_share = exchange if self._links.is_csma else -1
            self._ended = exchange_end(clock.timing, iteration, own_share)
        horizon = self._ended * TIE
        for message in messages:
            message.arrivals.judge(iteration, horizon)

    def end(self, iteration: int) -> None:
        self.keeper.end(iteration, self._began, self._ended, self._awake)

    def settle(self, span: range) -> None:
        """Complete the counts of the span."""
        self.clock.settle()
        if self.status_exchange:
            self.status_exchange.settle(span)
        for message in self._cut:
            sizes = payload(message.message.parts(span), self.clock.batch)
            message.arrivals.cut(sizes, self._links)
        for message in self._messages:
            message.arrivals.settle()
