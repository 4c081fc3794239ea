"""How a scenario's radios share the air: the default access, and the schedule if there is one."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import Graph
from graphlms.network.graphs.schedule import (
    Neighbors,
    Transmission,
    linked,
    neighbors_of,
    slot_colors,
    two_hop_colors,
)
from graphlms.network.graphs.topology import Topology
from graphlms.network.links.channel import Channel
from graphlms.network.links.settings import LinkSettings
from graphlms.network.links.standard import seconds_of_slot
from graphlms.network.links.timing import Windows

MAX_LOOKUPS = 200_000_000
"""The most look-ups of a neighbour in colouring a graph: about a minute."""
_MOMENTS = 20
"""Where links come and go, the busiest neighbourhood is looked for at so many times."""


def with_access(links: LinkSettings, graph: Graph) -> tuple[LinkSettings, list[str]]:
    """The settings with `access` written out, and notes on keys that it makes idle."""
    is_fixed = not (graph.timetable and graph.timetable.may_vanish)
    if not links.access and (links.radio or links.timeslot):
        is_planned = is_fixed or links.window or links.timeslot
        links = replace(links, access="schedule" if is_planned else "csma")
    links = replace(links, access=links.access or "ideal")
    if links.follows_the_standard and links.medium == "broadcast" and links.retries:
        note = "nobody acknowledges a broadcast on shared air, so links.retries has no effect"
        return replace(links, retries=0), [note]
    return links, []


class SharedAir:
    """Each colouring is made once, for all the algorithms that need it."""

    def __init__(self, topology: Topology, links: LinkSettings, seed: int) -> None:
        self._topology, self._links = topology, links
        self._channel = Channel(topology, links.path_loss, seed)

    def windows(self, largest: int, has_broadcasts: bool) -> Windows | None:
        """The schedule for an algorithm whose largest message has so many bytes."""
        links = self._links
        if links.window:
            return Windows(links.window, int(self._turns.max()) + 1, self._turns)
        if not links.is_slotted:
            return None
        needed = seconds_of_slot(links, largest)
        if links.timeslot and links.timeslot < needed * (1 - 1e-9):
            raise InputError(
                f"links.timeslot: the largest frame needs {needed:.6g} s, with its gap"
                + " and acknowledgement" * bool(links.retries)
            )
        turn = self._slots_of_nodes if has_broadcasts else self._slots_of_links
        length, turns = links.timeslot or needed, int(turn.max(initial=0)) + 1
        return Windows(length, turns, turn, is_slotted=True, is_by_link=not has_broadcasts)

    def around(self, seconds: Array, length: float = 0) -> Array:
        """For each node, the sum of its own `seconds` and those of all whom it senses. Where links
        come and go, it is the most within a run of that `length`."""
        timetable, sums = self._topology.timetable, []
        for moment in np.linspace(0, length, _MOMENTS if timetable and timetable.may_vanish else 1):
            starts, listeners, power = self._channel.at(moment)
            sensed = np.repeat(seconds, np.diff(starts)) * (power >= 1)
            sums.append(seconds + np.bincount(listeners, sensed, len(seconds)))
        return np.max(sums, axis=0)

    @cached_property
    def _turns(self) -> Array:
        return two_hop_colors(linked(self._topology))

    @cached_property
    def _slots_of_nodes(self) -> Array:
        outwards = self._topology.links_out[self._topology.links_out.exists]
        starts = outwards.sender.searchsorted(np.arange(len(self._topology.nodes) + 1))
        return self._colored(list(enumerate(neighbors_of(starts, outwards.receiver))))

    @cached_property
    def _slots_of_links(self) -> Array:
        """By link id. A last entry is for the spare slots of a batch."""
        links = self._topology.links_in[self._topology.links_in.exists]
        turn = np.zeros(len(self._topology.links_in) + 1, np.int64)
        ends = zip(links.sender.tolist(), links.receiver.tolist(), strict=True)
        turn[links.id] = self._colored([(sender, [receiver]) for sender, receiver in ends])
        return turn

    def _colored(self, transmissions: list[Transmission]) -> Array:
        near = self._near
        if (
            sum(len(near[node]) for one, others in transmissions for node in (one, *others))
            > MAX_LOOKUPS
        ):
            raise InputError(
                "links.access: too many nodes are near each other to work out a schedule; "
                'set it to "csma" or "ideal", or give links.window'
            )
        return slot_colors(transmissions, near)

    @cached_property
    def _near(self) -> Neighbors:
        """The nodes that can ever disturb each other, either way."""
        near, timetable = linked(self._topology), self._topology.timetable
        if not self._links.path_loss:
            return near
        if timetable and timetable.moves:
            return [list(range(len(near)))] * len(near)
        either = [set(around) for around in near]
        for sender, listeners in enumerate(neighbors_of(*self._channel.at(0)[:2])):
            for listener in listeners:
                either[sender].add(listener)
                either[listener].add(sender)
        return [sorted(around) for around in either]
