"""`watch.html`: a page that reloads itself from the disk, and so needs no server."""

import os
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from graphlms.agents.measure import Measure
from graphlms.agents.memory import Array
from graphlms.network.runtime.progress import Outlook

PAGE = "watch.html"
_BEACON = "watch.js"
"""Empty. The page loads it to learn whether the folder is still there."""
_MOST_ROWS = 200
_WIDTH, _HEIGHT = 640, 280
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000", "#888")
_DASHES = ("none", "6 3", "2 3")


class WatchPage:
    def __init__(self, folder: Path, out: Path, title: str, headline: Measure) -> None:
        """`out` is where the results will be."""
        self.path, self._title = folder / PAGE, title
        self._axis = headline.title
        self._out = quote(os.fsencode(os.path.relpath(out, folder)))
        self._is_new = True
        self.seconds = 0.0
        """What the last writing took."""

    @cached_property
    def _template(self) -> Any:
        from jinja2 import Environment, StrictUndefined

        templates = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
        return templates.from_string(Path(__file__).with_name(PAGE).read_text("utf-8"))

    def write(
        self,
        state: str,
        outlook: Outlook,
        tasks: dict[str, tuple[int, int]],
        lines: dict[str, tuple[Array, Array]],
        rows: list[tuple[str, str, str]],
    ) -> bool:
        """Returns whether this was the first time. A full disk is for the run itself to report."""
        template, began, was_new = self._template, time.perf_counter(), self._is_new
        html = template.render(
            title=self._title,
            state=state,
            written=time.time(),
            outlook=outlook,
            tasks=tasks,
            chart=_chart(lines),
            styles={name: _style(at) for at, name in enumerate(lines)},
            axis=self._axis,
            rows=rows[: -_MOST_ROWS - 1 : -1],
            out=self._out,
            beacon=_BEACON,
        )
        with suppress(OSError):
            draft = self.path.with_suffix(".draft")
            draft.write_text(html, "utf-8", errors="replace")
            draft.replace(self.path)
            self.path.with_name(_BEACON).touch()
            self._is_new = False
        self.seconds = time.perf_counter() - began
        return was_new and not self._is_new


def _style(at: int) -> dict[str, str]:
    dashes, colour = divmod(at, len(_COLOURS))
    return {"stroke": _COLOURS[colour], "stroke-dasharray": _DASHES[dashes % len(_DASHES)]}


def _chart(lines: dict[str, tuple[Array, Array]]) -> dict[str, Any] | None:
    """Matplotlib would take longer to draw it than the run may spend on being watched."""
    known = np.concatenate([np.empty(0), *(y[np.isfinite(y)] for _, y in lines.values())])
    if not len(known):
        return None
    end = max(x[-1] for x, _ in lines.values())
    margin = 0.05 * np.ptp(known) or 1.0
    low, high = known.min() - margin, known.max() + margin

    def down(values: Array) -> Array:
        return (high - values) / (high - low) * _HEIGHT

    paths = {}
    for name, (x, y) in lines.items():
        drawn = np.isfinite(y)
        moves = np.where(np.append(False, drawn[:-1]), "L", "M")[drawn]
        points = zip(moves, x[drawn] / end * _WIDTH, down(y[drawn]), strict=True)
        paths[name] = "".join(f"{move}{left:.1f} {top:.1f}" for move, left, top in points)
    return {
        "width": _WIDTH,
        "height": _HEIGHT,
        "paths": paths,
        "columns": [(at / end * _WIDTH, f"{at:,.0f}") for at in _ticks(0, end) if at % 1 == 0],
        "levels": [(down(at), f"{at:g}") for at in _ticks(low, high)],
    }


def _ticks(low: float, high: float) -> Array:
    power = 10 ** np.floor(np.log10((high - low) / 7))
    step = next(
        power * factor for factor in (1, 2, 5, 10) if (high - low) / (power * factor) <= 7.1
    )
    return np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step + 0.0
