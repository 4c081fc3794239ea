"""Writing out the defaults of the algorithms, which may depend on the rest of the scenario."""

from collections import Counter
from dataclasses import replace
from typing import Any

from graphlms.agents.algorithm import CENTRALIZED, Algorithm
from graphlms.agents.catalog import PROGRAMS
from graphlms.agents.programs.push_sum import AVERAGING_RESERVE
from graphlms.agents.rules import RULES
from graphlms.network.errors import InputError
from graphlms.network.faults import Distorting, Forging, Garbling
from graphlms.problems.base import Data
from graphlms.problems.shared_optimum import Common
from graphlms.readers.labels import listed
from graphlms.scenarios.compatibility import objections
from graphlms.scenarios.graph_facts import default_step
from graphlms.scenarios.reviews import with_review_period
from graphlms.scenarios.schema.rules import check_options
from graphlms.scenarios.schema.scenario import Scenario
from graphlms.scenarios.signals import with_signal_defaults


def resolved_algorithms(scenario: Scenario, data: Data) -> tuple[Algorithm, ...]:
    algorithms = tuple(
        _resolved(algorithm, data, scenario, f"algorithm.{at}")
        for at, algorithm in enumerate(scenario.settings.algorithm)
    )
    if twice := [name for name, n in Counter(a.name for a in algorithms).items() if n > 1]:
        raise InputError(f"algorithm: more than one is called {listed(twice)}; give each a `name`")
    return algorithms


def _with_plain_rules(given: Algorithm, data: Data) -> Algorithm:
    """Other programs run as they were published: on the plain gradient, with every neighbour.
    So does diffusion on a common optimum, which unequal weights or distrust would move."""
    if given.program == "diffusion" and not isinstance(data.problem, Common):
        usual = "lms" if data.settings.problem == "regression" else None
        return replace(given, adapt=given.adapt or usual, combine=given.combine or "uniform")
    if given.program == "push-sum" and data.settings.problem == "average":
        options = {"reserve": AVERAGING_RESERVE} | given.options.get("program", {})
        given = replace(given, options=given.options | {"program": options})
    is_named_by_rule = given.is_centralized or (given.program == "diffusion" and given.trust)
    return replace(
        given,
        name=given.name or (None if is_named_by_rule else given.program.rpartition(":")[2]),
        adapt=given.adapt or "lms",
        trust=given.trust or (None if given.is_centralized else "everyone"),
        combine=given.combine or "metropolis",
    )


def _resolved(written: Algorithm, data: Data, scenario: Scenario, place: str) -> Algorithm:
    given = _with_plain_rules(written, data)
    is_recorded, is_central = data.task is not None, given.is_centralized
    if is_central and is_recorded:
        raise InputError(f"{place}.combine: a recording has no true clusters to centralise")
    trust = given.trust or ("nobody" if is_central else "auto")
    if trust == "oracle" and is_recorded:
        raise InputError(f"{place}.trust: a recording has no true clusters for an oracle to know")
    name = given.name or (CENTRALIZED if is_central else trust.rpartition(":")[2])
    if not name.isprintable():
        raise InputError(f"{place}.name: {name!r} holds a control character")
    is_altered = any(
        isinstance(fault, Garbling | Distorting | Forging) for fault in scenario.settings.fault
    )
    adapt = given.adapt or ("ridge" if is_recorded else "plms")
    is_ridge = adapt == "ridge"
    algorithm = replace(
        with_signal_defaults(given, data, place),
        name=name,
        adapt=adapt,
        trust="predictive" if is_ridge and trust == "auto" else trust,
        sequence=given.sequence or ("combine-then-adapt" if is_ridge else "adapt-then-combine"),
        screening=is_altered if given.screening is None else given.screening,
    )
    algorithm = with_review_period(algorithm, data.settings.order or 1, scenario.settings.fault)
    program = scenario.plugins.find(algorithm.program, PROGRAMS)
    for key, cause in objections(written, algorithm, program, data):
        raise InputError(f"{place}.{key}: {cause}")
    check_options(program, algorithm.options.get("program", {}), f"{place}.options.program")
    rules: dict[str, Any] = {}
    for role in ("adapt", "trust", "combine"):
        rules[role] = scenario.plugins.find(getattr(algorithm, role), RULES[role])
        options = algorithm.options.get(role, {})
        check_options(rules[role], options, f"{place}.options.{role}")
    return replace(
        algorithm,
        step=given.step or default_step(algorithm, rules["adapt"], data),
        threshold=given.threshold or rules["trust"].default_threshold,
    )
