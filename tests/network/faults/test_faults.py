"""Faults do what the scenario says, and nodes cope as docs/faults.md says."""

from itertools import groupby

import numpy as np
import pytest

from graphlms import InputError, Scenario
from graphlms.scenarios.setup import prepare

ORACLE = [{"trust": "oracle"}]


def trace_of(inline, small, *faults, iterations=2000, **tables):
    return inline.run(
        small,
        iterations=iterations,
        runs=1,
        fault=list(faults),
        trace={"nodes": list(range(9))},
        **tables,
    )


def oracle_msd(inline, *faults, **tables):
    tables = {"runs": 8, "algorithm": ORACLE, "report": {"fault_impact": False}} | tables
    return inline.run("paper", fault=list(faults), **tables).algorithms.msd_db.iloc[0]


@pytest.mark.parametrize(("burst", "mean_length"), [(None, 1 / 0.8), (5, 5)])
def test_loss_rate_and_burst_length(inline, small, burst, mean_length):
    fault = {"kind": "loss", "rate": 0.2} | ({"burst": burst} if burst else {})
    trace = trace_of(inline, small, fault).trace
    assert (trace.fate == "dropped").mean() == pytest.approx(0.2, abs=0.01)
    lengths = [
        len(list(run))
        for _, fates in trace.groupby(["sender", "receiver"]).fate
        for fate, run in groupby(fates)
        if fate == "dropped"
    ]
    assert np.mean(lengths) == pytest.approx(mean_length, rel=0.06)


def test_delays_are_even_over_their_range(inline, small):
    trace = trace_of(inline, small, {"kind": "delay", "rounds": [1, 4]}).trace
    shares = trace.delay.value_counts(normalize=True).sort_index()
    assert shares.to_dict() == pytest.approx(dict.fromkeys([1, 2, 3, 4], 0.25), abs=0.01)
    assert ((trace.fate == "unfinished") == (trace.iteration + trace.delay >= 2000)).all()


def test_a_delayed_estimate_is_the_one_sent_that_long_ago(inline):
    """Node 1 never learns, so it only averages its own estimate with what node 0 sent."""
    x, y = np.ones((12, 2)), np.ones((12, 2))
    y[:, 1] = np.nan
    result = inline.run(
        graph={"kind": "path", "nodes": 2},
        data={"input": x, "output": y, "order": 1},
        algorithm=[{"trust": "everyone", "adapt": "lms", "step": 0.1}],
        fault=[
            {"kind": "delay", "rounds": 3, "links": [[0, 1]], "one_way": True},
            {"kind": "partition", "links": [[1, 0]], "one_way": True},
        ],
    )
    expected = 0
    for sent in range(12 - 3):
        expected = (expected + 1 - 0.9 ** (sent + 1)) / 2
    assert result.estimates("everyone")[0, 1, 0] == pytest.approx(expected)


def test_both_delay_lines_deliver_the_same(inline, small):
    """A node that never sleeps makes the links take the general line instead of the planned."""
    faults = [{"kind": "delay", "rounds": [0, 40]}, {"kind": "loss", "rate": 0.2}]
    algorithm = [{"trust": "everyone", "estimates": {"every": 2}, "missing_signal": "hold"}]
    planned, general = (
        inline.run(small, algorithm=algorithm, fault=faults + more).estimates("everyone")
        for more in ([], [{"kind": "sleep", "rate": 1e-12}])
    )
    assert (planned == general).all()


def test_links_come_and_go_in_both_directions_at_once(inline, small):
    trace = trace_of(inline, small, {"kind": "flap", "up": 6, "down": 2}).trace
    fates = trace.set_index(["iteration", "sender", "receiver"]).fate
    assert fates.tolist() == fates.swaplevel().reindex(fates.index).tolist()
    assert (fates == "dropped").mean() == pytest.approx(0.25, abs=0.02)


def test_a_one_way_partition_cuts_one_way_and_for_its_period(inline, small):
    fault = {"kind": "partition", "groups": [[0, 1, 2, 3]], "one_way": True, "start": 5, "stop": 9}
    trace = trace_of(inline, small, fault, iterations=20).trace
    is_cut = (trace.sender.astype(int) < 4) & (trace.receiver.astype(int) >= 4)
    assert is_cut.any()
    assert ((trace.fate == "dropped") == (is_cut & trace.iteration.between(5, 8))).all()


OF_RADIOS = ("overflowed", "collided", "given_up")


def test_every_message_is_accounted_for(inline, small):
    faults = [
        {"kind": "loss", "rate": 0.2},
        {"kind": "delay", "rounds": [0, 5]},
        {"kind": "duplicate"},
        {"kind": "corrupt", "rate": 0.2},
        {"kind": "sleep", "rate": 0.2},
        {"kind": "crash", "nodes": [4], "start": 20, "stop": 45},
    ]
    result = trace_of(inline, small, *faults, iterations=100, links={"retries": 1})
    counts, trace = result.summary["algorithms"]["principal"]["messages"], result.trace
    assert all(count for name, count in counts.items() if name not in OF_RADIOS)
    assert counts["sent"] == counts["delivered"] + counts["lost"] == trace.tries.sum()
    assert counts["lost"] == counts["dropped"] + counts["unheard"] + counts["unfinished"]
    assert counts["sent"] - counts["resends"] == len(trace)
    assert counts["duplicated"] == trace.copies.sum()
    assert trace.query("sender == '4' and 20 <= iteration < 45").empty
    for table in (result.links, result.traffic, result.nodes):
        assert table.sent.sum() == counts["sent"]


def test_loss_costs_accuracy_and_retries_buy_it_back(inline):
    clean, loss = oracle_msd(inline), {"kind": "loss", "rate": 0.1}
    published = [ORACLE[0] | {"missing_signal": "zero"}]
    assert oracle_msd(inline, loss, algorithm=published) - clean > 1
    assert oracle_msd(inline, loss, algorithm=published, links={"retries": 2}) - clean < 1


def test_a_missing_estimate_is_left_out_and_not_taken_as_zero(inline, small):
    """At order 1 there are no shifted signals, so losing everything is being alone."""
    result = inline.run(
        small,
        data={"filters": [[0.5]]},
        algorithm=[{"trust": "everyone"}, {"trust": "nobody"}],
        fault=[{"kind": "loss", "rate": 1.0}],
    )
    assert (result.estimates("everyone") == result.estimates("nobody")).all()


def test_duplicates_change_no_estimate(inline, small):
    doubled = inline.run(small, fault=[{"kind": "duplicate", "rate": 0.5}])
    assert (doubled.estimates("principal") == inline.run(small).estimates("principal")).all()


@pytest.mark.parametrize(
    "encoding",
    [{}, {"signals": {"bits": 5}, "estimates": {"bits": 3, "differential": True}}],
    ids=["float64", "quantised"],
)
def test_flipped_bits_do_not_poison_the_network(inline, encoding):
    algorithm = [ORACLE[0] | encoding]
    flips = {"kind": "corrupt", "rate": 0.02, "stop": 600}
    clean = oracle_msd(inline, algorithm=algorithm, runs=4)
    assert oracle_msd(inline, flips, algorithm=algorithm, runs=4) < clean + 1


def test_the_screen_holds_from_the_first_message_and_yields_to_a_lasting_change(inline, small):
    def rejected(size):
        fault = {"kind": "byzantine", "nodes": [1], "attack": "constant", "size": size}
        result = trace_of(inline, small, fault, iterations=100, algorithm=ORACLE)
        return result.trace.query("sender == '1' and fate == 'rejected'").iteration

    assert set(rejected(1e50)) == set(range(100))
    assert 10 < rejected(100).max() < 40


@pytest.mark.parametrize("state", ["lost", "kept"])
def test_a_restart_loses_or_keeps_the_state(inline, small, state):
    alone = {"data": {"filters": [[0.5]]}, "algorithm": [{"trust": "nobody"}]}
    before = inline.run(small, iterations=60, **alone).estimates("nobody")[:, 2]
    faults = [
        {"kind": "crash", "nodes": [2], "start": 60, "stop": 80, "state_after": state},
        {"kind": "sleep", "nodes": [2], "rate": 1.0, "start": 80},
    ]
    after = inline.run(small, fault=faults, **alone).estimates("nobody")[:, 2]
    assert (after == (before if state == "kept" else 0)).all()


def test_liars_are_not_scored_but_crashed_nodes_are(inline, small):
    faults = [
        {"kind": "crash", "nodes": [2], "start": 10, "stop": 20},
        {"kind": "byzantine", "nodes": [5, 6]},
    ]
    curves = inline.run(small, fault=faults).curves
    assert curves.scored_nodes.tolist() == [7] * 100
    assert curves.index[abs(curves.survivors_msd_db - curves.msd_db) > 1e-9].tolist() == [
        *range(10, 20)
    ]


def test_a_duty_cycle_sleeps_its_share(inline, small):
    result = inline.run(
        small, fault=[{"kind": "sleep", "rate": 0.3, "period": 10, "nodes": [1, 2]}]
    )
    assert result.summary["faults"][0]["fired"] == 2 * 30


@pytest.mark.parametrize(("ports", "exchanges"), [(["x"], 1), (["y"], 1), (["x", "y"], 2)])
def test_a_fault_fires_only_on_its_ports(inline, ports, exchanges):
    result = inline.run(
        iterations=10,
        graph={"kind": "path", "nodes": 2},
        data={"problem": "average"},
        algorithm=[{"program": "gradient-tracking"}],
        fault=[{"kind": "loss", "rate": 1, "ports": ports}],
    )
    assert result.faults.fired[0] == result.algorithms["messages.lost"].iloc[0] == 20 * exchanges


def test_the_world_changes(inline, small):
    faults = [
        {"kind": "jump", "cluster": 1, "to": [0.1, 0.2, 0.3], "start": 50},
        {"kind": "drift", "cluster": 0, "by": [0.5, 0, 0], "stop": 40},
        {"kind": "move", "nodes": [0], "cluster": 1, "start": 20},
    ]
    algorithm = [{"trust": "oracle", "step": 0.05}]
    result = inline.run(small, iterations=900, fault=faults, algorithm=algorithm)
    moved, stayed = [0.1, 0.2, 0.3], [1.0, 0.4, 0.9]
    assert result.arrays["filters"].tolist() == [moved, *[stayed] * 4, *[moved] * 4]
    assert result.algorithms.msd_db["oracle"] < -14
    assert (result.links.trusted == result.links.same_cluster).all()


def test_impact_is_measured_against_the_run_without_the_fault(inline, small):
    faults = [
        {"kind": "sensor", "nodes": 0.5, "value": 5.0, "start": 200, "stop": 300},
        {"kind": "duplicate"},
    ]
    algorithm = [{"trust": "oracle", "step": 0.05}]
    table = inline.run(small, iterations=900, fault=faults, algorithm=algorithm, report={}).faults
    assert table.added_db[0] > 3
    assert 10 < table.recovery_iterations[0] < 400
    assert abs(table.steady_db[0]) < 0.5
    assert table.loc[1, ["added_db", "peak_db", "recovery_iterations"]].tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        ({"kind": "crash", "nodes": [9]}, "fault.0.nodes: the graph has no node '9'"),
        ({"kind": "crash"}, "needs `nodes`"),
        ({"kind": "crash", "nodes": 1}, "ambiguous"),
        ({"kind": "crash", "nodes": 0.01}, "never fire"),
        ({"kind": "crash", "nodes": [1], "start": 100}, "never fire"),
        ({"kind": "crash", "nodes": [1], "start": 5, "stop": 5}, "never fire"),
        ({"kind": "loss", "rate": 0.1, "links": [[0, 8]]}, "no edge between '0', '8'"),
        ({"kind": "loss", "rate": 0.9, "burst": 2}, "cannot lose more than"),
        ({"kind": "loss"}, "fault.0.rate: is missing"),
        ({"kind": "los", "rate": 0.1}, "did you mean 'loss'"),
        ({"kind": "loss", "rate": 0.1, "brust": 2}, "did you mean 'burst'"),
        ({"kind": "byzantine", "nodes": [1], "attack": "flipp"}, "did you mean 'flip'"),
        ({"kind": "delay", "rounds": 0}, "never fire"),
        ({"kind": "jump", "to": [1.0]}, "has 1 entries"),
        ({"kind": "move", "nodes": [1], "cluster": 2}, "2 clusters"),
        ({"kind": "move", "nodes": [1], "cluster": 0}, "never fire"),
    ],
)
def test_faults_that_make_no_sense_are_refused(small, fault, complaint):
    with pytest.raises(InputError, match=complaint):
        prepare(Scenario(small, fault=[fault]))


def test_a_fault_of_rate_zero_changes_no_digest(inline, small):
    for links in ({}, {"retries": 1}):
        without = inline.run(small, links=links)
        assert (
            inline.run(small, links=links, fault=[{"kind": "loss", "rate": 0.0}]).digest
            == without.digest
        )


def test_nodes_do_not_know_when_a_fault_starts(inline, small):
    """The screen is settled once. So the twin run is the stored scenario less its fault."""
    algorithm = small["algorithm"][0] | {"screen": 1.5}

    def run(*faults, **keys):
        return inline.run(small, algorithm=[algorithm | keys], fault=list(faults), report={})

    noise = {"kind": "noise", "std": 1e-9, "start": 60}
    faulty, screened, unscreened = run(noise), run(screening=True), run()
    assert faulty.curves.msd_db[:60].equals(screened.curves.msd_db[:60])
    assert not screened.curves.msd_db[:60].equals(unscreened.curves.msd_db[:60])
    assert faulty.traffic.rejected[:60].sum() > 0
    assert abs(faulty.faults.added_db[0]) < 1e-3
    assert prepare(Scenario(small, fault=[noise])).settings.algorithm[0].screening is True
