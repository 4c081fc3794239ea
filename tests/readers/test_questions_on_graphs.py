"""A graph that leaves its reading open is asked about, and the advice gives the reading."""

import json
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from questioning import (
    CLEAN,
    DISTANCES,
    FRAME,
    HOURS,
    PLACES,
    POINTS,
    RANDOM,
    beside,
    edges_of,
    following,
    marked,
    recording_of,
    saved,
    workbook,
)
from scipy import io as matlab

from graphlms import InputError, Scenario
from graphlms.cli.check import print_check
from graphlms.problems.synthetic.clusters import assign_clusters
from graphlms.readers.graphs.formats import read_edges
from graphlms.readers.settings import EdgeSettings
from graphlms.scenarios.setup import prepare
from graphlms.scenarios.writing import scenario_files

pytestmark = pytest.mark.filterwarnings("error")

RING = {"1-2": 1, "2-3": 1, "3-4": 1, "1-4": 1}
TREE = {"0-1": 1, "0-2": 1, "1-3": 1, "1-4": 1}
INDEX = np.array([[1, 2, 3, 4], [2, 3, 4, 1]])
GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{}<graph>{}</graph></graphml>'
MARKET = "%%MatrixMarket matrix coordinate {} symmetric\n3 3 2\n2 1 {}\n3 2 2\n"
GRAPHS = {
    "time stamps": (
        RING,
        "1 2 1100000000\n2 3 1100000060\n3 4 1100000120\n4 1 1100000200\n",
        "no weights",
    ),
    "edge names": (RING, "line,bus0,bus1\nL0,1,2\nL1,2,3\nL2,3,4\nL3,4,1\n", "'bus0' and"),
    "edge numbers": (
        RING,
        "10 1 2 .5\n11 2 3 .5\n12 3 4 .5\n13 4 1 .5\n14 1 2 .5\n",
        "2 and 3",
        "weight 1",
    ),
    "edges counted from 0": (RING | {"1-3": 1}, "0 1 2\n1 2 3\n2 3 4\n3 4 1\n4 3 1\n", "2 and 3"),
    "branches": (
        {"1-2": 0.1, "2-3": 0.2},
        "UID,From Bus,To Bus,R,X\nA,1,2,0.01,0.1\nB,2,3,0.02,0.2\n",
        "'From Bus' and",
        "larger 'X'",
    ),
    "a last word": (RING, "1 2\n2 3\n3 4\n4 1\nFIN\n", "no data"),
    "indented branches": (
        RING,
        "\t1\t2\t0.1\t9;\n\t2\t3\t0.2\t9;\n\t3\t4\t0.1\t9;\n\t4\t1\t0.3\t9;\n\t1\t2\t0.3\t9;\n"
        "\t2\t3\t0.2\t9;\n",
        "2 and 3",
        "weight 1",
    ),
    "an attribute that may be the weight": (
        {"0-1": 2, "1-2": 5},
        "\n".join(nx.generate_gml(nx.Graph([(0, 1, {"value": 2}), (1, 2, {"value": 5})]))),
        "larger 'value'",
    ),
    "a column of words": ({"a-b": 1, "b-c": 1}, "a,b,road\nb,c,rail\n", "weight 1"),
    "case": ({"Al-B": 1, "Al-C": 1}, "source,target\nAl,B\nC,AL\n", "one node"),
    "width": ({"Al-B": 1, "Al-C": 1}, "source,target\nAl,B\nC,\uff21l\n", "one node"),
    "case, as it is": ({"Al-B": 1, "AL-C": 1}, "source,target\nAl,B\nC,AL\n", "as it is"),
    "large weights": ({"a-b": 300, "b-c": 900}, "a,b,300\nb,c,900\n", "as it is"),
    "commented edge": ({"a-b": 1}, "a,b\n#a,c\n", "comments"),
    "two directions": ({"a-b": 2}, "a,b,1\nb,a,3\n", "mean"),
    "quoted semicolons": (
        {"a-b": 1, "b-c": 2},
        'source,target,weight,geom\na,b,1,"S;L(0,1)"\nb,c,2,"S;L(1,2)"\n',
    ),
    "quoted labels": ({'Paris, "Nord"-c': 1}, 'source,target\n"Paris, ""Nord""",c\n'),
    "repeated labels": (
        {"0-1": 1},
        ("a.mat", saved(lambda f: matlab.savemat(f, {"A": 1 - np.eye(2), "labels": ["x", "x"]}))),
    ),
    "GML exponent": (
        {"1e5-b": 3e-7},
        'graph [ node [ id 0 label "1e5" ] node [ id 1 label "b" ] '
        "edge [ source 0 target 1 weight 3e-07 ] ]",
    ),
    "nested GraphML": (
        {"x-y": 1, "g-x": 1},
        GRAPHML.format(
            "",
            '<node id="g"><graph><node id="x"/><node id="y"/>'
            '<edge id="e" source="x" target="y"/></graph></node>'
            '<edge id="e" source="g" target="x"/>',
        ),
    ),
    "GraphML default": (
        {"a-b": 0.25},
        GRAPHML.format(
            '<key id="w" attr.name="weight" attr.type="double"><default>0.25</default></key>',
            '<edge source="a" target="b"/>',
        ),
    ),
    "Fortran": ({"0-1": 150, "1-2": 2}, MARKET.format("real", "1.5D+02")),
    "integer": ({"0-1": 1000, "1-2": 2}, MARKET.format("integer", "1e3")),
    "merged cells": (
        {"a-hub": 1, "b-hub": 1},
        ("a.xlsx", workbook([["source", "target"], ["a", "hub"], ["b"]], "B2:B3")),
    ),
    "bipartite": (
        {"L1-R1": 1, "L1-R2": 1, "L2-R2": 1},
        "% bip unweighted\n% 3 2 2\n1 1\n1 2\n2 2\n",
    ),
    "large ids": (
        {f"{2**60 + 1}-{2**60 + 2}": 1},
        (
            "a.parquet",
            saved(
                pd.DataFrame(
                    {"source": [2**60 + 1, 5], "target": [2**60 + 2, None]}, dtype=object
                ).to_parquet
            ),
        ),
    ),
    "Pajek": (
        {"a-b c": 2.5, "a-d": 1, "b c-d": 1},
        '% x\n*Vertices 3\n1 "a"\n2 "b c"\n3 d\n*Arcs\n1 2 2.5\n2 1 2.5\n'
        "*Edges\n2 3\n*Edgeslist\n1 3\n",
    ),
    "Pajek namesakes": ({"1-2": 0.5}, '*Vertices 2\n1 "a"\n2 "a"\n*Matrix\n0 0.5\n0.5 0\n'),
    "adjacency list": (TREE, ("a.adjlist", "#/a.py\n# GMT\n# \n0 1 2\n1 3 4\n2\n3\n4\n")),
    "uneven neighbours": (TREE, "0 1 2\n1 3 4\n2\n3\n4\n", "neighbours"),
    "neighbours without leaves": (
        TREE | {"2-5": 1, "2-6": 1},
        "0,1,2\n1,3,4\n2,5,6\n",
        "neighbours",
    ),
    "all neighbours": (RING, "1: 2 4\n2: 1 3\n3: 2 4\n4: 3 1\n", "neighbours"),
    "multiline": ({"0-1": 2, "1-2": 1}, "0 1\n1 {'weight': 2}\n1 1\n2 {}\n2 0\n"),
    "tuples": ({"(0, 0)-(0, 1)": 1, "(0, 1)-(1, 1)": 1}, "(0, 0) (0, 1)\n(0, 1) (1, 1)\n"),
    "tuples and commas": ({"(0, 0)-(0, 1)": 2}, "(0, 0),(0, 1),2\n"),
    "tuples and dictionaries": ({"(0, 0)-(0, 1)": 2}, "(0, 0) (0, 1) {'weight': 2}\n"),
    "dictionaries and commas": ({"0-1": 2}, "0,1,{'weight': 2, 'kind': 'wire'}\n"),
    "edge index": (RING, ("a.npy", saved(lambda f: np.save(f, INDEX)))),
    "short edge index": (
        {"1-2": 1, "2-3": 1, "3-4": 1},
        ("a.npy", saved(lambda f: np.save(f, INDEX[:, :3]))),
        "each column",
    ),
    "edge index with weights": (
        dict.fromkeys(RING, 0.5),
        (
            "a.npz",
            saved(
                lambda f: np.savez(f, edge_index=INDEX, edge_weight=[0.5] * 4, x=DISTANCES[:, :5])
            ),
        ),
    ),
    "edge index as text": (RING, "1,2,3,4\n2,3,4,1\n", "each column"),
    "GML string of two lines": (
        {"a-b": 1},
        'graph [ node [ id 0 label "a" note "x\ny" ] node [ id 1 label "b" ]\n'
        "edge [ source 0 target 1 ] ]",
    ),
    "edges that are switched off": ({"a-b": 1}, "from,to,on\na,b,True\nb,c,False\n", "larger 'on'"),
    "a unit in the cells": ({"a-b": 2, "b-c": 3}, "a,b,2 MW\nb,c,3 MW\n", "a unit"),
    "node-link": (
        {"0-1": 1, "1-2": 1},
        ("a.json", json.dumps(nx.node_link_data(nx.path_graph(3), edges="links"))),
    ),
}


@pytest.mark.parametrize("case", GRAPHS.values(), ids=GRAPHS)
def test_advice_gives_the_graph(graph, case):
    assert edges_of(graph(*case[1:])) == case[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            ("a.xlsx", workbook([["source", "target", "weight"], ["a", "b", "=1/4"]])),
            "cell C2: the formula",
        ),
        (("a.xlsx", workbook([["source", "target"], ["a", "#REF!"]])), "row 2.*is an error"),
        (("a.xlsx", workbook([[None, "a", "b"], ["a", 0, "#DIV/0!"], ["b", 1, 0]])), "row 2.*NaN"),
        ("%MatrixMarket matrix coordinate pattern symmetric\n2 1\n3 2\n", "line 2.*size line"),
        (MARKET.format("pattern", "7"), "line 3.*not 2 numbers"),
        (MARKET.format("real", "1.5x"), "line 3.*not 3 numbers"),
        ("function mpc = tiny\nmpc.branch = [\n1 2;\n];\n", "MATPOWER"),
        (("a.graph", "3 2\n2\n1 3\n2\n"), "METIS files are not read"),
        ("c a road map\np edge 2 1\ne 1 2\n", "DIMACS files are not read.*keep its lines"),
        (("a.adjlist", "a b 0.5\n"), "'0.5' in the row of 'a' is no node"),
        ("source,target\n(1,2)\n(2,3)\n", "parts of labels"),
        ("source,target,data\na,b,{'weight': 2}\nb,c,{'weight': 3}\n", "weights in a dictionary"),
        ("source,target\n1,2'\n", "stray quote mark"),
        ("*Vertices 2\n*Edges\n1 2 0,5\n", "not a number"),
        ('{"nodes": [{"id": "a"}, {"id": "b"}], "links": [{"source": 0, "target": 1}]}', "ids"),
    ],
)
def test_what_a_library_would_truncate_is_refused(graph, content, cause):
    with pytest.raises(InputError, match=cause):
        graph(content)


@pytest.mark.parametrize(
    "content",
    [
        "a,a,0\na,b,8.5\nb,b,0\nb,c,9.5\na,c,91\n",
        "a b 850\nb c 950\na c 9100\n",
        ",a,b,c\na,0,1,inf\nb,1,0,4\nc,inf,4,0\n",
        "from,to,cost\na,b,0.1\nb,c,0.2\na,c,0.7\n",
        ",a,b,c,d\na,0,1,5,9\nb,1,0,4,8\nc,5,4,0,4\nd,9,8,4,0\n",
    ],
)
def test_as_distances_the_nearest_pair_is_strongest(graph, content):
    edges = edges_of(graph(content, "distance"))
    assert max(edges, key=edges.get) == "a-b"


def test_a_sparse_matrix_of_distances_is_told_by_its_triangles(graph):
    near = pd.DataFrame(10 * DISTANCES * (DISTANCES < 0.6)).to_csv()
    assert graph(near, "distances").weights.max() <= 1


def test_what_is_called_weight_may_be_a_distance(graph):
    rows = "".join(f"{u},{v},{length}\n" for (u, v), length in np.ndenumerate(DISTANCES))
    weights = graph(f"source,target,weight\n{rows}", "distances").weights.toarray()
    assert weights.flat[np.argmin(DISTANCES + np.eye(12))] == weights.max()


def test_a_large_number_may_stand_for_no_way(graph):
    near = DISTANCES < 0.5
    matrix = pd.DataFrame(np.where(near, DISTANCES, 9999)).to_csv()
    assert graph(matrix, "no way", distance=True).links == near.sum() - 12


@pytest.mark.parametrize("mark", [-1, -999.9, "NaN"])
def test_what_can_be_no_distance_may_stand_for_no_way(graph, mark):
    near = DISTANCES < 0.5
    matrix = pd.DataFrame(np.where(near, DISTANCES, float(mark))).to_csv(na_rep="NaN")
    right = edges_of(graph(pd.DataFrame(DISTANCES).to_csv(), distance=True, cutoff=0.5))
    assert edges_of(graph(matrix, "no edge", distance=True)) == right
    assert edges_of(graph(matrix, "no way")) == right


def test_weight_1_makes_no_edge_of_an_infinite_distance(graph):
    matrix = ",a,b,c\na,0,1,inf\nb,1,0,4\nc,inf,4,0\n"
    assert edges_of(graph(matrix, "weight 1")) == {"a-b": 1, "b-c": 1}


def test_a_list_may_mark_the_pairs_that_have_no_edge(graph):
    rows = "source,target,weight\na,b,2\nb,c,-1\na,c,3\nc,d,\n"
    found = graph(rows, "among weights")
    assert (found.nodes, edges_of(found)) == (4, {"a-b": 2, "a-c": 3})
    with pytest.raises(InputError, match="needs a matrix"):
        graph(rows, no_edge=[-1], weight=False)


def test_a_point_between_semicolons_may_mark_thousands(recording, graph):
    table = "a;b\n1.140;2.500\n1.160;2.250\n"
    assert recording(table, "thousands").values[0, 0] == 1140
    assert recording(table, "decimal mark").values[0, 0] == 1.14
    for sure in ("0.125", "1234.567"):
        assert recording(table.replace("2.250", sure)).values[0, 0] == 1.14
    assert recording("time;a\n0.000;1.140\n0.125;1.160\n").values[0, 0] == 1.14
    contacts = graph("1.140;a;b\n1.160;b;c\n1.200;a;b\n", "thousands", source="trace")
    assert contacts.timetable.resolution == 20
    places = graph("id;lat;lon\na;48.125;2.125\nb;48.375;2.250\n", source="coordinates")
    assert_array_equal(places.positions[0], [2.125, 48.125])


@pytest.mark.parametrize(
    ("content", "case", "last"),
    [
        (PLACES + "d,-999.9,-999.9\n", "unknown", [2.5, 48.6]),
        (PLACES + "d,48.2,9999\n", "unknown", [2.5, 48.6]),
        (PLACES.replace("lat,lon", "y,x") + "d,-999.9,-999.9\n", "to go", [2.5, 48.6]),
        (PLACES + "d,120,30\n", "swapped", [120, 30]),
        ("id,lat,lon\na,5000,700\nb,5100,800\n", "no degrees", [800, 5100]),
    ],
)
def test_an_impossible_place_has_a_way_out(graph, content, case, last):
    assert_array_equal(graph(content, case, source="coordinates").positions[-1], last)


def test_a_node_at_an_impossible_place_keeps_its_edges(graph, write):
    places = write(PLACES + "d,-999.9,-999.9\n", "places.csv")
    listed = graph("a,b\nb,c\nc,d\n", "unknown", coordinates=places)
    network = nx.path_graph("abcd")
    for node, angle in zip("abcd", (1.0, 2.0, 3.0, -999.9), strict=True):
        network.add_node(node, Latitude=angle, Longitude=angle)
    for found in (listed, graph(("a.gml", "\n".join(nx.generate_gml(network))))):
        assert found.links == 6
        assert np.isnan(found.positions).any(axis=1).tolist() == [False, False, False, True]


def test_distances_give_the_graph_that_their_places_give(graph):
    places = graph(
        pd.DataFrame(POINTS, columns=["x", "y"]).to_csv(), source="coordinates", neighbors=3
    )
    shuffled = RANDOM.permutation(len(POINTS))
    matrix = pd.DataFrame(DISTANCES).iloc[shuffled, shuffled].to_csv()
    assert graph(matrix, "distances").links == 12 * 11
    assert_allclose(
        graph(matrix, distance=True, neighbors=3).weights.toarray(), places.weights.toarray()
    )
    near = graph(matrix, distance=True, cutoff=0.3).weights.toarray()
    assert_array_equal(near > 0, (DISTANCES > 0) & (DISTANCES <= 0.3))


@pytest.mark.parametrize(
    "weights", [np.exp(-(DISTANCES**2)), 1 / (DISTANCES + 0.01), RANDOM.random((12, 12))]
)
def test_weights_are_not_taken_for_distances(graph, weights):
    weights = (weights + weights.T) * (1 - np.eye(12))
    assert_array_equal(graph(pd.DataFrame(weights).to_csv()).weights.toarray(), weights)


@pytest.mark.parametrize(
    "case",
    [
        ("a,48.5,-3.0\nb,48.25,-3.5\n", "are latitude and"),
        ("name,Breite,Länge\na,48.5,-3.0\nb,48.25,-3.5\n", "are latitude and"),
        ("id,lat,lon\na,48°30'00\"N,3°00'00W\nb,+48:15:00,-003:30:00\n",),
        ("id,lat,lon\na,48.5N,W 3\nb,48 15 N,3° 30′ W\n",),
        ("id,lat,lon\na,48d30m00sN,3d00m00sW\nb,48-15-00N,003-30-00W\n",),
        ("id,lat,NS,lon,EW\na,48.5,N,3,W\nb,48.25,N,3.5,W\n",),
        ("id,lat_deg,lat_min,lon_deg,lon_min\na,48,30,-3,0\nb,48,15,-3,30\n",),
        ("id,alt,latitud,longitud\na,12.5,48.5,-3.0\nb,80.1,48.25,-3.5\n", "are latitude and"),
        ("id,lat,lon,measures\na,48.5,-3,no2;o3\nb,48.25,-3.5,no2;pm\n",),
        ("id,lat,lon\na,48.5,-3\nb,48.25,-3.5\na,48.6,-3\n", "first row"),
        ("id,lat,lon\na,48.5,-3\nb,48.25,-3.5\nc,0,0\n", "to go"),
        (
            ("a.npz", saved(lambda f: np.savez(f, xy=[[-3, 48.5], [-3.5, 48.25]]))),
            "are longitude and",
        ),
    ],
)
def test_advice_gives_the_places(graph, case):
    found = graph(*case, source="coordinates")
    assert found.geographic
    assert found.positions.tolist() == [[-3, 48.5], [-3.5, 48.25]]


def test_a_second_file_takes_keys_of_its_own(graph, write):
    places = write("b,48.25,-3.5\na,48.5,-3.0\n", "places.csv")
    found = graph("source,target\na,b\n", "are latitude and", coordinates=places)
    assert found.positions.tolist() == [[-3, 48.5], [-3.5, 48.25]]
    clusters = {"file": write("node,p,q\n0,x,y\n1,x,z\n", "clusters.csv")}
    scenario = Scenario(data={"clusters": clusters})
    pair = graph("0 1\n")
    assert following(
        lambda s: assign_clusters(pair, 2, s.data.clusters), scenario, ["'q'"]
    ).tolist() == [0, 1]


def test_nodes_and_columns_that_do_not_match(graph):
    data = FRAME.to_csv()
    fewer = graph(PLACES + "retired,,\n", source="coordinates", data=data, only_measured=True)
    assert edges_of(fewer) == edges_of(graph(PLACES, source="coordinates"))
    assert edges_of(graph("a,b\nb,c\nc,d\n", "no column", data=data)) == {"a-b": 1, "b-c": 1}
    assert graph("a,b\n", "no node", data=data).labels == ("a", "b")
    assert graph("a,b\n", "as it is", data=data).labels == ("a", "b", "c")


def test_a_stored_run_is_not_asked_again(tmp_path):
    data = {"input": marked(-999, [3, 4]).rename(columns={"c": "A"}), "forecast": 1, "accept": True}
    scenario = Scenario(graph=nx.path_graph("abA"), data=data)
    first = prepare(scenario)
    for name, content in (scenario_files(first) | {"summary.json": b"{}"}).items():
        (tmp_path / name).write_bytes(content)
    again = prepare(Scenario(tmp_path / "scenario.toml"))
    assert edges_of(again.graph) == edges_of(first.graph)
    assert recording_of(again.settings).values.min() == -999


def test_edges_can_be_had_as_they_stand(write):
    edges = read_edges(write(",a,b\na,0,1\nb,7,0\n"), EdgeSettings())
    assert list(zip(edges.sources, edges.targets, edges.weights, strict=True)) == [
        (0, 1, 1),
        (1, 0, 7),
    ]


@pytest.mark.parametrize("separator", [",", " "])
@pytest.mark.parametrize("last", ["", "# end\n", '"x y" z 1\n', "x  z 1\n"])
def test_a_long_file_is_split_like_a_short_one(graph, separator, last):
    rows = [f"n{k} n{k + 1} 0.5\n".replace(" ", separator) for k in range(300)]
    last = last if separator == " " or "#" in last else re.sub(r" (?=[z1])", ", ", last)
    edges = edges_of(graph("".join(rows) + last))
    assert (len(edges), edges["n299-n300"]) == (300 + ("z" in last), 0.5)
    with pytest.raises(InputError, match=r"line 251.*weight -1"):
        graph("".join(rows).replace(f"n251{separator}0.5", f"n251{separator}-1") + last)


def test_a_separator_can_be_named(graph):
    assert edges_of(graph("a:b\nb:c\n", separator=":")) == {"a-b": 1, "b-c": 1}


def test_check_shows_what_it_read(write, capsys):
    data = {"input": write(beside(time=HOURS), "data.csv"), "forecast": 1}
    print_check(Scenario(graph=write("a,b,0.5\nb,c,2\n"), data=data))
    shown = " ".join(capsys.readouterr().out.split())
    for fact in (
        "weakest edge, 0.5 ('a' to 'b'), to the strongest, 2 ('b' to 'c')",
        "time a b c 2021-02-27 01:00:00 {:g} {:g} {:g}".format(*CLEAN[0]),
        "to 2021-03-01 00:00:00, usually 1h apart",
        f"readings run from {CLEAN.min():g}",
    ):
        assert fact in shown
