"""The column of times in a trace or a table of movements, as seconds."""

import re

import numpy as np

from graphlms.network.graphs.steps import DIGITS
from graphlms.readers.questions import Answers, Question
from graphlms.readers.settings import TableSettings, TimedSettings
from graphlms.readers.tables.table import Table
from graphlms.readers.tables.times import read_times

SECONDS = {"us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "d": 86400.0}
BRIEF_UNITS = ("s", "ms", "us")
_SPELLINGS = {
    "us": ("us", "µs", "μs", "usec", "microseconds"),
    "ms": ("ms", "msec", "millis", "milliseconds"),
    "s": ("s", "sec", "secs", "second", "seconds"),
    "min": ("min", "minute", "minutes"),
    "h": ("h", "hour", "hours"),
    "d": ("d", "day", "days"),
}
TIME_NAMES = (
    *("time", "t", "datetime", "timestamp", "date"),
    *(stem + unit for stem in ("time", "timestamp") for of in _SPELLINGS.values() for unit in of),
    *("seconds", "minutes", "hours"),
)


def unit_in(title: str) -> str | None:
    """The unit that ends a column's name, as in "time_ms" or "RTT (ms)"."""
    last = "".join(re.findall(r"[^\W_]+", title.lower())[-1:])
    return next((unit for unit, words in _SPELLINGS.items() if last in words), None)


def read_seconds(table: Table, column: int, settings: TimedSettings) -> np.ndarray:
    """Dates count from 1970."""
    how = TableSettings(date_format=settings.date_format, decimal=settings.decimal)
    try:
        times = read_times(table, [column], how)
    except Question as question:
        answers = {case: keys for case, keys in question.answers.items() if "time" not in keys}
        raise Question(question.cause, answers) from None
    if times.dtype.kind != "f":
        return times.astype(np.int64) / 1e6
    title = table.names[column] if table.names else ""
    unit = settings.time_unit or unit_in(title)
    if unit is None and (abs(times).max() > 1e11 or re.search(r"[(\[]", title)):
        cause = f"{table.place(0, column)}: the unit of times such as {times[0]:.15g} is not clear"
        raise Question(cause, units("time_unit"))
    is_dated = "date" in title.lower() or (times != times.round(3)).any()
    if unit is None and is_dated and 25_000 < times.min() <= times.max() < 60_000:
        cause = f"{table.place(0, column)}: {times[0]:.15g} may be a spreadsheet's count of days"
        raise Question(cause, units("time_unit", ("d", "s")))
    return np.round(times * SECONDS["d"], 3) if unit == "d" else times * SECONDS[unit or "s"]


def units(key: str, likely: tuple[str, ...] = BRIEF_UNITS) -> Answers:
    return {f"they are in {_SPELLINGS[unit][-1]}": {key: unit} for unit in likely}


def since(start: float, seconds: np.ndarray) -> np.ndarray:
    return np.round(seconds - start, DIGITS)


def usual_gap(seconds: np.ndarray) -> float:
    """The median gap between distinct times, or 1 s if there is only one."""
    gaps = np.sort(np.diff(np.unique(seconds)))
    return round(float(gaps[(len(gaps) - 1) // 2]), DIGITS) if len(gaps) else 1.0
