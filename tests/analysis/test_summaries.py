"""The headline numbers lead to no false conclusion."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from graphlms import RunError
from graphlms.analysis.results.impact import impact
from graphlms.analysis.results.statistics import interval, is_settled
from graphlms.cli.terminal import print_result
from graphlms.network.faults.links import Loss

TWELVE = {"graph": {"nodes": 12}, "iterations": 300, "report": {"fault_impact": False}}
TIME = np.arange(2000)


def facts_of(result):
    return next(iter(result.summary["algorithms"].values()))


@pytest.mark.parametrize(
    ("curve", "expected"),
    [
        (0.01 + np.exp(-TIME / 100), True),
        (0.01 + np.exp(-TIME / 500), False),
        (np.exp(-TIME / 1e5), False),
        (1 + TIME / 100, False),
        (0.01 + np.exp(-TIME / 100) + 0.1 * (TIME > 1900), False),
        (0.01 * np.random.default_rng(0).exponential(size=2000), True),
        (np.zeros(2000), True),
        (np.ones(5), False),
        (np.full(50, np.nan), None),
    ],
    ids=["flat", "falling", "creeping", "rising", "jump", "noisy", "exact", "short", "unscored"],
)
def test_what_counts_as_settled(curve, expected):
    assert is_settled(curve) is expected


def test_a_falling_curve_is_marked_in_the_terminal(inline, tmp_path, capsys):
    rules = [{"name": n, "adapt": n, "trust": "oracle", "step": 0.05} for n in ("plms", "lms")]
    result = inline.run(TWELVE, iterations=600, runs=5, algorithm=rules)
    assert result.algorithms.settled.tolist() == [True, False]
    result.folder = tmp_path
    print_result(result)
    starred = [line.split()[0] for line in capsys.readouterr().out.splitlines() if "*" in line]
    assert starred == ["lms", "*"]


@pytest.mark.parametrize("runs", [5, 10, 20])
@pytest.mark.parametrize("spread", [0.2, 0.7])
def test_intervals_cover_skewed_errors(runs, spread):
    errors = np.random.default_rng(0).lognormal(-(spread**2) / 2, spread, (5000, runs))
    low, high = interval(errors)
    assert 0.94 < np.mean((low < 1) & (high > 1)) < 0.975


def test_runs_that_are_all_the_same_give_no_interval(inline):
    readings = np.random.default_rng(0).normal(size=(40, 4))
    result = inline.run(graph=nx.cycle_graph(4), data={"input": readings, "forecast": 1}, runs=3)
    assert facts_of(result)["interval"] == [None, None]
    assert result.curves.high.isna().all()


@pytest.mark.parametrize("report", [{}, {"target": 10.0}])
def test_a_target_that_was_met_at_the_start_is_none(inline, report):
    result = inline.run(TWELVE, iterations=10, report=report)
    assert (result.summary["target"], facts_of(result)["to_target"]) == (None, None)


def test_a_sweep_has_one_target(inline, small):
    loss = {"fault": [{"kind": "loss", "rate": 0.0}]}
    table = inline.run(small, sweep={"fault.0.rate": [0.9, 0.0]}, **loss).sweep
    assert table.target.tolist() == [round(table.msd_db[1] + 3, 1)] * 2
    assert np.isnan(table.iterations_to_target[0])
    alone = inline.run(small, report={"target": table.target[1]})
    reached = np.flatnonzero(alone.curves.msd_db > table.target[1])[-1] + 2
    assert table.iterations_to_target[1] == facts_of(alone)["to_target"]["iterations"] == reached
    assert table.total_bytes_to_target[1] == alone.traffic.total_bytes[:reached].sum()


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"algorithm.0.trust": "nobody"},
        {"algorithm.0.trust": "nobody", "iterations": 40, "runs": 10},
        {"fault": [{"kind": "loss", "rate": 0.05}]},
        {"algorithm.0.trust": "nobody", "algorithm.0.adapt": "mine.py:Mine"},
    ],
    ids=str,
)
def test_an_unstable_step_is_divergence(inline, changes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(
        "from graphlms.agents.adaptation import lms\nclass Mine(lms.PreconditionedLMS): pass"
    )
    with pytest.raises(RunError, match=r"diverged at node .* Its step is 0\.4"):
        inline.run(TWELVE, algorithm=[{"step": 0.4}], set=changes)


def test_an_unstable_step_is_a_diverged_cell(inline):
    result = inline.run(TWELVE, sweep={"algorithm.0.step": [0.1, 0.4]})
    assert result.sweep.status.tolist() == ["done", "diverged"]


@pytest.mark.parametrize("step", [0.05, 0.3], ids=["stable", "steadied by neighbours"])
@pytest.mark.parametrize(
    "tables",
    [
        {"fault": [{"kind": "byzantine", "nodes": [0], "attack": "constant", "size": 9}]},
        {"fault": [{"kind": "sensor", "value": 50}]},
        {"data": {"noise_variance": 1000}},
        {"iterations": 2},
    ],
    ids=["liar", "stuck sensor", "noise", "short"],
)
def test_a_large_error_of_another_cause_is_a_result(inline, step, tables):
    rules = [{"trust": "everyone", "step": step, "screen": 0}]
    assert facts_of(inline.run(TWELVE, algorithm=rules, **tables))["msd_db"] > -1


@pytest.mark.parametrize(
    ("stop", "spells", "expected"),
    [
        (None, [(100, 200), (1700, 2000)], np.nan),
        (None, [(100, 200), (700, 800)], 710),
        (None, [], 0),
        (150, [(100, 200), (1700, 2000)], np.nan),
        (150, [(100, 200), (700, 800)], 60),
    ],
)
def test_a_fault_has_not_recovered_beside_a_final_gap(stop, spells, expected):
    curve = np.ones(2000)
    for start, end in spells:
        curve[start:end] = 10
    fault = Loss(kind="loss", rate=0.1, start=100, stop=stop)
    np.testing.assert_equal(
        impact(fault, curve, np.ones(2000), 1800)["recovery_iterations"], expected
    )


@pytest.mark.parametrize(
    ("stop", "dead", "twin_dead", "expected"),
    [
        (None, slice(500, None), slice(700, None), [10, 10, np.nan, np.nan]),
        (None, slice(700, None), slice(500, None), [10, 10, np.nan, np.nan]),
        (None, slice(1900, None), slice(0), [10, 10, 10, np.nan]),
        (None, slice(200, 600), slice(0), [10, 10, 10, np.nan]),
        (None, slice(100, None), slice(0), [np.nan] * 4),
        (600, slice(500, None), slice(500, None), [10, 10, np.nan, np.nan]),
    ],
)
def test_a_network_without_a_living_node_has_no_gap(stop, dead, twin_dead, expected):
    curve, twin = np.full(2000, 10.0), np.ones(2000)
    curve[dead], twin[twin_dead] = np.nan, np.nan
    fault = Loss(kind="loss", rate=0.1, start=100, stop=stop)
    np.testing.assert_allclose(list(impact(fault, curve, twin, 1800).values()), expected)


def test_long_hops_have_no_energy_unless_the_radio_is_given(inline):
    graph = nx.path_graph(3)
    nx.set_node_attributes(graph, {n: {"lon": n / 2, "lat": 48} for n in graph})
    result = inline.run(graph=graph, iterations=5)
    assert facts_of(result)["energy_j"] is None
    assert "the longest here is 37.2 km" in facts_of(result)["energy_note"]
    assert pd.concat([result.nodes, result.links, result.traffic]).energy_j.isna().all()
    own = inline.run(graph=graph, iterations=5, links={"amplifier_energy": 1e-15})
    assert facts_of(own)["energy_j"] > 0
