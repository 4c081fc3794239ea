"""Diffusion LMS with a regressor of each node's own."""

import numpy as np
import pytest

from graphlms import InputError, Scenario
from graphlms.scenarios.setup import prepare


@pytest.fixture
def regression(small):
    return small | {"data": small["data"] | {"problem": "regression"}}


def test_it_follows_the_theory_and_sends_no_signals(inline, regression):
    algorithms = [{"trust": trust, "step": 0.05} for trust in ("oracle", "everyone", "nobody")]
    result = inline.run(regression, algorithm=algorithms, runs=400, iterations=120)
    assert (result.curves["msd_db"] - result.curves["theory_msd_db"]).abs().max() < 0.5
    facts = result.algorithms
    assert facts["msd_db"].to_numpy() == pytest.approx(facts["theory_msd_db"].to_numpy(), abs=0.3)
    assert not facts["signal_bytes"].any()


def test_it_follows_a_jump_of_the_filters(inline, regression):
    jump = {"kind": "jump", "to": [5, 5, 5], "start": 40}
    result = inline.run(regression, fault=[jump], algorithm=[{"trust": "oracle", "step": 0.2}])
    assert result.estimates("oracle") == pytest.approx(np.full((3, 9, 3), 5), abs=0.5)


def test_a_faulty_sensor_misleads_its_own_node(inline, regression):
    stuck = {"kind": "sensor", "nodes": [4], "value": 0}
    result = inline.run(regression, fault=[stuck], algorithm=[{"trust": "nobody"}])
    assert np.flatnonzero(~result.estimates("nobody").any(axis=(0, 2))).tolist() == [4]


def test_the_default_step_is_stable_with_a_thousand_unknowns(inline):
    data = {"problem": "regression", "order": 1000, "filters": 1}
    scenario = Scenario(graph={"kind": "path", "nodes": 3}, data=data, iterations=200)
    with pytest.raises(InputError, match="auto keeps a matrix"):
        prepare(scenario)
    curve = inline.run(scenario.set({"algorithm.0.trust": "nobody"})).curves["msd_db"]
    assert curve.iloc[-1] < curve.iloc[0] - 0.2
