"""Equations (4) to (15) of Hua et al., by hand on three nodes, then against dense matrices."""

import dense
import numpy as np
import pytest
from scipy import sparse

import graphlms
from graphlms.agents import Round
from graphlms.agents.adaptation.lms import LMS, PreconditionedLMS
from graphlms.agents.algorithm import Algorithm, Encoding
from graphlms.agents.memory import Memory
from graphlms.agents.mixing.combine import Uniform
from graphlms.agents.mixing.trust import Distance, Principal, dominant_entries
from graphlms.agents.node import Node
from graphlms.agents.plugins import Plugins
from graphlms.agents.round import LinearRound
from graphlms.agents.signals.shift import ShiftRegister
from graphlms.network.graphs.shifts import preconditioner
from graphlms.network.lanes import draws
from graphlms.scenarios.setup import prepare

# The path 0 — 1 — 2, seen from node 1.
SHIFT = np.array([[0, 0.5, 0], [0.5, 0, 0.25], [0, 0.25, 0]])
POWER = [1, 0.3125, 0.09765625]


def lane(values):
    return np.array(values, float)[..., None]


@pytest.fixture
def middle():
    return Node(
        order=3,
        degree=2,
        lanes=1,
        hears=np.ones((2, 1), bool),
        reaches=np.ones((2, 1), bool),
        shift_row=lane([0.5, 0.25]),
        shift_diagonal=lane(0),
        power=lane(POWER),
        neighbor_degrees=lane([1, 1]),
        memory=Memory(1),
        uniform=None,
        shared_uniform=None,
        ask_oracle=None,
    )


def round_with(**values):
    now = Round()
    vars(now).update({name: lane(value) for name, value in values.items()})
    now.heard = np.ones((2, 1), bool)
    return now


def test_4_each_iteration_shifts_one_hop(middle):
    register = ShiftRegister(middle, Encoding(), Plugins(), hold=False)
    register.push(lane(7))
    register.port.take(register.port.streams[0], lane([[2, 10], [4, 20]]), middle.hears)
    register.shift()
    register.push(lane(3))
    assert register.regressor.ravel().tolist() == [3, 0.5 * 2 + 0.25 * 4, 0.5 * 10 + 0.25 * 20]
    assert register.port.value.ravel().tolist() == [3, 2]


def test_8_preconditioner():
    assert preconditioner(sparse.csr_array(SHIFT), 3)[1].tolist() == POWER


def test_7a_adaptation(middle):
    now = LinearRound(0, lane([1, 0, 0]), lane([2, 1, 0.5]), output=lane(5), sampled=True)
    settings = Algorithm(step=0.1, regularization=0)
    assert PreconditionedLMS(middle, settings).adapt(now).ravel() == pytest.approx(
        [1.6, 0.96, 1.536]
    )
    assert LMS(middle, settings).adapt(now).ravel() == pytest.approx([1.6, 0.3, 0.15])


def test_7b_and_11_equal_weights_over_the_trusted(middle):
    now = round_with(own=[1, 1, 1], theirs=[[3, 5, 7], [50, 50, 50]])
    combined = Uniform(middle, Algorithm()).combine(now, np.array([[True], [False]]))
    assert combined.ravel().tolist() == [2, 3, 4]


def test_12_distance_over_all_entries(middle):
    now = round_with(estimate=[1, 0, 0], theirs=[[1, 0.5, 0], [1, 0.5, 0.1]])
    assert Distance(middle, Algorithm(threshold=0.25)).test(now).ravel().tolist() == [True, False]


def test_13_dominant_entries_wherever_they_stand():
    assert dominant_entries(lane(POWER), 0.7).ravel().tolist() == [True, False, False]
    assert dominant_entries(lane(POWER), 0.9).ravel().tolist() == [True, True, False]
    assert dominant_entries(lane([1, 0.1, 8]), 0.95).ravel().tolist() == [True, False, True]


def test_14_relative_distance_over_the_dominant_entries(middle):
    now = round_with(estimate=[3, 4, 0], theirs=[[3, 4.4, 99], [3, 4.6, 0]])
    assert Principal(middle, Algorithm(threshold=0.01)).test(now).ravel().tolist() == [True, False]


def test_15_trust_builds_up_and_passes_theta(middle):
    trust = Distance(middle, Algorithm(forgetting=0.5, trust_level=0.6))
    now = round_with(estimate=[0, 0, 0], theirs=[[0, 0, 0], [1, 1, 1]])
    trust.update(now)
    assert trust.level.ravel().tolist() == [0.5, 0]
    assert not trust.trusted().any()
    trust.update(now)
    assert trust.level.ravel().tolist() == [0.75, 0]
    assert trust.trusted().ravel().tolist() == [True, False]


@pytest.mark.parametrize("order", [1, 3, 5])
def test_estimates_agree_with_the_dense_transcription(inline, order):
    cases = [
        {"trust": "principal", "threshold": 0.05},
        {"trust": "distance", "threshold": 0.05},
        {"trust": "oracle"},
        {"trust": "everyone", "adapt": "lms"},
        {"trust": "nobody"},
    ]
    scenario = graphlms.Scenario(
        iterations=200,
        runs=2,
        graph={"nodes": 12, "neighbors": 3},
        data={"order": order, "filters": 2},
        algorithm=[case | {"step": 0.03} for case in cases],
    )
    result, setup = inline.run(scenario), prepare(scenario)
    weights, sensors = setup.graph.weights.toarray(), setup.job.problem.sensors
    x, v = (
        draws.Draws(1, name, np.arange(12), range(2), draws.normal)[range(200)][:, 1::2]
        * np.sqrt(getattr(sensors, f"{name}_variance"))
        for name in ("input", "noise")
    )
    z = dense.regressors(dense.shift_of(weights), x, order)
    y = (z * result.arrays["filters"]).sum(axis=-1) + v  # (6)
    for case in cases:
        expected = dense.diffusion(
            weights, x, y, order, step=0.03, clusters=sensors.cluster, **case
        )
        assert np.abs(result.estimates(case["trust"])[1] - expected).max() < 1e-9
    assert 0 < result.links.query("algorithm == 'principal'").trusted.mean() < 1


def test_news_travels_one_hop_per_iteration(per_node):
    """Node 0's samples change from iteration 20 on. With order 1 only estimates carry that."""
    random = np.random.default_rng(0)
    x, y = random.normal(size=(2, 30, 7))
    changed = y.copy()
    changed[20:, 0] += 1

    def estimates(outputs, iterations):
        return per_node.run(
            iterations=iterations,
            graph={"kind": "path", "nodes": 7},
            data={"input": x, "output": outputs, "order": 1},
            algorithm=[{"trust": "everyone", "sequence": "adapt-then-combine"}],
        ).estimates("everyone")[0]

    for exchanges in (0, 1, 3, 5):
        touched = (estimates(y, 20 + exchanges) != estimates(changed, 20 + exchanges)).any(axis=1)
        assert touched.tolist() == [exchanges > 0 and hops <= exchanges for hops in range(7)]


def test_the_papers_result(inline):
    result = inline.run("paper")
    msd = result.algorithms.msd_db
    assert msd["proposed"] - msd["oracle"] < 2
    assert msd["all-entries"] - msd["proposed"] > 3
    assert min(msd["non-cooperative"], msd["no-clustering"]) - msd["proposed"] > 6
    links = result.links.query("algorithm == 'proposed'")
    assert ((links.trusted > 0.5) == links.same_cluster).all()
