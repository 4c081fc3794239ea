"""When each node steps. Time is computed and travels in the frames, so it repeats bit for bit."""

from functools import reduce

import numpy as np

from graphlms.agents.counts import Count
from graphlms.agents.memory import Array, Stateful
from graphlms.network.lanes.batch import Batch
from graphlms.network.links.timing import Timing

_EDGE = 1e-6
"""A time less than this share of a slot before a slot's start is there only by rounding."""
TIE = 1 + 1e-12
"""A time that is later than another by no more than this factor is the same, but for rounding."""


class Clock(Stateful):
    """The clocks of a batch. A *count* is the number of a node's own earlier steps."""

    def __init__(self, batch: Batch, timing: Timing) -> None:
        super().__init__(batch.memory)
        self.batch, self.timing = batch, timing
        self.compute = batch.in_lanes(timing.compute[batch.ids])
        self.ticks = True
        """Whether any of them ticks in the iteration under way."""
        self.stepping: Array | None = None
        """The lanes that step then, unless all do or none."""

    def plan(self, span: range) -> None:
        self._start = span.start

    def settle(self) -> None:
        pass

    def ticking(self, iteration: int) -> Array | None:
        """The lanes whose clock ticks in that iteration, or None if none does."""
        raise NotImplementedError

    def may_hear(self, iteration: int) -> bool:
        """Whether the clock of any neighbour ticks."""
        return True

    def count(self, iteration: int) -> Count:
        return iteration

    def counts(self, span: range, *, outgoing: bool) -> Array:
        """Step counts of the senders, or if `outgoing` of the nodes: iterations × slots × nodes."""
        return np.arange(span.start, span.stop)[:, None, None]

    def start(self, iteration: int) -> Array:
        """When the iteration begins, by lane or for all."""
        raise NotImplementedError

    def step_end(self, iteration: int) -> Array:
        """When each node has computed, and hands its first messages to the radio."""
        raise NotImplementedError


class WaitingClock(Clock):
    """Rounds stay aligned. They stretch until the neighbours' messages are in, or all have one
    fixed length."""

    def __init__(self, batch: Batch, timing: Timing) -> None:
        super().__init__(batch, timing)
        self._everyone = np.ones(batch.lanes, bool)
        self.time = self.state()
        self.sending = self.state()
        self.waiting = self.state()
        self.waited_for = self._kept(np.zeros((batch.width, batch.size)))
        """The seconds spent waiting for each link, in the first run."""
        self._first_run = slice(None, None, batch.runs)
        self._unsettled: list[tuple[Array, ...]] = []
        self._nothing_due = np.zeros((batch.width, batch.lanes))

    def ticking(self, iteration: int) -> Array:
        return self._everyone

    def start(self, iteration: int) -> Array:
        return self.time

    def step_end(self, iteration: int) -> Array:
        return self.time + self.compute

    def wait(
        self,
        iteration: int,
        exchange: int,
        ready: Array,
        last_bit: Array,
        awaited: list[Array],
        awake: Array | None,
    ) -> Array:
        """Go on to the end of an exchange, given when each neighbour's messages are in."""
        sent = np.maximum(ready, last_bit)
        all_in = reduce(np.maximum, awaited) if awaited else self._nothing_due
        if self.timing.has_fixed_rounds:
            ends = self.timing.exchange_ends
            end = self._everyone * (iteration * ends[-1] + ends[exchange])
            ready, sent = np.minimum(ready, end), np.minimum(sent, end)
            np.minimum(last_bit, end, out=last_bit)  # or its rounding would add up
        else:
            end = np.maximum(np.maximum.reduce(all_in, initial=0), sent)
        if self.timing.timeout < np.inf:
            deadline = ready + self.timing.timeout
            sent, end = np.minimum(sent, deadline), np.minimum(end, deadline)
        awake = self._everyone if awake is None else awake
        self._unsettled.append((ready, sent, end, awake, all_in[:, self._first_run].copy()))
        self.time = end
        return end

    def settle(self) -> None:
        """Add up where the time of the span went."""
        ready, sent, end, awake, all_in = map(np.array, zip(*self._unsettled, strict=True))
        self._unsettled.clear()
        sent_by, end_of, is_up = (a[:, None, self._first_run] for a in (sent, end, awake))
        idle = np.minimum(np.maximum(all_in, sent_by), end_of) - sent_by
        for total, shares in (
            (self.sending, (sent - ready) * awake),
            (self.waiting, (end - sent) * awake),
            (self.waited_for, idle * is_up),
        ):
            shares[0] += total  # in this order, wherever a span is cut
            np.add.reduce(shares, out=total)


class FreeClock(Clock):
    """An iteration is a slot. A node steps in each slot that holds one of its ticks."""

    def __init__(self, batch: Batch, timing: Timing) -> None:
        super().__init__(batch, timing)
        self._period, self._phase = timing.period[batch.ids], timing.phase[batch.ids]
        ids = np.vstack([batch.ids, batch.neighbor_ids])
        self._near, self._rows = np.unique(ids, return_inverse=True)
        self._compute = timing.compute[batch.ids]
        batch.counts = lambda span: self._own[span.start - self._start :][: len(span), 0]

    def plan(self, span: range) -> None:
        super().plan(span)
        edges = np.arange(span.start, span.stop + 1)
        counts = ticks_before(self.timing, edges, self._near)
        own, theirs = np.split(counts.take(self._rows, 1), [1], axis=1)
        self._own, self._theirs = own[:-1], theirs[:-1]
        is_shared = self.timing.is_common or self.timing.clock_groups is not None
        self._counts = own[:, 0, 0].tolist() if is_shared else self.batch.in_lanes(own[:, 0])
        ticks = own[1:, 0] > own[:-1, 0]
        self._ticks, self._any_tick = self.batch.in_lanes(ticks), list(ticks.sum(axis=1) > 0)
        self._step_ends = self._phase + self._own[:, 0] * self._period + self._compute
        self._starts = edges[:, None] * self.timing.slot
        self._may_hear = np.logical_or.reduce(theirs[1:] > theirs[:-1], axis=(1, 2)).tolist()

    def ticking(self, iteration: int) -> Array | None:
        step = iteration - self._start
        return self._ticks[step] if self._any_tick[step] else None

    def may_hear(self, iteration: int) -> bool:
        return self._may_hear[iteration - self._start]

    def count(self, iteration: int) -> Count:
        return self._counts[iteration - self._start]

    def counts(self, span: range, *, outgoing: bool) -> Array:
        first = span.start - self._start
        counts = (self._own if outgoing else self._theirs)[first : first + len(span)]
        return counts[:, :1, :1] if self.timing.is_common and self.batch.width else counts

    def start(self, iteration: int) -> Array:
        return self._starts[iteration - self._start]

    def step_end(self, iteration: int) -> Array:
        return self.batch.in_lanes(self._step_ends[iteration - self._start])

    def before_next_tick(self, iteration: int) -> Array:
        ticks = self._phase + (self._own[iteration - self._start, 0] + 1) * self._period
        return self.batch.in_lanes(ticks - _EDGE * self.timing.slot)


def exchange_end(timing: Timing, iteration: int, exchange: int = -1) -> float:
    """The last moment of a slot, or of that exchange's equal share in it."""
    share = 1 if exchange < 0 else (exchange + 1) / timing.exchanges
    return (iteration + share - _EDGE) * timing.slot


def ticks_before(timing: Timing, slots: Array, ids: Array) -> Array:
    """How many ticks of those nodes lie before those slots: slots × the shape of `ids`."""
    seconds = np.subtract.outer((slots - _EDGE) * timing.slot, timing.phase[ids])
    return np.ceil(seconds / timing.period[ids]).clip(0).astype(np.int32)


def steps_missed(timing: Timing, seconds: Array) -> Array:
    """How many steps too late shifted signals are that come so long after their own step began.

    With a timeout that makes them late, each round lasts until that timeout.
    """
    if timing.is_free:
        return np.floor((seconds + _EDGE * timing.slot) / timing.period.min())
    if timing.timeout == np.inf or not (length := timing.compute.min() + timing.timeout):
        return np.zeros(seconds.shape)
    return np.ceil(seconds / TIE / length).clip(1) - 1
