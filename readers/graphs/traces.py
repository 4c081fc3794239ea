"""Links as they were measured over time: K7 files, contact lists and tables of deliveries."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import natural_order
from graphlms.network.graphs.steps import DIGITS
from graphlms.readers.graphs.edge_lists import SOURCES, TARGETS
from graphlms.readers.labels import counted, keyword, listed
from graphlms.readers.questions import Answers, Question
from graphlms.readers.settings import TimedSettings
from graphlms.readers.tables import delimited
from graphlms.readers.tables.files import is_delimited, read_table, without_skipped
from graphlms.readers.tables.numbers import is_number, is_text, read_numbers
from graphlms.readers.tables.seconds import TIME_NAMES, read_seconds, since, usual_gap
from graphlms.readers.tables.table import Table, is_blank
from graphlms.readers.tables.times import is_time
from graphlms.readers.text import read_text, reading

_ENDS = (
    (SOURCES, TARGETS),
    *(((one,), (other,)) for one, other in ("ij", "uv", ("sender", "receiver"), ("tx", "rx"))),
    *(((f"{thing}1",), (f"{thing}2",)) for thing in ("node", "id")),
)
_DELIVERY = ("delivery", "pdr", "prr", "deliveryratio", "deliveryrate")
EVERY_CHANNEL = -1


@dataclass(kw_only=True)
class Observations:
    """The rows of a trace. Times count from its start, and nodes stand in their natural order."""

    name: str
    labels: list[str]
    senders: np.ndarray
    receivers: np.ndarray
    seconds: np.ndarray
    """When a delivery was measured, or a contact's interval ends."""
    delivery: np.ndarray | None
    """The share that arrives. None in a list of contacts."""
    channels: np.ndarray
    """Each row's channel, numbered from 0, or `EVERY_CHANNEL` if it names none."""
    channel_count: int
    """A K7 header may count channels that no row names."""
    duration: float
    resolution: float
    is_k7: bool
    notes: list[str]


def read_trace(path: Path, settings: TimedSettings) -> Observations:
    table, k7 = _table(path, settings)
    table = _headed(table, settings)
    time, ends = _time_and_ends(table, settings)
    column = _delivery_column(table, settings, [time, *ends])
    if k7 is not None:
        table = _single_links(table, ends)
    table.labels(ends[1])  # refuses an empty one
    codes, labels = table.distinct_labels(ends)
    order = natural_order(labels)
    senders, receivers = np.argsort(order)[codes]
    seconds = read_seconds(table, time, settings)
    if column is None:
        delivery, resolution = None, _interval(table, since(seconds.min(), seconds), settings)
        start, stop = seconds.min() - resolution, seconds.max()
    else:
        if settings.interval is not None:
            raise InputError(f"{path}: interval has no effect, since this is no list of contacts")
        delivery, resolution = _deliveries(table, column, settings), usual_gap(seconds)
        start, stop = _stated_span(path, k7 or {}, seconds, resolution)
    channels, channel_count = _channels(table, (k7 or {}).get("channels"))
    if (stated := (k7 or {}).get("node_count", len(labels))) != len(labels):
        table.notes.append(f"its header counts {stated} nodes, but the rows name {len(labels):,}")
    if loops := int(np.sum(senders == receivers)):
        table.notes.append(f"dropped {counted(loops, 'row')} from a node to itself")
    if loops == len(seconds):
        raise InputError(f"{path}: no row links two nodes")
    kept = senders != receivers
    return Observations(
        name=table.name,
        labels=[labels[node] for node in order],
        senders=senders[kept],
        receivers=receivers[kept],
        seconds=since(start, seconds[kept]),
        delivery=None if delivery is None else delivery[kept],
        channels=channels[kept],
        channel_count=channel_count,
        duration=round(float(stop - start), DIGITS),
        resolution=resolution,
        is_k7=k7 is not None,
        notes=table.notes,
    )


def _table(path: Path, settings: TimedSettings) -> tuple[Table, dict[str, Any] | None]:
    """The file's table, and the JSON header that begins it if it is a K7 file."""
    text = read_text(path) if is_delimited(path) else ""
    if not (first := re.match(r"(\s*)(\{.*)", text)):
        return read_table(path, settings), None
    with reading(f"{path}, line {first[1].count(chr(10)) + 1}", "the JSON header of a K7 file"):
        header = json.JSONDecoder().raw_decode(first[2])[0]
    table = delimited.split(first[1] + text[first.end() :], str(path), settings.separator)
    return without_skipped(table, settings), header


def _headed(table: Table, settings: TimedSettings) -> Table:
    keys = (settings.time, settings.delivery, *(settings.ends or ()))
    given = {keyword(key) for key in keys if isinstance(key, str)}

    def fits(row: list[str]) -> bool:
        words = set(map(keyword, row))
        is_known = words & set(TIME_NAMES) or any(words & {*a} and words & {*b} for a, b in _ENDS)
        return len(row) > 2 and not any(map(is_number, row)) and bool(is_known or words & given)

    headed = table.find_header(fits)
    if headed is None and table.names is None:
        timed = [any(is_number(cell) or is_time(cell) for cell in row) for row in table.head]
        whole = [len(row) >= 3 for row in table.head]
        first = int(np.argmax(np.logical_and(timed, whole)))
        is_above = first > 0 and len(table.head[first - 1]) == len(table.head[first])
        if is_above if settings.header is None else settings.header:
            headed = table.with_header(max(first - 1, 0))
        else:
            headed = table.below_titles(first).named(None)
    table = headed or table
    if table.cells.empty or table.width < 3:
        raise InputError(f"{table.name}: a trace needs rows of a time, a source and a target")
    return table


def _time_and_ends(table: Table, settings: TimedSettings) -> tuple[int, list[int]]:
    time = table.column(settings.time, "time") if settings.time else table.column_like(TIME_NAMES)
    named = ([table.column_like(one), table.column_like(other)] for one, other in _ENDS)
    ends: Any = next((pair for pair in named if None not in pair), None)
    if settings.ends:
        ends = [table.column(end, "ends") for end in settings.ends]
    if table.names is None and time in (None, 0) and not ends and not _time_may_be_last(table):
        return 0, [1, 2]
    free = [
        column for column in range(table.width) if column != time and column not in (ends or ())
    ]
    if time is not None and (ends or len(free) == 2):
        ends = ends or free
        if len({time, *ends}) < 3:
            raise InputError(f"{table.name}: time and ends must name three different columns")
        return time, ends
    if ends and len(free) == 1:
        return free[0], ends
    answers: Answers = {}
    for column in [time] if time is not None else free if ends else [0, table.width - 1]:
        pair = ends or [other for other in range(table.width) if other != column][:2]
        case = f"the time is column {table.title(column)}, and the nodes are "
        keys = {"time": table.key(column), "ends": [*map(table.key, pair)]}
        answers[case + " and ".join(map(table.title, pair))] = keys
    cause = f"it is not clear which columns hold the time and the nodes: {listed(table.head[0])}"
    raise Question(f"{table.place(0)}: {cause}", answers)


def _time_may_be_last(table: Table) -> bool:
    """Some collections list `i j t`. Times are in order, and two ends have labels in common."""
    first, second, third = (set(table.labels(column, required=False)) for column in range(3))

    def rises(column: int) -> bool:
        return pd.to_numeric(table.cells[column], errors="coerce").is_monotonic_increasing

    if is_time(table.head[0][0]):
        return False
    if is_text(table, 0) or (rises(table.width - 1) and table.width == 3 and not rises(0)):
        return True
    return len(first & second) / len(first | second) > len(second & third) / len(second | third)


def _delivery_column(table: Table, settings: TimedSettings, taken: list[int]) -> int | None:
    if settings.delivery is False:
        return None
    if settings.delivery is not None:
        return table.column(settings.delivery, "delivery")
    if (named := table.column_like(_DELIVERY)) is not None:
        return named
    rest = [
        column
        for column in range(table.width)
        if column not in taken
        and not is_blank(table.cells[column]).all()
        and not is_text(table, column)
        and (not table.names or table.names[column])
    ]
    if not rest:
        return None
    if len(rest) == 1 and table.names is None:
        values = read_numbers(table, rest, settings.decimal)
        if np.all((values >= 0) & (values <= 1)) and (values % 1).any():
            return rest[0]
    answers: Answers = {
        f"column {table.title(column)} is the share that arrives": {"delivery": table.key(column)}
        for column in rest[:6]
    }
    answers["each row is a contact"] = {"delivery": False}
    raise Question(f"{table.name}: no column is named delivery or pdr", answers)


def _single_links(table: Table, ends: list[int]) -> Table:
    """K7 leaves an end empty in a row that sums up many links."""
    summed = is_blank(table.cells[ends[0]]) | is_blank(table.cells[ends[1]])
    if summed.all():
        raise InputError(f"{table.name}: no row names both a source and a target")
    if summed.any():
        rows = counted(int(summed.sum()), "row")
        table.notes.append(f"left out {rows} with an empty end, which measured no single link")
    return replace(table, cells=table.cells[~summed])


def _channels(table: Table, stated: object) -> tuple[np.ndarray, int]:
    """Each row's channel, and how many there are. A K7 header lists them, or counts them."""
    column = table.column_like(("channel", "channels"))
    if column is None:
        return np.full(len(table.cells), EVERY_CHANNEL), 1
    labels = table.labels(column, required=False)
    channels, named = pd.factorize(pd.Series(labels).mask(labels == ""), sort=True)
    count = len(stated) if isinstance(stated, list) else stated if isinstance(stated, int) else 0
    if 0 < count < len(named):
        table.notes.append(f"its header has {counted(count, 'channel')}, but the rows {len(named)}")
    return channels, max(count, len(named), 1)


def _deliveries(table: Table, column: int, settings: TimedSettings) -> np.ndarray:
    cells, title = table.cells[column], table.names[column] if table.names else ""
    is_percent = settings.percent or (settings.percent is None and "%" in title)
    if cells.dtype == "str" and cells.str.strip().str.endswith("%").all():
        bare = cells.str.strip("% \xa0").to_frame(column)
        table, is_percent = replace(table, cells=bare), True
    values = read_numbers(table, [column], settings.decimal)[:, 0] / (100 if is_percent else 1)
    if (wrong := ~((values >= 0) & (values <= 1))).any():
        row, answers = int(wrong.argmax()), Answers()
        if not is_percent and 1 < np.nanmax(values, initial=0) <= 100:
            answers["they are percentages"] = {"percent": True}
        if wrong.sum() <= 20:
            answers["such a line is no data"] = {"skip": cells.index[wrong].tolist()}
        cell = "" if pd.isna(cells.iat[row]) else str(cells.iat[row])
        cause = f"{cell[:60]!r} is not a delivery from 0 to {'100%' if is_percent else 1}"
        raise Question(f"{table.place(row, column)}: {cause}", answers)
    return values


def _interval(table: Table, seconds: np.ndarray, settings: TimedSettings) -> float:
    """The step of the grid on which the contacts were recorded."""
    if settings.interval is not None:
        return settings.interval
    gaps = np.diff(np.unique(np.rint(seconds * 10**DIGITS).astype(np.int64)))
    if len(gaps) and not (gaps % gaps.min()).any():
        return float(gaps.min() / 10**DIGITS)
    usual = usual_gap(seconds)
    raise Question(
        f"{table.name}: the times are on no grid that would tell how long a contact lasts",
        {f"each lasts for the {usual:g} s before its time, say": {"interval": usual}},
    )


def _stated_span(
    path: Path, header: dict[str, Any], seconds: np.ndarray, resolution: float
) -> tuple[float, float]:
    """The start and the end of the measurements, which a K7 header may set further apart."""
    with reading(path, "a K7 file with a start_date and a stop_date"):
        start, stop = (
            pd.Timestamp(header[key]).timestamp() if header.get(key) else np.nan
            for key in ("start_date", "stop_date")
        )
    last = seconds.max()
    return np.fmin(start, seconds.min()), stop if stop > last else last + resolution
