"""From a graph and the scenario's settings to the tables that hosts are given."""

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.faults.plan import purposes_of
from graphlms.network.graphs.graph import Graph
from graphlms.network.graphs.shifts import preconditioner, shift_matrix
from graphlms.network.graphs.topology import Links, Nodes, Topology
from graphlms.network.lanes.draws import generator_for
from graphlms.problems.base import Data
from graphlms.readers.targets import fault_targets, find_nodes, link_ends, reverse_links
from graphlms.scenarios.propagation import latencies, link_lengths, link_timetable, points
from graphlms.scenarios.schema.tables import ScenarioSettings


def build_topology(settings: ScenarioSettings, data: Data) -> Topology:
    graph, order = data.graph, data.order
    shift = shift_matrix(graph, settings.graph.shift)
    senders, receivers = (ends.astype(np.int32) for ends in link_ends(graph))
    lengths, notes = link_lengths(graph, settings), list[str]()
    traced = np.isin(np.arange(graph.nodes), find_nodes(graph, settings.trace.nodes, "trace.nodes"))
    nodes = Nodes(
        id=np.arange(graph.nodes),
        label=np.array(graph.labels, object),
        degree=np.diff(graph.weights.indptr).astype(np.int64),
        host=np.zeros(graph.nodes, np.int32),  # until the nodes are placed
        shift=shift.diagonal(),
        power=preconditioner(shift, order)
        if data.traits.is_shifted
        else np.ones((graph.nodes, order)),
        targeted=_targeted(graph, settings, on_links=False),
        point=points(graph, settings),
    )
    links = Links(
        id=np.arange(len(senders), dtype=np.int32),
        sender=senders,
        receiver=receivers,
        exists=graph.exists,
        shift=shift[receivers, senders] if graph.links else np.zeros(0),
        length=lengths,
        latency=latencies(graph, settings, lengths, notes),
        traced=(traced[senders] | traced[receivers]) & graph.exists,
        targeted=_targeted(graph, settings, on_links=True),
    )
    timetable = link_timetable(graph, settings, lengths, notes)
    return Topology(nodes, nodes, links, links[reverse_links(graph)], timetable, tuple(notes))


def _targeted(graph: Graph, settings: ScenarioSettings, *, on_links: bool) -> Array:
    faults = enumerate(zip(settings.fault, purposes_of(settings.fault), strict=True))
    masks = [
        fault_targets(graph, fault, generator_for(settings.seed, purpose), f"fault.{index}")
        for index, (fault, purpose) in faults
        if fault.on_links == on_links
    ]
    rows = len(graph.exists) if on_links else graph.nodes
    return np.array(masks, bool).reshape(len(masks), rows).T
