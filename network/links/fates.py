"""The one place that decides what becomes of a message."""

import operator
from collections import defaultdict
from functools import partial, reduce

import numpy as np

from graphlms.agents.memory import Array
from graphlms.agents.messages.stream import Stream
from graphlms.network.faults import base
from graphlms.network.faults.base import Fault
from graphlms.network.faults.plan import F, FaultPlan, of
from graphlms.network.links.columns import Column

NEVER, ALWAYS = np.zeros((1, 1, 1), bool), np.ones((1, 1, 1), bool)
Counts = dict[Column, Array]


class Fates:
    """The fates of one exchange's messages that meet the same faults, whoever sends them.

    A span is drawn ahead, for every link as if a message were sent on it. Arrays are iterations ×
    degree × lanes, and an axis of length one stands for all.
    """

    is_length_per_lane = False
    overflowed = NEVER
    payloads: Counts | None = None
    """Where messages are cut into frames: the bytes of the frames that came under each column."""
    known_to_senders: tuple[type[Fault], ...] = (base.Dropping,)
    """The faults that fates on the links out take into account."""

    def __init__(
        self,
        plan: FaultPlan,
        exchange: int,
        faults: dict[int, Fault],
        retries: int,
        *,
        outgoing: bool = False,
    ) -> None:
        """Fates are for the links into the batch, or with `outgoing`, for those out of it."""
        self.exchange, self.faults, self.met = exchange, [*faults.values()], faults
        self.batch, self._plan, self._retries = plan.batch, plan, retries
        known = [
            index for index, fault in faults.items() if isinstance(fault, self.known_to_senders)
        ]
        backwards = [plan.backwards(index, exchange) for index in known if retries or outgoing]
        if outgoing:
            self.batch, self.faults, backwards = plan.batch.reversed(), backwards, self.faults
        self._dropping = of(self.faults, base.Dropping)
        self._dropping_acks = of(backwards, base.Dropping)
        self._delaying = of(self.faults, base.Delaying)
        self._repeating = of(self.faults, base.Repeating)
        self._is_one_way = ~self.batch.in_lanes(self.batch.links_out.exists)
        self.may_drop, self.nodes_may_be_down = bool(self._dropping), bool(plan.downing)
        self.longest_delay = sum(fault.longest for fault in self._delaying)
        self.span = range(0)

    @property
    def may_lose(self) -> bool:
        return self.may_drop or self.nodes_may_be_down

    @property
    def is_certain(self) -> bool:
        """Whether each span is like every other."""
        return not (self.may_lose or self._delaying or self._repeating)

    def columns(self) -> set[Column]:
        """The ledger's columns that only these fates can fill."""
        causes = {
            (Column.DROPPED,): self.may_drop,
            (Column.UNHEARD,): self.nodes_may_be_down,
            (Column.UNFINISHED, Column.LATE): self._delaying,
            (
                Column.RESENDS,
                Column.ACKS,
                Column.RESENT_BYTES,
                Column.SENDING_ENERGY,
            ): self._retries,
            (Column.MISSED,): self._retries and self.may_lose,
            (Column.DUPLICATED,): self._repeating,
        }
        return {column for columns, cause in causes.items() if cause for column in columns}

    def plan(self, span: range) -> None:
        if self.is_certain and len(span) == len(self.span):
            self.span = span
        else:
            self._draw_delays(span)
            self._decide(self._awake_on_arrival())

    def awake_at(self, iteration: int) -> Array | np.bool:
        """The lanes whose node is up."""
        return ~self._plan.down_at(iteration) if self.nodes_may_be_down else np.True_

    def tally(self, column: Column) -> Array:
        """That column's counts over the runs."""
        if column not in self._tallies:
            self._tallies[column] = self.batch.over_runs(self.counts[column])
        return self._tallies[column]

    def exists(self) -> Array:
        """Which links exist during the span, if links come and go."""
        return ALWAYS

    def counts_of_senders(self, iteration: int) -> Array:
        """The senders' own step counts, by link and lane or one for all."""
        return np.array([[iteration]])

    def held_for(self, iteration: int) -> Array:
        """The rounds by which faults delay the messages of that iteration."""
        return at(self.delay, iteration - self.span.start)

    def on_time(self) -> Array:
        return self.arrives & (self.delay == 0) if self._delaying else self.arrives

    def sizes(self, stream: Stream, span: range, *, outgoing: bool) -> Array:
        """Payload bytes that the senders' schedule calls for: iterations × slots × nodes."""
        return stream.sizes(np.arange(span.start, span.stop))[:, None, None]

    def carried(self, span: range, *, outgoing: bool) -> Array:
        """Where the senders' radios took what they were offered."""
        return ALWAYS

    def lengths(self) -> Array:
        """Of each link, in metres."""
        return self.batch.links_in.length

    def longest_links(self) -> Array:
        """Of each node's longest link out."""
        links = self.batch.links_out
        return (links.length * links.exists).max(axis=0, keepdims=True, initial=0)

    def times(self) -> tuple[Array, Array]:
        """When each message was handed to the radio, and when it arrived."""
        return np.full((1, 1, 1), np.nan), np.full((1, 1, 1), np.nan)

    def _draw_delays(self, span: range) -> None:
        self.span = span
        delays = [f.scope.during(span) * f.delays(span) for f in self._touching(self._delaying)]
        self.delay = reduce(np.add, delays) if delays else NEVER.view(np.int8)

    def _decide(self, awake: Array) -> None:
        self._adopt(self._tries(awake)[0])

    def _adopt(self, tries: Counts) -> None:
        """Sets `counts`, the transmissions by the ledger's columns, and `arrives`."""
        span = self.span
        self.counts = counts = dict(tries)
        self._tallies: dict[Column, Array] = {}
        shape = (len(span), self.batch.width, self.batch.lanes)
        arrives = counts[Column.DELIVERED] > 0
        self.arrives, self.all_arrive = np.broadcast_to(arrives, shape), bool(arrives.all())
        if self._delaying:
            left = self._plan.iterations - np.arange(span.start, span.stop)[:, None, None]
            self._hold_up(
                self.delay > 0, self.delay >= left if left[-1] <= self.longest_delay else NEVER
            )
        if self._touching(self._repeating):
            counts[Column.DUPLICATED] = self._copies() * (counts[Column.DELIVERED] > 0)

    def _copies(self) -> Array:
        copies = [fault.scope.during(self.span) for fault in self._touching(self._repeating)]
        return _how_many(copies or [NEVER])

    def _hold_up(self, late: Array, beyond_the_end: Array) -> None:
        counts = self.counts
        if beyond_the_end.any():
            unfinished = counts[Column.DELIVERED] * beyond_the_end
            counts[Column.UNFINISHED] = counts.get(Column.UNFINISHED, 0) + unfinished
            counts[Column.DELIVERED] = counts[Column.DELIVERED] - unfinished
        counts[Column.LATE] = masked(counts[Column.DELIVERED], late)

    def _tries(self, awake: Array, frame: int = 0) -> tuple[Counts, list[Array]]:
        """Send a frame, and again until an acknowledgement is back or the retries are used up.
        Returns the counts, and where each try got through."""
        which = f" of frame {frame}" if frame else ""
        tries: dict[Column, list[Array]] = defaultdict(list)
        pending, dropped = ALWAYS, self._lost(which, is_ack=False)
        through = ~dropped
        for attempt in range(self._retries + 1):
            tries[Column.SENT].append(pending)
            if self.may_drop:
                tries[Column.DROPPED].append(dropped)
            if self.nodes_may_be_down:
                tries[Column.UNHEARD].append(masked(through, ~awake))
                through = masked(through, awake)
            tries[Column.DELIVERED].append(through)
            if attempt < self._retries:
                ack_lost = self._lost(f"ack {attempt}{which}", is_ack=True) | self._is_one_way
                pending = pending & (~through | ack_lost)
                dropped = pending & self._lost(f"resend {attempt + 1}{which}", is_ack=False)
                through = pending & ~dropped
        counts = {name: _how_many(masks) for name, masks in tries.items()}
        counts[Column.LISTENED] = masked(counts[Column.SENT], awake)
        if self._retries:
            counts[Column.RESENDS] = counts[Column.SENT] - 1
            counts[Column.ACKS] = counts[Column.DELIVERED]
            if self.may_lose:
                counts[Column.MISSED] = (counts[Column.DELIVERED] == 0).view(np.uint8)
        return counts, tries[Column.DELIVERED]

    def _lost(self, occasion: str, *, is_ack: bool) -> Array:
        """Where transmissions are lost on that occasion. The very first has an empty name."""
        span = self.span
        masks = [
            fault.scope.cut(span, partial(fault.fires_again, name=occasion))
            if occasion
            else fault.scope.during(span)
            for fault in self._touching(self._dropping_acks if is_ack else self._dropping)
        ]
        return reduce(np.logical_or, masks) if masks else NEVER

    def _awake_on_arrival(self) -> Array:
        if not self._plan.downing:
            return ALWAYS
        if not self._delaying:
            return ~self._plan.down[:, None]
        span = self.span
        down = self._plan.down_during(range(span.start, span.stop + self.longest_delay))
        return ~down[np.arange(len(span))[:, None, None] + self.delay, np.arange(self.batch.lanes)]

    def _touching(self, faults: list[F]) -> list[F]:
        return [fault for fault in faults if fault.scope.touches(self.span)]


def _how_many(masks: list[Array]) -> Array:
    return reduce(np.add, [mask.view(np.uint8) for mask in masks])


def masked(values: Array, mask: Array) -> Array:
    """`values * mask`. Either is often the same throughout, and NumPy is slow to spread that."""
    if mask.shape[-1] == 1 and _fits(mask, values) and mask.all():
        return values
    if values.shape[-1] == 1 == values.itemsize and _fits(values, mask) and (values == 1).all():
        return mask.view(values.dtype)
    return values * mask


def _fits(small: Array, large: Array) -> bool:
    return small.ndim == large.ndim and all(map(operator.le, small.shape, large.shape))


def at(values: Array, step: int) -> Array:
    """One iteration of an array over a span, in which an axis of length one stands for all."""
    return values[step if len(values) > 1 else 0]
