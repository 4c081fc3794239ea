"""What messages cost: transmissions, bytes and joules."""

from functools import reduce

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.links.columns import PAYLOAD, Column
from graphlms.network.links.fates import Fates, masked
from graphlms.network.links.message import MessagePart, payload
from graphlms.network.links.settings import LinkSettings

Entries = dict[Column, Array]
"""Amounts: iterations × slots × nodes or lanes, where an axis of one stands for all."""

_NOTHING = np.zeros((1, 1, 1))


class CostModel:
    """Prices messages that meet `fates`. Amounts are summed over the runs, unless `per_lane`."""

    def __init__(self, links: LinkSettings, fates: Fates, *, per_lane: bool) -> None:
        self._links, self._fates, self._per_lane = links, fates, per_lane
        self._totals: dict[int, tuple[Array, Array]] = {}

    def on_links(self, parts: list[MessagePart], *, after_broadcast: bool) -> Entries:
        """The costs on each link. After a broadcast, only resends are sent on the links."""
        links, counts = self._links, self._fates.counts
        whole = reduce(np.logical_or, [part.sent for part in parts])
        entries: Entries = {c: self._count(whole, c) for c in counts if c != Column.LISTENED}
        entries |= {Column.TRANSMISSIONS: _NOTHING} if after_broadcast else self._first_tries(parts)
        if links.retries:
            entries[Column.RESENT_BYTES] = self._bytes(parts, Column.RESENDS)
            entries[Column.TRANSMISSIONS] = entries[Column.TRANSMISSIONS] + entries[Column.RESENDS]

        received = self._bytes(parts, Column.DELIVERED)
        if Column.DUPLICATED in counts:
            received = received + self._bytes(parts, Column.DUPLICATED)
        entries[Column.RECEIVED_BYTES] = received

        to_send, to_receive = self._to_send(self._fates.lengths()), links.joules_to_receive()
        sender = to_send * self._bytes_sent(entries) if to_send.any() else _NOTHING
        receiver = to_receive * self.heard_bytes(parts) if to_receive else _NOTHING
        if links.retries:
            acks = links.ack_bytes * entries[Column.ACKS]
            entries[Column.SENDING_ENERGY] = sender + to_send * acks
            # In a time slot, a sender is on for the acknowledgement whether or not one comes.
            awaited = links.ack_bytes * entries[Column.TRANSMISSIONS] if links.is_slotted else acks
            sender, receiver = sender + to_receive * awaited, receiver + to_send * acks
        return entries | {Column.SENDER_ENERGY: sender, Column.RECEIVER_ENERGY: receiver}

    def of_broadcasts(self, parts: list[MessagePart]) -> Entries:
        """The costs of broadcasts, each of which has to reach the farthest neighbour."""
        entries = self._first_tries(parts)
        to_send = self._to_send(self._fates.longest_links())
        joules = to_send * self._bytes_sent(entries)
        columns = [Column.SENDER_ENERGY] + [Column.SENDING_ENERGY] * bool(self._links.retries)
        return entries | dict.fromkeys(columns, joules)

    def heard_bytes(self, parts: list[MessagePart]) -> Array:
        """A radio that is on pays to receive, also what it then fails to make out."""
        whole, header = reduce(np.logical_or, [p.sent for p in parts]), self._links.header_bytes
        heard = self._bytes(parts, Column.LISTENED)
        heard = heard + header * self._count(whole, Column.LISTENED) if header else heard
        if (copies := self._fates.counts.get(Column.DUPLICATED)) is not None:
            frames = self._total(self._frames(parts) * copies)
            heard = heard + self._bytes(parts, Column.DUPLICATED) + header * frames
        return heard

    def _frames(self, parts: list[MessagePart]) -> Array:
        if sum(part.size.max(initial=0) for part in parts) > (self._links.frame_bytes or np.inf):
            return self._links.frames(payload(parts, self._fates.batch))
        return reduce(np.logical_or, [part.sent for part in parts])

    def _count(self, sent: Array, column: Column) -> Array:
        """How often a message that was sent there came under that column."""
        if sent.shape[-1] == 1 and not self._per_lane:
            return sent * self._fates.tally(column)
        counts = self._fates.counts[column]
        if counts.size == 1 and not counts.item(0):
            return _NOTHING
        return self._total(sent if counts.size == 1 == counts.item(0) else masked(counts, sent))

    def _bytes(self, parts: list[MessagePart], column: Column) -> Array:
        if (payloads := self._fates.payloads) and column in payloads:
            sent = reduce(np.logical_or, [part.sent for part in parts])
            if column == Column.DELIVERED:
                sent = sent & (self._fates.counts.get(Column.UNFINISHED, 0) == 0)
            return self._total(payloads[column] * sent)
        amounts = [self._by_node(part.size) * self._count(part.sent, column) for part in parts]
        return reduce(np.add, amounts)

    def _first_tries(self, parts: list[MessagePart]) -> Entries:
        entries = {Column.TRANSMISSIONS: self._total(self._frames(parts))}
        for column, size, sent in parts:
            amount = self._by_node(size) * self._total(sent)
            entries[column] = entries[column] + amount if column in entries else amount
        return entries

    def _bytes_sent(self, entries: Entries) -> Array:
        sent = [entries[c] for c in (*PAYLOAD.values(), Column.RESENT_BYTES) if c in entries]
        return reduce(np.add, sent, self._links.header_bytes * entries[Column.TRANSMISSIONS])

    def _to_send(self, length: Array) -> Array:
        is_in_lanes = self._fates.is_length_per_lane
        return self._links.joules_to_send(length if is_in_lanes else self._by_node(length))

    def _total(self, in_lanes: Array) -> Array:
        """Many columns count the same mask, which is summed only once."""
        if id(in_lanes) not in self._totals:
            over_runs = self._fates.batch.over_runs
            total = in_lanes.astype(float) if self._per_lane else over_runs(in_lanes)
            self._totals[id(in_lanes)] = in_lanes, total
        return self._totals[id(in_lanes)][1]

    def _by_node(self, values: Array) -> Array:
        return (self._fates.batch.widened(values) if self._per_lane else values).astype(float)
