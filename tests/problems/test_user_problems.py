"""A user's program and problems, taken from docs/extending.md as printed."""

import re
from pathlib import Path

import numpy as np
import pytest

from graphlms import InputError, Scenario
from graphlms.network.problems import Cost
from graphlms.scenarios.setup import prepare

DOCS = Path(__file__).parents[2] / "docs"
SOURCES = re.findall(r"```python\n(.*?)```", (DOCS / "extending.md").read_text(), re.DOTALL)
OTHERS = """
class Aimless(Beacon):
    optimum = Cost.optimum

class Slope(Cost):
    def gradient(self, at, sample):
        return np.ones_like(at)

class Misshapen(Cost):
    def gradient(self, at, sample):
        return at[0]
"""
RING = {"kind": "ring", "nodes": 4}


@pytest.fixture
def own(tmp_path):
    (tmp_path / "own.py").write_text("\n".join([*SOURCES, OTHERS]))
    return lambda name: f"{tmp_path / 'own.py'}:{name}"


@pytest.fixture
def rows():
    a = np.random.default_rng(0).normal(size=(30, 2))
    return {"samples": a, "target": a @ [1, 2] + 50 * (np.arange(30) == 0), "split": "dirichlet"}


def test_a_users_gradient_tracking_is_short_and_gives_the_built_ins_bits(inline, small, own):
    (source,) = (text for text in SOURCES if "class GradientTracking" in text)
    assert len([line for line in source.splitlines() if line]) <= 14
    keys = {"step": 0.05, "schedule": "inverse", "estimates": {"bits": 8}}
    programs = [keys | {"program": name} for name in ("gradient-tracking", own("GradientTracking"))]
    faults = [
        {"kind": "loss", "rate": 0.2, "ports": ["y"]},
        {"kind": "delay", "rounds": [0, 2]},
        {"kind": "crash", "nodes": [3], "start": 10, "stop": 20},
    ]
    data = {"problem": "table", "samples": 50}
    result = inline.run(small, data=data, algorithm=programs, fault=faults, iterations=40)
    built_in, users = result.summary["algorithms"].values()
    assert users["digest"] == built_in["digest"]
    assert users["messages"]["dropped"] > 0


def test_a_users_codec_is_chocos_q(inline, own):
    algorithm = {"program": "choco", "estimates": {"format": own("SignAndSize")}}
    data = {"problem": "average", "order": 8}
    facts = inline.run(graph=RING, data=data, algorithm=[algorithm], iterations=80).algorithms
    assert facts["msd_db"].item() < -80
    assert facts["estimate_bytes"].item() == 3 * facts["messages.sent"].item()


def test_a_loss_of_ones_own_on_a_table(inline, own, rows):
    def run(**data):
        algorithms = [{"program": "nids"}, {"program": "admm"}]
        return inline.run(graph=RING, data=rows | data, algorithm=algorithms, iterations=150)

    robust, squares = run(problem=own("Huber")), run(problem="table")
    assert robust.algorithms["msd_db"].max() < -100
    assert robust.algorithms["cost_gap"].max() < 1e-10 < robust.progress["cost_gap"].max()
    miss = [abs(result.arrays["filters"] - [1, 2]).max() for result in (robust, squares)]
    assert miss[0] < miss[1] / 10
    plain = run(problem=own("Huber"), options={"delta": 1e9})
    assert plain.estimates("nids") == pytest.approx(squares.estimates("nids"))


def test_samples_of_ones_own(inline, own):
    data = {"problem": own("Beacon"), "order": 2}
    algorithms = [{"trust": "everyone"}, {"trust": "nobody"}]
    result = inline.run(graph=RING, data=data, algorithm=algorithms, runs=3, iterations=100)
    together, alone = result.algorithms["msd_db"]
    assert together < min(alone, -10)
    assert len(set(result.estimates("everyone")[:, 0, 0])) == 3


def test_own_problems_give_the_same_on_every_placement(everywhere, small, own, rows):
    keys = {"algorithm": [{"program": "admm"}, {"program": own("GradientTracking")}]}
    keys |= {"iterations": 12, "runs": 1}
    crash = {"kind": "crash", "nodes": [3], "start": 4, "stop": 8}
    everywhere(small, data=rows | {"problem": own("Huber")}, fault=[crash], **keys)
    everywhere(small, data={"problem": own("Beacon"), "order": 2}, **keys)


@pytest.mark.parametrize(
    ("name", "keys", "complaint"),
    [
        ("Beacon", {}, "data.order: is missing"),
        ("Beacon", {"order": 2, "options": {"nois": 1}}, "Beacon takes noise"),
        ("Aimless", {"order": 2}, "must define `optimum`"),
        ("Slope", {"order": 2}, "no point was found"),
        ("Misshapen", {"order": 2}, "should give order × lanes"),
        ("Jammer", {"order": 2}, "has no Cost class"),
    ],
)
def test_a_faulty_problem_is_refused(own, name, keys, complaint):
    with pytest.raises(InputError, match=complaint):
        prepare(Scenario(graph=RING, data={"problem": own(name)} | keys))


def test_the_example_of_a_table(inline, tmp_path):
    rows = "".join(f"{row % 5},{30 + 1.5 * row},{90 + 3 * row}\n" for row in range(60))
    (tmp_path / "samples.csv").write_text(f"rooms,area,price\n{rows}")
    example = re.search(r"```toml\n(.*?)```", (DOCS / "programs.md").read_text(), re.DOTALL)[1]
    (tmp_path / "prices.toml").write_text(example)
    assert inline.run(tmp_path / "prices.toml", iterations=200).algorithms["cost_gap"].max() < 1e-6


class TwoLayers(Cost):
    """y = Σ_j v_j tanh(w_jᵀa), whose gradient is zero at zero."""

    def setup(self):
        self.order = 4 * (self.features.shape[1] + 1)

    def _parts(self, at):
        hidden = np.tanh(
            np.einsum("rml,jml->rjl", self.features, at[4:].reshape(4, -1, self.lanes))
        )
        return hidden, (hidden * at[:4]).sum(axis=1) - self.targets

    def gradient(self, at, sample):
        hidden, misses = self._parts(at)
        slopes = (self.shares * misses)[:, None]
        below = np.einsum("rjl,rml->jml", slopes * at[:4] * (1 - hidden**2), self.features)
        return np.concatenate([(slopes * hidden).sum(axis=0), below.reshape(-1, self.lanes)])

    def value(self, at):
        return (self.shares * self._parts(at)[1] ** 2).sum(axis=0) / 2

    def measures(self, at):
        return {"accuracy": (self.shares * (np.abs(self._parts(at)[1]) < 0.5)).sum(axis=0)}


class Started(TwoLayers):
    def start(self, random):
        return random.normal(self.order) / 2


class DoubleWell(Cost):
    def gradient(self, at, sample):
        return at * (at * at - 1)


def network_of(kind, **data):
    inputs = np.random.default_rng(0).normal(size=(200, 2))
    samples = {"samples": inputs, "target": np.sign(inputs[:, 0])}
    return {
        "iterations": 300,
        "runs": 2,
        "graph": {"kind": "ring", "nodes": 4},
        "data": {"problem": kind} | samples | data,
        "algorithm": [{"name": "a", "step": 0.2}],
    }


def test_a_saddle_is_not_taken_for_the_optimum(inline):
    with pytest.raises(InputError, match="give its class a `start`"):
        inline.run(network_of(TwoLayers))
    with pytest.raises(InputError, match="is no minimum; define `optimum`"):
        inline.run(network_of(DoubleWell))


def test_a_cost_with_its_own_unknowns_a_start_batches_and_held_out_rows(inline):
    result = inline.run(
        network_of(Started, batch=8, held_out=0.2), set={"algorithm.0.local_steps": 2}
    )
    facts, progress = result.summary["algorithms"]["a"], result.progress
    assert (result.summary["order"], result.summary["headline"]["name"]) == (
        12,
        "held_out_accuracy",
    )
    assert progress.held_out_accuracy.iloc[0] < 0.5 < 0.8 < facts["node_held_out_accuracy"]
    assert facts["held_out_loss"] < progress.held_out_loss.iloc[0] / 3
    assert facts["msd_db"] is None
    assert (result.estimates("a")[0] != result.estimates("a")[1]).all()
    assert inline.run(network_of(Started)).summary["headline"]["name"] == "training_loss"


def test_such_a_cost_is_the_same_everywhere(everywhere):
    assert everywhere(network_of(Started, batch=8, held_out=0.2), iterations=40).digest
