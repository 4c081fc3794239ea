"""One source, or the files of a pattern, as the parts of a recording."""

import glob
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import natural_order
from graphlms.readers.labels import as_label, counted, listed
from graphlms.readers.questions import Answers, Question, doubt
from graphlms.readers.recordings.checks import doubt_columns, doubt_nodes, find_markers
from graphlms.readers.recordings.series import Readings, read_series
from graphlms.readers.recordings.time_grid import Samples, on_steps, spread
from graphlms.readers.settings import TableSettings
from graphlms.readers.tables.times import untimed


def recording_fields(source: Any, settings: TableSettings, series: bool) -> dict[str, Any]:
    """The fields of a `Recording`, read from a source or a pattern of files."""
    is_pattern = (
        isinstance(source, str | os.PathLike) and "*" in str(source) and not os.path.exists(source)
    )
    if is_pattern:
        name, parts = str(source), _read_files(str(source), settings, series)
    else:
        parts = [read_series(source, settings, series)]
        name = parts[0].table.name
        doubt_columns(parts[0], settings)
    notes = list(dict.fromkeys(note for part in parts for note in part.table.notes))
    samples, timed = _samples(name, parts, settings), series and parts[0].times is not None
    times, values, moved = None, samples.values, False
    if timed:
        times, values, more, moved = on_steps(samples, settings)
        notes += more
    elif settings.time_step or settings.time_zone:
        raise InputError(f"{name}: time_step and time_zone have no effect without times")
    elif samples.nodes is not None:
        if len(set(zip(samples.times, samples.nodes, strict=True))) < len(samples.times):
            raise InputError(f"{name}: a node has two readings at one time")
        values = spread(samples)[1]
    _doubt_values(parts, _unrounded(samples) if settings.time_step else values, settings)
    if samples.nodes is not None and settings.use is None:
        doubt_nodes(name, samples.labels or (), np.bincount(samples.nodes), values, settings)
    notes = [f"read {counted(len(parts), 'file')}"] * is_pattern + notes
    return {
        "labels": samples.labels,
        "times": times,
        "values": values,
        "name": name,
        "notes": _described(name, values, samples.labels, notes),
        "rearranged": moved,
    }


def _read_files(pattern: str, settings: TableSettings, series: bool) -> list[Readings]:
    """A file with one column of readings is a node's, and is labelled by what the * stands for."""
    pieces = pattern.split("*")
    paths = glob.glob("*".join(map(glob.escape, pieces)))
    if not paths:
        raise InputError(f"{pattern}: no file fits this pattern")
    paths = [paths[at] for at in natural_order(paths)]
    try:
        parts = [read_series(Path(path), settings, series, alone=True) for path in paths]
    except Question as question:
        # A line's number would hold for every file.
        question.answers = {
            case: keys
            for case, keys in question.answers.items()
            if all(isinstance(line, str) for line in keys.get("skip", ()))
        }
        raise
    if len({part.times is None or part.times.dtype.kind for part in parts}) > 1:
        raise InputError(f"{pattern}: the files do not all have times of one kind")
    single = all(part.nodes is None and len(part.used) == 1 for part in parts)
    if single and len({part.labels for part in parts}) < max(len(parts), 2):
        stars = re.compile("(.*)".join(map(re.escape, pieces)))
        found = (stars.fullmatch(path) for path in paths)
        labels = [as_label(match[1]) if match else "" for match in found]
        return [replace(part, labels=(label,)) for part, label in zip(parts, labels, strict=True)]
    first = parts[0]
    if first.times is None:  # a column that counts may yet prove to be the time
        doubt_columns(first, settings)
    if any(part.labels is None or _overlap(first, part) for part in parts[1:]) or not first.labels:
        cause = "the files have the same columns, so each is a node, and one column its readings"
        raise replace(first.table, name=pattern).which("value", first.used, cause)
    for part in parts:
        doubt_columns(part, settings)
    return parts


def _overlap(first: Readings, other: Readings) -> bool:
    if other.nodes is not None or other.labels != first.labels:
        return False
    times, others = first.times, other.times
    return times is None or others is None or np.isin(others, times).mean() > 0.5


def _samples(name: str, parts: list[Readings], settings: TableSettings) -> Samples:
    first = parts[0]
    if len(parts) > 1 or first.nodes is not None:
        return _long_samples(name, parts, settings)
    keys = [first.table.key(column) for column in first.timing]
    answers = untimed(keys)
    if first.times is not None and first.times.dtype.kind == "f":
        answers["that column is a node, and no time"] = {"time": False}
    times = np.zeros(0) if first.times is None else first.times
    return Samples(name, times, first.values, None, first.labels, first.table.place, answers)


def _long_samples(name: str, parts: list[Readings], settings: TableSettings) -> Samples:
    """A row for each reading, with the nodes in natural order."""
    labels = _chosen(name, parts, settings)
    index = {label: node for node, label in enumerate(labels)}
    pieces = []
    for number, part in enumerate(parts):
        rows, width = part.values.shape
        own = np.array([index.get(label, -1) for label in part.labels or ()])
        row = np.repeat(np.arange(rows), width)
        piece = {"part": number, "row": row, "value": part.values.ravel()}
        piece["node"] = np.tile(own, rows) if part.nodes is None else own[part.nodes]
        pieces.append(
            pd.DataFrame(piece | ({} if part.times is None else {"time": part.times[row]}))
        )
    table = pd.concat(pieces, ignore_index=True)
    table = table[table.node >= 0]
    if "time" not in table:
        counts = np.bincount(table.node)
        if counts.min() != counts.max():
            raise InputError(
                f"{name}: node {labels[counts.argmax()]!r} has {counts.max():,} rows and "
                f"{labels[counts.argmin()]!r} has {counts.min():,}, and no time column pairs them"
            )
        table = table.assign(time=table.groupby("node").cumcount())

    def place(row: int) -> str:
        return parts[table.part.iat[row]].table.place(table.row.iat[row])

    times, values, nodes = (table[key].to_numpy() for key in ("time", ["value"], "node"))
    return Samples(name, times, values, nodes, tuple(labels), place, {})


def _chosen(name: str, parts: list[Readings], settings: TableSettings) -> list[str]:
    labels = list(dict.fromkeys(label for part in parts for label in part.labels or ()))
    use, ignore = (set(map(as_label, keys or ())) for keys in (settings.use, settings.ignore))
    wide = [part.table for part in parts if part.nodes is None]
    keys = (*(settings.use or ()), *(settings.ignore or ()))
    columns = {as_label(key) for key in keys if any(table.columns([key]) for table in wide)}
    use -= columns.difference(labels)
    if unknown := (use | ignore).difference(labels, columns):
        raise InputError(f"{name}: use or ignore names no node: {listed(sorted(unknown))}")
    kept = [label for label in labels if label in (use or [label]) and label not in ignore]
    if not kept:
        raise InputError(f"{name}: use and ignore leave no node")
    return [kept[at] for at in natural_order(kept)]


def _unrounded(samples: Samples) -> np.ndarray:
    """Each node's readings in turn, since an average would hide a marker."""
    if samples.nodes is None:
        return samples.values
    turns = pd.Series(samples.nodes).groupby(samples.nodes).cumcount().to_numpy()
    return spread(replace(samples, times=turns))[1]


def _doubt_values(parts: list[Readings], values: np.ndarray, settings: TableSettings) -> None:
    if settings.accept is True:
        return
    for value, column in find_markers(values).items():
        short = float(f"{value:.7g}")  # arrays are often saved in single precision
        number = int(value) if value.is_integer() and abs(value) < 1e15 else value
        number = short if np.float32(short) == value != short and abs(value) < 1e6 else number
        part = next(part for part in parts if (part.values == value).any())
        hits = part.values == value
        place = column if len(parts) == 1 and part.nodes is None else int(hits.any(axis=0).argmax())
        rest = values[:, column][values[:, column] != value]
        is_constant = not np.isfinite(rest).any()
        rest = values[values != value] if is_constant else rest
        cause = (
            f"{part.table.place(int(hits[:, place].argmax()), part.used[place])}: {number}, "
            f"in {counted(int(np.sum(values == value)), 'cell')}, is far from the other readings, "
            f"whose median is {np.nanmedian(rest):.6g}"
        )
        answers: Answers = {"it marks a missed sample": {"missing": [number]}}
        if is_constant and len(parts) == 1 and part.nodes is None:
            key = part.table.key(part.used[place])
            answers["the column, which never changes, is no node"] = {"ignore": [key]}
        doubt(settings, [f"value {number}"], cause, answers)


def _described(
    name: str, values: np.ndarray, labels: tuple[str, ...] | None, notes: list[str]
) -> tuple[str, ...]:
    missed = np.isnan(values).sum(axis=0)
    if missed.sum() == values.size:
        raise InputError(f"{name}: every reading is missing")
    counts = zip((*values.shape, int(missed.sum())), ("row", "column", "missing cell"), strict=True)
    notes = [f"{name}: {', '.join(counted(*count) for count in counts)}", *notes]
    if labels is None:
        notes.append("the columns have no labels, and are matched to the nodes by position")
    if len(empty := np.flatnonzero(missed == len(values))):
        notes.append(f"no readings at all in {listed(labels[c] if labels else c for c in empty)}")
    still = (np.fmin.reduce(values) == np.fmax.reduce(values)) & (len(values) - missed > 2)
    if still.any():
        which = listed(labels[c] if labels else c for c in np.flatnonzero(still))
        notes.append(f"the readings never change in {which}; ignore leaves out what is no node")
    return tuple(notes)
