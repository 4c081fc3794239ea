"""What results and reports say of time."""

import pytest
from pages import drawn, tables

from graphlms.analysis.report.comparison import Comparison
from graphlms.analysis.report.reports import page_of

PATH = {
    "iterations": 40,
    "runs": 2,
    "graph": {"kind": "path", "nodes": 4},
    "data": {"problem": "regression", "filters": [[0.5, 0.4, 0.9]]},
    "algorithm": [{"trust": "everyone", "step": 0.2}],
    "clock": {"compute": {"default": 0.1, "3": 0.5}},
    "report": {"target": -6},
}
BOTH = [
    {"name": m, "trust": "everyone", "step": 0.2, "clock": {"mode": m}} for m in ("wait", "free")
]


@pytest.fixture(scope="module")
def raced(inline):
    fault = {"kind": "loss", "rate": 0.01, "start_s": 1, "stop_s": 2}
    return inline.run(
        PATH, algorithm=BOTH, fault=[fault], trace={"nodes": [2]}, links={"latency": 0.01}
    )


def test_the_report_leads_with_seconds(raced):
    page = page_of(raced)
    assert page.sections["In short"][0].startswith(
        "To reach an error of -6.00 dB and stay there takes 1 s with “free”"
    )
    assert "not those of one time" in page.sections["In short"][1]
    assert list(raced.figures)[:2] == ["error-seconds", "error"]
    assert "does not show which is quicker" in raced.figures["error"]
    ends = [curve.get_xdata()[-1] for curve in drawn(page, "error-seconds").axes[0].lines[:2]]
    assert ends == pytest.approx(raced.algorithms.seconds.tolist())
    costs = tables(page, "Result")[0]
    assert [row["Iterations"].split()[1] for row in costs] == ["rounds", "slots"]


def test_a_fault_in_seconds_is_shaded_only_over_seconds(raced):
    page = page_of(raced)
    assert raced.summary["faults"][0]["periods"] == {"wait": [2, 4], "free": [10, 20]}
    assert not drawn(page, "error").axes[0].patches
    (shade,) = drawn(page, "error-seconds").axes[0].patches
    assert (shade.get_x(), shade.get_width()) == (1, 1)
    assert tables(page, "Faults")[0][0].items() >= {"Start": "1 s", "Stop": "2 s"}.items()


def test_an_algorithm_that_escapes_a_fault_is_named(inline):
    result = inline.run(PATH, algorithm=BOTH, fault=[{"kind": "loss", "rate": 0.5, "start_s": 10}])
    assert "With “free”, the run ends before fault 0" in page_of(result).sections["In short"][-1]
    assert (result.faults.fired > 0).tolist() == [True, False]


def test_only_the_straggler_is_blamed(inline):
    page = page_of(inline.run(PATH))
    (spent,), blamed = tables(page, "Time")
    assert (spent["A round"], spent["Computing"]) == ("500 ms", "40.0%")
    assert [(row["Node"], row["Listeners waited"]) for row in blamed] == [("3", "16 s")]


def test_an_overflowing_queue_shows(inline):
    result = inline.run(PATH, clock={"period": 0.1}, links={"rate": 2400, "queue": 3})
    page, overflowed = page_of(result), f"{result.algorithms['messages.overflowed'].item():.0f}"
    assert tables(page, "Time")[1][0].items() >= {"Longest queue": "3", "At node": "1"}.items()
    assert tables(page, "Messages and bytes")[0][0]["Overflowed"] == overflowed != "0"
    assert "queues" in result.figures


def test_a_death_in_some_runs_says_so(inline):
    """Only the smaller of the batteries that a seed may draw run out."""
    links = {"battery": [3.0, 8.0], "idle_power": 1.0}
    sweep = inline.run(PATH, clock={"period": 0.1}, links=links, sweep={"seed": [*range(8)]})
    dying = sweep.sweep.dropna(subset="first_death_s")
    assert 0 < len(dying) < 8
    assert sweep.means.first_death_s.item() == pytest.approx(dying.first_death_s.mean())
    row = tables(page_of(sweep), "All cells")[0][0]
    assert row["First death"].endswith(f"in {2 * len(dying)} of 16 runs")


def test_slots_in_which_nothing_steps_are_no_steady_state(inline):
    result = inline.run(PATH, clock={"period": 1.0, "slot": 0.01})
    assert result.summary["algorithms"]["everyone"]["settled"] is False


def test_sweeps_and_comparisons_have_seconds(inline):
    sweep = inline.run(PATH, sweep={"clock.mode": ["wait", "free"]})
    assert sweep.sweep.seconds.tolist() == [20, 4]
    assert sweep.curves.groupby("cell").seconds.max().tolist() == [20, 4]
    assert sweep.sweep.seconds_to_target.is_monotonic_decreasing
    assert "error-seconds" in sweep.figures
    comparison = Comparison({"timed": sweep, "plain": inline.run(PATH, clock={})})
    assert comparison.table().seconds.tolist()[:2] == [20, 4]
    assert "from 4 s to 20 s" in comparison.page().sections["In short"][1]
    assert drawn(comparison.page(), "error-seconds").axes[0].lines


def test_a_traced_message_runs_from_its_sending_to_its_arrival(raced):
    lines = drawn(page_of(raced), "messages").axes[0].lines
    assert lines[0].get_xdata() == pytest.approx([0.1, 0.11])
