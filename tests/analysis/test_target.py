"""Costs are compared at equal progress: when a target is reached for good."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import graphlms
from graphlms.agents.measure import MSD, MSE, Measure
from graphlms.analysis.report.comparison import Comparison
from graphlms.analysis.results.older import up_to_date
from graphlms.analysis.results.target import descent, meets, thinned
from graphlms.study.stopping import _has_reached

SHARE = Measure("share", unit="%", better="higher")
OWN = Measure("own")
STORED = Path(__file__).with_name("stored") / "format-1"
COSTS = ["target", "iterations_to_target", "total_bytes_to_target", "energy_j_to_target"]


@pytest.mark.parametrize(
    ("measure", "curve", "final", "target", "expected"),
    [
        (MSD, [0, -21, -19, -21, -22], -22, -20, 4),
        (MSD, [0, -21, -22, -21, -19], -20.5, -20, None),
        (MSD, [0, -10, -15, -18, -21], -19, -20, None),
        (MSD, [0, np.nan, -21, np.nan, -22], -22, -20, 2),
        (SHARE, [0.1, 0.95, 0.85, 0.9, 0.92], 0.92, 0.9, 4),
        (OWN, [5, -0.002, 0.5, -0.00123, -0.002], -0.002, -0.00123, 4),
        (MSE, [9] * 10 + [1, 3] * 5, 2, 2, 12),
    ],
    ids=["dip", "leaves", "too late", "gaps", "higher", "own", "rough"],
)
def test_a_target_is_reached_once_the_curve_stays_there(measure, curve, final, target, expected):
    curve = np.array(curve, float)
    spent = {"iterations": np.arange(len(curve)) + 1}
    whole = descent(measure, curve, np.ones(len(curve)), final, spent)
    for kept in (whole, thinned(measure, whole)):
        assert (
            next(iter(kept["iterations"][meets(measure, kept["target"], target)]), None) == expected
        )


def test_a_setback_puts_the_target_off(inline, small):
    jump = [{"kind": "jump", "cluster": 0, "to": [2, 2, 2], "start": 150}]
    rule = [{"trust": "oracle", "step": 0.05}]
    result = inline.run(small, iterations=400, algorithm=rule, fault=jump, report={"target": -8})
    above = np.flatnonzero(result.curves.msd_db > -8)
    assert result.curves.msd_db[:150].min() < -8
    assert result.algorithms["to_target.iterations"].item() == above[-1] + 2 > 150


def test_a_run_stops_only_once_it_has_stayed_at_the_target():
    curve = np.full(100, 0.001)
    assert _has_reached(curve, -20, MSD)
    curve[95] = 0.02
    assert not _has_reached(curve, -20, MSD)


def test_compared_folders_share_one_target(inline, small, tmp_path):
    def stored(name, **changes):
        result = inline.run(small, iterations=300, set=changes)
        return graphlms.load(result.save(tmp_path / name, report=False))

    steps = {"algorithm.0.step": [0.05, 0.03]}
    folders = {"a": stored("a"), "b": stored("b", **{"algorithm.0.step": 0.03})}
    assert folders["a"].summary["target"] != folders["b"].summary["target"]
    folders["swept"] = stored("swept", sweep=steps)
    assert Comparison(folders).table().target.nunique() == 1
    folders["given"] = stored("given", **{"report.target": -9})
    costs = Comparison(folders).table()[COSTS].to_numpy(float)
    assert (costs[:, 0] == -9).all()
    assert costs[0, 1] == folders["given"].algorithms["to_target.iterations"].item() < costs[1, 1]
    np.testing.assert_allclose(costs[2:], costs[[0, 1, 0]])


def test_older_folders_get_todays_costs_and_compare_with_new_ones(inline):
    old = {name: graphlms.load(STORED / name) for name in ("synthetic", "sweep")}
    new = inline.run(STORED / "synthetic" / "scenario.toml")
    comparison = Comparison(old | {"new": new})
    table = comparison.table().set_index("folder")
    assert table.target.nunique() == 1
    curves = old["sweep"].curves.query("cell == 1")
    last_above = curves.iteration[curves.msd_db > table.target.iloc[0]].max()
    assert table.iterations_to_target["sweep"].iloc[1] == last_above + 2
    differing = comparison.page().section("What differs")[1]
    assert 0 < len(differing.rows) < 40
    assert "by_run" in next(iter(up_to_date(old["synthetic"]).summary["algorithms"].values()))


def test_a_sweep_that_kept_only_short_curves_keeps_its_exact_costs(inline):
    sweep = inline.run("logistic", iterations=500, algorithm=[{"program": "admm"}])
    older = replace(sweep, tables={"curves": sweep.curves}, inputs=dict(sweep.inputs))
    del older.inputs["first-cell.toml"]
    comparison = Comparison({"older": older, "new": sweep})
    assert (
        comparison.table().iterations_to_target.tolist() == [*sweep.sweep.iterations_to_target] * 2
    )
    assert sweep.sweep.iterations_to_target[0] % 5
    assert len(comparison.page().section("What differs")) == 1


def test_an_older_result_with_dead_nodes_ranks_nothing(inline, small):
    result = inline.run(small, fault=[{"kind": "crash", "nodes": [1]}])
    del result.summary["algorithms"]["principal"]["dead_nodes"]
    assert "run it again before you rank" in result.in_short
    assert "final error is" not in result.in_short
