"""Random waypoints, and the pairs of moving nodes that ever meet."""

import math
from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from graphlms.agents.memory import Array
from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import check_size
from graphlms.network.graphs.paths import Paths, inner, length_of
from graphlms.network.graphs.steps import DIGITS

MAX_WAYPOINTS = 10_000_000
MAX_LEGS = 100_000
MAX_LOOKS = 50_000_000
"""Nodes × the windows of time in which their meetings are looked for: some minutes."""
MOST_WINDOWS = 20_000

Span = float | tuple[float, float]


def waypoints(
    nodes: int, random: np.random.Generator, horizon: float, area: float, speed: Span, pause: Span
) -> Paths:
    """Each node walks to a random point of a square, pauses, and goes on to the next.

    A longer horizon only adds legs to the same paths.
    """
    usual_leg = area / 2 / np.mean(speed) + np.mean(pause)
    if horizon / usual_leg > min(MAX_LEGS, MAX_WAYPOINTS / nodes):
        raise InputError(
            f"graph: too many waypoints in {horizon:,.6g} s; shorten the run, lower the speed or "
            "widen the area"
        )
    times, points = [np.zeros(nodes)], [area * random.random((nodes, 2))]
    while times[-1].min() < horizon:
        goal, (pace, rest) = area * random.random((nodes, 2)), random.random((2, nodes))
        way = (goal - points[-1]).T
        legs = [length_of(way) / _within(speed, pace), _within(pause, rest)]
        for seconds in legs[: 1 + bool(np.max(pause))]:
            times.append(np.round(times[-1] + seconds.clip(10.0**-DIGITS), DIGITS))
            points.append(goal)
    ids = np.repeat(np.arange(nodes), len(times))
    return Paths.through(ids, np.ravel(times, "F"), np.stack(points, axis=1).reshape(-1, 2))


def _within(span: Span, share: Array) -> Array:
    least, most = np.broadcast_to(span, 2)
    return least + (most - least) * share


def meetings(paths: Paths, nodes: int, reach: float, horizon: float) -> Array:
    """Pairs × 2: the nodes that come within `reach` of each other by `horizon`, however briefly."""
    every, odometer = np.arange(nodes), _odometer(paths)
    farthest = odometer.points(every, np.array(horizon)).max()
    windows = int(np.clip(np.ceil(2 * farthest / reach), 1, MOST_WINDOWS))
    if nodes * windows > MAX_LOOKS:
        raise InputError(
            f"graph.range: {nodes:,} nodes move up to {farthest / reach:,.0f} times their range, "
            "which is too much to follow; shorten the run"
        )
    met, news = np.empty(0, np.int64), list[Array]()
    edges = np.linspace(0, horizon, windows + 1)
    for start, stop in pairwise(edges):
        moments = np.array([[start], [(start + stop) / 2], [stop]])
        strays = np.diff(odometer.points(every, moments)[0], axis=0).max()
        tree, radius = KDTree(paths.points(every, moments[1]).T), (reach + 2 * strays) * 1.001
        if nodes > 5000:
            sample = tree.data[:: nodes // 100]
            close = tree.query_ball_point(sample, radius, return_length=True).mean()
            check_size("graph.range", nodes, close * nodes / 2)
        keys = np.sort(tree.query_pairs(radius, output_type="ndarray") @ [nodes, 1])
        if len(met):
            keys = keys[met.take(met.searchsorted(keys), mode="clip") != keys]
        news.append(keys[_meet(paths, keys // nodes, keys % nodes, start, stop, reach)])
        if stop == edges[-1] or 4 * sum(map(len, news)) > len(met):
            met, news = np.sort(np.concatenate([met, *news])), []
            met = met[np.diff(met, prepend=-1) > 0]
            check_size("graph.range", nodes, len(met))
            if len(met) == math.comb(nodes, 2):
                break
    return np.column_stack(np.divmod(met, nodes))


def _odometer(paths: Paths) -> Paths:
    """How far each node has gone, as a path along one axis."""
    ids, (times, _, *rest) = paths.legs.keys // paths.legs.periods, paths.legs.values.T
    moves = np.diff(rest[: len(rest) // 2], axis=1)
    gone = np.append(0, length_of(moves) * (ids[1:] == ids[:-1])).cumsum()
    return Paths.through(ids, times, (gone - gone[ids.searchsorted(ids)])[:, None])


def _meet(
    paths: Paths, ones: Array, others: Array, start: float, stop: float, reach: float
) -> Array:
    """Whether each pair comes within reach. Until a node turns, their gap changes linearly."""
    meet, pairs, now = np.zeros(len(ones), bool), np.arange(len(ones)), np.full(len(ones), start)
    while len(pairs):
        one, other = paths.state(ones[pairs], now), paths.state(others[pairs], now)
        gap, drift = one[0] - other[0], one[1] - other[1]
        until = np.minimum(one[2], other[2]).clip(max=stop)
        closest = -inner(gap, drift) / inner(drift, drift).clip(1e-200)
        gap += drift * closest.clip(0, until - now)
        meet[pairs] = length_of(gap) <= reach * (1 + 1e-9)
        goes_on = ~meet[pairs] & (until < stop)
        pairs, now = pairs[goes_on], until[goes_on]
    return meet
