"""What `check` foresees of a run with clocks is what the run then does."""

import re

import networkx as nx
import pytest

from graphlms import Scenario
from graphlms.cli.check import print_check
from graphlms.scenarios.setup import prepare
from graphlms.scenarios.sizing import Sizing
from graphlms.study.dry_run import DryRun

STAR = {
    "iterations": 300,
    "runs": 2,
    "graph": {"kind": "path", "nodes": 3},
    "data": {"problem": "regression", "filters": [[0.5, 0.4, 0.9]]},
    "algorithm": [{"trust": "everyone"}],
}


@pytest.fixture
def checked(capsys):
    def check(**tables):
        print_check(Scenario(STAR | tables))
        return capsys.readouterr().out

    return check


def test_the_length_of_a_run_and_the_first_death(inline):
    links = {"radio": "802.15.4", "access": "ideal"}
    tables = STAR | {"clock": {"compute": [0.01, 0.05]}, "links": links}
    whole = inline.run(tables).algorithms.seconds.item()
    assert DryRun(prepare(Scenario(tables)).job, 0).seconds == pytest.approx(whole)
    tables["links"]["battery"] = 0.06
    death = inline.run(tables).algorithms.first_death_s.item()
    lifetimes = DryRun(prepare(Scenario(tables)).job, 0).lifetimes
    assert lifetimes.min() == pytest.approx(death, rel=0.02)


def test_free_nodes_send_as_often_as_they_step(inline):
    algorithm = [{"trust": "everyone", "estimates": {"every": 3}}]
    tables = STAR | {"clock": {"period": [0.1, 0.3], "stagger": True}, "algorithm": algorithm}
    (traffic,) = Sizing(prepare(Scenario(tables)).job).traffic()
    facts = inline.run(tables).summary["algorithms"]["everyone"]
    assert traffic.is_exact
    assert traffic.messages == facts["messages"]["sent"]
    assert traffic.payload_bytes == facts["payload_bytes"]


def test_a_radio_that_cannot_keep_up_is_named(checked):
    """A message takes 0.08 s, and the middle node has two."""
    said = checked(clock={"period": 0.1}, links={"rate": 2400})
    assert "the radio of node '1' cannot keep up" in said
    assert "≤ 1,200" in said
    assert "Warning" not in checked(clock={"period": 0.2}, links={"rate": 2400})


def test_a_short_timeout_and_a_short_queue_are_named(checked):
    assert "after the timeout of 10 ms" in checked(clock={"timeout": 0.01}, links={"latency": 1.0})
    assert "the queue of node '1' overflows" in checked(links={"rate": 1e5, "queue": 0})


def test_a_run_that_outlasts_its_trace(checked, inline, tmp_path):
    (tmp_path / "met.txt").write_text("20 a b\n40 b c\n60 a b\n")
    graph = {"trace": str(tmp_path / "met.txt")}
    assert "from 60 s on no link is left" in checked(graph=graph, iterations=4)
    assert "Note" not in checked(graph=graph, iterations=3)
    assert (
        "outlasts" in inline.run(STAR | {"graph": graph}, iterations=4).algorithms.time_note.item()
    )


@pytest.mark.parametrize(
    ("links", "said"),
    [
        ({}, "4 time slots of 1.952 ms, and the shortest period that it can carry is 7.81 ms"),
        ({"medium": "broadcast"}, "near node '1', the busiest, add up to 0.0394 s a second"),
        ({"access": "csma"}, "the shortest period that it can carry is 5.25 ms"),
    ],
)
def test_how_full_the_air_is(checked, links, said):
    """A frame of 24 + 17 bytes takes 1.312 ms, and the middle node senses four, or three."""
    text = checked(links={"radio": "802.15.4"} | links, clock={"period": 0.1})
    assert said in " ".join(text.split())


def test_the_air_is_as_full_as_what_is_offered_to_it(checked):
    """Waiting for a slot fills no air, and a frame that is given up would have."""
    assert "add up to 0.672 s a second." in " ".join(checked(links={"radio": "802.15.4"}).split())
    links = {"radio": "802.15.4", "access": "csma", "frame_bytes": 1}
    text = " ".join(checked(links=links, clock={"period": 0.02}).split())
    assert f"the air is {4 * 24 * 18 * 32e-6 / 0.02:.1%} full" in text


def test_a_schedule_that_carries_its_load_is_not_called_overfull(checked):
    """In one slot, several of the hub's neighbours send outwards, each to a leaf of its own."""
    legs = [(0, leg) for leg in range(1, 7)]
    graph = nx.Graph(legs + [(leg, 10 * leg + leaf) for _, leg in legs for leaf in range(6)])
    text = " ".join(checked(graph=graph, links={"radio": "802.15.4"}).split())
    slots = int(re.search(r"has (\d+) time slots of 1.952 ms", text)[1])
    sensed = (6 + 6 * 7) * 1.312 / (slots * 1.952)
    assert f"node '0', the busiest, add up to {sensed:.3g} s a second, since some share" in text
    assert "full" not in text
