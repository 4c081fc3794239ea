"""Who hears whom on a shared channel, and how strongly."""

from typing import NamedTuple

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network import portable
from graphlms.network.errors import InputError
from graphlms.network.graphs.paths import inner
from graphlms.network.graphs.radio import stretch
from graphlms.network.graphs.settings import PathLoss
from graphlms.network.graphs.topology import Topology
from graphlms.network.lanes.draws import KeyedRandom

FAINTEST = -10.0
"""A signal that is this many dB below the sensitivity disturbs nothing."""
_DEEPEST_SHADOW = 3
"""Pairs are looked for as far as shadowing of so many standard deviations could carry a signal."""
MAX_PAIRS = 20_000_000


class Hearing(NamedTuple):
    """Node s is heard by `listeners[starts[s] : starts[s + 1]]`."""

    starts: Array
    listeners: Array
    power: Array
    """As a multiple of the sensitivity, from which a radio senses a signal."""


class Channel:
    """Without path loss, linked nodes hear each other at equal power, and others not at all."""

    def __init__(self, topology: Topology, model: PathLoss | None, seed: int) -> None:
        """`topology` is the whole graph."""
        self._topology, self._model, self._seed = topology, model, seed
        self._links = topology.links_out[topology.links_out.exists]
        self._latest: Hearing | None = None

    def at(self, seconds: float) -> Hearing:
        timetable, links, now = self._topology.timetable, self._links, np.array([seconds])
        if self._latest and not (timetable and timetable.may_vanish):
            return self._latest
        there = timetable.exists(links.id, now) if timetable else slice(None)
        senders, listeners = links.sender[there], links.receiver[there]
        nodes, power = self._topology.nodes.id, np.ones(len(senders))
        if self._model:
            points = self._topology.nodes.point.T
            if timetable and timetable.paths:
                points = timetable.paths.points(nodes, timetable.within(now))
            senders, listeners, power = self._by_distance(points, senders, listeners)
        starts = senders.searchsorted(np.arange(len(nodes) + 1))
        self._latest = Hearing(starts, listeners.astype(np.int64), power)
        return self._latest

    def _by_distance(self, points: Array, senders: Array, listeners: Array) -> tuple[Array, ...]:
        """Those links, and all other pairs that are loud enough to disturb."""
        from scipy.spatial import KDTree  # a node's actor never gets here, and stays small

        model = self._model
        assert model
        margin = model.power - model.reference_loss - model.sensitivity
        reach = float(
            stretch(model, np.array(margin - FAINTEST + _DEEPEST_SHADOW * model.shadowing))
        )
        placed = np.flatnonzero(~np.isnan(points).any(axis=0))
        tree = KDTree(points.T[placed])
        if (
            len(placed) ** 2 > MAX_PAIRS
            and (pairs := tree.count_neighbors(tree, reach)) > MAX_PAIRS
        ):
            raise InputError(
                f"links.path_loss: {pairs:,} pairs of nodes are near enough to disturb each other, "
                f"and the limit is {MAX_PAIRS:,}; spread the nodes with links.meters_per_unit, "
                'or set links.access = "ideal"'
            )
        ones, others = placed[tree.query_pairs(reach, output_type="ndarray")].T
        links = keys_of(senders, listeners)
        keys = np.unique(np.concatenate([links, keys_of(ones, others), keys_of(others, ones)]))
        senders, listeners = keys >> 32, keys & 0xFFFFFFFF
        apart = points[:, senders] - points[:, listeners]
        tens = portable.log(inner(apart, apart).clip(1e-6)) / portable.log(100.0)
        level = margin - 10 * model.exponent * tens - model.shadowing * shadows(self._seed, keys)
        kept = (level >= FAINTEST) | np.isin(keys, links)
        return senders[kept], listeners[kept], portable.exp(level[kept] * portable.log(10.0) / 10)


def keys_of(senders: Array, receivers: Array) -> Array:
    """A pair's draws are keyed by its ends, so that further links change none."""
    return senders.astype(np.int64) << 32 | receivers


def uniform(seed: int, purpose: str, keys: Array) -> Array:
    return KeyedRandom(seed, purpose, keys, range(1)).uniform(range(1))[0]


def shadows(seed: int, keys: Array) -> Array:
    """A Gaussian draw for each pair, by Box and Muller's method."""
    radius = np.sqrt(-2 * portable.log(1 - uniform(seed, "shadowing radius", keys)))
    return radius * portable.cos_sin(360 * uniform(seed, "shadowing angle", keys))[0]
