"""What all figures share: the marks that tell series apart, and scales."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis

# The palette of Okabe and Ito without its yellow. Markers keep series apart in grey.
COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222")
MARKERS = "os^DvPX*"
DASHES = ("-", "--", "-.")
MOST_BANDS = 8
GREY, PALE = "#666666", "#cccccc"
NARROW, WIDE = 4.4, 7.2
"""The widths of figures in inches: for one column of a paper, and for both."""


def mark(series: int, variant: int | None = None) -> dict[str, Any]:
    """Seven colours and eight markers give 56 different pairs. Variants share their colour."""
    shape = series if variant is None else variant + series // len(COLORS)
    return {"color": COLORS[series % len(COLORS)], "marker": MARKERS[shape % len(MARKERS)]}


def dashes(variant: int | None) -> str:
    return DASHES[(variant or 0) % len(DASHES)]


def line(axes: Axes, x: Any, y: Any, series: int, variant: int | None = None) -> Artist:
    """Draw a curve with a few markers, staggered so that coinciding curves can all be seen."""
    known = np.flatnonzero(np.isfinite(np.asarray(y, float)))
    gap = max(1, len(known) // 6)
    marked = known[int(gap * ((0.3 + 0.38 * series + 0.17 * (variant or 0)) % 1)) :: gap]
    look: dict[str, Any] = mark(series, variant) | {"ls": dashes(variant)}
    return axes.plot(x, y, markevery=list(marked), mec="white", mew=0.4, **look)[0]


def bands(axes: Axes, ranges: Sequence[tuple[Any, Any, Any, int]]) -> None:
    """Intervals, each as x, low, high and its series. Wide ones must not set the scale."""
    if not 0 < len(ranges) <= MOST_BANDS:
        return
    bottom, top = axes.get_ylim()
    if axes.get_yscale() == "linear":
        bottom, top = bottom - 0.1 * (top - bottom), top + 0.1 * (top - bottom)
    alpha = 0.2 * len({series for *_, series in ranges}) / len(ranges)  # one colour piles up
    for x, low, high, series in ranges:
        ends = np.nan_to_num(low, nan=bottom).clip(bottom, top), np.clip(high, bottom, top)
        axes.fill_between(x, *ends, fc=mark(series)["color"], alpha=alpha)
    axes.set_ylim(*np.clip(axes.get_ylim(), bottom, top))


def fit_scale(axis: Axis, values: Any, unit: str | None = None) -> None:
    """Logarithmic where the values span much and none is zero; with SI prefixes given a unit."""
    values = np.asarray(values, float)
    values = values[np.isfinite(values)]
    if len(values) and 0 < 10 * values.min() < values.max():
        axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]
        if axis.get_data_interval()[1] < 100 * axis.get_minpos():
            axis.set_major_locator(ticker.LogLocator(subs=(1, 3)))
        axis.set_minor_locator(ticker.NullLocator())
        axis.set_major_formatter("{x:g}")
    else:
        axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    if unit is not None:
        axis.set_major_formatter(ticker.EngFormatter(unit))


def count_along(axis: Axis) -> None:
    axis.set_major_locator(ticker.MaxNLocator(5, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    axis.set_major_formatter("{x:,.0f}")


def short(text: str, most: int) -> str:
    """Make text printable, and cut it in the middle, since long names tend to differ at the end."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    keep = most * len(text) // max(1, breadth(text))
    return text if len(text) <= keep else f"{text[: keep // 2]}…{text[-((keep - 1) // 2) :]}"


def breadth(text: str) -> int:
    """East Asian letters take two places."""
    return sum(2 if letter >= "\u2e80" else 1 for letter in text)
