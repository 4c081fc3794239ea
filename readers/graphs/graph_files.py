"""A `Graph` from a user's edges, tables of nodes and recording, which are joined by label."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from graphlms.network.errors import InputError
from graphlms.network.graphs import generators
from graphlms.network.graphs.graph import Graph, numbered
from graphlms.readers.graphs.distances import doubt_weights
from graphlms.readers.graphs.edges import Edges
from graphlms.readers.graphs.formats import read_edges
from graphlms.readers.graphs.moving_graph import tracked_graph
from graphlms.readers.graphs.nodes import Nodes, coordinates_in, read_node_list
from graphlms.readers.graphs.settings import NEIGHBORS, GraphSettings
from graphlms.readers.graphs.trace_graph import measured_graph
from graphlms.readers.graphs.weights import only_edges, weight_matrix, without_marked
from graphlms.readers.labels import check_match, counted, is_numbering, listed, respelled
from graphlms.readers.questions import Answers, Question, asking, doubt
from graphlms.readers.settings import NodeFile, NodeSettings

# These keys of [graph] hold for a table of nodes even where the others are those of `file`.
_SHARED_KEYS = ("label", "decimal", "latitude", "longitude", "x", "y")


def read_graph(
    settings: GraphSettings, source: Any, columns: Sequence[str], horizon: float | None = None
) -> tuple[str, Graph]:
    """The source's name and its graph. `columns` are the labels of a recording."""
    if settings.only_measured and not len(columns):
        raise InputError("graph.only_measured needs a recording whose columns have labels")
    if source is None and (timed := settings.trace or settings.movements):
        bare = measured_graph(settings) if settings.trace else tracked_graph(settings, horizon)
        name, graph = str(timed), _from_edges(settings, bare, columns)[1]
    elif source is None and settings.file is None:
        name, graph = _nearest(settings, columns)
    else:
        name, graph = _from_edges(settings, settings.file if source is None else source, columns)
    return name, _matched(graph, name, columns, settings) if len(columns) else graph


def _from_edges(settings: GraphSettings, source: Any, columns: Sequence[str]) -> tuple[str, Graph]:
    if isinstance(source, Graph):
        name, graph, labels = "the graph", source, source.labels
        lists = _node_tables(settings, labels)
    else:
        edges = read_edges(source, settings, columns)
        nodes, name = edges.nodes, edges.nodes.name
        if settings.learn is not None:
            name, edges.unnamed, edges.title = "the learnt graph", None, ""
            nodes.labels = nodes.labels or columns or numbered(nodes.count)
        lists = _node_tables(settings, nodes.labels or columns)
        if nodes.labels is None:
            _label_rows(nodes, [table for table in lists if table], columns)
        labels = tuple(nodes.labels or ())
        if settings.no_edge:
            edges = without_marked(edges, settings)
        _forget_impossible_places(nodes)
        doubt_weights(edges, settings)
        if settings.only_measured:
            edges = _among(edges, _measured(nodes, columns))
        graph = edges.nodes.graph(weight_matrix(edges, settings))
    node_list, coordinates = lists
    if node_list is not None:
        graph = _with_node_list(graph, node_list, settings, columns)
    if coordinates is not None:
        graph = with_positions(graph, coordinates, labels)
    if graph.positions is not None and (unknown := np.isnan(graph.positions).any(axis=1)).any():
        lacking = [graph.labels[node] for node in np.flatnonzero(unknown)]
        graph = graph.noting(f"no position for {counted(len(lacking), 'node')}: {listed(lacking)}")
    return name, graph


def _forget_impossible_places(nodes: Nodes) -> None:
    """A few angles such as −999.9 in a graph's own file can only mark unknown places."""
    if nodes.geographic and nodes.positions is not None:
        impossible = (abs(nodes.positions) > 360).any(axis=1, keepdims=True)
        if impossible.mean() < 0.5:
            nodes.positions = np.where(impossible, np.nan, nodes.positions)


def _matched(graph: Graph, name: str, columns: Sequence[str], settings: GraphSettings) -> Graph:
    """The graph with exactly one node for each column."""
    labels = respelled(columns, graph.labels)
    if recased := sorted(set(columns) - set(labels)):
        graph = graph.noting(f"matched to nodes in another letter case: {listed(recased)}")
    added = [label for label in labels if label not in graph.index]
    try:
        check_match(labels, graph.labels, f"the data's columns and {name}", "column")
    except InputError as error:
        if len(labels) - len(added) < graph.nodes:
            answers: Answers = {"the nodes with no column are to go": {"only_measured": True}}
            # Few labels in common tell of a misspelling, or of the wrong column.
            raise Question(str(error), answers if 2 * len(added) < len(labels) else {}) from None
        cause = f"{name} lacks {counted(len(added), 'node')} of the data: {listed(added)}"
        cause += ", which would be added without any edge"
        answers = {"that is no node": {"data.ignore": added}}
        doubt(settings, [f"node {label}" for label in added], cause, answers)
        note = f"added {counted(len(added), 'isolated node')} from the data: {listed(added)}"
        graph = graph.with_isolated(added).noting(note)
    return graph


def _measured(nodes: Nodes, columns: Sequence[str]) -> np.ndarray:
    labels = nodes.labels or ()
    known = set(respelled(columns, labels))
    if spare := [label for label in labels if label not in known]:
        nodes.notes.append(
            f"left out {counted(len(spare), 'node')} with no column: {listed(spare)}"
        )
    if len(spare) == len(labels):
        check_match(columns, labels, f"the data's columns and {nodes.name}", "column")
    return np.array([label in known for label in labels])


def _only(nodes: Nodes, kept: np.ndarray) -> Nodes:
    rows = np.flatnonzero(kept).tolist()
    return replace(
        nodes,
        count=len(rows),
        labels=[(nodes.labels or ())[row] for row in rows],
        positions=None if nodes.positions is None else nodes.positions[rows],
        attributes={key: [of[row] for row in rows] for key, of in nodes.attributes.items()},
    )


def _among(edges: Edges, kept: np.ndarray) -> Edges:
    edges, rank = only_edges(edges, kept[edges.sources] & kept[edges.targets]), np.cumsum(kept) - 1
    nodes = _only(edges.nodes, kept)
    return replace(edges, nodes=nodes, sources=rank[edges.sources], targets=rank[edges.targets])


def _node_tables(
    settings: GraphSettings, wanted: Sequence[str]
) -> tuple[Nodes | None, Nodes | None]:
    """The node list and the coordinates."""
    return (
        _node_table(settings, "node_list", read_node_list, set(wanted)),
        _node_table(settings, "coordinates", coordinates_in, set(wanted)),
    )


def _node_table(
    settings: GraphSettings,
    key: str,
    read: Callable[[Any, NodeSettings, Collection[str]], Nodes],
    wanted: Collection[str],
) -> Nodes | None:
    if (given := getattr(settings, key)) is None:
        return None
    if not isinstance(given, NodeFile):
        if key == "coordinates" and not (settings.file or settings.trace):
            return read(given, settings, wanted)
        shared = {name: getattr(settings, name) for name in _SHARED_KEYS}
        shared["accept"] = settings.accept is True or None
        given = NodeFile(file=given, **{k: v for k, v in shared.items() if v is not False})
    with asking("graph", given, inside=key):
        return read(given.file, given, wanted)


def _label_rows(nodes: Nodes, lists: list[Nodes], columns: Sequence[str]) -> None:
    """Name the rows of a source without labels, after a table of nodes or the data's columns."""
    others = [(table.labels, f"the rows of {table.name}") for table in lists if table.labels]
    labels, origin = others[0] if others else (columns, "the data's columns")
    own = numbered(nodes.count)
    if len(labels) == nodes.count and is_numbering(labels):
        own = numbered(nodes.count, first=0 if "0" in labels else 1)
    # Labels that are mostly row numbers are meant as such, and the rest are mistakes to report.
    elif len(labels) == nodes.count and 2 * len(set(own).intersection(labels)) <= nodes.count:
        nodes.labels = list(labels)
        nodes.notes.append(
            f"{nodes.name} has no labels: its rows are matched by position to {origin}"
        )
        return
    nodes.labels = own
    nodes.notes.append(f"with no labels in the source, the nodes are {own[0]} to {own[-1]}")


def _nearest(settings: GraphSettings, columns: Sequence[str]) -> tuple[str, Graph]:
    node_list, places = _node_tables(settings, columns)
    assert places is not None
    if places.labels is None:
        _label_rows(places, [node_list] if node_list else [], columns)
    if settings.only_measured:
        places = _only(places, _measured(places, columns))
    assert places.positions is not None
    if len(unknown := np.flatnonzero(np.isnan(places.positions).any(axis=1)).tolist()):
        lacking = listed((places.labels or ())[node] for node in unknown)
        raise InputError(f"{places.name}: no coordinates for {lacking}")
    neighbors = min(settings.neighbors or NEIGHBORS, places.count - 1)
    graph = generators.nearest(places.graph(), neighbors, bool(settings.directed))
    where = "on the sphere" if graph.geographic else "in the plane"
    how = "each node hears" if settings.directed else "linked each node to"
    graph = graph.noting(f"{how} its {neighbors} nearest {where}")
    if node_list is not None:
        graph = _with_node_list(graph, node_list, settings, columns)
    return places.name, graph


def _with_node_list(
    graph: Graph, table: Nodes, settings: GraphSettings, columns: Sequence[str]
) -> Graph:
    own = (_only(table, _measured(table, columns)) if settings.only_measured else table).graph()
    if any(label not in own.index for label in graph.labels):
        check_match(own.labels, graph.labels, table.name, "row")
    graph = graph.noting(*own.notes)
    if added := [label for label in own.labels if label not in graph.index]:
        note = f"added {counted(len(added), 'isolated node')} from {table.name}: {listed(added)}"
        graph = graph.with_isolated(added).noting(note)
    return replace(
        graph,
        attributes=graph.attributes | own.attributes,
        reordered=graph.reordered or own.reordered,
    )


def with_positions(graph: Graph, table: Nodes, source_order: Sequence[str]) -> Graph:
    if table.labels is None:
        if table.count != len(source_order):
            size = f"{counted(table.count, 'row')} without labels, for {len(source_order):,} nodes"
            raise InputError(f"{table.name}: {size}")
        table.labels = source_order
        table.notes.append(f"{table.name} has no labels: its rows are {listed(source_order)}")
    own = table.graph()
    rows = np.array([own.index.get(label, -1) for label in graph.labels])
    if spare := [label for label in own.labels if label not in graph.index]:
        if (rows < 0).any():
            check_match(own.labels, graph.labels, table.name, "row")
        own = own.noting(f"not in the graph, and left out of {table.name}: {listed(spare)}")
    assert own.positions is not None
    attributes = {
        key: tuple(values[row] if row >= 0 else None for row in rows)
        for key, values in own.attributes.items()
    }
    return replace(
        graph.noting(*own.notes),
        positions=np.where(rows[:, None] >= 0, own.positions[rows], np.nan),
        geographic=own.geographic,
        attributes=graph.attributes | attributes,
        reordered=graph.reordered or own.reordered,
    )
