"""Frames, and time slots in which no transmission disturbs another."""

import re
import tomllib
from itertools import combinations
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from graphlms import InputError

RADIO = {"radio": "802.15.4"}
BYTE = 32e-6


def talking(order=3, **tables):
    """Each node sends each neighbour 8 × `order` bytes in a step."""
    data = {"problem": "regression", "filters": 1, "order": order}
    quiet = {"fault_impact": False}
    return {"data": data, "algorithm": [{"trust": "everyone"}], "report": quiet, "runs": 1} | tables


def facts_of(result):
    return next(iter(result.summary["algorithms"].values()))


def graph_of(result):
    return nx.Graph(zip(result.links.sender, result.links.receiver, strict=True))


@pytest.mark.parametrize("medium", ["unicast", "broadcast"])
@pytest.mark.parametrize(
    "clock", [{"compute": [0.0, 0.02]}, {"period": [0.02, 0.05], "stagger": True, "slot": 0.02}]
)
def test_no_two_transmissions_disturb_each_other(inline, medium, clock):
    nodes = 24
    result = inline.run(
        talking(iterations=8, graph={"nodes": nodes}, clock=clock),
        links=RADIO | {"medium": medium},
        trace={"nodes": list(range(nodes))},
    )
    graph, trace, together = graph_of(result), result.trace.sort_values("arrived_s"), 0
    assert len(trace) > 300
    frames = list(zip(trace.arrived_s, trace.sender, trace.receiver, strict=True))
    for at, (end, sender, receiver) in enumerate(frames):
        for later, other, its_receiver in frames[at + 1 :]:
            if later - end > (24 + 17) * BYTE:
                break
            if (medium, sender) == ("broadcast", other):
                assert later == end
                continue
            together += 1
            assert len({sender, receiver, other, its_receiver}) == 4
            assert not graph.has_edge(other, receiver)
            assert not graph.has_edge(sender, its_receiver)
    assert together > 20


def test_a_schedule_has_no_more_slots_than_networkx_finds(inline):
    links, nodes = (
        inline.run(talking(iterations=1), links=RADIO | {"medium": medium})
        for medium in ("unicast", "broadcast")
    )
    graph = graph_of(links)
    conflicts = nx.Graph(
        ((a, b), (c, d))
        for (a, b), (c, d) in combinations(graph.to_directed().edges, 2)
        if len({a, b, c, d}) < 4 or graph.has_edge(c, b) or graph.has_edge(a, d)
    )
    for result, rivals in ((links, conflicts), (nodes, nx.power(graph, 2))):
        colors = nx.greedy_color(rivals, "smallest_last")
        assert facts_of(result)["timeslots"] <= max(colors.values()) + 1


def test_with_path_loss_a_schedule_keeps_apart_nodes_that_are_not_linked(inline):
    line = {"kind": "grid", "nodes": 9, "columns": 9}
    slots = [
        facts_of(inline.run(talking(iterations=1, graph=line), links=links))["timeslots"]
        for links in (RADIO, RADIO | {"path_loss": {"shadowing": 0}, "meters_per_unit": 10})
    ]
    assert slots == [4, 16]


@pytest.mark.parametrize("access", ["ideal", "schedule", "csma"])
@pytest.mark.parametrize(("retries", "expected"), [(0, 0.95**70), (1, (1 - 0.05**2) ** 70)])
def test_a_message_of_70_frames_needs_them_all(inline, access, retries, expected):
    result = inline.run(
        talking(
            70, iterations=200, runs=30, graph={"kind": "path", "nodes": 2, "directed": not retries}
        ),
        links=RADIO | {"access": access, "frame_bytes": 8, "retries": retries},
        clock={"period": 2.0, "compute": {"0": 0.0, "1": 1.0}},
        fault=[{"kind": "loss", "rate": 0.05}],
    )
    facts = facts_of(result)
    counts, offered = facts["messages"], 200 * len(result.links)
    assert facts["delivery"] == pytest.approx(expected, abs=3 * np.sqrt(expected / 6000))
    assert counts["transmissions"] == pytest.approx(70 * offered + counts["resends"])
    assert counts["resends"] == pytest.approx(retries * 70 * offered * (1 - 0.95**2), rel=0.02)
    assert counts["sent"] == pytest.approx(offered + counts["resends"])
    assert facts["resent_bytes"] == pytest.approx(8 * counts["resends"])


def test_the_estimates_follow_what_the_ledger_says_arrived(inline):
    """A receiver that never gets a whole message learns as if it were alone."""
    scenario = talking(70, iterations=30, graph={"kind": "path", "nodes": 2})
    links = RADIO | {"frame_bytes": 8}
    lossy = inline.run(scenario, links=links, fault=[{"kind": "loss", "rate": 0.3}])
    alone = inline.run(scenario, links=links, fault=[{"kind": "loss", "rate": 1.0}])
    assert facts_of(lossy)["delivery"] == 0
    assert (lossy.estimates("everyone") == alone.estimates("everyone")).all()


def test_the_case_that_the_manual_works_by_hand(inline):
    page = (Path(__file__).parents[4] / "docs" / "radios.md").read_text()
    scenario = re.search(r"## A case worked by hand.*?```toml\n(.*?)```", page, re.DOTALL)[1]
    facts = facts_of(inline.run(tomllib.loads(scenario)))
    assert (facts["timeslots"], facts["timeslot_s"]) == (2, pytest.approx(5.44e-3))
    assert [facts["messages"][key] for key in ("transmissions", "resends", "acks")] == [8, 4, 4]
    assert (facts["delivery"], facts["delay_s"]) == (0.5, pytest.approx(29.152e-3))
    assert facts["total_bytes"] == 820
    expected = {
        "sending_energy_j": 0.0522 * 26.24e-3,
        "receiving_energy_j": 0.0564 * 27.648e-3,
        "listening_energy_j": 0.0564 * 28.16e-3,
        "sleep_energy_j": 60e-6 * 26.752e-3,
        "compute_energy_j": 0,
    }
    assert {key: facts[key] for key in expected} == pytest.approx(expected)
    assert facts["energy_j"] == pytest.approx(sum(expected.values()))


def test_computing_draws_its_own_power(inline):
    clock = {"period": 0.1, "compute": 0.02, "compute_power": 0.5}
    facts = facts_of(inline.run(talking(iterations=10, graph={"nodes": 6}, clock=clock)))
    assert facts["compute_energy_j"] == pytest.approx(6 * 10 * 0.02 * 0.5)


def test_a_trace_of_deliveries_goes_at_the_radios_pace(inline, tmp_path):
    rows = [f"{time},{a},{1 - a},0.9" for time in (0, 60, 120) for a in (0, 1)]
    (tmp_path / "links.csv").write_text("\n".join(["time,source,target,delivery", *rows]))
    scenario = talking(iterations=10, graph={"trace": tmp_path / "links.csv"})
    assert facts_of(inline.run(scenario))["seconds"] == 600
    assert facts_of(inline.run(scenario, links=RADIO))["seconds"] < 0.1


def test_a_default_period_is_one_that_the_schedule_carries(inline):
    result = inline.run(talking(5, iterations=40, clock={"mode": "free"}, links=RADIO))
    assert facts_of(result)["delivery"] == 1
    assert result.curves.backlog.max() < len(result.links) / 10
    assert any("which the air can carry" in note for note in result.summary["notes"])


@pytest.mark.parametrize(
    ("tables", "said"),
    [
        ({"links": {"access": "schedule"}}, "needs a `radio` or a `rate`"),
        ({"links": RADIO | {"timeslot": 0.001}}, "the largest frame needs 0.001952 s"),
        ({"links": RADIO | {"access": "csma", "window": 0.01}}, "not both"),
        ({"links": RADIO | {"access": "csma"}, "clock": {"mode": "wait"}}, "needs free clocks"),
    ],
)
def test_refusals(inline, tables, said):
    with pytest.raises(InputError, match=re.escape(said)):
        inline.run(talking(iterations=1, **tables))
