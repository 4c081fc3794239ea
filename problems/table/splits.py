"""Which node gets which row of a table."""

import numpy as np
import pandas as pd

from graphlms.agents.memory import Array
from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import Graph
from graphlms.network.lanes.draws import generator_for
from graphlms.problems.table.keys import RowKeys
from graphlms.readers.labels import listed, respelled
from graphlms.readers.questions import asking, doubt
from graphlms.readers.sample_settings import SampleFile

HELD_OUT = -1
MOST_CLASSES = 10
"""A target with more values than this is cut into so many ranges for an uneven split."""


def owners(
    file: SampleFile, graph: Graph, settings: RowKeys, seed: int, held_out: float | None
) -> Array:
    """Each row's node, or HELD_OUT."""
    count = file.features.shape[0]
    shuffled = generator_for(seed, "split").permutation(count)
    held = max(1, round(held_out * count)) if held_out else 0
    if file.nodes is not None:
        owner = named_owners(file, graph)
        _ask_about_empty_nodes(file.name, owner, graph, settings)
        _, firsts = np.unique(owner[shuffled], return_index=True)  # each node keeps a row
        if held > len(spare := np.delete(shuffled, firsts)):
            raise InputError(f"data.held_out: it would leave a node of {file.name} without rows")
        owner[spare[len(spare) - held :]] = HELD_OUT
        return owner
    owner, kept = np.full(count, HELD_OUT), shuffled[held:]
    if len(kept) < graph.nodes:
        raise InputError(f"{file.name}: {len(kept):,} rows are too few for {graph.nodes:,} nodes")
    owner[kept] = np.arange(len(kept)) % graph.nodes
    if settings.split in (None, "even"):
        return owner
    if file.targets is None:
        raise InputError(f'data.split: "{settings.split}" needs a `target`')
    if settings.split == "shards":
        owner[kept] = _in_shards(file.targets[kept], graph.nodes, settings.shards or 2, seed)
    else:
        rest = kept[graph.nodes :]  # so each node has a row
        generator = generator_for(seed, "dirichlet")
        owner[rest] = _unevenly(file.targets[rest], graph.nodes, settings, generator)
    return owner


def named_owners(file: SampleFile, graph: Graph) -> Array:
    codes, distinct = pd.factorize(file.nodes)
    labels = respelled(list(distinct), graph.index)
    if strangers := [label for label in labels if label not in graph.index]:
        raise InputError(
            f"{file.name}: nodes that are not in the graph: {listed(strangers)}; "
            f"the graph has {listed(graph.labels)}"
        )
    return np.array([graph.index[label] for label in labels])[codes]


def _ask_about_empty_nodes(name: str, owner: Array, graph: Graph, settings: RowKeys) -> None:
    if empty := [graph.labels[node] for node in np.setdiff1d(np.arange(graph.nodes), owner)]:
        with asking("data", settings):
            cause = (
                f"{name}: nodes without rows, which would only pass messages on: {listed(empty)}"
            )
            doubt(settings, ["empty nodes"], cause, {})


def _in_shards(targets: Array, nodes: int, shards: int, seed: int) -> Array:
    """The split of McMahan et al. (2017): sort by target, cut into equal shards, and deal those."""
    if len(targets) < nodes * shards:
        raise InputError(
            f"data.shards: {len(targets):,} rows cannot make {nodes * shards:,} shards"
        )
    places = pd.factorize(targets, sort=True)[0].argsort(kind="stable").argsort()
    dealt = generator_for(seed, "shards").permutation(nodes * shards) // shards
    return dealt[places * nodes * shards // len(targets)]


def _unevenly(
    targets: Array, nodes: int, settings: RowKeys, generator: np.random.Generator
) -> Array:
    """Each class is shared out by proportions drawn from a Dirichlet distribution."""
    distinct, classes = np.unique(targets, return_inverse=True)
    if len(distinct) > MOST_CLASSES and targets.dtype != object:
        classes = classes * MOST_CLASSES // len(distinct)
    owner = np.empty(len(targets), int)
    for label in np.unique(classes):
        rows = np.flatnonzero(classes == label)
        ends = generator.dirichlet(np.full(nodes, settings.concentration or 0.5)).cumsum()
        owner[rows] = np.searchsorted(ends[:-1], (np.arange(len(rows)) + 0.5) / len(rows))
    return owner
