"""After Ctrl-C, the results so far are the start of the whole run's."""

import threading

import numpy as np
import pandas as pd
import pytest
from studying import CENTRALIZED, FAULTY, Onlooker, assert_same, split_by_algorithm

from graphlms import InputError, load
from graphlms.analysis.report.comparison import Comparison
from graphlms.analysis.report.page import Table
from graphlms.analysis.report.reports import page_of
from graphlms.study import partial_results as so_far


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_is_start_of(partial, whole, done):
    for name in {"curves", "traffic", "trust", "trace"} & set(whole.tables):
        table = whole.tables[name]
        start = table[table.iteration < table.algorithm.map(done)].reset_index(drop=True)
        pd.testing.assert_frame_equal(partial.tables[name], start, check_dtype=False, obj=name)


def test_they_are_marked_and_scored_on_their_last_iterations(inline):
    late = {"kind": "drift", "by": [0.1, 0, 0], "start": 150}
    scenario = FAULTY | {"fault": [*FAULTY["fault"], late]}
    notes = Onlooker(96).interrupted(scenario, out="out").notes
    assert "To see the results so far: graphlms report out.partial" in notes
    partial, whole = load("out.partial"), inline.run(scenario)
    done = {"auto": 128, "everyone": 128}
    assert partial.summary["partial"] == {"planned": 200, "done": done}
    assert (partial.summary["iterations"], partial.summary["score_from"]) == (128, 96)
    assert_is_start_of(partial, whole, done)
    scored = whole.curves.query("algorithm == 'auto' and 96 <= iteration < 128").msd_db
    expected = 10 * np.log10((10 ** (scored / 10)).mean())
    assert partial.algorithms.msd_db["auto"] == pytest.approx(expected)
    with pytest.warns(UserWarning, match=r"^out: Partial results: of 200 iterations, .* done 128"):
        assert load("out").digest == partial.digest
    assert "Partial results" in page_of(partial).description
    assert_same(Onlooker().run(scenario, out="out", resume=True), whole)


def test_a_comparison_says_what_is_partial_and_what_has_another_truth(inline):
    scenario = FAULTY | {"fault": [], "algorithm": [{"trust": "everyone"}]}
    Onlooker(96).interrupted(scenario, out="out")
    other = inline.run(scenario, iterations=5, data={"problem": "average"}, sweep={"seed": [1, 2]})
    blocks = list(Comparison({"cut": load("out.partial"), "other": other}).page().blocks())
    assert blocks[0].startswith("cut: Partial results: of 200 iterations, the run had done 128")
    assert blocks[1].startswith("The problems differ (graph-filter, average)")
    table = next(
        block for block in blocks if isinstance(block, Table) and block.title == "At the end"
    )
    assert "in partial results, over as many as they state" in table.caption


@pytest.mark.parametrize(
    ("after", "done"), [(64, (96, 0)), (200 + 64, (200, 48)), (200 + 384, (200, 200))]
)
def test_any_list_of_jobs_is_shown_and_resumed(inline, monkeypatch, after, done):
    """The second job takes two steps for each iteration."""
    split_by_algorithm(monkeypatch, slots=2)
    scenario = FAULTY | {"fault": FAULTY["fault"][:1]}
    Onlooker(after).interrupted(scenario, out="out")
    partial, whole = load("out.partial"), inline.run(scenario)
    assert tuple(partial.summary["partial"]["done"].values()) == done
    assert_is_start_of(partial, whole, {"auto": done[0], "everyone": 2 * done[1]})
    is_ranked = "final error is" in " ".join(page_of(partial).section("In short"))
    assert is_ranked == (done != (200, 48))
    onlooker = Onlooker()
    assert_same(onlooker.run(scenario, out="out", resume=True), whole)
    assert onlooker.computed == 2 * (200 + 400) - after
    assert set(whole.summary["faults"][0]["impact"]) == {"auto", "everyone"}


def test_an_interruption_among_the_twins_repeats_none(inline):
    scenario = FAULTY | {"algorithm": [*FAULTY["algorithm"], CENTRALIZED]}
    computed = Onlooker(3 * 200 + 64).interrupted(scenario, out="out").computed
    partial, whole = load("out.partial"), inline.run(scenario)
    assert "impact of any faults was not yet measured" in partial.summary["description"]
    assert partial.digest == whole.digest
    onlooker = Onlooker()
    assert_same(onlooker.run(scenario, out="out", resume=True), whole)
    assert computed + onlooker.computed == 4 * 200


@pytest.mark.parametrize(
    ("after", "done", "words"),
    [
        (64, {"auto": 96, "everyone": 0}, "training part"),
        (264, {"auto": 200, "everyone": 0}, "200 for auto;"),
    ],
)
def test_a_recording_shows_only_algorithms_with_the_same_rows(
    inline, monkeypatch, after, done, words
):
    split_by_algorithm(monkeypatch)
    readings = np.random.default_rng(0).normal(size=(200, 4)).cumsum(axis=0)
    scenario = FAULTY | {"data": {"input": readings, "forecast": 1}, "fault": []}
    Onlooker(after).interrupted(scenario, out="out")
    partial, whole = load("out.partial"), inline.run(scenario)
    assert partial.summary["partial"]["done"] == done
    assert words in partial.summary["description"]
    assert_is_start_of(partial, whole, done)
    ours, theirs = (result.arrays["auto/predictions"] for result in (partial, whole))
    np.testing.assert_array_equal(ours, theirs[: done["auto"]])


def test_a_problem_with_one_optimum(inline):
    scenario = {"graph": FAULTY["graph"], "data": {"problem": "table", "samples": 20}}
    Onlooker(64).interrupted(scenario, iterations=1000, out="out")
    partial, plain = load("out.partial"), inline.run(scenario, iterations=96)
    assert partial.digest == plain.digest
    pd.testing.assert_frame_equal(partial.progress, plain.progress)


def test_with_clocks_and_a_fault_that_is_yet_to_come(inline):
    late = {"kind": "loss", "rate": 0.2, "start_s": 1.5}
    scenario = FAULTY | {
        "clock": {"period": 0.01},
        "fault": [late],
        "report": {"fault_impact": False},
    }
    Onlooker(64).interrupted(scenario, out="out")
    assert_is_start_of(load("out.partial"), inline.run(scenario), {"auto": 96, "everyone": 0})


@pytest.mark.parametrize(("second_key", "done"), [("algorithm.0.step", 3), ("seed", 2)])
def test_a_sweep_gives_its_first_cells_with_as_many_seeds_each(inline, second_key, done):
    sweep = {"runs": [1, 2], second_key: [1, 2] if second_key == "seed" else [0.01, 0.02]}
    scenario = FAULTY | {"fault": [], "iterations": 20, "sweep": sweep}
    Onlooker(3 * 20 + 1).interrupted(scenario, out="out")
    partial = load("out.partial")
    assert partial.summary["description"] == f"Partial results: the first {done} of 4 cells."
    assert partial.sweep.digest.tolist() == inline.run(scenario).sweep.digest.tolist()[: 2 * done]
    assert "sweep-0" in partial.figures


def test_work_that_hangs_does_not_hold_the_interruption_up(monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(so_far, "truncate", lambda *_: release.wait(30))
    monkeypatch.setattr(so_far, "_MOST_SECONDS", 0.05)
    notes = Onlooker(64).interrupted(FAULTY, out="out").notes
    release.set()
    assert "could not be worked out" in notes[-2]
    with pytest.raises(InputError, match=r"out: the run is still going, or .* --resume"):
        load("out")
