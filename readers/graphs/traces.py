"""Links as they were measured over time: K7 files, contacts, events and tables of deliveries."""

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
from graphlms.readers.graphs.settings import GraphSettings
from graphlms.readers.graphs.trace_columns import (
    STATES,
    Columns,
    account_for_rest,
    find_columns,
    headed,
)
from graphlms.readers.labels import counted
from graphlms.readers.questions import Answers, Question
from graphlms.readers.tables import delimited
from graphlms.readers.tables.files import is_delimited, read_table, tidied
from graphlms.readers.tables.numbers import is_text, read_numbers
from graphlms.readers.tables.seconds import read_seconds, since, usual_gap
from graphlms.readers.tables.table import Table, is_blank
from graphlms.readers.text import opening, read_text, reading

EVERY_CHANNEL = -1


@dataclass(kw_only=True)
class Observations:
    """The rows of a trace. Times count from its start, and nodes stand in their natural order."""

    name: str
    labels: list[str]
    senders: np.ndarray
    receivers: np.ndarray
    seconds: np.ndarray
    """When a delivery was measured, or a contact begins."""
    until: np.ndarray
    """When a contact ends."""
    delivery: np.ndarray | None
    """The share that arrives. None in a list of contacts."""
    channels: np.ndarray
    """Each row's channel, numbered from 0, or `EVERY_CHANNEL` if it names none."""
    channel_count: int
    """A K7 header may count channels that no row names."""
    duration: float
    """Infinite if the links never change."""
    resolution: float
    is_k7: bool
    notes: list[str]


def read_trace(path: Path, settings: GraphSettings) -> Observations:
    table, k7 = _table(path, settings)
    table = headed(table, settings)
    found = find_columns(table, settings)
    if k7 is not None:
        table = _single_links(table, found.ends)
    table.labels(found.ends[1])  # refuses an empty one
    codes, labels = table.distinct_labels(found.ends)
    if k7 is None:  # K7 says what its other columns are
        account_for_rest(table, settings, found, codes)
    if settings.interval is not None and found.kind:
        raise InputError(f"{path}: interval has no effect, since a column gives the {found.kind}")
    if settings.repeat and not found.time:
        raise InputError(f"{path}: repeat has no effect, since the trace has no times")
    order = natural_order(labels)
    senders, receivers = np.argsort(order)[codes]
    kept, delivery = senders != receivers, None
    if loops := int(np.sum(~kept)):
        table.notes.append(f"dropped {counted(loops, 'row')} from a node to itself")
    seconds = read_seconds(table, found.time, settings) if found.time else np.zeros(len(kept))
    if found.has_deliveries:
        until, delivery, resolution = (
            seconds,
            _deliveries(table, found, settings),
            usual_gap(seconds),
        )
        start, stop = _stated_span(path, k7 or {}, seconds, resolution)
    else:
        seconds, until, resolution = _contacts(table, found, settings, seconds, codes)
        start, stop = seconds.min(), np.fmax(seconds, until).max()
        kept &= ~np.isnan(until)
    if not kept.any():
        raise InputError(f"{path}: no row links two nodes")
    channels, channel_count = _channels(table, found.channel, (k7 or {}).get("channels"))
    if (stated := (k7 or {}).get("node_count", len(labels))) != len(labels):
        table.notes.append(f"its header counts {stated} nodes, but the rows name {len(labels):,}")
    return Observations(
        name=table.name,
        labels=[labels[node] for node in order],
        senders=senders[kept],
        receivers=receivers[kept],
        seconds=since(start, seconds[kept]),
        until=since(start, until[kept]),
        delivery=None if delivery is None else delivery[kept],
        channels=channels[kept],
        channel_count=channel_count,
        duration=round(float(stop - start), DIGITS) if found.time else np.inf,
        resolution=resolution,
        is_k7=k7 is not None,
        notes=table.notes,
    )


def _table(path: Path, settings: GraphSettings) -> tuple[Table, dict[str, Any] | None]:
    """The file's table, and the JSON header that begins it if it is a K7 file."""
    text = read_text(path) if is_delimited(path) and opening(path).lstrip()[:1] == "{" else ""
    if not (first := re.match(r"(\s*)(\{.*)\n(?!\s*[{\"]\s*\"?\w+\":)", text)):
        return read_table(path, settings), None
    with reading(f"{path}, line {first[1].count(chr(10)) + 1}", "the JSON header of a K7 file"):
        header = json.JSONDecoder().raw_decode(first[2])[0]
    table = delimited.split(first[1] + text[first.end(2) :], str(path), settings.separator)
    return tidied(table, settings), header


def _contacts(
    table: Table, found: Columns, settings: GraphSettings, seconds: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """When each row's contact begins and ends (NaN if it is none), and the step of those times."""
    if (column := found.value) is None:
        interval = settings.interval or _interval(table, seconds)
        return seconds - interval, seconds, interval
    if found.kind == "event":
        pairs = ends if settings.directed else np.sort(ends, axis=0)
        until = _next_events(table, column, seconds, pairs[0] * (ends.max() + 1) + pairs[1])
    else:
        until = read_seconds(table, [column], settings, like=found.time[-1])
        if found.kind == "duration" and until.max() > 1e8:
            raise table.error(int(until.argmax()), "this is a date, and no duration", column)
        until = until + seconds if found.kind == "duration" else until
    if (wrong := until < seconds).any():
        cause = f"{table.place(int(wrong.argmax()), column)}: the contact ends before it begins"
        raise Question(cause, table.skipping(np.flatnonzero(wrong)) if wrong.mean() < 0.1 else {})
    lengths = (until - seconds)[until > seconds]
    if not len(lengths):
        raise InputError(f"{table.name}, column {table.title(column)}: no contact lasts any time")
    if found.kind != "event" and (instants := int(np.sum(until == seconds))):
        table.notes.append(f"left out {counted(instants, 'contact')} that last no time")
    times = since(seconds.min(), np.append(seconds, until[~np.isnan(until)]))
    grid = np.gcd.reduce(np.rint(times * 10**DIGITS).astype(np.int64)) / 10**DIGITS
    step = max(grid, min(1, round(np.median(lengths), DIGITS)))
    return seconds, np.where(until > seconds, until, np.nan), float(step)


def _next_events(table: Table, column: int, seconds: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """A link that goes up stays so until its next row, or to the end of the trace."""
    words = table.cells[column].astype("str").str.strip().str.lower()
    is_up = pd.to_numeric(words.map(STATES).fillna(words), errors="coerce").to_numpy(float)
    for row in np.flatnonzero(~np.isin(is_up, (0, 1)))[:1]:
        raise table.error(row, f"{words.iat[row]!r} is neither up nor down", column)
    order = np.lexsort((seconds, pairs))  # rows of one time keep the file's order
    is_last = np.append(np.diff(pairs[order]) != 0, True)
    ends_up = ((is_up == 1) & (seconds == seconds.max()))[order][is_last].any()
    until = np.empty(len(seconds))
    stop = seconds.max() + ends_up * usual_gap(seconds)
    until[order] = np.where(is_last, stop, np.roll(seconds[order], -1))
    if never := int(np.sum(np.roll(is_last, 1) & (is_up[order] == 0))):
        table.notes.append(f"a link is down until it first goes up, and {never:,} begin with down")
    return np.where(is_up == 1, until, np.nan)


def _single_links(table: Table, ends: list[int]) -> Table:
    """K7 leaves an end empty in a row that sums up many links."""
    summed = is_blank(table.cells[ends[0]]) | is_blank(table.cells[ends[1]])
    if summed.all():
        raise InputError(f"{table.name}: no row names both a source and a target")
    if summed.any():
        rows = counted(int(summed.sum()), "row")
        table.notes.append(f"left out {rows} with an empty end, which measured no single link")
    return table.only(~summed)


def _channels(table: Table, column: int | None, stated: object) -> tuple[np.ndarray, int]:
    """Each row's channel, and how many there are. A K7 header lists them, or counts them."""
    if column is None:
        return np.full(len(table.cells), EVERY_CHANNEL), 1
    labels = table.labels(column, required=False)
    channels, named = pd.factorize(pd.Series(labels).mask(labels == ""), sort=True)
    count = len(stated) if isinstance(stated, list) else stated if isinstance(stated, int) else 0
    if 0 < count < len(named):
        table.notes.append(f"its header has {counted(count, 'channel')}, but the rows {len(named)}")
    return channels, max(count, len(named), 1)


def _deliveries(table: Table, found: Columns, settings: GraphSettings) -> np.ndarray:
    assert found.value is not None
    column, cells = found.value, table.cells[found.value]
    is_percent = settings.percent or (settings.percent is None and "%" in str(table.key(column)))
    is_marked = cells.astype("str").str.contains("%").to_numpy() | (table.units.get(column) == "%")
    if cells.dtype == "str":
        words = cells.str.strip(" %\xa0").str.lower()
        bare = (
            words.mask(words.isin(STATES), words.map(STATES)) if is_text(table, column) else words
        )
        table = replace(table, cells=bare.to_frame(column))
    values = read_numbers(table, [column], settings.decimal)[:, 0]
    values /= np.where(is_marked | is_percent, 100, 1)
    is_percent = is_percent or is_marked.any()
    if (wrong := ~((values >= 0) & (values <= 1))).any():
        row, answers = int(wrong.argmax()), Answers()
        if not is_percent and 1 < np.nanmax(values, initial=0) <= 100:
            answers["they are percentages"] = {"percent": True}
        if wrong.sum() <= 20:
            answers["such a line is no data"] = {"skip": cells.index[wrong].tolist()}
        cell = "" if pd.isna(cells.iat[row]) else str(cells.iat[row])
        cause = f"{cell[:60]!r} is not a {found.kind} from 0 to {'100%' if is_percent else 1}"
        raise Question(f"{table.place(row, column)}: {cause}", answers)
    return values if found.kind == "delivery" else 1 - values


def _interval(table: Table, seconds: np.ndarray) -> float:
    """The step of the grid on which the contacts were recorded."""
    seconds = since(seconds.min(), seconds)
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
