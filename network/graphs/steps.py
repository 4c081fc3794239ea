"""Values that change now and then, for many links or nodes at once."""

from dataclasses import dataclass

import numpy as np

from graphlms.agents.memory import Array

DIGITS = 6
"""Times count to the microsecond."""
_EARLY = 1e-7  # 3 × 0.1 s must not fall short of a change at 0.3 s


@dataclass(frozen=True, eq=False)
class Steps:
    """Each id's value holds until its next one. Its first holds from the beginning."""

    changes: Array
    """The times at which any value changes, in order. They cut time into periods."""
    keys: Array
    """id × periods + the period in which the value begins, in order."""
    values: Array

    @classmethod
    def of(cls, ids: Array, times: Array, values: Array) -> "Steps":
        """Build it from rows that are sorted by id, and then by time."""
        is_change = np.append(False, ids[1:] == ids[:-1])[: len(ids)]
        changes = np.unique(times[is_change])
        period = changes.searchsorted(times, "right") * is_change
        return cls(changes, ids.astype(np.int64) * (len(changes) + 1) + period, values)

    @property
    def periods(self) -> np.int64:
        return np.int64(len(self.changes) + 1)

    def rows_at(self, ids: Array, seconds: Array) -> Array:
        period = self.changes.searchsorted(seconds + _EARLY, "right")
        return self.keys.searchsorted(ids * self.periods + period, "right") - 1

    def at(self, ids: Array, seconds: Array) -> Array:
        return self.values[self.rows_at(ids, seconds)]

    def part(self, ids: Array) -> "Steps":
        """The steps of only these `ids`, which are distinct and in order."""
        first, last = (self.keys.searchsorted(edge * self.periods) for edge in (ids, ids + 1))
        rows = ranges(first, last - first)
        own, period = np.divmod(self.keys[rows], self.periods)
        times = self.changes[period - 1] if len(self.changes) else np.zeros(len(rows))
        return Steps.of(own, times, self.values[rows])


def ranges(starts: Array, counts: Array) -> Array:
    """All of range(start, start + count), one after the other."""
    return np.repeat(starts - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
