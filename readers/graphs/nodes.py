"""Tables with a row for each node: coordinates, node lists and clusters."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import Graph, check_size
from graphlms.readers.graphs.positions import (
    AXES,
    DEGREES,
    doubt_metres,
    find_axes,
    read_points,
    unknown_places,
)
from graphlms.readers.labels import NODE_NAMES, check_distinct, counted, keyword, listed, plain_ids
from graphlms.readers.questions import Question, doubt, with_tried_answers
from graphlms.readers.settings import Column, FileSettings, NodeSettings
from graphlms.readers.tables.files import read_table
from graphlms.readers.tables.table import Table

CLUSTER_NAMES = ("cluster", "clusterid", "group", "community", "class", "block", "partition")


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
    return with_tried_answers(
        lambda keys: coordinates_in(path, keys, wanted),
        settings,
        lambda nodes: counted(nodes.count, "place"),
    )


def coordinates_in(path: Path, settings: NodeSettings, wanted: Collection[str]) -> Nodes:
    table, columns, geographic = find_axes(read_table(path, settings), settings)
    spatial = table.columns_like([*(word for pair in AXES for axis in pair for word in axis), "z"])
    nodes = _nodes(table, wanted, taken=spatial + columns)
    nodes.positions, nodes.geographic = read_points(table, columns, geographic), geographic
    if geographic:
        _check_degrees(table, columns, nodes.positions, stated=settings.latitude is not None)
    code, nowhere = unknown_places(nodes.positions, geographic)
    if len(rows := np.flatnonzero(nowhere)):
        cause = f"{table.place(rows[0])}: {code:g}, {code:g} often stands for an unknown place"
        doubt(settings, [f"value {code:g}"], cause, table.skipping(rows, "such nodes are to go"))
    if not geographic:
        doubt_metres(table, settings, columns, nodes.positions)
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


def read_node_list(path: Path, settings: FileSettings, wanted: Collection[str]) -> Nodes:
    table = read_table(path, settings, spaces=False)
    names = {*NODE_NAMES, keyword(settings.label or "node")}
    return _nodes(_headed(table, names, wanted, table.reach > 1), wanted)


def read_clusters(
    path: Path, settings: FileSettings, attribute: Column | None, wanted: Collection[str]
) -> dict[str, str]:
    """Each node's cluster, by name."""
    return with_tried_answers(
        lambda keys: _clusters(path, keys, getattr(keys, "attribute", attribute), wanted),
        settings,
        lambda found: f"{counted(len(found), 'node')} in {listed(sorted(set(found.values())))}",
    )


def _clusters(
    path: Path, settings: FileSettings, attribute: Column | None, wanted: Collection[str]
) -> dict[str, str]:
    names = {*NODE_NAMES, *CLUSTER_NAMES, keyword(attribute or "cluster")}
    table = _headed(read_table(path, settings), names, wanted)
    if table.width < 2:
        raise InputError(f"{path}: needs two columns, the node and its cluster")
    column = table.column(attribute, "attribute") if attribute else table.column_like(CLUSTER_NAMES)
    label = _label_column(table, wanted, [column]) or 0
    others = table.unused([label]) if column is None else [column]
    if len(others) != 1:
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
    free, label = table.unused(taken), table.settings.label
    if label is not None and label is not True:
        column = None if label is False else table.column(label, "label")
        if column is not None and column in taken:
            raise InputError(f"{table.name}: label names {table.title(column)}, which is in use")
        return column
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
        if name and other not in (column, *taken, *table.columns(table.settings.ignore or ())):
            nodes.attributes[name] = [cell or None for cell in table.labels(other, required=False)]
    if nodes.attributes and column is not None:
        table.notes.append(f"the nodes' labels are in column {table.title(column)}")
    return nodes
