"""CSMA/CA gives what ns-3 does, and its ledger, trace and mailboxes tell one story."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

CSMA = {"radio": "802.15.4", "access": "csma"}
LINE = {"kind": "path", "nodes": 3}


def talking(graph, payload=40, period=1.0, **tables):
    return {
        "iterations": 12,
        "runs": 1,
        "graph": graph,
        "data": {"problem": "regression", "filters": 1, "order": payload // 8},
        "algorithm": [{"name": "a", "trust": "everyone"}],
        "clock": {"period": period},
        "links": CSMA,
        "report": {"fault_impact": False},
    } | tables


def facts_of(result):
    return result.summary["algorithms"]["a"]


@pytest.mark.parametrize(
    ("graph", "payload", "links", "delivery", "delay"),
    [
        (LINE, 40, {}, 0.764, 0.0073),
        (LINE, 112, {"retries": 3}, 0.992, 0.0160),
        ({"kind": "complete", "nodes": 10}, 40, {"medium": "broadcast"}, 0.629, 0.0117),
        ({"kind": "complete", "nodes": 10}, 40, {"retries": 3}, 0.656, 0.1178),
        ({"kind": "grid", "nodes": 25}, 80, {"retries": 3}, 0.706, 0.0481),
    ],
)
def test_what_ns3_gives(inline, graph, payload, links, delivery, delay):
    """The figures are of ns-3 3.37, with nodes that start together once a second."""
    facts = facts_of(inline.run(talking(graph, payload, runs=60, links=CSMA | links)))
    assert facts["delivery"] == pytest.approx(delivery, abs=0.025)
    assert facts["delay_s"] == pytest.approx(delay, rel=0.05)


def test_a_lone_sender_backs_off_senses_turns_round_and_sends(inline):
    graph = {"kind": "path", "nodes": 2, "directed": True}
    trace = inline.run(talking(graph, iterations=100, trace={"nodes": [0]})).trace
    units = (trace.arrived_s - trace.sent_s - 128e-6 - 192e-6 - 57 * 32e-6) / 320e-6
    assert set(units.round(6)) == set(range(8))


@pytest.mark.parametrize("medium", ["unicast", "broadcast"])
def test_the_ledger_the_trace_and_the_nodes_agree(inline, medium):
    """The air is overfull, so messages wait in the queues for many slots."""
    nodes, iterations = 8, 60
    scenario = talking({"kind": "complete", "nodes": nodes}, period=0.012, iterations=iterations)
    result = inline.run(
        scenario,
        links=CSMA | {"medium": medium, "queue": 9},
        fault=[{"kind": "loss", "rate": 0.1}, {"kind": "sleep", "rate": 0.1, "period": 10}],
        trace={"nodes": list(range(nodes))},
    )
    facts, trace = facts_of(result), result.trace
    counts, fates = facts["messages"], trace.fate.value_counts()
    for fate in ("collided", "dropped", "unheard", "given_up", "unfinished", "late"):
        assert counts[fate] == fates[fate] > 0, fate
    came = trace.dropna(subset="arrived_s")
    assert facts["delivery"] == pytest.approx(len(came) / (len(trace) + counts["overflowed"]))
    assert facts["delay_s"] == pytest.approx((came.arrived_s - came.sent_s).mean())
    assert counts["sent"] == counts["delivered"] + counts["lost"]


def test_a_node_uses_a_message_in_the_slot_in_which_it_arrives(inline):
    """Consensus, worked again from the trace."""
    nodes, period, iterations = 6, 0.02, 40
    scenario = talking({"kind": "complete", "nodes": nodes}, period=period, iterations=iterations)
    scenario |= {
        "data": {"problem": "average"},
        "algorithm": [{"name": "a", "program": "consensus"}],
    }
    result = inline.run(scenario, trace={"nodes": list(range(nodes))})
    came = result.trace.query(f"arrived_s < {iterations * period}")
    came = came.assign(slot=came.arrived_s // period)
    assert (came.slot > came.iteration + 1).sum() > 20
    newest = came.groupby(["slot", "sender", "receiver"]).iteration.max().reset_index()
    held = result.tables["traced_nodes"].pivot(
        index="iteration", columns="node", values="estimate_0"
    )
    links = result.tables["traced_links"].set_index(["iteration", "sender", "receiver"])
    heard = links.filter(like="message_").iloc[:, 0].dropna()
    assert len(heard) == len(newest)
    for slot, sender, receiver, sent in newest.query("iteration > 0").itertuples(index=False):
        assert heard[slot, sender, receiver] == held.loc[sent - 1, sender]


def two_pairs(inline, folder, gap, own=10):
    """a sends to b over `own` metres, and c, which is `gap` metres beyond b, to d."""
    places = pd.DataFrame({"node": [*"abcd"], "x": np.cumsum([0, own, gap, 2]), "y": 0})
    places.to_csv(folder / "places.csv", index=False)
    graph = {
        "source": nx.DiGraph(["ab", "cd"]),
        "coordinates": folder / "places.csv",
        "directed": True,
    }
    links = CSMA | {"path_loss": {"shadowing": 0, "softness": 0.01}}
    result = inline.run(talking(graph, 112, runs=40, links=links))
    return result.links.set_index("sender").loc["a"], facts_of(result)["delay_s"]


def test_received_powers_decide_also_between_nodes_that_are_not_linked(inline, tmp_path):
    """A radio senses as far as 61 m."""
    far, undisturbed = two_pairs(inline, tmp_path, 500)
    sensed, deferred = two_pairs(inline, tmp_path, 30)
    hidden, _ = two_pairs(inline, tmp_path, 20, own=50)
    assert far.delivered == 12
    assert deferred > 1.3 * undisturbed
    assert sensed.delivered > 11  # where both send at once, the nearer one is captured
    assert hidden.collided == 12


def test_a_radio_pays_for_listening_all_the_time(inline):
    result = inline.run(
        talking(LINE, links=CSMA | {"listen_power": 0.01, "battery": 1.0, "retries": 2})
    )
    facts = facts_of(result)
    sending, receiving = facts["sending_energy_j"] / 0.0522, facts["receiving_energy_j"] / 0.0564
    assert sending == pytest.approx(facts["total_bytes"] * 32e-6)
    assert sending + receiving + facts["listening_energy_j"] / 0.01 == pytest.approx(3 * 12)
    assert result.nodes.drained_j.tolist() == pytest.approx(result.nodes.energy_j.tolist())


def test_it_is_the_default_where_nodes_move(inline):
    moving = {"kind": "waypoints", "nodes": 10, "range": 40}
    result = inline.run(talking(moving, links={"radio": "802.15.4"}))
    assert result.summary["access"] == "csma"
    assert facts_of(result)["messages"]["collided"] > 0


def test_a_broadcast_is_not_acknowledged(inline):
    result = inline.run(talking(LINE, links=CSMA | {"medium": "broadcast", "retries": 3}))
    assert facts_of(result)["messages"]["acks"] == 0
    assert any("links.retries has no effect" in note for note in result.summary["notes"])


def test_a_crash_that_kills_actors_changes_no_bit(everywhere):
    crash = {"kind": "crash", "nodes": [1], "start": 20, "stop": 40}
    result = everywhere(talking({"nodes": 6}, period=0.02, iterations=70, runs=2, fault=[crash]))
    assert facts_of(result)["messages"]["unheard"] > 0
