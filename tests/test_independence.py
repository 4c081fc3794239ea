"""A result depends only on its own algorithm and its own past, whatever features meet in it."""

import numpy as np
import pandas as pd
import pytest
from timed_scenarios import ITERATIONS, random_mixture

from graphlms import InputError

SEEDS = [*range(16), 31, 57, 109]
LONGER = 110


def rows(result, table, name="a"):
    found = result.tables[table]
    return found[found.algorithm == name].reset_index(drop=True)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_algorithm_beside_changes_nothing(inline, seed):
    scenario = random_mixture(seed)
    both, alone = inline.run(scenario), inline.run(scenario, algorithm=scenario["algorithm"][:1])
    ours, theirs = (dict(result.summary["algorithms"]["a"]) for result in (both, alone))
    for facts in (ours, theirs):
        del facts["to_target"]  # the default target follows the best algorithm
    pd.testing.assert_frame_equal(pd.json_normalize(ours), pd.json_normalize(theirs), rtol=1e-9)
    for table in {"curves", "traffic", "faults"} & alone.tables.keys():
        pd.testing.assert_frame_equal(rows(both, table), rows(alone, table), rtol=1e-9)
    check_the_ledger(both)


def check_the_ledger(result):
    for name, facts in result.summary["algorithms"].items():
        counts, nodes = facts["messages"], rows(result, "nodes", name)
        assert counts["sent"] == pytest.approx(counts["delivered"] + counts["lost"])
        assert max(counts["rejected"], counts["late"]) <= counts["delivered"]
        spent = nodes[["computing_s", "sending_s", "waiting_s"]].to_numpy()
        assert 0 <= spent.min() <= spent.max() <= facts["seconds"] * (1 + 1e-9)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_longer_run_begins_with_the_shorter(inline, seed, tmp_path):
    scenario = random_mixture(seed)
    short = inline.run(scenario, out=tmp_path / "short", report=False)
    longer = inline.run(scenario, iterations=LONGER)
    begun = longer.curves.query(f"iteration < {ITERATIONS}").reset_index(drop=True)
    for column in ("msd_db", "seconds", "living_nodes"):
        np.testing.assert_allclose(begun[column], short.curves[column], rtol=1e-9)
    if scenario["graph"]["kind"] == "waypoints":
        with pytest.raises(InputError, match=r"graph\.horizon"):
            inline.run(extend=short.folder, iterations=LONGER)
    else:
        assert inline.run(extend=short.folder, iterations=LONGER).digest == longer.digest


@pytest.mark.parametrize("seed", SEEDS[:8])
def test_a_run_that_stops_is_the_beginning_of_one_that_does_not(inline, seed):
    scenario = random_mixture(seed) | {"iterations": 160}
    stopped, whole = inline.run(scenario, stop={"target": 200.0}), inline.run(scenario)
    length = stopped.summary["iterations"]
    begun = whole.curves.query(f"iteration < {length}")
    np.testing.assert_allclose(begun.msd_db, stopped.curves.msd_db, rtol=1e-9)
    assert stopped.summary["stop"]["met"] == (length < 160)


@pytest.mark.parametrize("seed", SEEDS)
def test_by_default_only_a_fault_makes_a_waiting_nodes_message_late(inline, seed):
    scenario = random_mixture(seed)
    scenario["fault"] = [fault for fault in scenario["fault"] if fault["kind"] != "delay"]
    if scenario["links"].get("access") == "csma":
        scenario["links"]["access"] = "schedule"
    result = inline.run(scenario, set={"algorithm.*.clock": {"mode": "wait", "compute": [0, 0.01]}})
    assert not result.algorithms["messages.late"].any()


@pytest.mark.parametrize("seed", SEEDS[:12])
def test_a_run_is_the_same_alone(inline, seed):
    scenario = random_mixture(seed) | {"iterations": 40, "first_run": 0}
    check_alone(inline.run(scenario, runs=5), inline.run(scenario, first_run=3, runs=1), 3)


def test_run_17_of_100_with_faults_in_seconds_can_be_traced(inline):
    scenario = {
        "iterations": 60,
        "graph": {"nodes": 6},
        "algorithm": [{"name": "a"}, {"name": "b", "clock": {"timeout": 0.02}}],
        "links": {"radio": "802.15.4", "jitter": 0.01, "retries": 1, "battery": 0.05},
        "fault": [
            {"kind": "loss", "rate": 0.2, "burst": 2},
            {"kind": "sleep", "rate": 0.2, "period": 5},
            {"kind": "noise", "start_s": 0.3, "stop_s": 0.6},
        ],
        "report": {"fault_impact": False},
    }
    alone = inline.run(scenario, first_run=17, runs=1, trace={"nodes": [0]})
    check_alone(inline.run(scenario, runs=100), alone, 17)
    traced = rows(alone, "traced_nodes").filter(like="estimate_").iloc[-1]
    assert traced.tolist() == alone.estimates("a")[0, 0].tolist()


def check_alone(whole, alone, run):
    for name in "ab":
        assert (whole.estimates(name)[run] == alone.estimates(name)[0]).all()
        np.testing.assert_allclose(
            *(rows(r, "runs", name).set_index("run").msd_db[run] for r in (whole, alone)),
            rtol=1e-12,
        )
