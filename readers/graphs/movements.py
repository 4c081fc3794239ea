"""A table of where each node is at some times."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import natural_order
from graphlms.readers.graphs.movement_formats import read_waypoints
from graphlms.readers.graphs.positions import (
    DEGREES,
    doubt_metres,
    find_axes,
    read_points,
    unknown_places,
)
from graphlms.readers.graphs.settings import GraphSettings
from graphlms.readers.labels import NODE_NAMES, counted, only_nodes
from graphlms.readers.questions import Answers, Question
from graphlms.readers.tables import roles
from graphlms.readers.tables.cells import below_units
from graphlms.readers.tables.files import check_idle, read_table
from graphlms.readers.tables.numbers import is_text
from graphlms.readers.tables.seconds import read_seconds, since, time_columns, usual_gap
from graphlms.readers.tables.table import Table
from graphlms.readers.tables.times import is_time

_METRES = {"km": 1000.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "feet": 0.3048, "mi": 1609.344}
_TABLE_KEYS = ("time", "time_unit", "label", "x", "latitude", "header", "skip", "ignore")


@dataclass(kw_only=True)
class Movements:
    """Rows in the natural order of the nodes, and then of the times, which count from the first."""

    labels: list[str]
    nodes: np.ndarray
    seconds: np.ndarray
    points: np.ndarray
    geographic: bool
    resolution: float
    notes: list[str]


def read_movements(path: Path, settings: GraphSettings) -> Movements:
    notes: list[str] = []
    if (rows := read_waypoints(path, notes)) is not None:
        check_idle(path, settings, *_TABLE_KEYS)
        # The last of several orders for one instant counts, and nodes step as on random waypoints.
        return _movements(_merged(rows, "last"), settings, False, notes, resolution=1.0)
    table, axes, geographic = find_axes(read_table(path, settings), settings)
    table = below_units(table)
    table.check_rows()
    time = _time(table, settings, axes)
    label = _label(table, settings, axes, time)
    ignored = table.columns(settings.ignore or ())
    roles.check_roles(table, {"position": axes, "time": time, "label": [label], "ignore": ignored})
    (codes,), labels = table.distinct_labels([label])
    if len(labels) == len(codes):
        cause = f"by the column {table.title(label)}, each node has one position and none moves"
        raise InputError(f"{table.name}: {cause}; `label` names the column of the nodes")

    def as_label(column: int) -> Answers:
        """Two ships may share a name, but no number."""
        own = pd.factorize(table.cells[column], use_na_sentinel=False)[0]
        fits = roles.may_label(table, column) and roles.describes(table, label, own)
        case = {f"{table.title(column)} names the nodes": {"label": table.key(column)}}
        return case if fits and settings.label is None and 2 * own.max() < len(own) else {}

    taken = [*axes, *time, label]
    roles.account_for(table, taken, lambda c: roles.describes(table, c, codes), as_label)
    points = read_points(table, axes, geographic)
    placed = _placed(table, settings, points, geographic)
    if not geographic:
        points = points * [_metres_per_unit(table, column) for column in axes]
        doubt_metres(table, settings, axes, points[placed], settings.range or 0)
    table, (x, y) = table.only(placed), points[placed].T
    seconds, nodes = read_seconds(table, time, settings), np.array(labels, object)[codes[placed]]
    rows = pd.DataFrame({"node": nodes, "time": since(seconds.min(), seconds), "x": x, "y": y})
    _check_repeats(table, settings, rows)
    rows = _merged(rows, settings.repeated or "first")
    return _movements(rows, settings, geographic, table.notes, usual_gap(rows.time.to_numpy()))


def _time(table: Table, settings: GraphSettings, axes: list[int]) -> list[int]:
    free = table.unused(axes)
    if settings.time is False:
        raise InputError(f"{table.name}: movements need times; fixed places go in `coordinates`")
    worded = roles.columns_worded(table, ("time", "timestamp", "datetime"), free)
    if found := time_columns(table, settings, free) or worded * (len(worded) == 1):
        return found
    dated = [column for column in free if is_time(str(table.cells[column].iat[0]).strip())]
    numeric = [column for column in free if not is_text(table, column)]
    raise table.which(
        "time", worded or dated or numeric, "it is not clear which column is the time"
    )


def _label(table: Table, settings: GraphSettings, axes: list[int], time: list[int]) -> int:
    if not isinstance(settings.label, bool | None):
        return table.column(settings.label, "label")
    free = [c for c in table.unused(axes + time) if not roles.is_index(table, c)]
    if len(free) == 1:
        return free[0]
    named = {*table.columns_like(NODE_NAMES), *roles.columns_worded(table, NODE_NAMES, free)}
    sizes = {c: table.cells[c].nunique() for c in free if roles.may_label(table, c)}
    # A node comes again and again, and is seldom in two rows at one time.
    clashes = {c: table.cells[[*time, c]].duplicated().mean() for c in sizes}
    likely = [c for c, size in sizes.items() if 1 < size < len(table.cells)]
    likely = [
        c for c in likely if c in named or clashes[c] <= min(map(clashes.__getitem__, likely))
    ]
    chosen = [column for column in sizes if column in named]
    # A trip's id fits as well as a bus's, but there are more of them.
    fewest = min((sizes[column] for column in likely if not clashes[column]), default=np.inf)
    if len(chosen) == 1 and chosen[0] in likely and sizes[chosen[0]] <= fewest:
        return chosen[0]
    likely.sort(key=lambda column: (clashes[column], sizes[column]))
    cause = (
        "it is not clear which column names the nodes" if likely else "no column names the nodes"
    )
    raise table.which("label", likely, cause)


def _placed(
    table: Table, settings: GraphSettings, points: np.ndarray, geographic: bool
) -> np.ndarray:
    """Which rows have a position."""
    wrong = np.asarray(~(abs(points) <= (DEGREES if geographic else 1e12)).all(axis=1))
    code, marked = unknown_places(np.where(wrong[:, None], np.nan, points), geographic)
    if (gone := wrong | marked).all() or (gone.any() and not settings.only_placed):
        row = int(gone.argmax())
        cause = "the position is missing or out of bounds"
        cause = f"{code:g}, {code:g} stands for an unknown place" if marked[row] else cause
        answers: Answers = {"such rows are to be left out": {"only_placed": True}}
        raise Question(f"{table.place(row)}: {cause}", answers)
    if gone.any():
        table.notes.append(f"left out {counted(int(gone.sum()), 'row')} without a position")
    return ~gone


def _metres_per_unit(table: Table, column: int) -> float:
    last = re.findall("[a-z]+", table.units.get(column, str(table.key(column))).lower())[-1:]
    return _METRES.get("".join(last), 1.0)


def _check_repeats(table: Table, settings: GraphSettings, rows: pd.DataFrame) -> None:
    again = rows.duplicated(["node", "time"])
    if settings.repeated is None and (jumps := again & ~rows.duplicated()).any():
        node, time = rows.loc[row := int(jumps.argmax()), ["node", "time"]]
        first = int(((rows.node == node) & (rows.time == time)).argmax())
        cause = f"{node!r} is somewhere else at the same time in {table.line(first)}"
        answers: Answers = {
            f"the {rule} of its places is to count": {"repeated": rule}
            for rule in ("mean", "first", "last")
        }
        raise Question(f"{table.place(row)}: {cause}", answers)
    if again.any():
        table.notes.append(f"merged {counted(int(again.sum()), 'row')} with a repeated time")


def _merged(rows: pd.DataFrame, rule: str) -> pd.DataFrame:
    """One row for each node and time, with times that count from the first."""
    rows = rows.assign(time=since(rows.time.min(), rows.time.to_numpy()))
    return rows.groupby(["node", "time"], as_index=False, sort=False).agg(rule)


def _movements(
    rows: pd.DataFrame,
    settings: GraphSettings,
    geographic: bool,
    notes: list[str],
    resolution: float,
) -> Movements:
    codes, labels = pd.factorize(rows.node)
    taken = np.array(only_nodes(list(labels), settings.only_nodes, str(settings.movements)))
    order = [node for node in natural_order(list(labels)) if taken[node]]
    rows = rows.assign(node=pd.Index(order).get_indexer(codes))[taken[codes]]
    rows = rows.sort_values(["node", "time"])
    return Movements(
        labels=list(labels[order]),
        nodes=rows.node.to_numpy(),
        seconds=rows.time.to_numpy(),
        points=rows[["x", "y"]].to_numpy(),
        geographic=geographic,
        resolution=resolution,
        notes=notes,
    )
