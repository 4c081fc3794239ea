"""Recorded signals: a row a time step, a column a node."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import Graph
from graphlms.readers.labels import check_match, counted, is_numbering, listed, respelled
from graphlms.readers.questions import asking, with_tried_answers
from graphlms.readers.settings import TableSettings
from graphlms.readers.text import is_stored


@dataclass(frozen=True, kw_only=True)
class RecordingFiles(TableSettings):
    input: Path | None = None
    """A recording. It needs one of `output`, `forecast` and `hidden`."""
    output: Path | None = None
    """The recording of y. Both are used as given."""


@dataclass(frozen=True, eq=False)
class Recording:
    labels: tuple[str, ...] | None
    """The columns' labels, in the source's order; None if it has none."""
    times: np.ndarray | None
    """The rows' times: datetime64, or float64."""
    values: np.ndarray
    """Rows × columns, float64, in time order. NaN is a missed sample, or a skipped time."""
    name: str
    notes: tuple[str, ...] = ()
    """What was read, in lines for the user. The first sums it up."""
    rearranged: bool = False
    """Rows were sorted or inserted, so they no longer stand as in the source."""

    def on(self, graph: Graph) -> np.ndarray:
        """Rows × nodes, in the graph's order: by label, and by position only if there are none."""
        if self.labels is not None:
            labels = respelled(self.labels, graph.labels)
            check_match(labels, graph.labels, self.name, "column")
            column = {label: place for place, label in enumerate(labels)}
            return self.values[:, [column[label] for label in graph.labels]]
        rows, columns = self.values.shape
        if columns != graph.nodes:
            hint = '; if each row is a node, set layout = "transposed"' * (rows == graph.nodes)
            raise InputError(
                f"{self.name}: {counted(columns, 'column')} without labels, "
                f"but the graph has {counted(graph.nodes, 'node')}{hint}"
            )
        if graph.reordered and not is_numbering(graph.labels):
            raise InputError(
                f"{self.name}: the columns have no labels, and may follow either the order in "
                f"which the graph lists its nodes or their sorted order "
                f"({listed(graph.labels)}). Label the columns, with a header or a DataFrame"
            )
        return self.values


def read_recording(source: Any, settings: TableSettings, *, series: bool = True) -> Recording:
    """Read a recording from the path of a file, a pattern of paths, an array or a DataFrame.

    Without `series`, the rows are independent signals: they keep their order and get no gaps.
    """
    from graphlms.readers.recordings.files import recording_fields

    # A program that hands over a bare array has done its own reading.
    if isinstance(source, np.ndarray) or is_stored(source):
        settings = replace(settings, accept=True)
    with asking("data", settings):
        return with_tried_answers(
            lambda keys: Recording(**recording_fields(source, keys, series)),
            settings,
            lambda read: read.notes[0].removeprefix(f"{read.name}: "),
        )


def same_times(a: Recording, b: Recording) -> tuple[Recording, Recording]:
    """Both recordings cut to their common times or, lacking times, checked for equal length."""
    both = f"{a.name} and {b.name}"
    if a.times is None or b.times is None:
        if any(one.rearranged for one in (a, b)):
            raise InputError(
                f"{both}: only one has times, and they are out of order or have gaps, "
                "so the rows cannot be paired. Give both a time column"
            )
        if len(a.values) != len(b.values):
            raise InputError(
                f"{both}: {len(a.values):,} rows against {len(b.values):,}, "
                "and no times in both to pair them by"
            )
        times = b.times if a.times is None else a.times
        return replace(a, times=times), replace(b, times=times)
    if a.times.dtype.kind != b.times.dtype.kind:
        raise InputError(f"{both}: the times are dates in one and numbers in the other")
    ticks = [(times - a.times[0]).astype(np.float64) for times in (a.times, b.times)]
    slack = min((np.diff(own).min() for own in ticks if len(own) > 1), default=0) / 4
    start, stop = max(own[0] for own in ticks) - slack, min(own[-1] for own in ticks) + slack
    in_a, in_b = ((start <= own) & (own <= stop) for own in ticks)
    if not in_a.any() or not in_b.any():
        raise InputError(f"{both} have no time in common")
    if in_a.sum() != in_b.sum() or (abs(ticks[0][in_a] - ticks[1][in_b]) > slack).any():
        raise InputError(f"{both} are not sampled at the same times")
    return _cut(a, in_a, b.name), _cut(b, in_b, a.name)


def _cut(recording: Recording, rows: np.ndarray, other: str) -> Recording:
    if rows.all():
        return recording
    assert recording.times is not None
    note = f"left out {counted(int(np.sum(~rows)), 'row')} beyond the times of {other}"
    return replace(
        recording,
        times=recording.times[rows],
        values=recording.values[rows],
        notes=(*recording.notes, note),
    )


def read_recordings(data: RecordingFiles, objects: Mapping[str, Any]) -> dict[str, Recording]:
    """The input, and the output if there is one, cut to the times that they share."""
    recordings = {
        key: read_recording(objects.get(key, path), data)
        for key in ("input", "output")
        if (path := getattr(data, key))
    }
    if "output" in recordings:
        recordings["input"], recordings["output"] = same_times(*recordings.values())
    return recordings
