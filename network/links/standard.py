"""The times of IEEE 802.15.4, in symbols of four bits. At 250 kbit/s a symbol takes 16 µs."""

from graphlms.network.links.settings import LinkSettings

SYMBOLS_PER_BYTE = 2
BACKOFF_UNIT, SENSING, TURNAROUND = 20, 8, 12
SHORT_GAP, LONG_GAP = 12, 40
"""The gap after a frame. It is the long one if the frame has more than SHORT_FRAME bytes."""
SHORT_FRAME = 24
"""The standard's 18 bytes, and the 6 of preamble, delimiter and length before them."""
LEAST_EXPONENT, GREATEST_EXPONENT, MOST_SENSES = 3, 5, 5


def seconds_of_slot(links: LinkSettings, payload: int) -> float:
    """The time for one frame, its acknowledgement if there are resends, and the gap after them."""
    frame = min(payload, links.frame_bytes or payload) + links.header_bytes
    symbols = SYMBOLS_PER_BYTE * frame + (LONG_GAP if frame > SHORT_FRAME else SHORT_GAP)
    if links.retries:
        symbols += TURNAROUND + SYMBOLS_PER_BYTE * links.ack_bytes
    return symbols * links.seconds_per_byte / SYMBOLS_PER_BYTE


def longest_try(links: LinkSettings, payload: int) -> float:
    """The most seconds that CSMA/CA can take for one try of one frame, if nothing interrupts it."""
    exponents = [min(LEAST_EXPONENT + n, GREATEST_EXPONENT) for n in range(MOST_SENSES)]
    symbols = sum((2**exponent - 1) * BACKOFF_UNIT + SENSING for exponent in exponents) + TURNAROUND
    return symbols * links.seconds_per_byte / SYMBOLS_PER_BYTE + seconds_of_slot(links, payload)
