"""Timetables against plain loops: moving nodes, the radio, and the parts that hosts get."""

import pickle
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from graphlms import InputError, Scenario
from graphlms.network.graphs import motion
from graphlms.network.graphs.paths import Paths
from graphlms.network.graphs.schedule import linked, two_hop_colors
from graphlms.readers.graphs.settings import GraphSettings
from graphlms.readers.graphs.sources import build_graph
from graphlms.scenarios.setup import prepare
from graphlms.scenarios.writing import fingerprint, scenario_files

WALK = {"kind": "waypoints", "nodes": 12, "range": 20, "horizon": 60, "pause": [0, 5]}
# b passes a at 10 m/s, and is within 5 m of it from 4.6 to 5.4 s. c comes late, and stays far.
MOVEMENTS = "time,node,x,y\n0,a,0,0\n0,b,-50,3\n10,b,50,3\n10,a,0,0\n4,c,0,90\n"
K7 = '{"node_count": 3}\ndatetime,src,dst,channel,pdr\n' + "".join(
    f"2018-01-11 16:00:{second:02},{a},{b},11,0.{second + a + 1}\n"
    for second in (0, 2, 5)
    for a, b in ((0, 1), (1, 0), (1, 2))
)


def setup_of(graph, **links):
    return prepare(Scenario(graph=graph, links=links, data={"filters": 1}))


def topology_of(graph, **links):
    return setup_of(graph, **links).job.topology


@pytest.fixture
def sources(tmp_path):
    texts = {"moves.csv": MOVEMENTS, "trace.k7": K7, "contacts.txt": "20 a b\n60 a b\n80 b c\n"}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    return {
        "waypoints": (WALK, {"path_loss": {"power": -20}, "latency": [0.1, 0.2]}),
        "movements": ({"movements": tmp_path / "moves.csv", "range": 5}, {}),
        "k7": ({"trace": tmp_path / "trace.k7"}, {}),
        "contacts": ({"trace": tmp_path / "contacts.txt", "repeat": True}, {}),
        "radio": ({"nodes": 12, "directed": True}, {"path_loss": {}}),
    }


def answers(timetable, links, seconds):
    return [ask(links, seconds) for ask in (timetable.exists, timetable.delivery, timetable.length)]


def test_a_plain_scenario_has_none():
    topology = topology_of({"nodes": 5})
    assert topology.timetable is None
    assert not topology.links_in.latency.any()


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("waypoints", (True, True, True)),
        ("movements", (True, False, True)),
        ("k7", (False, True, False)),
        ("contacts", (True, False, False)),
        ("radio", (False, True, False)),
    ],
)
def test_a_part_answers_as_the_whole_does(sources, name, flags):
    graph, keys = sources[name]
    topology = topology_of(graph, **keys)
    whole, seconds = topology.timetable, np.linspace(0, 100, 501)[:, None, None]
    assert (whole.may_vanish, whole.may_lose, whole.moves) == flags
    for node in topology.nodes.id:
        part = pickle.loads(pickle.dumps(topology.part(np.array([node]))))
        links = np.array([[*part.links_in.id, -1], [*part.links_out.id, -1]], np.int32)
        assert len(part.timetable.constants) == links.size - 1
        own = answers(part.timetable, links, seconds)
        assert {answer.shape for answer in own} == {(501, *links.shape)}
        assert_array_equal(own, answers(whole, links, seconds))
        assert not np.any(own, axis=(0, 1, 2))[-1]
        assert not own[0][:, 0, :-1][:, ~part.links_in.exists].any()
        by_lane = seconds.ravel()[20 : 20 + links.shape[1]]
        expected = np.array(own)[:, 20 : 20 + len(by_lane)].diagonal(axis1=1, axis2=3)
        assert_array_equal(answers(part.timetable, links, by_lane), expected)


@pytest.mark.parametrize("name", ["waypoints", "movements", "k7", "contacts", "radio"])
def test_the_stored_scenario_gives_the_same_links(sources, name, tmp_path):
    graph, keys = sources[name]
    first = setup_of(graph, **keys)
    (tmp_path / "scenario.toml").write_bytes(scenario_files(first)["scenario.toml"])
    assert fingerprint(prepare(Scenario(tmp_path / "scenario.toml"))) == fingerprint(first)


def test_a_changed_trace_changes_the_fingerprint(sources):
    graph, _ = sources["k7"]
    before = fingerprint(setup_of(graph))
    graph["trace"].write_text(K7.replace("0.7", "0.1"))
    assert fingerprint(setup_of(graph)) != before


def test_nodes_of_a_table_are_linked_while_in_range(sources):
    setup = setup_of(sources["movements"][0])
    timetable, link = setup.job.topology.timetable, np.array(0)
    assert setup.graph.links == 2
    exists = timetable.exists(link, np.array([0, 4.59, 4.61, 5.39, 5.41]))
    assert exists.tolist() == [False, False, True, True, False]
    assert_allclose(timetable.length(link, np.array([5, 9, 10, 99])), np.hypot([0, 40, 50, 50], 3))
    assert (timetable.duration, timetable.resolution) == (10, 4)
    assert "last: 'c'" in "".join(setup.notes)


def test_the_horizon_bounds_the_pairs_and_changes_no_path(sources):
    passing = GraphSettings(**sources["movements"][0])
    assert [build_graph(passing, 1, horizon=seconds).links for seconds in (4.5, 4.7)] == [0, 2]
    walking = GraphSettings(kind="waypoints", nodes=12, range=10)
    short, long = (build_graph(walking, 1, horizon=seconds) for seconds in (20, 200))
    assert short.links < long.links
    where = np.arange(12), np.array(17.0)
    assert_array_equal(short.timetable.paths.points(*where), long.timetable.paths.points(*where))


def test_degrees_become_metres(tmp_path):
    (tmp_path / "gps.csv").write_text("id,time,lat,lon\na,0,60,0\nb,0,60,0.001\nb,9,60,0.002\n")
    timetable = topology_of({"movements": tmp_path / "gps.csv", "range": 80}).timetable
    assert_allclose(timetable.length(np.array(0), np.array([0, 9])), [55.6, 111.2], rtol=1e-3)


def test_waypoints_keep_their_speed_and_their_square():
    paths = motion.waypoints(30, np.random.default_rng(1), 200, 50, (1, 2), 3)
    points = paths.points(np.arange(30), np.arange(2000)[:, None] / 10)
    speeds = 10 * np.linalg.norm(np.diff(points, axis=1), axis=0)
    assert 0 <= points.min() < 2 < 48 < points.max() <= 50
    assert speeds.max() <= 2 + 1e-6
    assert np.mean(speeds == 0) == pytest.approx(3 / (3 + 26 * np.log(2)), abs=0.03)


@pytest.mark.parametrize("seed", range(3))
def test_meetings_are_those_that_a_fine_search_finds(seed):
    paths = motion.waypoints(14, np.random.default_rng(seed), 40, 100, (1, 9), (0, 2))
    pairs = np.array(list(combinations(range(14), 2)))
    closest = paths.distance(*pairs.T, np.linspace(0, 40, 2001)[:, None]).min(axis=0)
    met = set(map(tuple, motion.meetings(paths, 14, 8, 40)))
    assert set() < set(map(tuple, pairs[closest <= 8])) <= met
    assert met <= set(map(tuple, pairs[closest <= 8.01]))


def test_a_meeting_of_an_instant_is_found():
    points = np.array([[0, 0], [-91, 0.999], [100, 0.999]])
    paths = Paths.through(np.array([0, 1, 1]), np.array([0, 0, 1.0]), points)
    assert motion.meetings(paths, 2, 1, 1).tolist() == [[0, 1]]


def delivery_at(metres, shadows=0):
    return 1 / (1 + np.exp(-(-15 - 40 - 30 * np.log10(metres) - shadows + 93.6) / 1.7))


def test_delivery_follows_the_formula():
    radio, seconds = {"power": -15, "shadowing": 0}, np.array([[0], [33.0]])
    for graph in ({"nodes": 30}, WALK):
        topology = topology_of(graph, path_loss=radio)
        _, delivery, metres = answers(topology.timetable, topology.links_in.id, seconds)
        assert_allclose(delivery, delivery_at(metres), atol=1e-5)
        assert delivery.min() < 0.1 < 0.9 < delivery.max()


def test_shadowing_is_drawn_for_each_direction_and_stays_with_its_link():
    topology = topology_of({"kind": "complete", "nodes": 60}, path_loss={"shadowing": 6})
    decibels = 30 * np.log10(topology.timetable.constants.stretch[1:])
    assert (decibels.mean(), decibels.std()) == pytest.approx((0, 6), abs=0.3)
    assert abs(np.corrcoef(decibels, decibels[topology.links_out.id])[0, 1]) < 0.1
    links = topology.links_in
    delivery = topology.timetable.delivery(links.id, np.zeros(1))
    assert_allclose(delivery, delivery_at(links.length, decibels - 15), atol=1e-5)
    ring = topology_of({"kind": "ring", "nodes": 60}, path_loss={"shadowing": 6})
    assert ring.timetable.constants.stretch[1] == topology.timetable.constants.stretch[1]


def test_refusals(sources):
    with pytest.raises(InputError, match="path_loss: the nodes have no positions"):
        setup_of({"kind": "tree"}, path_loss={})
    with pytest.raises(InputError, match="the trace already says"):
        setup_of(sources["k7"][0], path_loss={})
    with pytest.raises(InputError, match="does not follow nodes that move"):
        setup_of(WALK, signal_speed=3e8)
    with pytest.raises(InputError, match="movements needs range"):
        setup_of({"movements": "moves.csv"})
    with pytest.raises(InputError, match="too many waypoints"):
        setup_of(WALK | {"horizon": 1e12})


@pytest.mark.parametrize(
    "graph",
    [{"nodes": 60}, {"nodes": 40, "directed": True}, {"kind": "barabasi-albert"}, {"nodes": 1}],
)
def test_no_two_nodes_within_two_hops_share_a_color(graph):
    topology = topology_of(graph)
    colors, links = two_hop_colors(linked(topology)), topology.links_in
    near = nx.power(nx.Graph(zip(links.sender, links.receiver, strict=True)), 2)
    assert all(colors[one] != colors[other] for one, other in near.edges)
    assert all(set(range(colors[node])) <= set(colors[list(near[node])]) for node in near)
    assert colors.max() <= 2 * topology.nodes.degree.max()
