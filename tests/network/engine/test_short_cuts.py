"""Each short cut of the engine gives the bits of the general way."""

import pytest
from scenario_generator import random_scenario
from timed_scenarios import random_mixture, random_shared_air

from graphlms import Scenario
from graphlms.network.engine.loop import RoundLoop
from graphlms.scenarios.setup import prepare

IDLE_FAULTS = """
import numpy as np
from graphlms.network import faults

class Never:
    def fires(self, span):
        return np.zeros(1, bool)

class Drops(Never, faults.Dropping): ...
class Downs(Never, faults.Downing): ...
class Senses(Never, faults.Sensing): ...
"""


def test_the_generator_reaches_the_extremes():
    scenarios = [random_scenario(seed) for seed in range(40)]
    assert any(scenario["data"]["order"] == 1 for scenario in scenarios)
    assert any(scenario["runs"] == 300 for scenario in scenarios)
    assert any("source" in scenario["graph"] for scenario in scenarios)


@pytest.mark.parametrize("seed", range(20))
def test_faults_that_never_fire_change_nothing(inline, tmp_path, seed):
    """With them, nothing may be taken for granted or shared: no link is sure, no node is sure to
    be up, and the world needs signals of its own."""
    (tmp_path / "idle.py").write_text(IDLE_FAULTS)
    scenario = random_scenario(seed)
    kinds = ["Downs", "Senses", *["Drops"] * ("kind" in scenario["graph"])]
    idle = [{"kind": f"{tmp_path / 'idle.py'}:{kind}"} for kind in kinds]
    short, general = inline.run(scenario), inline.run(scenario, fault=scenario["fault"] + idle)
    for name in short.algorithms.index:
        assert (short.estimates(name) == general.estimates(name)).all()
    for table in ("links", "traffic"):
        ours, theirs = (getattr(r, table).select_dtypes("number") for r in (short, general))
        assert ours.to_numpy() == pytest.approx(theirs.to_numpy(), rel=1e-12, nan_ok=True)


@pytest.mark.parametrize("make", [random_scenario, random_shared_air, random_mixture])
def test_every_state_of_a_built_in_is_held_as_an_attribute(make):
    """It is named only after its owner is set up, and would else be missing from checkpoints."""
    for seed in range(20):
        for job in prepare(Scenario(make(seed))).job.split():
            stepper = RoundLoop(job.experiment, job.topology, job.problem).steppers[0]
            owners = stepper.node.memory.owners + stepper.batch.memory.owners
            assert not [owner for owner in owners if owner.has_lost_state()]
