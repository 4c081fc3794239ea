"""By how much two final values differ on the same random numbers, and how sure that is."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from graphlms.analysis.results.entries import Entry, spelled
from graphlms.analysis.results.statistics import SAME, level, paired_margin


@dataclass(eq=False)
class Difference:
    entry: Entry
    against: Entry
    key: str
    """What sets the two apart: a swept key, `algorithm` or `folder`."""

    @property
    def value(self) -> float:
        """In dB between squared errors, and else in the headline's unit."""
        headline = self.entry.headline
        return float(level(headline, self.entry.error) - level(headline, self.against.error))

    def text(self, gap: float) -> str:
        """The value or an end of its interval, with enough digits for the value."""
        if not (self.entry.headline.is_error or self.entry.headline.unit == "dB"):
            return self.entry.headline.gap(gap)
        return f"{gap:+z.{2 if abs(self.value) >= 0.05 or not self.value else 4}f} dB"

    @cached_property
    def margin(self) -> float:
        return paired_margin(self.entry.headline, self.entry.samples, self.against.samples)

    @property
    def interval(self) -> tuple[float, float]:
        """NaN with one run, and if the difference is the same in all."""
        margin = self.margin if self.margin > SAME * abs(self.value) else math.nan
        return self.value - margin, self.value + margin

    @property
    def harm(self) -> float:
        """Positive if the entry is the worse."""
        return self.entry.headline.sign * self.value

    @property
    def is_unclear(self) -> bool:
        """Whether there is an interval, and it holds zero."""
        return self.interval[0] <= 0 <= self.interval[1]

    @cached_property
    def pairs(self) -> tuple[int, int, int]:
        """The runs or seeds that both have, and those in which the entry is worse, and better."""
        ours, theirs = (
            dict(zip(zip(*own.labels.values(), strict=True), own.values, strict=False))
            for own in (self.entry.samples, self.against.samples)
        )
        if self.entry.samples.labels.keys() != self.against.samples.labels.keys():
            return 0, 0, 0
        harms = self.entry.headline.sign * np.array(
            [ours[k] - theirs[k] for k in ours if k in theirs]
        )
        return len(harms), int((harms > 0).sum()), int((harms < 0).sum())


def ranked(entries: Sequence[Entry]) -> list[Entry]:
    """Those that have a final value, the best first."""
    return sorted((e for e in entries if math.isfinite(e.error)), key=lambda e: e.rank)


def behind_the_best(entries: Sequence[Entry]) -> list[Difference]:
    best, *others = ranked(entries) or entries[:1]
    return [Difference(entry, best, "algorithm") for entry in others]


def along(key: str, entries: Sequence[Entry]) -> list[Difference]:
    """Each value of a swept key against its first, with the algorithm and other keys the same."""
    known, first = [e for e in entries if math.isfinite(e.error)], spelled(entries[0].values[key])

    def others(entry: Entry) -> str:
        return spelled([entry.algorithm, entry.values | {key: None}])

    firsts = {others(entry): entry for entry in known if spelled(entry.values[key]) == first}
    pairs = [(entry, firsts.get(others(entry), entry)) for entry in known]
    return [Difference(entry, against, key) for entry, against in pairs if entry is not against]


def differences_in(entries: Sequence[Entry]) -> Iterator[Difference]:
    """Those along each swept key, and then each algorithm against the best of its setting."""
    settings: dict[int | None, list[Entry]] = {}
    for entry in entries:
        settings.setdefault(entry.cell, []).append(entry)
    for key in entries[0].values if entries else ():
        yield from along(key, entries)
    for setting in settings.values():
        yield from behind_the_best(setting)


def difference_tables(entries: Sequence[Entry]) -> dict[str, pd.DataFrame]:
    """`differences.csv`, if there is anything to compare."""
    rows = [row_of(difference) for difference in differences_in(entries)]
    return {"differences": pd.DataFrame(rows)} if rows else {}


def row_of(difference: Difference) -> dict[str, Any]:
    entry, against = difference.entry, difference.against
    is_swept = entry.cell is not None or against.cell is not None
    return {
        **({"cell": entry.cell, "against_cell": against.cell} if is_swept else {}),
        "algorithm": entry.algorithm,
        "against": against.algorithm,
        "key": difference.key,
        "difference": difference.value,
        **dict(zip(("low", "high"), difference.interval, strict=True)),
        **dict(zip(("pairs", "worse", "better"), difference.pairs, strict=True)),
    }
