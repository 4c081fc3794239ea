"""Momentum, local steps and one peer at a time, against their plain recursions."""

import numpy as np
import pytest

from graphlms import InputError

NODES, STEP = 5, 0.05
RING = (np.eye(NODES) + np.roll(np.eye(NODES), 1, 0) + np.roll(np.eye(NODES), -1, 0)) / 3
FEATURES = np.random.default_rng(0).normal(size=(NODES, 6, 3))
TARGETS = np.random.default_rng(1).normal(size=(NODES, 6))


def fitting(iterations=20, **algorithm):
    data = {"samples": FEATURES.reshape(-1, 3), "target": TARGETS.ravel()}
    return {
        "iterations": iterations,
        "runs": 1,
        "graph": {"kind": "ring", "nodes": NODES},
        "data": {"problem": "table", "node": np.repeat(range(NODES), 6)} | data,
        "algorithm": [{"name": "a", "step": STEP} | algorithm],
    }


def gradient(x):
    return np.einsum("krm,kr->km", FEATURES, np.einsum("krm,km->kr", FEATURES, x) - TARGETS) / 6


@pytest.mark.parametrize(("momentum", "steps"), [(0.9, 1), (0.0, 4), (0.5, 3)])
def test_local_sgd_with_momentum(inline, momentum, steps):
    x, velocity = np.zeros((2, NODES, 3))
    for _ in range(20):
        for _ in range(steps):
            velocity = momentum * velocity + gradient(x)
            x = x - STEP * velocity
        x = RING @ x
    result = inline.run(fitting(momentum=momentum, local_steps=steps))
    np.testing.assert_allclose(result.estimates("a")[0], x, atol=1e-12)


@pytest.mark.parametrize("program", ["gradient-tracking", "extra", "nids", "push-pull"])
def test_an_exact_program_stays_exact_with_momentum(inline, program):
    result = inline.run(fitting(1500, program=program, momentum=0.5, step=None))
    assert result.algorithms.msd_db.item() < -150


def test_each_local_step_has_a_batch_of_its_own(inline):
    """Eight batches of one row leave an eighth of the noise of one, at an eighth of the step."""
    errors = [
        inline.run(fitting(300, local_steps=n, step=0.02 / n), runs=30, set={"data.batch": 1})
        for n in (1, 8)
    ]
    one, eight = (result.estimates("a").var(axis=0).mean() for result in errors)
    assert 5 < one / eight < 13


def test_each_local_step_takes_its_time(inline):
    result = inline.run(fitting(local_steps=4), clock={"compute": 0.01})
    assert result.algorithms.seconds.item() == pytest.approx(20 * 4 * 0.01)


def averaging(graph, iterations, **algorithm):
    return {
        "iterations": iterations,
        "runs": 2,
        "graph": graph,
        "data": {"problem": "average"},
        "algorithm": [{"name": "a"} | algorithm],
    }


@pytest.mark.parametrize(
    ("graph", "program"),
    [
        ({"kind": "exponential"}, "diffusion"),
        ({"kind": "complete"}, "consensus"),
        ({"kind": "exponential", "directed": True}, "diffusion"),
        ({"kind": "exponential", "directed": True}, "push-sum"),
    ],
)
def test_exponential_peers_average_64_nodes_in_6_rounds(inline, graph, program):
    result = inline.run(averaging(graph | {"nodes": 64}, 6, program=program, peers="exponential"))
    assert result.curves.msd_db.iloc[-1] < -290 < -60 < result.curves.msd_db.iloc[-2]
    assert result.algorithms["messages.sent"].item() == 6 * 64
    assert not result.algorithms.unmet.item()


def test_node_k_hears_node_k_minus_a_power_of_two(inline):
    scenario = averaging({"kind": "complete", "nodes": 6}, 7, peers="exponential")
    trace = inline.run(scenario, trace={"nodes": [*range(6)]}).trace
    gaps = (trace.receiver.astype(int) - trace.sender.astype(int)) % 6
    assert gaps.tolist() == [2 ** (t % 3) for t in range(7) for _ in range(6)]


def test_a_matching_pairs_nodes_off(inline):
    nodes = [*range(12)]
    result = inline.run(averaging({"nodes": 12}, 400, peers="matching"), trace={"nodes": nodes})
    held = result.tables["traced_nodes"].pivot(
        index="iteration", columns="node", values="estimate_0"
    )
    for iteration, sent in result.trace.query("0 < iteration < 20").groupby("iteration"):
        partner = dict(zip(sent.sender, sent.receiver, strict=True))
        assert len(partner) == len(sent)
        for node in held:
            other = partner.get(node, node)
            assert partner.get(other, other) == node
            assert held.loc[iteration, node] == (held.loc[iteration - 1, [node, other]]).mean()
    assert (result.links.sent > 0).all()
    assert result.algorithms.msd_db.item() < -100


def test_a_matching_may_not_cut_a_directed_graph_into_parts(inline):
    """Only the edges from k to k + N/2 go both ways. With three nodes, all do."""
    graph = {"kind": "exponential", "nodes": 8, "directed": True}
    with pytest.raises(InputError, match=r"algorithm\.0\.peers: .*both ways.* in 4 parts"):
        inline.run(averaging(graph, 2, peers="matching"))
    whole = inline.run(averaging(graph | {"nodes": 3}, 200, peers="matching"))
    assert whole.algorithms.msd_db.item() < -100


def test_a_round_is_as_long_as_one_message(inline):
    scenario = averaging({"kind": "complete", "nodes": 8}, 10, peers="matching")
    result = inline.run(scenario, links={"rate": 64})
    assert result.algorithms.seconds.item() == pytest.approx(10)


@pytest.mark.parametrize(
    ("algorithm", "said"),
    [
        ({"program": "admm", "momentum": 0.9}, "follows no gradient"),
        ({"program": "extra", "local_steps": 2}, "no longer exact"),
        ({"program": "choco", "peers": "matching"}, "every neighbour needs every message"),
        ({"program": "admm", "peers": "exponential"}, "used both ways at once"),
        ({"peers": "exponential"}, "lacks the link from '3' to '0'"),
    ],
)
def test_refusals(inline, algorithm, said):
    with pytest.raises(InputError, match=said):
        inline.run(fitting(**algorithm))
