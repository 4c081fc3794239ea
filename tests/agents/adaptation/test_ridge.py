"""`ridge`, with its pull toward the neighbours that `predictive` trusts."""

import numpy as np
import pytest

from graphlms.agents.adaptation.least_squares import solve

NODES = 8


@pytest.fixture
def learn(inline):
    """y = gain · x + noise. The filter has five entries more than it needs."""

    def learn(rows, gains, noise=1.0, fault=(), unit=1.0):
        x, v = np.random.default_rng(0).normal(size=(2, rows, NODES))
        return inline.run(
            graph={"kind": "complete", "nodes": NODES},
            data={"input": x, "output": unit * (gains * x + noise * v), "order": 6},
            algorithm=[{}, {"trust": "nobody"}],
            fault=list(fault),
            report={"fault_impact": False},
        )

    return learn


def test_solve_agrees_with_lapack():
    samples = np.random.default_rng(0).normal(size=(3, 20, 6))
    systems = (samples.swapaxes(1, 2) @ samples)[:, :-1]
    expected = np.linalg.solve(systems[..., :-1], systems[..., -1:])[..., 0]
    assert pytest.approx(expected) == solve(np.moveaxis(systems, 0, -1).copy()).T


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_an_exact_fit_is_not_shrunk_whatever_the_unit_of_the_output(learn, unit):
    estimates = learn(200, 2.0, noise=0, unit=unit).estimates("auto")
    assert estimates[..., 0] / unit == pytest.approx(2, abs=0.01)


def test_neighbours_help_while_samples_are_few(learn):
    mse = learn(30, 2.0).algorithms.mse
    assert mse["auto"] < 0.95 * mse["nobody"]


def test_neighbours_with_other_filters_do_no_harm(learn):
    result = learn(200, np.repeat([2.0, -2.0], 4) + np.linspace(0, 1, NODES))
    assert result.algorithms.mse["auto"] < 1.01 * result.algorithms.mse["nobody"]
    links = result.links.query("algorithm == 'auto'")
    is_across = (links.sender.astype(int) < 4) != (links.receiver.astype(int) < 4)
    assert links.trusted[is_across].max() == 0
    assert links.trusted[~is_across].mean() > 0.9


def test_a_liar_is_shut_out(learn):
    facts = learn(60, 2.0, fault=[{"kind": "byzantine", "nodes": [0], "size": 100}]).algorithms
    assert facts.dishonest_links["auto"] == 0
    assert facts.mse["auto"] < facts.mse["nobody"]


def test_a_node_that_sleeps_through_every_refit_catches_up(learn):
    """From iteration 128 on, nodes refit on even iterations, which some of these never see."""
    gains = np.where(np.arange(400)[:, None] < 130, 0.0, 2.0)
    result = learn(400, gains, noise=0.5, fault=[{"kind": "sleep", "rate": 0.5, "period": 2}])
    assert result.estimates("nobody")[..., 0].min() > 0.8
