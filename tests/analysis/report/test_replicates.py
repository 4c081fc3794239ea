"""A swept seed is averaged over, and an algorithm keeps its colour."""

import numpy as np
import pandas as pd
import pytest
from pages import BASE, drawn, tables

from graphlms.agents.measure import decibels, powers
from graphlms.analysis.report.comparison import Comparison
from graphlms.analysis.report.drawing import COLORS
from graphlms.analysis.report.reports import page_of
from graphlms.analysis.results.replicates import Setting, sweep_settings
from graphlms.analysis.results.statistics import interval
from graphlms.cli.terminal import print_result

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def replicated(inline):
    sweep = {"graph.seed": [1, 2, 3], "algorithm.*.step": [0.005, 0.08]}
    return inline.run(BASE, iterations=100, runs=1, sweep=sweep)


def test_tables_and_figures_hold_the_mean_over_the_graphs(replicated, tmp_path, capsys):
    cells = replicated.sweep.query("algorithm == 'proposed' and cell % 2 == 1")
    assert (len(replicated.sweep), len(replicated.means)) == (12, 4)
    errors, mean = powers(cells.msd_db.to_numpy()), replicated.means.iloc[2]
    expected = decibels(np.array([errors.mean(), *interval(errors)]))
    assert [mean.msd_db, mean.low, mean.high] == pytest.approx(expected)
    assert mean.total_bytes == pytest.approx(cells.total_bytes.mean())
    assert replicated.sweep.target.unique() == round(replicated.means.msd_db.min() + 3, 1)

    page = page_of(replicated)
    shown = {f"{error:.2f}" for error in replicated.means.msd_db}
    assert {row["MSD (dB)"] for row in tables(page, "All cells")[0]} == shown
    assert {row["MSD (dB)"] for row in tables(page, "What accuracy costs")[1]} <= shown
    curves = replicated.curves.query("algorithm == 'proposed' and cell % 2 == 1")
    axes = drawn(page, "error").axes[0]
    assert (len(axes.lines), len(axes.collections)) == (4, 4)
    mean_curve = decibels(powers(curves.msd_db).groupby(curves.iteration).mean())
    np.testing.assert_allclose(axes.lines[2].get_ydata(), mean_curve)
    replicated.folder = tmp_path
    print_result(replicated)
    assert f"{mean.low:.2f} to {mean.high:.2f}" in capsys.readouterr().out


def test_what_has_not_settled_is_marked(replicated):
    page = page_of(replicated)
    assert tables(page, "All cells")[0][0]["Settled"] == "no"
    for name in ("sweep-1", "pareto"):
        assert any(line.get_mfc() == "white" for line in drawn(page, name).axes[0].lines)


def test_cells_that_share_a_graph_count_as_one(inline):
    result = inline.run(BASE, iterations=20, sweep={"graph.seed": [1, 2, 3], "seed": [1, 2, 3, 4]})
    errors = powers(result.sweep.msd_db.to_numpy()[::2]).reshape(3, 4)
    highs = [interval(errors.mean(axis=axis))[1] for axis in (0, 1)]
    assert result.means.high[0] >= decibels(max(highs)) - 1e-9
    assert [row["Algorithm"] for row in tables(page_of(result), "Result")[0]] == [
        "proposed",
        "alone",
    ]


@pytest.mark.parametrize("deviations", [(0.2, 0.2), (0.2, 0), (0, 0.2), (0, 0)])
def test_intervals_over_two_seeds_cover_the_true_mean(deviations):
    """Each of the 3,000 rows is a sweep of 20 by 20 cells, whose errors have the mean 1."""
    random = np.random.default_rng(0)
    errors = np.ones((3000, 20, 20))
    for deviation, shape in zip((*deviations, 0.1), ((20, 1), (1, 20), (20, 20)), strict=True):
        errors *= random.lognormal(-(deviation**2) / 2, deviation, (len(errors), *shape))
    cells = {
        n: {"values": {"seed": n // 20, "graph.seed": n % 20}, "summary": {"task": "forecast"}}
        for n in range(400)
    }
    columns = {"cell": np.arange(400).repeat(len(errors)), "mse": errors.reshape(-1, 400).T.ravel()}
    curve = Setting({}, cells, pd.DataFrame(columns | {"algorithm": 0})).curve(0)
    assert 0.935 < ((curve.low <= 1) & (curve.high >= 1)).mean() < 0.99


def test_there_is_no_mean_if_one_seed_diverged(replicated):
    cells = [*replicated.summary["cells"]]
    cells[-1] = cells[-1] | {"status": "diverged"}
    assert [setting.is_done for setting in sweep_settings(cells, replicated.curves)] == [
        True,
        False,
    ]


def test_an_algorithm_keeps_its_colour(swept, faulty):
    colors = {"proposed": COLORS[0], "alone": COLORS[1]}
    comparison = Comparison({"a": faulty, "b": swept}).page()
    for page in (page_of(swept), comparison):
        for name in ("error", "error-bytes", "pareto"):
            (legend,) = drawn(page, name).legends
            keys = zip(legend.legend_handles, legend.texts, strict=True)
            looks = [(key, colors[n]) for key, text in keys for n in colors if n in text.get_text()]
            assert all(key.get_color() == color for key, color in looks)
            assert len({(color, key.get_marker()) for key, color in looks}) == len(looks) > 1
    for axes in drawn(page_of(swept), "sweep-0").axes:
        assert {line.get_color() for line in axes.lines} == {colors[axes.get_title()]}


def test_a_first_death_is_the_mean_over_all_runs_that_saw_one(inline):
    scenario = {
        "iterations": 30,
        "runs": 6,
        "graph": {"kind": "path", "nodes": 2},
        "data": {"problem": "average"},
        "clock": {"period": 1.0},
        "links": {"rate": 64, "send_power": 1, "receive_power": 0, "battery": 18},
        "fault": [{"kind": "sleep", "rate": 0.5}],
    }
    sweep = inline.run(scenario, sweep={"seed": [1, 2, 3, 4]})
    cells = sweep.sweep.dropna(subset="first_death_s")
    weighted = np.average(cells.first_death_s, weights=cells.runs_with_a_death)
    assert weighted != pytest.approx(cells.first_death_s.mean())
    assert sweep.means.first_death_s.item() == pytest.approx(weighted)
