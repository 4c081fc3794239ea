"""Tables with a row for each node: coordinates, node lists and clusters."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import Graph, check_size
from graphlms.readers.labels import NODE_NAMES, check_distinct, keyword, listed, plain_ids
from graphlms.readers.questions import Question, doubt
from graphlms.readers.settings import Column, FileSettings, NodeSettings
from graphlms.readers.tables.files import read_table
from graphlms.readers.tables.numbers import is_missing, is_number, read_numbers
from graphlms.readers.tables.table import Table

CLUSTER_NAMES = ("cluster", "clusterid", "group", "community", "class", "block", "partition")
LONGITUDE = ("longitude", "lon", "long", "lng", "longitudedeg", "londeg")
LATITUDE = ("latitude", "lat", "latitudedeg", "latdeg")
AXES = ((LONGITUDE, LATITUDE), (("x", "easting"), ("y", "northing")))
DEGREES = (360, 90)  # the most that a longitude and a latitude can be

_FINER = re.compile("(lat|lon)[a-z]*(min|sec)[a-z]*")
_ANGLE = re.compile(
    r"""(?ix) ([-+−NSEW]?) \s* ([0-9]+ (?:[.,][0-9]+)?) [-°º:d\s]*+
    (?: (?<![0-9]) ([0-5]?[0-9] (?:[.,][0-9]+)?) [-'′’:m\s]*+
    (?: (?<![0-9]) ([0-5]?[0-9] (?:[.,][0-9]+)?) (?:s(?=.))? ["″”'\s]* )? )? ([NSEW]?)"""
)


@dataclass(kw_only=True)
class Nodes:
    """The nodes of a source, in its own order."""

    name: str
    count: int
    labels: Sequence[str] | None = None
    positions: np.ndarray | None = None
    geographic: bool = False
    attributes: dict[str, Sequence[str | None]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def graph(self, weights: Any = None) -> Graph:
        check_size(self.name, self.count)
        check_distinct(self.labels or (), self.name)
        if self.positions is not None:
            limits = DEGREES if self.geographic else (1e150, 1e150)
            for node, axis in np.argwhere(abs(self.positions) > limits)[:1]:
                what = f"{AXES[not self.geographic][axis][0]} {self.positions[node, axis]:g}"
                label = self.labels[node] if self.labels else str(node)
                raise InputError(f"{self.name}: node {label!r} has {what}, over ±{limits[axis]:g}")
        return Graph.from_matrix(
            sparse.csr_array((self.count, self.count)) if weights is None else weights,
            self.labels,
            positions=self.positions,
            geographic=self.geographic,
            attributes=self.attributes,
            notes=self.notes,
        )


def best_labels(candidates: Mapping[Any, Iterable[str | None]], wanted: Collection[str]) -> Any:
    """The first of the candidates that share the most labels with `wanted`."""
    known = set(wanted)
    return max(candidates, key=lambda key: len(known.intersection(candidates[key])))


def read_coordinates(path: Path, settings: NodeSettings, wanted: Collection[str]) -> Nodes:
    table, columns, geographic = find_axes(read_table(path, settings), settings)
    spatial = table.columns_like([*(word for pair in AXES for axis in pair for word in axis), "z"])
    nodes = _nodes(table, wanted, taken=spatial + columns)
    nodes.positions, nodes.geographic = read_points(table, columns, geographic), geographic
    if geographic:
        _check_degrees(table, columns, nodes.positions, stated=settings.latitude is not None)
    code = 0 if geographic else np.fmin.reduce(nodes.positions, None)
    away = abs(nodes.positions - code).max(axis=1)
    nowhere, near = np.flatnonzero(away == 0), np.sum(away < (5 if geographic else -code / 2))
    is_code = geographic or re.fullmatch(r"-99[9.]*", f"{code:g}")
    if is_code and 0 < len(nowhere) == near < nodes.count:
        cause = f"{table.place(nowhere[0])}: {code:g}, {code:g} often stands for an unknown place"
        doubt(settings, [f"value {code:g}"], cause, table.skipping(nowhere, "such nodes are to go"))
    if table.columns_like(["z"]):
        nodes.notes.append("positions are in the plane: column z is not used")
    return nodes


def _check_degrees(table: Table, columns: list[int], points: np.ndarray, stated: bool) -> None:
    if (wrong := abs(points) > DEGREES).any():
        (row, axis), rows = np.argwhere(wrong)[0], np.flatnonzero(wrong.any(axis=1))
        one, other = map(table.key, columns)
        answers = table.skipping(rows, "such a place is unknown") if len(rows) < len(points) else {}
        if not (abs(points[:, ::-1]) > DEGREES).any():
            answers = {"the columns are swapped": {"latitude": one, "longitude": other}} | answers
        elif not answers and not stated:
            answers = {"they are no degrees": {"x": one, "y": other}}
        what = f"{AXES[0][axis][0]} {points[row, axis]:g}, over ±{DEGREES[axis]}"
        raise Question(f"{table.place(row)}: the node has {what}", answers)


def find_axes(table: Table, settings: NodeSettings) -> tuple[Table, list[int], bool]:
    """The table below its header, the columns of the coordinates, and whether they are degrees."""
    geographic = settings.latitude is not None or settings.longitude is not None
    keys = (settings.longitude, settings.latitude) if geographic else (settings.x, settings.y)
    if keys[0] is not None and keys[1] is not None:
        table = table.header_with(keys) or table.by_first_row(_is_wordy)
        return table, [table.column(key, "coordinate") for key in (keys[0], keys[1])], geographic
    if keys != (None, None):
        raise InputError(f"{table.name}: give both latitude and longitude, or both x and y")
    for axes in AXES:
        if headed := table.find_header(partial(_names_all, axes)):
            return headed, [headed.columns_like(axis)[0] for axis in axes], axes is AXES[0]
    raise _ask_for_axes(table.by_first_row(_is_wordy))


def _names_all(axes: Iterable[Collection[str]], row: list[str]) -> bool:
    return all(set(map(keyword, row)).intersection(axis) for axis in axes)


def _numeric(row: list[str]) -> list[int]:
    return [column for column, cell in enumerate(row) if is_number(cell) or _ANGLE.fullmatch(cell)]


def _is_wordy(table: Table) -> bool:
    return len(_numeric(table.head[0])) < 2


def _ask_for_axes(table: Table) -> Question:
    """Coordinates stand side by side, and have more decimals than heights and codes do."""
    table.check_rows()
    first, answers = table.head[0], {}

    def decimals(pair: tuple[int, int]) -> int:
        cells = (cell for row in table.head for cell in row[pair[0] :][:1] + row[pair[1] :][:1])
        return sum(len(cell.lstrip("+-0123456789")) for cell in cells)

    if pairs := list(pairwise(_numeric(first))):
        pair = max(reversed(pairs), key=decimals)
        one, other = sorted(map(table.key, pair), key=lambda key: "lon" in str(key).lower())
        for a, b in (("latitude", "longitude"), ("longitude", "latitude"), ("x", "y")):
            answers[f"{one!r} and {other!r} are {a} and {b}"] = {a: one, b: other}
    cause = "no header names the columns latitude and longitude, or x and y"
    return Question(f"{table.name}: {cause}; the first row is {listed(first)}", answers)


def read_points(table: Table, columns: list[int], geographic: bool) -> np.ndarray:
    """Plain numbers, or degrees, minutes and seconds such as 48°30'00"N."""
    cells = [_with_parts(table, column) for column in columns] if geographic else []
    if not any(_ANGLE.fullmatch(x) and re.search(r"(?i)[°º:\sNSEW]", x) for x in chain(*cells)):
        point = "." if geographic and "," not in "".join(chain(*cells)) else None  # no thousands
        return read_numbers(table, columns, table.settings.decimal or point)
    points = np.full((len(table.cells), 2), np.nan)
    for (axis, row), cell in np.ndenumerate(cells):
        angle = _ANGLE.fullmatch(cell)
        if angle and not (side := set((angle[1] + angle[5]).upper())) & set(("NS", "EW")[axis]):
            parts = [float((part or "0").replace(",", ".")) for part in angle.groups()[1:4]]
            degrees = parts[0] + parts[1] / 60 + parts[2] / 3600
            points[row, axis] = -degrees if side & set("-−SW") else degrees
        elif not is_missing(cell):
            raise table.error(row, f"{cell[:60]!r} is not a {AXES[0][axis][0]}", columns[axis])
    return points


def _with_parts(table: Table, column: int) -> np.ndarray:
    """A coordinate's cells, joined with the minutes, seconds and hemisphere that stand beside."""
    cells = table.labels(column, required=False)
    for other in range(column + 1, table.width):
        part, name = table.labels(other, required=False), keyword(table.key(other))
        if not (_FINER.fullmatch(name) or (any(part) and set(part) <= {*"NSEW", ""})):
            break
        cells = np.where(part == "", cells, cells + " " + part)
    return cells


def read_node_list(path: Path, settings: FileSettings, wanted: Collection[str]) -> Nodes:
    table = read_table(path, settings, spaces=False)
    names = {*NODE_NAMES, keyword(settings.label or "node")}
    return _nodes(_headed(table, names, wanted, table.reach > 1), wanted)


def read_clusters(
    path: Path, settings: FileSettings, attribute: Column | None, wanted: Collection[str]
) -> dict[str, str]:
    """Each node's cluster, by name."""
    names = {*NODE_NAMES, *CLUSTER_NAMES, keyword(attribute or "cluster")}
    table = _headed(read_table(path, settings), names, wanted)
    if table.width < 2:
        raise InputError(f"{path}: needs two columns, the node and its cluster")
    column = table.column(attribute, "attribute") if attribute else table.column_like(CLUSTER_NAMES)
    label = _label_column(table, wanted, [column]) or 0
    others = [c for c in range(table.width) if c != label] if column is None else [column]
    if len(others) > 1:
        raise table.which("attribute", others, "several columns could name the clusters")
    return dict(zip(_distinct(table, label), table.labels(others[0]), strict=True))


def _headed(
    table: Table, names: Collection[str], wanted: Collection[str], guess: bool = True
) -> Table:
    """A header has one of the `names`. With `guess`, so is a first row without a node's label."""

    def fits(row: list[str]) -> bool:
        named = any(keyword(cell) in names and not cell.isdecimal() for cell in row)
        return named and not any(cell in wanted for cell in row)

    strange = guess and bool(wanted) and not any(cell in wanted for cell in chain(*table.rows(1)))
    return table.find_header(fits) or table.by_first_row(lambda _: strange)


def _label_column(table: Table, wanted: Collection[str], taken: Collection[Any]) -> int | None:
    """The column that holds the wanted labels, or else the one whose name says it holds labels."""
    table.check_rows()
    free, label = [c for c in range(table.width) if c not in taken], table.settings.label
    if label is not None and label is not True:
        return None if label is False else table.column(label, "label")
    if not free:
        return None
    named = [column for column in table.columns_like(NODE_NAMES) if column in free]
    labels = {column: table.labels(column, required=False) for column in named + free}
    best = best_labels(labels, wanted)
    if 2 * len(set(wanted).intersection(labels[best])) > min(len(wanted), len(table.cells)):
        return best
    if table.names and not named and len(free) > 1:
        raise table.which("label", free, "several columns could label the nodes")
    return (named or free)[0]


def _distinct(table: Table, column: int) -> list[str]:
    labels = plain_ids(table.labels(column))
    if len(again := np.flatnonzero(pd.Index(labels).duplicated())):
        cause = f"{table.place(again[0])}: more than one node is labelled {labels[again[0]]!r}"
        raise Question(cause, table.skipping(again, "the first row of each is to count"))
    return labels


def _nodes(table: Table, wanted: Collection[str], taken: Collection[int] = ()) -> Nodes:
    column = _label_column(table, wanted, taken)
    nodes = Nodes(name=table.name, count=len(table.cells), notes=table.notes)
    nodes.labels = None if column is None else _distinct(table, column)
    for other, name in enumerate(table.names or ()):
        if name and other != column and other not in taken:
            nodes.attributes[name] = [cell or None for cell in table.labels(other, required=False)]
    if nodes.attributes and column is not None:
        table.notes.append(f"the nodes' labels are in column {table.title(column)}")
    return nodes
