"""The rules beyond the paper, against plain transcriptions with one matrix per node."""

import dense
import numpy as np
import pytest

import graphlms
from graphlms.agents import Round
from graphlms.agents.adaptation.least_squares import fit, inverse
from graphlms.agents.adaptation.lms import RLS, Newton
from graphlms.agents.algorithm import Algorithm
from graphlms.agents.memory import Memory
from graphlms.agents.node import Node
from graphlms.agents.rules import RULES
from graphlms.network.errors import InputError
from graphlms.network.lanes import draws
from graphlms.scenarios.setup import prepare

NODES, ORDER, ITERATIONS, STEP = 10, 3, 60, 0.05
SCENARIO = {
    "iterations": ITERATIONS,
    "runs": 1,
    "graph": {"nodes": NODES, "neighbors": 4},
    "data": {"filters": 2},
}


class World:
    """The samples of SCENARIO, as [iteration, node]."""

    def __init__(self):
        setup = prepare(graphlms.Scenario(SCENARIO))
        sensors, weights = setup.job.problem.sensors, setup.graph.weights.toarray()
        x, v = (
            draws.Draws(1, name, np.arange(NODES), range(1), draws.normal)[range(ITERATIONS)]
            * np.sqrt(getattr(sensors, f"{name}_variance"))
            for name in ("input", "noise")
        )
        self.z = dense.regressors(dense.shift_of(weights), x, ORDER)[ORDER - 1 :]
        self.cluster, self.power = sensors.cluster, setup.job.topology.nodes.power
        self.y = (self.z * setup.data.problem.filters[self.cluster]).sum(axis=-1) + v[ORDER - 1 :]
        self.neighbors = [np.flatnonzero(row) for row in weights]

    def kin(self, k):
        return [other for other in self.neighbors[k] if self.cluster[other] == self.cluster[k]]

    def adapted(self, h, i):
        error = self.y[i] - (self.z[i] * h).sum(axis=1)
        return h + STEP * self.z[i] * error[:, None] / (0.01 + self.power)

    def adapt_then_combine(self, combine):
        h = np.zeros((NODES, ORDER))
        for i in range(len(self.y)):
            psi = self.adapted(h, i)
            h = np.array([combine(k, psi, h) for k in range(NODES)])
        return h


@pytest.fixture(scope="module")
def world():
    return World()


@pytest.fixture
def estimates(inline):
    def run(**settings):
        algorithm = {"name": "a", "trust": "oracle", "step": STEP} | settings
        return inline.run(SCENARIO, algorithm=[algorithm]).estimates("a")[0]

    return run


def same(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-8)


def test_metropolis(world, estimates):
    def combine(k, psi, h):
        size = [1 + len(neighbors) for neighbors in world.neighbors]
        return psi[k] + sum((psi[o] - psi[k]) / max(size[k], size[o]) for o in world.kin(k))

    same(estimates(combine="metropolis"), world.adapt_then_combine(combine))


@pytest.mark.parametrize("name", sorted(set(RULES["combine"]) - {"centralized"}))
def test_a_combination_with_state_sees_one_port_only(inline, monkeypatch, name):
    kind, calls = RULES["combine"][name], []
    combine = kind.combine

    def counted(rule, now, use):
        calls.append(bool(rule.node.memory.shapes_of(rule)))
        return combine(rule, now, use)

    monkeypatch.setattr(kind, "combine", counted)
    data, graph = {"problem": "table", "samples": 40, "order": 2}, {"kind": "ring", "nodes": 4}
    algorithm = {"program": "gradient-tracking", "combine": name}
    inline.run({"iterations": 5, "graph": graph, "data": data, "algorithm": [algorithm]})
    assert len(calls) == (5 if any(calls) else 10)


def test_relative_variance(world, estimates):
    variance, rounds = np.zeros((NODES, NODES)), np.zeros(NODES)

    def combine(k, psi, h):
        used = [k, *world.kin(k)]
        rounds[k] += 1
        squares = ((psi[used] - h[k]) ** 2).sum(axis=1)
        variance[k, used] += (squares - variance[k, used]) / min(rounds[k], 20)
        return np.average(psi[used], axis=0, weights=1 / variance[k, used])

    same(estimates(combine="relative-variance"), world.adapt_then_combine(combine))


@pytest.mark.parametrize("trim", [0, 0.25, 0.5])
def test_trimmed_mean(world, estimates, trim):
    def combine(k, psi, h):
        values = np.sort(psi[[k, *world.kin(k)]], axis=0)
        if trim == 0.5:
            return np.median(values, axis=0)
        dropped = int(trim * len(values))
        return values[dropped : len(values) - dropped].mean(axis=0)

    same(estimates(combine="trimmed-mean", trim=trim), world.adapt_then_combine(combine))


def test_combine_then_adapt(world, estimates):
    h = np.zeros((NODES, ORDER))
    for i in range(len(world.y)):
        h = world.adapted(np.array([h[[k, *world.kin(k)]].mean(axis=0) for k in range(NODES)]), i)
    same(estimates(sequence="combine-then-adapt"), h)


def test_centralized_follows_the_mean_gradient_of_each_cluster(world, estimates):
    found = estimates(combine="centralized", adapt="lms", trust="nobody")
    for cluster in range(2):
        members, h = world.cluster == cluster, np.zeros(ORDER)
        for z, y in zip(world.z[:, members], world.y[:, members], strict=True):
            h = h + STEP * z.T @ (y - z @ h) / len(y)
        same(found[members], np.tile(h, (members.sum(), 1)))


def test_newton(world, estimates):
    found = estimates(adapt="newton", trust="nobody")
    for k in range(NODES):
        z, y, h = world.z[:, k], world.y[:, k], np.zeros(ORDER)
        for i in range(ORDER + 2, len(y)):
            past, weights = z[: i + 1], 0.99 ** np.arange(i, -1, -1)
            covariance = (past.T * weights) @ past / weights.sum()
            input_power = (past**2).sum(axis=1).mean() / world.power[k].sum()
            loaded = covariance + 0.01 * input_power * np.eye(ORDER)
            h = h + STEP * np.linalg.solve(loaded, z[i]) * (y[i] - z[i] @ h)
        same(found[k], h)


def test_rls_without_regularization_is_the_textbook_recursion(world, estimates):
    found, forgetting = estimates(adapt="rls", trust="nobody", regularization=0), 1 - STEP
    for k in range(NODES):
        first, h = world.z[: ORDER + 2, k], np.zeros(ORDER)
        p = np.linalg.inv((first.T * forgetting ** np.arange(ORDER + 1, -1, -1)) @ first)
        for z, y in zip(world.z[ORDER + 2 :, k], world.y[ORDER + 2 :, k], strict=True):
            gain = p @ z / (forgetting + z @ p @ z)
            h, p = h + gain * (y - z @ h), (p - np.outer(gain, z @ p)) / forgetting
        same(found[k], h)


def test_rls_needs_a_forgetting_factor(estimates):
    with pytest.raises(InputError, match="forgetting factor"):
        estimates(adapt="rls", step=1)


def worst_error(rule, z, scale=1.0):
    """Of one node that learns [0.5, 0.4], once it has had 200 samples."""
    node = Node(2, 0, 1, None, None, None, None, np.ones((2, 1)), None, Memory(1), None, None, None)
    adaptation, truth, now = rule(node, Algorithm(step=0.05)), np.array([0.5, 0.4]), Round()
    noise = 0.1 * np.random.default_rng(1).normal(size=len(z))
    now.estimate, errors = np.zeros((2, 1)), []
    for regressor, v in zip(z * scale, noise * scale, strict=True):
        now.regressor = regressor[:, None]
        now.error = regressor @ (truth[:, None] - now.estimate) + v
        now.estimate = adaptation.adapt(now)
        errors.append(np.abs(now.estimate[:, 0] - truth).max())
    return max(errors[200:])


@pytest.mark.parametrize("rule", [Newton, RLS])
def test_nothing_winds_up_and_nothing_has_a_unit(rule):
    z = np.random.default_rng(0).normal(size=(1300, 2))
    z[200:500] = 0
    z[600:900, 1] = 0
    z[1000:1200] *= 1e-6
    assert worst_error(rule, z) < 0.2
    assert worst_error(rule, z, scale=1e-9) == pytest.approx(worst_error(rule, z))


def test_the_fit_is_ordinary_least_squares():
    random = np.random.default_rng(0)
    samples = random.normal(size=(50, 5)) @ random.normal(size=(5, 5)) * [1e-6, 1, 1e6, 0, 1]
    estimate, variance, noise = fit((samples.T @ samples)[..., None], np.array([50]))
    z, y = samples[:, :3], samples[:, 4]
    spread = np.linalg.inv(z.T @ z)
    expected = spread @ z.T @ y
    same(estimate[:, 0], [*expected, 0])
    same(noise, ((y - z @ expected) ** 2).sum() / (50 - 4))
    same(variance[:, 0], [*spread.diagonal() * noise, np.inf])


def test_collinear_entries_are_uncertain_but_finite():
    assert 1e9 < inverse(np.ones((2, 2, 1)))[0, 0, 0] < np.inf


def test_placement_changes_no_bit(everywhere, small):
    """One run leaves an actor with a lone lane, and order 9 with sums long enough to split."""
    algorithms = [
        {"name": "a"},
        {"name": "b", "adapt": "newton", "combine": "metropolis"},
        {"name": "c", "adapt": "rls", "combine": "relative-variance"},
        {"name": "d", "adapt": "nlms", "combine": "trimmed-mean"},
    ]
    faults = [
        {"kind": "loss", "rate": 0.1},
        {"kind": "crash", "nodes": [4], "start": 9, "stop": 30},
    ]
    result = everywhere(small, runs=1, algorithm=algorithms, fault=faults, data={"order": 9})
    assert (result.algorithms.missed_links < 1).all()


@pytest.mark.parametrize("algorithm", [{}, {"adapt": "lms"}], ids=["default", "lms"])
def test_default_steps_do_as_well_at_any_scale(inline, algorithm):
    def msd(scale):
        data = {"input_variance": [scale, 1.5 * scale], "noise_variance": 0.1 * scale}
        result = inline.run(SCENARIO, iterations=500, data=data, algorithm=[algorithm])
        return result.algorithms.msd_db.iloc[0]

    assert [msd(0.01), msd(100)] == pytest.approx([msd(1)] * 2, abs=0.01)
