"""The clocks that a scenario gets where it is silent, and how they are stored."""

import pytest

from graphlms import Scenario
from graphlms.scenarios.setup import prepare

BASE = {
    "iterations": 5,
    "runs": 1,
    "graph": {"kind": "path", "nodes": 3},
    "data": {"problem": "regression", "filters": [[0.5, 0.4, 0.9]]},
    "algorithm": [{"trust": "everyone"}, {"trust": "nobody", "clock": {"timeout": 9.0}}],
}


@pytest.mark.parametrize("clock", [{"drift": 1e-3}, {"slot": 0.01}, {"stagger": True}])
def test_a_key_of_free_clocks_is_never_passed_over_unasked(clock):
    assert prepare(Scenario(BASE | {"clock": clock})).job.experiment.timings[0].is_free


def test_a_timeout_makes_moving_nodes_wait():
    graph = {"kind": "waypoints", "nodes": 5, "range": 50}
    timings = prepare(Scenario(BASE | {"graph": graph})).job.experiment.timings
    assert [timing.is_free for timing in timings] == [True, False]


@pytest.mark.parametrize("compute", [[0, 0.5], {"default": 0, "1": 0.5}])
def test_a_default_period_can_be_stored(inline, tmp_path, compute):
    result = inline.run(BASE, clock={"mode": "free", "compute": compute})
    folder = result.save(tmp_path / "stored", report=False)
    assert inline.run(folder / "scenario.toml").digest == result.digest


def test_an_edit_of_the_stored_clock_counts(inline, tmp_path):
    folder = inline.run(BASE, clock={"compute": 1.0}).save(tmp_path / "stored", report=False)
    edited = Scenario(folder / "scenario.toml").set({"clock.compute": 2.0})
    assert inline.run(edited).algorithms.seconds.tolist() == [10, 10]
