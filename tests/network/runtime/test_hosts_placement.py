"""Which host and machine gets which nodes."""

import numpy as np
import pytest

from graphlms import Scenario
from graphlms.network.graphs.generators import defaults, generate
from graphlms.network.runtime.placement import place
from graphlms.scenarios.setup import prepare


def topology(kind, nodes, shuffled=False):
    weights = generate(kind, nodes, 1, **defaults(kind, nodes)).weights
    if shuffled:
        order = np.random.default_rng(0).permutation(nodes)
        weights = weights[order][:, order]
    return prepare(Scenario(graph=weights, data={"order": 1})).job.topology


def crossing(owner, land):
    return owner[land.links_in.receiver] != owner[land.links_in.sender]


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("kind", ["sensor", "grid"])
def test_few_links_cross_and_loads_are_even(kind, shuffled):
    land = topology(kind, 2500, shuffled)
    owner = place(land, 5)
    assert crossing(owner, land).mean() < 0.08  # 0.8 if placed at random
    assert np.bincount(owner, land.nodes.degree).max() < 1.05 * land.nodes.degree.sum() / 5


def test_the_graph_is_cut_between_machines_first():
    land = topology("ring", 60, shuffled=True)
    owner = place(land, 10, 30, 20)
    assert sorted(owner) == list(range(60))
    assert crossing(np.searchsorted([10, 40], owner, "right"), land).sum() == 2 * 3


def test_a_hub_counts_as_heavy():
    land = topology("star", 1000)
    owner = place(land, 20)
    sizes = np.bincount(owner)
    assert len(sizes) == 20
    assert sizes[owner[land.nodes.degree.argmax()]] < sizes.mean() / 2
