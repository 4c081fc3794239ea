"""Going through every cell before the first one runs, so that a mistake costs no time."""

import hashlib
from dataclasses import dataclass

from graphlms.scenarios.schema.scenario import Scenario
from graphlms.scenarios.schema.sweep import cells
from graphlms.scenarios.setup import Setup, prepare
from graphlms.scenarios.writing import fingerprint
from graphlms.study.runner import Runner
from graphlms.study.stopping import check_stop
from graphlms.study.workload import Workload


@dataclass(frozen=True)
class Preflight:
    """A single run counts as one cell."""

    scenario: Scenario
    first: Setup
    identity: str
    """Changes with anything that changes a result."""
    loads: list[Workload]
    origins: list[str]
    """What messages call each cell."""
    notes: list[str]
    """What the first cell read, and what any has assumed."""

    @property
    def is_sweep(self) -> bool:
        return bool(self.scenario.settings.sweep)


def preflight_of(scenario: Scenario, runner: Runner) -> Preflight:
    first, identity, loads, origins = None, hashlib.sha256(), [], []
    is_sweep = bool(scenario.settings.sweep)
    notes: dict[str, None] = {}
    for _, cell in cells(scenario):
        setup = prepare(cell)
        check_stop(setup, is_sweep)
        loads.append(runner.check(setup, has_twins=not is_sweep))
        origins.append(cell.origin)
        identity.update(fingerprint(setup).encode())
        notes |= dict.fromkeys(setup.choices if first else setup.notes)
        first = first or setup
    assert first
    return Preflight(scenario, first, identity.hexdigest(), loads, origins, list(notes))
