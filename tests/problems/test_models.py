"""Softmax and networks: their gradients, their scores, and that every feature applies."""

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.metrics import log_loss

import graphlms
from graphlms import InputError
from graphlms.problems.table.network import Network, scores, slopes

DIGITS = {"problem": "table", "dataset": "digits", "loss": "softmax", "layers": [8], "batch": 8}
ORDER = 64 * 8 + 8 + 8 * 10 + 10


def training(*algorithms, data=None, **tables):
    return {
        "iterations": 40,
        "runs": 2,
        "graph": {"kind": "sensor", "nodes": 6, "neighbors": 2},
        "data": DIGITS | (data or {}),
        "algorithm": [{"name": "a"} | algorithm for algorithm in algorithms or [{}]],
        "report": {"fault_impact": False},
    } | tables


def facts_of(result):
    return result.summary["algorithms"]["a"]


@pytest.mark.parametrize(
    ("loss", "outputs", "targets"),
    [
        ("softmax", 3, [0, 2, 1, 2]),
        ("logistic", 1, [1.0, -1, -1, 1]),
        ("squares", 1, [0.5, 2, -1, 0]),
    ],
)
def test_the_gradient_is_that_of_the_loss(loss, outputs, targets):
    network, random, targets = (
        Network((5, 4, 3, outputs)),
        np.random.default_rng(0),
        np.array(targets),
    )
    at, inputs, gradient = (
        random.normal(size=network.order),
        random.normal(size=(4, 5)),
        np.empty(network.order),
    )
    network.gradient(at, None, inputs, lambda z: slopes(loss, targets, 1 / 4, z), 0, gradient)
    ahead, behind = (
        [
            scores(loss, targets, network.outputs(x, inputs))["loss"].mean()
            for x in at + way * np.eye(len(at))
        ]
        for way in (1e-6, -1e-6)
    )
    np.testing.assert_allclose(gradient, np.subtract(ahead, behind) / 2e-6, atol=1e-7)


def test_all_nodes_of_a_run_start_from_one_point_within_the_fan_in(inline):
    start = inline.run(training({"step": 1e-30, "trust": "nobody"}, iterations=1)).estimates("a")
    assert start.dtype == np.float32
    assert (start == start[:, :1]).all()
    assert (start[0] != start[1]).all()
    assert 0.97 < np.abs(start[..., :520]).max() * 8 <= 1
    assert 0.95 < np.abs(start[..., 520:]).max() * np.sqrt(8) <= 1


@pytest.fixture
def files(tmp_path):
    """The digits as bytes, with the last 300 in files of their own."""
    images, labels = load_digits(return_X_y=True)
    images = (images * 15).astype(np.uint8).reshape(-1, 8, 8)
    for name, array in zip(
        "abcd", (images[:-300], labels[:-300], images[-300:], labels[-300:]), strict=True
    ):
        np.save(tmp_path / f"{name}.npy", array)
    a, b, c, d = (str(tmp_path / f"{name}.npy") for name in "abcd")
    data = {"dataset": None, "samples": a, "target": b, "held_out": [c, d]}
    return data, images[-300:].reshape(300, -1) / 255, labels[-300:]


def test_the_scores_are_those_of_the_mean_model_and_of_the_nodes_own(inline, files, tmp_path):
    data, inputs, labels = files
    scenario = training({"step": 0.5}, data=data | {"split": "shards"}, iterations=150)
    result = inline.run(scenario, out=tmp_path / "out")

    def measured(x):
        hidden = np.maximum(inputs @ x[:512].reshape(8, 64).T + x[512:520], 0)
        odds = np.exp(hidden @ x[520:600].reshape(10, 8).T + x[600:])
        return (odds.argmax(axis=1) == labels).mean(), log_loss(labels, odds / odds.sum(1)[:, None])

    facts, estimates = facts_of(result), result.estimates("a").astype(float)
    of_mean = np.array([measured(run.mean(axis=0)) for run in estimates])
    own = np.array([[measured(x) for x in run] for run in estimates])
    assert [facts["held_out_accuracy"], facts["held_out_loss"]] == pytest.approx(
        of_mean.mean(0), rel=1e-5
    )
    assert facts["node_held_out_accuracy"] == pytest.approx(own[..., 0].mean())
    assert facts["node_held_out_accuracy"] < facts["held_out_accuracy"]
    assert result.nodes.held_out_accuracy.tolist() == pytest.approx(own[..., 0].mean(axis=0))
    assert result.runs.held_out_accuracy.tolist() == pytest.approx(of_mean[:, 0])
    assert result.curves.held_out_accuracy.iloc[-1] == pytest.approx(facts["held_out_accuracy"])
    assert facts["payload_bytes"] == 4 * ORDER * facts["messages"]["sent"]

    held = result.classes.query("rows > 0").groupby("node").size()
    assert (held.max(), result.classes.rows.sum()) == (4, 1497)
    assert "classes" in result.figures
    assert inline.run(tmp_path / "out" / "scenario.toml").digest == result.digest
    assert graphlms.load(tmp_path / "out").classes.equals(result.classes)


@pytest.mark.parametrize("scale", [1 / 16, 1, 100])
@pytest.mark.parametrize("layers", [None, [16], [16, 16]])
def test_the_default_step_learns(inline, layers, scale):
    images, labels = load_digits(return_X_y=True)
    data = {"dataset": None, "samples": images * scale, "target": labels, "layers": layers}
    result = inline.run(
        training(data=data, runs=1, iterations=700, graph={"kind": "ring", "nodes": 3})
    )
    assert facts_of(result)["held_out_accuracy"] > 0.75


def test_a_network_for_a_quantity_goes_by_its_loss(inline):
    inputs = np.random.default_rng(0).normal(size=(600, 2))
    data = {"dataset": None, "samples": inputs, "target": np.abs(inputs[:, 0]), "loss": "squares"}
    result = inline.run(training(data=data, runs=1, iterations=600))
    assert result.summary["headline"]["name"] == "held_out_loss"
    assert facts_of(result)["held_out_loss"] < 0.2 * np.abs(inputs[:, 0]).var() / 2


VARIED = [
    {},
    {"algorithm": {"momentum": 0.9, "local_steps": 2, "peers": "matching"}},
    {"algorithm": {"program": "choco", "estimates": {"top": 60, "bits": 6}}},
    {"algorithm": {"program": "gradient-tracking", "estimates": {"format": "bfloat16"}}},
    {"algorithm": {"program": "push-sum"}, "fault": [{"kind": "loss", "rate": 0.2}]},
    {"algorithm": {"trust": "distance", "threshold": 1.0, "estimates": {"entries": 400}}},
    {"algorithm": {"estimates": {"bits": 4, "differential": True}, "schedule": "inverse"}},
    {
        "fault": [
            {"kind": "crash", "nodes": [1], "start": 10, "stop": 35},
            {"kind": "delay", "rounds": 2},
        ]
    },
    {
        "algorithm": {"combine": "ios"},
        "fault": [{"kind": "byzantine", "nodes": [2], "attack": "alie"}],
    },
    {
        "fault": [
            {"kind": "corrupt", "rate": 0.1},
            {"kind": "byzantine", "nodes": [2], "attack": "label-flip"},
        ]
    },
    {
        "links": {"radio": "802.15.4", "retries": 2, "battery": 100.0},
        "fault": [{"kind": "loss", "rate": 0.02}],
    },
    {"links": {"radio": "802.15.4", "access": "csma", "retries": 3}, "clock": {"period": 2.0}},
    {"clock": {"period": [0.1, 0.2], "slot": 0.1}},
]


def varied(tables):
    return training(tables.get("algorithm", {}), iterations=70) | {
        key: table for key, table in tables.items() if key != "algorithm"
    }


@pytest.mark.parametrize("tables", VARIED)
def test_it_learns_with_every_feature_and_goes_on_from_a_checkpoint(inline, tables, tmp_path):
    whole = inline.run(varied(tables))
    progress = whole.progress.held_out_loss
    assert progress.iloc[-1] < progress.iloc[0] - 0.01
    short = inline.run(varied(tables), iterations=45, out=tmp_path / "short", report=False)
    extended = inline.run(extend=short.folder, iterations=70)
    assert extended.digest == whole.digest
    assert extended.curves.equals(whole.curves)


@pytest.mark.parametrize("tables", VARIED[::2] + VARIED[7::4])
def test_every_placement_gives_the_same(everywhere, tables):
    assert facts_of(everywhere(varied(tables)))["digest"]


def test_a_run_is_the_same_alone(inline):
    together, alone = (
        inline.run(training(**runs)) for runs in ({"runs": 3}, {"runs": 1, "first_run": 2})
    )
    assert (together.estimates("a")[2] == alone.estimates("a")[0]).all()


def test_nodes_whose_labels_differ_find_their_clusters(inline):
    images, labels = load_digits(return_X_y=True)
    node = np.arange(len(labels)) % 6
    data = {"samples": images / 16, "target": np.where(node < 3, labels, 9 - labels), "node": node}
    scenario = training(
        {"trust": "distance", "threshold": 10.0, "step": 0.3},
        data=data | {"dataset": None, "layers": None},
        graph={"kind": "complete", "nodes": 6},
        iterations=300,
    )
    assert inline.run(scenario).nodes.inferred_cluster.tolist() == [0, 0, 0, 1, 1, 1]


def test_a_run_stops_at_an_accuracy(inline):
    result = inline.run(training({"step": 0.5}, iterations=2000, runs=1, stop={"target": 0.8}))
    assert result.summary["iterations"] < 500
    assert result.summary["stop"]["met"]
    assert result.curves.held_out_accuracy[: result.summary["score_from"]].max() >= 0.8


def test_too_large_a_step_diverges(inline):
    data = {"loss": "squares"}
    result = inline.run(training({"step": 100.0}, {"name": "b"}, data=data))
    assert "try a smaller one" in facts_of(result)["diverged"]["problem"]


@pytest.mark.parametrize(
    ("algorithm", "data", "said"),
    [
        ({"program": "admm"}, {}, "convex"),
        ({}, {"layers": [2000, 6000]}, "unknowns are over the limit"),
        (
            {},
            {"dataset": None, "samples": np.eye(50), "target": np.arange(50) / 7},
            "50 values in 50 rows",
        ),
        ({}, {"split": "shards", "shards": 1000}, "cannot make 6,000 shards"),
        ({}, {"options": {"width": 3}}, "`options` goes only with `model`"),
    ],
)
def test_refusals(inline, algorithm, data, said):
    with pytest.raises(InputError, match=said):
        inline.run(training(algorithm, data=data))


def test_a_faults_impact_is_in_the_headlines_own_unit(inline):
    scenario = training({"step": 0.5}, iterations=100, report={})
    flipping = {"kind": "byzantine", "nodes": [0, 1, 2], "attack": "label-flip"}
    attacked = inline.run(scenario, fault=[flipping])
    twin = inline.run(scenario, fault=[flipping | {"start": 99, "attack": "offset", "size": 1e-30}])
    lost = facts_of(twin)["held_out_accuracy"] - facts_of(attacked)["held_out_accuracy"]
    assert lost > 0.1
    assert attacked.faults.steady.item() == pytest.approx(lost, abs=0.01)
    assert "error" in attacked.figures


def test_a_sweep_shares_one_target_short_of_the_best_accuracy(inline):
    result = inline.run(training(iterations=150), sweep={"algorithm.0.step": [0.01, 0.5]})
    slow, quick = result.sweep.itertuples()
    assert 0.9 * quick.held_out_accuracy < quick.target == slow.target < quick.held_out_accuracy
    assert np.isnan(slow.total_bytes_to_target)
    assert 0 < quick.total_bytes_to_target < quick.total_bytes
