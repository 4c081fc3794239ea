"""What nodes spend beside their messages, and the batteries that pay for everything."""

from dataclasses import replace

import numpy as np

from graphlms.agents.memory import Array, Stateful
from graphlms.network.links.columns import Column
from graphlms.network.links.cost_model import CostModel
from graphlms.network.links.message import payload
from graphlms.network.links.settings import LinkSettings
from graphlms.network.links.timed.clocks import Clock
from graphlms.network.links.timed.departures import Departures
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
        self._clock, self._radio, self._messages, self._links = clock, radio, messages, links
        self._capacity = batch.in_lanes(timing.battery[batch.ids])
        self._hears = batch.in_lanes(batch.links_in.exists)
        self._reaches = batch.in_lanes(batch.links_out.exists)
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

    def alive(self) -> Array:
        return self.died_at == np.inf

    def plan(self, span: range) -> None:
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
            now = range(iteration, iteration + 1)
            joules = self._radio.joules_of_messages()
            of_messages = self._priced(now) if joules is None else [joules]
            self._spend(now)
            self.drained += sum([*(each[step] for each in self._joules.values()), *of_messages])
            is_empty = self.alive() & (self.drained >= self._capacity)
            self.died_at = np.where(is_empty, ended, self.died_at)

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
                listening, asleep = on - self._receiving(span), up - on - busy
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

    def _receiving(self, span: range) -> Array:
        """The seconds of the frames for each node, and of its acknowledgements."""
        links, total = self._links, np.zeros((len(span), len(self.drained)))
        for message in (departures.message for departures in self._messages):
            parts, fates = message.parts(span), message.fates
            size = CostModel(links, fates, per_lane=True).heard_bytes(parts)
            if links.retries:
                acks = fates.counts[Column.ACKS] * (payload(parts, fates.batch) > 0)
                size = size + links.ack_bytes * acks.astype(int)
            total += (size * self._hears).sum(axis=1)
        return total * links.seconds_per_byte

    def _priced(self, now: range) -> list[Array]:
        """Messages at the ledger's prices. The ledger itself has a link at its receiver's host."""
        links, joules = self._links, []
        for departures in self._messages:
            message, is_broadcast = departures.message, departures.message.is_broadcast
            parts_in, parts_out = message.parts(now), message.parts(now, outgoing=True)
            if links.frame_bytes:
                departures.arrivals.cut(payload(parts_in, message.fates.batch), links)
                departures.fates.cut(payload(parts_out, message.fates.batch), links)
            inwards = CostModel(links, message.fates, per_lane=True)
            outwards = CostModel(links, departures.fates, per_lane=True)
            heard = inwards.on_links(parts_in, after_broadcast=True)
            sent = outwards.on_links(parts_out, after_broadcast=is_broadcast)
            on_links = heard[Column.RECEIVER_ENERGY] * self._hears
            on_links = on_links + sent[Column.SENDER_ENERGY] * self._reaches
            joules.append(on_links[0].sum(axis=0))
            if is_broadcast:
                broadcasts = inwards.of_broadcasts(message.broadcast_parts(now))
                joules.append(broadcasts[Column.SENDER_ENERGY][0, 0])
        return joules


def _over_links(values: Array) -> Array:
    """The sum over the first axis, in an order that no batch changes."""
    return sum(values, np.zeros(values.shape[1:]))
