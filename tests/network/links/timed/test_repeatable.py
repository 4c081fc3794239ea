"""Time changes no bit with the placement, and every joule is in the ledger."""

import numpy as np
import pytest
from timed_scenarios import random_shared_air, random_timed_scenario

from graphlms.network.engine.loop import RoundLoop
from graphlms.network.lanes import grouping


def in_pieces(monkeypatch):
    """A batch for each node, and a checkpoint taken and put back before each stretch."""
    advance = RoundLoop.advance

    def interrupted(loop, start, *arguments):
        if start and not loop.experiment.algorithms[0].is_centralized:
            saved = loop.save()
            loop.__init__(*loop.made_of)
            loop.restore(saved)
        return advance(loop, start, *arguments)

    def remembering(loop, *arguments, start=RoundLoop.__init__, **keywords):
        start(loop, *arguments, **keywords)
        loop.made_of = arguments

    monkeypatch.setattr(grouping, "MOST_NUMBERS", 1)
    monkeypatch.setattr(RoundLoop, "__init__", remembering)
    monkeypatch.setattr(RoundLoop, "advance", interrupted)


def scenarios(timed, shared):
    return [
        *(pytest.param(random_timed_scenario(seed), id=f"timed {seed}") for seed in timed),
        *(pytest.param(random_shared_air(seed), id=f"shared {seed}") for seed in shared),
    ]


@pytest.mark.parametrize("scenario", scenarios(range(8), range(8)))
def test_batches_and_checkpoints_change_nothing(inline, monkeypatch, scenario):
    together = inline.run(scenario)
    if "drained_j" in together.nodes:
        nodes = together.nodes.dropna(subset="drained_j")
        # Under CSMA, a battery does not pay for what its radio still holds at the end.
        close = 0.1 if together.summary["access"] == "csma" else 1e-9
        assert nodes.drained_j.tolist() == pytest.approx(nodes.energy_j.tolist(), rel=close)
    for facts in together.summary["algorithms"].values():
        if (messages := facts["messages"])["sent"] is not None:
            assert messages["sent"] == pytest.approx(messages["delivered"] + messages["lost"])
    in_pieces(monkeypatch)
    apart = inline.run(scenario)
    assert apart.digest == together.digest
    for name, table in together.tables.items():
        ours, theirs = (
            t.select_dtypes("number").to_numpy(float) for t in (table, apart.tables[name])
        )
        np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-12, err_msg=name)


@pytest.mark.parametrize("scenario", scenarios(range(10, 19), range(8, 14)))
def test_actors_give_the_same(inline, packed, scenario):
    assert packed.run(scenario).digest == inline.run(scenario).digest
