"""The readings of a table or an array, as its rows stand."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from graphlms.network.errors import InputError
from graphlms.readers.labels import counted, listed, plain_ids
from graphlms.readers.questions import Answers, Question
from graphlms.readers.recordings import columns
from graphlms.readers.recordings.large import read_large
from graphlms.readers.settings import TableSettings
from graphlms.readers.tables import arrays, headers
from graphlms.readers.tables.files import check_idle, from_frame, read_table
from graphlms.readers.tables.numbers import is_text, read_numbers, unit_answer
from graphlms.readers.tables.roles import check_roles
from graphlms.readers.tables.table import Table, is_blank
from graphlms.readers.tables.times import read_times
from graphlms.readers.text import check_cells


@dataclass(frozen=True, eq=False)
class Readings:
    table: Table
    """The table that they stand in, with the notes on what was read."""
    timing: list[int]
    used: list[int]
    """The table's columns that give the times, and those that give the values."""
    times: np.ndarray | None
    values: np.ndarray
    labels: tuple[str, ...] | None
    nodes: np.ndarray | None = None
    """For a long table, which has one column of values: the place of each row's label."""


def read_series(
    source: Any, settings: TableSettings, series: bool, alone: bool = False
) -> Readings:
    """`alone` says that the source may be that of one node, whose column `value` names."""
    if isinstance(source, pd.DataFrame | pd.Series):
        frame = pd.DataFrame(source)
        table = from_frame(frame, "the DataFrame", settings)
        counts = isinstance(frame.columns, pd.RangeIndex) and frame.columns.start == 0
        if counts and not (settings.ignore or settings.use or settings.layout):
            settings = replace(settings, label=False)
    elif not isinstance(source, str | os.PathLike):
        array = source if sparse.issparse(source) else arrays.as_floats(source, "the array")
        table, settings = _from_arrays({"array": array}, "the array", settings)
    elif (path := Path(source)).suffix.lower() in arrays.ARRAY_FILES:
        table, settings = _from_arrays(arrays.read_arrays(path), str(path), settings)
    else:
        check_idle(path, settings, "channel")
        table = read_large(path, settings) or read_table(path, settings)
    if settings.layout == "transposed":
        table = headers.transposed(table, settings)
    return _from_table(headers.find_header(table, settings), settings, series, alone)


def _from_arrays(
    found: arrays.Arrays, name: str, settings: TableSettings
) -> tuple[Table, TableSettings]:
    """As a table, an array takes the same keys and gets the same checks as any other."""
    check_idle(name, settings, "header", "decimal", "sheet", "separator", "skip")
    key = arrays.choose(found, settings.key, lambda shape: sum(n > 1 for n in shape) > 1, name)
    array = found[key]
    if array.ndim == 3 and array.shape[2]:
        count, channel = array.shape[2], settings.channel or (array.shape[2] == 1)
        if not 1 <= channel <= count:
            answers = {f"it is channel {n + 1}": {"channel": n + 1} for n in range(min(count, 4))}
            cause = f"the shape is {array.shape}: rows × nodes × {counted(count, 'channel')}"
            raise Question(f"{name}: {cause}, of which one is read", answers)
        array = array[:, :, channel - 1]
    else:
        check_idle(name, settings, "channel")
    if array.ndim not in (1, 2) or 0 in array.shape:
        raise InputError(f"{name}: the shape is {array.shape}, not rows × nodes")
    check_cells(name, *(*array.shape, 1)[:2])
    values = arrays.as_floats(array.toarray() if sparse.issparse(array) else array, name)
    values = values.reshape(len(values), -1)
    values = values.T if settings.layout == "transposed" else values
    rows, width = values.shape
    labels = arrays.labels_beside(found, key, width, name, settings.label)
    if labels is None and arrays.labels_beside(found, key, rows, name, settings.label):
        turned: Answers = {"each row is a node": {"layout": "transposed"}}
        answers = turned | {"they label no nodes": {"label": False}}
        raise Question(f"{name}: there is a label for each row", answers)
    cells, time = pd.DataFrame(values, pd.RangeIndex(1, rows + 1)), settings.time or False
    names = [time.casefold()] if isinstance(time, str) else ["time", "times", "t"]
    times = None if settings.time is False else arrays.beside(found, key, names, rows)
    if times is not None and times.size == rows and (isinstance(time, str) or not time):
        cells[width], time = times.ravel(), names[0] if labels else width + 1
        labels = labels and [*labels, names[0]]
    long = settings.layout == "long" or settings.node is not None
    table = Table(name, cells, tuple(labels) if labels else None, settings=settings)
    return table, replace(settings, time=time, layout="long" if long else "wide")


def _from_table(table: Table, settings: TableSettings, series: bool, alone: bool) -> Readings:
    table.check_rows()
    table.check_complete()
    timing = columns.time_columns(table, settings)
    spent = timing + columns.index_column(table)
    others = [column for column in range(table.width) if column not in spent]
    if alone and settings.value is not None and settings.node is None:
        long, others = None, [table.column(settings.value, "value")]
    else:
        long = columns.long_columns(table, settings, others, timing)
    times = None
    if timing:
        table.notes.append(f"the times are in column {', '.join(map(table.title, timing))}")
        if series:
            times = read_times(table, timing, settings)
        elif long:  # the times only pair the rows, in the order in which they come
            times = table.cells.groupby(timing, sort=False).ngroup().to_numpy(np.float64)
    elif table.blank_rows:
        blank = counted(table.blank_rows, "blank row")
        table.notes.append(f"skipped {blank}; a step at which every sample was missed needs NaN")
    if long:
        check_roles(table, {"time": timing, "node": long[:1], "value": long[1:]})
        nodes, found = table.distinct_labels([long[0]])
        table.notes.append(f"a long table of {table.title(long[1])} by {table.title(long[0])}")
        values = _values(table, settings, [long[1]])
        return Readings(table, timing, [long[1]], times, values, tuple(found), nodes[0])
    if alone:  # `use` and `ignore` may name another file's columns, or a whole file's node
        kept = table.columns(settings.use or ()) or others
        others = [c for c in kept if c not in table.columns(settings.ignore or ())] or others
        settings = replace(settings, use=None, ignore=None)
    used = _node_columns(table, settings, others)
    named = table.names and settings.label is not False
    labels = tuple(plain_ids([(table.names or ())[c] for c in used])) if named else None
    if labels and len(set(labels)) < len(labels):
        twins = [c for c, label in zip(used, labels, strict=True) if labels.count(label) > 1]
        answers: Answers = {"they are no nodes": {"ignore": [table.key(c) for c in twins]}}
        answers["the columns stand in the order of the nodes"] = {"label": False}
        cause = f"more than one column is labelled {table.title(twins[0])}"
        raise Question(f"{table.name}: {cause}", answers)
    return Readings(table, timing, used, times, _values(table, settings, used), labels)


def _node_columns(table: Table, settings: TableSettings, used: list[int]) -> list[int]:
    names, ignored = table.names, table.columns(settings.ignore or (), "ignore")
    if settings.use is not None:
        used = table.columns(settings.use, "use")
    used = [column for column in used if column not in ignored]
    text = [column for column in used if is_text(table, column, settings.missing or ())]
    # Readings with a unit are asked about when they are read.
    text = [c for c in text if not unit_answer(str(table.cells[c].iat[0]))]
    if text and len(text) < len(used) and settings.use is None:
        shown = listed(map(table.key, text))
        table.notes.append(f"left out {counted(len(text), 'column')} of text: {shown}")
        used = [column for column in used if column not in text]
    for column in [column for column in used if names and not names[column]]:
        if is_blank(table.cells[column]).all():
            used.remove(column)
        elif settings.label is not False:
            cause = f"{table.name}: column {column + 1} has values but no label"
            raise Question(cause, {"it is no node": {"ignore": [column + 1]}})
    if not used:
        raise InputError(f"{table.name}: the table has no column of readings")
    return used


def _values(table: Table, settings: TableSettings, used: list[int]) -> np.ndarray:
    values = read_numbers(table, used, settings.decimal, settings.missing or (), advise=True)
    if (infinite := np.isinf(values)).any():
        row, place = np.argwhere(infinite)[0]
        cause = f"{table.place(row, used[place])}: the value is infinite"
        raise Question(cause, {"it marks a missed sample": {"missing": ["inf", "-inf"]}})
    return values
