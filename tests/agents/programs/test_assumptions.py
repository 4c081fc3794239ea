"""A run says which of a program's assumptions it did not meet, and `check` which it will not."""

import pytest

from graphlms import Scenario
from graphlms.agents.catalog import PROGRAMS
from graphlms.analysis.report.reports import headline_html
from graphlms.cli.check import print_check
from graphlms.cli.terminal import print_result

RING = {
    "iterations": 60,
    "graph": {"kind": "ring", "nodes": 5},
    "data": {"problem": "table", "samples": 50, "order": 2},
    "algorithm": [{"program": "extra"}],
    "report": {"fault_impact": False},
}
BROKEN = {
    "drift": ({"clock": {"period": 0.1, "drift": 40e-6}}, "one pace", "5 different periods"),
    "stagger": ({"clock": {"stagger": True}}, "one pace", "first tick at 5 different times"),
    "moving": ({"graph": {"kind": "waypoints", "nodes": 5}}, "links are fixed", "come and go"),
    "cut": (
        {"fault": [{"kind": "partition", "links": [[0, 1]], "stop": 10}], "links": {"retries": 2}},
        "in its round",
        "of 600 messages 20 were lost",
    ),
    "slow": (
        {"clock": {"period": 0.1}, "links": {"latency": 0.15}},
        "in its round",
        "600 came late",
    ),
    "noise": ({"fault": [{"kind": "noise", "stop": 3}]}, "unchanged", "changed them 30 times"),
    "crash": (
        {"fault": [{"kind": "crash", "nodes": [1, 2], "start": 5, "stop": 9}]},
        "no state is wiped",
        "restarted 2 nodes",
    ),
    "bits": (
        {"algorithm": [{"program": "extra", "estimates": {"bits": 6}}]},
        "precision",
        "6 bits",
    ),
    "trust": ({"algorithm": [{"program": "extra", "trust": "distance"}]}, "symmetric", "trust"),
}


@pytest.mark.parametrize(("tables", "assumption", "cause"), BROKEN.values(), ids=BROKEN)
def test_each_is_named_with_its_count(inline, capsys, tables, assumption, cause):
    (sentence,) = [
        s for s in inline.run(RING | tables).algorithms.unmet["extra"] if assumption in s
    ]
    assert cause in sentence
    print_check(Scenario(RING | tables))
    assert assumption in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    "tables",
    [
        {},
        {"links": {"radio": "802.15.4", "jitter": 0.01}},
        {"clock": {"period": 0.1}},
        {"fault": [{"kind": "duplicate"}, {"kind": "loss", "rate": 0.0}]},
        {"fault": [{"kind": "loss", "rate": 0.1}], "algorithm": [{"program": "admm"}]},
    ],
    ids=str,
)
def test_a_run_that_meets_them_all_says_nothing(inline, capsys, tables):
    assert inline.run(RING | tables).algorithms.unmet.item() == []
    print_check(Scenario(RING | tables))
    assert "assumes" not in capsys.readouterr().out


def test_a_loss_that_resends_make_good_is_none(inline):
    lossy = RING | {"fault": [{"kind": "loss", "rate": 0.05}], "links": {"retries": 8}}
    result = inline.run(lossy)
    assert result.algorithms["messages.lost"].item() > 0
    assert result.algorithms.unmet.item() == []


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize(
    "fault",
    [
        {"kind": "loss", "rate": 0.3, "stop": 20},
        {"kind": "crash", "nodes": [1], "start": 5, "stop": 20},
    ],
    ids=lambda fault: fault["kind"],
)
def test_a_program_complains_exactly_if_the_fault_spoils_its_average(inline, program, fault):
    averaging = RING | {"iterations": 600, "data": {"problem": "average"}}
    (row,) = inline.run(averaging, algorithm=[{"program": program}], fault=[fault]).algorithms.iloc
    assert bool(row.unmet) == (row.msd_db > -100)


def test_plain_mixing_relies_on_the_sum_only_where_it_averages(inline):
    lossy = RING | {
        "fault": [{"kind": "loss", "rate": 0.1}],
        "algorithm": [{"program": "consensus"}],
    }
    assert not inline.run(lossy).algorithms.unmet.item()
    assert inline.run(lossy, data={"problem": "average"}).algorithms.unmet.item()


@pytest.mark.parametrize("sweep", [{}, {"seed": [1, 2]}, {"clock.drift": [1e-5, 1e-4]}])
def test_they_stand_wherever_the_final_error_does(inline, tmp_path, capsys, sweep):
    result = inline.run(RING | BROKEN["drift"][0], sweep=sweep)
    result.save(tmp_path / "out", report=False)
    print_result(result)
    assert "one pace" in capsys.readouterr().out
    assert "one pace" in headline_html(result)
    assert not sweep or result.sweep.unmet.str.contains("one pace").all()
