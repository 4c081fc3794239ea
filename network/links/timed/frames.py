"""What becomes of a message that goes as several frames, each with its own tries."""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.links.columns import Column
from graphlms.network.links.fates import ALWAYS, Counts


class Frames(NamedTuple):
    """The fates of a message's frames. Arrays broadcast to iterations × degree × lanes."""

    total: Counts
    last: Counts
    """The counts of the last frame alone."""
    failures: Array
    """The last frame's tries before the first that gets through."""
    arrives: Array
    """Whether every frame gets through."""

    @classmethod
    def of_one(cls, counts: Counts, through: list[Array]) -> "Frames":
        none_yet, failures = ALWAYS, np.zeros((1, 1, 1), int)
        for has_come in through[:-1]:
            none_yet = none_yet & ~has_come
            failures = failures + none_yet
        return cls(counts, counts, failures, reduce(np.logical_or, through))

    def then(self, frame: "Frames") -> "Frames":
        """The same message with one more frame."""
        total = {c: np.add(n, frame.total[c], dtype=np.int32) for c, n in self.total.items()}
        return Frames(total, frame.last, frame.failures, self.arrives & frame.arrives)

    def message_counts(self, frames: Array) -> Counts:
        """A message counts once, and once more for each frame that is resent."""
        counts = dict(self.total)
        sent = counts[Column.SENT] = 1 + counts.get(Column.RESENDS, np.zeros((1, 1, 1), int))
        rest = sent - (delivered := self.arrives * (counts[Column.DELIVERED] - frames + 1))
        if Column.UNHEARD in counts:
            counts[Column.UNHEARD] = np.minimum(counts[Column.UNHEARD], rest)
        if Column.DROPPED in counts:
            counts[Column.DROPPED] = rest - counts.get(Column.UNHEARD, 0)
        if Column.MISSED in counts:
            counts[Column.MISSED] = (~self.arrives).view(np.uint8)
        return counts | {Column.DELIVERED: delivered}


def by_length(frames: Array, fates_of: Callable[[int], Frames]) -> Frames:
    """Each message's fates, given how many frames it has."""
    lengths = np.unique(frames[frames > 0]).tolist() or [1]
    fates = fates_of(lengths[0])
    for length in lengths[1:]:
        fates = chosen(frames == length, fates_of(length), fates)
    return fates


def chosen(mask: Array, one: Any, other: Any) -> Any:
    """`np.where` for all the arrays in two named tuples or dictionaries."""
    if isinstance(one, dict):
        return {key: chosen(mask, one[key], other[key]) for key in one}
    if isinstance(one, tuple):
        return type(one)(*(chosen(mask, *pair) for pair in zip(one, other, strict=True)))
    return np.where(mask, one, other)
