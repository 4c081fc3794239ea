"""Figures over a sweep's keys. A point is one setting: only the seeds are averaged over."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D

from graphlms.analysis.measures import diverged
from graphlms.analysis.report import drawing
from graphlms.analysis.report.drawing import GREY, dashes, mark, short
from graphlms.analysis.report.plots_costs import unsettled_key, with_intervals
from graphlms.analysis.report.sheet import Sheet
from graphlms.analysis.results.entries import Entry, spelled
from graphlms.analysis.results.replicates import Setting

MOST_LINES = 12
MOST_PANELS = 6
_MOST_TICKS = 12
_DIVERGED: dict[str, Any] = {"marker": "x", "ls": "", "mew": 1.3, "ms": 6}


@dataclass
class Grid:
    """The settings with one key along the columns, and the combinations of the others as rows."""

    key: str
    values: list[Any]
    other_keys: list[str]
    rows: list[str]
    cells: np.ndarray
    """rows × values: the settings' numbers, or −1 where partial results have none."""
    failures: dict[int, set[str] | None]
    """The algorithms that diverged in each setting, or None if all did."""
    entries: dict[tuple[str, int | None], Entry]

    @staticmethod
    def along(key: str, settings: Sequence[Setting], entries: Sequence[Entry]) -> "Grid":
        others = [other for other in settings[0].values if other != key]
        values = {spelled(setting.values[key]): setting.values[key] for setting in settings}
        if _are_numbers(list(values.values())):
            values = dict(sorted(values.items(), key=lambda item: item[1]))
        rows: dict[tuple[str, ...], dict[str, int]] = {}
        for setting in settings:
            row = tuple(spelled(setting.values[other]) for other in others)
            rows.setdefault(row, {})[spelled(setting.values[key])] = setting.number
        numbers = np.array([[row.get(value, -1) for value in values] for row in rows.values()])
        return Grid(
            key,
            list(values.values()),
            others,
            [", ".join(row) for row in rows],
            numbers,
            {s.number: set(diverged(s.summary)) if s.is_done else None for s in settings},
            {(entry.algorithm, entry.cell): entry for entry in entries},
        )

    @property
    def algorithms(self) -> list[str]:
        return list(dict.fromkeys(algorithm for algorithm, _ in self.entries))

    def diverged(self, algorithm: str | None = None) -> np.ndarray:
        """Where that algorithm diverged, or by default any: rows × values."""
        settings = [
            number
            for number, names in self.failures.items()
            if names is None or (algorithm in names if algorithm else names)
        ]
        return np.isin(self.cells, settings)

    def series(self, algorithm: str) -> int:
        return next(e.series for e in self.entries.values() if e.algorithm == algorithm)

    @property
    def any_entry(self) -> Entry:
        return next(iter(self.entries.values()))

    def line(self, algorithm: str, row: int) -> list[Entry | None]:
        return [self.entries.get((algorithm, cell)) for cell in self.cells[row].tolist()]


def curves_over_key(grid: Grid, sheet: Sheet) -> None:
    """With one key, a line for each algorithm. Else a panel for each, and a line for each row."""
    if len(grid.rows) == 1:
        axes = [sheet.chart("", "", drawing.WIDE, 3.0)]
        lines = [[(name, name, 0) for name in grid.algorithms[:MOST_LINES]]]
    else:
        names = grid.algorithms[:MOST_PANELS]
        axes = sheet.panels(names, 0.95, sharey=True)
        rows = np.linspace(0, len(grid.rows) - 1, min(len(grid.rows), MOST_LINES)).round()
        lines = [[(grid.rows[row], name, row) for row in map(int, rows)] for name in names]
    is_numeric = _are_numbers(grid.values)
    places = np.array(grid.values if is_numeric else range(len(grid.values)), float)
    keys: list[tuple[Artist, str]] = []
    for panel, content in zip(axes, lines, strict=True):
        keys = []
        for place, (label, name, row) in enumerate(content):
            variant = place if len(grid.rows) > 1 else None
            look, ls = mark(grid.series(name), variant), dashes(variant) if is_numeric else ":"
            handle = with_intervals(panel, places, grid.line(name, row), look, ls)
            if variant is not None:  # the key serves every panel, whatever its colour
                handle = Line2D([], [], ls=ls, marker=look["marker"], color=GREY)
            keys.append((handle, label))
            failed = places[grid.diverged(name)[row]]
            top = {"transform": panel.get_xaxis_transform(), "color": look["color"]}
            # Above the axes, where a cross cannot be read as a value.
            above = np.full(len(failed), 1.05)
            panel.plot(failed, above, clip_on=False, in_layout=len(failed) > 0, **top, **_DIVERGED)
        if grid.diverged().any():
            panel.set_title(panel.get_title(), pad=15)
        panel.set_xlabel(_keys([grid.key], 30))
        panel.grid(True)
        panel.margins(0.08)
        if is_numeric:
            drawing.fit_scale(panel.xaxis, places)
            if all(isinstance(value, int) for value in grid.values) and np.ptp(places) < 30:
                drawing.count_along(panel.xaxis)
        else:
            _name_ticks(panel.xaxis, [spelled(value) for value in grid.values], len(axes))
    axes[0].set_ylabel(grid.any_entry.headline.title)
    if grid.any_entry.headline.is_rough:
        drawing.fit_scale(axes[0].yaxis, [entry.error for entry in grid.entries.values()])
    keys += unsettled_key(grid.entries.values())
    if grid.diverged().any():
        keys.append((Line2D([], [], color="black", **_DIVERGED), "diverged"))
    sheet.legend(keys, _keys(grid.other_keys, 70) if len(grid.rows) > 1 else None)


def heat_maps(grid: Grid, sheet: Sheet) -> None:
    names, rows = grid.algorithms[:MOST_PANELS], range(len(grid.rows))
    errors = np.array(
        [[[e.error if e else np.nan for e in grid.line(n, row)] for row in rows] for n in names]
    )
    known = errors[np.isfinite(errors)]
    scale = Normalize(known.min(), known.max()) if len(known) else Normalize(0, 1)
    colors = colormaps[
        "viridis" if grid.any_entry.headline.better == "lower" else "viridis_r"
    ].with_extremes(bad="#eeeeee")
    axes = sheet.panels(names, 0.9, sharey=True)
    has_room = len(grid.values) * min(3, len(names)) <= 12 and len(grid.rows) <= 10
    style = ".1f" if grid.any_entry.headline.unit == "dB" else ".3g"
    for panel, name, table in zip(axes, names, errors, strict=True):
        image = panel.imshow(table, colors, scale, aspect="auto")
        panel.plot(*np.nonzero(grid.diverged(name))[::-1], color="black", **_DIVERGED)
        for row, column in np.argwhere(np.isfinite(table)):
            error, entry = table[row, column], grid.entries[name, grid.cells[row, column]]
            ink = "black" if sum(colors(scale(error))[:3]) > 1.35 else "white"
            if text := format(error, style) * has_room + "*" * entry.is_unsettled:
                panel.text(column, row, text, c=ink, ha="center", va="center", size=7)
        panel.set_xlabel(_keys([grid.key], 30))
        _name_ticks(panel.xaxis, [spelled(value) for value in grid.values], len(axes))
    _name_ticks(axes[0].yaxis, grid.rows, len(axes))
    axes[0].set_ylabel(_keys(grid.other_keys, 34))
    sheet.figure.colorbar(image, ax=axes, label=grid.any_entry.headline.title)


def _keys(keys: list[str], most: int) -> str:
    return short(", ".join(key.removeprefix("algorithm.*.") for key in keys), most)


def _are_numbers(values: list[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)


def _name_ticks(axis: Axis, names: list[str], panels: int) -> None:
    places = range(0, len(names), -(-len(names) // _MOST_TICKS))
    labels = [short(names[place], 20) for place in places]
    if panels == 1:  # there is room for a second line, and a third
        labels = [fill(short(names[place], 60), 22) for place in places]
    is_crowded = axis.axis_name == "x" and sum(map(len, labels)) > 20  # type: ignore[attr-defined]
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    axis.set_ticks(places, labels, **(slant if is_crowded else {}))
