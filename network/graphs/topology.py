"""The facts about some nodes and their links: all that a host learns of the graph."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.graphs.steps import ranges
from graphlms.network.graphs.timetable import Timetable
from graphlms.network.table import TableById


@dataclass(frozen=True)
class Nodes(TableById):
    label: Array
    degree: Array
    """The number of its neighbours, whichever way their links go."""
    host: Array
    shift: Array
    """The diagonal of S."""
    power: Array
    """The diagonal of P_k: nodes × order. Where no signals are shifted, one 1 stands for all."""
    targeted: Array
    """nodes × the faults at nodes."""
    point: Array
    """Its place in metres: nodes × axes. There are axes only under path loss."""


@dataclass(frozen=True)
class Links(TableById):
    sender: Array
    receiver: Array
    exists: Array
    """False for the missing direction of a one-way link, and in a spare slot."""
    shift: Array
    length: Array
    """In metres. The timetable follows nodes that move."""
    latency: Array
    """In seconds."""
    traced: Array
    targeted: Array
    """links × the faults on links."""
    turn: Array
    """When it is used, or −1 for never: links × the topology's `turns`."""


@dataclass(frozen=True)
class Topology:
    """Links are grouped by node, and then stand in the order of the neighbours' ids, which fixes
    the order of every sum over neighbours. Row j of `links_out` is row j of `links_in` the other
    way round."""

    nodes: Nodes
    neighbors: Nodes
    """Holds at least the nodes at both ends of every link, in order."""
    links_in: Links
    links_out: Links
    timetable: Timetable | None = None
    """None if every link that exists always does, and delivers all that no fault takes."""
    turns: Mapping[str, int] = field(default_factory=dict)
    """For each kind of `peers` that an algorithm has, the number of its turns."""
    notes: tuple[str, ...] = ()
    """What was read or drawn for the links, in lines for the user. A part has none."""

    def part(self, rows: Array) -> "Topology":
        nodes, degrees = self.nodes[rows], self.nodes.degree
        links = ranges((degrees.cumsum() - degrees)[rows], nodes.degree)
        links_in, links_out = self.links_in[links], self.links_out[links]
        neighbors = self.neighbors.of(np.union1d(nodes.id, links_in.sender))
        timetable = self.timetable and self.timetable.part(np.append(links_in.id, links_out.id))
        return Topology(nodes, neighbors, links_in, links_out, timetable, self.turns)

    def reversed(self) -> "Topology":
        """Each link in place of the one that goes the other way."""
        return replace(self, links_in=self.links_out, links_out=self.links_in)

    def placed(self, hosts: Array) -> "Topology":
        """The whole graph, with each node on its host."""
        nodes = replace(self.nodes, host=hosts)
        return replace(self, nodes=nodes, neighbors=nodes)

    def sender_hosts(self) -> Array:
        """The host of each link's sender."""
        return self.neighbors.host[np.searchsorted(self.neighbors.id, self.links_in.sender)]
