"""What hosts and the medium tell each other: rows of numbers, and never a message's values."""

from typing import NamedTuple

import numpy as np

from graphlms.agents.memory import Array

GIVEN = (
    *("run", "sender", "receiver", "link", "kind", "count", "iteration", "horizon"),
    *("ready", "size", "signal_bytes", "estimate_bytes", "other_bytes", "listeners"),
    *("loss", "ack_loss", "lag", "delay", "copies", "price"),
)
"""What a sender says of a message on one link. A broadcast has a row of its own with the receiver
NOBODY, followed by a row for each of its `listeners`. `loss` is the chance that the link loses a
frame, `lag` the seconds from the last bit to the arrival, and `price` the joules to send a byte."""
FOUND = (
    *("status", "arrival", "has_frame", "cause", "lost_by"),
    *("delivered", "dropped", "collided", "unheard", "given_up", "overflowed", "resends", "acks"),
    *("transmissions", "sent_bytes", "resent_bytes", "received_bytes", "heard_bytes"),
)
"""What the medium adds. `arrival` is 0 until all frames have come."""
MESSAGE = np.dtype([(name, float) for name in (*GIVEN, *FOUND)])
NOBODY = -1
OFFERED, QUEUED, DONE = range(3)

USE = ("sending", "receiving", "joules", "held", "most_held")
"""What each radio did since it was last asked, and the messages that it holds."""


def named(rows: Array) -> Array:
    """A view by name of rows × MESSAGE's columns. Plain rows are quicker to copy."""
    return rows.view(MESSAGE)[:, 0]


def no_rows(count: int = 0) -> Array:
    return np.zeros((count, len(GIVEN) + len(FOUND)))


class Answer(NamedTuple):
    rows: Array
    """The messages that have arrived, or that their radio is done with."""
    use: Array
    """USE × nodes × runs."""
