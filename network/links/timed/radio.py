"""A radio that knows when its frames go, since it has the air to itself or keeps a schedule."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphlms.agents.arithmetic import count
from graphlms.agents.memory import Array, Stateful
from graphlms.network.lanes.batch import Batch
from graphlms.network.links.settings import LinkSettings
from graphlms.network.links.timed.clocks import TIE
from graphlms.network.links.timing import Timing, Windows


class Transmissions(NamedTuple):
    """One message for each neighbour. Arrays are degree × lanes, or broadcast to that."""

    wanted: Array
    size: Array
    earlier_tries: Array | int
    """The tries of all frames but the last."""
    tries: Array | int
    """The last frame's tries."""
    failures: Array | int
    """The last frame's tries before the first that gets through."""
    broadcast_size: Array | None


class Airtime(NamedTuple):
    """Seconds on the air, from when the radio takes the load up."""

    last_bits: Array
    """Until the last bit of the try that gets through: degree × lanes."""
    ends: Array
    """Until each of the load's messages is done with. A broadcast is one message."""
    queued: Array
    """Which of those messages exist."""
    messages: Array
    total: Array
    """Until all are done with: lanes, or degree × lanes if each link has time slots of its own."""
    busy: Array
    """The seconds in which the radio sends or hears an acknowledgement."""


def airtime(links: LinkSettings, load: Transmissions, windows: Windows | None) -> Airtime:
    """Messages go in the order of the neighbours. With retries, each try also waits out an
    acknowledgement. A broadcast goes first, and then what each neighbour needs beyond it."""
    per_byte, header = links.seconds_per_byte, links.header_bytes
    ack = bool(links.retries) * links.ack_bytes * per_byte
    full, once = (
        ((links.frame_bytes or 0) + header) * per_byte,
        (links.last_frame(load.size) + header) * per_byte,
    )
    earlier = load.earlier_tries * (full + ack)
    holds = earlier + load.tries * (once + ack)
    through = earlier + load.failures * (once + ack) + once
    lead, queued = np.zeros(load.wanted.shape[1]), load.wanted
    if load.broadcast_size is not None:
        queued, frames = as_one(load.wanted), links.frames(load.size)
        lead = (load.broadcast_size + links.frames(load.broadcast_size) * header) * per_byte
        lead, first_tries = lead * queued[0], (frames - 1) * full + once
        holds, through = holds - first_tries, through - first_tries
    holds = holds * load.wanted
    ends = running_sum(holds) + lead
    last_bits, busy = ends - holds + through, ends[-1] if len(ends) else lead
    if load.broadcast_size is not None:
        is_resent = (load.failures > 0) | (load.earlier_tries >= frames)
        last_bits, ends = np.where(is_resent, last_bits, lead), busy[None]
    air = Airtime(last_bits, ends, queued, count(queued), busy, busy)
    return _in_slots(air, links, load, windows) if windows and windows.is_slotted else air


def _in_slots(air: Airtime, links: LinkSettings, load: Transmissions, slots: Windows) -> Airtime:
    """Each try takes a whole slot, and begins with it. A broadcast has no resends."""
    size, tries = load.size, load.earlier_tries + load.tries
    if load.broadcast_size is not None:
        size, tries = load.broadcast_size, links.frames(load.broadcast_size)
    taken = tries * air.queued
    ends = (taken if slots.is_by_link else running_sum(taken)) * slots.length
    frame = (links.last_frame(size) + links.header_bytes) * links.seconds_per_byte
    last_bits = ends - (load.tries - load.failures) * slots.length + frame
    return air._replace(
        last_bits=np.broadcast_to(last_bits, load.wanted.shape),
        ends=ends,
        total=ends if slots.is_by_link else ends.max(axis=0, initial=0),
    )


def as_one(wanted: Array) -> Array:
    """A broadcast is one message, however many it is for: 1 × lanes."""
    return np.logical_or.reduce(wanted, keepdims=True)


def running_sum(values: Array) -> Array:
    """The cumulative sum over the first axis. NumPy's is slow where that is the shorter one."""
    if len(values) > values.shape[1] // 16:
        return values.cumsum(axis=0, dtype=values.dtype)
    sums = values.copy()
    for row in range(1, len(sums)):
        sums[row] += sums[row - 1]
    return sums


class Radio(Stateful):
    """What every radio measures of itself."""

    def __init__(self, batch: Batch) -> None:
        super().__init__(batch.memory)
        self.on_air = self.state()
        self.most_held = self.state()
        """The most messages held at once: one on the air, and the others waiting."""

    def plan(self, span: range) -> None:
        self._start, self.busy = span.start, np.zeros((len(span), len(self.on_air)))
        """The seconds of each iteration's frames."""

    def backlog(self, now: Array | float) -> float:
        """The messages that it still holds, in all lanes together."""
        raise NotImplementedError

    def joules_of_messages(self) -> Array | None:
        """What this iteration's frames took, unless that follows from the messages' fates."""
        return None


class PlannedRadio(Radio):
    def __init__(self, batch: Batch, timing: Timing, iterations: int) -> None:
        super().__init__(batch)
        self.queue = Queue(batch, timing) if timing.may_back_up else None
        self._timing, self._iterations = timing, iterations
        windows = self.windows = timing.windows
        self._is_by_link = bool(windows and windows.is_by_link)
        if windows:
            keys = batch.links_out.id if self._is_by_link else batch.ids
            self.windows = replace(windows, turn=batch.in_lanes(windows.turn[keys]))
        self.free_at = self.state(*[batch.width] * self._is_by_link)

    def plan(self, span: range) -> None:
        super().plan(span)
        self._is_near_the_end = span.stop + self._timing.slots_under_way >= self._iterations

    def backlog(self, now: Array | float) -> float:
        return self.queue.holds(now).sum() if self.queue else 0.0

    def last_bit(self) -> Array:
        """When the radio is done with all that it holds."""
        return self.free_at.max(axis=0, initial=0) if self._is_by_link else self.free_at

    def send(self, iteration: int, ready: Array, air: Airtime, stepping: Array | None) -> Array:
        """Returns when it takes the load up. Only the `stepping` lanes count, if given."""
        start, total, busy, held = (
            np.maximum(ready, self.free_at),
            air.total,
            air.busy,
            air.messages,
        )
        if self.queue:
            held = held + self.queue.holds(ready)
            self.queue.add(air.queued, self.after(start, air.ends))
        if stepping is not None:
            total, busy, held = total * stepping, busy * stepping, held * stepping
        self.free_at = self.after(start, total)
        self.busy[iteration - self._start] += busy
        if self._timing.is_free and self._is_near_the_end:
            busy = self._before_the_end(start, total, busy)
        np.add(self.on_air, busy, out=self.on_air)
        np.maximum(self.most_held, held, out=self.most_held)
        return start

    def _before_the_end(self, start: Array, total: Array, busy: Array) -> Array:
        end = self._iterations * self._timing.slot
        left = self.windows.between(start, end) if self.windows else end - start
        done = np.where(left * TIE < total, np.maximum(left, 0), total)
        if not (self.windows and self.windows.is_slotted):
            return done
        done, total = (running_sum(np.atleast_2d(seconds))[-1:] for seconds in (done, total))
        return busy * (done / np.where(total > 0, total, 1)).sum(axis=0)

    def after(self, start: Array, seconds: Array) -> Array:
        """When so many seconds on the air are over."""
        return self.windows.after(start, seconds) if self.windows else start + seconds


class Queue(Stateful):
    """A message that finds the queue full is never sent."""

    def __init__(self, batch: Batch, timing: Timing) -> None:
        super().__init__(batch.memory)
        self._places = batch.in_lanes(timing.queue[batch.ids]) + 1
        """The queue's capacity, counting the message on the air."""
        self.done_at = self.state(int(self._places.max()))
        """When each message leaves the radio, the last first. Links may overtake each other."""
        self._is_place = np.arange(len(self.done_at))[:, None] < self._places

    def holds(self, now: Array | float) -> Array:
        return count(self.done_at > now * TIE)

    def admits(self, now: Array, wanted: Array) -> Array:
        return wanted & (running_sum(wanted.astype(int)) <= self._places - self.holds(now))

    def add(self, queued: Array, done_at: Array) -> None:
        every = np.sort(np.concatenate([self.done_at, done_at * queued]), axis=0)
        self.done_at = every[::-1][: len(self.done_at)] * self._is_place
