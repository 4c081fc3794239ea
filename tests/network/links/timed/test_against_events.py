"""Both clocks against an independent event queue, on random graphs, sizes and delays."""

import random

import events
import numpy as np
import pytest

from graphlms import Scenario
from graphlms.scenarios.setup import prepare


def drawn(seed, mode):
    draw = random.Random(seed)
    nodes = draw.randint(4, 11)
    links = {
        "rate": draw.uniform(5e3, 1e5),
        "header_bytes": draw.randrange(20),
        "latency": [0.0, draw.uniform(0.001, 0.2)],
        "medium": draw.choice(["unicast", "unicast", "broadcast"]),
        "queue": draw.choice([1, 3, 50]),
    }
    links |= draw.choice([{}, {}, {"window": draw.uniform(0.002, 0.02)}])
    loss = draw.choice([[], [{"kind": "loss", "rate": 0.2}]])
    clock = {"mode": mode, "compute": [0.0, 0.02]}
    if mode == "wait":
        clock |= draw.choice([{}, {"timeout": draw.uniform(0.01, 0.2)}])
    else:
        periods = [[0.03, 0.2], 0.05, 0.01 * draw.randint(2, 9), {"default": 0.04, "1": 0.4}]
        clock |= {"period": draw.choice(periods), "slot": draw.choice([0.02, 0.0073])}
    return Scenario(
        seed=seed,
        iterations=40 if mode == "wait" else 150,
        graph={"kind": draw.choice(["erdos-renyi", "barabasi-albert", "star"]), "nodes": nodes},
        data={"problem": "average", "values": [draw.random() for _ in range(nodes)]},
        algorithm=[{"program": "consensus", "estimates": {"format": "float64"}}],
        clock=clock,
        links=links,
        fault=loss,
        trace={"nodes": list(range(nodes))},
        report={"fault_impact": False},
    )


def network_of(scenario, result):
    """What was drawn is taken over: the nodes' paces, the latencies, the turns and the losses."""
    job, links = prepare(scenario).job, scenario.settings.links
    (timing,), every = job.experiment.timings, job.topology.links_in
    ends = zip(every.sender.tolist(), every.receiver.tolist(), strict=True)
    dropped = result.trace.query("fate == 'dropped'")
    steps = dropped.iteration
    if timing.is_free:
        senders = dropped.sender.astype(int)
        steps = ((dropped.sent_s - timing.compute[senders]) / timing.period[senders]).round()
    return timing, events.Network(
        neighbors=[
            every.sender[every.receiver == node].tolist() for node in range(len(job.labels))
        ],
        compute=timing.compute.tolist(),
        latency=dict(zip(ends, every.latency.tolist(), strict=True)),
        seconds_on_air=8 * (8 + links.header_bytes) / links.rate,
        queue=links.queue,
        broadcast=links.medium == "broadcast",
        windows=links.window and (links.window, timing.windows.turn.tolist()),
        lost={*zip(steps, dropped.sender.astype(int), dropped.receiver.astype(int), strict=True)},
    )


@pytest.mark.parametrize("seed", range(20))
def test_waiting_agrees_to_a_nanosecond(inline, seed):
    scenario = drawn(seed, "wait")
    result = inline.run(scenario)
    timing, network = network_of(scenario, result)
    ends = events.waiting(network, 40, timing.timeout, timing.has_fixed_rounds)
    ends = np.array(
        [[ends[number, node] for node in range(len(result.nodes))] for number in range(40)]
    )
    assert result.curves.seconds.to_numpy() == pytest.approx(ends.max(axis=1), abs=1e-9)
    spent = result.nodes[["computing_s", "sending_s", "waiting_s"]].sum(axis=1)
    assert spent.to_numpy() == pytest.approx(ends[-1], abs=1e-9)
    came = result.trace.dropna(subset="arrived_s")
    keys = zip(came.iteration, came.sender.astype(int), came.receiver.astype(int), strict=True)
    assert dict(zip(keys, came.arrived_s, strict=True)) == pytest.approx(network.arrivals, abs=1e-9)
    late = sum(time > ends[step, node] + 1e-9 for (step, _, node), time in network.arrivals.items())
    counts = result.summary["algorithms"]["consensus"]["messages"]
    assert (counts["late"], counts["overflowed"]) == (late, network.overflowed)
    assert not (late and scenario.settings.clock.timeout is None)


@pytest.mark.parametrize("seed", range(24))
def test_free_running_agrees_step_for_step(inline, seed):
    """A value depends on just which message each step used, so one slip would show."""
    scenario = drawn(seed, "free")
    result = inline.run(scenario)
    timing, network = network_of(scenario, result)
    starts = scenario.settings.data.values
    values, steps = events.free_averaging(network, timing.period, timing.slot, 150, starts)
    assert result.nodes.steps.tolist() == steps
    assert result.estimates("consensus").ravel() == pytest.approx(values, abs=1e-13)
    assert result.traffic.overflowed.sum() == network.overflowed
