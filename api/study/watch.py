"""Following a run while it goes: each algorithm's error so far, its trend, and the time left."""

import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphlms.agents.measure import Measure, decibels
from graphlms.agents.memory import Array
from graphlms.analysis.results.statistics import is_settled, ratio
from graphlms.network.runtime.progress import Outlook, Progress, Standing, Stretch
from graphlms.study.watch_page import WatchPage

_SHOW_SECONDS = 0.5
_PAGE_SECONDS = 2.0
_PAGE_SHARE = 0.01
"""The most of the time that the page may take, with however many algorithms."""
_FIRST_PAGE_SECONDS = 1.0
"""Nobody could open the page of a shorter run."""
_POINTS = 512


class Curves:
    """The errors of one job so far, in a fixed number of bins that widen as it goes on."""

    def __init__(self, algorithms: int) -> None:
        self.stop, self._width = 0, 1
        self._sums = np.zeros((_POINTS, algorithms + 1))

    def add(self, stretch: Stretch) -> None:
        """Add the part of the stretch that is new."""
        new = np.column_stack([stretch.error, stretch.scored])[self.stop - stretch.start :]
        while stretch.stop > _POINTS * self._width:
            halved = self._sums[::2] + self._sums[1::2]
            self._sums, self._width = np.vstack([halved, np.zeros_like(halved)]), 2 * self._width
        bins = np.arange(self.stop // self._width, (stretch.stop - 1) // self._width + 1)
        self._sums[bins] += np.add.reduceat(new, (bins * self._width - self.stop).clip(0))
        self.stop = stretch.stop

    def points(self) -> tuple[Array, Array]:
        """The iterations done by the end of each bin, and its mean errors: algorithms × bins."""
        ends = np.arange(self._width, self.stop + self._width, self._width).clip(0, self.stop)
        return ends, ratio(self._sums[: len(ends), :-1], self._sums[: len(ends), -1:]).T

    def mean(self, first: float, last: float) -> Array:
        """Each algorithm's mean error, between those shares of the iterations so far."""
        bins = -(-self.stop // self._width)
        start = int(first * bins)
        sums = self._sums[start : max(start + 1, round(last * bins))].sum(axis=0)
        return ratio(sums[:-1], sums[-1:])


@dataclass
class _Cell(Progress):
    """What is known of a cell under way, or of a single run."""

    watch: "Watch"
    name: str
    curves: dict[tuple[str, ...], Curves] = field(default_factory=dict)
    reached: dict[tuple[str, tuple[str, ...]], int] = field(default_factory=dict)

    def update(self, task: str, done: int, total: int) -> None:
        self.watch.update(task, done, total)

    def note(self, line: str) -> None:
        self.watch.note(line)

    def measured(self, stretch: Stretch) -> None:
        names = stretch.algorithms
        if (new := stretch.stop - self.reached.get((stretch.twin, names), 0)) <= 0:
            return
        self.reached[stretch.twin, names] = stretch.stop
        if not stretch.twin:
            self.curves.setdefault(names, Curves(len(names))).add(stretch)
        self.watch.count(new * len(names), stretch.is_earlier)

    def work_done(self) -> int:
        return sum(stop * len(names) for (_, names), stop in self.reached.items())


class Watch(Progress):
    """Passes all on to the caller's `Progress`, adds the outlook, and keeps the page fresh."""

    def __init__(
        self, progress: Progress, work: list[int], headline: Measure, page: WatchPage | None
    ) -> None:
        """`work` has each cell's iterations × algorithms, with those of its twins."""
        self._progress, self._work, self._headline = progress, list(work), headline
        self._page = page
        self._cells: dict[int, _Cell] = {}
        self._unfinished = sum(work)
        self._timed_work, self._timed_since = 0, 0.0
        self._tasks: dict[str, tuple[int, int]] = {}
        self._rows: list[tuple[str, str, str]] = []
        self._show_at, self._page_at = 0.0, time.monotonic() + _FIRST_PAGE_SECONDS
        self.may_stop_early = False

    def of_cell(self, number: int, values: dict[str, Any]) -> Progress:
        return self._cells.setdefault(number, _Cell(self, _named(values)))

    def expect(self, number: int, work: int) -> None:
        """Change the work that is expected of that cell."""
        self._unfinished += work - self._work[number]
        self._work[number] = work

    def finished(self, number: int, cell: dict[str, Any]) -> None:
        self._cells.pop(number, None)
        self.expect(number, 0)
        name = _named(cell["values"])
        if "summary" not in cell:
            self._rows.append((name, "", "diverged"))
        for algorithm, facts in cell.get("summary", {}).get("algorithms", {}).items():
            error = (
                "diverged"
                if facts["diverged"]
                else _as_text(facts[self._headline.name], self._headline)
            )
            self._rows.append((name, algorithm, error))

    def update(self, task: str, done: int, total: int) -> None:
        self._tasks[task] = done, total
        self._progress.update(task, done, total)
        self._refresh()

    def note(self, line: str) -> None:
        self._progress.note(line)

    def count(self, work: int, is_earlier: bool) -> None:
        """Count work done. Timing starts after the first stretch, to leave start-up out."""
        if self._timed_since and not is_earlier:
            self._timed_work += work
        elif not is_earlier:
            self._timed_since = time.monotonic()
        self._refresh()

    def close(self) -> None:
        self._progress.show(Outlook([], ""))
        if self._page and self._page.is_shown:
            self._write_page()

    def _refresh(self) -> None:
        now = time.monotonic()
        if now >= self._show_at and self._shown():
            self._progress.show(self._outlook())
            self._show_at = now + _SHOW_SECONDS
        if self._page and now >= self._page_at:
            self._write_page()
            self._page_at = now + max(_PAGE_SECONDS, self._page.seconds / _PAGE_SHARE)

    def _shown(self) -> _Cell | None:
        """The oldest cell that has errors."""
        return next((cell for cell in self._cells.values() if cell.curves), None)

    def _outlook(self) -> Outlook:
        cell = self._shown()
        standings = [
            standing
            for names, curves in (cell.curves.items() if cell else ())
            for standing in _standings(names, curves, self._headline)
        ]
        return Outlook(
            standings, self._time_left(), cell.name if cell else "", self._headline.subject
        )

    def _time_left(self) -> str:
        if not self._timed_work:
            return ""
        left = self._unfinished - sum(cell.work_done() for cell in self._cells.values())
        seconds = left * (time.monotonic() - self._timed_since) / self._timed_work
        return f"{'At most' if self.may_stop_early else 'About'} {duration(seconds)} left"

    def _write_page(self) -> None:
        assert self._page
        cell = self._shown()
        lines: dict[str, tuple[Array, Array]] = {}
        for names, curves in cell.curves.items() if cell else ():
            ends, errors = curves.points()
            shown = self._headline.stored(errors)
            lines |= {name: (ends, line) for name, line in zip(names, shown, strict=True)}
        if self._page.show(self._outlook(), self._tasks, lines, self._rows):
            self._progress.note(f"To watch in a browser, open {self._page.path}")


def _standings(names: tuple[str, ...], curves: Curves, headline: Measure) -> list[Standing]:
    """The error is that of the last tenth, and the trend compares it with the tenth before."""
    standings = []
    for name, now, before, curve in zip(
        names, curves.mean(0.9, 1), curves.mean(0.8, 0.9), curves.points()[1], strict=True
    ):
        change = float(decibels(now) - decibels(before))
        change = change if headline.is_error else float(now - before)
        way = "rising" if change > 0 else "falling"
        if np.isnan(change):
            trend = "–"
        elif not headline.is_error:
            trend = way if change else "level"
        elif is_settled(curve) and abs(change) < 1:
            trend = "level"
        elif headline.unit != "dB":
            trend = f"{way} {abs(10 ** (change / 10) - 1):.0%}"
        else:
            trend = f"{way} {abs(change):.2f} dB"
        error = _as_text(float(headline.stored(now)), headline)
        standings.append(Standing(name, error, trend))
    return standings


def _as_text(error: float | None, headline: Measure) -> str:
    return f"{headline.title} " * (not headline.unit) + headline.text(error, with_unit=True)


def _named(values: dict[str, Any]) -> str:
    return ", ".join(
        f"“{value}”" if key == "description" else f"{key} = {value}"
        for key, value in values.items()
    )


def duration(seconds: float) -> str:
    for length, unit in ((86400, "days"), (3600, "h"), (60, "min")):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{max(1, seconds):.0f} s"
