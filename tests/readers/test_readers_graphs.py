"""Graphs as users save them give the same graph, or are refused with the cause."""

import csv
from itertools import permutations
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import io, sparse

from graphlms.network.errors import InputError
from graphlms.problems.synthetic.cluster_keys import ClusterSource
from graphlms.problems.synthetic.clusters import assign_clusters
from graphlms.readers.graphs.settings import GraphSettings
from graphlms.readers.graphs.sources import build_graph
from graphlms.readers.labels import shield

LABELS = ("007", "7", "NA", "a#b")
W = np.array([[0, 0.5, 0, 3], [0.5, 0, 2, 0], [0, 2, 0, 1.25], [3, 0, 1.25, 0]])
ROWS = "007,7,0.5\n7,NA,2\nNA,a#b,1.25\na#b,007,3\n"
EDGES = "source,target,weight\n" + ROWS
MATRIX = "0,0.5,0,3\n0.5,0,2,0\n0,2,0,1.25\n3,0,1.25,0\n"
FRAME = pd.DataFrame(W, LABELS, LABELS)
STATIONS = "id,name,lat,lon\n1,Suva,-18,179.5\n2,Taveuni,-18,-179.5\n3,Vila,-18,168\n"


@pytest.fixture
def write(tmp_path):
    def write(content, name="graph.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.fixture
def read(write):
    def read(content, columns=(), **settings):
        return build_graph(GraphSettings(file=write(content), **settings), 0, None, columns)

    return read


def edges_of(graph):
    upper = sparse.triu(graph.weights).todok()
    return {f"{graph.labels[u]}-{graph.labels[v]}": w for (u, v), w in upper.items()}


SAME = {
    "header": EDGES,
    "no header": ROWS,
    "byte-order mark and CRLF": EDGES.replace("\n", "\r\n").encode("utf-8-sig"),
    "decimal commas": EDGES.replace(",", ";").replace(".", ","),
    "tabs": ROWS.replace(",", "\t"),
    "aligned with spaces": ROWS.replace(",", "   ").replace("\n", " # remark\n "),
    "header case": EDGES.replace("source,target,weight", "From, TO ,Weight"),
    "title": "Links of the network\n\n" + EDGES,
    "title and no header": "Links of the network\n" + ROWS,
    "blank rows and trailing separators": EDGES.replace("\n", ",\n\n,,,\n"),
    "comments": "# one\n% two\n#three\n" + ROWS + "# four, five, six\n",
    "columns reversed": "\n".join(",".join(x.split(",")[::-1]) for x in EDGES.split()),
    "both directions, repeats and loops": EDGES + "7,007,0.5\n7,NA,2\n7,7,9\n",
    "files joined": EDGES + EDGES,
    "node count": "4\n" + ROWS.replace(",", " "),
    "node and edge count": "4 4\n" + ROWS.replace(",", " "),
    "networkx": "\n".join(nx.generate_edgelist(nx.from_pandas_adjacency(FRAME))),
    "GraphML": "\n".join(nx.generate_graphml(nx.from_pandas_adjacency(FRAME))),
    "GML": "\n".join(nx.generate_gml(nx.from_pandas_adjacency(FRAME))),
    "GEXF": "\n".join(nx.generate_gexf(nx.from_pandas_adjacency(FRAME))),
    "table": FRAME.to_csv(),
    "table with a title": "Weights\n" + FRAME.to_csv(index_label="node"),
    "table shuffled": FRAME.iloc[[2, 0, 3, 1], [1, 3, 2, 0]].to_csv(),
    "table with labels above": FRAME.to_csv(index=False),
    "table as R writes it": FRAME.to_csv(sep=" ", index_label=False),
    "table with empty cells": FRAME.replace(0, np.nan).to_csv(),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_the_way_a_graph_is_saved_changes_nothing(read, content):
    graph = read(content)
    assert graph.labels == LABELS
    assert_array_equal(graph.weights.toarray(), W)


def test_shuffled_lines_change_no_bit(read):
    graphs = [
        read("".join(lines), repeated="sum")
        for lines in permutations(["10,2,0.1\n", "10,2,0.2\n", "10,2,0.3\n", "2,1,1\n"])
    ]
    assert {(graph.labels, graph.weights.data.tobytes()) for graph in graphs} == {
        (("1", "2", "10"), graphs[0].weights.data.tobytes())
    }


@pytest.mark.parametrize(
    ("content", "nodes", "edges"),
    [
        ("0 1\n1 2\n", 3, {"0-1": 1, "1-2": 1}),
        ("0,1\n1,0\n", 2, {"0-1": 1}),
        ("0 1 2\n1 2 3\n2 0 4\n", 3, {"0-1": 2, "1-2": 3, "0-2": 4}),
        ("0 1 1\n1 0 1\n1 1 0\n", 3, {"0-1": 1, "0-2": 1, "1-2": 1}),
        ("0 1 0,5\n1 2 1,5\n", 3, {"0-1": 0.5, "1-2": 1.5}),
        ("0 1\t0.5\n1\t2 1.5\n", 3, {"0-1": 0.5, "1-2": 1.5}),
        ("5\n0 1\n1 0\n", 5, {"0-1": 1}),
        ("1.0e+00 2.0e+00\n2.0e+00 1.0e+01\n", 3, {"1-2": 1, "2-10": 1}),
        ("source,target\n1,2.0\n3,\n", 3, {"1-2": 1}),
        ("von,nach\n1,2\n2,3\n", 3, {"1-2": 1, "2-3": 1}),
        ("u,v\nParis,Lyon\n", 2, {"Lyon-Paris": 1}),
        ("u,v\nv,w\n", 3, {"u-v": 1, "v-w": 1}),
        ("n1,n2\nn3,n4\n", 4, {"n1-n2": 1, "n3-n4": 1}),
        ("New York,San Jose\nSan Jose,Los Angeles\n", 3, None),
        ("a b\nc\n", 3, {"a-b": 1}),
        ("source,target\n#1,a\n", 2, {"#1-a": 1}),
        ("source,target,weight\nalone,,\n", 1, {}),
        ("# weight target source\n0.5 a b\n", 2, {"a-b": 0.5}),
        ("a,0,2\nb,2,0\n", 2, {"a-b": 2}),
        (",1.5,2.5\n1.5,,3\n2.5,3,\n", 3, {"0-1": 1.5, "0-2": 2.5, "1-2": 3}),
        (",1,2\n1,0,5\n2,5,0\n", 2, {"1-2": 5}),
        ("0\n", 1, {}),
        ("%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n1 1\n2 1\n", 3, {"0-1": 1}),
    ],
)
def test_small_files(read, content, nodes, edges):
    graph = read(content)
    assert graph.nodes == nodes
    assert edges is None or edges_of(graph) == edges


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("# nothing\n", "no data"),
        ("source,target\n", "no nodes"),
        (EDGES + "x,y,-1\n", "line 6: the edge from 'x' to 'y' has weight -1"),
        (EDGES + "x,y,inf\n", "line 6.*weight inf"),
        (EDGES + "x,y,\n", "line 6.*missing or NaN weight"),
        (EDGES + "x,,2\n", "line 6.*a weight but no target"),
        (EDGES + "x y 2\n", "line 6.*not separated by ','"),
        (EDGES + "7,007,4\n", "from '007' to '7' is 0.5.*it is 4.0.*symmetrize"),
        (EDGES + "007,7,4\n", "line 6.*repeated, with weights 0.5 and 4.0.*repeated ="),
        (EDGES + "#7,NA,1\n", "line 6.*may be a label or begin a comment"),
        (MATRIX.replace("0,0.5", "0,0.75"), "from '0' to '1' is 0.75.*it is 0.5.*symmetrize"),
        (MATRIX.replace("0,0.5", "0,NaN"), "line 1.*NaN weight"),
        ("2,-1,0,-1\n-1,2,-1,0\n0,-1,2,-1\n-1,0,-1,2\n", "Laplacian"),
        (MATRIX + "1,2,3,4\n1,2,3,4\n", "neither a square matrix nor"),
        (",a,b\na,0,1\nc,1,0\n", "a row or a column, not both: 'b', 'c'"),
        ("0 1 1\n0 0 1\n1 0 0\n", "edge list or a matrix.*layout ="),
        ("start,end\nParis,Lyon\nLyon,Nice\n", "may be a header or an edge.*header ="),
        ("3 2\n0 1\n1 2\n", "the counts of nodes and edges"),
        ("from,to,cost\n1,2,350.5\n", 'weight = "cost"'),
        ("2\n0 1\n1 2\n", "counts 2 nodes, but the edges name 3"),
        ("1000000000\n0 1\n1 2\n", "over the limit"),
        ("%%MatrixMarket matrix coordinate real general\n1000000000 1000000000 0\n", "limit"),
        ("%%MatrixMarket matrix coordinate real symmetric\n2 2 1\n2 1 0,5\n", "line 3.*comma"),
        ("%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 1\n", "Matrix Market"),
        ("<graphml><graph>", "cannot be read as GraphML"),
        ("graph [ node [ id 0", "cannot be read as GML"),
    ],
)
def test_refusals_name_the_cause(read, content, cause):
    with pytest.raises(InputError, match=f"(?s)graph.csv.*{cause}"):
        read(content)


@pytest.mark.parametrize(
    ("content", "settings", "edges"),
    [
        ("0,3\n1,0\n", {"layout": "matrix", "symmetrize": "mean"}, {"0-1": 2}),
        ("0\n2,0\n0,3,0\n", {"layout": "matrix", "symmetrize": "max"}, {"0-1": 2, "1-2": 3}),
        ("a,b,3\nb,a,1\nb,c,5\n", {"symmetrize": "min"}, {"a-b": 1, "b-c": 5}),
        ("a,b,3\na,b,1\n", {"repeated": "sum"}, {"a-b": 4}),
        ("from,to,cost\n1,2,7\n", {"weight": "cost"}, {"1-2": 7}),
        ("from,to,cost\n1,2,-7\n", {"weight": False}, {"1-2": 1}),
        ("start,end\nParis,Lyon\n", {"header": True}, {"Lyon-Paris": 1}),
        ("3 2\n0 1\n1 2\n", {"header": False}, {"0-1": 1, "1-2": 1, "2-3": 1}),
    ],
)
def test_settings_decide(read, content, settings, edges):
    assert edges_of(read(content, **settings)) == edges


def test_gml_with_repeated_labels_and_edges_says_what_was_read(read):
    graph = read("""graph [
      node [ id 0 label "x" Longitude 8.5 Latitude 53 ] node [ id 1 label "x" ] node [ id 2 ]
      edge [ source 0 target 1 ] edge [ source 1 target 0 ] edge [ source 1 target 1 ] ]""")
    assert graph.notes[0].endswith("3 nodes, 1 edge, 2 components, 1 isolated node")
    for fact in ("by their ids", "1 self-loop", "1 repeated edge", "no position for 2 nodes"):
        assert any(fact in note for note in graph.notes)
    assert graph.geographic
    assert graph.positions[0].tolist() == [8.5, 53]


def test_binary_files_and_objects(tmp_path):
    np.save(tmp_path / "a.npy", W)
    np.savez(tmp_path / "a.npz", W=W[::-1, ::-1], labels=LABELS[::-1])
    sparse.save_npz(tmp_path / "b.npz", sparse.csr_array(W))
    io.savemat(tmp_path / "a.mat", {"G": {"N": 4, "W": sparse.csc_array(W), "coords": W[:, :2]}})
    io.mmwrite(tmp_path / "a.mtx", sparse.coo_array(W))
    FRAME.to_excel(tmp_path / "a.xlsx")
    FRAME.to_parquet(tmp_path / "a.parquet")
    graphs = [build_graph(GraphSettings(file=path), 0) for path in tmp_path.iterdir()]
    network = nx.from_pandas_adjacency(FRAME)
    pygsp = SimpleNamespace(W=sparse.lil_matrix(W), coords=W[:, :2])
    for source in (W, W.tolist(), FRAME, network, nx.DiGraph(network), pygsp, graphs[0]):
        graphs.append(build_graph(GraphSettings(kind="ring"), 0, source))
    graphs.append(build_graph(GraphSettings(), 0, nx.to_pandas_edgelist(network)))
    for graph in graphs:
        assert_array_equal(graph.weights.toarray(), W)
    assert sum(graph.positions is not None for graph in graphs[:7]) == 1


def test_several_matrices_need_a_key(tmp_path):
    io.savemat(path := tmp_path / "a.mat", {"A": W > 0, "W": W})
    with pytest.raises(InputError, match=r'(?s)key = "A".*key = "W"'):
        build_graph(GraphSettings(file=path), 0)
    assert_array_equal(build_graph(GraphSettings(file=path, key="W"), 0).weights.toarray(), W)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (nx.DiGraph([("a", "b")]), "from 'a' to 'b' is 1.0.*symmetrize"),
        (nx.Graph([(1, "1")]), "more than one node is labelled '1'"),
        (nx.Graph(), "no nodes"),
        (np.ones((2, 3)), "not that of a square matrix"),
        (W * 1j, "not real numbers"),
        (sparse.coo_array((10**9, 10**9)), "over the limit"),
        ({"a": "b"}, "cannot be made from a dict"),
    ],
)
def test_bad_objects(source, cause):
    with pytest.raises(InputError, match=f"(?s){cause}"):
        build_graph(GraphSettings(), 0, source)


def test_written_edge_lists_come_back(tmp_path):
    labels = ["=1+1", "'=1+1", "-3", "@a", "'s", "<script>", "$x_$", "../a", 'a,"b"', "#1", "NA"]
    with (path := tmp_path / "a.csv").open("w", newline="") as file:
        rows = [(shield(label), "hub", 0.1) for label in labels]
        csv.writer(file).writerows([("source", "target", "weight"), *rows, (shield("+x"), "", "")])
    assert not any(line.startswith(tuple("=+-@")) for line in path.read_text().splitlines())
    assert set(build_graph(GraphSettings(file=path), 0).labels) == {*labels, "hub", "+x"}


def test_columns_add_isolated_nodes_unless_they_look_misspelt(read):
    graph = read(EDGES, columns=["8", *LABELS], accept=("node 8",))
    assert graph.labels == ("007", "7", "8", "NA", "a#b")
    assert edges_of(graph) == edges_of(read(EDGES))
    assert "added 1 isolated node from the data: '8'" in graph.notes
    with pytest.raises(InputError, match="not in the graph: '07'; nodes with no column: '007'"):
        read(EDGES, columns=["07", *LABELS[1:]])


def test_a_matrix_without_labels_takes_them_from_the_columns(read):
    assert edges_of(read(MATRIX, columns="dcba"))["c-d"] == 0.5
    assert edges_of(read(MATRIX, columns="3210"))["0-1"] == 0.5
    assert edges_of(read(MATRIX, columns="4321"))["1-2"] == 0.5
    assert edges_of(build_graph(GraphSettings(learn=0.5), 0, W, "3210"))["2-3"] == 0.5
    with pytest.raises(InputError, match="not in the graph: '9'"):
        read(MATRIX, columns="0129")


def test_a_node_list_adds_nodes_and_attributes(read, write):
    nodes = write("Node,Area\nNA,b\n007,a\nNew York,a\n7,b\na#b,b\n", "nodes.csv")
    graph = read(EDGES, node_list=nodes)
    assert graph.labels == ("007", "7", "NA", "New York", "a#b")
    assert assign_clusters(graph, 2, ClusterSource(attribute="Area")).tolist() == [0, 1, 1, 0, 1]
    with pytest.raises(InputError, match="nodes with no row: '7', 'a#b'"):
        read(EDGES, node_list=write("007\nNA\n", "nodes.txt"))


def test_nearest_stations_are_found_on_the_sphere(write):
    settings = GraphSettings(coordinates=write(STATIONS), neighbors=1)
    graph = build_graph(settings, 0)
    assert set(edges_of(graph)) == {"1-2", "1-3"}
    assert graph.link_lengths()[0] == pytest.approx(111_195 * np.cos(np.radians(18)), rel=1e-4)
    by_name = build_graph(settings, 0, None, ["Vila", "Suva", "Taveuni"])
    assert set(edges_of(by_name)) == {"Suva-Taveuni", "Suva-Vila"}


def test_ties_do_not_depend_on_the_order_of_the_stations(write):
    rows = [f"s{k};{k % 5 / 10};{k // 5 / 10}\n".replace(".", ",") for k in range(25)]
    graphs = [
        build_graph(GraphSettings(coordinates=write("node;x;y\n" + "".join(rows)), neighbors=1), 0)
        for rows in (rows, rows[::-1])
    ]
    assert edges_of(graphs[0]) == edges_of(graphs[1])
    assert set(edges_of(graphs[0])) >= {f"s{k - 5}-s{k}" for k in range(5, 25)}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (STATIONS.replace("lat,lon", "lon,lat"), "line 2: the node has latitude 179.5"),
        (STATIONS.replace("168", ""), "no coordinates for '3'"),
        (STATIONS.replace("3,Vila", "2,Vila"), "more than one node is labelled '2'"),
        (STATIONS.partition("\n")[2], "no header names the columns"),
    ],
)
def test_bad_coordinates(write, content, cause):
    with pytest.raises(InputError, match=cause):
        build_graph(GraphSettings(coordinates=write(content)), 0)


def test_coordinates_beside_a_file_give_only_positions(read, write):
    graph = read("3,2\n2,1\n", coordinates=write(STATIONS, "stations.csv"))
    assert edges_of(graph) == {"1-2": 1, "2-3": 1}
    assert graph.positions[:, 0].tolist() == [179.5, -179.5, 168]


@pytest.mark.parametrize("header", ["", "node,cluster\n", "Knoten,Gruppe\n"])
def test_clusters_from_a_file(read, write, header):
    source = ClusterSource(file=write(header + "NA,10\n7,2\n007,10\na#b,2\n", "clusters.csv"))
    assert assign_clusters(read(EDGES), 2, source).tolist() == [1, 0, 1, 0]
