"""The predicted MSD against closed forms and measurement, and the stable step."""

import numpy as np
import pytest

import graphlms
from graphlms.analysis.theory import moments, stability
from graphlms.analysis.theory.prediction import predict
from graphlms.analysis.theory.stability import stable_step
from graphlms.network.errors import RunError
from graphlms.scenarios.setup import prepare

GRAPH = {"nodes": 12, "neighbors": 3}
ORACLE = {"trust": "oracle"}


def prepared(algorithm=ORACLE, **tables):
    setup = prepare(graphlms.Scenario({"graph": GRAPH, "algorithm": [algorithm]} | tables))
    return setup, setup.settings.algorithm[0]


def test_one_node_has_the_textbook_curve():
    step, data = 0.02, {"filters": [[2.0]], "input_variance": 1.0, "noise_variance": 0.1}
    algorithm = ORACLE | {"adapt": "lms", "step": step}
    curve, _ = predict(*prepared(algorithm, graph=np.zeros((1, 1)), data=data, iterations=10**6))
    rate = 1 - 2 * step + 3 * step**2
    floor = step**2 * 0.1 / (1 - rate)
    exact = floor + (4 - floor) * rate ** np.arange(1, 1001)
    assert curve[:5] == pytest.approx(exact[:5])
    assert curve[:1000] == pytest.approx(exact, rel=0.03)
    assert curve[-1] == pytest.approx(floor)


@pytest.mark.parametrize("trust", ["oracle", "everyone"])
def test_strides_follow_the_recursion_step_by_step(monkeypatch, trust):
    case = prepared({"trust": trust}, iterations=600)
    strided, _ = predict(*case)
    monkeypatch.setattr(moments, "GROWTH", 0)
    assert strided == pytest.approx(predict(*case)[0], rel=0.025)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"graph.shift": "laplacian", "data.order": 5},
        {"data.filters": "per-node", "data.input_coupling": 1.0},
    ],
    ids=str,
)
def test_it_is_within_half_a_decibel_of_200_runs(inline, changes):
    cases = [
        {"trust": "oracle"},
        {"trust": "everyone"},
        {"trust": "nobody"},
        {"trust": "oracle", "step": 0.08},
        {"trust": "oracle", "combine": "metropolis", "sequence": "combine-then-adapt"},
        {"trust": "everyone", "combine": "metropolis", "adapt": "lms"},
        {"combine": "centralized"},
    ]
    algorithms = [{"name": str(at), "step": 0.03} | case for at, case in enumerate(cases)]
    result = inline.run(graph=GRAPH, iterations=500, runs=200, algorithm=algorithms, set=changes)
    table, curves = result.algorithms, result.curves
    assert ((table.theory_msd_db - table.msd_db).abs() < 0.5).all()
    gaps = curves.theory_msd_db - curves.msd_db
    assert gaps[curves.iteration < 2].abs().max() < 1e-9
    assert gaps.groupby([curves.algorithm, curves.iteration // 50]).mean().abs().max() < 0.5


@pytest.mark.parametrize(
    ("algorithm", "tables", "reason"),
    [
        ({"trust": "auto"}, {}, "trust rule"),
        (ORACLE | {"combine": "trimmed-mean"}, {}, "combination rule"),
        (ORACLE | {"adapt": "nlms"}, {}, "plms and lms"),
        (ORACLE | {"estimates": {"bits": 8}}, {}, "compressed"),
        (ORACLE | {"signals": {"every": 2}}, {}, "skipped"),
        (ORACLE | {"step": 0.25}, {}, "step is too large"),
        (ORACLE | {"step": 0.1}, {"data": {"noise_variance": 0}}, "fall of over"),
        (ORACLE, {"fault": [{"kind": "loss", "rate": 0.1}]}, "faults"),
        (ORACLE, {"data": {"input_memory": 0.5}}, "uncorrelated in time"),
        (ORACLE, {"data": {"noise_tails": 2.1}}, "rare samples"),
        (ORACLE, {"graph": {"nodes": 301}}, "up to 300 nodes"),
        ({"trust": "nobody"}, {"data": {"input": np.eye(12), "forecast": 1}}, "recording"),
    ],
)
def test_it_says_why_there_is_none(algorithm, tables, reason):
    curve, note = predict(*prepared(algorithm, **tables))
    assert curve is None
    assert reason in note


def test_a_fault_of_rate_0_leaves_the_theory_alone():
    curve, _ = predict(*prepared(fault=[{"kind": "loss", "rate": 0.0}]))
    np.testing.assert_array_equal(curve, predict(*prepared())[0])


@pytest.mark.parametrize(
    ("adapt", "data"),
    [
        ("plms", {}),
        ("lms", {"input_coupling": 2.0}),
        ("plms", {"input_memory": 0.9, "input_coupling": 1.0}),
        ("newton", {}),
        ("newton", {"input_memory": 0.7}),
    ],
    ids=str,
)
def test_the_stable_step_is_safe_and_of_the_right_size(inline, adapt, data):
    algorithm, graph = {"trust": "nobody", "adapt": adapt}, {"kind": "ring", "nodes": 8}
    limit = stable_step(*prepared(algorithm, graph=graph, data=data))

    def run(share):
        stepped = [algorithm | {"step": share * limit}]
        return inline.run(graph=graph, data=data, iterations=500, runs=10, algorithm=stepped)

    assert run(0.8).algorithms.msd_db.item() < 0
    with pytest.raises(RunError, match="diverged"):
        run(10)


def test_probing_a_large_graph_errs_on_the_safe_side(monkeypatch):
    case = prepared(graph={"nodes": 200}, data={"input_coupling": 1.0})
    exact = stable_step(*case)
    monkeypatch.setattr(stability, "EXACT_NODES", 0)
    assert 0.6 * exact < stable_step(*case) < 1.1 * exact
