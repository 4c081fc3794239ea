"""Buffers and rounds that a scenario leaves open are those that the engine needs."""

import numpy as np
import pytest

from graphlms import Scenario
from graphlms.cli.check import print_check

FILTER = {"iterations": 500, "graph": {"nodes": 10}, "report": {"fault_impact": False}}
FILTER |= {"algorithm": [{"trust": "oracle", "step": 0.05}]}
RING = {"graph": {"kind": "ring", "nodes": 8}, "report": {"fault_impact": False}}
TABLE = {"problem": "table", "samples": 200, "order": 3}


def facts_of(result):
    return next(iter(result.summary["algorithms"].values()))


@pytest.mark.parametrize(
    ("tables", "buffer"),
    [
        ({"clock": {"period": 0.01}, "links": {"latency": 0.019}}, 1),
        ({"clock": {"period": 0.01}, "links": {"latency": 0.02}}, 2),
        ({"clock": {"period": 0.01}, "links": {"latency": 0.021}}, 2),
        ({"clock": {"period": 0.1}, "links": {"latency": 0.3}}, 3),
        ({"clock": {"compute": 0.01, "mode": "free"}}, 1),
        ({"clock": {"period": 0.02, "slot": 0.01}, "fault": [{"kind": "delay", "rounds": 4}]}, 2),
        ({"clock": {"compute": 0.01, "timeout": 0.01}, "links": {"latency": 0.01}}, 0),
        ({"clock": {"compute": 0.01, "timeout": 0.01}, "links": {"latency": 0.05}}, 2),
    ],
    ids=str,
)
def test_the_default_buffer_is_the_shortest_that_no_signal_misses(inline, tables, buffer):
    def error(steps):
        result = inline.run(FILTER | tables, set={"algorithm.0.signal_buffer": steps})
        said = any("always miss the signal_buffer" in note for note in result.summary["notes"])
        return facts_of(result)["msd_db"], said

    assert error(None) == error(buffer) == (pytest.approx(-16, abs=3), False)
    if buffer:
        assert error(buffer - 1) == (pytest.approx(-2, abs=2), True)


def test_the_default_buffer_covers_a_queue_that_fills(inline):
    """A node has two messages of 10 ms for each period of 19 ms."""
    tables = {"clock": {"period": 0.019}, "links": {"rate": 32e3, "queue": 4}}
    assert facts_of(inline.run(FILTER | RING | tables))["msd_db"] < -10


def test_a_run_that_stops_keeps_the_buffer_of_the_whole(inline):
    delayed = FILTER | {"iterations": 5000, "fault": [{"kind": "delay", "rounds": 100}]}
    result = inline.run(delayed, stop={"target": -10}, set={"fault.0.ports": ["signals"]})
    assert result.summary["stop"]["met"]
    assert facts_of(result)["msd_db"] < -10


def test_a_run_that_ends_before_its_first_signals_says_so(inline):
    result = inline.run(FILTER, iterations=100, fault=[{"kind": "delay", "rounds": 60}])
    assert "nothing is learnt in a run of 100" in result.summary["notes"][-1]
    assert facts_of(result)["settled"] is False


@pytest.mark.parametrize("sparing", [{"change": 1e9, "refresh": 1000}, {"to": "random"}])
def test_a_message_that_is_held_back_costs_the_timeout(inline, sparing):
    result = inline.run(
        graph={"kind": "complete", "nodes": 5},
        iterations=50,
        data={"problem": "average"},
        algorithm=[{"program": "consensus", "estimates": sparing}],
        clock={"compute": 0.001, "timeout": 1.0},
    )
    assert facts_of(result)["seconds"] == pytest.approx(50, abs=1.1)


@pytest.mark.parametrize(("program", "exchanges"), [("extra", 1), ("gradient-tracking", 2)])
def test_a_default_round_is_the_longest_that_one_can_take(inline, program, exchanges):
    """24 bytes take 24 ms, and each node has two neighbours."""
    result = inline.run(
        RING,
        iterations=20,
        data=TABLE,
        algorithm=[{"program": program}],
        clock={"compute": {"default": 0.001, "3": 0.005}},
        links={"rate": 8000, "latency": 0.003, "jitter": 0.002},
        fault=[{"kind": "loss", "rate": 0.1}],
    )
    length = 0.005 + exchanges * (2 * 0.024 + 0.003 + 0.002)
    assert np.diff(result.curves.seconds, prepend=0) == pytest.approx([length] * 20)
    assert facts_of(result)["messages"]["late"] == 0


LOSS_ON_X = RING | {
    "iterations": 400,
    "data": TABLE,
    "algorithm": [{"program": "gradient-tracking"}],
    "fault": [{"kind": "loss", "rate": 0.1, "ports": ["x"]}],
}


def test_a_lost_message_makes_no_other_late(inline):
    timed = inline.run(LOSS_ON_X, links={"radio": "802.15.4"})
    assert (
        timed.estimates("gradient-tracking") == inline.run(LOSS_ON_X).estimates("gradient-tracking")
    ).all()
    assert facts_of(timed)["msd_db"] < -150


def test_check_tells_a_timeout_that_spreads_from_one_that_is_short(capsys):
    print_check(Scenario(LOSS_ON_X, links={"jitter": 0.01}, clock={"timeout": 10.0}))
    assert "A longer timeout does not help" in " ".join(capsys.readouterr().out.split())
    print_check(Scenario(LOSS_ON_X, fault=[], links={"latency": 0.5}, clock={"timeout": 0.1}))
    assert "Raise clock.timeout to 500 ms" in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize(("window", "share"), [({}, 1), ({"window": 0.01}, 1 / 2)])
def test_a_radio_sends_no_longer_than_the_run_lasts(inline, window, share):
    result = inline.run(
        graph={"kind": "path", "nodes": 2},
        iterations=20,
        data={"problem": "average"},
        clock={"period": 0.01},
        links={"rate": 1000} | window,
    )
    assert result.nodes.sending_s.tolist() == pytest.approx([0.2 * share] * 2)
