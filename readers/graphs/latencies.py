"""Each link's latency from a file of measurements."""

import re
from dataclasses import fields

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import Graph, natural_order, numbered
from graphlms.network.graphs.settings import LatencyFile
from graphlms.network.reading import FileSettings
from graphlms.readers.graphs.edges import Edges
from graphlms.readers.graphs.formats import read_edges
from graphlms.readers.labels import counted, is_numbering, listed, respelled
from graphlms.readers.questions import Answers, Question, with_tried_answers
from graphlms.readers.settings import EdgeSettings
from graphlms.readers.tables.files import is_delimited
from graphlms.readers.tables.seconds import (
    BRIEF_UNITS,
    SECONDS,
    SPELLINGS,
    unit_in,
    unit_named,
    units,
)
from graphlms.readers.targets import link_ends, link_ids, reverse_links
from graphlms.readers.text import opening

_UNITS = (*BRIEF_UNITS, "ns")  # rtt_min is no minutes
_ROUND_TRIP = re.compile(r"rtt|(?<![a-z])ping|round.?trip", re.I)


def measured_latencies(graph: Graph, settings: LatencyFile, notes: list[str]) -> Array:
    """Each link's latency in seconds, by link id. What was assumed is added to `notes`."""

    def describe(read: tuple[Array, list[str]]) -> str:
        own = read[0][graph.exists]
        return f"latencies from {own.min():.4g} to {own.max():.4g} s"

    seconds, said = with_tried_answers(lambda keys: _latencies(graph, keys), settings, describe)
    notes += said
    return seconds


def _latencies(graph: Graph, settings: LatencyFile) -> tuple[Array, list[str]]:
    edges = _read(settings, graph)
    name, is_time = edges.nodes.name, (edges.weights > 0) & np.isfinite(edges.weights)
    is_time &= edges.sources != edges.targets
    senders, receivers = _in_graph(edges, graph)[[edges.sources, edges.targets]]
    links = link_ids(graph, senders, receivers)
    rows = np.flatnonzero((links >= 0) & is_time)
    rows = rows[np.argsort(edges.weights[rows], kind="stable")]
    if not len(rows):
        raise InputError(f"{name}: it has no time above 0 for any link of the graph")
    counts = np.bincount(links[rows], minlength=len(graph.exists))
    times = np.bincount(links[rows], edges.weights[rows], len(counts)) / counts.clip(1)
    back = times[reverse_links(graph)]
    is_listed = np.isin(np.arange(len(times)), links)
    # Where most pairs are listed both ways, a missing direction is a gap or a slip.
    if edges.form != "directed" and is_listed[reverse_links(graph)][is_listed].mean() <= 0.5:
        times = np.where(is_listed, times, back)
    gaps, usual = graph.exists & (times == 0), float(np.median(edges.weights[is_time]))
    # A gap anywhere in the file tells of measurements, whichever links the graph has.
    is_matrix, count = edges.form == "directed" and edges.unnamed is True, edges.nodes.count
    pairs = count * (count - 1) if is_matrix else np.sum(edges.sources != edges.targets)
    unit, is_halved = (
        _unit(edges, settings, usual),
        _are_round_trips(edges, settings, gaps.any() or is_time.sum() < pairs),
    )
    notes = edges.nodes.notes
    if repeats := int(np.sum(counts > 1)):
        notes.append(f"took the mean of several latencies for {counted(repeats, 'link')}")
    if gaps.any():
        times = _filled(times, gaps, np.where(back > 0, back, usual), graph, settings, notes)
    how = "round trips, which were halved" if is_halved else "one way"
    notes.append(f"{name}: read its times as {how}")
    return times * (SECONDS[unit] / (1 + is_halved)), notes


def _read(settings: LatencyFile, graph: Graph) -> Edges:
    keys = {key.name: getattr(settings, key.name) for key in fields(FileSettings)}
    keys |= {"layout": settings.layout, "ends": settings.ends, "distance": settings.value or True}
    keys["cell_units"] = (
        *(settings.cell_units or ()),
        *(word for unit in _UNITS for word in SPELLINGS[unit]),
    )
    try:
        return read_edges(settings.file, EdgeSettings(**keys), graph.labels)
    except Question as question:
        columns = [keys["distance"] for keys in question.answers.values() if "distance" in keys]
        if not columns:
            raise
        answers: Answers = {f"they are in {column!r}": {"value": column} for column in columns}
        raise Question(f"{settings.file}: several columns could hold the times", answers) from None
    except InputError as error:
        cause = str(error).replace("distance = true, but ", "").replace("distance =", "value =")
        raise InputError(cause.replace("set distance to", "set value to")) from None


def _in_graph(edges: Edges, graph: Graph) -> Array:
    """For each node of the file, its number in the graph, or −1."""
    nodes = edges.nodes
    labels = nodes.labels
    if labels is None and nodes.count == graph.nodes:
        if graph.reordered and not is_numbering(graph.labels):
            cause = "the graph's source lists its nodes in another order than their labels'"
            raise InputError(f"{nodes.name}: the matrix needs labels, since {cause}")
        nodes.notes.append(f"{nodes.name} has no labels: its rows are {listed(graph.labels)}")
        return np.arange(graph.nodes)
    if labels is None:
        if "0" not in graph.index or not set(graph.labels) <= set(numbered(nodes.count)):
            size = f"{counted(nodes.count, 'row')} without labels, for {graph.nodes:,} nodes"
            raise InputError(f"{nodes.name}: {size}")
        labels = numbered(nodes.count)
        nodes.notes.append(f"{nodes.name} has no labels: node 0 has its first row, and so on")
    labels = respelled(labels, graph.labels)
    linked = {graph.labels[node] for node in np.unique(graph.weights.indices)}
    if absent := list(linked.difference(labels)):
        absent = [absent[at] for at in natural_order(absent)]
        raise InputError(f"{nodes.name}: it lacks {listed(absent)}; it has {listed(labels)}")
    return np.array([graph.index.get(label, -1) for label in labels])


def _remarks(edges: Edges, settings: LatencyFile) -> str:
    """All that is written around the times: the file's name, its comments and other words."""
    lines = opening(settings.file).split("\n")[:100] if is_delimited(settings.file) else []
    labels = set(edges.nodes.labels or ())
    words = [word for word in re.split(r'[\s,;|"]+', " ".join(lines)) if word not in labels]
    titles = [note for note in edges.nodes.notes if "above the table" in note]
    return " ".join([settings.file.name, edges.title, *words, *titles])


def _unit(edges: Edges, settings: LatencyFile, usual: float) -> str:
    name, in_cells = edges.nodes.name, unit_named(edges.unit or "")
    if in_cells and settings.unit not in (None, in_cells):
        raise InputError(f"{name}: unit = {settings.unit!r}, but its cells are in {in_cells}")
    if unit := settings.unit or in_cells:
        return unit
    if (named := unit_in(edges.title)) in _UNITS:
        return named
    words = re.findall(r"[^\W\d_]+", re.sub(r"US|us-", "", _remarks(edges, settings)))  # a country
    hinted = tuple(unit for unit in _UNITS[1:] if unit in map(unit_named, words))
    if hinted or usual >= 1:
        sign = f"the file speaks of {hinted[0]}" if hinted else f"their median is {usual:g}"
        raise Question(
            f"{name}: the unit of the times is not clear; {sign}",
            units("unit", hinted or BRIEF_UNITS),
        )
    return "s"


def _are_round_trips(edges: Edges, settings: LatencyFile, has_gaps: bool) -> bool:
    if settings.round_trip is not None:
        return settings.round_trip
    if _ROUND_TRIP.search(edges.title):
        return True
    # Only measurements have gaps, and most are of round trips, which need no common clock.
    if has_gaps or _ROUND_TRIP.search(_remarks(edges, settings)):
        raise Question(
            f"{edges.nodes.name}: these may be round-trip times, and a latency is one way",
            {
                "they are round trips, to be halved": {"round_trip": True},
                "they are one way": {"round_trip": False},
            },
        )
    return False


def _filled(
    times: Array, gaps: Array, others: Array, graph: Graph, settings: LatencyFile, notes: list[str]
) -> Array:
    links = counted(int(gaps.sum()), "link")
    if settings.gaps is None:
        sender, receiver = (graph.labels[ends[gaps.argmax()]] for ends in link_ends(graph))
        raise Question(
            f"{settings.file}: no time above 0 for {links}, as from {sender!r} to {receiver!r}",
            {
                "they were not measured, and are to get the other direction's or else the median": {
                    "gaps": "fill"
                },
                "they take no time": {"gaps": "zero"},
            },
        )
    if settings.gaps == "zero":
        return times
    notes.append(f"gave {links} with no latency the other direction's, or else the median")
    return np.where(gaps, others, times)
