"""`watch.html`: a page that reloads itself from the disk, and so needs no server."""

import json
import os
import threading
import time
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import numpy as np

from graphlms.agents.measure import Measure
from graphlms.agents.memory import Array
from graphlms.analysis.results.folder import Workspace
from graphlms.network.runtime.progress import Outlook
from graphlms.study.watch_status import Status, ending

PAGE = "watch.html"
_HEARTBEAT = "watch.js"
"""A script that the page loads again and again. A killed run can say nothing, but this stops."""
_HEARTBEAT_SECONDS = 1.0
_MOST_ROWS = 200
_WIDTH, _HEIGHT = 640, 280
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000", "#888")
_DASHES = ("none", "6 3", "2 3")


class WatchPage:
    """The page of one run, from its start until its results are published or it has failed."""

    def __init__(self, workspace: Workspace, title: str, headline: Measure) -> None:
        self.workspace, self.path = workspace, workspace.path / PAGE
        self._title, self._axis = title, headline.title
        self._figures: dict[str, Any] = {}
        self._written, self._is_new = 0.0, True
        self._has_ended = threading.Event()
        self._heart = threading.Thread(target=self._keep_beating, daemon=True)
        self.seconds = 0.0
        """What the last writing took."""

    def __enter__(self) -> Self:
        if self.path.exists():  # it still says how an earlier attempt ended
            self._write(Status("Starting"))
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._has_ended.set()
        if self._heart.is_alive():
            self._heart.join()
        # A success takes the page away with the workspace, and the browser finds the results.
        is_as_planned = not error and self.workspace.published == self.workspace.out
        if self.is_shown and not is_as_planned and self._write(ending(error, self.workspace)):
            self.workspace.kept += [PAGE, _HEARTBEAT]

    @property
    def is_shown(self) -> bool:
        return bool(self._written)

    def show(
        self,
        outlook: Outlook,
        tasks: dict[str, tuple[int, int]],
        lines: dict[str, tuple[Array, Array]],
        rows: list[tuple[str, str, str]],
    ) -> bool:
        """Show the run as it stands. Returns whether this was the first time."""
        _, began = self._template, time.perf_counter()  # loading it is no cost of a writing
        self._figures = {
            "outlook": outlook,
            "tasks": tasks,
            "chart": _chart(lines),
            "styles": {name: _style(at) for at, name in enumerate(lines)},
            "rows": rows[: -_MOST_ROWS - 1 : -1],
        }
        is_first = self._write(Status("Running", outlook.time_left)) and self._is_new
        self._is_new &= not is_first
        self.seconds = time.perf_counter() - began
        return is_first

    def announce(self, task: str) -> None:
        """Say what the run does after its iterations."""
        if self.is_shown:
            self._write(Status(task))

    @cached_property
    def _template(self) -> Any:
        from jinja2 import Environment, StrictUndefined

        templates = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
        return templates.from_string(Path(__file__).with_name(PAGE).read_text("utf-8"))

    def _write(self, status: Status) -> bool:
        """Returns whether that worked. A full disk is for the run itself to report."""
        workspace, now = self.workspace, time.time()
        html = self._template.render(
            self._figures,
            title=self._title,
            status=status,
            has_ended=self._has_ended.is_set(),
            written=now,
            axis=self._axis,
            out=quote(os.fsencode(os.path.relpath(workspace.out, workspace.path))),
            heartbeat=_HEARTBEAT,
        )
        if not _replace(self.path, html):
            return False
        self._written = now
        if not self._heart.is_alive():
            self._beat()
            if not self._has_ended.is_set():
                self._heart.start()
        return True

    def _keep_beating(self) -> None:
        while not self._has_ended.wait(_HEARTBEAT_SECONDS):
            self._beat()

    def _beat(self) -> None:
        beat = {"time": time.time(), "written": self._written}
        _replace(self.path.with_name(_HEARTBEAT), f"heard({json.dumps(beat)});")


def _replace(path: Path, text: str) -> bool:
    draft = path.with_name(f"{path.name}.draft")
    try:
        draft.write_text(text, "utf-8", errors="replace")
        draft.replace(path)
    except OSError:
        return False
    return True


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
