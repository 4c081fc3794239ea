"""A batch's side of CSMA. Senders hand their messages to the medium, and receivers keep them until
the medium says whether and when they came."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from graphlms.agents.counts import Count, some
from graphlms.agents.memory import Array
from graphlms.network.faults import base
from graphlms.network.lanes.batch import Batch
from graphlms.network.links.columns import PAYLOAD, Column
from graphlms.network.links.csma.rows import DONE, GIVEN, NOBODY, Answer, named, no_rows
from graphlms.network.links.fates import NEVER, at
from graphlms.network.links.mailbox import PENDING, NumberedMailbox
from graphlms.network.links.message import Message
from graphlms.network.links.message_buffer import RowSpec
from graphlms.network.links.settings import LinkSettings
from graphlms.network.links.timed.arrivals import Arrivals
from graphlms.network.links.timed.clocks import TIE, Clock, exchange_end
from graphlms.network.links.timed.departures import Departures
from graphlms.network.links.timed.fates import TimedFates
from graphlms.network.links.timed.radio import Radio


class Chances(TimedFates):
    """The links out as a sender describes them to the medium, which draws each frame's fate."""

    known_to_senders = (base.Dropping, base.Delaying, base.Repeating)

    def _decide(self, awake: Array) -> None:
        links_back, seconds = self.batch.links_out, self.conditions.sender_seconds
        self.loss = 1 - self._delivery(self._dropping, self.batch.links_in)
        self.ack_loss = 1 - self._delivery(self._dropping_acks, links_back) * self._exist(
            links_back, seconds
        )
        self.copies = self._copies()

    def _delivery(self, faults: list[base.Dropping], links: Any) -> Array:
        shares = [1 - fault.chance_of_loss(self.span) for fault in self._touching(faults)]
        if self._timetable and self._may_fade:
            seconds = self.conditions.sender_seconds
            shares.append(self.batch.look_up(self._timetable.delivery, links, seconds))
        return reduce(np.multiply, shares, np.ones((1, 1, 1)))


class CsmaArrivals(Arrivals):
    """A message is put into its mailboxes as it is sent, and its time is filled in later."""

    mailboxes: Sequence[NumberedMailbox] = ()

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.row_spec = RowSpec(1, is_per_link=True)
        self._news: tuple[Array, ...] = ()

    def reversed(self) -> Chances:
        met, plan = self.met, self._plan
        return Chances(plan, self.exchange, met, self._retries, self.timing, outgoing=True)

    def columns(self) -> set[Column]:
        own = {Column.COLLIDED, Column.GIVEN_UP, Column.OFFERED, Column.MISSED}
        return super().columns() | own | {Column.DROPPED, Column.OFFERED_BYTES}

    def _decide(self, awake: Array) -> None:
        """The medium decides."""

    def plan(self, span: range) -> None:
        self._start, self.held = span.start, NEVER[0].view(np.int8)
        self._is_near_the_end = False
        self._late = np.zeros((len(span), *self._hears.shape), bool)

    def learn(self, news: Array, slots: Array, lanes: Array, iteration: int, exchange: int) -> None:
        """Take note of the messages that have come or never will."""
        times, counts = np.where(news["arrival"] > 0, news["arrival"], -np.inf), news["count"]
        is_new = (news["iteration"] == iteration) & (exchange == self.exchange)
        if exchange == self.exchange:
            self._news = slots[is_new], lanes[is_new], times[is_new]
        if not is_new.all():
            earlier = [column[~is_new] for column in (slots, lanes, counts, times)]
            for mailbox in self.mailboxes:
                mailbox.settle(*earlier)

    def arrive(self, iteration: int) -> None:
        self.is_any = self.clock.may_hear(iteration)
        if self.is_any:
            self.times_in = self._read()[:, 0].copy()
            if self._news:
                self.times_in[self._news[:2]] = self._news[2]
            self.through = (self.times_in >= 0) & self._hears
            self._are_all_through = np.count_nonzero(self.through) == self._links_in
        self._news = ()

    def settle(self) -> None:
        """The ledger is kept from the medium's answers."""


class CsmaDepartures(Departures):
    fates: Chances
    arrivals: CsmaArrivals

    def __init__(
        self, message: Message, kind: int, radio: "CsmaRadio", links: LinkSettings
    ) -> None:
        super().__init__(message, links)
        self._kind, self._radio = kind, radio
        self.arrivals.mailboxes = [
            p.mailbox for p in message.pipelines if isinstance(p.mailbox, NumberedMailbox)
        ]

    def plan(self, span: range, *, ahead: bool) -> None:
        super().plan(span, ahead=ahead)
        batch, lengths = self.arrivals.batch, self.fates.lengths()
        if not self.fates.is_length_per_lane:
            lengths = batch.in_lanes(lengths)[None]
        lengths = lengths * self.fates.exists()
        if self.message.is_broadcast:
            lengths = lengths.max(axis=1, keepdims=True, initial=0)
        self._prices = self._links.joules_to_send(lengths)

    def send(self, iteration: int, count: Count, ready: Array, stepping: Array | None) -> None:
        pipelines, fates, batch = self.message.pipelines, self.fates, self.arrivals.batch
        sizes = [pipeline.stream.size_at(count) for pipeline in pipelines]
        if not some(sum(sizes)):
            return self.rest()
        parts = [
            (size, where & (size > 0) & (stepping is None or stepping))
            for size, where in self._parts(iteration, sizes)
        ]
        offered = reduce(np.logical_or, [where for _, where in parts])
        self._out[0], self._is_blank = np.where(offered, PENDING, -np.inf), False
        own = batch.lanes // batch.copies
        slots, lanes = np.nonzero(offered[:, :own])
        is_head = np.zeros(len(slots), bool)
        if self.message.is_broadcast:  # a row for the broadcast itself goes before its listeners'
            heads = np.flatnonzero(offered[:, :own].any(axis=0))
            slots, lanes = np.append(0 * heads, slots), np.append(heads, lanes)
            is_head = np.arange(len(slots)) < len(heads)
            parts = [(size, where.any(axis=0, keepdims=True)) for size, where in parts]
        if not len(slots):
            return None

        def picked(values: Array) -> Array:
            rows, columns = values.shape
            return values[slots if rows > 1 else 0, lanes if columns > 1 else 0]

        rows, step, timing = no_rows(len(slots)), iteration - fates.span.start, fates.timing
        nodes, runs = np.divmod(lanes, batch.runs)
        counts = self.arrivals.clock.counts(range(iteration, iteration + 1), outgoing=True)[0, 0]
        delay = picked(at(fates.delay, step))
        lag = picked(self._latency) + delay * timing.slot
        if self._links.jitter:
            lag += picked(self._jitter_at(iteration))
        if fates.exchange:  # what a node sends now depends on all of the exchange before
            ready = np.maximum(ready, exchange_end(timing, iteration, fates.exchange - 1))
        given: dict[str, Any] = {
            "run": runs,
            "sender": batch.ids[nodes],
            "receiver": np.where(is_head, NOBODY, batch.neighbor_ids[slots, nodes]),
            "link": batch.links_out.id[slots, nodes],
            "kind": self._kind,
            "count": counts[nodes if len(counts) > 1 else 0],
            "iteration": iteration,
            "horizon": exchange_end(timing, iteration, fates.exchange) * TIE,
            "ready": ready[lanes],
            "listeners": is_head * offered.sum(axis=0)[lanes],
            "loss": picked(at(fates.loss, step)),
            "ack_loss": picked(at(fates.ack_loss, step)),
            "lag": lag,
            "delay": delay,
            "copies": picked(at(fates.copies, step)),
            "price": picked(at(self._prices, step)),
        }
        for pipeline, (size, where) in zip(pipelines, parts, strict=True):
            for name in ("size", PAYLOAD[pipeline.port.kind]):
                given[name] = given.get(name, 0) + picked(size * where)
        for name, values in given.items():
            rows[:, GIVEN.index(name)] = values
        return self._radio.handed_over.append(rows)


class CsmaRadio(Radio):
    """The radios of a batch, which the medium runs."""

    def __init__(self, clock: Clock, sent: list[Message], links: LinkSettings) -> None:
        super().__init__(clock.batch)
        self.batch, self.timing, self.links = clock.batch, clock.timing, links
        self.messages = [CsmaDepartures(m, kind, self, links) for kind, m in enumerate(sent)]
        self.handed_over: list[Array] = []
        self.is_down = np.zeros(self.batch.lanes, bool)
        self._held = self._joules = np.zeros(self.batch.lanes)

    def plan(self, span: range) -> None:
        super().plan(span)
        self.finished: list[tuple[int, Array]] = []
        """Over the span: the messages that radios were done with, and in which iteration."""

    def backlog(self, now: Array | float) -> float:
        return self._held.sum()

    def joules_of_messages(self) -> Array:
        return self._joules

    def learn(self, iteration: int, exchange: int, answer: Answer) -> None:
        """`answer` has only this batch's rows, and its use is by lane."""
        sending, receiving, joules, self._held, self.most_held = answer.use
        self.on_air = self.on_air + sending
        self.busy[iteration - self._start] += sending + receiving
        joules = joules + self.links.joules_to_receive() / self.links.seconds_per_byte * receiving
        self._joules = joules + self._joules * bool(exchange)
        if not len(rows := answer.rows):
            return
        self.finished.append((iteration, rows.compress(named(rows)["status"] == DONE, 0)))
        for kind, message in enumerate(self.messages):
            news = named(rows)
            is_own = (news["kind"] == kind) & (news["receiver"] != NOBODY)
            news, slots, lanes = located(self.batch, rows.compress(is_own, 0))
            message.arrivals.learn(news, slots, lanes, iteration, exchange)


def located(batch: Batch, rows: Array) -> tuple[Array, Array, Array]:
    """The rows by name, with the slot and lane of each one's owner."""
    if batch.copies > 1:
        rows = np.concatenate([rows, rows])
    news = named(rows)
    nodes = batch.ids.searchsorted(owners(news))
    nodes[len(nodes) // batch.copies :] += 1
    slots = news["link"].astype(int) - batch.links_in.id[0, nodes] if len(nodes) else nodes
    return news, slots, nodes * batch.runs + news["run"].astype(int)


def owners(news: Array) -> Array:
    """The node at whose host each row is booked."""
    return np.where(news["receiver"] == NOBODY, news["sender"], news["receiver"]).astype(int)
