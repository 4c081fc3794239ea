"""Generated graphs, shifts, the preconditioner and clusters, against closed and dense forms."""

import json
import subprocess
import sys
from dataclasses import asdict
from typing import get_args

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pydantic import TypeAdapter
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist

from graphlms.network.errors import InputError
from graphlms.network.graphs import generators, shifts
from graphlms.network.graphs.graph import Graph
from graphlms.network.graphs.shifts import (
    ShiftKind,
    largest_eigenvalue,
    preconditioner,
    shift_matrix,
)
from graphlms.problems.synthetic.cluster_keys import ClusterSource
from graphlms.problems.synthetic.clusters import assign_clusters
from graphlms.readers.graphs.settings import GraphSettings, Kind
from graphlms.readers.graphs.sources import build_graph

KINDS = get_args(Kind)


def generated(seed=1, **settings):
    return build_graph(GraphSettings(**settings), seed)


def components(weights):
    return csgraph.connected_components(weights, directed=False)[0]


def dense_preconditioner(shift, order):
    powers = [np.linalg.matrix_power(shift.toarray(), m) for m in range(order)]
    return np.column_stack([np.sum(power**2, axis=1) for power in powers])


def test_labels_stand_in_natural_order():
    labels = ["a10", "10", "7", "a2", "007", "2"]
    graph = Graph.from_matrix(np.zeros((6, 6)), labels, attributes={"own": labels})
    assert graph.labels == graph.attributes["own"] == ("2", "007", "7", "10", "a2", "a10")


def test_the_default_is_the_sensor_graph_of_gspbox():
    graph = generated()
    assert graph.labels == tuple(map(str, range(60)))
    assert (np.diff(graph.positions[:, 0]) > 0).all()
    distance = cdist(graph.positions, graph.positions)
    closest = np.sort(distance)[:, :6]
    chosen = (distance <= closest[:, -1:]) & (distance > 0)
    weights = chosen * np.exp(-(distance**2) / closest.mean() ** 2)
    assert_allclose(graph.weights.toarray(), (weights + weights.T) / 2, rtol=1e-12)
    assert_allclose(graph.link_lengths(), distance[graph.weights.nonzero()])


def test_pieces_are_joined_by_their_shortest_edges():
    graph = generated(neighbors=1)
    # Each node's nearest is on the shortest spanning tree, and so are the shortest bridges.
    tree = csgraph.minimum_spanning_tree(cdist(graph.positions, graph.positions))
    assert_array_equal(graph.weights.toarray() > 0, (tree + tree.T).toarray() > 0)


def test_the_graph_has_a_seed_of_its_own():
    assert_array_equal(generated(5).positions, build_graph(GraphSettings(seed=5), 9).positions)
    assert (generated(5).positions != generated(6).positions).all()


@pytest.mark.parametrize(
    ("settings", "edges"),
    [
        ({"kind": "ring"}, 12),
        ({"kind": "path"}, 11),
        ({"kind": "tree"}, 11),
        ({"kind": "star"}, 11),
        ({"kind": "grid"}, 17),
        ({"kind": "complete"}, 66),
        ({"kind": "regular", "neighbors": 3}, 18),
        ({"kind": "regular", "neighbors": 9}, 54),
        ({"kind": "watts-strogatz"}, 24),
        ({"kind": "barabasi-albert"}, 20),
        ({"kind": "geometric", "radius": 2.0}, 66),
        ({"kind": "erdos-renyi", "probability": 0.0}, 0),
        ({"kind": "stochastic-blocks", "probability": 1.0, "crossing": 0.0}, 18),
    ],
)
def test_edge_counts(settings, edges):
    assert generated(nodes=12, **settings).links == 2 * edges


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("nodes", [1, 2, 21])
def test_every_shift_of_every_kind_agrees_with_dense_algebra(kind, nodes):
    graph = generated(kind=kind, nodes=nodes).with_isolated(["alone"])
    weights = graph.weights.toarray()
    degree = weights.sum(axis=1)
    root = np.diag(np.where(degree > 0, degree, np.inf) ** -0.5)
    laplacian = np.diag(degree) - weights
    forms = weights, laplacian, root @ weights @ root, root @ laplacian @ root
    for name, form in zip(get_args(ShiftKind), forms, strict=True):
        shift = shift_matrix(graph, name)
        assert_allclose(shift.toarray(), form / (1.3 * np.linalg.eigvalsh(form)[-1] or 1), 1e-10)
        assert_allclose(preconditioner(shift, 4), dense_preconditioner(shift, 4), 1e-12)


@pytest.mark.parametrize("order", [1, 2, 3, 5])
def test_hubs_and_blocks_leave_the_preconditioner_unchanged(monkeypatch, order):
    monkeypatch.setattr(shifts, "HUB_DEGREE", 6)
    monkeypatch.setattr(shifts, "BLOCK_ENTRIES", 500)
    shift = shift_matrix(generated(kind="barabasi-albert"), "laplacian")
    assert_allclose(preconditioner(shift, order), dense_preconditioner(shift, order), 1e-12)


@pytest.mark.parametrize("name", get_args(ShiftKind))
def test_a_dense_graph_gives_the_same_preconditioner_through_blas(monkeypatch, name):
    monkeypatch.setattr(shifts, "FEW_PRODUCTS", 0)
    shift = shift_matrix(generated(kind="sensor", neighbors=30), name)
    norms = preconditioner(shift, 5)
    assert_allclose(norms, dense_preconditioner(shift, 5), 1e-11)
    assert norms.tolist() == shifts.dense.power_norms(shift, 5).tolist()


def test_a_large_star():
    leaves = 50_000
    shift = shift_matrix(generated(kind="star", nodes=leaves + 1))
    norms = preconditioner(shift, 3)
    assert_allclose(norms[0], [1, 1.3**-2, 1.3**-4])
    assert_allclose(norms[-1], [1, 1.3**-2 / leaves, 1.3**-4 / leaves])
    with pytest.raises(InputError, match="Lower the order"):
        preconditioner(shift, 30)


def test_the_largest_eigenvalue_of_a_long_path():
    path = generated(kind="path", nodes=20_000)
    assert largest_eigenvalue(path.weights) == pytest.approx(2 * np.cos(np.pi / 20_001), rel=1e-5)


@pytest.mark.parametrize(
    "settings",
    [
        *({"kind": kind, "nodes": 10**9} for kind in KINDS),
        {"kind": "complete", "nodes": 10**5},
        {"kind": "erdos-renyi", "nodes": 10**5, "probability": 0.5},
        {"nodes": 10**5, "neighbors": 10**4},
    ],
)
def test_oversized_graphs_are_refused(settings):
    with pytest.raises(InputError, match="over the limit"):
        generated(**settings)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"kind": "ring", "neighbors": 2}, "neighbors has no effect"),
        ({"kind": "ring", "seed": 2}, "seed has no effect"),
        ({"file": "a.csv", "nodes": 5}, "nodes has no effect"),
        ({"file": "a.csv", "kind": "ring"}, "not both"),
        ({"symmetrize": "max"}, "symmetrize has no effect"),
        ({"degree": 3}, "degree has no effect"),
    ],
)
def test_a_key_without_effect_is_an_error(settings, cause):
    with pytest.raises(ValueError, match=cause):
        build_graph(GraphSettings(**settings), 1)


def test_resolved_settings_load_again():
    assert set(KINDS) == {*generators.KINDS, "waypoints"}
    adapter = TypeAdapter(GraphSettings)
    for kind in KINDS:
        resolved = GraphSettings(kind=kind).resolved()
        dumped = {key: value for key, value in asdict(resolved).items() if value is not None}
        loaded = adapter.validate_json(json.dumps(dumped), strict=True)
        assert (build_graph(loaded, 1).weights != generated(kind=kind).weights).nnz == 0


def test_a_sensor_graph_needs_neither_pandas_nor_networkx():
    program = """if True:
        import sys
        from graphlms.problems.synthetic import clusters
        from graphlms.readers.graphs import sources as graphs
        from graphlms.readers.recordings import recording as recordings
        graphs.build_graph(graphs.GraphSettings(), 1)
        print({"pandas", "networkx"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_default_clusters_are_consecutive_blocks():
    assert assign_clusters(generated(), 3, None).tolist() == [0] * 20 + [1] * 20 + [2] * 20


@pytest.mark.parametrize("kind", ["sensor", "tree", "star", "watts-strogatz"])
@pytest.mark.parametrize("count", [1, 3, 17, 60])
def test_connected_clusters(kind, count):
    graph = generated(kind=kind)
    clusters = assign_clusters(graph, count, "connected")
    assert set(clusters) == set(range(count))
    for members in (clusters == cluster for cluster in range(count)):
        assert components(graph.weights[members][:, members]) == 1


def test_connected_clusters_with_more_components_than_clusters():
    graph = generated(kind="erdos-renyi", nodes=8, probability=0.0)
    assert np.bincount(assign_clusters(graph, 2, "connected")).tolist() == [4, 4]


def test_clusters_from_lists_and_attributes():
    graph = generated(kind="stochastic-blocks", nodes=4, blocks=2)
    assert assign_clusters(graph, 2, ((3, "1"), (0, 2))).tolist() == [1, 0, 1, 0]
    assert assign_clusters(graph, 2, ClusterSource(attribute="block")).tolist() == [0, 0, 1, 1]
    for spec, cause in {
        ((0, 1), (2, 9)): "not in the graph: '9'; nodes with no cluster: '3'",
        ((0, 1, 2), (2, 3)): "more than once: '2'",
        ((0, 1, 2, 3),): "1 cluster.*2 filters",
        ClusterSource(attribute="area"): "no attribute 'area'; they have 'block'",
    }.items():
        with pytest.raises(InputError, match=cause):
            assign_clusters(graph, 2, spec)
