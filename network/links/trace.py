"""Listing single messages, with their fates."""

from dataclasses import dataclass

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.links.columns import Column
from graphlms.network.links.fates import NEVER
from graphlms.network.links.message import Message, payload
from graphlms.network.table import ArrayTable

FATES = (
    *(Column.UNFINISHED, Column.REJECTED, Column.LATE),
    *(Column.DELIVERED, Column.UNHEARD, Column.GIVEN_UP, Column.COLLIDED, Column.DROPPED),
)
"""A message's fate is the first of these that applies to one of its tries."""


@dataclass(frozen=True)
class Trace(ArrayTable):
    """A row per message of the first run."""

    algorithm: Array
    iteration: Array
    link: Array
    fate: Array
    """The position in FATES."""
    delay: Array
    tries: Array
    copies: Array
    size: Array
    handed_over: Array
    """When the radio got the message, in seconds. NaN without clocks."""
    arrival: Array


NO_TRACE = Trace(*np.empty((8, 0), np.int64), *np.empty((2, 0)))


def traced(algorithm: int, message: Message, span: range, wanted: range) -> Trace:
    """The message on the links that are marked `traced`, on those iterations of the span."""
    fates, batch = message.fates, message.fates.batch
    nodes, links = batch.size // batch.copies, batch.links_in

    def first_run(values: Array) -> Array:
        lanes = np.broadcast_to(values, (len(span), batch.width, batch.lanes))
        return lanes[..., :: batch.runs][..., :nodes]

    size = first_run(payload(message.parts(span), batch))
    is_wanted = np.array([iteration in wanted for iteration in span])[:, None, None]
    at = np.nonzero((size > 0) & is_wanted & (links.traced & links.exists)[:, :nodes])
    counts = fates.counts | {Column.REJECTED: message.rejected()}
    times = {column: first_run(counts.get(column, NEVER))[at] for column in Column}
    whole_numbers = [
        np.full(len(at[0]), algorithm),
        span.start + at[0],
        links.id[at[1:]],
        np.argmax([times[fate] > 0 for fate in FATES], axis=0),
        first_run(fates.delay)[at],
        times[Column.SENT],
        times[Column.DUPLICATED],
        size[at],
    ]
    seconds = [first_run(moments)[at] for moments in fates.times()]
    return Trace(*np.array(whole_numbers, np.int64), *seconds)
