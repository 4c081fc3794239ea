"""Which links are used together, where each node talks to one neighbour at a time."""

import numpy as np

from graphlms.agents.memory import Array


def matchings(nodes: int, senders: Array, receivers: Array, mutual: Array) -> tuple[Array, int]:
    """A colour for each link, such that the `mutual` links of one colour pair nodes off; and the
    number of colours. Edges take the lowest colour that is free at both ends."""
    turn, taken = {}, [0] * nodes
    for ends in sorted(zip(senders[mutual].tolist(), receivers[mutual].tolist(), strict=True)):
        one, other = ends
        if one < other:
            either = taken[one] | taken[other]
            lowest_free = ~either & (either + 1)
            taken[one], taken[other] = taken[one] | lowest_free, taken[other] | lowest_free
            turn[one, other] = turn[other, one] = lowest_free.bit_length() - 1
    colors = np.array(
        [turn.get(ends, -1) for ends in zip(senders.tolist(), receivers.tolist(), strict=True)], int
    )
    return colors, max(1, int(colors.max(initial=0)) + 1)


def exponents(nodes: int, senders: Array, receivers: Array) -> tuple[Array, int]:
    """For the link from k − 2^t to k its t, and else −1; and the number of such t."""
    fraction, exponent = np.frexp((receivers.astype(int) - senders) % nodes)
    return np.where(fraction == 0.5, exponent - 1, -1), max(1, (nodes - 1).bit_length())
