"""Which columns of a recording hold its times, nodes and readings."""

import re

import numpy as np
import pandas as pd

from graphlms.network.errors import InputError
from graphlms.readers.labels import NODE_NAMES, keyword
from graphlms.readers.questions import Answers, Question
from graphlms.readers.settings import TableSettings
from graphlms.readers.tables.headers import TIME_NAME
from graphlms.readers.tables.numbers import is_text
from graphlms.readers.tables.table import Table, is_blank
from graphlms.readers.tables.times import CALENDAR, compact_dates, is_clock, is_time, untimed

VALUE_NAMES = ("value", "values", "reading", "measurement", "val", "signal")
LONG_NAMES = (*NODE_NAMES, "variable")

# A node may be called by these, so they mean time only if the numbers under them do.
_STEP_NAMES = ("timestep", "step", "iteration", "epoch", "sample", "seconds", "t", "index")


def time_columns(table: Table, settings: TableSettings) -> list[int]:
    """The columns that together tell the time, from the coarsest to the finest."""
    if settings.time is False:
        return []
    if settings.time is not None and settings.time is not True:
        given = settings.time if isinstance(settings.time, tuple) else [settings.time]
        return [table.column(column, "time") for column in given]
    ignored = table.columns(settings.ignore or ())
    first = [*table.rows(1)[0], *[""] * table.width]
    names = [keyword(name) for name in table.names or [""] * table.width]
    free = [column for column in range(table.width) if column not in ignored]
    found = [c for c in free if is_time(first[c]) or TIME_NAME.fullmatch(names[c])]
    head = table.cells.head(200)
    if not found and len(head) > 5:
        digits = {c: head[c].astype("str") for c in free if re.fullmatch("[0-9]{8,}", first[c])}
        found = [c for c, text in digits.items() if compact_dates(text.fillna("")) is not None]
    calendar = [column for column in table.columns_like(CALENDAR) if column in free]
    clocks = [column for column in found if is_clock(first[column])]
    days = [column for column in found if column not in clocks]
    if len(days) == len(clocks) == 1:
        return days + clocks
    if not days and [names[column] for column in calendar[:2]] == ["year", "month"]:
        return [column for column in calendar if column not in clocks] + clocks[:1]
    hours = [column for column in calendar if names[column] in CALENDAR[3:]]
    if len(found) == len(days) == 1 and hours and names[hours[0]] == "hour":
        timed = head[days[0]].astype("str").str.removesuffix(" 00:00:00").str.contains(":").any()
        return days if timed else days + hours
    steps = [c for c in table.columns_like(_STEP_NAMES) if c in free and _runs_on(table.cells[c])]
    found = found or steps[:1] or calendar
    if len(found) > 1:
        keys = [table.key(column) for column in found]
        answers: Answers = {f"{key!r} alone is the time": {"time": key} for key in keys}
        answers["they tell it together"] = {"time": keys}
        raise Question(f"{table.name}: several columns could be the time", answers)
    return found or index_column(table) or [0] * bool(settings.time)


def index_column(table: Table) -> list[int]:
    """The first column, if it is the unnamed index that pandas and R write."""
    unnamed = table.names and re.fullmatch("#?|Unnamed: 0", table.names[0])
    return [0] if unnamed and not is_text(table, 0) and not is_blank(table.cells[0]).all() else []


def _runs_on(cells: pd.Series) -> bool:
    """Whether numbers move as a time does: one way, or else shuffled but evenly spread."""
    values = pd.to_numeric(cells.astype("str").str.replace(",", "."), errors="coerce").dropna()
    distinct, counts = np.unique(values, return_counts=True)
    moves, strides = np.sign(np.diff(values)), np.diff(distinct)
    if len(distinct) < 4:  # too few to judge by, unless each comes as often as the others
        return len(set(counts)) == 1 and bool(counts[0] <= 4 or moves.min() == 0 < moves.max())
    onward = abs(moves.sum()) / np.count_nonzero(moves)
    even = np.isclose(strides, strides.min()).mean() >= 0.8
    alike = (counts == np.median(counts)).mean() >= 0.8
    return bool(onward == 1 or (onward >= 0.8 and (even or len(moves) > 30)) or (even and alike))


def long_columns(
    table: Table, settings: TableSettings, others: list[int], timing: list[int]
) -> tuple[int, int] | None:
    """The columns of the labels and of the readings if the table is long, and else None."""
    asked = settings.layout == "long" or settings.node is not None or settings.value is not None
    if settings.layout in ("wide", "transposed"):
        if asked:
            raise InputError(f"{table.name}: node and value have no effect with this layout")
        return None
    values = [] if settings.value is None else [table.column(settings.value, "value")]
    repeats = bool(timing) and bool(table.cells[timing].duplicated().any())
    likely = [column for column in table.columns_like(LONG_NAMES) if column in others]
    if len(others) == 2 and (asked or repeats or (timing and not table.names)):
        likely += [column for column in others if is_text(table, column)]
    if len(others) == 2 and asked:
        likely += [c for c in others if c not in (values or table.columns_like(VALUE_NAMES))]
    # A column that numbers the rows is no column of nodes.
    nodes = [c for c in likely if table.cells[c].duplicated().any()] or likely * asked
    if settings.node is not None:
        nodes = [table.column(settings.node, "node")]
    if not nodes:
        if asked or repeats:
            _ask_for_nodes(table, others, timing, insist=asked)
        return None
    numeric = [c for c in others if c != nodes[0] and not is_text(table, c)]
    values = values or [c for c in table.columns_like(VALUE_NAMES) if c in numeric] or numeric
    if len(values) != 1 and (asked or repeats):
        cause = f"this long table has {'several columns' if values else 'no column'} of readings"
        raise table.which("value", values, cause)
    return (nodes[0], values[0]) if len(values) == 1 else None


def _ask_for_nodes(table: Table, others: list[int], timing: list[int], insist: bool) -> None:
    """Where times repeat, a column with few values that tells the rows apart may hold the nodes."""
    sizes = table.cells[others].nunique().sort_values(kind="stable")
    few = [c for c, size in sizes.items() if 1 < 2 * size <= len(table.cells)][:8]
    crowded = timing and table.cells[timing].duplicated().mean() > 0.3
    nodes = [c for c in few if crowded and not table.cells[[*timing, c]].duplicated().any()]
    answers: Answers = {}
    for column in [column for column in nodes if sizes[column] > 11 and not insist]:
        keys = [table.key(part) for part in (*timing, column)]
        if (numbers := pd.to_numeric(table.cells[column], errors="coerce")).isin(range(25)).all():
            answers[f"{keys[-1]!r} is the hour"] = {"time": keys}
        elif numbers.isin(range(sizes[column] + 1)).all():  # such as the half hours of a day
            answers |= untimed(keys)
    for key in map(table.key, nodes or others[:8] * insist):
        answers[f"{key!r} holds the nodes"] = {"node": key}
    if answers:
        cause = "the times repeat, as in a long table with a row for each node and time"
        raise Question(f"{table.name}: {cause}", answers)
