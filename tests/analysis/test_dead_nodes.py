"""A network gains nothing by losing nodes: a dead one keeps its last error."""

from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import graphlms
from graphlms.agents.measure import decibels, powers
from graphlms.cli.terminal import print_result

EXAMPLES = Path(__file__).parents[2] / "examples"
RING = {
    "iterations": 200,
    "runs": 3,
    "graph": {"kind": "ring", "nodes": 6},
    "data": {"problem": "regression", "filters": [[0.5, 0.4, 0.9]]},
    "algorithm": [{"name": "a", "trust": "nobody", "step": 0.05}],
    "report": {"target": -12},
}
FIVE = [1, 2, 3, 4, 5]
DEATHS = {
    "crash": {"fault": [{"kind": "crash", "nodes": FIVE, "start": 5}]},
    "crash in rounds": {
        "fault": [{"kind": "crash", "nodes": FIVE, "start_s": 0.5}],
        "clock": {"compute": 0.1},
    },
    "battery": {
        "clock": {"period": 0.1},
        "links": {"idle_power": 1.0, "battery": {"default": 0.5, "0": 1000.0}},
    },
}


@pytest.mark.parametrize("how", DEATHS)
def test_a_dying_network_neither_wins_nor_reaches_the_target(inline, how, tmp_path, capsys):
    whole, result = inline.run(RING), inline.run(RING, **DEATHS[how])
    facts = result.summary["algorithms"]["a"]
    squares = np.square(result.estimates("a") - result.arrays["filters"]).sum(axis=2).mean(axis=0)
    survivor = powers(result.nodes.msd_db[0])
    assert facts["msd_db"] == pytest.approx(decibels((survivor + squares[1:].sum()) / 6))
    assert facts["msd_db"] > whole.algorithms.msd_db.item() + 10
    assert (facts["dead_nodes"], facts["to_target"]) == (5, None)
    assert whole.summary["algorithms"]["a"]["to_target"]
    assert facts["survivors_msd_db"] == pytest.approx(decibels(survivor))
    assert result.curves.survivors_msd_db.iloc[-1] < -12 < result.curves.msd_db.min()
    assert "5 of 6 nodes are dead" in result.in_short
    assert f"survivors alone have {decibels(survivor):.2f} dB" in result.in_short
    assert "survivors alone" in [text.get_text() for text in result.plot().legends[0].texts]
    result.folder = tmp_path
    print_result(result)
    row = next(line for line in capsys.readouterr().out.splitlines() if "survivors" in line)
    assert row.split()[:4] == ["algorithm", "MSD", "(dB)", "survivors"]


def test_a_crash_is_measured_against_nodes_that_live(inline):
    result = inline.run(RING, **DEATHS["crash"])
    gap = result.algorithms.msd_db.item() - inline.run(RING).algorithms.msd_db.item()
    assert result.faults.steady_db.item() == pytest.approx(gap)


def test_dying_does_not_stop_a_run_or_win_a_search(inline):
    stopped = inline.run(RING, iterations=600, stop={"target": -12}, **DEATHS["crash"])
    assert not stopped.summary["stop"]["met"]
    assert inline.run(RING, iterations=600, stop={"target": -12}).summary["stop"]["met"]
    space = {"fault.0.start": [5, 190], "measure": "to_target.total_bytes"}
    tables = DEATHS["crash"] | {"algorithm": [{"name": "a", "trust": "everyone", "step": 0.05}]}
    find = inline.search(RING, search=space, **tables).summary["algorithms"]["a"]
    assert find["found"] == {"fault.0.start": 190}
    assert "5 of 6 nodes are dead" in find["sentence"]


def test_a_network_that_has_died_out_keeps_its_error_and_has_not_settled(inline):
    links = {"battery": 1.0, "idle_power": 1.0}
    result = inline.run(RING, clock={"period": 0.1}, links=links, sweep={"seed": [1, 2]})
    for table in (result.sweep, result.means):
        assert (table.msd_db > -6).all()
        assert table[["settled", "survivors_msd_db"]].isna().all(axis=None)
        assert (table.dead_nodes == 6).all()


def test_on_a_recording_a_dead_node_has_the_baselines_error(inline):
    readings = np.random.default_rng(0).normal(size=(200, 4)) * [0.1, 1, 1, 1]
    tables = {"graph": nx.cycle_graph(4), "data": {"input": readings, "forecast": 1}}
    whole = inline.run(**tables)
    dying = inline.run(fault=[{"kind": "crash", "nodes": [1, 2, 3], "start": 50}], **tables)
    assert dying.nodes.mse[1:].tolist() == pytest.approx(whole.nodes.baseline_mse[1:].tolist())
    facts = dying.algorithms.iloc[0]
    assert facts.survivors_mse < whole.algorithms.mse.item() < facts.mse
    assert facts.baseline_mse == pytest.approx(whole.algorithms.baseline_mse.item())


def test_a_users_own_measure_counts_the_dead(inline):
    crash = [{"kind": "crash", "nodes": list(range(1, 11)), "start": 0}]
    facts = inline.run(EXAMPLES / "social_learning.toml", runs=3, fault=crash).algorithms.iloc[0]
    assert 0 < facts.right == pytest.approx(facts.survivors_right / 2)


def test_the_mean_model_holds_the_dead_nodes_last_models(inline):
    data = {"problem": "table", "samples": 400, "order": 5, "loss": "softmax", "layers": [4]}
    scenario = graphlms.Scenario(
        iterations=60,
        graph={"kind": "ring", "nodes": 4},
        data=data | {"held_out": 0.25},
        algorithm=[{"step": 0.3}],
    )
    dying = inline.run(scenario, fault=[{"kind": "crash", "nodes": [1, 2, 3], "start": 0}])
    facts = dying.algorithms.iloc[0]
    assert facts.dead_nodes == 3
    assert facts.survivors_held_out_accuracy == pytest.approx(dying.nodes.held_out_accuracy[0])
    assert facts.held_out_accuracy != pytest.approx(facts.survivors_held_out_accuracy)
    assert facts.node_held_out_accuracy == pytest.approx(dying.nodes.held_out_accuracy.mean())


def test_a_battery_that_runs_out_in_the_last_iteration_is_empty_at_the_end(inline):
    links = {"battery": 0.95, "idle_power": 1.0}
    result = inline.run(RING, iterations=10, clock={"period": 0.1}, links=links)
    assert (result.algorithms.living_nodes.item(), result.algorithms.dead_nodes.item()) == (0, 6)
    assert result.arrays["a/moments/dead"][-1].all()
