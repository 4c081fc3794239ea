"""Where a batch's time and charge go, measured from outside."""

from typing import Any

import numpy as np

from graphlms.agents.memory import Array, Stateful
from graphlms.network.engine.experiment import Experiment
from graphlms.network.engine.records import Records
from graphlms.network.engine.times import LinkTimes, NodeTimes, Times
from graphlms.network.links.columns import COLUMNS
from graphlms.network.links.ledger import Ledger
from graphlms.network.links.timed.clocks import Clock, WaitingClock
from graphlms.network.links.timed.departures import Departures
from graphlms.network.links.timed.energy import Energy
from graphlms.network.links.timed.radio import Radio


class Timekeeper(Stateful):
    def __init__(
        self, experiment: Experiment, clock: Clock, radio: Radio, messages: list[Departures]
    ) -> None:
        self.batch, timing = clock.batch, clock.timing
        super().__init__(self.batch.memory)
        self._clock, self._radio, self._messages = clock, radio, messages
        self.energy = Energy(clock, radio, messages, experiment.links)
        self.steps = self.state()
        self._longest = experiment.iterations * timing.slot if timing.is_free else np.inf

    def plan(self, span: range) -> None:
        self._span, shape = span, (len(span), self.batch.lanes)
        self.was_alive = np.ones(shape, bool)
        """The lanes that had charge left as each iteration began: iterations × lanes."""
        self._ends = np.empty(shape if isinstance(self._clock, WaitingClock) else 0)
        self.energy.plan(span)
        self._living, self._backlog = (
            np.full(len(span), self.batch.lanes * 1.0),
            np.zeros(len(span)),
        )

    def end(self, iteration: int, began: Array, ended: Array | float, awake: Array | None) -> None:
        step, timing = iteration - self._span.start, self._clock.timing
        if timing.is_free:
            ended = (iteration + 1) * timing.slot
        else:
            self._ends[step] = ended if awake is None else ended * awake
        if (alive := self.energy.alive) is not None:
            self.was_alive[step] = alive
        self.energy.end(iteration, began, ended, awake)
        if (alive := self.energy.alive) is not None:
            self._living[step] = np.count_nonzero(alive)
        self._backlog[step] = self._radio.backlog(ended)

    def settle(self, records: Records, ledger: Ledger) -> None:
        batch, span = self.batch, self._span
        for column, joules in self.energy.settle().items():
            spent = ledger.book_to_nodes(column, joules) / batch.copies
            records.iterations.traffic[:, 0, COLUMNS.index(column)] = spent
        if len(self._ends):
            ends = self._ends.reshape(len(span), batch.size, batch.runs).max(axis=1)
        else:
            ends = np.arange(span.start + 1, span.stop + 1)[:, None] * self._clock.timing.slot
        records.times = Times(ends, self._living / batch.copies, self._backlog / batch.copies)

    def finals(self) -> dict[str, Any]:
        batch, clock, radio = self.batch, self._clock, self._radio
        sending, waiting = radio.on_air, np.zeros(batch.lanes)
        waited_for = np.zeros((batch.width, batch.size))
        if isinstance(clock, WaitingClock):
            sending, waiting, waited_for = clock.sending, clock.waiting, clock.waited_for
        computing = np.minimum(self.steps * clock.compute, self._longest)
        columns = [self.steps, computing, sending, waiting]
        columns += [(radio.most_held - 1).clip(0), self.energy.drained, self.energy.died_at]
        transit = sum(
            (m.arrivals.transit for m in self._messages), np.zeros((batch.width, batch.lanes))
        )
        links = LinkTimes(
            batch.link_ids(), batch.by_link(waited_for)[:, 0], batch.by_link(transit).sum(axis=1)
        )
        return {
            "node_times": NodeTimes(batch.ids, *map(batch.by_node, columns)),
            "link_times": links,
        }
