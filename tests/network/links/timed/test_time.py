"""What docs/time.md says of clocks, radios, queues, batteries and measured links."""

import numpy as np
import pytest

from graphlms import Emulator, InputError, Scenario
from graphlms.network.runtime.progress import Progress
from graphlms.scenarios.setup import prepare

PAIR = {"graph": {"kind": "path", "nodes": 2}, "data": {"problem": "average", "values": [0, 1]}}
CONSENSUS = [{"program": "consensus"}]


@pytest.fixture
def regression(small):
    data = {"problem": "regression", "filters": 1}
    return small | {"data": data, "algorithm": [{"trust": "everyone", "step": 0.02}]}


def facts_of(result):
    return next(iter(result.summary["algorithms"].values()))


def test_the_case_worked_by_hand(inline):
    """That of docs/time.md."""
    result = inline.run(
        iterations=2,
        graph={"kind": "path", "nodes": 3},
        algorithm=[{"trust": "everyone"}],
        clock={"compute": {"default": 0.002, "2": 0.010}},
        links={"rate": 100e3, "header_bytes": 10, "latency": 0.003},
        trace={"nodes": [1]},
    )
    assert (1000 * result.curves.seconds).tolist() == pytest.approx([17, 31])
    first = result.trace.query("iteration == 0").set_index(["sender", "receiver"]).sort_index()
    assert (1000 * first.arrived_s).tolist() == pytest.approx([9, 9, 13, 17])
    assert (1000 * first.sent_s).tolist() == pytest.approx([2, 2, 2, 10])
    assert facts_of(result)["seconds"] == pytest.approx(0.031)


def test_a_run_without_these_keys_has_no_seconds(inline, small):
    result = inline.run(small)
    assert "seconds" not in result.curves
    assert "seconds" not in facts_of(result)


@pytest.mark.parametrize(
    "timed",
    [
        {"clock": {"mode": "free", "period": 0.1, "slot": 0.1}},
        {"clock": {"compute": [0.001, 0.1]}, "links": {"rate": 1e4, "jitter": 0.001}},
    ],
    ids=["free", "wait"],
)
@pytest.mark.parametrize("faults", [[], [{"kind": "loss", "rate": 0.2}, {"kind": "sleep"}]])
def test_where_nothing_is_late_the_estimates_are_the_plain_runs(inline, small, timed, faults):
    algorithms = [*small["algorithm"], {"trust": "auto", "estimates": {"bits": 6}}]
    if faults and "links" in timed:  # nodes that give up on a message fall behind the others
        timed = {"clock": {"compute": 0.0, "timeout": 0.0}}
    plain, clocked = (
        inline.run(small, algorithm=algorithms, fault=faults, **t) for t in ({}, timed)
    )
    for name in ("principal", "auto"):
        assert (clocked.estimates(name) == plain.estimates(name)).all()
    assert clocked.traffic.total_bytes.equals(plain.traffic.total_bytes)


def test_schedules_count_a_nodes_own_steps(inline, regression):
    regression["algorithm"][0]["estimates"] = {"every": 2}
    clock = {"period": {"default": 0.1, "4": 0.5}}
    result = inline.run(regression, clock=clock, trace={"nodes": [4]})
    assert set(result.trace.query("sender == '4'").iteration) == set(range(0, 100, 10))
    assert result.nodes.steps.tolist() == [100] * 4 + [20] + [100] * 4


def test_signals_are_in_time_until_the_next_sample(inline, small):
    """A graph filter learns as without clocks if they come within the period, whatever the slot."""
    small |= {"iterations": 3000, "algorithm": [{"trust": "nobody", "step": 0.05}]}
    small["data"] = small["data"] | {"input_memory": 0.5}
    plain = inline.run(small, iterations=1000, runs=10).algorithms.msd_db.iloc[0]
    clock = {"period": 0.3, "slot": 0.1}
    timed = inline.run(small, runs=10, clock=clock, links={"latency": 0.25})
    assert timed.algorithms.msd_db.iloc[0] == pytest.approx(plain, abs=1.5)


@pytest.mark.parametrize("algorithms", [{}, {"algorithm": [{"trust": "nobody"}]}])
def test_signals_that_take_longer_than_a_period_are_waited_for(inline, small, algorithms):
    del small["algorithm"]
    small |= {"iterations": 600, "runs": 10} | algorithms
    plain = inline.run(small).algorithms.msd_db.iloc[0]
    small |= {"clock": {"period": 0.1}, "links": {"latency": [0.05, 0.25]}}
    assert inline.run(small).algorithms.msd_db.iloc[0] < plain + 3


def test_free_nodes_do_not_wait_for_a_straggler(inline, regression):
    paces = {"default": 0.1, "3": 1.0}
    rule = regression["algorithm"][0]
    algorithms = [
        rule | {"name": "wait", "clock": {"mode": "wait", "compute": paces}},
        rule | {"name": "free", "clock": {"period": paces}},
    ]
    result = inline.run(regression, iterations=400, algorithm=algorithms, report={"target": -20})
    wait, free = (facts["to_target"] for facts in result.summary["algorithms"].values())
    assert wait["seconds"] == pytest.approx(wait["iterations"])
    assert wait["seconds"] > 5 * free["seconds"]
    held_up = result.nodes.query("algorithm == 'wait'").held_up_s
    assert held_up[3] == pytest.approx(0.9 * 400, rel=0.01)
    assert held_up.drop(3).max() < 1e-9


def test_drift_and_jitter_stay_within_their_bounds(inline, regression):
    clock, links = {"period": 0.1, "drift": 0.2}, {"latency": 0.05, "jitter": 0.02}
    result = inline.run(regression, iterations=600, clock=clock, links=links, trace={"nodes": [1]})
    assert result.nodes.steps.between(50, 76).all()
    assert result.nodes.steps.nunique() > 4
    delays = result.trace.arrived_s - result.trace.sent_s
    assert [delays.min(), delays.mean(), delays.max()] == pytest.approx(
        [0.05, 0.06, 0.07], abs=1e-3
    )


def test_resends_and_acknowledgements_take_their_time(inline):
    """A try is 8 bytes and an acknowledgement 2, at a byte a millisecond."""
    result = inline.run(
        PAIR,
        iterations=200,
        algorithm=CONSENSUS,
        clock={"period": 1.0},
        links={"rate": 8000, "retries": 3, "ack_bytes": 2},
        fault=[{"kind": "loss", "rate": 0.4}],
        trace={"nodes": [0]},
        report={"fault_impact": False},
    )
    assert result.nodes.sending_s.sum() == pytest.approx(0.010 * result.trace.tries.sum())
    came = result.trace.dropna(subset="arrived_s")
    failures = ((came.arrived_s - came.sent_s - 0.008) / 0.010).round(6)
    assert set(failures) == {0, 1, 2, 3}
    assert (failures < came.tries).all()
    assert (failures == 0).mean() == pytest.approx(0.6 / (1 - 0.4**4), abs=0.07)


@pytest.mark.parametrize(
    ("tables", "assumed"),
    [
        ({}, ["clock.compute is 0.001 s", "clock.period is 0.1 s"]),
        ({"links": {"latency": 0.01}}, ["clock.period is 0.1 s"]),
        ({"clock": {"compute": 0.001, "period": 0.1}}, []),
        ({"clock": {"compute": 0.1}}, []),
    ],
)
def test_a_pace_that_nothing_sets_is_named_in_any_cell(tables, assumed):
    progress, notes = Progress(), []
    progress.note = notes.append
    with Emulator(inline=True, progress=progress) as emulator:
        emulator.run(PAIR | tables, iterations=2, sweep={"clock.mode": ["wait", "free"]})
    assert [note.partition(", so ")[2] for note in notes if "pace" in note] == assumed


def test_a_queue_overflows_into_the_ledger(inline):
    """Each node offers a message every 10 ms, and its radio takes 64 ms for one."""
    tables = {"clock": {"period": 0.01}, "links": {"rate": 1000, "queue": 3}}
    result = inline.run(PAIR, iterations=640, algorithm=CONSENSUS, **tables)
    counts = facts_of(result)["messages"]
    assert (counts["sent"], counts["overflowed"]) == (2 * (100 + 3), 2 * (640 - 103))
    assert facts_of(result)["payload_bytes"] == 8 * counts["sent"]
    assert result.nodes.longest_queue.tolist() == [3, 3]
    assert result.curves.backlog.max() == 2 * 4


def test_the_radio_preset(inline):
    links = {"radio": "802.15.4", "access": "ideal"}
    result = inline.run(PAIR, iterations=1, algorithm=CONSENSUS, links=links)
    seconds = 8 * (8 + 17) / 250e3
    assert facts_of(result)["seconds"] == pytest.approx(seconds)
    assert facts_of(result)["energy_j"] == pytest.approx(2 * seconds * 3 * (17.4e-3 + 18.8e-3))


def test_an_empty_node_stops_for_good(inline):
    """A second costs 1 J for idling, 1 J for sending and, while the other sends, 2 J to listen."""
    links = {"rate": 640, "send_power": 10, "receive_power": 20, "idle_power": 1}
    links["battery"] = {"0": 11.9, "1": 19.9}
    result = inline.run(PAIR, iterations=10, algorithm=CONSENSUS, clock={"period": 1}, links=links)
    assert result.nodes.death_s.tolist() == [3, 7]
    assert facts_of(result)["first_death_s"] == 3
    assert result.curves.living_nodes.tolist() == [2, 2, 1, 1, 1, 1, 0, 0, 0, 0]
    assert result.nodes.sent.tolist() == result.nodes.steps.tolist() == [3, 7]
    assert result.nodes.drained_j.tolist() == pytest.approx([12, 20])
    assert result.nodes.energy_j.tolist() == pytest.approx([12, 20])


def test_nodes_die_in_each_run_at_their_own_time(inline, regression):
    links = {"radio": "802.15.4", "battery": 0.03, "retries": 2}
    result = inline.run(regression, links=links, fault=[{"kind": "loss", "rate": 0.3}])
    assert (result.curves.living_nodes % 1 != 0).any()
    assert facts_of(result)["runs_with_a_death"] == 3


@pytest.mark.parametrize("clock", [{"period": 0.5}, {"compute": 0.25, "timeout": 1.0}])
def test_a_fault_starts_and_stops_in_seconds(inline, clock):
    """Under `wait`, the fault itself stretches the rounds to 1.25 s."""
    cut = {"kind": "partition", "nodes": [0], "start_s": 9.9, "stop_s": 15}
    result = inline.run(PAIR, iterations=80, algorithm=CONSENSUS, clock=clock, fault=[cut])
    begins = result.curves.seconds.shift(fill_value=0)
    assert ((result.traffic.dropped > 0) == ((begins >= 9.9) & (begins < 15))).all()
    assert result.faults.start.tolist() == [(begins < 9.9).sum()]


@pytest.mark.parametrize("clock", [{}, {"mode": "wait", "compute": 20}], ids=["free", "wait"])
def test_nothing_is_sent_outside_a_contact(inline, tmp_path, clock):
    (tmp_path / "contacts.txt").write_text("20 a b\n40 a b\n100 b c\n120 a c\n")
    result = inline.run(
        iterations=8,
        graph={"trace": tmp_path / "contacts.txt"},
        data={"problem": "average"},
        algorithm=[{"program": "push-sum"}],
        clock=clock,
        trace={"nodes": ["a", "b", "c"]},
    )
    sent = result.trace.query("sender < receiver")
    assert (sent.iteration.astype(str) + sent.sender + sent.receiver).tolist() == [
        "0ab",
        "1ab",
        "4bc",
        "5ac",
    ]
    assert (result.traffic.energy_j > 0).tolist() == [1, 1, 0, 0, 1, 1, 0, 0]


def test_a_link_delivers_as_measured(inline, tmp_path):
    rows = ["time,source,target,delivery", "0,a,b,0.9", "0,b,a,0.5", "100,a,b,0.2", "200,b,a,0.5"]
    (tmp_path / "links.csv").write_text("\n".join(rows))
    result = inline.run(
        iterations=200,
        runs=50,
        graph={"trace": tmp_path / "links.csv"},
        data={"problem": "average"},
        algorithm=[{"program": "push-sum"}],
        clock={"period": 1},
    )
    shares = result.traffic.delivered.groupby(np.arange(200) // 100).mean()
    assert shares.tolist() == pytest.approx([1.4, 0.7], abs=0.03)
    assert result.algorithms.msd_db.iloc[0] < -60


def test_wandering_nodes_move_to_the_end_of_the_run(regression):
    graph = {"kind": "waypoints", "nodes": 5}
    setup = prepare(Scenario(regression, graph=graph, iterations=5000, clock={"period": 2}))
    assert setup.job.topology.timetable.duration == 10_000


@pytest.mark.parametrize(
    ("tables", "complaint"),
    [
        ({"clock": {"period": [0.1, 0.2]}}, "clock: a graph filter .* one period"),
        ({"clock": {"period": 0.1, "slot": 0.2}}, "clock.slot: 0.2 s is longer than"),
        ({"clock": {"period": 0.1, "compute": 0.2}}, "clock.compute: nodes '0', .* longer"),
        ({"clock": {"compute": {"3": 0.1}}}, "clock.compute: nodes '0', .* give a `default`"),
        ({"clock": {"compute": {"default": 0.1, "x": 1}}}, "clock.compute: .* no node 'x'"),
        ({"clock": {"compute": [2, 1]}}, r"clock.compute: should be \[least, most\]"),
        ({"links": {"queue": 4}}, "`queue` needs a `rate`"),
        ({"links": {"radio": "zigbee"}}, "links.radio: should be '802.15.4'"),
        ({"fault": [{"kind": "flap", "start": 5, "stop_s": 3}]}, "iterations or in seconds"),
        ({"fault": [{"kind": "flap", "start_s": 50}]}, "fault.0: it can never fire"),
    ],
)
def test_times_that_make_no_sense_are_refused(inline, small, tables, complaint):
    with pytest.raises(InputError, match=complaint):
        inline.run(small, **tables)


@pytest.mark.parametrize("drift", [0.0, 0.1])
def test_a_finer_slot_gives_the_nodes_the_same_samples(inline, regression, drift):
    alone = {"algorithm": [{"trust": "nobody"}]}
    coarse, fine = (
        inline.run(
            regression, iterations=n, clock={"period": 0.1, "slot": 5 / n, "drift": drift}, **alone
        )
        for n in (100, 200)
    )
    assert (coarse.estimates("nobody") == fine.estimates("nobody")).all()
