"""watch.html, left open in a browser while a run ends in each of its ways."""

import signal
import time

import pytest
from pages import BASE
from playwright.sync_api import expect
from processes import Running, wait_for, write

from graphlms import Emulator, RunError
from graphlms.analysis.report import reports
from graphlms.network.runtime.progress import Progress
from graphlms.study import watch

pytestmark = pytest.mark.ray


@pytest.fixture
def tab(browser, monkeypatch):
    monkeypatch.setattr(watch, "_FIRST_PAGE_SECONDS", 0)
    context, errors = browser.new_context(offline=True), []
    page = context.new_page()
    page.clock.set_system_time(time.time() + 60)  # a clock that is ahead; it also saves waiting
    page.on("pageerror", errors.append)
    yield page
    context.close()
    assert not errors


def says(tab, state, *texts):
    expect(tab.locator("#state")).to_contain_text(state, timeout=20_000)
    for text in texts:
        assert text in tab.inner_text("#status")


def watched(tab, out, *, actors=None, **arguments):
    """Runs BASE, and opens the page as soon as it is announced."""

    def note(line):
        if line.startswith("To watch"):
            tab.goto((out.with_suffix(".partial") / "watch.html").as_uri())
            says(tab, "Running.")

    progress = Progress()
    progress.note = note
    with Emulator(inline=not actors, actors=actors, progress=progress) as emulator:
        emulator.run(BASE, out=out, **arguments)


def test_an_interrupted_report_and_then_success(tab, tmp_path, monkeypatch):
    def interrupt(result, folder):
        says(tab, "Writing the report.")
        tab.wait_for_timeout(4500)  # a run that is only busy must not pass for killed
        assert tab.inner_text("#state") == "Writing the report."
        raise KeyboardInterrupt

    monkeypatch.setattr(reports, "write_report", interrupt)
    with pytest.raises(KeyboardInterrupt):
        watched(tab, tmp_path / "my #1")
    says(tab, "Stopped.", "Ctrl-C", "All iterations are done", "--resume")

    monkeypatch.setattr(reports, "write_report", lambda _, to: (to / "report.html").write_text("!"))
    watched(tab, tmp_path / "my #1", resume=True)
    says(tab, "Finished.")
    tab.get_by_role("link", name="the report").click()
    assert tab.inner_text("body") == "!"


def test_a_failed_report_leaves_the_numbers(tab, tmp_path, monkeypatch):
    monkeypatch.setattr(reports, "write_report", lambda *_: {}["<b>x</b>"])
    with pytest.raises(KeyError):
        watched(tab, tmp_path / "out")
    says(tab, "Failed.", "KeyError: '<b>x</b>'", f"graphlms report {tmp_path / 'out'}")


@pytest.mark.parametrize("actors", [None, 2])
def test_a_failure_says_why_and_a_success_does_not_look_like_it(tab, tmp_path, request, actors):
    if actors:
        request.getfixturevalue("private_ray")
    rash = [{"name": "rash", "trust": "nobody", "step": 9}]
    with pytest.raises(RunError):
        watched(tab, tmp_path / "out", actors=actors, algorithm=rash)
    says(tab, "Failed.", "algorithm 'rash' diverged", "nothing to resume")
    assert tab.is_hidden("#results")
    watched(tab, tmp_path / "out", actors=actors, report=False)
    says(tab, "Finished.", "Open the folder of results.")


def test_a_run_that_is_killed_resumed_and_stopped(tab, tmp_path):
    endless = BASE | {"iterations": 500_000, "runtime": {"checkpoint_seconds": 0.3}}
    scenario, page = write(tmp_path, endless), tmp_path / "out.partial/watch.html"
    with Running(scenario, tmp_path / "out", "--actors", 2) as running:
        wait_for(page.exists)
        tab.goto(page.as_uri())
        says(tab, "Running.")
        running.driver.kill()
        running.ending()
    says(tab, "Killed or suspended.", "SIGKILL", "--resume")

    with Running(scenario, tmp_path / "out", "--inline", "--resume") as running:
        says(tab, "Running.")
        running.driver.send_signal(signal.SIGINT)
        running.ending()
    says(tab, "Stopped.", "--resume", "graphlms report")
