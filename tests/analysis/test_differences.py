"""Differences are paired, and a mean does not hide a bad run."""

import shlex

import numpy as np
import pytest
from scipy import stats

import graphlms
from graphlms.agents.measure import MSD, MSE, Measure, decibels, powers
from graphlms.analysis.results.statistics import Samples, by_run, paired_margin
from graphlms.analysis.results.units import amount, out_of, size
from graphlms.cli.terminal import print_result
from graphlms.scenarios.schema.scenario import parse_assignment

SHARE = Measure("share", unit="%", better="higher")
RARE = {
    "iterations": 300,
    "runs": 100,
    "graph": {"kind": "ring", "nodes": 8},
    "data": {"problem": "average"},
    "algorithm": [{"program": "consensus"}],
    "fault": [{"kind": "loss", "rate": 1e-5}],
}


def runs(measure, values):
    return Samples(measure.stored(values), {"run": np.arange(len(values))})


def test_for_plain_means_the_interval_is_students():
    ours, theirs = np.random.default_rng(0).uniform(size=(2, 7))
    low, high = stats.ttest_rel(ours, theirs).confidence_interval()
    margin = paired_margin(SHARE, runs(SHARE, ours), runs(SHARE, theirs))
    assert margin == pytest.approx((high - low) / 2)


@pytest.mark.parametrize("measure", [MSD, MSE], ids=["dB", "plain"])
@pytest.mark.parametrize(("ours", "theirs"), [(3, 3), (10, 10), (5, 20)])
def test_paired_intervals_cover_the_ratio_of_skewed_errors(measure, ours, theirs):
    random, covered = np.random.default_rng(0), []
    for _ in range(1000):
        shared = random.lognormal(0, 0.5, theirs)
        a, b = (shared[:count] * random.lognormal(0, 0.3, count) for count in (ours, theirs))
        margin = paired_margin(measure, runs(measure, 2 * a), runs(measure, b))
        covered.append(abs(decibels(a.mean() / b.mean())) <= margin)
    assert 0.925 < np.mean(covered) < 0.99


def test_a_sweep_says_what_its_key_costs_where_the_intervals_overlap(inline, tmp_path, capsys):
    sweep = {"fault.0.rate": [0, 0.3], "seed": [1, 2, 3, 4, 5]}
    tables = {"fault": [{"kind": "loss", "rate": 0.0}], "algorithm": [{"trust": "auto"}]}
    result = inline.run("quickstart", runs=3, iterations=600, sweep=sweep, **tables)
    clean, lossy = result.means.itertuples()
    assert lossy.low < clean.high
    (row,) = result.differences.itertuples()
    assert row.difference == pytest.approx(lossy.msd_db - clean.msd_db)
    assert (row.key, row.pairs, row.worse, row.low > 0) == ("fault.0.rate", 5, 5, True)
    told = (
        f"From fault.0.rate = 0 to 0.3, the final error changes by {row.difference:+.2f} dB "
        f"(95% interval: {row.low:+.2f} to {row.high:+.2f})"
    )
    assert told in result.in_short
    assert "Chance" not in result.in_short
    result.save(tmp_path / "out", report=False)
    print_result(graphlms.load(tmp_path / "out"))
    assert told in capsys.readouterr().out


def test_cells_are_paired_by_run_with_the_other_keys_held(inline, small):
    sweep = {"algorithm.0.step": [0.05, 0.02], "algorithm.0.signals.bits": [8, 3]}
    result = inline.run(small, runs=6, sweep=sweep)
    rows = result.differences
    assert list(zip(rows.cell, rows.against_cell, strict=True)) == [(2, 0), (3, 1), (1, 0), (3, 2)]
    errors = result.runs.pivot(index="run", columns="cell", values="msd_db")
    assert rows.worse.tolist()[:2] == [(errors[a] > errors[b]).sum() for a, b in ((2, 0), (3, 1))]
    assert rows.difference[0] == pytest.approx(np.diff(decibels(powers(errors[[0, 2]]).mean()))[0])


def test_a_difference_that_chance_explains_is_not_claimed(inline, small):
    rules = [{"name": str(bits), "trust": "nobody", "signals": {"bits": bits}} for bits in (9, 10)]
    result = inline.run(small, runs=10, algorithm=rules)
    assert result.differences.low.item() < 0 < result.differences.high.item()
    assert "Chance could explain the gap to the best" in result.in_short


@pytest.mark.parametrize(
    ("measure", "values", "expected"),
    [
        (MSD, [-219] * 97 + [-85] * 3, True),
        (MSD, np.linspace(-26, -22, 200), False),
        (MSE, [1, 1.1, 0.9, 30], True),
        (SHARE, [0.95, 0.96, 0.94, 0.5], True),
        (SHARE, [0.95, 0.96, 0.94, 0.93], False),
    ],
)
def test_which_runs_are_uneven(measure, values, expected):
    assert by_run(measure, np.array(values, float), np.arange(len(values)))["is_uneven"] is expected


@pytest.mark.parametrize(
    "sweep",
    [{}, {"fault.0": [{"kind": "loss", "rate": 1e-5}], "seed": [2, 1, 3]}],
    ids=["run", "sweep"],
)
def test_the_worst_run_is_named_with_the_command_that_repeats_it(inline, sweep, tmp_path, capsys):
    result = inline.run(RARE, first_run=7, sweep=sweep, out=tmp_path / "a folder", report=False)
    median, worst = result.runs.msd_db.median(), result.runs.msd_db.max()
    assert median + 100 < result.algorithms.msd_db.item() < worst
    assert result.algorithms["by_run.worst"].item() == pytest.approx(worst)
    assert f"the median run has {median:.2f} dB, and the worst {worst:.2f} dB" in result.in_short
    if not sweep:
        assert result.plot().axes[0].lines[1].get_ydata()[-1] == pytest.approx(median, abs=3)
    print_result(result)
    _, _, scenario, *words = shlex.split(
        capsys.readouterr().out.partition("worst run: ")[2].splitlines()[0]
    )
    again = inline.run(scenario, set=dict(map(parse_assignment, words[1::2])))
    assert again.runs.msd_db.item() == pytest.approx(worst)


def test_a_search_can_go_by_the_worst_run(inline):
    search = {"measure": "by_run.worst", "goal": "worst", "fault.0.rate": [0.0, 1e-5]}
    find = inline.search(RARE, search=search).summary["algorithms"]["consensus"]
    assert find["found"] == {"fault.0.rate": 1e-5}
    assert f"MSD of the worst run: {find['value']:.2f} dB" in find["sentence"]
    assert "--set first_run=" in find["sentence"]


def test_no_count_is_rounded_to_zero(inline, tmp_path, capsys):
    assert (amount(0.03), amount(0), amount(1234.5678), size(0.25)) == (
        *("0.03", "0", "1,235"),
        "0.25 bytes",
    )
    assert [out_of(part, 20) for part in (0, 0.001, 19.999, 20)] == [
        f"{part} of 20" for part in (0, 0.001, 19.999, 20)
    ]
    result = inline.run(RARE, out=tmp_path / "out")
    lost = f"{result.algorithms['messages.lost'].item():.3g}"
    assert 0 < float(lost) < 0.5
    print_result(result)
    assert capsys.readouterr().out.splitlines()[2].split()[-3] == lost
    assert (tmp_path / "out" / "report.html").read_text().count(f"<td>{lost}</td>") == 2
