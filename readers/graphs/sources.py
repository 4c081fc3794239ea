"""The graph that the `[graph]` table of a scenario describes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csgraph

from graphlms.network.errors import InputError
from graphlms.network.graphs import generators
from graphlms.network.graphs.graph import Graph
from graphlms.readers.graphs.settings import GraphSettings
from graphlms.readers.labels import check_match, counted, listed
from graphlms.readers.questions import asking, with_tried_answers
from graphlms.readers.text import is_stored


def build_graph(
    settings: GraphSettings,
    seed: int,
    source: object = None,
    extra_labels: Sequence[str] = (),
    horizon: float | None = None,
) -> Graph:
    """The graph of a scenario. Its first note sums it up.

    `source` takes the place of `kind`, `file` or `learn`: a networkx or PyGSP graph, a matrix, a
    DataFrame or a `Graph`. `extra_labels` are a recording's columns, in the recording's order. They
    must match the nodes, and they label the rows of a matrix that has no labels.

    Moving nodes are followed for `horizon` seconds, unless the settings name their own.
    """
    if source is None and (problem := settings.idle_keys(also=set())):
        raise InputError(f"graph: {problem}")
    if source is None and settings.learn is not None:
        raise InputError("graph.learn needs recorded data to learn the graph from")
    if source is None and settings.generated:
        full = settings.resolved()
        assert full.kind is not None
        assert full.nodes is not None
        name, seed = f"{full.kind} graph", seed if full.seed is None else full.seed
        parameters = {key: getattr(full, key) for key in generators.defaults(full.kind, full.nodes)}
        parameters |= {"directed": True} if full.directed else {}
        if full.kind == "waypoints":
            from graphlms.readers.graphs.moving_graph import wandering_graph

            graph = wandering_graph(full, seed, horizon)
        else:
            graph = generators.generate(full.kind, full.nodes, seed, **parameters)
        if len(extra_labels):
            check_match(extra_labels, graph.labels, f"the data's columns and {name}", "column")
    else:
        from graphlms.readers.graphs.graph_files import read_graph

        settings = replace(settings, accept=True) if is_stored(settings.file) else settings
        with asking("graph", settings):
            name, graph = with_tried_answers(
                lambda keys: read_graph(keys, source, extra_labels, horizon), settings, _outcome
            )
    return replace(graph, notes=(f"{name}: {_summary(graph)}", *graph.notes, *_dead_ends(graph)))


def _summary(graph: Graph) -> str:
    components = csgraph.connected_components(graph.weights, directed=False, return_labels=False)
    counts = {"node": graph.nodes, "edge": graph.links // 2, "component": components}
    if graph.is_directed:
        counts = {"node": graph.nodes, "directed link": graph.links, "component": components}
    if isolated := int(np.sum(np.diff(graph.weights.indptr) == 0)):
        counts["isolated node"] = isolated
    return ", ".join(counted(count, noun) for noun, count in counts.items())


def _outcome(read: tuple[str, Graph]) -> str:
    graph = read[1]
    facts, weights = [_summary(graph)], graph.weights.data[graph.exists]
    if graph.timetable and graph.timetable.duration < np.inf:
        facts.append(f"over {graph.timetable.duration:,.10g} s")
    if len(weights) and (weights != 1).any():
        facts.append(f"with weights from {weights.min():.4g} to {weights.max():.4g}")
    return f"{', '.join(facts)}; the nodes are {listed(graph.labels)}"


def _dead_ends(graph: Graph) -> list[str]:
    """What the directions keep from reaching every node."""
    if not graph.is_directed:
        return []
    linked = graph.weights > 0
    parts = csgraph.connected_components(linked, connection="strong", return_labels=False)
    one_way = f"{counted(graph.one_way_links, 'link')} without a way back"
    if parts == 1:
        return [f"{one_way}; the graph is strongly connected"]
    notes = [
        f"{one_way}; the graph is not strongly connected: it has {parts:,} parts within which "
        "every node reaches every other, so what some nodes learn never reaches some others"
    ]
    for axis, what in ((1, "hearing nobody"), (0, "heard by nobody")):
        if labels := [graph.labels[node] for node in np.flatnonzero(linked.sum(axis=axis) == 0)]:
            notes.append(f"{counted(len(labels), 'node')} {what}: {listed(labels)}")
    return notes
