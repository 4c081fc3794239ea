"""Traces and latencies, as they are published and as people save them."""

import gzip
import re
import tomllib

import numpy as np
import pytest
from numpy.testing import assert_allclose

from graphlms import InputError, Scenario
from graphlms.cli.check import print_check
from graphlms.scenarios.setup import prepare

K7 = """\
{"start_date": "2018-01-11T16:00:00.0", "stop_date": "2018-01-11T16:10:00.0", "node_count": 3}
datetime,src,dst,channel,mean_rssi,pdr,tx_count
2018-01-11T16:00:10.0,0,1,11,-70,1.0,100
2018-01-11T16:00:10.0,1,10,11,-70,0.3,100
2018-01-11T16:01:00.0,0,1,12,-70,0.5,100
2018-01-11T16:01:00.0,,,12,-70,0.1,100
2018-01-11T16:02:00.0,0,1,11,-70,0.2,100
2018-01-11T16:02:00.0,1,0,,-70,0.9
"""
CONTACTS = [(1020, 7, 8), (1040, 8, 7), (1040, 8, 9), (1100, 7, 8)]


@pytest.fixture
def load(tmp_path):
    def load(text, name="trace.txt", **keys):
        packed = name.endswith(".gz")
        (tmp_path / name).write_bytes(gzip.compress(text.encode()) if packed else text.encode())
        return prepare(Scenario(graph={"trace": tmp_path / name} | keys, data={"filters": 1}))

    return load


def link(setup, sender, receiver):
    links, index = setup.job.topology.links_in, setup.graph.index
    return links.id[(links.sender == index[str(sender)]) & (links.receiver == index[str(receiver)])]


def over_time(setup, what, sender, receiver, seconds):
    ask = getattr(setup.job.topology.timetable, what)
    return ask(link(setup, sender, receiver), np.array(seconds, float)).tolist()


def answer(error, case):
    """The keys that a question offers for that case."""
    lines = re.search(rf"If [^\n]*{case}[^\n]*\n((    .*\n?)+)", str(error.value))[1]
    return tomllib.loads(lines)


@pytest.mark.parametrize(
    ("name", "text"), [("a.k7", K7), ("a.k7.gz", K7), ("b.k7", K7.replace("11T16", "11 16"))]
)
def test_k7(load, name, text):
    setup = load(text, name)
    assert (setup.graph.labels, setup.graph.links) == (("0", "1", "10"), 3)
    seconds = [0, 60, 119.9, 120, 1e9]
    assert over_time(setup, "delivery", 0, 1, seconds) == [0.75, 0.75, 0.75, 0.35, 0.35]
    assert over_time(setup, "delivery", 1, 0, [0]) == [0.9]
    assert over_time(setup, "exists", 1, 10, [0, 1e9]) == [True, True]
    assert over_time(setup, "exists", 10, 1, [0]) == [False]
    assert setup.job.topology.timetable.duration == 600
    assert "left out 1 row with an empty end" in "".join(setup.notes)


def k7(channels, *rows):
    lines = (f"2024-01-01 00:0{row}\n" for row in rows)
    return f'{{"channels": {channels}}}\ndatetime,src,dst,channel,pdr\n' + "".join(lines)


def test_a_k7_channel_without_a_row_delivers_nothing(load):
    setup = load(k7([*range(11, 27)], "0:00,0,1,11,1", "0:00,1,0,11,1", "1:00,1,0,26,0.5"))
    assert over_time(setup, "delivery", 0, 1, [0]) == [1 / 16]
    assert over_time(setup, "delivery", 1, 0, [60]) == [1.5 / 16]
    assert over_time(load(K7), "delivery", 1, 10, [0]) == [0.3 / 2]  # its rows name two channels


def test_a_k7_row_without_a_channel_sets_them_all(load):
    rows = ("0:00,0,1,,0", "1:00,0,1,11,1", "2:00,0,1,,0.5", "3:00,0,1,12,1", "3:00,0,1,,0")
    setup = load(k7([11, 12, 13, 14], *rows, "0:00,1,0,,1"))
    assert over_time(setup, "delivery", 0, 1, [0, 60, 120, 180]) == [0, 0.25, 0.5, 0.25]


def test_a_k7_link_that_never_delivers_is_no_link(load):
    dead = ("0:00,0,2,,0", "0:00,2,0,11,0", "0:00,2,1,11,0")
    setup = load(k7([11], *dead, "0:00,0,1,11,1", "1:00,1,0,11,1", "0:00,1,2,11,1"))
    assert setup.graph.links == 3
    assert over_time(setup, "exists", 2, 1, [0]) == [False]
    with pytest.raises(InputError, match="no link ever delivers"):
        load(k7([11], *dead))


def test_only_some_nodes_and_the_pairs_linked_both_ways(load, inline):
    rows = ("0,1,,0.9", "1,0,,0.8", "1,2,,1", "2,1,,0", "2,3,,0.7", "3,2,,0.6", "3,0,,1")
    text = k7([11], *(f"0:00,{row}" for row in rows))
    some = load(text, only_nodes=[3, "2", 0])
    assert (some.graph.labels, some.graph.links) == (("0", "2", "3"), 3)
    assert over_time(some, "delivery", 3, 2, [0]) == [0.6]
    both = load(text, two_way=True)
    assert (both.graph.links, both.graph.is_directed) == (4, False)
    assert [over_time(both, "delivery", *ends, [0]) for ends in ("01", "10")] == [[0.9], [0.8]]
    keys = {"data": {"problem": "average"}, "algorithm": [{"program": "admm"}], "iterations": 200}
    pair = Scenario(both.scenario, **keys).set({"graph.only_nodes": [0, 1]})
    assert inline.run(pair).algorithms["msd_db"].item() < -60
    for keys, cause in (([0, 9], "only_nodes names '9'"), ([1, 2], "no pair is linked both")):
        with pytest.raises(InputError, match=cause):
            load(text, only_nodes=keys, two_way=True)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{t} {i} {j}"),
        ("", "{t}\t{i}\t{j}\tDISQ\tDSE"),
        ("Contacts in the office\n\n", "{t},{i},{j}"),
        ("i;j;t\n", "{i};{j};{t}"),
        ("Time (ms),Source,Target\n", "{t}000,{i},{j}"),
        ("when,who,whom\n", "{t},{i},{j}"),
    ],
)
def test_a_contact_lasts_for_the_interval_that_ends_at_its_time(load, header, row):
    rows = [row.format(t=t, i=i, j=j) for t, i, j in CONTACTS]
    setup = load(header + "\n".join(rows), **({"time": "when"} if "when" in header else {}))
    timetable = setup.job.topology.timetable
    assert (timetable.resolution, timetable.duration, setup.graph.is_directed) == (20, 100, False)
    for ends in ((7, 8), (8, 7)):
        exists = over_time(setup, "exists", *ends, [0, 20, 39.9, 40, 79.9, 80, 100, 1e6])
        assert exists == [True, True, True, False, False, True, False, False]


def test_contacts_may_repeat_or_go_one_way(load):
    setup = load("\n".join("{} {} {}".format(*row) for row in CONTACTS), repeat=True, directed=True)
    assert over_time(setup, "exists", 8, 7, [0, 20, 100, 120]) == [False, True, False, True]
    assert setup.graph.links == 3


def test_a_round_of_a_tenth_of_a_second_meets_its_own_contact(load):
    setup = load("".join(f"{k / 10} a {'bc'[k % 2]}\n" for k in range(1, 200)))
    seconds = np.arange(199) * setup.job.topology.timetable.resolution
    assert over_time(setup, "exists", "a", "c", seconds) == [k % 2 == 0 for k in range(199)]


@pytest.mark.parametrize(
    "text",
    [
        "time,source,target,delivery\n5,a,b,0.5\n5,b,a,1\n9,a,b,0.25\n",
        "9 a b 0.25\n5 a b 0.5\n5 b a 1\n",
        "PDR;From;To;Time\n50%;a;b;5\n100%;b;a;5\n25%;a;b;9\n",
        "time,source,target,delivery\n5,a,b,0.25\n5,a,b,0.75\n5,b,a,1\n9,a,b,0.25\n9,a,a,1\n",
    ],
)
def test_a_table_of_deliveries(load, text):
    setup = load(text)
    assert over_time(setup, "delivery", "a", "b", [0, 3.9, 4, 50]) == [0.5, 0.5, 0.25, 0.25]
    assert over_time(setup, "delivery", "b", "a", [4]) == [1]


@pytest.mark.parametrize(
    ("text", "cause", "case", "links"),
    [
        ("1 2 20\n2 3 40\n1 3 60\n", "not clear which columns", "time is column 3", 6),
        ("t,i,j,rssi\n1,a,b,-70\n2,a,b,-60\n", "the column 'rssi' should be", "no use", 2),
        ("t,i,j,pdr\n1,a,b,70\n1,b,a,60\n", "line 2, column 'pdr': '70' is not", "percent", 2),
        ("t,i,j,pdr\n1,a,b,0.7\n", "no pair of nodes is listed in both", "both directions", 2),
        ("10 a b\n17 a b\n30 a b\n", "on no grid", "each lasts", 2),
        ("1700000000000 a b\n1700000020000 a b\n", "unit of times", "milliseconds", 2),
        ("45364.423611111 a b\n45364.430555556 a b\n", "spreadsheet's count of days", "days", 2),
    ],
)
def test_what_a_trace_leaves_open_is_asked(load, text, cause, case, links):
    with pytest.raises(InputError, match=cause) as error:
        load(text)
    assert load(text, **answer(error, case)).graph.links == links


def test_further_nodes_and_positions_leave_the_links_as_they_are(load, tmp_path):
    (tmp_path / "nodes.csv").write_text("node,x,y\n1,0,0\n7,0,0\n8,3,4\n9,0,9\n")
    tables = dict.fromkeys(("node_list", "coordinates"), tmp_path / "nodes.csv")
    setup = load("\n".join("{} {} {}".format(*row) for row in CONTACTS), **tables)
    assert setup.graph.nodes == 4
    assert over_time(setup, "exists", 9, 8, [0, 20]) == [False, True]
    assert over_time(setup, "length", 7, 8, [0]) == [5]


def test_check_shows_what_was_read(load, capsys):
    print_check(load(K7, "a.k7").scenario.set({"links.latency": [0.1, 0.2]}))
    shown = " ".join(capsys.readouterr().out.split())
    for fact in ("3 directed links", "over 600 s", "with a mean of 0.6", "latencies run from 0.1"):
        assert fact in shown


def latencies(graph=None, **links):
    scenario = Scenario(graph=graph or {"kind": "complete", "nodes": 3}, links=links)
    table = prepare(scenario).job.topology.links_in
    matrix = np.zeros((table.sender.max() + 1,) * 2)
    matrix[table.sender, table.receiver] = table.latency
    return matrix


def test_latency_from_numbers_and_from_distance():
    assert_allclose(latencies(latency=0.02), 0.02 * (1 - np.eye(3)))
    drawn = latencies({"kind": "complete", "nodes": 30}, latency=[1, 3])[~np.eye(30, dtype=bool)]
    assert_allclose(np.quantile(drawn, [0, 0.5, 1]), [1, 2, 3], atol=0.1)
    assert latencies({"kind": "path", "nodes": 3}, latency=1, signal_speed=400)[1, 2] == 1.25


@pytest.mark.parametrize(
    "text",
    [
        "0\t0.1\t0.2\n0.3\t0\t0.4\n0.2\t0.4\t0\n",
        "0 0.1 0.2 9\n0.3 0 0.4 0.1\n0.2 0.4 0 0.1\n0.1 0.1 0.1 0\n",
        ",2,0,1\n1,0.4,0.3,0\n0,0.2,0,0.1\n2,0,0.2,0.4\n",
        "source,target,latency_ms\n0,1,100\n1,0,300\n2,0,200\n1,2,400\n1,7,5\n",
    ],
)
def test_latency_from_a_file(tmp_path, text):
    (tmp_path / "times.txt").write_text(text)
    expected = [[0, 0.1, 0.2], [0.3, 0, 0.4], [0.2, 0.4, 0]]
    assert_allclose(latencies(latency=tmp_path / "times.txt"), expected)


def test_measured_round_trips_raise_one_question_after_another(tmp_path):
    (tmp_path / "times.tsv").write_text("0 20 0 8\n40 0 0 8\n60 0 0 8\n8 8 8 0\n")
    keys = {"latency": tmp_path / "times.tsv"}
    for case in ("milliseconds", "round trips", "not measured"):
        with pytest.raises(InputError) as error:
            latencies(**keys)
        keys = answer(error, case)
    assert_allclose(1000 * latencies(**keys), [[0, 10, 30], [20, 0, 4], [30, 4, 0]])


def test_a_slip_in_a_list_of_both_directions_is_no_latency(tmp_path):
    rows = "".join(f"{a},{b},0.1\n" for a, b in ("01", "10", "02", "20", "12", "27"))
    (tmp_path / "times.csv").write_text(f"source,target,rtt_min\n{rows}")
    keys = {"file": tmp_path / "times.csv", "round_trip": True}
    with pytest.raises(InputError, match="1 link, as from '2' to '1'"):
        latencies(latency=keys)
    assert latencies(latency=keys | {"gaps": "fill"})[2, 1] == 0.05


def test_a_file_of_latencies_must_have_the_nodes(tmp_path):
    (tmp_path / "times.csv").write_text("source,target,delay\n0,1,0.1\n")
    with pytest.raises(InputError, match="it lacks '2'"):
        latencies(latency=tmp_path / "times.csv")


ROUND_TRIPS = ",0,1,2\n0,0,0.2,0.4\n1,0.2,0,0.6\n2,0.4,0.6,0\n"


@pytest.mark.parametrize(
    ("text", "cases"),
    [
        ("RTT (ms)" + ROUND_TRIPS, []),
        ("# round-trip times in ms\n# by Ann\n" + ROUND_TRIPS, ["milliseconds", "round trips"]),
        ("Ping times in milliseconds\n" + ROUND_TRIPS, ["milliseconds", "round trips"]),
        (",0,1,2\n0,0,0.1ms,0.2 ms\n1,0.1ms,0,0.3ms\n2,0.2ms,0.3ms,0\n", []),
        ("source,target,delay\n0,1,100us\n0,2,0.2 ms\n1,2,0.0003s\n", []),
        ("from,to,delay,in\n0,1,0.1,ms\n0,2,0.2,ms\n1,2,0.3,ms\n", ["milliseconds"]),
        ("0,1,0.1ms\n0,2,0.2ms\n1,2,0.3ms\n1,7,0.3ms\n", []),
    ],
)
def test_a_unit_counts_wherever_it_is_written(write, text, cases):
    keys = {"latency": write(text)}
    for case in cases:
        with pytest.raises(InputError) as error:
            latencies(**keys)
        keys = answer(error, case)
    assert_allclose(1e4 * latencies(**keys), [[0, 1, 2], [1, 0, 3], [2, 3, 0]])


def test_a_gap_is_asked_about_whichever_links_the_graph_has(write):
    path = write("0 0.2 0 0.2\n0.2 0 0.4 0.3\n0.3 0.4 0 0.2\n0.2 0.3 0.2 0\n")
    with pytest.raises(InputError, match="may be round-trip times"):
        latencies({"kind": "ring", "nodes": 4}, latency=path)
