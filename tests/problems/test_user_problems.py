"""A user's program and problems, taken from docs/extending.md as printed."""

import re
from pathlib import Path

import numpy as np
import pytest

from graphlms import InputError, Scenario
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
