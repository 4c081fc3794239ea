"""An extended run is the run that was that long from the start."""

import numpy as np
import pytest
from scenario_generator import random_scenario
from studying import CENTRALIZED, FAULTY, Onlooker, assert_same, split_by_algorithm

from graphlms import InputError, load
from graphlms.agents import Trust

CALM = FAULTY | {"fault": [], "trace": {}}


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stored(scenario, **arguments):
    return Onlooker().run(scenario, out="short", **arguments)


@pytest.mark.parametrize("iterations", [201, 250])
def test_it_repeats_only_the_scored_part_of_each_job_and_twin(inline, iterations, tmp_path):
    scenario = FAULTY | {"algorithm": [*FAULTY["algorithm"], CENTRALIZED]}
    stored(scenario)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    onlooker = Onlooker()
    longer = onlooker.run(extend="short", iterations=iterations, out="long")
    assert_same(longer, inline.run(scenario, iterations=iterations))
    assert onlooker.computed == 4 * (iterations - 160)
    assert longer.summary["extended"] == {"from": "short", "iterations": 200}
    assert {path: path.read_bytes() for path in before} == before


def test_an_extension_can_be_interrupted_resumed_and_extended(inline):
    stored(FAULTY)
    arguments = {"extend": "short", "iterations": 300, "out": "long"}
    Onlooker(64).interrupted(FAULTY, **arguments)
    Onlooker().run(FAULTY, resume=True, **arguments)
    onlooker = Onlooker()
    assert_same(onlooker.run(extend="long", iterations=310), inline.run(FAULTY, iterations=310))
    assert onlooker.computed == 3 * (310 - 256)


def test_jobs_of_other_lengths(inline, monkeypatch):
    split_by_algorithm(monkeypatch, slots=2)
    stored(FAULTY, set={"report.fault_impact": False})
    onlooker = Onlooker()
    longer = onlooker.run(extend="short", iterations=230)
    assert_same(longer, inline.run(FAULTY, iterations=230, report={"fault_impact": False}))
    assert onlooker.computed == (230 - 160) + (460 - 352)


@pytest.mark.parametrize(
    "changes",
    [
        {"fault": [{"kind": "delay", "rounds": [0, 60]}], "algorithm": [{"signal_buffer": 5}]},
        {"fault": [{"kind": "drift", "by": [0.1, 0, 0], "start": 20, "stop": 220}]},
        {"fault": [{"kind": "loss", "rate": 0.2, "burst": 3}], "links": {"retries": 1}},
        {"fault": [{"kind": "byzantine", "nodes": [2]}, {"kind": "sleep", "rate": 0.2}]},
        {"iterations": 20},
    ],
    ids=["long delays", "drift", "bursts", "liar", "too short to keep anything"],
)
def test_under_faults(inline, changes):
    scenario = CALM | {"report": {"fault_impact": False}} | changes
    stored(scenario)
    longer = Onlooker().run(scenario, extend="short", iterations=240)
    assert_same(longer, inline.run(scenario, iterations=240))


def test_a_default_buffer_does_not_follow_the_length(inline):
    scenario = CALM | {"fault": [{"kind": "delay", "rounds": 20}], "algorithm": [{}]}
    stored(scenario | {"iterations": 100})
    whole = inline.run(scenario, iterations=240)
    assert inline.run(scenario, extend="short", iterations=240).digest == whole.digest
    assert inline.run(extend="short", iterations=240).digest == whole.digest


@pytest.mark.parametrize(
    "slow",
    [
        {"fault": [{"kind": "delay", "rounds": 40}]},
        {"clock": {"period": 0.01}, "links": {"latency": 0.4}},
    ],
)
def test_messages_in_flight_at_the_end_arrive_in_the_longer_run(inline, slow):
    """They were sent before the scored part began, so the state must be kept from earlier."""
    scenario = CALM | slow | {"data": {"problem": "regression"}, "algorithm": [{}]}
    stored(scenario | {"iterations": 110})
    onlooker = Onlooker()
    assert_same(onlooker.run(extend="short", iterations=160), inline.run(scenario, iterations=160))
    assert not [note for note in onlooker.notes if "lacks some of its state" in note]


@pytest.mark.parametrize("seed", range(4, 8))
def test_generated_scenarios(inline, seed):
    scenario = random_scenario(seed)
    stored(scenario)
    assert_same(inline.run(extend="short", iterations=75), inline.run(scenario, iterations=75))


@pytest.mark.parametrize("problem", ["average", "table"])
def test_a_problem_with_one_optimum_has_the_longer_runs_progress(inline, problem):
    data = {"problem": problem} | ({"samples": 20} if problem == "table" else {})
    scenario = {"graph": FAULTY["graph"], "data": data, "iterations": 150}
    stored(scenario)
    longer = inline.run(extend="short", iterations=203)
    assert_same(longer, inline.run(scenario, iterations=203))
    assert longer.progress.iteration.tolist() == [*range(3, 203, 4), 202]


@pytest.mark.parametrize("clock", [{"compute": 0.01}, {"period": 0.01}])
def test_with_clocks_and_a_fault_that_outlasts_the_short_run(inline, clock):
    fault = {"kind": "loss", "rate": 0.2, "start_s": 0.3, "stop_s": 1.1}
    scenario = CALM | {"iterations": 80, "clock": clock, "fault": [fault]}
    scenario |= {"links": {"jitter": 0.002}, "report": {"fault_impact": False}}
    stored(scenario)
    onlooker = Onlooker()
    assert_same(onlooker.run(extend="short", iterations=130), inline.run(scenario, iterations=130))
    assert onlooker.computed == 2 * (130 - 64)


def test_wandering_nodes_must_have_been_given_the_time(inline):
    graph = {"kind": "waypoints", "nodes": 4, "range": 60}
    scenario = {"graph": graph, "data": {"problem": "regression"}, "iterations": 40}
    stored(scenario)
    with pytest.raises(InputError, match="would then stand still"):
        inline.run(extend="short", iterations=80)


def test_on_actors_with_real_crashes(inline, per_node):
    stored(FAULTY)
    longer = per_node.run(extend="short", iterations=260, out="long", report=False)
    assert_same(longer, inline.run(FAULTY, iterations=260))
    onlooker = Onlooker()
    assert (
        onlooker.run(extend="long", iterations=270).digest
        == inline.run(FAULTY, iterations=270).digest
    )
    assert onlooker.computed == 3 * (270 - 224)


def recorded(**task):
    readings = np.random.default_rng(0).normal(size=(300, 4)).cumsum(axis=0)
    return {"graph": FAULTY["graph"], "data": {"input": readings} | task, "iterations": 200}


def test_a_forecast_gets_the_training_part_of_the_longer_run(inline):
    scenario = recorded(forecast=1)
    stored(scenario)
    longer = inline.run(scenario, extend="short", iterations=300)
    assert_same(longer, inline.run(scenario, iterations=300))
    scenario["data"]["input"][10] += 1
    with pytest.raises(InputError, match="differs in its data"):
        inline.run(scenario, extend="short", iterations=300)


def test_hidden_nodes_must_keep_their_training_rows(inline):
    scenario = recorded(hidden=[1])
    stored(scenario)
    with pytest.raises(InputError, match=r"data\.train = 0\.335 keeps the same training rows"):
        inline.run(extend="short", iterations=300)
    changes = {"iterations": 300, "data.train": 0.335}
    assert_same(inline.run(extend="short", set=changes), inline.run(scenario, set=changes))


def test_a_drift_keeps_its_pace_or_is_refused(inline):
    stored(CALM, fault=[{"kind": "drift", "by": [0.1, 0, 0]}])
    with pytest.raises(
        InputError, match=r"fault\.0: a drift .* give it a `stop` \(it ended at 200"
    ):
        inline.run(extend="short", iterations=300)
    changes = {"iterations": 300, "fault.0.stop": 200}
    assert_same(
        inline.run(extend="short", set=changes), inline.run("short/scenario.toml", set=changes)
    )


class Near(Trust):
    def test(self, now):
        return np.abs(now.theirs - now.own).max(axis=1) < 0.1


def test_plug_ins_count_by_their_text_wherever_they_lie(inline, tmp_path):
    code = "from graphlms.network.faults import Dropping\nclass Odd(Dropping):\n"
    (tmp_path / "odd.py").write_text(
        code + "    def fires(self, span): return self.dice().chance(span, 0.5)"
    )
    scenario = CALM | {"algorithm": [{"trust": Near}], "fault": [{"kind": "odd.py:Odd"}]}
    scenario |= {"iterations": 40, "report": {"fault_impact": False}}
    stored(scenario)
    (tmp_path / "short").rename("moved")
    expected = inline.run(scenario, iterations=50).digest
    assert inline.run(extend="moved", iterations=50).digest == expected
    (tmp_path / "odd.py").write_text((tmp_path / "odd.py").read_text().replace("0.5", "0.6"))
    with pytest.raises(InputError, match="differs in its faults and plugins"):
        inline.run(scenario, extend="moved", iterations=50)


def test_a_fault_that_reads_the_length_is_refused(inline, tmp_path):
    (tmp_path / "half.py").write_text(
        "import numpy as np\nfrom graphlms.network.faults import Dropping\n"
        "class Half(Dropping):\n    def fires(self, span):\n"
        "        return (np.array(span) < self.iterations // 2)[:, None, None]\n"
    )
    stored(CALM, fault=[{"kind": "half.py:Half"}])
    with pytest.raises(InputError, match=r"fault\.0: its code reads `iterations`"):
        inline.run(extend="short", iterations=300)


@pytest.mark.parametrize(
    ("first", "then", "complaint"),
    [
        ({}, {"iterations": 200}, "it has 200 iterations already"),
        ({}, {"algorithm.0.step": 0.01}, "differs in its algorithms$"),
        ({}, {"graph.nodes": 5}, "differs in its data and graph$"),
        ({}, {"sweep.runs": [1, 2]}, "the scenario is a sweep"),
        ({"sweep.runs": [1, 2]}, {}, "a sweep keeps no state"),
        ({"runtime.keep_megabytes": 0}, {}, "no `state` folder"),
    ],
)
def test_refusals_give_the_reason(inline, first, then, complaint):
    stored(CALM, set=first)
    with pytest.raises(InputError, match=f"^short: cannot be extended: .*{complaint}"):
        inline.run(extend="short", set={"iterations": 300} | then)


def test_a_state_over_the_limit_is_left_out(inline, tmp_path):
    stored(CALM, runtime={"keep_megabytes": 0.001})
    assert not list(tmp_path.glob("short/state/*.npz"))
    onlooker = Onlooker()
    assert (
        onlooker.run(extend="short", iterations=210).digest
        == inline.run(CALM, iterations=210).digest
    )
    assert "runs from iteration 0" in onlooker.notes[-1]


def test_a_damaged_state_is_named_and_the_results_still_open(inline, tmp_path):
    digest = stored(CALM).digest
    (tmp_path / "short/state/kept.npz").write_bytes(b"PK")
    with pytest.raises(InputError, match=r"kept\.npz: is damaged$"):
        inline.run(extend="short", iterations=300)
    assert load("short").digest == digest
