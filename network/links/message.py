"""The parts of an algorithm's traffic that travel together, and so share their fate."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.lanes.batch import Batch
from graphlms.network.links.columns import PAYLOAD, Column
from graphlms.network.links.fates import Fates, masked
from graphlms.network.links.pipeline import Pipeline


class MessagePart(NamedTuple):
    """One stream of a message over some iterations."""

    column: Column
    size: Array
    """iterations × slots × nodes."""
    sent: Array
    """iterations × slots × lanes. In both, an axis of one stands for all."""


def payload(parts: list[MessagePart], batch: Batch) -> Array:
    """The bytes of those parts together: iterations × slots × lanes."""
    return reduce(np.add, [batch.widened(part.size) * part.sent for part in parts])


class Message(NamedTuple):
    fates: Fates
    pipelines: list[Pipeline]
    is_broadcast: bool

    def parts(self, span: range, *, outgoing: bool = False) -> list[MessagePart]:
        """The message's parts on the links into the batch, or on those out of it."""
        carried = self.fates.carried(span, outgoing=outgoing)
        offered = self.offered(span, outgoing=outgoing)
        return [part._replace(sent=masked(carried, part.sent)) for part in offered]

    def offered(self, span: range, *, outgoing: bool) -> list[MessagePart]:
        """The same if every node is up, and every radio takes what it is offered."""
        parts = []
        for pipeline in self.pipelines:
            size = self.fates.sizes(pipeline.stream, span, outgoing=outgoing)
            flags = pipeline.flags(span, outgoing=outgoing)
            sent = masked(flags, self.fates.batch.widened(size > 0))
            parts.append(MessagePart(PAYLOAD[pipeline.port.kind], size, sent))
        return parts

    def broadcast_parts(self, span: range) -> list[MessagePart]:
        """A part is broadcast if it goes to any neighbour. Empty for a unicast message."""
        return self.as_broadcast(self.parts(span, outgoing=True)) if self.is_broadcast else []

    def as_broadcast(self, parts: list[MessagePart]) -> list[MessagePart]:
        reaches = self.fates.batch.in_lanes(self.fates.batch.links_out.exists)
        return [p._replace(sent=(p.sent & reaches).any(axis=1, keepdims=True)) for p in parts]

    def is_due(self, count: int) -> bool:
        return any(pipeline.stream.is_due(count) for pipeline in self.pipelines)

    def screened(self) -> Array:
        return reduce(np.logical_or, [pipeline.rejected() for pipeline in self.pipelines])

    def rejected(self) -> Array:
        """The screen looks at a message as it is sent, but it counts only if it then arrives."""
        screened = self.screened()
        return screened & (self.fates.counts[Column.DELIVERED] > 0) if screened.any() else screened
