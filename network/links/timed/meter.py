"""What one kind of message costs each node, at the ledger's prices.

The ledger has a link at its receiver's host, and books a span at a time. A battery needs both ends'
costs at once. So the prices are worked out whenever fates are decided, and paid as messages go.
"""

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.links.columns import Column
from graphlms.network.links.cost_model import CostModel
from graphlms.network.links.fates import at
from graphlms.network.links.message import MessagePart, payload
from graphlms.network.links.settings import LinkSettings
from graphlms.network.links.timed.departures import Departures


class Meter:
    def __init__(self, departures: Departures, links: LinkSettings) -> None:
        self._departures, self._message, self._links = departures, departures.message, links
        self._arrivals, batch = departures.arrivals, departures.arrivals.batch
        self._hears = batch.in_lanes(batch.links_in.exists)
        self._reaches = batch.in_lanes(batch.links_out.exists)
        self._priced_for: object = None
        self._paid_for: object = None

    def joules(self, iteration: int) -> list[Array]:
        """Of that iteration's messages on the links, and of its broadcasts."""
        arrivals, now = self._arrivals, range(iteration, iteration + 1)
        if self._priced_for is not arrivals.conditions:
            self._price()
        came, went = (arrivals.carried(now, outgoing=outgoing)[0] for outgoing in (False, True))
        step = iteration - arrivals.span.start
        occasion = (came.tobytes(), went.tobytes(), step * self._prices_vary)
        if occasion != self._paid_for:
            on_links = at(self._to_hear, step) * came + at(self._to_send, step) * went
            self._paid_for, self._paid = occasion, [on_links.sum(axis=0)]
            if self._message.is_broadcast:
                self._paid.append(at(self._to_broadcast, step)[0] * (went & self._reaches).any(0))
        return self._paid

    def heard_bytes(self, span: range) -> Array:
        """Of the frames for each node, and of its acknowledgements: iterations × lanes."""
        arrivals = self._arrivals
        if not arrivals.timing.has_batteries:
            return self._heard_bytes(self._message.parts(span)).sum(axis=1)
        came = arrivals.carried(span, outgoing=False)
        return (at(self._heard, span.start - arrivals.span.start) * came).sum(axis=1)

    def _heard_bytes(self, parts: list[MessagePart]) -> Array:
        links, fates = self._links, self._arrivals
        size = CostModel(links, fates, per_lane=True).heard_bytes(parts)
        if links.retries:
            acks = fates.counts[Column.ACKS] * (payload(parts, fates.batch) > 0)
            size = size + links.ack_bytes * acks.astype(int)
        return size * self._hears

    def _price(self) -> None:
        links, message, arrivals = self._links, self._message, self._arrivals
        is_steady = all(p.stream.is_steady for p in message.pipelines)
        span, fates_out = arrivals.span[: 1 if is_steady else None], self._departures.fates
        parts_in, parts_out = (message.offered(span, outgoing=way) for way in (False, True))
        if links.frame_bytes:
            arrivals.cut(payload(parts_in, arrivals.batch), links)
            fates_out.cut(payload(parts_out, arrivals.batch), links)
        inwards, outwards = (CostModel(links, f, per_lane=True) for f in (arrivals, fates_out))
        heard = inwards.on_links(parts_in, after_broadcast=True)[Column.RECEIVER_ENERGY]
        sent = outwards.on_links(parts_out, after_broadcast=message.is_broadcast)
        self._to_hear, self._to_send = (
            heard * self._hears,
            sent[Column.SENDER_ENERGY] * self._reaches,
        )
        self._to_broadcast = np.zeros((1, 1, 1))
        if message.is_broadcast:
            broadcasts = inwards.of_broadcasts(message.as_broadcast(parts_out))
            self._to_broadcast = broadcasts[Column.SENDER_ENERGY]
        if links.is_slotted:
            self._heard = self._heard_bytes(parts_in)
        self._prices_vary = max(map(len, (heard, self._to_send, self._to_broadcast))) > 1
        self._priced_for = arrivals.conditions
        self._paid_for = None
