"""All that the emulator knows of a program comes from its class, so a user's is as good."""

import inspect
import tomllib
from pathlib import Path

import pytest

from graphlms import InputError, Scenario
from graphlms.agents import Program
from graphlms.agents.catalog import PROGRAMS
from graphlms.analysis.theory.stability import stable_step
from graphlms.scenarios.setup import prepare

PROBLEMS = {
    "graph-filter": {},
    "average": {"data": {"problem": "average"}, "fault": [{"kind": "loss", "rate": 0.1}]},
    "table": {"data": {"problem": "table", "samples": 40}, "links": {"radio": "802.15.4"}},
}


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_subclass_and_a_copy_have_the_built_ins_defaults_and_digest(
    inline, tmp_path, name, problem
):
    kind = PROGRAMS[name]
    (tmp_path / "copy.py").write_text(Path(inspect.getfile(kind)).read_text())
    (tmp_path / "sub.py").write_text(
        f"from {kind.__module__} import {kind.__name__}\nclass Empty({kind.__name__}): pass"
    )
    programs = [name, f"{tmp_path}/sub.py:Empty", f"{tmp_path}/copy.py:{kind.__name__}"]
    scenario = Scenario(
        PROBLEMS[problem],
        iterations=12,
        graph={"kind": "path", "nodes": 4},
        algorithm=[{"name": str(at), "program": program} for at, program in enumerate(programs)],
        report={"fault_impact": False},
    )
    result, setup = inline.run(scenario), prepare(scenario)
    stored = tomllib.loads(result.inputs["scenario.toml"].decode())["algorithm"]
    keys = [table | {"name": "", "program": ""} for table in stored]
    assert keys[0] == keys[1] == keys[2]
    assert result.algorithms.digest.nunique() == result.algorithms.unmet.map(tuple).nunique() == 1
    assert len({stable_step(setup, algorithm) for algorithm in setup.settings.algorithm}) == 1


class Choosy(Program):
    @classmethod
    def stable_load(cls, algorithm, context):
        return 0.02

    @classmethod
    def objections(cls, algorithm, context):
        if context.order > 2:
            yield "program", "it takes two unknowns at most"


def test_a_users_program_declares_its_limit_and_its_objections(on_table):
    average = {"data": {"problem": "average"}, "algorithm": [{"program": Choosy}]}
    setup = prepare(Scenario(average))
    (algorithm,) = setup.settings.algorithm
    assert (algorithm.step, stable_step(setup, algorithm)) == (0.01, 0.02)
    with pytest.raises(InputError, match=r"algorithm\.0\.program: it takes two unknowns"):
        prepare(Scenario(on_table({"program": Choosy})))
