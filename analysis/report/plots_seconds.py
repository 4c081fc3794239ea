"""Figures of the network's own time."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from graphlms.analysis.report.drawing import COLORS, GREY, PALE, WIDE, fit_scale, line, mark, short
from graphlms.analysis.report.plots_costs import error_against
from graphlms.analysis.report.plots_time import Periods, shade
from graphlms.analysis.report.sheet import Sheet
from graphlms.analysis.results.entries import Entry

_USES = {
    "Computing": (COLORS[0], ""),
    "Sending": (COLORS[1], "////"),
    "Waiting": (COLORS[2], "...."),
    "Idle or down": (PALE, ""),
}


def error(entries: Sequence[Entry], target: float | None, faults: Periods, sheet: Sheet) -> None:
    error_against("seconds", entries, target, sheet)
    (axes,), end = sheet.axes, max(entry.value("seconds") for entry in entries)
    left, _ = axes.set_xlim(axes.get_xlim())
    shown = {at: (kind, max(start, left), stop) for at, (kind, start, stop) in faults.items()}
    shade(axes, shown, end)


def over_seconds(column: str, label: str, entries: Sequence[Entry], sheet: Sheet) -> None:
    axes = sheet.chart("Seconds", label)
    keys = [(line(axes, e.curve["seconds"], e.curve[column], *e.look), e.label) for e in entries]
    fit_scale(axes.xaxis, [entry.value("seconds") for entry in entries])
    axes.set_ylim(np.array([-0.03, 1.05]) * max(1, *(e.curve[column].max() for e in entries)))
    sheet.legend(keys)


def time_spent(shares: pd.DataFrame, sheet: Sheet) -> None:
    """`shares` has a row for each algorithm, and a column for each use of the time."""
    axes = sheet.chart("Share of the run", "", height=max(1.6, 0.9 + 0.24 * len(shares)))
    places, left = np.arange(len(shares)), np.zeros(len(shares))
    keys: list[tuple[Artist, str]] = []
    for use, (color, hatch) in _USES.items():
        if (widths := shares[use].to_numpy()).any():
            bars = axes.barh(places, widths, 0.7, left, fc=color, ec="white", lw=0, hatch=hatch)
            keys.append((bars[0], use))
            left = left + widths
    _name_rows(axes, list(shares.index))
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    sheet.legend(keys)


def held_up(seconds: dict[Entry, pd.Series], sheet: Sheet) -> None:
    """Each algorithm's series has the seconds by the nodes' labels."""
    grid = sheet.panels([entry.label for entry in seconds], 0.7)
    for axes, (entry, by_node) in zip(grid, seconds.items(), strict=True):
        axes.barh(range(len(by_node)), by_node, 0.7, fc=mark(entry.series)["color"])
        _name_rows(axes, list(by_node.index))
        axes.set_xlabel("Seconds that a listener waited")
    grid[0].set_ylabel("Node")


def messages(trace: pd.DataFrame, labels: list[str], sheet: Sheet) -> None:
    """A row for each of the labels, and a line from row to row for each message."""
    axes = sheet.chart("Seconds", "Node", WIDE, min(5, 1.4 + 0.22 * len(labels)))
    rows = {label: row for row, label in enumerate(labels)}
    keys: list[tuple[Artist, str]] = []
    has_come, is_late = trace["arrived_s"].notna(), trace["fate"] == "late"
    for name, some, color, ls in (
        ("on time", trace[has_come & ~is_late], COLORS[0], "-"),
        ("late", trace[is_late], COLORS[1], "--"),
    ):
        if len(some):
            times = some[["sent_s", "arrived_s"]].to_numpy().T
            ends = [some[end].map(rows) for end in ("sender", "receiver")]
            lines = axes.plot(times, ends, c=color, ls=ls, lw=0.8, marker=">", ms=4, markevery=[1])
            keys.append((lines[0], name))
    for (fate, lost), marker in zip(trace[~has_come].groupby("fate"), "x+1_", strict=False):
        (crosses,) = axes.plot(lost["sent_s"], lost["sender"].map(rows), marker, color=GREY)
        keys.append((crosses, str(fate).replace("_", " ")))
    _name_rows(axes, labels)
    axes.grid(True, axis="y")
    sheet.legend(keys)


def _name_rows(axes: Axes, labels: list[str]) -> None:
    axes.set_yticks(range(len(labels)), [short(label, 20) for label in labels])
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.grid(False, axis="y")
