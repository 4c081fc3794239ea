"""A graph and its timetable from nodes that move."""

from dataclasses import replace

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.graphs import motion
from graphlms.network.graphs.graph import EARTH_RADIUS, Graph, check_size, on_unit_sphere
from graphlms.network.graphs.paths import Paths
from graphlms.network.graphs.timetable import Constants, Timetable
from graphlms.network.lanes.draws import generator_for
from graphlms.readers.graphs.movements import read_movements
from graphlms.readers.graphs.settings import GraphSettings
from graphlms.readers.labels import counted, listed
from graphlms.readers.targets import link_ends

USUAL_HORIZON = 2000.0
CROWDING = 2.25
"""Random waypoints are this much denser in the middle of a square than on average."""


def wandering_graph(settings: GraphSettings, seed: int, horizon: float | None) -> Graph:
    """A graph of nodes on random waypoints. `settings` have their defaults written out."""
    assert settings.nodes
    assert settings.area
    assert settings.speed
    horizon = settings.horizon or horizon or USUAL_HORIZON
    random, pause = generator_for(seed, "waypoints"), settings.pause or 0
    paths = motion.waypoints(settings.nodes, random, horizon, settings.area, settings.speed, pause)
    starts = paths.points(np.arange(settings.nodes), np.zeros(1)).T
    graph = _graph(paths, starts, settings, horizon, resolution=1.0)
    assert graph.timetable
    return replace(graph, timetable=replace(graph.timetable, most_neighbors=_most_near(settings)))


def _most_near(settings: GraphSettings) -> int:
    """Six deviations above the mean number of neighbours in the crowded middle of the square."""
    assert settings.nodes
    assert settings.area
    assert settings.range
    mean = CROWDING * (settings.nodes - 1) * np.pi * (settings.range / settings.area) ** 2
    return int(min(settings.nodes - 1, mean + 6 * np.sqrt(mean) + 6))


def tracked_graph(settings: GraphSettings, horizon: float | None) -> Graph:
    """A graph of moving nodes, from a table of positions over time."""
    assert settings.movements
    table = read_movements(settings.movements, settings)
    check_size(str(settings.movements), len(table.labels))
    firsts = np.unique(table.nodes, return_index=True)[1]
    lasts, end = np.append(firsts[1:], len(table.nodes)) - 1, float(table.seconds.max())
    late = firsts[table.seconds[firsts] > 0]
    points = EARTH_RADIUS * on_unit_sphere(table.points) if table.geographic else table.points
    paths = Paths.through(
        np.insert(table.nodes, late, table.nodes[late]),
        np.insert(table.seconds, late, 0),
        np.insert(points, late, points[late], axis=0),
    )
    resolution = table.resolution
    covered = min(end, settings.horizon or (not settings.repeat and horizon) or end) or resolution
    graph = _graph(paths, table.points[firsts], settings, covered, resolution)
    notes = [*table.notes, f"{counted(len(points), 'position')} over {end:,.10g} s"]
    if len(partial := np.flatnonzero(table.seconds[lasts] - table.seconds[firsts] < end)):
        notes.append(
            "these stand at their first place until their first row, and at their last one after "
            f"their last: {listed(table.labels[node] for node in partial)}"
        )
    return replace(
        graph, labels=tuple(table.labels), geographic=table.geographic, notes=(*notes, *graph.notes)
    )


def _graph(
    paths: Paths, starts: Array, settings: GraphSettings, horizon: float, resolution: float
) -> Graph:
    assert settings.range
    nodes = len(starts)
    graph = Graph.from_edges(nodes, motion.meetings(paths, nodes, settings.range, horizon), starts)
    constants = Constants.of_links(graph.exists, *link_ends(graph))
    timetable = Timetable(
        constants, horizon, resolution, bool(settings.repeat), paths=paths, range=settings.range
    )
    at_first = int(timetable.exists(constants.id, np.zeros(1)).sum()) // 2
    note = (
        f"the edges are the pairs that come within {settings.range:.6g} m in {horizon:,.10g} s, "
        f"{at_first:,} of them at the start; after that the nodes "
        + ("start again" if settings.repeat else "stand still")
    )
    return replace(graph, timetable=timetable, notes=(note,))
