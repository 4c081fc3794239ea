"""The column of times in a trace or a table of movements, as seconds."""

import re

import numpy as np

from graphlms.network.graphs.steps import DIGITS
from graphlms.readers.labels import name_parts
from graphlms.readers.questions import Answers, Question
from graphlms.readers.settings import TableSettings, TimedSettings
from graphlms.readers.tables.table import Table
from graphlms.readers.tables.times import is_clock, read_times

SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "d": 86400.0}
BRIEF_UNITS = ("s", "ms", "us")
SPELLINGS = {
    "ns": ("ns", "nsec", "nanoseconds"),
    "us": ("us", "µs", "μs", "usec", "microseconds"),
    "ms": ("ms", "msec", "millis", "milliseconds"),
    "s": ("s", "sec", "secs", "second", "seconds"),
    "min": ("min", "minute", "minutes"),
    "h": ("h", "hour", "hours"),
    "d": ("d", "day", "days"),
}


def with_units(*stems: str) -> tuple[str, ...]:
    """The names, and each with any unit behind it."""
    return *stems, *(stem + unit for stem in stems for of in SPELLINGS.values() for unit in of)


TIME_NAMES = (
    *with_units("time", "timestamp"),
    "t",
    "datetime",
    "date",
    "seconds",
    "minutes",
    "hours",
)


def unit_named(word: str) -> str | None:
    return next((unit for unit, words in SPELLINGS.items() if word.lower() in words), None)


def unit_in(title: str) -> str | None:
    """The unit that ends a column's name, as in "time_ms", "timeMs" or "RTT (ms)"."""
    return unit_named("".join(name_parts(re.sub(r"[(\[]", " ", title))[-1:]))


def unit_of(table: Table, column: int) -> str | None:
    """The unit in a column's cells, or else in its name."""
    return unit_named(table.units.get(column, "")) or unit_in(str(table.key(column)))


def time_columns(table: Table, settings: TimedSettings, free: list[int]) -> list[int]:
    """The columns that `time` names, or the `free` one named as a time, behind that of its date."""
    if settings.time is not None:
        keys = settings.time if isinstance(settings.time, tuple) else [settings.time]
        return [table.column(key, "time") for key in keys if key is not False]
    found = [column for column in table.columns_like(TIME_NAMES) if column in free]
    dates = [column for column in table.columns_like(["date"]) if column in found[1:]]
    is_split = dates and is_clock(str(table.cells[found[0]].iat[0]).strip())
    return [dates[0], found[0]] if is_split else found[:1]


def read_seconds(
    table: Table, columns: list[int], settings: TimedSettings, like: int | None = None
) -> np.ndarray:
    """Dates count from 1970. Numbers without a unit have that of the column `like`."""
    how = TableSettings(date_format=settings.date_format, decimal=settings.decimal)
    try:
        times = read_times(table, columns, how)
    except Question as question:
        answers = {case: keys for case, keys in question.answers.items() if "time" not in keys}
        raise Question(question.cause, answers) from None
    if times.dtype.kind != "f":
        return times.astype(np.int64) / 1e6
    column, title = columns[0], str(table.key(columns[0]))
    unit = unit_named(table.units.get(column, ""))
    if like is None:
        unit = unit or settings.time_unit or unit_in(title)
    else:
        unit = unit or unit_in(title) or settings.time_unit or unit_of(table, like)
    if unit is None and (abs(times).max() > 1e11 or re.search(r"[(\[]", title)):
        cause = f"{table.place(0, column)}: the unit of times such as {times[0]:.15g} is not clear"
        raise Question(cause, units("time_unit", (*BRIEF_UNITS, "ns")))
    is_dated = "date" in title.lower() or (times != times.round(3)).any()
    if unit is None and is_dated and 25_000 < times.min() <= times.max() < 60_000:
        cause = f"{table.place(0, column)}: {times[0]:.15g} may be a spreadsheet's count of days"
        raise Question(cause, units("time_unit", ("d", "s")))
    return np.round(times * SECONDS["d"], 3) if unit == "d" else times * SECONDS[unit or "s"]


def units(key: str, likely: tuple[str, ...] = BRIEF_UNITS) -> Answers:
    return {f"they are in {SPELLINGS[unit][-1]}": {key: unit} for unit in likely}


def since(start: float, seconds: np.ndarray) -> np.ndarray:
    return np.round(seconds - start, DIGITS)


def usual_gap(seconds: np.ndarray) -> float:
    """The median gap between distinct times, or 1 s if there is only one."""
    gaps = np.sort(np.diff(np.unique(seconds)))
    return round(float(gaps[(len(gaps) - 1) // 2]), DIGITS) if len(gaps) else 1.0
