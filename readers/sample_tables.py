"""A table with a row for each sample: which columns are features, the target and the node."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphlms.agents.memory import Array
from graphlms.network.errors import InputError
from graphlms.readers.labels import counted, listed
from graphlms.readers.questions import Answers, Question, doubt
from graphlms.readers.recordings.checks import find_markers, looks_like_code
from graphlms.readers.sample_settings import LARGEST, NODE_COLUMNS, SampleFile, SampleSettings
from graphlms.readers.tables.numbers import is_missing, is_text, read_numbers
from graphlms.readers.tables.table import Table


def from_table(table: Table, settings: SampleSettings) -> SampleFile:
    table.check_rows()
    target, node = _target_column(table, settings), _node_column(table, settings)
    if target is not None and target == node:
        raise InputError(f"{table.name}: target and node name the same column")
    columns = _feature_columns(table, settings, taken=(target, node))
    features, targets, whole = _values(table, settings, columns, target)
    nodes = None
    if node is not None:
        (codes,), labels = table.distinct_labels([node])
        nodes = np.array(labels, object)[codes[whole]]
    names = [str(table.key(column)) for column in columns]
    return SampleFile(table.name, features, (len(names),), names, targets, nodes, (*table.notes,))


def _target_column(table: Table, settings: SampleSettings) -> int | None:
    if isinstance(settings.target, Path):
        raise InputError(f"{table.name}: `target` can be a file only beside an array of samples")
    if settings.target is not None:
        return table.column(settings.target, "target")
    if not settings.needs_target:
        return None
    keys = dict.fromkeys(map(table.key, (table.width - 1, 0)))
    answers: Answers = {f"it is the column {key!r}": {"target": key} for key in keys}
    raise Question(f"{table.name}: no `target` says which column is to be predicted", answers)


def _node_column(table: Table, settings: SampleSettings) -> int | None:
    if settings.node is not None:
        return table.column(settings.node, "node")
    column = table.column_like(settings.node_names)
    if column is None or column in table.columns([*(settings.ignore or ()), *(settings.use or ())]):
        return None
    table.notes.append(f"the column {table.title(column)} names each row's node")
    return column


def _feature_columns(table: Table, settings: SampleSettings, taken: tuple[Any, ...]) -> list[int]:
    left_out = [*taken, *table.columns(settings.ignore or (), "ignore")]
    chosen = table.columns(settings.use, "use") if settings.use else range(table.width)
    columns = [column for column in chosen if column not in left_out]
    if not settings.use:
        others = [column for column in columns if _is_no_feature(table, column, settings)]
        if others:
            titles = listed(table.key(column) for column in others)
            table.notes.append(f"left out text, dates and row numbers: {titles}")
        columns = [column for column in columns if column not in others]
        for column in table.columns_like(("id", "index", "row", "sampleid", *NODE_COLUMNS)):
            if column in columns:
                key = table.key(column)
                cause = f"{table.name}: the column {key!r} would be a feature"
                doubt(settings, [f"column {key}"], cause, {"it only labels": {"ignore": [key]}})
    if not columns:
        raise InputError(f"{table.name}: no column of numbers is left for the features")
    return columns


def _is_no_feature(table: Table, column: int, settings: SampleSettings) -> bool:
    name = table.names[column] if table.names else None
    is_index = column == 0 and name in ("", "Unnamed: 0")  # as pandas and R write it
    is_date = table.cells[column].dtype.kind in "Mm"
    return is_index or is_date or is_text(table, column, settings.missing or ())


def _values(
    table: Table, settings: SampleSettings, columns: list[int], target: int | None
) -> tuple[Array, Array | None, Array]:
    """The features and targets of the whole rows, and which rows those are."""
    has_classes, every = settings.has_classes, columns + [target] * (target is not None)
    numeric: Any = columns if has_classes else every
    numbers = read_numbers(table, numeric, settings.decimal, settings.missing or (), advise=True)
    for row, place in np.argwhere(abs(numbers) > LARGEST)[:1]:
        raise table.error(row, f"{numbers[row, place]:g} is too large to square", numeric[place])
    _doubt_codes(table, settings, numbers, numeric)
    gaps, targets = np.isnan(numbers), None if target is None or has_classes else numbers[:, -1]
    if has_classes and target is not None:
        targets = table.labels(target, required=False)
        absent = {label for label in set(targets) if is_missing(label) and label != "-"}
        absent |= set(map(str, settings.missing or ()))
        gaps = np.column_stack([gaps, pd.Series(targets).isin(absent)])
    whole = ~gaps.any(axis=1)
    if not whole.all():
        row, place = np.argwhere(gaps)[0]
        cause = f"{table.place(row, every[place])}: a value is missing"
        if not whole.any():
            raise InputError(f"{cause}, and no row is whole; `ignore` leaves a column out")
        rows = counted(int((~whole).sum()), "row")
        cause += f", and {rows} with gaps would be left out"
        answers: Answers = {"that column is to go": {"ignore": [table.key(every[place])]}}
        doubt(settings, ["gaps"], cause, answers if every[place] != target else {})
        table.notes.append(f"left out {rows} with gaps")
    features = np.ascontiguousarray(numbers[whole, : len(columns)])
    return features, None if targets is None else targets[whole], whole


def _doubt_codes(
    table: Table, settings: SampleSettings, numbers: Array, columns: list[int]
) -> None:
    """Features have scales of their own, so only a code such as −999 is suspect."""
    for value, place in find_markers(numbers).items() if numbers.size else ():
        if looks_like_code(value):
            number = int(value) if value.is_integer() and abs(value) < 1e15 else value
            cell = table.place(int((numbers[:, place] == value).argmax()), columns[place])
            answers: Answers = {"it marks a missing value": {"missing": [number]}}
            doubt(settings, [f"value {number}"], f"{cell}: {number} is far from the rest", answers)
