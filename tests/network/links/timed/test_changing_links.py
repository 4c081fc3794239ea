"""Where links come and go, a node goes by those of the moment, and not by all that ever exist."""

import numpy as np
import pytest
import recursions

from graphlms import InputError
from graphlms.agents import Combination

CONTACTS = [
    [(0, 1), (2, 3)],
    [(0, 1), (0, 2), (0, 3), (3, 4)],
    [(1, 4)],
    [(1, 2), (2, 4), (0, 4), (1, 3)],
]
VALUES = np.array([1.0, 5, 2, 9, 4])


class OwnMetropolis(Combination):
    def combine(self, now, use):
        weights = use / (1 + np.maximum(self.node.neighbor_degrees, self.node.hears.sum(axis=0)))
        return now.own + (weights[:, None] * (now.theirs - now.own)).sum(axis=0)


@pytest.fixture
def on_contacts(tmp_path):
    rows = [f"{t + 1} {a} {b}" for t, pairs in enumerate(CONTACTS) for a, b in pairs]
    (tmp_path / "met.txt").write_text("\n".join(rows))
    return {
        "iterations": 12,
        "graph": {"trace": str(tmp_path / "met.txt"), "repeat": True},
        "data": {"problem": "average", "values": VALUES.tolist()},
    }


def links_at(iteration):
    links = np.zeros((5, 5))
    links[*np.transpose(CONTACTS[iteration % 4])] = 1
    return links + links.T


@pytest.mark.parametrize("combine", ["metropolis", OwnMetropolis])
@pytest.mark.parametrize("clock", [{}, {"mode": "wait", "compute": 1.0}])
def test_metropolis_weights(everywhere, on_contacts, clock, combine):
    algorithm = {"name": "it", "program": "consensus", "combine": combine}
    result, x = everywhere(on_contacts, algorithm=[algorithm], clock=clock), VALUES
    for iteration in range(12):
        x = recursions.metropolis(links_at(iteration)) @ x
    assert result.estimates("it").ravel() == pytest.approx(x, abs=1e-13)


def test_push_sum_splits_between_those_in_reach(inline, on_contacts):
    result = inline.run(on_contacts, algorithm=[{"program": "push-sum"}])
    mass = np.column_stack([VALUES, np.ones(5)])
    for iteration in range(12):
        mass = recursions.shares(links_at(iteration)) @ mass
    assert result.estimates("push-sum").ravel() == pytest.approx(mass[:, 0] / mass[:, 1])


@pytest.mark.parametrize("program", ["admm", "push-pull", "gradient-tracking"])
def test_exact_programs_reach_the_mean(inline, on_contacts, program):
    result = inline.run(on_contacts, iterations=1500, algorithm=[{"program": program}])
    assert result.algorithms.msd_db.item() < -100


def test_a_link_that_was_absent_before_costs_no_resend(inline, tmp_path):
    """A try and its acknowledgement take 10 ms."""
    (tmp_path / "met.txt").write_text("\n".join(f"{t} a b" for t in (1, *range(40, 60))))
    result = inline.run(
        iterations=64,
        graph={"trace": str(tmp_path / "met.txt")},
        data={"problem": "average"},
        links={"rate": 8000, "retries": 2, "ack_bytes": 2},
    )
    assert result.nodes.sending_s.tolist() == pytest.approx([21 * 0.010] * 2)


def test_walkers_do_not_follow_a_slower_algorithm(inline):
    walkers = {"graph": {"kind": "waypoints"}, "data": {"problem": "average"}, "iterations": 40}
    slower = {"program": "consensus", "name": "slow", "clock": {"period": 30.0}}
    alone = inline.run(walkers, algorithm=[{"program": "consensus"}])
    beside = inline.run(walkers, algorithm=[{"program": "consensus"}, slower])
    assert beside.summary["links"] > 2 * alone.summary["links"]
    assert beside.algorithms.digest["consensus"] == alone.algorithms.digest["consensus"]


def test_what_is_made_from_the_whole_graph_has_a_fixed_horizon(inline):
    walkers = {"graph": {"kind": "waypoints", "nodes": 8, "range": 10}}
    short, longer = (inline.run(walkers, iterations=count).curves.msd_db for count in (20, 200))
    assert short.tolist() == longer[:20].tolist()
    with pytest.raises(InputError, match=r"set graph\.horizon to 3000"):
        inline.run(walkers, iterations=3000)
