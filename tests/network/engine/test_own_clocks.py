"""Nodes with their own periods share a batch, and get the bits of a batch for each clock."""

import pandas as pd
import pytest
from settings_to_try import ENCODINGS

from graphlms import Scenario
from graphlms.agents.guard import reads_count
from graphlms.network.engine.loop import RoundLoop
from graphlms.network.links import listed
from graphlms.scenarios import timing
from graphlms.scenarios.setup import prepare

OWN = {
    "iterations": 200,
    "runs": 2,
    "graph": {"nodes": 10, "neighbors": 3},
    "data": {"problem": "regression"},
    "clock": {"period": [0.01, 0.03], "slot": 0.008},
    "links": {"rate": 1e5, "jitter": 0.01},
    "report": {"fault_impact": False},
}
DIFFERENTIAL = {"estimates": ENCODINGS["differential"]}
ALIE = {"fault": [{"kind": "byzantine", "nodes": [2], "attack": "alie"}]}
SLOTS = {"links": {"radio": "802.15.4", "frame_bytes": 10, "retries": 1}}
CASES = {name: ({"estimates": keys}, {}) for name, keys in ENCODINGS.items()} | {
    "auto": ({}, {"fault": [{"kind": "sleep", "rate": 0.2}]}),
    "ridge": ({"adapt": "ridge"}, {"iterations": 600}),
    "held": ({"missing_estimate": "hold", "screening": True}, {}),
    "per link": ({"program": "admm", "estimates": {"bits": 6, "every": 2}}, {}),
    "cumulative": ({"program": "choco", "estimates": {"top": 1, "bits": 4}}, {}),
    "informed": ({"trust": "everyone"}, ALIE),
    "informed, encoded": (DIFFERENTIAL, ALIE),
    "informed, peers": ({"trust": "everyone", "peers": "matching"}, ALIE),
    "frames": (DIFFERENTIAL, SLOTS | {"iterations": 150}),
    "csma": (DIFFERENTIAL, {"links": {"radio": "802.15.4", "access": "csma"}}),
}


def batches(scenario):
    job = prepare(Scenario(scenario)).job
    return len(RoundLoop(job.experiment, job.topology, job.problem).steppers)


@pytest.mark.parametrize("name", CASES)
def test_a_count_in_each_lane_changes_no_bit(inline, monkeypatch, name):
    scenario = OWN | {"algorithm": [CASES[name][0]]} | CASES[name][1]
    assert batches(scenario) == 1
    shared = inline.run(scenario)
    monkeypatch.setattr(timing, "FEW_CLOCKS", 10)
    assert batches(scenario) == 10
    assert inline.run(scenario).digest == shared.digest


@pytest.mark.parametrize("name", ["auto", "random", "frames"])
def test_a_list_of_messages_is_booked_like_the_whole_array(inline, monkeypatch, name):
    scenario = OWN | {"algorithm": [CASES[name][0]]} | CASES[name][1]
    results = []
    for cost in (1e-9, 1e9):
        monkeypatch.setattr(listed, "_COST", cost)
        results.append(inline.run(scenario))
    for table in ("links", "traffic"):
        pd.testing.assert_frame_equal(*(result.tables[table] for result in results), rtol=1e-12)


@pytest.mark.parametrize(
    ("line", "count"),
    [
        ("return now.heard & (self.node.uniform('coin', now.iteration) < 0.9)", 1),
        ("return now.heard if now.iteration % 3 else ~now.heard", 10),
    ],
)
def test_a_rule_that_reads_the_count_is_given_a_plain_number(inline, tmp_path, line, count):
    source = f"from graphlms.agents import Trust\nclass Mine(Trust):\n def test(self, now): {line}"
    (tmp_path / "mine.py").write_text(source)
    scenario = OWN | {"algorithm": [{"trust": f"{tmp_path}/mine.py:Mine"}]}
    assert batches(scenario) == count
    assert inline.run(scenario).algorithms.msd_db.iloc[0] < 0


def test_a_codec_reads_its_turn_under_any_name():
    assert reads_count("def decode(self, codes, t, heard): return codes * t")
    assert reads_count("def encode(self, *given): return given[0]")
    assert not reads_count("def decode(self, codes, turn, heard): return codes")
    assert reads_count("encode = decode = flip")
    assert reads_count("getattr(now, 'iteration')")
    assert reads_count("self.mix_uniform(now.iteration)")
