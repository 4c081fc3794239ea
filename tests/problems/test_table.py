"""From a file of samples to the nodes' costs, and to what is reported of them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import graphlms
from graphlms import InputError, Scenario
from graphlms.analysis.report.run import run_page
from graphlms.problems.table import world as samples_module
from graphlms.scenarios.setup import prepare

RING = {"kind": "ring", "nodes": 3}
CLEAN = "node,a,c,b\n0,1.5,2,1\n0,-1,0.5,2\n1,2,1,0.25\n2,0,3,4\n2,1,1,-1\n"


@pytest.fixture
def read(tmp_path):
    def setup(text, **keys):
        (tmp_path / "s.csv").write_text(text)
        data = {"problem": "table", "samples": str(tmp_path / "s.csv"), "target": "b"} | keys
        return prepare(Scenario(graph=RING, data={k: v for k, v in data.items() if v is not None}))

    return setup


def drawn(nodes=3, **keys):
    data = {"problem": "table", "samples": 300, "order": 3} | keys
    return Scenario(graph=RING | {"nodes": nodes}, data=data, iterations=40)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        "Survey of March\n\n" + CLEAN.replace("node,a,c,b", "Node,A,C,B").replace("\n", "\r\n\r\n"),
        ",node,a,c,b,town\n0,0,1.5,2,1,X\n1,0,-1,0.5,2,X\n2,1,2,1,0.25,Y\n3,2,0,3,4,\n4,2,1,1,-1,",
    ],
    ids=["semicolons", "title", "index and text"],
)
def test_a_file_as_people_save_it(read, text):
    rows = read(text).data.problem.rows
    assert rows.features.tolist() == [[1.5, 2], [-1, 0.5], [2, 1], [0, 3], [1, 1]]
    assert (rows.targets.tolist(), rows.counts.tolist()) == ([1, 2, 0.25, 4, -1], [2, 1, 2])


@pytest.mark.parametrize(
    ("text", "keys", "complaint"),
    [
        (CLEAN, {"target": None}, 'target = "b"'),
        (CLEAN, {"target": "z"}, "names no column"),
        (CLEAN.replace("1,2,1,", "1,,1,"), {}, "line 4, column 'a': a value is missing"),
        (CLEAN.replace("1,2,1,", "1,2x,1,"), {}, "line 4, column 'a': '2x' is not a number"),
        (CLEAN.replace("1,2,1,", "1,inf,1,"), {}, "too large"),
        (CLEAN.replace("\n1,", "\n7,"), {}, "not in the graph: '7'"),
        (CLEAN.replace("\n1,", "\n0,"), {}, "nodes without rows.*'1'"),
        (CLEAN, {"split": "even"}, "the column 'node' would be a feature"),
        (CLEAN, {"loss": "logistic"}, "needs two classes.*has 5"),
        (
            CLEAN,
            {"loss": "logistic", "positive": 4, "intercept": True},
            "no minimiser; set a ridge",
        ),
        (CLEAN, {"held_out": 0.9}, "would leave a node"),
        (CLEAN, {"filters": 2}, 'goes with problem = "graph-filter" or "regression"'),
        (CLEAN, {"problem": "tabel"}, "did you mean 'table'"),
    ],
)
def test_bad_input_names_its_cause(read, text, keys, complaint):
    with pytest.raises(InputError, match=complaint):
        read(text, **keys)


def test_rows_with_gaps_are_left_out_on_request(read):
    setup = read(CLEAN.replace("2,0,3,4", "2,0,3,"), accept=["gaps"])
    assert setup.data.problem.rows.counts.tolist() == [2, 1, 1]


def test_the_optimum_is_scikit_learns(tmp_path):
    generator = np.random.default_rng(0)
    a = generator.normal(3, [1, 50], (90, 2))
    b = np.where(a[:, 0] + generator.normal(size=90) > 2.5, "yes", "no")
    np.savez(tmp_path / "s.npz", X=a, y=b)
    data = {"problem": "table", "samples": tmp_path / "s.npz", "target": "y", "loss": "logistic"}
    setup = prepare(Scenario(graph=RING, data=data | {"intercept": True, "standardize": True}))
    fit = LogisticRegression(C=1e12, tol=1e-12).fit((a - a.mean(axis=0)) / a.std(axis=0), b)
    assert setup.data.problem.optimum == pytest.approx([*fit.coef_[0], *fit.intercept_], abs=1e-5)


def test_with_more_unknowns_than_rows_the_nodes_find_the_shortest_optimum(inline):
    scenario = drawn(samples=9, order=1000)
    result = inline.run(scenario, algorithm=[{"program": "nids"}], iterations=200)
    assert result.algorithms["msd_db"].item() < -100
    assert any("shortest" in note for note in result.summary["notes"])


def test_a_dirichlet_split_is_uneven_by_label_and_leaves_no_node_empty():
    even, uneven = (
        prepare(drawn(10, loss="logistic", **keys)).data.problem.rows
        for keys in ({}, {"split": "dirichlet", "concentration": 0.05})
    )
    assert set(even.counts) == {30}
    assert (uneven.counts.sum(), uneven.counts.min()) == (300, 1)
    purity = [
        np.average([abs(b.mean()) for _, b in r.by_node()], 0, r.counts) for r in (even, uneven)
    ]
    assert purity[0] < 0.3 < 0.6 < purity[1]


def test_padding_changes_no_bit(inline, monkeypatch):
    scenario = drawn(8, loss="logistic", split="dirichlet")
    together = inline.run(scenario).digest
    monkeypatch.setattr(samples_module, "FREE_PADDING", 0)
    assert inline.run(scenario).digest == together


def test_sampled_gradients_are_noisy_and_unbiased(inline):
    whole, sampled = (
        inline.run(drawn(split="dirichlet", batch=batch), runs=runs, algorithm=[{"step": 0.05}])
        for batch, runs in ((None, 1), (4, 400))
    )
    estimates = sampled.estimates("diffusion")
    assert estimates.std(axis=0).min() > 0.01
    assert estimates.mean(axis=0) == pytest.approx(whole.estimates("diffusion")[0], abs=0.01)


@pytest.mark.parametrize("loss", ["squares", "logistic"])
def test_the_measures_follow_from_the_final_estimates(inline, loss):
    scenario = drawn(5, loss=loss, ridge=0.1, held_out=0.2, split="dirichlet")
    crash = {"kind": "crash", "nodes": [4], "start": 5}
    result = inline.run(scenario, algorithm=[{"program": "consensus"}], fault=[crash])
    data, x = prepare(scenario).data, result.estimates("consensus")[0]
    dealt = data.of_mean.args[1]

    def mean_loss(a, b, at):
        return np.mean(
            (a @ at - b) ** 2 / 2 if loss == "squares" else np.log1p(np.exp(-b * (a @ at)))
        )

    def cost(at):
        return np.mean([mean_loss(*rows, at) for rows in dealt.rows.by_node()]) + 0.05 * at @ at

    held, mean = (dealt.held_features, dealt.held_targets), x.mean(axis=0)
    expected = {
        "cost_gap": cost(mean) - cost(data.problem.optimum),
        "disagreement_db": 10 * np.log10(x.var(axis=0).sum()),
        "held_out_loss": mean_loss(*held, mean),
        "node_held_out_loss": np.mean([mean_loss(*held, own) for own in x]),
    }
    if loss == "logistic":
        expected["held_out_accuracy"] = np.mean(np.sign(held[0] @ mean) == held[1])
    facts = result.summary["algorithms"]["consensus"]
    assert {key: facts[key] for key in expected} == pytest.approx(expected)
    assert result.progress["cost_gap"].iloc[-1] == pytest.approx(expected["cost_gap"])
    assert (len(held[1]), dealt.rows.counts.sum()) == (60, 240)


def test_arrays_from_python_are_stored_and_run_again(inline, tmp_path):
    a = np.random.default_rng(0).normal(size=(12, 2))
    data = {"problem": "table", "samples": a, "target": a[:, 0] > 0, "loss": "logistic"}
    data |= {"ridge": 0.1, "held_out": 0.25}
    first = inline.run(graph=RING, data=data, iterations=20)
    first.save(tmp_path / "out", report=False)
    assert inline.run(tmp_path / "out" / "scenario.toml").digest == first.digest
    stored = graphlms.load(tmp_path / "out")
    assert stored.progress["iteration"].tolist() == list(range(20))
    table, *plots = run_page(stored).section("Cost and agreement")
    labels = [axes.get_ylabel() for plot in plots for axes in plot.figure().axes]
    titles = ["Gap in cost", "Disagreement (dB)", "Held-out loss", "Held-out accuracy"]
    assert labels == table.heads[1:] == titles


def test_a_sweep_lists_the_gap_in_cost(inline):
    sweep = inline.run(drawn(), sweep={"algorithm.0.step": [0.01, 0.1]}).sweep
    assert sweep["cost_gap"][0] > 10 * sweep["cost_gap"][1] > 0


def test_values_to_average_come_from_a_table_by_label():
    samples = pd.DataFrame({"sensor": [2, 0, 1], "kelvin": [30.0, 10.0, 20.0]})
    problem = prepare(
        Scenario(graph=RING, data={"problem": "average", "samples": samples})
    ).job.problem
    assert (problem.starts.values.tolist(), problem.optimum.tolist()) == ([[10], [20], [30]], [20])
