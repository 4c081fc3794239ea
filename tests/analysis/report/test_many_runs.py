"""Reports on sweeps, and comparisons of folders."""

import re

import numpy as np
import pandas as pd
import pytest
from pages import BASE, drawn, stored_without_report, svg_of, svg_texts, tables

import graphlms
from graphlms.analysis.report.reports import page_of, report_on
from graphlms.analysis.results.entries import entries_of, pareto_front

pytestmark = pytest.mark.filterwarnings("error")


def test_a_sweep_shows_each_cell_and_marks_the_diverged(swept):
    page = page_of(swept)
    heat = drawn(page, "heat-map").axes[0]
    errors = swept.sweep.query("algorithm == 'proposed'").msd_db.to_numpy().reshape(3, 2).T
    np.testing.assert_array_equal(heat.images[0].get_array().filled(np.nan), errors)
    assert heat.lines[0].get_xydata().tolist() == [[2, 0], [2, 1]]
    over_step = drawn(page, "sweep-0").axes[0].lines[0]
    np.testing.assert_array_equal(over_step.get_xydata().T, [[0.02, 0.05, 9], errors[0]])
    assert [row["Cell"] for row in tables(page, "Diverged cells")[0]] == ["4", "4", "5", "5"]
    assert len(tables(page, "All cells")[0]) == 8
    assert "diverged" in svg_texts(svg_of(page, "sweep-0"))


def test_the_front_is_what_nothing_beats(swept):
    done = swept.sweep.dropna(subset="msd_db")
    points = set(zip(done.total_bytes, done.msd_db, strict=True))
    unbeaten = {p for p in points if not any(q != p and all(np.less_equal(q, p)) for q in points)}
    front = pareto_front(entries_of(swept))
    assert {(entry.value("total_bytes"), entry.error) for entry in front} == unbeaten
    assert 1 < len(unbeaten) < len(points)


def test_a_sweep_in_which_every_cell_diverges(inline):
    page = page_of(inline.run(BASE, sweep={"algorithm.*.step": [8.0, 9.0]}))
    assert len(tables(page, "Diverged cells")[0]) == 4
    assert not list(page.plots())


def test_a_run_and_a_sweep_are_compared_in_a_new_folder(faulty, swept, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "results/comparison").mkdir(parents=True)
    (tmp_path / "results/comparison/mine").touch()
    page = report_on([faulty.folder, stored_without_report(swept, tmp_path / "swept")])
    assert str(page) == "results/comparison-2/report.html"
    table = pd.read_csv(page.with_name("comparison.csv"))
    assert table.folder.value_counts().to_dict() == {"swept": 8, "faulty": 2}
    assert table.msd_db[0] == faulty.summary["algorithms"]["proposed"]["msd_db"]
    assert re.search(r">links.retries</td><td[^>]*>1</td><td[^>]*>0<", page.read_text())


def test_what_cannot_be_compared_is_refused(faulty, recorded, tmp_path):
    other = stored_without_report(recorded, tmp_path / "recorded")
    for folders, out, cause in [
        ([faulty.folder, other], tmp_path / "new", "faulty and recorded cannot be compared"),
        ([other, other], tmp_path / "new", "given twice"),
        ([other, tmp_path], tmp_path / "new", "not a results folder"),
        ([other], faulty.folder, "is there already"),
    ]:
        with pytest.raises(graphlms.InputError, match=cause) as refusal:
            report_on(folders, out)
        assert "cannot be drawn" not in str(refusal.value)
    assert list(tmp_path.iterdir()) == [other]
