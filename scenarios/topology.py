"""From a graph and the scenario's settings to the tables that hosts are given."""

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.errors import InputError
from graphlms.network.faults.plan import purposes_of
from graphlms.network.graphs.graph import Graph
from graphlms.network.graphs.shifts import preconditioner, shift_matrix
from graphlms.network.graphs.topology import Links, Nodes, Topology
from graphlms.network.graphs.turns import exponents, matchings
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
        power=preconditioner(shift, order) if data.traits.is_shifted else np.ones((graph.nodes, 1)),
        targeted=_targeted(graph, settings, on_links=False),
        point=points(graph, settings),
    )
    turns = {peers: _turns(graph, peers, place) for peers, place in _peers(settings).items()}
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
        turn=np.array([turn for turn, _ in turns.values()], np.int32)
        .reshape(len(turns), len(senders))
        .T,
    )
    timetable = link_timetable(graph, settings, lengths, notes)
    counts = {peers: count for peers, (_, count) in turns.items()}
    links_out = links[reverse_links(graph)]
    return Topology(nodes, nodes, links, links_out, timetable, counts, tuple(notes))


def _peers(settings: ScenarioSettings) -> dict[str, str]:
    """Each kind of `peers` in use, with the place of an algorithm that has it."""
    return {a.peers: f"algorithm.{at}.peers" for at, a in enumerate(settings.algorithm) if a.peers}


def _turns(graph: Graph, peers: str, place: str) -> tuple[Array, int]:
    senders, receivers = link_ends(graph)
    if graph.timetable and graph.timetable.may_vanish:
        raise InputError(f"{place}: it needs links that stay, and these come and go")
    if peers == "matching":
        mutual = graph.exists & graph.exists[reverse_links(graph)]
        if graph.links and not mutual.any():
            raise InputError(f"{place}: no two nodes are linked both ways, so none can pair off")
        return matchings(graph.nodes, senders, receivers, mutual)
    turn, count = exponents(graph.nodes, senders, receivers)
    is_heard, usable = np.zeros((graph.nodes, count), bool), (turn >= 0) & graph.exists
    is_heard[receivers[usable], turn[usable]] = True
    for node, exponent in np.argwhere(~is_heard)[: int(graph.nodes > 1)]:
        sender, receiver = graph.labels[(node - 2**exponent) % graph.nodes], graph.labels[node]
        raise InputError(
            f"{place}: the graph lacks the link from {sender!r} to {receiver!r}, and others that "
            'it needs; graph.kind = "exponential" has them all'
        )
    return turn, count


def _targeted(graph: Graph, settings: ScenarioSettings, *, on_links: bool) -> Array:
    faults = enumerate(zip(settings.fault, purposes_of(settings.fault), strict=True))
    masks = [
        fault_targets(graph, fault, generator_for(settings.seed, purpose), f"fault.{index}")
        for index, (fault, purpose) in faults
        if fault.on_links == on_links
    ]
    rows = len(graph.exists) if on_links else graph.nodes
    return np.array(masks, bool).reshape(len(masks), rows).T
