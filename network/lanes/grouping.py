"""Which nodes share a batch. No result depends on it, only the speed."""

import numpy as np

from graphlms.agents.memory import Array

BATCH_COST = 15_000
"""The overhead of a batch in each round, as the numbers that could be computed in that time."""
MOST_NUMBERS = 200_000
"""The most numbers in a batch's slots, so that a round's arrays stay in the processor's cache."""


def grouped(degrees: Array, numbers: int, *, may_pad: bool) -> list[Array]:
    """The rows of each batch, given the `numbers` that a slot holds over all runs.

    Without `may_pad`, a batch has one degree and so no spare slot.
    """
    distinct, counts = np.unique(degrees, return_counts=True)
    widths = _cheapest_widths(distinct, counts, numbers) if may_pad else distinct
    batch_of = np.searchsorted(widths, degrees)
    groups: list[Array] = []
    for at, width in enumerate(widths):
        rows = np.flatnonzero(batch_of == at)
        pieces = min(len(rows), -(-len(rows) * numbers * (width + 1) // MOST_NUMBERS))
        by_degree = rows[degrees[rows].argsort(kind="stable")]
        groups += map(np.sort, np.array_split(by_degree, pieces))
    return groups


def _cheapest_widths(degrees: Array, counts: Array, numbers: int) -> Array:
    """Cut the ascending degrees into ranges, so that batches and slots together cost least."""
    before = np.append(0, counts.cumsum())
    cost, range_start = np.zeros(len(degrees) + 1), np.zeros(len(degrees) + 1, int)
    for end in range(1, len(degrees) + 1):
        slots = (before[end] - before[:end]) * degrees[end - 1]
        choices = cost[:end] + BATCH_COST + slots * numbers
        range_start[end], cost[end] = choices.argmin(), choices.min()
    ends = [len(degrees)]
    while range_start[ends[-1]]:
        ends.append(range_start[ends[-1]])
    return degrees[np.array(ends[::-1]) - 1]
