"""A node's radio, which sends one message at a time. Collisions are not modelled."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphlms.agents.arithmetic import count
from graphlms.agents.memory import Array, Stateful
from graphlms.network.lanes.batch import Batch
from graphlms.network.links.settings import LinkSettings
from graphlms.network.links.timed.clocks import TIE
from graphlms.network.links.timing import Timing


class Transmissions(NamedTuple):
    """One message for each neighbour. Arrays are degree × lanes, or broadcast to that."""

    wanted: Array
    size: Array
    tries: Array | int
    failures: Array | int
    """The tries before the first that gets through."""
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


def airtime(links: LinkSettings, load: Transmissions) -> Airtime:
    """Messages go in the order of the neighbours. With retries, each try also waits out an
    acknowledgement. A broadcast goes first, and then what each neighbour needs beyond it."""
    per_byte = 8 / links.rate if links.rate else 0.0
    once = (load.size + links.header_bytes) * per_byte
    attempt = once + bool(links.retries) * links.ack_bytes * per_byte
    holds, through = load.tries * attempt, load.failures * attempt + once
    lead, queued = np.zeros(load.wanted.shape[1]), load.wanted
    if load.broadcast_size is not None:
        queued = as_one(load.wanted)
        lead = (load.broadcast_size + links.header_bytes) * per_byte * queued[0]
        holds, through = holds - once, through - once
    holds = holds * load.wanted
    ends = running_sum(holds) + lead
    last_bits, total = ends - holds + through, ends[-1] if len(ends) else lead
    if load.broadcast_size is None:
        return Airtime(last_bits, ends, queued, count(queued), total)
    last_bits = np.where(load.failures, last_bits, lead)
    return Airtime(last_bits, total[None], queued, count(queued), total)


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
    def __init__(self, batch: Batch, timing: Timing, iterations: int) -> None:
        super().__init__(batch.memory)
        self.queue = Queue(batch, timing) if timing.may_back_up else None
        self.free_at = self.state()
        self.on_air = self.state()
        self.most_held = self.state()
        """The most messages held at once: one on the air, and the others waiting."""
        windows = timing.windows
        self.windows = windows and replace(windows, turn=batch.in_lanes(windows.turn[batch.ids]))
        self._timing, self._iterations = timing, iterations

    def plan(self, span: range) -> None:
        self._is_near_the_end = span.stop + self._timing.slots_under_way >= self._iterations

    def send(self, ready: Array, air: Airtime, stepping: Array | None) -> Array:
        """Returns when it takes the load up. Only the `stepping` lanes count, if given."""
        start, total, held = np.maximum(ready, self.free_at), air.total, air.messages
        if self.queue:
            held = held + self.queue.holds(ready)
            self.queue.add(air.queued, self.after(start, air.ends))
        if stepping is not None:
            total, held = total * stepping, held * stepping
        self.free_at = self.after(start, total)
        if self._timing.is_free and self._is_near_the_end:
            end = self._iterations * self._timing.slot
            left = self.windows.between(start, end) if self.windows else end - start
            total = np.where(left * TIE < total, np.maximum(left, 0), total)
        np.add(self.on_air, total, out=self.on_air)
        np.maximum(self.most_held, held, out=self.most_held)
        return start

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
        """When each of the latest messages leaves the radio, in a ring buffer."""
        self.added = self.state(dtype=int)

    def holds(self, now: Array | float) -> Array:
        return count(self.done_at > now * TIE)

    def admits(self, now: Array, wanted: Array) -> Array:
        return wanted & (running_sum(wanted.astype(int)) <= self._places - self.holds(now))

    def add(self, queued: Array, done_at: Array) -> None:
        numbers = running_sum(queued.astype(int)) + self.added
        rows, lanes = np.nonzero(queued)
        self.done_at[numbers[rows, lanes] % self._places[lanes], lanes] = done_at[rows, lanes]
        self.added = numbers[-1] if len(numbers) else self.added
