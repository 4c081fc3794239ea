"""Figures over the iterations: error, trust and predictions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from matplotlib.lines import Line2D

from graphlms.analysis.report import drawing
from graphlms.analysis.report.drawing import GREY, WIDE, count_along, line, mark
from graphlms.analysis.report.sheet import Sheet
from graphlms.analysis.results.entries import Entry, replicate_ranges, rows_of
from graphlms.analysis.results.result import Result
from graphlms.analysis.results.statistics import ratio

Periods = dict[int, tuple[str, float, float | None]]
"""Each fault's kind, start and stop, by its number."""

PREDICTED_ROWS = 120
_MOST_MEASUREMENTS = 300
_MOST_NAMED_FAULTS = 8
_MEDIAN = "by_run.median"
_TRUST_TITLES = {
    "same_trusted": "Within a cluster",
    "cross_trusted": "Across clusters",
    "dishonest_trusted": "From a liar",
}


def error_curves(entries: Sequence[Entry], sheet: Sheet) -> None:
    """The curves alone, for entries that come from several runs."""
    axes = sheet.chart("Iteration", entries[0].headline, WIDE, 3.4)
    keys = _errors(axes, entries)
    drawing.bands(axes, replicate_ranges(entries, "iteration"))
    sheet.legend(keys)


def deviation_curves(result: Result, entries: Sequence[Entry], sheet: Sheet) -> None:
    """The paper's Fig. 1."""
    axes = sheet.chart("Iteration", entries[0].headline, WIDE, 3.6)
    keys = _errors(axes, entries)
    ranges = []
    for entry in entries:
        band = rows_of(result.curves, entry.algorithm, "iteration", "low", "high")
        band = _evenly(band.dropna(subset="high"))
        ranges.append((band["iteration"], band["low"], band["high"], entry.series))
        if "theory" in (curve := entry.curve) and curve["theory"].notna().any():
            # Dark and on top, since a good prediction lies on its measured curve.
            axes.plot(curve["iteration"], curve["theory"], "--", color="black", lw=0.8, zorder=3)
    drawing.bands(axes, ranges)
    survivors = {e: e.curve[["iteration", "survivors"]] for e in entries if "survivors" in e.curve}
    keys += _beside(axes, survivors, ":", "survivors alone")
    medians = {
        entry: _evenly(rows_of(result.curves, entry.algorithm, "iteration", _MEDIAN).dropna())
        for entry in entries
        if entry.is_uneven and _MEDIAN in result.curves
    }
    keys += _beside(axes, medians, "-.", "median run")
    if any("theory" in e.curve and e.curve["theory"].notna().any() for e in entries):
        keys.append((Line2D([], [], ls="--", color="black", lw=0.8), "theory"))
    _shade_faults(axes, result.summary)
    sheet.legend(keys)


def _beside(axes: Axes, curves: dict[Entry, pd.DataFrame], dashes: str, label: str) -> list[Any]:
    """Thin lines in the entries' colours, with one key for all."""
    known = {entry: points for entry, points in curves.items() if points.iloc[:, 1].count()}
    for entry, points in known.items():
        axes.plot(*points.to_numpy(float).T, ls=dashes, lw=1.1, c=mark(entry.series)["color"])
    return [(Line2D([], [], ls=dashes, lw=1.1, c="black"), label)] * bool(known)


def error_against_baseline(result: Result, entries: Sequence[Entry], sheet: Sheet) -> None:
    above, below = sheet.grid(2, 1, (WIDE, 4.4), sharex=True)
    keys, curve = _errors(above, entries), entries[0].curve
    dotted: dict[str, Any] = {"color": "black", "ls": ":"}
    keys.append((above.plot(curve["iteration"], curve["baseline"], **dotted)[0], "baseline"))
    shares = [ratio(entry.curve["error"], entry.curve["baseline"]) for entry in entries]
    for entry, share in zip(entries, shares, strict=True):
        line(below, curve["iteration"], share, entry.series)
    if "alone" in curve:
        dashed: dict[str, Any] = {"color": GREY, "ls": "--", "lw": 1.0}
        is_shared = all(entry.curve["alone"].equals(curve["alone"]) for entry in entries)
        label = "alone" if is_shared else "the first one alone"
        keys.append((above.plot(curve["iteration"], curve["alone"], **dashed)[0], label))
        shares.append(ratio(curve["alone"], curve["baseline"]))
        below.plot(curve["iteration"], shares[-1], **dashed)
    drawing.fit_scale(below.yaxis, shares)
    below.axhline(1, **dotted)
    above.set(ylabel="Mean squared error")
    below.set(xlabel="Iteration (row of the recording)", ylabel="Error ÷ baseline's")
    for axes in (above, below):
        axes.grid(True)
        scored = axes.axvline(result.summary["score_from"], color=GREY, lw=0.8, ls="-.")
        _shade_faults(axes, result.summary, named=axes is above)
    sheet.legend([*keys, (scored, "scored from here")])


def trust_columns(result: Result) -> list[str]:
    return [column for column in _TRUST_TITLES if result.trust[column].notna().any()]


def trust_curves(result: Result, entries: Sequence[Entry], sheet: Sheet) -> None:
    columns = trust_columns(result)
    titles = _TRUST_TITLES
    if "cluster" not in result.nodes:
        titles = titles | {"same_trusted": "From an honest node" if len(columns) > 1 else ""}
    shape = 0.9 if len(columns) == 3 else 0.68
    grid = sheet.panels([titles[column] for column in columns], shape, sharey=True)
    keys = {}
    for axes, column in zip(grid, columns, strict=True):
        for entry in entries:
            if entry.facts["total_bytes"] is not None:  # the centralised bound has no links
                trust = _evenly(rows_of(result.trust, entry.algorithm))
                keys[entry.label] = line(
                    axes, trust["iteration"], 100 * trust[column], entry.series
                )
        end = result.summary["iterations"]
        axes.set(xlabel="Iteration", xlim=(-0.03 * end, 1.05 * end), ylim=(-4, 104))
        axes.grid(True)
        count_along(axes.xaxis)
        _shade_faults(axes, result.summary, named=False)
    grid[0].set_ylabel("Links trusted (%)")
    sheet.legend([(handle, label) for label, handle in keys.items()])


def predictions(result: Result, algorithm: str, series: int, sheet: Sheet) -> None:
    """Draw predictions at the best, the median and the worst node, so none is cherry-picked."""
    nodes, arrays = rows_of(result.nodes, algorithm), result.arrays
    errors = nodes["mse"].to_numpy(float)
    ranked = errors.argsort(kind="stable")[: np.isfinite(errors).sum()]
    chosen = {ranked[-1]: "worst", ranked[0]: "best", ranked[len(ranked) // 2]: "median"}
    grid = sheet.grid(len(chosen), 1, (WIDE, 0.3 + 1.45 * len(chosen)))
    readings = arrays["readings"]
    times = arrays.get("times", np.arange(len(readings)))
    for axes, node in zip(grid, sorted(chosen, key=errors.__getitem__), strict=True):
        stop = np.flatnonzero(~np.isnan(readings[:, node]))[-1] + 1
        rows = slice(max(result.summary["score_from"], stop - PREDICTED_ROWS), stop)
        looks: list[tuple[str, str, dict[str, Any]]] = [
            ("reading", "readings", {"color": "black", "ls": "", "marker": ".", "ms": 4.5}),
            ("baseline", "baseline", {"color": GREY, "ls": ":", "lw": 0.9}),
            (algorithm, f"{algorithm}/predictions", {"color": mark(series)["color"]}),
        ]
        keys = [
            (axes.plot(times[rows], arrays[key][rows, node], **look)[0], label)
            for label, key, look in looks
        ]
        label = drawing.short(str(arrays["labels"][node]), 40)
        axes.set_title(f"Node {label} ({chosen[node]})", loc="left")
        if times.dtype.kind == "M":
            _name_period(axes, times[rows])
        axes.grid(True)
    grid[-1].set_xlabel("Time" if "times" in arrays else "Row")
    sheet.legend(keys)


def is_shaded(fault: dict[str, Any], iterations: int) -> bool:
    """A fault that lasts the whole run would only tint the figure, and one with `periods` has no
    one place among the iterations."""
    is_partial = fault["start"] > 0 or (fault["stop"] or iterations) < iterations
    return is_partial and "periods" not in fault


def _name_period(axes: Axes, times: np.ndarray) -> None:
    """Title the axes with their dates. Matplotlib's label gives only that of the last tick."""
    locator = axes.xaxis.get_major_locator()
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, show_offset=False))
    first, last = np.datetime_as_string(times[[0, -1]], "D")
    axes.set_title(first if first == last else f"{first} to {last}", loc="right", color=GREY)


def _errors(axes: Axes, entries: Sequence[Entry]) -> list[Any]:
    count_along(axes.xaxis)
    axes.margins(x=0.01)
    if entries[0].headline.is_rough:
        drawing.fit_scale(axes.yaxis, np.concatenate([entry.curve["error"] for entry in entries]))
    return [
        (line(axes, entry.curve["iteration"], entry.curve["error"], *entry.look), entry.label)
        for entry in entries
    ]


def _shade_faults(axes: Axes, summary: dict[str, Any], *, named: bool = True) -> None:
    end = summary["iterations"]
    shaded = {
        index: (fault["kind"], fault["start"], fault["stop"])
        for index, fault in enumerate(summary["faults"])
        if is_shaded(fault, end)
    }
    shade(axes, shaded, end, named=named)


def shade(axes: Axes, shaded: Periods, end: float, *, named: bool = True) -> None:
    for place, (index, (kind, start, stop)) in enumerate(shaded.items()):
        stop = min(stop or end, end)
        axes.axvspan(start, stop, fc=(0, 0, 0, 0.07), ec=(0, 0, 0, 0.25), lw=0.5, zorder=0)
        if named and len(shaded) <= _MOST_NAMED_FAULTS:
            is_late = start > 0.85 * end
            axes.text(
                stop if is_late else start,
                0.985 - 0.055 * (place % 4),
                f" {index}: {drawing.short(kind, 16)} ",
                transform=axes.get_xaxis_transform(),
                ha="right" if is_late else "left",
                va="top",
                fontsize=7.5,
                in_layout=False,
            )


def _evenly(rows: pd.DataFrame) -> pd.DataFrame:
    count = min(len(rows), _MOST_MEASUREMENTS)
    return rows.iloc[np.linspace(0, len(rows) - 1, count).round().astype(int)]
