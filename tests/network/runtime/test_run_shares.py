"""A few actors share out many runs, and nothing but the speed shows it."""

import pytest
from scenario_generator import random_scenario
from settings_to_try import FAULTS
from studying import assert_same
from test_recovery import IMPATIENT, LONG, Meddler, an_actor_of
from timed_scenarios import PLUGIN

from graphlms import Emulator


def with_many_runs(seed):
    scenario = random_scenario(seed) | {"runs": 25, "first_run": seed % 4}
    scenario["fault"] = [fault for fault in scenario["fault"] if fault["kind"] != "crash"]
    return scenario


def same(result, expected):
    assert result.summary["runtime"]["shared_out"] == "runs"
    assert result.summary["runtime"]["wire_bytes"] == 0
    assert_same(result, expected)


SEEDS = [seed for seed in range(20) if "input" not in random_scenario(seed)["data"]]


@pytest.mark.parametrize("seed", SEEDS)
def test_generated_scenarios(inline, packed, seed):
    expected = inline.run(scenario := with_many_runs(seed))
    are_pooled = all(keys["combine"] == "centralized" for keys in scenario["algorithm"])
    if expected.summary["nodes"] > 3 and not are_pooled:
        same(packed.run(scenario), expected)


def test_a_table_with_a_plug_in_and_its_measures(inline, packed):
    scenario = {
        "iterations": 70,
        "runs": 26,
        "graph": {"nodes": 9, "neighbors": 3},
        "data": {"problem": "table", "samples": 90, "order": 3, "batch": 2},
        "algorithm": [{"program": PLUGIN}, {"program": "extra"}],
        "fault": [FAULTS["loss"]],
        "trace": {"nodes": [0]},
    }
    same(packed.run(scenario), inline.run(scenario))


def test_clocks_and_few_runs_share_out_the_nodes(packed, small):
    for tables in ({"runs": 23}, {"runs": 24, "clock": {"compute": 0.01}}):
        assert packed.run(small, **tables).summary["runtime"]["shared_out"] == "nodes"


def test_a_run_is_extended_on_the_other_placement(inline, packed, small, tmp_path):
    scenario = small | {"runs": 25, "fault": [FAULTS["random delay"], FAULTS["bursts"]]}
    expected = inline.run(scenario, iterations=200)
    for at, (first, second) in enumerate([(inline, packed), (packed, inline)]):
        short = first.run(scenario, out=tmp_path / str(at), report=False)
        assert_same(second.run(extend=short.folder, iterations=200), expected)


@pytest.mark.usefixtures("private_ray")
def test_a_killed_actor_changes_nothing(inline):
    scenario = LONG | {"runs": 17, "iterations": 2000, "runtime": IMPATIENT | {"deadline": 30}}
    with Emulator(actors=2, progress=Meddler(lambda: an_actor_of(ours).kill(), 600)) as ours:
        result = ours.run(scenario)
    assert "the actor of runs 8 to 16" in str(result.summary["runtime"]["recoveries"])
    same(result, inline.run(scenario))
