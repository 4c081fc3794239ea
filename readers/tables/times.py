"""Columns of dates, clock times or numbers as times."""

import re
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from graphlms.readers.labels import keyword
from graphlms.readers.questions import Answers, Question
from graphlms.readers.settings import Column, TableSettings
from graphlms.readers.tables.numbers import is_number, read_numbers, unit_answer
from graphlms.readers.tables.table import Table, is_blank
from graphlms.readers.text import reading

JITTER = 0.25  # of a step
CALENDAR = ("year", "month", "day", "hour", "minute", "second")

_DAY = np.timedelta64(1, "D")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_CLOCK = (
    r"[0-9]+(?:[:h][0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?|\.[0-9]{2}\.[0-9]{2})(?: ?[AaPp][Mm])?"
)
_YEAR_FIRST = r"[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]|[0-9]{4}-[0-9]{2}$|[0-9]{8}[T ][0-9]"
_YEAR_LAST = r"([0-9]{1,2})([-/.])([0-9]{1,2})[-/.]([0-9]{4}|[0-9]{2})\b,?(.*)"
_MONTH_NAMED = rf"(?:[a-z]+,? )?(?:[0-9]{{1,2}}[-. ]*{_MONTH}|{_MONTH}[-. ]+[0-9]+).*[0-9]{{2}}"
_TIME = re.compile(f"{_YEAR_FIRST}|{_YEAR_LAST}|{_MONTH_NAMED}|{_CLOCK}$", re.I)
_COMPACT = {6: "%Y%m", 7: "%Y%j", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_RESPELLINGS = {
    r"( [0-9]{1,2})h([0-9]{2})$": r"\1:\2",
    r"([ T][0-9]{1,2})\.([0-9]{2})\.([0-9]{2})$": r"\1:\2:\3",
    # The lenient parser gives UTC+01:00 the sign that it has in POSIX, which is the other one.
    r" ?\(?(?:UTC|GMT) ?([-+])([0-9])(:[0-9]{2})?\)?$": r"\g<1>0\2\3",
    r" ?\(?(?:UTC|GMT) ?([-+][0-9:]+)\)?$": r"\1",
    r"(:[0-9]{2}) (?:[A-Z]{1,3}[DST]T|[CEW]ET|MES?Z)$": r"\1",
}


def is_time(cell: str) -> bool:
    return bool(_TIME.match(cell))


def is_clock(cell: str) -> bool:
    """31.01.14 is a date, unless it cannot be one."""
    dotted = re.fullmatch(r"(0?[1-9]|[12][0-9]|3[01])\.(0[1-9]|1[0-2])\.[0-9]{2}", cell)
    return bool(re.fullmatch(_CLOCK, cell)) and not dotted


def read_times(table: Table, columns: list[int], settings: TableSettings) -> np.ndarray:
    """datetime64, in UTC where an offset is given; timedelta64 for clock times; else float64."""
    for column in columns:
        if (blank := is_blank(table.cells[column])).any():
            cause = f"{table.place(int(blank.argmax()), column)}: the time is empty"
            raise Question(cause, table.skipping(blank) if blank.mean() < 0.5 else {})
    cells = table.cells[columns[0]] if len(columns) == 1 else _joined(table, columns, settings)
    if cells.dtype.kind in "Mm":
        return _dates(cells, None) if cells.dtype.kind == "M" else cells.to_numpy("m8[us]")
    # A long table repeats its times, and each is parsed once.
    codes, first = pd.factorize(cells)[0], ~cells.duplicated().to_numpy()
    distinct = replace(table, cells=cells[first].to_frame(columns[0]))
    return _parsed(distinct, columns[0], settings)[codes]


def _joined(table: Table, columns: list[int], settings: TableSettings) -> pd.Series:
    """A date, or year, month and day; and then a clock time, or hour, minute and second."""
    parts = [table.cells[c].astype("str").str.strip() for c in columns]
    parts = [part.str.replace(r"^([0-9]+)\.0+$| 00:00:00$", r"\1", regex=True) for part in parts]
    if settings.date_format:
        return parts[0].str.cat(parts[1:], sep=" ")
    day, *clock = (part.str.zfill(2) for part in parts)
    if day.str.fullmatch("[0-9]{2,4}").all():
        year, part = _full_years(day), clock.pop(0)
        if pd.to_numeric(part, errors="coerce").max() > 12:  # the day of the year
            day = pd.to_datetime(year + " " + part, format="%Y %j", errors="coerce").astype("str")
        else:
            monthly = not clock or keyword(table.key(columns[2])) in CALENDAR[3:]
            day = year + "-" + part + "-" + ("01" if monthly else clock.pop(0))
    if clock and clock[0].str.isdecimal().all():
        if (digits := clock[0].str.len().max()) > 2:  # 930 is half past nine
            padded = clock[0].str.zfill(4 if digits <= 4 else 6)
            clock = [padded.str[:2], padded.str[2:4], padded.str[4:].str.zfill(2)]
        clock = [clock[0].str.cat(clock[1:], sep=":") if clock[1:] else clock[0] + ":00"]
    return (day.str.cat(clock, sep=" ") if clock else day).fillna(parts[0])


def _full_years(year: pd.Series) -> pd.Series:
    """Years of two digits begin in 1950, and lie as close together as they can."""
    short = year.str.fullmatch("[0-9]{2}")
    years = np.unique(year[short].to_numpy(int))
    first = years[np.diff(years, prepend=years[-1] - 100).argmax()] if len(years) else 0
    full = ("20" + year).where((year < f"{first:02}") | (first < 50), "19" + year)
    return full.where(short, year)


def _parsed(table: Table, column: int, settings: TableSettings) -> np.ndarray:
    text, form = table.cells[column].astype("str").str.strip(), settings.date_format
    if form is None and (times := compact_dates(text)) is not None:
        return times
    if form is None and (
        is_number(first := text.iloc[0]) or (unit_answer(first) and not is_time(first))
    ):
        times = read_numbers(table, [column], settings.decimal)[:, 0]
    elif form is None and text.str.fullmatch(_CLOCK).all() and any(map(is_clock, text)):
        times = _clock_times(text)
    else:
        early = text.str.replace("([ T])24([:.h]00)", r"\g<1>00\2", regex=True)
        times = _any_dates(table, column, early, form) + (early != text).to_numpy() * _DAY
    if (wrong := ~np.isfinite(times)).any():
        cell = text.iloc[row := int(wrong.argmax())]
        fix = f"in date_format = {form!r}" if form else "that is known; date_format can describe it"
        keys = list(settings.time) if isinstance(settings.time, tuple) else [table.key(column)]
        answers = table.skipping(wrong) if wrong.mean() < 0.5 else untimed(keys)
        raise Question(f"{table.place(row, column)}: {cell[:60]!r} is not a time {fix}", answers)
    return times


def untimed(keys: list[Column]) -> Answers:
    return {"the rows are in order, a step apart": {"time": False, "ignore": keys}}


def compact_dates(text: pd.Series) -> np.ndarray | None:
    """Parse dates such as 20140131, which as plain numbers would skip 69 steps to February."""
    form = _COMPACT.get(digits := len(text.iloc[0]))
    if not form or not text.str.fullmatch(f"(?:1[6-9]|2[01])[0-9]{{{digits - 2}}}").all():
        return None
    late = (text.str[8:10] == "24").to_numpy()
    dates = _dates(text.mask(late, text.str.slice_replace(8, 10, "00")), form)
    return None if np.isnat(dates).any() else dates + late * _DAY


def _clock_times(text: pd.Series) -> np.ndarray:
    if text.str.contains("[Mm]").any():
        return _dates("1970-01-01 " + text, "mixed") - np.datetime64(0, "us")
    text = text.where(text.str.contains(":"), text.str.replace("[.h]", ":", regex=True))
    text = text.where(text.str.count(":") == 2, text + ":00").str.replace(",", ".")
    return pd.to_timedelta(text, errors="coerce").to_numpy("m8[us]")


def _dates(cells: pd.Series, form: str | None) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):
        dates = pd.to_datetime(cells, format=form, errors="coerce", utc=True)
    return dates.dt.tz_localize(None).to_numpy("datetime64[us]", copy=True)


def _any_dates(table: Table, column: int, text: pd.Series, form: str | None) -> np.ndarray:
    if form is not None:
        with reading(table.name, f"times with date_format = {form!r}"):
            return _dates(text, form)
    if text.str.fullmatch("[0-9]{4}-[-+:0-9 TZ]*").all():
        return _spelled_dates(text)
    spelled = text
    for spelling, usual in _RESPELLINGS.items():
        spelled = spelled.str.replace(spelling, usual, regex=True)
    if re.match(_YEAR_LAST, text.iloc[0]):
        return _day_or_month_first(table, column, spelled, text.iloc[0])
    return _spelled_dates(spelled)


def _spelled_dates(text: pd.Series) -> np.ndarray:
    """ISO 8601, or else, more slowly, any spelling that leaves no doubt about the month."""
    dates = _dates(text, "ISO8601")
    # The lenient parser would read 2014-13-01 as the 13th of January.
    year_first = r"[0-9]{4}(?:[-/.](?:0?[1-9]|1[0-2])[-/.]|(?:0[1-9]|1[0-2])[0-9]{2} )"
    clear = text.str.match(f"{year_first}|{_MONTH_NAMED}", case=False)
    if (other := np.isnat(dates) & clear.to_numpy()).any():
        dates[other] = _dates(text[other], "mixed")
    return dates


def _day_or_month_first(table: Table, column: int, text: pd.Series, written: str) -> np.ndarray:
    """01/02/2014 is read the one way that gives valid dates, or else unbroken steps."""
    first, marks, second, last, rest = (part for _, part in text.str.extract(_YEAR_LAST).items())
    mark, y = marks.iloc[0], "y" if len(last.iloc[0]) == 2 else "Y"
    orders = {"day": f"dm{y}"} | ({} if mark == "." else {"month": f"md{y}"})
    orders |= {"year": "ymd"} if y == "y" and first.str.len().min() == 2 else {}
    readings = {}
    for lead, order in orders.items():
        year, month, day = ((first, second, last)[order.index(code)] for code in f"{y}md")
        readings[lead] = _spelled_dates(_full_years(year) + "-" + month + "-" + day + rest)
    valid = {lead: dates for lead, dates in readings.items() if not np.isnat(dates).any()}
    spans = {lead: np.ptp(dates) for lead, dates in valid.items()}
    # With these marks the year is last, unless that spreads the rows over far more time.
    others = [span for lead, span in spans.items() if lead != "year"]
    if "year" in valid and others and mark != "-" and 20 * spans["year"] >= min(others):
        del valid["year"]
    if len({dates.tobytes() for dates in valid.values()}) < 2:
        return min((valid or readings).values(), key=lambda dates: np.isnat(dates).sum())
    unbroken = [x for x in valid if (abs(strides(np.unique(valid[x])) - 1) <= JITTER).all()]
    if len({np.argsort(valid[lead], stable=True).tobytes() for lead in unbroken}) == 1:
        lead = min(unbroken, key=spans.__getitem__)
        table.notes.append(f"read the dates with the {lead} first; date_format overrides it")
        return valid[lead]
    clock = re.sub(r"^[0-9]+[-/.][0-9]+[-/.][0-9]+", "", written)
    clock = re.sub("(?i)[ap]m", "%p", re.sub("[-+][0-9:]+$", "%z", clock))
    for code in ("%I" if "%p" in clock else "%H", "%M", "%S", "%f"):
        clock = re.sub("[0-9]+", code, clock, count=1)
    forms = {lead: mark.join(f"%{code}" for code in orders[lead]) + clock for lead in valid}
    answers = {f"the {lead} is first": {"date_format": form} for lead, form in forms.items()}
    cause = f"{written!r} may begin with the {' or the '.join(valid)}"
    raise Question(f"{table.place(0, column)}: {cause}", answers)


def strides(times: np.ndarray) -> np.ndarray:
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
