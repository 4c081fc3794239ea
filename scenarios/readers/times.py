"""A column of times, and the even steps on which they lie."""

import re
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from graphlms.network.errors import InputError
from graphlms.scenarios.readers.numbers import is_number, read_numbers
from graphlms.scenarios.readers.tables import Table, is_blank

JITTER = 0.25  # of a step
SPARSEST = 20  # steps a row, beyond which a time is more likely mistyped than skipped

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_CLOCK = r"[0-9]+:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?"
_YEAR_FIRST = r"[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]|[0-9]{4}-[0-9]{2}$|[0-9]{8}T[0-9]"
_YEAR_LAST = r"([0-9]{1,2})([-/.])([0-9]{1,2})[-/.]([0-9]{4}|[0-9]{2})\b,?(.*)"
_MONTH_NAMED = rf"(?:[a-z]+,? )?(?:[0-9]{{1,2}}[-. ]*{_MONTH}|{_MONTH}[-. ]+[0-9]+).*[0-9]{{2}}"
_TIME = re.compile(f"{_YEAR_FIRST}|{_YEAR_LAST}|{_MONTH_NAMED}|{_CLOCK}$", re.I)
_COMPACT = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}


def is_time(cell: str) -> bool:
    return bool(_TIME.match(cell))


def read_times(
    table: Table, column: int, date_format: str | None = None, decimal: str | None = None
) -> np.ndarray:
    """datetime64, in UTC where an offset is given, or float64 for numbers and clock times."""
    cells = table.cells[column]
    if (blank := is_blank(cells)).any():
        raise table.error(int(blank.argmax()), "the time is empty", column)
    if cells.dtype.kind == "M":
        return _dates(cells, None)
    if cells.dtype.kind == "m":
        return cells.dt.total_seconds().to_numpy()
    if (repeated := cells.duplicated()).any():  # as in a long table: parse each time once
        distinct = replace(table, cells=table.cells[~repeated])
        return read_times(distinct, column, date_format, decimal)[pd.factorize(cells)[0]]
    text = cells.astype("str").str.strip()
    times: np.ndarray | None
    if date_format is not None:
        try:
            times = _dates(text, date_format)
        except (ValueError, re.error) as error:
            raise InputError(f"{table.name}: date_format = {date_format!r}: {error}") from None
    elif is_number(text.iloc[0]):
        times = _compact_dates(text)
        if times is None:
            times = read_numbers(table, [column], decimal)[:, 0]
    elif text.str.fullmatch(_CLOCK).all():
        seconds = text.where(text.str.count(":") == 2, text + ":00")
        times = pd.to_timedelta(seconds, errors="coerce").dt.total_seconds().to_numpy()
    elif re.match(_YEAR_LAST, text.iloc[0]):
        times = _day_or_month_first(table, column, text)
    else:
        times = _spelled_dates(text)
    if (wrong := ~np.isfinite(times)).any():
        cell = text.iloc[row := int(wrong.argmax())]
        fix = (
            f"in date_format = {date_format!r}" if date_format else "that is known; set date_format"
        )
        raise table.error(row, f"{cell[:60]!r} is not a time {fix}", column)
    return times


def _dates(cells: pd.Series, form: str | None) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):
        dates = pd.to_datetime(cells, format=form, errors="coerce", utc=True)
    return dates.dt.tz_localize(None).to_numpy("datetime64[us]", copy=True)


def _spelled_dates(text: pd.Series) -> np.ndarray:
    """ISO 8601, or else, more slowly, any spelling that leaves no doubt about the month."""
    dates = _dates(text, "ISO8601")
    # The lenient parser would read 2014-13-01 as the 13th of January.
    clear = text.str.match(rf"[0-9]{{4}}[-/.](?:0?[1-9]|1[0-2])[-/.]|{_MONTH_NAMED}", case=False)
    if (other := np.isnat(dates) & clear.to_numpy()).any():
        dates[other] = _dates(text[other], "mixed")
    return dates


def _compact_dates(text: pd.Series) -> np.ndarray | None:
    """20140131 and its kin, which as plain numbers would skip 69 steps to February."""
    digits = len(text.iloc[0])
    if digits not in _COMPACT or not text.str.fullmatch(f"(?:19|20)[0-9]{{{digits - 2}}}").all():
        return None
    dates = _dates(text, _COMPACT[digits])
    return None if np.isnat(dates).any() else dates


def _day_or_month_first(table: Table, column: int, text: pd.Series) -> np.ndarray:
    """01/02/2014 is read the one way that gives valid dates, or else unbroken steps."""
    first, mark, second, year, rest = (part for _, part in text.str.extract(_YEAR_LAST).items())
    if mark.iloc[0] == "-" and len(year.iloc[0]) == 2:
        raise table.error(0, f"{text.iloc[0]!r} may begin or end with the year; set date_format")
    year = year.mask(year.str.len() == 2, ("20" + year).where(year < "69", "19" + year))
    readings = {"day": _spelled_dates(year + "-" + second + "-" + first + rest)}
    if mark.iloc[0] != ".":
        readings["month"] = _spelled_dates(year + "-" + first + "-" + second + rest)
    valid = {lead: dates for lead, dates in readings.items() if not np.isnat(dates).any()}
    if len(valid) < 2 or (valid["day"] == valid["month"]).all():
        return min(readings.values(), key=lambda dates: np.isnat(dates).sum())
    unbroken = [lead for lead, dates in valid.items() if _is_unbroken(np.unique(dates))]
    same_order = np.argsort(valid["day"], stable=True) == np.argsort(valid["month"], stable=True)
    if len(unbroken) == 1 or (unbroken and same_order.all()):
        lead = min(unbroken, key=lambda lead: np.ptp(valid[lead]))
        table.notes.append(f"read the dates with the {lead} first; date_format overrides it")
        return valid[lead]
    row = int((valid["day"] != valid["month"]).argmax())
    cause = f"{text.iloc[row]!r} may begin with the day or the month"
    raise table.error(row, f'{cause}; set date_format, such as "%d/%m/%Y %H:%M"', column)


def _is_unbroken(times: np.ndarray) -> bool:
    return bool((abs(_strides(times) - 1) <= JITTER).all())


def _strides(times: np.ndarray) -> np.ndarray:
    """The intervals between sorted, distinct times, in steps of the usual interval."""
    intervals = np.diff(times)
    if not len(intervals):
        return np.empty(0)
    if times.dtype.kind == "M" and intervals.min() >= np.timedelta64(28, "D"):
        months = np.diff(times.astype("datetime64[M]"))
        intervals = months if months.astype(int).all() and len(set(intervals)) > 1 else intervals
    # The lower quartile is still one step when most rows are followed by a gap.
    lengths = intervals.astype(np.float64)
    short = np.quantile(lengths, 0.25, method="lower")
    return lengths / np.median(lengths[abs(lengths / short - 1) < 0.5])


def even_steps(times: np.ndarray, name: str) -> np.ndarray:
    """The step of each sorted, distinct time, from 0. A skipped time takes a step too."""
    strides = _strides(times)
    whole = np.maximum(np.rint(strides), 1)
    if (uneven := abs(strides - whole) > JITTER).any():
        at, cause = int(uneven.argmax()), "the times are not evenly spaced"
    elif whole.sum() > max(SPARSEST * len(times), 1000):
        at, cause = int(whole.argmax()), "nearly all the steps would be gaps"
    else:
        return np.concatenate([[0], np.cumsum(whole)]).astype(np.int64)
    raise InputError(
        f"{name}: {cause}: {show(times[at + 1])} is {strides[at]:,.6g} steps after "
        f"{show(times[at])}. Correct the times, or set gaps = false to take each row as one step"
    )


def fill_times(times: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The time of every step, with those in a gap spread evenly."""
    offsets = np.interp(np.arange(steps[-1] + 1), steps, (times - times[0]).astype(np.float64))
    if times.dtype.kind == "M":
        offsets = np.rint(offsets).astype("timedelta64[us]")
    filled = times[0] + offsets
    filled[steps] = times
    return filled


def show(time: np.generic) -> str:
    return str(pd.Timestamp(time)) if time.dtype.kind == "M" else f"{time:.15g}"
