"""Figures of what accuracy costs."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from graphlms.analysis.report.drawing import (
    COLORS,
    GREY,
    WIDE,
    bands,
    fit_scale,
    line,
    mark,
    short,
)
from graphlms.analysis.report.sheet import Sheet
from graphlms.analysis.results.entries import Entry, pareto_front, replicate_ranges

BYTE_KINDS = {
    "signal_bytes": "Shifted signals",
    "estimate_bytes": "Estimates",
    "other_bytes": "Other",
    "resent_bytes": "Resends",
    "header_bytes": "Headers",
    "ack_bytes": "Acknowledgements",
}
_HATCHES = ("", "////", "....", "xxxx", "\\\\\\\\", "||||")
_SPENDING = {
    "bytes": ("Bytes sent so far", "B"),
    "energy": ("Energy spent so far", "J"),
    "seconds": ("Seconds", None),
}
_MOST_NUMBERED = 15
_HOLLOW: dict[str, Any] = {"ls": "", "ms": 5.5, "mfc": "white", "mew": 1.0}


def bytes_by_kind(entries: Sequence[Entry], sheet: Sheet) -> None:
    axes = sheet.chart("Bytes in a run", "", height=max(1.6, 0.9 + 0.24 * len(entries)))
    places, left = np.arange(len(entries)), np.zeros(len(entries))
    keys: list[tuple[Artist, str]] = []
    for (key, label), color, hatch in zip(BYTE_KINDS.items(), COLORS, _HATCHES, strict=False):
        sizes = np.array([entry.value(key) for entry in entries])
        if sizes.any():
            bars = axes.barh(places, sizes, 0.7, left, fc=color, ec="white", lw=0, hatch=hatch)
            keys.append((bars[0], label))
            left = left + sizes
    axes.set_yticks(places, [short(entry.label, 20) for entry in entries])
    axes.set(ylim=(len(entries) - 0.4, -0.6), xlim=(0, 1.03 * left.max()))
    axes.grid(False, axis="y")
    axes.locator_params("x", nbins=4)
    axes.xaxis.set_major_formatter(EngFormatter("B"))
    sheet.legend(keys)


def error_against(spent: str, entries: Sequence[Entry], target: float | None, sheet: Sheet) -> None:
    """`spent` is `bytes`, `energy` or `seconds`."""
    (label, unit), keys = _SPENDING[spent], []
    axes = sheet.chart(label, entries[0].headline, *(() if unit else (WIDE, 3.4)))
    for entry in entries:
        if entry.curve[spent].max() > 0:
            window = max(1, len(entry.curve) // 10) if entry.headline.is_rough else 1
            errors = entry.curve["error"].rolling(window).mean().where(entry.curve[spent] > 0)
            keys.append((line(axes, entry.curve[spent], errors, *entry.look), entry.label))
    totals = np.array([entry.curve[spent].max() for entry in entries])
    fit_scale(axes.xaxis, totals[totals > 0], unit)
    if entries[0].headline.is_rough:
        fit_scale(axes.yaxis, np.concatenate([curve.get_ydata() for curve in axes.lines]))
    else:
        bands(axes, replicate_ranges([e for e in entries if e.curve[spent].max() > 0], spent))
    if target is not None:
        keys.append((axes.axhline(target, color=GREY, ls=":", lw=0.9), "target"))
    sheet.legend(keys)


def pareto(groups: dict[str, list[Entry]], sheet: Sheet) -> None:
    """A mark for each group, all of one algorithm. A sweep's points on the front are numbered."""
    entries = [entry for group in groups.values() for entry in group]
    size = (WIDE, 3.4) if len(entries) > len(groups) else ()
    axes, keys = sheet.chart("Bytes in a run", entries[0].headline, *size), []
    for label, group in groups.items():
        costs = np.array([entry.value("total_bytes") for entry in group])
        if np.isfinite(costs).any():
            keys.append((with_intervals(axes, costs, group, mark(*group[0].look), ls=""), label))
    front = pareto_front(entries)
    cells = {(entry.value("total_bytes"), entry.error): entry.cell for entry in front}
    costs = np.array([entry.value("total_bytes") for entry in entries])
    corners = np.array([*cells, (np.nanmax(costs), front[-1].error)]).T
    (steps,) = axes.plot(*corners, drawstyle="steps-post", c=GREY, lw=0.9, zorder=1)
    steps.set(marker="o", ms=10, mfc="none", mew=0.7, markevery=slice(-1))
    keys += [(steps, "Pareto front"), *unsettled_key(entries)]
    if len(cells) <= _MOST_NUMBERED:
        for place, cell in cells.items():
            if cell is not None:
                axes.annotate(
                    str(cell), place, (-5, -4), textcoords="offset points", ha="right", va="top"
                )
    axes.margins(0.09)
    fit_scale(axes.xaxis, costs, "B")
    if entries[0].headline.is_rough:
        fit_scale(axes.yaxis, [entry.error for entry in entries])
    sheet.legend(keys)


def with_intervals(
    axes: Axes, places: np.ndarray, entries: Sequence[Entry | None], look: dict[str, Any], ls: str
) -> Artist:
    """Each entry's error with a bar for its interval, hollow if unsettled. None leaves a gap."""
    errors, low, high = np.array(
        [(entry.error, *entry.interval) if entry else [np.nan] * 3 for entry in entries]
    ).T
    # An interval without a lower end reaches below any axis: its bar goes up only.
    axes.vlines(places, np.where(np.isnan(low), errors, low), high, color=look["color"], lw=0.9)
    (points,) = axes.plot(places, errors, ls=ls, ms=6, mec="white", mew=0.4, **look)
    if (moving := np.array([bool(entry and entry.is_unsettled) for entry in entries])).any():
        axes.plot(places[moving], errors[moving], **look, **_HOLLOW)
    return points


def unsettled_key(entries: Iterable[Entry]) -> list[tuple[Artist, str]]:
    key = Line2D([], [], color="black", marker="o", **_HOLLOW), "hollow: not settled"
    return [key] if any(entry.is_unsettled for entry in entries) else []
