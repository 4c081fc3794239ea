"""What a figure is drawn on: a new Matplotlib figure, or the axes that a user gave."""

import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from graphlms.agents.measure import Measure
from graphlms.analysis.report.drawing import NARROW, WIDE, breadth, short
from graphlms.network.errors import InputError

Keys = Sequence[tuple[Artist, str]]


class Sheet:
    """A figure calls one of `chart`, `panels` and `grid` for its axes. Sizes are in inches."""

    figure: Figure
    axes: list[Axes]

    def chart(
        self, xlabel: str, ylabel: str | Measure, width: float = NARROW, height: float = 2.9
    ) -> Axes:
        (axes,) = self.grid(1, 1, (width, height))
        axes.set(xlabel=xlabel, ylabel=ylabel if isinstance(ylabel, str) else ylabel.title)
        if isinstance(ylabel, Measure) and ylabel.unit == "%":
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(True)
        return axes

    def panels(self, titles: Sequence[str], shape: float = 1.0, **shared: Any) -> list[Axes]:
        """A titled panel each, three to a row. `shape` is a panel's height over its width."""
        columns = 2 if len(titles) == 4 else min(3, len(titles))
        rows, width = math.ceil(len(titles) / columns), NARROW if columns == 1 else WIDE
        size = width, rows * (min(width / columns * shape, 3.2) + 0.4)
        for axes, title in zip(
            self.grid(len(titles), columns, size, **shared), titles, strict=True
        ):
            axes.set_title(short(title, 26))
        return self.axes

    def grid(
        self, count: int, columns: int, size: tuple[float, float], **shared: Any
    ) -> list[Axes]:
        self.figure = _ShownFigure(size)
        return self._fill(
            self.figure.add_gridspec(math.ceil(count / columns), columns), count, shared
        )

    def legend(self, keys: Keys, title: str | None = None) -> None:
        """Put a legend below the figure, which grows for it."""
        if not keys:
            return
        figure, room = self.figure, self.figure.get_figwidth() - 0.1
        labels = [short(label, int(room * 10)) for _, label in keys]
        most = max(1, int(room / (0.062 * max(map(breadth, labels)) + 0.5)))
        rows = math.ceil(len(labels) / most)
        handles, columns = [handle for handle, _ in keys], math.ceil(len(labels) / rows)
        figure.legend(handles, labels, loc="outside lower center", ncols=columns, title=title)
        figure.set_figheight(figure.get_figheight() + 0.18 * rows + (0.3 if title else 0.1))

    def _fill(self, places: Any, count: int, shared: dict[str, Any]) -> list[Axes]:
        grid = list(places.subplots(squeeze=False, **shared).flat)
        for spare in grid[count:]:
            spare.remove()
        self.axes = grid[:count]
        return self.axes


class GivenAxes(Sheet):
    """Draws on a user's axes: one for each panel, or one whose place the panels share."""

    def __init__(self, given: Axes | Sequence[Axes]) -> None:
        self.axes = list(np.ravel(np.array(given, object)))
        if not self.axes or not all(isinstance(axes, Axes) for axes in self.axes):
            raise InputError(f"ax: should be Matplotlib axes, or a list of them, not {given!r}")
        figure = self.axes[0].get_figure(root=True)
        assert figure
        self.figure = figure

    def grid(
        self, count: int, columns: int, size: tuple[float, float], **shared: Any
    ) -> list[Axes]:
        if len(self.axes) == count:
            return self.axes
        place = self.axes[0].get_subplotspec()
        if len(self.axes) > 1 or place is None:
            raise InputError(f"ax: this figure takes {count} axes, not {len(self.axes)}")
        self.axes[0].remove()
        return self._fill(place.subgridspec(math.ceil(count / columns), columns), count, shared)

    def legend(self, keys: Keys, title: str | None = None) -> None:
        if keys:
            labels = [short(label, 40) for _, label in keys]
            self.axes[0].legend([handle for handle, _ in keys], labels, title=title)


class _ShownFigure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows a plain figure only once pyplot has drawn something."""
        file = io.BytesIO()
        self.savefig(file, format="png", dpi=110)
        return file.getvalue()
