"""What a run shows while it goes."""

import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console
from studying import FAULTY, Onlooker, split_by_algorithm

from graphlms import InputError, RunError, load
from graphlms.agents.measure import MSD
from graphlms.cli import terminal
from graphlms.network.runtime.progress import Outlook, Standing, Stretch
from graphlms.study import watch
from graphlms.study.watch import Curves, Watch

HOSTILE = "<b>[red]x</b> & {{ y }}"
NAMED = FAULTY | {"fault": [], "algorithm": [{"name": HOSTILE, "step": 0.05}, {"name": "plain"}]}


@pytest.fixture(autouse=True)
def _at_every_stretch(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in ("_SHOW_SECONDS", "_PAGE_SECONDS", "_FIRST_PAGE_SECONDS"):
        monkeypatch.setattr(watch, name, 0)


def stretch(start, errors, **keywords):
    errors = np.array(errors, float)[:, None]
    return Stretch(("a",), start, errors, np.ones(len(errors)), **{"is_earlier": False} | keywords)


@given(st.lists(st.tuples(st.integers(1, 900), st.integers(0, 50)), min_size=1, max_size=6))
def test_bins_hold_the_means_however_the_stretches_fall_and_overlap(steps):
    curves, stop = Curves(1), 0
    for length, again in steps:
        start, stop = max(0, stop - again), stop + length
        curves.add(stretch(start, range(start, stop)))
    ends, (means,) = curves.points()
    assert (ends[-1], len(ends) <= 512) == (stop, True)
    assert means == pytest.approx((np.append(0, ends[:-1]) + ends - 1) / 2)


@pytest.mark.parametrize(
    ("decibels", "standing"),
    [
        (-0.1 * np.arange(200), ("-18.91 dB", "falling 2.00 dB")),
        (0.01 * np.arange(200), ("1.90 dB", "rising 0.20 dB")),
        (np.maximum(-np.arange(200), -20), ("-20.00 dB", "level")),
    ],
)
def test_the_error_and_its_trend(decibels, standing):
    onlooker = Onlooker()
    Watch(onlooker, [200], MSD, None).of_cell(0, {}).measured(stretch(0, 10 ** (decibels / 10)))
    assert onlooker.outlooks[-1].standings == [("a", *standing)]


def test_the_time_left_counts_the_twins_and_not_what_was_resumed(monkeypatch):
    clock, onlooker = [1.0], Onlooker()
    monkeypatch.setattr(watch.time, "monotonic", lambda: clock[0])
    cell = Watch(onlooker, [2 * 1000], MSD, None).of_cell(0, {})
    cell.measured(stretch(0, [1] * 500, is_earlier=True))
    for now, start in ((30, 500), (31, 600), (32, 700)):
        clock[0] = now
        cell.measured(stretch(start, [1] * 100))
    assert [outlook.time_left for outlook in onlooker.outlooks] == [
        *("", "", "About 13 s left", "About 12 s left")
    ]


def test_the_last_outlook_has_every_jobs_algorithms_and_the_summarys_errors(monkeypatch):
    split_by_algorithm(monkeypatch, slots=2)
    onlooker = Onlooker()
    result = onlooker.run(FAULTY, fault=FAULTY["fault"][:1])
    shown = [(name, error) for name, error, _ in onlooker.outlooks[-2].standings]
    assert shown == [(name, f"{db:.2f} dB") for name, db in result.algorithms.msd_db.items()]
    assert onlooker.outlooks[-1].standings == []


def page_of(folder):
    return BeautifulSoup((Path(folder) / "watch.html").read_text(), "html.parser")


def test_the_page_draws_each_algorithm_and_keeps_names_as_text():
    notes = Onlooker(96).interrupted(NAMED, out="out").notes
    assert "To watch in a browser, open out.partial/watch.html" in notes
    page = page_of("out.partial")
    assert page.find(id="state").text == "Stopped."
    assert [row.find_all("td")[1].text for row in page.select("#standings > tr")] == [
        HOSTILE,
        "plain",
    ]
    assert [path["d"].count("L") for path in page.select("svg[role] path")] == [95, 95]
    Onlooker().run(NAMED, out="out", resume=True)
    assert not list(Path().rglob("watch.*"))


def test_a_failure_leaves_only_its_page_and_the_next_run_takes_the_folder():
    with pytest.raises(RunError):
        Onlooker().run(NAMED, algorithm=[{"trust": "nobody", "step": 9}], out=True)
    (left,) = Path("results").iterdir()
    assert {path.name for path in left.iterdir()} == {"fingerprint", "watch.html", "watch.js"}
    with pytest.raises(InputError, match="it has no checkpoint"):
        load(left)
    assert Onlooker().run(NAMED, out=True).folder == left.with_suffix("")
    assert not left.exists()


def test_resuming_passes_over_a_later_folder_with_only_a_page():
    Onlooker(96).interrupted(NAMED, out=True)
    (first,) = Path("results").iterdir()
    with pytest.raises(KeyboardInterrupt):
        Onlooker(1).run(NAMED, out=True, runtime={"checkpoint_seconds": 0})
    assert "nothing to resume" in page_of("results/scenario-2.partial").find(id="advice").text
    shutil.copy(first / "fingerprint", "results/scenario-2.partial")
    again = Onlooker().run(NAMED, out=True, resume=True)
    assert again.folder == first.with_suffix("")


def test_the_page_says_where_the_results_went_if_their_name_was_taken():
    def take(line):
        if line.startswith("To watch"):
            Path("out/mine").mkdir(parents=True)

    onlooker = Onlooker()
    onlooker.note = take
    onlooker.run(NAMED, out="out")
    assert page_of("out.partial").find(id="advice").text.startswith("Its results are in out-2,")


def test_a_sweeps_page_lists_the_finished_cells(inline):
    scenario = NAMED | {"algorithm": [{}], "iterations": 100, "sweep": {"runs": [1, 2, 3]}}
    Onlooker(250).interrupted(scenario, out="out")
    page, errors = page_of("out.partial"), inline.run(scenario).sweep.msd_db
    rows = [[cell.text for cell in row.find_all("td")] for row in page.select("#cells > tr")]
    assert rows == [[f"runs = {at + 1}", "auto", f"{errors[at]:.2f} dB"] for at in (1, 0)]
    assert "with runs = 3" in page.h2.text


@pytest.mark.parametrize("is_terminal", [True, False])
def test_the_terminal_shows_the_outlook(monkeypatch, is_terminal):
    screen = Console(
        file=io.StringIO(), force_terminal=is_terminal, markup=False, highlight=False, width=120
    )
    monkeypatch.setattr(terminal, "console", lambda: screen)
    monkeypatch.setattr(terminal, "_QUIET_SECONDS", 0)
    with terminal.TerminalProgress() as progress:
        progress.show(Outlook([Standing(HOSTILE, "-3.00 dB", "level")], "About 5 s left"))
    for text in (HOSTILE, "-3.00 dB", "level", "About 5 s left"):
        assert text in screen.file.getvalue()
