"""From a fault's `nodes`, `links` and `groups` to the nodes and links that it acts on."""

import numpy as np

from graphlms.agents.memory import Array
from graphlms.agents.settings import Label
from graphlms.network.errors import InputError
from graphlms.network.faults.base import Fault, LinkFault
from graphlms.network.faults.links import Partition
from graphlms.network.graphs.graph import Graph
from graphlms.readers.labels import as_label, listed


def link_ends(graph: Graph) -> tuple[Array, Array]:
    """Each link's sender and receiver, by link id, whether that direction exists or not."""
    receivers = np.repeat(np.arange(graph.nodes), np.diff(graph.weights.indptr))
    return graph.weights.indices.astype(np.int64), receivers


def link_ids(graph: Graph, senders: Array, receivers: Array) -> Array:
    """The ids of the links between those nodes; −1 if they are no neighbours or either is −1."""
    own_senders, own_receivers = link_ends(graph)
    keys = np.append((own_receivers << 32) + own_senders, np.iinfo(np.int64).max)
    wanted = (receivers.astype(np.int64) << 32) + senders
    ids = keys.searchsorted(wanted)
    return np.where(keys[ids] == wanted, ids, -1)


def reverse_links(graph: Graph) -> Array:
    """For each link, the one that goes the other way."""
    return graph.weights.indices.argsort(kind="stable")


def find_nodes(graph: Graph, labels: tuple[Label, ...], place: str) -> Array:
    names = [as_label(label) for label in labels]
    if unknown := [name for name in names if name not in graph.index]:
        raise InputError(
            f"{place}: the graph has no node {listed(unknown)}; it has {listed(graph.labels)}"
        )
    return np.array([graph.index[name] for name in names], int)


def choose_nodes(
    graph: Graph, choice: tuple[Label, ...] | float | None, random: np.random.Generator, place: str
) -> Array:
    if isinstance(choice, tuple):
        return np.isin(np.arange(graph.nodes), find_nodes(graph, choice, place))
    return _share(graph.nodes, 1 if choice is None else choice, random)


def fault_targets(graph: Graph, fault: Fault, random: np.random.Generator, place: str) -> Array:
    """A mask over the links for a link fault, else over the nodes."""
    if isinstance(fault, LinkFault):
        mask = _links(graph, fault, random, place) & graph.exists
    else:
        mask = choose_nodes(graph, fault.nodes, random, f"{place}.nodes")
    if not mask.any():
        raise InputError(
            f"{place}: it can never fire: it selects no {'link' if fault.on_links else 'node'}"
        )
    return mask


def _links(graph: Graph, fault: LinkFault, random: np.random.Generator, place: str) -> Array:
    senders, receivers = link_ends(graph)
    if fault.nodes is not None and fault.links is not None:
        raise InputError(f"{place}: give `nodes` or `links`, not both")
    if isinstance(fault, Partition) and fault.groups is not None:
        group = np.full(graph.nodes, len(fault.groups))
        for number, labels in enumerate(fault.groups):
            members = find_nodes(graph, labels, f"{place}.groups")
            if twice := [graph.labels[node] for node in members if group[node] < number]:
                raise InputError(f"{place}.groups: in more than one group: {listed(twice)}")
            group[members] = number
        forward = group[senders] < group[receivers]
    elif isinstance(fault.links, tuple):
        forward = np.zeros(len(senders), bool)
        for pair in fault.links:
            sender, receiver = find_nodes(graph, pair, f"{place}.links")
            first, last = graph.weights.indptr[receiver : receiver + 2]
            if sender not in senders[first:last]:
                raise InputError(f"{place}.links: the graph has no edge between {listed(pair)}")
            link = first + senders[first:last].searchsorted(sender)
            if fault.one_way and not graph.exists[link]:
                raise InputError(
                    f"{place}.links: the link between {listed(pair)} goes only the other way"
                )
            forward[link] = True
    elif fault.links is not None:
        # One link of each pair of neighbours.
        forward = graph.exists & ((senders < receivers) | ~graph.exists[reverse_links(graph)])
        forward[forward] = _share(len(senders) // 2, fault.links, random)
    else:
        chosen = choose_nodes(graph, fault.nodes, random, f"{place}.nodes")
        forward = chosen[senders] & ~(isinstance(fault, Partition) & chosen[receivers])
    return forward if fault.one_way else forward | forward[reverse_links(graph)]


def _share(count: int, share: float, random: np.random.Generator) -> Array:
    """A larger share takes in all that a smaller one took, which keeps sweeps smooth."""
    return random.permutation(count) < round(share * count)
