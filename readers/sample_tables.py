"""A table with a row for each sample: which columns are features, the target and the node."""

from pathlib import Path

import numpy as np
import pandas as pd

from graphlms.agents.memory import Array
from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import natural_order
from graphlms.readers.labels import QUOTED_NUMBER, counted, keyword, listed
from graphlms.readers.questions import Answers, Question, doubt
from graphlms.readers.recordings.checks import find_markers, looks_like_code
from graphlms.readers.sample_settings import LARGEST, NODE_COLUMNS, SampleFile, SampleSettings
from graphlms.readers.tables import roles
from graphlms.readers.tables.numbers import (
    is_missing,
    is_text,
    read_numbers,
    unit_answer,
    with_flags,
)
from graphlms.readers.tables.table import Table
from graphlms.readers.text import check_cells


def from_table(table: Table, settings: SampleSettings) -> SampleFile:
    table.check_rows()
    target = _target_column(table, settings)
    encoded = table.columns(settings.categories or (), "categories")
    node = _node_column(table, settings, [target, *encoded])
    roles.check_roles(table, {"target": [target], "node": [node], "categories": encoded})
    codes, labels = table.distinct_labels([node]) if node is not None else ([None], [])
    free = table.unused([target, node, *encoded])
    if settings.use:
        free = [column for column in table.columns(settings.use, "use") if column in free]
    numeric = [] if settings.has_classes or target is None else [target]
    table = with_flags(table, free + numeric)
    columns = _numeric_columns(table, settings, free, codes[0])
    if not columns and not encoded:
        raise InputError(f"{table.name}: no column is left for the features")
    numbers = _numbers(table, settings, columns + numeric)
    if not settings.use:
        _doubt_ids(table, settings, columns, numbers)
    names, blocks = [str(table.key(column)) for column in columns], [numbers[:, : len(columns)]]
    gaps = dict(zip(columns + numeric, np.isnan(numbers).T, strict=True))
    for column in encoded:
        own, block, gaps[column] = _encoded(table, settings, column)
        names, blocks = names + own, [*blocks, block]
    targets = numbers[:, -1] if numeric else None
    if target is not None and settings.has_classes:
        targets, gaps[target] = _classes(table, settings, target)
    whole = _whole_rows(table, settings, gaps, target)
    return SampleFile(
        table.name,
        np.ascontiguousarray(np.hstack([block[whole] for block in blocks])),
        (len(names),),
        names,
        None if targets is None else targets[whole],
        None if node is None else np.array(labels, object)[codes[0]][whole],
        tuple(table.notes),
    )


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


def _node_column(table: Table, settings: SampleSettings, taken: list[int | None]) -> int | None:
    if settings.node is not None:
        return table.column(settings.node, "node")
    column = table.column_like(settings.node_names)
    named = table.columns([*(settings.ignore or ()), *(settings.use or ())])
    if column is None or column in (*taken, *named):
        return None
    table.notes.append(f"the column {table.title(column)} names each row's node")
    return column


def _numeric_columns(
    table: Table, settings: SampleSettings, free: list[int], nodes: Array | None
) -> list[int]:
    """The columns of numbers. The others must label the rows or describe the nodes."""
    index = [c for c in free[:1] if not settings.use and roles.is_index(table, c)]
    dates = [c for c in free if table.cells[c].dtype.kind in "Mm"]
    others = {*index, *dates, *(c for c in free if is_text(table, c, settings.missing or ()))}

    def first_unit(column: int) -> Answers:
        return unit_answer(str(table.cells[column].dropna().iat[0]))

    def of_node(column: int) -> bool:
        is_given = bool(settings.use or first_unit(column))
        return nodes is not None and not is_given and roles.describes(table, column, nodes)

    def uses(column: int) -> Answers:
        few = [c for c in sorted(others - {*index, *dates}) if not first_unit(c)]
        few = [c for c in few if 1 < table.cells[c].nunique() <= max(len(table.cells) / 2, 2)]
        if column not in few:
            return first_unit(column)
        keys = [table.key(c) for c in few]
        return {f"the words in {listed(keys)} are categories": {"categories": keys}}

    roles.account_for(table, set(range(table.width)) - others, of_node, uses)
    return [column for column in free if column not in others]


def _numbers(table: Table, settings: SampleSettings, columns: list[int]) -> Array:
    """Features have scales of their own, so only a code such as −999 is suspect."""
    numbers = read_numbers(table, columns, settings.decimal, settings.missing or (), advise=True)
    for row, place in np.argwhere(abs(numbers) > LARGEST)[:1]:
        raise table.error(row, f"{numbers[row, place]:g} is too large to square", columns[place])
    for value, place in find_markers(numbers).items() if numbers.size else ():
        if looks_like_code(value):
            number = int(value) if value.is_integer() and abs(value) < 1e15 else value
            cell = table.place(int((numbers[:, place] == value).argmax()), columns[place])
            answers: Answers = {"it marks a missing value": {"missing": [number]}}
            doubt(settings, [f"value {number}"], f"{cell}: {number} is far from the rest", answers)
    return numbers


def _doubt_ids(table: Table, settings: SampleSettings, columns: list[int], numbers: Array) -> None:
    """In a file that is sorted by its target, a row's number would give the target away."""
    rows = len(numbers)
    for column, values in zip(columns, numbers.T, strict=False):
        key, is_whole = table.key(column), not (values % 1 > 0).any()
        distinct = len(pd.unique(values)) if is_whole else 0
        counts = rows > 3 and (
            np.mean(np.diff(values) == 1) > 0.9 or np.ptp(values) + 1 == distinct == rows
        )
        if is_whole and counts:
            sign = "counts the rows"
        elif rows >= 12 and distinct >= (rows if rows < 100 else 0.9 * rows):
            sign = "has another whole number in nearly every row"
        elif is_whole and (roles.is_named_id(table, column) or keyword(key) in NODE_COLUMNS):
            sign = "is named as a label"
        else:
            continue
        cause = f"{table.name}: the column {key!r} would be a feature, but it {sign}"
        doubt(settings, [f"column {key}"], cause, {"it only labels": {"ignore": [key]}})


def _encoded(table: Table, settings: SampleSettings, column: int) -> tuple[list[str], Array, Array]:
    """The names of a column's categories, a feature for each, and the rows that have none."""
    (codes,), labels = table.distinct_labels([column], required=False)
    absent = set(map(str, settings.missing or ()))
    known = [at for at in natural_order(labels) if labels[at] not in absent]
    if len(known) < 2:
        raise InputError(f"{table.name}: the column {table.title(column)} has only one category")
    check_cells(f"{table.name}, column {table.title(column)}", len(codes), len(known))
    kept = known[settings.has_intercept :]  # all of them would add up to the intercept
    names = [f"{table.key(column)}={labels[at]}" for at in kept]
    return names, (codes[:, None] == kept).astype(np.float64), ~np.isin(codes, known)


def _classes(table: Table, settings: SampleSettings, column: int) -> tuple[Array, Array]:
    """Each row's class, and the rows that have none."""
    targets = table.labels(column, required=False)
    for label in filter(QUOTED_NUMBER.fullmatch, classes := pd.unique(targets)):
        row = int((targets == label).argmax())
        raise table.error(row, f"{label!r} is a number with a stray quote mark", column)
    absent = {label for label in classes if is_missing(label) and label != "-"}
    return targets, pd.Series(targets).isin(absent | {*map(str, settings.missing or ())}).to_numpy()


def _whole_rows(
    table: Table, settings: SampleSettings, gaps: dict[int, Array], target: int | None
) -> Array:
    every = np.column_stack(list(gaps.values()))
    if not (whole := np.asarray(~every.any(axis=1))).all():
        row, place = np.argwhere(every)[0]
        column = list(gaps)[place]
        cause = f"{table.place(row, column)}: a value is missing"
        is_feature = column not in (target, *table.columns(settings.categories or ()))
        answers: Answers = {"that column is to go": {"ignore": [table.key(column)]}}
        if not whole.any():
            raise Question(f"{cause}, and no row is whole", answers if is_feature else {})
        rows = counted(int((~whole).sum()), "row")
        cause += f", and {rows} with gaps would be left out"
        doubt(settings, ["gaps"], cause, answers if is_feature else {})
        table.notes.append(f"left out {rows} with gaps")
    return whole
