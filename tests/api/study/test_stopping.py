"""A run that ends by itself is a plain run of the length that it came to."""

import numpy as np
import pytest
from studying import CENTRALIZED, FAULTY, Onlooker, assert_same, split_by_algorithm

from graphlms import InputError

OPEN_ENDED = {
    "iterations": 100_000,
    "runs": 10,
    "graph": FAULTY["graph"],
    "data": FAULTY["data"],
    "algorithm": [{"trust": "oracle", "step": 0.05}, {"trust": "nobody", "step": 0.02}],
}


def as_plain_run(inline, scenario, result):
    plain = inline.run(scenario, set={"iterations": result.summary["iterations"], "stop": None})
    assert_same(result, plain)
    return plain


def test_a_target_waits_for_the_slowest_algorithm_and_wastes_nothing(inline):
    onlooker = Onlooker()
    result = onlooker.run(OPEN_ENDED, stop={"target": -15})
    length = result.summary["iterations"]
    as_plain_run(inline, OPEN_ENDED, result)
    reached = result.curves.query("algorithm == 'nobody' and msd_db <= -15").iteration.min()
    assert reached < result.summary["score_from"] <= 1.1 * reached + 64
    assert result.summary["stop"] == {"planned": 100_000, "met": True}
    assert onlooker.computed == length
    assert f"`stop` is met, so the run ends at {length} iterations." in onlooker.notes


def test_a_settled_run_has_the_error_of_the_steady_state(inline):
    scenario = OPEN_ENDED | {"algorithm": OPEN_ENDED["algorithm"][:1], "runs": 50}
    result = inline.run(scenario, stop={"settled": True})
    steady = inline.run(scenario, iterations=1500).algorithms.theory_msd_db["oracle"]
    assert result.summary["iterations"] < 1500
    assert result.algorithms.theory_msd_db["oracle"] == pytest.approx(steady, abs=0.1)


def test_a_slow_descent_is_not_settled_and_the_run_takes_all_its_iterations(inline):
    scenario = OPEN_ENDED | {"iterations": 600, "runs": 1, "algorithm": [{"step": 1e-4}]}
    onlooker = Onlooker()
    result = onlooker.run(scenario, stop={"settled": True})
    assert (result.summary["stop"]["met"], onlooker.computed) == (False, 600)
    as_plain_run(inline, scenario, result)


def test_the_calm_between_two_ticks_is_not_settled(inline):
    result = inline.run(
        iterations=1400,
        graph={"kind": "ring", "nodes": 6},
        data={"problem": "average", "values": [1, -1, 1, -1, 1, -1]},
        algorithm=[{"program": "consensus"}],
        clock={"period": 0.7, "slot": 0.001},
        fault=[{"kind": "duplicate", "rate": 1, "stop": 750}],
        report={"fault_impact": False},
        stop={"settled": True},
    )
    assert not result.summary["stop"]["met"]


def test_no_run_ends_before_its_last_fault(inline):
    faults = [
        {"kind": "delay", "rounds": [0, 50]},
        {"kind": "loss", "rate": 0.5, "start": 150, "stop": 200},
    ]
    scenario = OPEN_ENDED | {"fault": faults, "runs": 2, "report": {"fault_impact": False}}
    result = inline.run(scenario, stop={"target": 0})
    assert 200 < result.summary["iterations"] < 400
    as_plain_run(inline, scenario, result)


def test_several_jobs_and_an_interruption(inline, monkeypatch, tmp_path):
    split_by_algorithm(monkeypatch, slots=2)
    algorithms = [{"name": "a", "step": 0.03}, {"name": "b", "step": 0.05}]
    scenario = OPEN_ENDED | {"algorithm": algorithms, "stop": {"target": -12}, "runs": 2}
    undisturbed = Onlooker()
    result = undisturbed.run(scenario)
    assert undisturbed.computed == 3 * result.summary["iterations"] < 3000
    as_plain_run(inline, scenario, result)
    for after in (64, undisturbed.computed - 40):
        Onlooker(after).interrupted(scenario, out=tmp_path / str(after))
        assert_same(Onlooker().run(scenario, out=tmp_path / str(after), resume=True), result)
    assert inline.run(tmp_path / "64" / "scenario.toml").digest == result.digest


def test_every_placement_stops_at_the_same_iteration(everywhere):
    algorithms = [OPEN_ENDED["algorithm"][0], CENTRALIZED]
    result = everywhere(OPEN_ENDED, algorithm=algorithms, stop={"target": -15})
    assert result.summary["stop"]["met"]


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"sweep": {"runs": [1, 2]}}, "compared at one length"),
        ({"fault": [{"kind": "drift", "by": [1, 0, 0]}]}, "a drift with no `stop`"),
        (
            {
                "iterations": 50,
                "algorithm": [{}],
                "data": {"input": np.random.default_rng(0).normal(size=(50, 4)), "forecast": 1},
            },
            "a recording's error",
        ),
    ],
)
def test_refusals_give_the_reason(inline, changes, complaint):
    with pytest.raises(InputError, match=f"stop: .*{complaint}"):
        inline.run(OPEN_ENDED | changes, stop={"settled": True})
