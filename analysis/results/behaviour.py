"""What each node was seen to do at the recorded moments. None of it looks at the list of faults."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphlms.agents.memory import Array
from graphlms.analysis.results.result import Result
from graphlms.analysis.results.statistics import ratio

_FALSE_ALARM = 0.05
_UNUSUAL_REPEATS, _UNUSUAL_GAP = 3, 16
"""A value this many times the lower quartile is an anomaly. A median would hide common faults."""


class Stuck(NamedTuple):
    node: int
    reading: str
    first: int
    last: int
    """The iterations of the first and the last moment with the same value."""


class Sensors:
    def __init__(self, moments: Array, inputs: Array, outputs: Array) -> None:
        self._moments, self.readings = moments, {"output": outputs, "input": inputs}

    @cached_property
    def repeats(self) -> Array:
        """readings × moments × nodes: at how many moments in a row it has not changed. Those at
        which the node read nothing are passed over."""
        values = np.array(list(self.readings.values()))
        repeats, latest = np.zeros(values.shape, np.int32), values[:, 0]
        for at in range(1, len(self._moments)):
            now, before = values[:, at], repeats[:, at - 1]
            repeats[:, at] = np.where(np.isnan(now), before, (before + 1) * (now == latest))
            latest = np.where(np.isnan(now), latest, now)
        return repeats

    def stuck(self, most: int) -> list[Stuck]:
        """The nodes whose reading stood still, the longest first."""
        longest, found = self.repeats.max(axis=(0, 1)), []
        usual = max(self._by_chance(), _UNUSUAL_REPEATS * np.quantile(longest, 0.25))
        for node in _largest(longest, usual, most):
            own = self.repeats[..., node]
            reading, last = np.unravel_index(own.argmax(), own.shape)
            name = list(self.readings)[reading]
            known = self._moments[: last + 1][~np.isnan(self.readings[name][: last + 1, node])]
            found.append(Stuck(node, name, int(known[-1 - longest[node]]), int(known[-1])))
        return found

    def _by_chance(self) -> float:
        """The length of a streak of equal readings that chance is unlikely to give anywhere."""
        is_fresh = (self.repeats[:, :-1] == 0) & ~np.isnan([r[1:] for r in self.readings.values()])
        chances = int(is_fresh.sum())
        rate = (is_fresh & (self.repeats[:, 1:] == 1)).sum() / max(1, chances)
        return np.log(_FALSE_ALARM / chances) / np.log(rate) if 0 < rate < 1 else np.inf


class Behaviour:
    """What the nodes did under one algorithm. Arrays are moments × nodes, or × links."""

    def __init__(self, result: Result, algorithm: str, ends: Array) -> None:
        self._senders = ends[0]

        def recorded(name: str) -> Array:
            return result.arrays[f"{algorithm}/moments/{name}"]

        self.moments, self.error = recorded("iteration"), recorded("error")
        self.held, self._heard = recorded("held"), recorded("heard")
        self.trusted, self.received_bytes = recorded("trusted"), recorded("received_bytes")
        self.sensors = Sensors(self.moments, recorded("input"), recorded("output"))

    @cached_property
    def trusted_by(self) -> Array:
        """The share of its listeners that trust a node."""
        count = self.error.shape[1]
        sums, listeners = (
            np.array([np.bincount(self._senders, row, count) for row in table])
            for table in (np.nan_to_num(self.trusted), np.isfinite(self.trusted))
        )
        return ratio(sums, listeners)

    @cached_property
    def gap(self) -> Array:
        """What its listeners heard, less what a node holds, at the listener where that is least.
        So one bad link does not make a liar of it."""
        lowest, highest = np.full((2, *self.held.shape), np.nan, np.float32)
        for low, high, gaps in zip(lowest, highest, self._link_gaps, strict=True):
            np.fmin.at(low, self._senders, gaps)
            np.fmax.at(high, self._senders, gaps)
        return np.clip(0, lowest, highest)

    @cached_property
    def _link_gaps(self) -> Array:
        with np.errstate(invalid="ignore"):
            return self._heard - self.held[:, self._senders]

    @cached_property
    def mean_gap(self) -> Array:
        """Each node's absolute gap, averaged over the moments."""
        return _mean_over_moments(np.abs(self.gap))

    def misheard(self, most: int) -> list[int]:
        """The nodes whose messages differ from what they hold at more than one moment, and far
        more than encoding, delay and noise make messages differ elsewhere."""
        if not (self.mean_gap > 0).any():
            return []
        unusual = _UNUSUAL_GAP * np.nanquantile(_mean_over_moments(np.abs(self._link_gaps)), 0.25)
        is_repeated = (np.abs(self.gap) > unusual).sum(axis=0) >= min(2, len(self.gap))
        return _largest(np.where(is_repeated, self.mean_gap, 0), 0, most)

    @cached_property
    def late_error(self) -> Array:
        """Each node's mean error over the later half of the moments."""
        return _mean_over_moments(self.error[len(self.error) // 2 :])

    def worst(self, most: int) -> list[int]:
        return _largest(self.late_error, 0, most)


def _mean_over_moments(values: Array) -> Array:
    known = np.isfinite(values)
    return ratio(values.sum(axis=0, dtype=float, where=known), known.sum(axis=0))


def _largest(values: Array, above: float, most: int) -> list[int]:
    candidates = np.flatnonzero(values > above)
    return candidates[(-values[candidates]).argsort(kind="stable")[:most]].tolist()
