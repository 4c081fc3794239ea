"""Nodes that are computed together, laid out as lanes."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from graphlms.agents.arithmetic import einsum
from graphlms.agents.memory import Array, Memory
from graphlms.agents.node import Node, Turns
from graphlms.network.graphs.timetable import SPARE
from graphlms.network.graphs.topology import Links, Topology
from graphlms.network.lanes.distributions import Distribution
from graphlms.network.lanes.draws import Draws, KeyedRandom, PacedDraws


class Batch:
    """Lane `j * runs + r` is node j in run r. Each node has `width` slots for its neighbours.

    So every array is regular, and sums over neighbours need no index. Spare slots only add zeros
    at the end of those sums, which is why a node's bits do not depend on its batch.
    """

    def __init__(
        self,
        topology: Topology,
        seed: int,
        run_numbers: range,
        is_model: bool = False,
        width: int = 0,
    ) -> None:
        """A model's nodes have a batch each on every placement, so they all round alike."""
        self.seed, self.run_numbers = seed, run_numbers
        self.runs = runs = len(run_numbers)
        # NumPy sums a lone lane pairwise, which rounds differently. A second copy prevents that.
        self.copies = 2 if len(topology.nodes.id) * runs == 1 and not is_model else 1
        if self.copies == 2:
            topology = topology.part(np.zeros(2, int))
        self.nodes, self.neighbors = topology.nodes, topology.neighbors
        self.ids, self.size = self.nodes.id, len(self.nodes.id)
        self.width, self.lanes = max(width, int(self.nodes.degree.max())), self.size * runs
        self.is_used = np.arange(self.width)[:, None] < self.nodes.degree
        """The slots that are not spare: width × nodes."""
        self.counts: Callable[[range], Array] | None = None
        """If nodes step at their own pace: each one's earlier steps, iterations × nodes."""
        self.timetable, self._turns = topology.timetable, topology.turns
        self.links_in = self._in_slots(topology.links_in)
        """Each column is width × nodes."""
        self.links_out = self._in_slots(topology.links_out)
        self.neighbor_ids = self.links_in.sender
        """The neighbour in each slot. A spare slot holds the node's own id."""
        self._lengths: dict[object, Array] = {}
        self.memory = Memory(self.lanes)
        """State of the surroundings, which goes on while a node is down."""

    def _in_slots(self, links: Links) -> Links:
        degrees, slots, is_used = self.nodes.degree, np.arange(self.width)[:, None], self.is_used
        laid = links[np.where(is_used, degrees.cumsum() - degrees + slots, 0)]
        for column in laid.columns().values():
            column[~is_used] = 0
        return replace(
            laid,
            id=np.where(is_used, laid.id, SPARE),
            sender=np.where(is_used, laid.sender, self.ids),
            receiver=np.where(is_used, laid.receiver, self.ids),
        )

    def reversed(self) -> "Batch":
        """The same slots with their links the other way round, as acknowledgements go."""
        other = copy(self)
        other.links_in, other.links_out = self.links_out, self.links_in
        return other

    def keys_of(self, links: Links) -> Array:
        """The keys of the links' draws. Where nodes move, ids depend on who meets later."""
        if self.timetable and self.timetable.moves:
            return links.sender.astype(np.int64) << 32 | links.receiver
        return links.id

    def lengths_at(self, seconds: Array) -> Array:
        """Of moving nodes' links, which are as long both ways. The last two answers are kept."""
        assert self.timetable
        if (key := (seconds.shape, seconds.tobytes())) not in self._lengths:
            for old in list(self._lengths)[:-1]:
                del self._lengths[old]
            self._lengths[key] = self.look_up(self.timetable.length, self.links_in, seconds)
        return self._lengths[key]

    def look_up(self, ask: Callable[[Array, Array], Array], links: Links, seconds: Array) -> Array:
        """Ask the timetable for each lane, or just once if all runs have the same time."""
        if seconds.shape[-1] > 1:
            return ask(self.in_lanes(links.id), seconds)
        return ask(links.id, seconds) if self.runs == 1 else self.in_lanes(ask(links.id, seconds))

    def rows_of(self, ids: Array) -> Array:
        """Where those nodes stand in `neighbors`."""
        return np.searchsorted(self.neighbors.id, ids)

    def in_lanes(self, by_node: Array) -> Array:
        return by_node.repeat(self.runs, -1) if self.runs > 1 else by_node.copy()

    def widened(self, by_node: Array) -> Array:
        """Repeat each node's values for its runs, unless a last axis of one stands for all."""
        return by_node if by_node.shape[-1] == 1 else self.in_lanes(by_node)

    def link_ids(self) -> Array:
        return self.links_in.id.T[self.is_used.T]

    def by_link(self, in_slots: Array) -> Array:
        """... × width × lanes as links × ... × runs, in the order of `link_ids`."""
        return np.moveaxis(self.by_node(in_slots), -2, 1)[self.is_used.T]

    def by_node(self, in_lanes: Array) -> Array:
        """... × lanes as nodes × ... × runs. A last axis of one entry a node stays one."""
        *leading, lanes = in_lanes.shape
        return np.moveaxis(in_lanes.reshape(*leading, self.size, lanes // self.size), -2, 0)

    def over_runs(self, in_lanes: Array) -> Array:
        """Sum ... × lanes to ... × nodes. A last axis of one stands for every lane."""
        if in_lanes.shape[-1] == 1:
            return in_lanes * float(self.runs)
        if self.runs == 1:
            return in_lanes.astype(float)
        by_run = in_lanes.reshape(*in_lanes.shape[:-1], self.size, self.runs)
        if by_run.itemsize > 1:
            return by_run.sum(axis=-1, dtype=float)
        # Bytes add up several times more quickly than they convert.
        fits = by_run.max(initial=0).item() * self.runs < 256
        sums = einsum("...r->...", by_run.view(np.uint8), dtype=np.uint8 if fits else np.int32)
        return sums.astype(float)

    def draws(self, purpose: str, keys: Array, law: Distribution, **options: Any) -> PacedDraws:
        """Draws for what the nodes sense, which follow each node's own count of steps."""
        return PacedDraws(
            Draws(self.seed, purpose, keys, self.run_numbers, law, **options), self.counts
        )

    def keyed_random(self, purpose: str, keys: Array) -> KeyedRandom:
        return KeyedRandom(self.seed, purpose, keys, self.run_numbers)

    def _turns_under(self, peers: str) -> Turns:
        column = list(self._turns).index(peers)
        links_in, links_out = (
            self.in_lanes(np.where(links.exists, links.turn[..., column], -1))
            for links in (self.links_in, self.links_out)
        )
        return Turns(links_in, links_out, self._turns[peers])

    def node(self, order: int, memory: Memory, ask_oracle: Any = None) -> Node:
        """What the nodes themselves are told."""
        random = cache(lambda purpose: self.keyed_random(f"node {purpose}", self.ids))
        shared = cache(lambda purpose: self.keyed_random(f"shared {purpose}", 0 * self.ids))
        return Node(
            order=order,
            degree=self.width,
            lanes=self.lanes,
            hears=self.in_lanes(self.links_in.exists),
            reaches=self.in_lanes(self.links_out.exists),
            shift_row=self.in_lanes(self.links_in.shift),
            shift_diagonal=self.in_lanes(self.nodes.shift),
            power=np.broadcast_to(self.in_lanes(self.nodes.power.T), (order, self.lanes)),
            neighbor_degrees=self.in_lanes(self.neighbors.degree[self.rows_of(self.neighbor_ids)]),
            memory=memory,
            uniform=lambda purpose, iteration: random(purpose).uniform_at(iteration),
            shared_uniform=lambda purpose, iteration: shared(purpose).uniform_at(iteration),
            ask_oracle=ask_oracle,
            turns=self._turns_under,
            links_vary=bool(self.timetable and self.timetable.may_vanish),
        )
