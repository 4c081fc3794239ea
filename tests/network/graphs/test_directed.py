"""Graphs whose links have directions, from their sources to the stored results."""

import json

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import io, sparse
from scipy.sparse import csgraph

from graphlms import InputError, Scenario
from graphlms.network.graphs.graph import Graph
from graphlms.network.graphs.shifts import preconditioner, shift_matrix
from graphlms.readers.graphs.settings import GraphSettings
from graphlms.readers.graphs.sources import build_graph
from graphlms.scenarios.setup import prepare
from graphlms.scenarios.writing import scenario_files

LINKS = [(0, 1, 1.0), (1, 0, 2.0), (1, 2, 3.0), (2, 3, 4.0), (3, 0, 5.0), (3, 1, 6.0)]
NETWORK = nx.DiGraph([(a, b, {"weight": weight}) for a, b, weight in LINKS])
MATRIX = nx.to_numpy_array(NETWORK)
RECORDS = [{"source": a, "target": b, "weight": weight} for a, b, weight in LINKS]
WRITERS = {
    "edges.csv": lambda path: nx.to_pandas_edgelist(NETWORK).to_csv(path, index=False),
    "matrix.csv": lambda path: np.savetxt(path, MATRIX, delimiter=","),
    "matrix.mtx": lambda path: io.mmwrite(path, sparse.coo_array(MATRIX)),
    "graph.graphml": lambda path: nx.write_graphml(NETWORK, path),
    "graph.gml": lambda path: nx.write_gml(NETWORK, path),
    "graph.net": lambda path: nx.write_pajek(NETWORK, path),
    "graph.edgelist": lambda path: nx.write_edgelist(NETWORK, path),
    "d3.json": lambda path: path.write_text(
        json.dumps({"nodes": [{"id": node} for node in NETWORK], "links": RECORDS})
    ),
}


def directed(source=None, **keys):
    return build_graph(GraphSettings(directed=True, **keys), 1, source)


def scenario(**tables):
    usual = {
        "iterations": 40,
        "runs": 2,
        "graph": {"source": NETWORK, "directed": True},
        "data": {"filters": 1},
        "algorithm": [{"trust": "everyone"}],
        "report": {"fault_impact": False},
    }
    return Scenario(**usual | tables)


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_keeps_its_directions(name, tmp_path):
    WRITERS[name](tmp_path / name)
    graph = directed(file=tmp_path / name)
    assert_array_equal(graph.weights.toarray(), MATRIX.T)
    assert (graph.is_directed, graph.links, graph.one_way_links) == (True, 6, 4)


def test_a_source_that_is_not_symmetric_is_offered_the_key():
    with pytest.raises(InputError, match="directed = true"):
        build_graph(GraphSettings(), 1, NETWORK)


def test_a_source_without_directions_stays_undirected():
    graph = directed(nx.path_graph(3))
    assert (graph.is_directed, graph.links) == (False, 4)
    assert "each edge goes both ways" in graph.notes[1]


def test_with_distances_a_node_hears_its_nearest():
    graph = directed(np.array([[0, 1, 9], [2, 0, 3], [1, 5, 0]]), distance=True, neighbors=1)
    assert np.argwhere(graph.weights.toarray()).tolist() == [[0, 2], [1, 0], [2, 1]]


def test_generators():
    assert_array_equal(directed(kind="ring", nodes=4).weights.toarray(), np.roll(np.eye(4), 1, 0))
    random = directed(kind="erdos-renyi", nodes=60, probability=0.2)
    assert random.links == pytest.approx(0.2 * 60 * 59, rel=0.15)
    assert random.one_way_links == pytest.approx(0.8 * random.links, rel=0.15)
    sensor = directed(nodes=300, neighbors=3)
    assert sensor.one_way_links
    assert (sensor.weights > 0).sum(axis=1).min() == 3
    assert csgraph.connected_components(sensor.weights > 0, connection="strong")[0] == 1
    with pytest.raises(ValueError, match='directed has no effect with kind = "star"'):
        directed(kind="star")


def test_the_notes_say_what_cannot_be_reached():
    assert "the graph is strongly connected" in directed(NETWORK).notes[-1]
    notes = "\n".join(directed(kind="path", nodes=3).notes)
    assert "3 nodes, 2 directed links" in notes
    assert "not strongly connected: it has 3 parts" in notes
    assert "1 node hearing nobody: '0'\n1 node heard by nobody: '2'" in notes


@pytest.mark.parametrize("weights", [MATRIX.T, np.triu(MATRIX.T)], ids=["cyclic", "acyclic"])
@pytest.mark.parametrize("kind", ["adjacency", "laplacian"])
@pytest.mark.parametrize("is_normalized", [False, True])
def test_shifts_and_their_powers(weights, kind, is_normalized):
    into, out = weights.sum(axis=1), weights.sum(axis=0)
    expected = np.diag(into) - weights if kind == "laplacian" else weights
    if is_normalized:
        scaled = weights / np.sqrt(np.outer(into, out).clip(1e-9))
        expected = np.diag(into > 0) - scaled if kind == "laplacian" else scaled
    expected = expected / (1.3 * np.linalg.norm(expected, 2))
    shift = shift_matrix(Graph.from_matrix(weights), "normalized-" * is_normalized + kind)
    assert_allclose(shift.toarray(), expected, rtol=1e-10)
    powers = [(np.linalg.matrix_power(expected, m) ** 2).sum(axis=1) for m in range(4)]
    assert_allclose(preconditioner(shift, 4), np.transpose(powers), rtol=1e-9)


def test_the_topology_has_both_directions_of_every_pair():
    topology = prepare(scenario()).job.topology
    links = topology.links_in
    assert_array_equal(links.exists, MATRIX[links.sender, links.receiver] > 0)
    assert_array_equal(topology.links_out.exists, MATRIX[links.receiver, links.sender] > 0)
    scale = 1.3 * np.linalg.norm(MATRIX, 2)
    assert_allclose(links.shift * scale, MATRIX[links.sender, links.receiver])


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"links": [[2, 1]]}, {(1, 2)}),
        ({"nodes": [1], "one_way": True}, {(1, 0), (1, 2)}),
        ({"links": 1.0, "one_way": True}, {(0, 1), (1, 2), (2, 3), (3, 0), (3, 1)}),
    ],
)
def test_faults_act_on_links_that_exist(keys, expected):
    links = prepare(scenario(fault=[{"kind": "loss", "rate": 0.5} | keys])).job.topology.links_in
    hit = links[links.targeted[:, 0]]
    assert set(zip(hit.sender, hit.receiver, strict=True)) == expected


def test_a_fault_against_the_direction_is_refused():
    with pytest.raises(InputError, match="goes only the other way"):
        prepare(scenario(fault=[{"kind": "loss", "rate": 1, "links": [[2, 1]], "one_way": True}]))


def test_diffusion_learns_and_pays_only_for_links_that_exist(inline):
    quiet, fast = {"filters": 1, "noise_variance": 1e-12}, {"trust": "everyone", "step": 0.1}
    result = inline.run(scenario(iterations=600, data=quiet, algorithm=[fast]))
    facts = result.summary["algorithms"]["everyone"]
    assert facts["msd_db"] < -90
    assert "only undirected" in json.dumps(facts)
    links = result.links
    listed = zip(links.sender.astype(int), links.receiver.astype(int), links.weight, strict=True)
    assert sorted(listed) == LINKS
    assert result.summary["links"] == 6
    assert links.sent.tolist() == [600] * 6
    assert result.nodes.sent.tolist() == [600, 1200, 600, 1200]
    assert result.nodes.total_bytes.sum() == facts["total_bytes"]
    assert result.nodes.inferred_cluster.tolist() == [0] * 4


def test_a_directed_object_is_stored_with_its_directions(tmp_path):
    for name, contents in scenario_files(prepare(scenario())).items():
        (tmp_path / name).write_bytes(contents)
    again = prepare(Scenario(tmp_path / "scenario.toml")).graph
    assert_array_equal(again.weights.toarray(), MATRIX.T)


def test_every_placement_agrees(everywhere):
    faults = [{"kind": "loss", "rate": 0.2}]
    assert everywhere(scenario(fault=faults, links={"retries": 1})).links.sent.all()
