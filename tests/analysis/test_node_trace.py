"""What is recorded inside the network agrees with what is measured of it, wherever it runs."""

from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from graphlms import Emulator
from graphlms.agents.measure import powers
from graphlms.network.engine.moments import stride
from graphlms.network.runtime.progress import Progress

FAULTS = [
    {"kind": "sensor", "nodes": [1], "start": 40},
    {"kind": "byzantine", "nodes": [4], "attack": "constant", "size": 3, "start": 40},
    {"kind": "crash", "nodes": [7], "start": 30, "stop": 70},
    {"kind": "loss", "rate": 0.3, "start": 64},
]
TRACE = {"nodes": [1, 4, 7]}


@pytest.fixture
def small(small):
    rules = [
        {"name": "a", "trust": "principal", "threshold": 0.1},
        {"name": "b", "trust": "oracle"},
    ]
    return small | {"algorithm": [rule | {"step": 0.05} for rule in rules]}


def moments_of(result):
    return {name: array for name, array in result.arrays.items() if "moments" in name}


def test_moments_add_up_to_the_curves_and_end_in_the_final_state(inline, small):
    result = inline.run(small, iterations=300, report={"moments": 3})
    arrays = result.arrays
    assert arrays["a/moments/iteration"].tolist() == [127, 255, 299]
    for name in "ab":
        curve = powers(result.curves.query("algorithm == @name").msd_db.to_numpy())
        means = [part.mean() for part in np.split(curve, [128, 256])]
        np.testing.assert_allclose(arrays[f"{name}/moments/error"].mean(axis=1), means)
        links = result.links.query("algorithm == @name")
        np.testing.assert_allclose(arrays[f"{name}/moments/trusted"][-1], links.trusted, 1e-6)
        received = arrays[f"{name}/moments/received_bytes"]
        np.testing.assert_allclose(received.sum(axis=0), links.received_bytes)
        held = arrays[f"{name}/moments/held"][:, links.sender.astype(int)]
        np.testing.assert_array_equal(arrays[f"{name}/moments/heard"], held)


@pytest.mark.parametrize(("most", "spans"), [(1, 1), (8, 2), (100, 1)])
def test_the_moments_are_bounded_and_those_of_a_longer_run_are_among_them(most, spans):
    experiment = SimpleNamespace(moments=most, spans_a_moment=spans)
    for iterations in (1, 32, 33, 32 * most, 32 * most + 1, 10**6):
        apart = stride(iterations, experiment)
        assert -(-iterations // apart) <= most
        assert apart == 32 * spans or iterations / apart > most / 2
        assert stride(3 * iterations, experiment) % apart == 0


def test_recording_changes_no_result(inline, small):
    plain = inline.run(small, fault=FAULTS, report={"moments": 0, "fault_impact": False})
    assert not moments_of(plain)
    assert inline.run(small, fault=FAULTS, trace=TRACE).digest == plain.digest


def test_faults_show_in_what_the_nodes_do(inline, small):
    result = inline.run(small, fault=FAULTS, trace=TRACE)
    arrays, senders = result.arrays, result.links.query("algorithm == 'a'").sender.astype(int)
    assert arrays["a/moments/iteration"].tolist() == [31, 63, 95, 99]
    assert np.flatnonzero(np.ptp(arrays["a/moments/output"][1:], axis=0) == 0).tolist() == [1]
    lies = np.abs(arrays["a/moments/heard"] - arrays["a/moments/held"][:, senders]) > 0
    assert set(senders[lies.any(axis=0)]) == {4}
    assert np.argwhere(np.isnan(arrays["a/moments/error"])).tolist() == [[1, 7]]
    assert [arrays[f"faults/{at}"].tolist() for at in range(3)] == [[1], [4], [7]]

    nodes = result.traced_nodes.query("algorithm == 'a'").set_index(["node", "iteration"])
    assert nodes.loc["1"].output[40:].nunique() == 1 < nodes.loc["1"].input[40:].nunique()
    assert np.flatnonzero(nodes.loc["7"].output.isna()).tolist() == list(range(30, 70))
    np.testing.assert_array_equal(
        nodes.loc["4", 99].filter(like="estimate_"), result.estimates("a")[0, 4]
    )
    links = result.traced_links.query("algorithm == 'a' and sender == '4'")
    early = links.query("iteration < 30").dropna()
    assert len(early) > 100
    for column in ("message_psi_2", "message_signals_1"):
        np.testing.assert_array_equal(early[column], nodes.loc["4"][column][early.iteration])
    assert set(links.query("iteration >= 40").message_psi_0.dropna()) == {3}
    assert (links.trusted == (links.trust > 0.5)).all()
    keys = ["algorithm", "iteration", "sender", "receiver"]
    both = result.trace.merge(result.traced_links, on=keys)
    assert (both.message_psi_0.notna() == (both.fate == "delivered")).all()
    told = result.traced_links.query("algorithm == 'b'")
    assert (told.trust == told.trusted).all()


@pytest.mark.parametrize("runs", [1, 3])
def test_every_placement_records_the_same(inline, packed, per_node, small, runs):
    first, *others = (
        emulator.run(small, runs=runs, fault=FAULTS, trace=TRACE)
        for emulator in (inline, packed, per_node)
    )
    for other in others:
        np.testing.assert_equal(moments_of(other), moments_of(first))
        for name in ("traced_nodes", "traced_links"):
            pd.testing.assert_frame_equal(other.tables[name], first.tables[name], check_exact=True)


def test_a_resumed_run_records_the_same(inline, small, tmp_path, without_report):
    scenario = small | {"iterations": 300, "fault": FAULTS, "trace": TRACE}
    scenario |= {"runtime": {"checkpoint_seconds": 1e-6}}
    scenario["report"] |= {"moments": 2}

    def interrupt(task, done, total):
        if task == "Iterating" and done > 150:
            raise KeyboardInterrupt

    progress = Progress()
    progress.update = interrupt
    with Emulator(inline=True, progress=progress) as emulator, pytest.raises(KeyboardInterrupt):
        emulator.run(scenario, out=tmp_path / "out")
    assert list(tmp_path.glob("out.partial/*.npz"))
    resumed, whole = inline.run(scenario, out=tmp_path / "out", resume=True), inline.run(scenario)
    np.testing.assert_equal(moments_of(resumed), moments_of(whole))
    pd.testing.assert_frame_equal(resumed.traced_links, whole.traced_links, check_exact=True)


def test_an_extended_run_records_as_one_that_was_that_long(inline, small, tmp_path):
    scenario = small | {"fault": FAULTS, "trace": TRACE, "report": small["report"] | {"moments": 3}}
    inline.run(scenario, out=tmp_path / "short", report=False)
    longer = inline.run(
        extend=tmp_path / "short", iterations=450, out=tmp_path / "long", report=False
    )
    whole = inline.run(scenario, iterations=450)
    assert longer.arrays["a/moments/iteration"].tolist() == [255, 449]
    for name, array in moments_of(whole).items():
        np.testing.assert_allclose(longer.arrays[name], array, rtol=1e-12)
    pd.testing.assert_frame_equal(longer.traced_links, whole.traced_links, check_exact=True)


def test_with_clocks_each_algorithm_is_recorded_in_its_own_time(inline, small):
    result = inline.run(
        small, clock={"mode": "wait", "compute": 0.01}, fault=FAULTS[:2], trace=TRACE
    )
    plain = inline.run(small, fault=FAULTS[:2], trace=TRACE)
    np.testing.assert_equal(moments_of(result), moments_of(plain))
    pd.testing.assert_frame_equal(result.traced_nodes, plain.traced_nodes)


def test_a_problem_without_readings_and_a_node_without_links(inline):
    graph = nx.path_graph(3)
    graph.add_node(3)
    result = inline.run(
        iterations=5,
        graph=graph,
        data={"problem": "average"},
        algorithm=[{"name": "a"}],
        trace={"nodes": [0, 3]},
    )
    assert np.isnan(result.arrays["a/moments/output"]).all()
    assert result.traced_nodes.node.value_counts().to_dict() == {"0": 5, "3": 5}
    assert result.traced_nodes.estimate_0.notna().all()


WALKERS = {
    "iterations": 128,
    "runs": 2,
    "graph": {"kind": "waypoints", "nodes": 8, "area": 80, "speed": [1, 2], "range": 30},
    "data": {"problem": "average"},
    "algorithm": [{"name": "a", "program": "consensus"}],
    "trace": {"nodes": [0]},
}


def test_the_dead_have_no_error_even_if_they_lie(inline, small):
    links = {"radio": "802.15.4", "battery": {"default": 100, "2": 0.01, "4": 0.01}}
    result = inline.run(small, iterations=128, links=links, fault=FAULTS[1:3])
    dead, error = (result.arrays[f"a/moments/{name}"] for name in ("dead", "error"))
    living = result.curves.query("algorithm == 'a'").living_nodes.to_numpy()[[30, 62, 94, 126]]
    np.testing.assert_allclose(np.delete(dead, 7, axis=1).sum(axis=1), 9 - living)
    assert dead[:, 7].tolist() == [1, 1, 0, 0]
    assert np.flatnonzero(np.isnan(error[-1])).tolist() == [2, 4]
    receivers = result.links.query("algorithm == 'a'").receiver.astype(int)
    trusted = result.arrays["a/moments/trusted"]
    np.testing.assert_array_equal(np.isnan(trusted), dead[:, receivers] == 1)


def test_moving_nodes_are_linked_just_when_they_are_in_range(inline):
    result = inline.run(WALKERS)
    arrays, links = result.arrays, result.links
    points = arrays["a/moments/x"] + 1j * arrays["a/moments/y"]
    apart = abs(points[:, links.sender.astype(int)] - points[:, links.receiver.astype(int)])
    np.testing.assert_array_equal(np.isfinite(arrays["a/moments/trusted"]), apart <= 30)
    assert 0.1 < (apart <= 30).mean() < 0.9
    traced = result.traced_links
    assert (traced.trusted.notna() == traced.filter(like="message_").iloc[:, 0].notna()).all()


def test_positions_on_a_map_are_in_degrees(inline, tmp_path):
    rows = ["0,a,10,50", "100,a,10.001,50.002", "0,b,10,50.001", "100,b,10,50.001"]
    (tmp_path / "walk.csv").write_text("\n".join(["time,node,longitude,latitude", *rows]))
    graph = {"movements": tmp_path / "walk.csv", "range": 500}
    arrays = inline.run(WALKERS, graph=graph, clock={"mode": "free", "period": 1}, trace={}).arrays
    share = np.minimum(arrays["a/moments/iteration"], 100) / 100
    np.testing.assert_allclose(arrays["a/moments/x"][:, 0], 10 + 0.001 * share, atol=1e-6)
    np.testing.assert_allclose(arrays["a/moments/y"][:, 0], 50 + 0.002 * share, atol=1e-6)


def test_every_placement_records_the_same_deaths_and_links(inline, packed):
    scenario = WALKERS | {"fault": FAULTS[2:3], "report": {"fault_impact": False}}
    np.testing.assert_equal(moments_of(packed.run(scenario)), moments_of(inline.run(scenario)))
