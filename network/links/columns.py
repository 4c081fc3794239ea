"""What the ledger counts."""

from enum import StrEnum, auto


class Column(StrEnum):
    # Messages on links. Resends count too, and sent = delivered + dropped + unheard + unfinished.
    SENT = auto()
    DELIVERED = auto()
    DROPPED = auto()
    UNHEARD = auto()
    UNFINISHED = auto()
    RESENDS = auto()
    ACKS = auto()
    LATE = auto()
    DUPLICATED = auto()
    REJECTED = auto()
    OVERFLOWED = auto()  # found the queue full, and so was never sent
    MISSED = auto()  # with resends: none of its tries got through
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
    IDLE_ENERGY = auto()


COLUMNS = tuple(column for column in Column if column != Column.LISTENED)
ENERGIES = (Column.SENDER_ENERGY, Column.RECEIVER_ENERGY, Column.IDLE_ENERGY)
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
