"""The ledger under CSMA, which books a message when its radio is done with it."""

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.links.columns import COLUMNS, PAYLOAD, Column
from graphlms.network.links.csma.rows import NOBODY, no_rows
from graphlms.network.links.csma.station import CsmaRadio, located
from graphlms.network.links.ledger import Ledger
from graphlms.network.links.message import Message
from graphlms.network.links.trace import FATES, Trace

_AS_FOUND = (
    *(Column.DROPPED, Column.COLLIDED, Column.UNHEARD, Column.GIVEN_UP),
    *(Column.ACKS, Column.RESENDS, Column.RESENT_BYTES, Column.TRANSMISSIONS),
)


class CsmaLedger(Ledger):
    def __init__(
        self, radio: CsmaRadio, iterations: int, messages: list[Message], columns: list[Column]
    ) -> None:
        super().__init__(radio.batch, radio.links, messages, columns)
        self._radio, self._end, depth = radio, iterations * radio.timing.slot, radio.timing.depth
        if Column.REJECTED in self.columns:
            self.screened = self.state(len(self.messages), depth, self.batch.width, dtype=int)
            """1 + the iteration of the latest messages that the screen rejected, the last first."""

    def _book(self, span: range) -> tuple[Array, Array, Array]:
        batch, finished = self.batch, self._radio.finished
        news, slots, lanes = located(batch, np.concatenate([no_rows(), *(r for _, r in finished)]))
        steps = np.repeat([i - span.start for i, _ in finished], [len(r) for _, r in finished])
        steps, nodes = np.tile(steps.astype(int), batch.copies), lanes // batch.runs
        is_link = news["receiver"] != NOBODY
        entries = self._amounts(news, is_link, self._rejected(span, news, slots, lanes, is_link))
        self._booked = news, slots, lanes, entries

        # A last row, behind the links, takes each node's broadcasts.
        places = np.where(is_link, slots, batch.width) * batch.size + nodes
        totals = np.zeros((len(self.columns), batch.width + 1, batch.size))
        over_time = np.zeros((len(span), len(COLUMNS)))
        for column, total in zip(self.columns, totals, strict=True):
            if column in entries:
                amounts = np.ascontiguousarray(entries[column], float)
                total.ravel()[:] = np.bincount(places, amounts, total.size)
                over_time[:, COLUMNS.index(column)] = np.bincount(steps, amounts, len(span))
        for kind, message in enumerate(self._radio.messages):
            came = (news["arrival"] > 0) & (news["kind"] == kind)
            seconds = (news["arrival"] - news["ready"])[came]
            np.add.at(message.arrivals.transit, (slots[came], lanes[came]), seconds)
        return totals[:, :-1], totals[:, -1:], over_time

    def _amounts(self, news: Array, is_link: Array, rejected: Array) -> dict[Column, Array]:
        links, has_come, price = self.links, news["arrival"] > 0, news["price"]
        is_unfinished = news["arrival"] >= self._end
        delivered = news["delivered"] * ~is_unfinished
        copies = news["copies"] * (delivered > 0)
        sent = (
            news["sent_bytes"] + news["resent_bytes"] + links.header_bytes * news["transmissions"]
        )
        acks, to_receive = links.ack_bytes * news["acks"], links.joules_to_receive()
        whole = news["size"] + links.header_bytes * links.frames(news["size"])
        is_broadcast = np.array([message.is_broadcast for message in self.messages], bool)
        return {
            **{column: news[column] for column in _AS_FOUND},
            **{c: news[c] * news["sent_bytes"] / news["size"] for c in PAYLOAD.values()},
            Column.OFFERED: is_link,
            Column.OFFERED_BYTES: whole * (is_link != is_broadcast[news["kind"].astype(int)]),
            Column.OVERFLOWED: is_link * news["overflowed"],
            Column.MISSED: is_link & ~has_come & (news["overflowed"] == 0),
            Column.SENT: sum(news[c] for c in ("delivered", "dropped", "collided", "unheard")),
            Column.DELIVERED: delivered,
            Column.UNFINISHED: news["delivered"] * is_unfinished,
            Column.LATE: delivered * (news["arrival"] > news["horizon"]),
            Column.DUPLICATED: copies,
            Column.REJECTED: rejected & (delivered > 0),
            Column.RECEIVED_BYTES: news["received_bytes"] + copies * news["size"],
            Column.SENDER_ENERGY: price * sent + to_receive * acks,
            Column.RECEIVER_ENERGY: to_receive * news["heard_bytes"] + price * acks,
            Column.SENDING_ENERGY: price * (sent + acks),
        }

    def _rejected(
        self, span: range, news: Array, slots: Array, lanes: Array, is_link: Array
    ) -> Array:
        """The screen looks at a message as it is sent, which may have been in an earlier span."""
        if Column.REJECTED not in self.columns:
            return np.zeros(len(news), bool)
        rejected, marks = np.zeros(len(news), bool), np.arange(span.start, span.stop) + 1
        for kind, message in enumerate(self.messages):
            new = np.broadcast_to(message.screened(), (len(span), *self.screened.shape[2:]))
            known = np.concatenate([new * marks[:, None, None], self.screened[kind]])
            own = is_link & (news["kind"] == kind)
            rejected[own] = (known[:, slots[own], lanes[own]] == news["iteration"][own] + 1).any(0)
            self.screened[kind] = np.sort(known, axis=0)[::-1][: self.screened.shape[1]]
        return rejected

    def trace(self, algorithm: int, span: range, wanted: range) -> list[Trace]:
        (news, slots, lanes, entries), batch = self._booked, self.batch
        shown = (news["run"] == 0) & (news["receiver"] != NOBODY) & (news["overflowed"] == 0)
        shown &= (wanted.start <= news["iteration"]) & (news["iteration"] < wanted.stop)
        shown &= lanes < batch.lanes // batch.copies
        shown[shown] = batch.links_in.traced[slots[shown], lanes[shown] // batch.runs]
        whole_numbers = [
            np.full(len(news), algorithm),
            *(news["iteration"], news["link"]),
            np.argmax([entries[fate] > 0 for fate in FATES], axis=0),
            *(news["delay"], entries[Column.SENT], entries[Column.DUPLICATED], news["size"]),
        ]
        seconds = [news["ready"], news["arrival"]]
        return [Trace(*np.array(whole_numbers, np.int64), *seconds)[shown]]
