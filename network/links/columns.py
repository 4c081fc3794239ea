"""What the ledger counts."""

from enum import StrEnum, auto


class Column(StrEnum):
    # Messages on links. Each resent frame counts as one more, and sent is the sum of the next five.
    SENT = auto()
    DELIVERED = auto()
    DROPPED = auto()
    COLLIDED = auto()
    UNHEARD = auto()
    UNFINISHED = auto()
    RESENDS = auto()
    ACKS = auto()
    LATE = auto()
    DUPLICATED = auto()
    REJECTED = auto()
    OVERFLOWED = auto()  # found the queue full, and so was never sent
    GIVEN_UP = auto()  # under CSMA: a try that never found the air free, and so was not sent
    OFFERED = auto()  # under CSMA: handed to the radio
    OFFERED_BYTES = auto()  # the same in bytes, with the headers of their frames
    MISSED = auto()  # with resends or under CSMA: taken by the radio, and never arrived
    LISTENED = auto()  # only on the way to the receiver's energy
    # What radios put on the air. The four kinds of bytes add up to the payload.
    TRANSMISSIONS = auto()
    SIGNAL_BYTES = auto()
    ESTIMATE_BYTES = auto()
    OTHER_BYTES = auto()
    RESENT_BYTES = auto()
    RECEIVED_BYTES = auto()
    # Joules, by the end of the link that spends them.
    SENDER_ENERGY = auto()
    RECEIVER_ENERGY = auto()
    SENDING_ENERGY = auto()  # with resends: the part of those two that is spent on sending
    # Joules that a node spends beside its messages.
    LISTEN_ENERGY = auto()
    SLEEP_ENERGY = auto()
    COMPUTE_ENERGY = auto()
    IDLE_ENERGY = auto()


COLUMNS = tuple(column for column in Column if column != Column.LISTENED)
ENERGIES = (
    *(Column.SENDER_ENERGY, Column.RECEIVER_ENERGY, Column.LISTEN_ENERGY),
    *(Column.SLEEP_ENERGY, Column.COMPUTE_ENERGY, Column.IDLE_ENERGY),
)
"""The columns that add up to all the energy."""
PAYLOAD = {
    "signals": Column.SIGNAL_BYTES,
    "estimates": Column.ESTIMATE_BYTES,
    "other": Column.OTHER_BYTES,
}
"""The column that counts the payload of each kind of port."""
ALWAYS_KEPT = {
    *(Column.SENT, Column.DELIVERED, Column.TRANSMISSIONS, *PAYLOAD.values()),
    *(Column.RECEIVED_BYTES, Column.SENDER_ENERGY, Column.RECEIVER_ENERGY),
}
"""The columns of every ledger. Others take memory only if a fault or a setting can fill them."""
