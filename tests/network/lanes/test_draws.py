"""Keyed draws: fair, independent, and the same however they are asked for."""

import tomllib
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from packaging.requirements import Requirement
from scipy import stats

from graphlms.network.lanes import distributions, draws

LINKS = np.arange(60).reshape(5, 12)


def test_the_mixing_is_splitmix64():
    """Its first outputs from the seed 0, as published with the algorithm."""
    states = np.arange(1, 4, dtype=np.uint64) * distributions.GOLDEN
    expected = [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]
    assert distributions.scramble(states).tolist() == expected


@pytest.mark.parametrize("runs", [1, 3, 4])
def test_a_draw_depends_only_on_its_link_run_and_iteration(runs):
    whole = draws.KeyedRandom(1, "loss", LINKS, range(runs)).uniform(range(500))
    assert whole.shape == (500, 5, 12 * runs)
    one_node = draws.KeyedRandom(1, "loss", LINKS[:, 7:8], range(runs))
    columns = slice(7 * runs, 8 * runs)
    np.testing.assert_array_equal(one_node.uniform(range(41, 77)), whole[41:77, :, columns])
    np.testing.assert_array_equal(one_node.uniform_at(499), whole[499, :, columns])


def test_no_two_links_runs_iterations_purposes_or_seeds_are_related():
    variants = [(1, "loss"), (2, "loss"), (1, "delay")]
    drawn = np.hstack(
        [draws.KeyedRandom(*v, LINKS, range(3)).uniform(range(4001))[:, 0] for v in variants]
    )
    assert stats.kstest(drawn.ravel(), "uniform").pvalue > 0.001
    correlations = np.corrcoef(np.hstack([drawn[1:], drawn[:-1]]).T)
    assert np.abs(np.triu(correlations, 1)).max() < 5 / np.sqrt(4000)


def test_chances_and_integers_come_at_their_rates():
    dice, span = draws.KeyedRandom(1, "loss", LINKS, range(20)), range(1000)
    assert not dice.chance(span, 0).any()
    assert dice.chance(span, 1).all()
    assert dice.chance(span, 0.003).mean() == pytest.approx(0.003, rel=0.05)
    for count in (2, 3, 501):
        tally = np.bincount(dice.integers(span, count).ravel())
        assert len(tally) == count
        assert stats.chisquare(tally).pvalue > 0.001


@pytest.mark.parametrize(
    ("distribution", "law"),
    [
        (draws.normal, stats.norm()),
        (partial(draws.heavy_tailed, 3), stats.t(3, scale=3**-0.5)),
    ],
    ids=["normal", "Student"],
)
def test_draws_follow_their_law_into_the_tails(distribution, law):
    drawn = draws.Draws(1, "noise", np.arange(20), range(100), distribution)[range(1000)]
    tails = [1e-5, 1e-4, 1e-3]
    shares = np.array([0, *tails, *np.linspace(0.005, 0.995, 199), *(1 - np.flip(tails)), 1])
    counts = np.histogram(drawn, law.ppf(shares))[0]
    assert stats.chisquare(counts, np.diff(shares) * drawn.size).pvalue > 0.001


def test_the_rare_draws_fill_what_the_layers_leave_uncovered():
    """They are too few to show among all draws, so they are held to their own law."""
    widths = distributions._ziggurat().units * 2**22
    spare = np.flatnonzero(widths == 0)
    bits = (np.random.default_rng(0).integers(2**22, size=100_000) << 10 | spare[0]).astype("u4")
    distributions.normal(bits, drawn := np.empty(len(bits)))

    def cdf(x):
        covered = np.minimum(x[:, None] / widths[widths > 0], 1).sum(axis=1)
        return ((2 * stats.norm.cdf(x) - 1) * len(widths) - covered) / len(spare)

    edges = np.array([*np.linspace(0, 4.6, 47), 9])
    counts = np.histogram(abs(drawn), edges)[0]
    assert stats.chisquare(counts, np.diff(cdf(edges)) * len(drawn)).pvalue > 0.001
    assert (drawn > 0).mean() == pytest.approx(0.5, abs=0.01)


def test_a_normal_draw_does_not_depend_on_how_it_is_asked_for():
    def source(keys):
        return draws.Draws(1, "input", keys, range(3), draws.normal, shape=(2,))

    whole = source(np.arange(9))[range(100)]
    np.testing.assert_array_equal(source(np.array([4])).at(77), whole[77, :, 12:15])


@pytest.mark.parametrize("freedom", [2 + 1e-14, 2.001, 2.1, 2.5, 4, 1e30])
def test_heavy_tails_have_unit_variance(freedom):
    """No sample would show it. So the rarest words all count, and the others by strata."""
    starts = 2 ** np.arange(17, 32)
    strata = np.random.default_rng(0).integers(starts, 2 * starts, (20_000, len(starts)))
    bits = np.append(np.arange(starts[0]), strata).astype(np.uint32)
    words = np.append(np.ones(starts[0]), np.broadcast_to(starts / len(strata), strata.shape))
    distributions.heavy_tailed(freedom, bits, drawn := np.empty(len(bits)))
    assert drawn**2 @ words / 2**32 == pytest.approx(1, rel=0.02)


def test_no_numpy_is_allowed_that_crashes_on_a_certain_chance():
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())["project"]
    (numpy,) = (r for r in map(Requirement, project["dependencies"]) if r.name == "numpy")
    assert not list(numpy.specifier.filter(["2.2.0", "2.2.1"]))
    assert draws.KeyedRandom(1, "loss", LINKS, range(1)).chance(range(32), 1).all()
