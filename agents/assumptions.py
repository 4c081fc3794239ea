"""Conditions that a program may rely on. A run says which of them it did not meet."""

from enum import StrEnum


class Assumption(StrEnum):
    PUNCTUAL = "every message arrives in its round"
    UNCHANGED = "values arrive unchanged"
    UNROUNDED = "values are sent in full precision"
    ONE_PACE = "nodes step at one pace"
    FIXED_LINKS = "links are fixed"
    SYMMETRIC = "weights are symmetric"
    KEPT_STATE = "no state is wiped"


KEPT_SUM = (
    Assumption.PUNCTUAL,
    Assumption.UNCHANGED,
    Assumption.UNROUNDED,
    Assumption.ONE_PACE,
    Assumption.SYMMETRIC,
    Assumption.KEPT_STATE,
)
"""What it takes for mixing to keep the sum over the network as it is."""
