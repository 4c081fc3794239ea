"""The receiver's side of a message in time: whether it comes, and whether in time."""

import numpy as np

from graphlms.agents.counts import some
from graphlms.agents.memory import Array, Stateful
from graphlms.agents.messages.stream import Stream
from graphlms.network.faults.base import Fault
from graphlms.network.faults.plan import FaultPlan
from graphlms.network.links.columns import Column
from graphlms.network.links.fates import ALWAYS, NEVER, at
from graphlms.network.links.message_buffer import BufferView, RowSpec
from graphlms.network.links.timed.clocks import Clock
from graphlms.network.links.timed.fates import TimedFates

OVERFLOWED = -1.0
"""In place of a time of arrival: the sender's queue was full."""


class Arrivals(TimedFates, Stateful):
    """In each exchange, `arrive` reads the times that the senders worked out, and `judge` says
    which came before the receiver went on. The masks of that moment are degree × lanes."""

    def __init__(
        self,
        plan: FaultPlan,
        exchange: int,
        faults: dict[int, Fault],
        retries: int,
        clock: Clock,
        *,
        is_traced: bool,
    ) -> None:
        super().__init__(plan, exchange, faults, retries, clock.timing)
        self.clock, timing = clock, clock.timing
        Stateful.__init__(self, self.batch.memory)
        self.row_spec = RowSpec(2, is_per_link=True)
        """When each message arrives, and when its radio was handed it."""
        self._is_traced = is_traced
        self.transit = self.state(self.batch.width)
        """The summed seconds from hand-over to arrival, of the messages that get through."""
        self._hears = self.batch.in_lanes(self.batch.links_in.exists)
        self._links_in = np.count_nonzero(self._hears)
        self.may_skip = bool(
            timing.is_free or timing.may_back_up or self.may_vanish or self.nodes_may_be_down
        )
        """Whether a node or its radio may leave out what the schedule calls for."""
        self.may_be_late = timing.may_be_late
        self.is_any = False

    @property
    def is_certain(self) -> bool:
        return super().is_certain and not (self.may_skip or self.may_be_late)

    def expect_frames(self) -> None:
        """Have the senders say how many frames each message has, if its fate depends on that."""
        self.row_spec = RowSpec(2 + self.may_drop, is_per_link=True)

    def reversed(self) -> TimedFates:
        met, plan = self.met, self._plan
        return TimedFates(plan, self.exchange, met, self._retries, self.timing, outgoing=True)

    def columns(self) -> set[Column]:
        late = {Column.LATE, Column.UNFINISHED} if self.may_be_late else set()
        return (
            super().columns() | late | ({Column.OVERFLOWED} if self.timing.may_back_up else set())
        )

    def attach(self, view: BufferView) -> None:
        self._read = view.read

    def plan(self, span: range) -> None:
        self._start, shape = span.start, (len(span), *self._hears.shape)

        def record(is_needed: bool, otherwise: Array) -> Array:
            return np.zeros(shape, bool) if is_needed else otherwise

        self._came, self._went = record(self.may_skip, ALWAYS), record(self.may_skip, ALWAYS)
        self._late = record(self.may_be_late, NEVER)
        self._is_near_the_end = (
            self.timing.is_free
            and span.stop + self.timing.slots_under_way + self.longest_delay
            >= self._plan.iterations
        )
        self._beyond_the_end = record(self._is_near_the_end, NEVER)
        self.overflowed = record(self.timing.may_back_up, NEVER)
        self._times = np.full((2, *shape), np.nan) if self._is_traced else np.empty(0)

    def awake_at(self, iteration: int) -> np.bool:
        """The radio sees to it that a node which is down sends nothing."""
        return np.True_

    def note_departure(self, iteration: int, taken: Array) -> None:
        if self.may_skip:
            self._went[iteration - self._start] = taken

    def arrive(self, iteration: int) -> None:
        self.is_any = self.clock.may_hear(iteration)
        if not self.is_any:
            return
        step, planned, rows = iteration - self._start, iteration - self.span.start, self._read()
        self.times_in = rows[:, 0]
        self.through = self._hears
        if self.may_skip:
            self.through = np.logical_and(self.times_in >= 0, self._hears, out=self._came[step])
        if self.timing.may_back_up:
            np.equal(self.times_in, OVERFLOWED, out=self.overflowed[step])
        if self.row_spec.rows > 2:
            frames = rows[:, 2].astype(int) * self.through
            self.through = self.through & at(self.of_frames(frames).arrives, planned)
        elif not self.all_arrive:
            self.through = self.through & self.arrives[planned]
        self._are_all_through = (
            self.through is self._hears or np.count_nonzero(self.through) == self._links_in
        )
        self.held = self.held_for(iteration)
        """The iterations that delay faults hold each message. With slots, the times include it."""
        if self.longest_delay and self.timing.is_free:
            self.times_in = self.times_in + self.held * self.timing.slot
            self.held = NEVER[0].view(np.int8)
        transit = self.times_in - rows[:, 1]
        if self.longest_delay:
            transit += self.held * self.timing.longest_iteration
        np.add(self.transit, transit, out=self.transit, where=self._are_all_through or self.through)
        if len(self._times):
            self._times[:, step] = rows[:, 1], self.times_in

    def awaited(self, iteration: int, is_due: bool) -> Array:
        """When each message is in, and infinite where one is expected in vain."""
        if not is_due or (self._are_all_through and not self.longest_delay):
            return self.times_in
        expected = self._hears
        if self.may_vanish:
            expected = self.exists()[iteration - self.span.start]
        return np.where(self.in_time(np.inf), self.times_in, np.where(expected, np.inf, 0))

    def in_time(self, horizon: Array | float) -> Array:
        in_time = self.through & (self.times_in <= horizon)
        return in_time & (self.held == 0) if self.longest_delay else in_time

    def judge(self, iteration: int, horizon: Array | float) -> None:
        """`horizon` is when the receivers go on."""
        self.horizon = horizon
        if not self.is_any:
            return
        self.punctual, self.is_any_late = self.through, False
        if self.may_be_late:
            self.punctual = self.in_time(horizon)
            late = np.not_equal(
                self.through, self.punctual, out=self._late[iteration - self._start]
            )
            self.is_any_late = some(late)
        if self.is_any_late and self._is_near_the_end:
            end = self._plan.iterations * self.timing.slot
            self._beyond_the_end[iteration - self._start] = late & (self.times_in >= end)
        self.is_complete = self._are_all_through and not self.is_any_late
        """Whether every neighbour's message came, and in time."""

    def settle(self) -> None:
        """Complete the counts of the span."""
        if self.may_be_late:
            self._hold_up(self._late if self._late.any() else NEVER, self._beyond_the_end)
        if self.may_skip and (self._came == self._hears).all():
            self._came = ALWAYS  # which is quicker to book

    def counts_of_senders(self, iteration: int) -> Array:
        counts = self.clock.counts(range(iteration, iteration + 1), outgoing=False)[0]
        return counts if self.timing.is_common else self.batch.in_lanes(counts)

    def sizes(self, stream: Stream, span: range, *, outgoing: bool) -> Array:
        if stream.is_steady:
            return super().sizes(stream, span, outgoing=outgoing)
        return stream.sizes(self.clock.counts(span, outgoing=outgoing))

    def carried(self, span: range, *, outgoing: bool) -> Array:
        if not self.may_skip:
            return ALWAYS
        return (self._went if outgoing else self._came)[span.start - self._start :][: len(span)]

    def times(self) -> tuple[Array, Array]:
        return self._times[0], self._times[1]
