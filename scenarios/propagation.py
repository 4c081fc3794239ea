"""How long each link is, how long a signal takes over it, and how much of it arrives."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import EARTH_RADIUS, Graph, on_unit_sphere
from graphlms.network.graphs.radio import Falloff, stretch
from graphlms.network.graphs.settings import LatencyFile
from graphlms.network.graphs.timetable import Constants, Timetable
from graphlms.network.links.channel import keys_of, shadows, uniform
from graphlms.readers.labels import listed
from graphlms.readers.questions import asking
from graphlms.readers.targets import link_ends
from graphlms.scenarios.schema.tables import ScenarioSettings


def link_lengths(graph: Graph, settings: ScenarioSettings) -> Array:
    """Metres, or 0 where unknown. Between moving nodes: at the start, and at most their range."""
    lengths, unit = graph.link_lengths(), settings.links.meters_per_unit
    assert unit
    if lengths is None:
        return np.zeros(len(graph.exists))
    if graph.timetable and graph.timetable.moves:
        if unit != 1:
            raise InputError("links.meters_per_unit: moving nodes have their positions in metres")
        return np.minimum(lengths, graph.timetable.range)
    return (1 if graph.geographic else unit) * np.nan_to_num(lengths)


def points(graph: Graph, settings: ScenarioSettings) -> Array:
    """Each node's place in metres, if the air needs it: nodes × axes."""
    if graph.positions is None or not settings.links.path_loss:
        return np.zeros((graph.nodes, 0))
    if graph.geographic:
        return EARTH_RADIUS * on_unit_sphere(graph.positions)
    return (settings.links.meters_per_unit or 1) * graph.positions


def latencies(graph: Graph, settings: ScenarioSettings, lengths: Array, notes: list[str]) -> Array:
    given, speed = settings.links.latency, settings.links.signal_speed
    if isinstance(given, Path | LatencyFile):
        from graphlms.readers.graphs.latencies import measured_latencies

        source = LatencyFile(file=given) if isinstance(given, Path) else given
        with asking("links", source, inside="latency"):
            seconds = measured_latencies(graph, source, notes)
    elif isinstance(given, tuple):
        least, most = given
        if least > most:
            raise InputError(f"links.latency: [{least:g}, {most:g}] should be [least, most]")
        seconds = least + (most - least) * uniform(
            settings.seed, "latency", keys_of(*link_ends(graph))
        )
    else:
        seconds = np.full(len(lengths), float(given or 0))
    if speed:
        _check_placed(graph, "links.signal_speed")
        if graph.timetable and graph.timetable.moves:
            raise InputError("links.signal_speed: a latency does not follow nodes that move")
        seconds = seconds + lengths / speed
    if len(own := seconds[graph.exists]) and own.min() < own.max():
        spread = f"from {own.min():.4g} to {own.max():.4g} s, with a median of {np.median(own):.4g}"
        notes.append(f"the latencies run {spread}")
    return seconds


def link_timetable(
    graph: Graph, settings: ScenarioSettings, lengths: Array, notes: list[str]
) -> Timetable | None:
    timetable, model = graph.timetable, settings.links.path_loss
    if timetable is None and model is None:
        return None
    timetable = timetable or Timetable(Constants.of_links(graph.exists, *link_ends(graph)))
    constants = replace(timetable.constants, length=np.append(0.0, lengths))
    if model is not None:
        if timetable.may_lose:
            raise InputError("links.path_loss: the trace already says how well each link delivers")
        _check_placed(graph, "links.path_loss")
        falloff, draws = Falloff.of(model), shadows(settings.seed, keys_of(*link_ends(graph)))
        factors = np.append(1.0, stretch(model, model.shadowing * draws))
        delivery = falloff.at(constants.length * factors) * constants.exists
        constants = replace(constants, stretch=factors, delivery=delivery)
        timetable = replace(timetable, falloff=falloff)
        half = falloff.metres[len(falloff.metres) // 2]
        notes.append(f"without shadowing, a link of {half:,.4g} m delivers half of the time")
    timetable = replace(timetable, constants=constants)
    start = np.zeros(1)
    if timetable.may_lose and len(links := constants.id[timetable.exists(constants.id, start)]):
        shares = timetable.delivery(links, start)
        spread = (
            f"from {shares.min():.3g} to {shares.max():.3g}, with a mean of {shares.mean():.3g}"
        )
        notes.append(f"at the start, the links' deliveries run {spread}")
    return timetable


def _check_placed(graph: Graph, key: str) -> None:
    if graph.positions is None:
        raise InputError(f"{key}: the nodes have no positions; graph.coordinates can give them")
    unplaced = np.isnan(graph.positions).any(axis=1) & (np.diff(graph.weights.indptr) > 0)
    if labels := [graph.labels[node] for node in np.flatnonzero(unplaced)]:
        raise InputError(f"{key}: these nodes have no position: {listed(labels)}")
