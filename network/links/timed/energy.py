"""What nodes spend beside their messages, and the batteries that pay for everything."""

from dataclasses import replace
from functools import reduce

import numpy as np

from graphlms.agents.counts import some
from graphlms.agents.memory import Array, Stateful
from graphlms.network.links.columns import Column
from graphlms.network.links.settings import LinkSettings
from graphlms.network.links.timed.clocks import Clock
from graphlms.network.links.timed.departures import Departures
from graphlms.network.links.timed.meter import Meter
from graphlms.network.links.timed.radio import Radio
from graphlms.network.links.timing import Timing


def energy_columns(timing: Timing, links: LinkSettings) -> list[Column]:
    is_spent = {
        Column.LISTEN_ENERGY: links.follows_the_standard,
        Column.SLEEP_ENERGY: links.is_slotted,
        Column.COMPUTE_ENERGY: timing.compute_power,
        Column.IDLE_ENERGY: links.idle_power,
    }
    return [column for column in is_spent if is_spent[column]]


class Energy(Stateful):
    """A node finishes the iteration that empties its battery, and then stops for good."""

    def __init__(
        self, clock: Clock, radio: Radio, messages: list[Departures], links: LinkSettings
    ) -> None:
        batch, timing = clock.batch, clock.timing
        super().__init__(batch.memory)
        self._clock, self._radio, self._links = clock, radio, links
        self._meters = [Meter(departures, links) for departures in messages]
        self._capacity = batch.in_lanes(timing.battery[batch.ids])
        self._hears = batch.in_lanes(batch.links_in.exists)
        self._columns = energy_columns(timing, links)
        self.drained = self.state()
        self.died_at = self.state(fill=np.inf)
        if links.follows_the_standard:
            self.seconds = self.state(2, 2)
            """Of listening and of sleep: the balance, and the most that it has been."""
        if links.is_slotted and timing.windows:
            keys = batch.links_in.id if timing.windows.is_by_link else batch.neighbor_ids
            turn = batch.in_lanes(timing.windows.turn[keys])[:, None]
            self._slots_in = replace(timing.windows, turn=turn)

    def _count_the_dead(self) -> None:
        alive = self.died_at == np.inf
        self.alive = None if alive.all() else alive
        """The lanes that have charge left, unless all do."""
        self._empty_at = np.where(alive, self._capacity, np.inf)

    def plan(self, span: range) -> None:
        self._count_the_dead()
        self._span, shape = span, (len(span) * bool(self._columns), len(self.drained))
        self._began, self._ended, self._is_up, self._stepped = np.empty((4, *shape))
        self._joules = {column: np.empty(shape) for column in self._columns}

    def end(self, iteration: int, began: Array, ended: Array | float, awake: Array | None) -> None:
        clock, step = self._clock, iteration - self._span.start
        if self._columns:
            self._began[step], self._ended[step] = began, ended
            self._is_up[step] = awake is None or awake
            self._stepped[step] = clock.ticks if clock.stepping is None else clock.stepping
        if clock.timing.has_batteries:
            whole = self._radio.joules_of_messages()
            metered = (joules for meter in self._meters for joules in meter.joules(iteration))
            spent = [*metered] if whole is None else [whole]
            self._spend(range(iteration, iteration + 1))
            spent[:0] = [each[step] for each in self._joules.values()]
            np.add(self.drained, reduce(np.add, spent) if spent else 0, out=self.drained)
            if some(is_empty := self.drained >= self._empty_at):
                self.died_at = np.where(is_empty, ended, self.died_at)
                self._count_the_dead()

    def settle(self) -> dict[Column, Array]:
        """The joules of the span: iterations × lanes."""
        if not self._clock.timing.has_batteries:
            self._spend(self._span)
        return self._joules

    def _spend(self, span: range) -> None:
        if not self._columns:
            return
        links, first = self._links, span.start - self._span.start
        steps = slice(first, first + len(span))
        length, is_up = self._ended[steps] - self._began[steps], self._is_up[steps]
        computing = self._clock.timing.compute_power * self._clock.compute
        joules = {
            Column.IDLE_ENERGY: links.idle_power * length * is_up,
            Column.COMPUTE_ENERGY: computing * self._stepped[steps],
        }
        if links.follows_the_standard:
            up, busy = length * is_up, self._radio.busy[steps]
            listening, asleep = up - busy, 0 * up
            if links.is_slotted:
                in_slots = self._slots_in.between(self._began[steps], self._ended[steps])
                on = _over_links(in_slots * self._hears[:, None]) * is_up
                heard = sum(meter.heard_bytes(span) for meter in self._meters)
                listening, asleep = on - heard * links.seconds_per_byte, up - on - busy
            listening, asleep = self._never_negative(np.stack([listening, asleep], axis=1))
            joules[Column.LISTEN_ENERGY] = links.watts_to_listen() * listening
            joules[Column.SLEEP_ENERGY] = links.sleep_power * asleep
        for column in self._columns:
            self._joules[column][steps] = joules[column]

    def _never_negative(self, seconds: Array) -> Array:
        """A frame is booked in one iteration and may be on the air in others, so what that takes
        too much from one iteration is carried over to the next."""
        balance = np.concatenate([self.seconds[:1], seconds]).cumsum(axis=0)[1:]
        most = np.maximum.accumulate(np.concatenate([self.seconds[1:], balance]))
        self.seconds = np.stack([balance[-1], most[-1]])
        return np.diff(most, axis=0).swapaxes(0, 1)


def _over_links(values: Array) -> Array:
    """The sum over the first axis, in an order that no batch changes."""
    return sum(values, np.zeros(values.shape[1:]))
