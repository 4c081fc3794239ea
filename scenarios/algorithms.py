"""Asking each algorithm's program, rules and problem for their defaults and objections."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csgraph

from graphlms.agents.algorithm import Algorithm, Encoding
from graphlms.agents.catalog import PROGRAMS
from graphlms.agents.context import Context, Objection, rounded
from graphlms.agents.plugins import Plugins
from graphlms.agents.program import Program
from graphlms.agents.rules import RULES, rule_class
from graphlms.network.engine.blame import blamed_on_plugin
from graphlms.network.errors import InputError
from graphlms.network.faults import Distorting, Downing, Forging, Garbling
from graphlms.network.graphs.graph import Graph
from graphlms.problems.base import Data
from graphlms.readers.labels import listed
from graphlms.scenarios.graph_facts import GraphMatrices
from graphlms.scenarios.schema.rules import check_options
from graphlms.scenarios.schema.scenario import Scenario
from graphlms.scenarios.signals import with_signal_defaults


def context_of(scenario: Scenario, data: Data) -> Context:
    plugins = scenario.plugins
    cycles = [getattr(f, "period", None) for f in scenario.settings.fault if isinstance(f, Downing)]
    return Context(
        problem=data.settings.problem,
        traits=data.traits,
        order=data.order,
        curvature=data.curvature,
        is_sampled=data.is_sampled,
        input_scale=data.input_scale,
        peak_variance=data.model.sensors.input_variance.max() if data.model else data.input_scale,
        duty_cycles=tuple(cycle for cycle in cycles if isinstance(cycle, int) and cycle),
        graph=GraphMatrices(data.graph),
        rule=lambda role, algorithm: rule_class(role, algorithm, plugins),
    )


def program_of(algorithm: Algorithm, plugins: Plugins) -> type[Program]:
    return plugins.find(algorithm.program, PROGRAMS)


def resolved_algorithms(scenario: Scenario, data: Data) -> tuple[Algorithm, ...]:
    context, algorithms = context_of(scenario, data), []
    for at, algorithm in enumerate(scenario.settings.algorithm):
        with blamed_on_plugin(f"algorithm.{at}: failed to choose its defaults", scenario.plugins):
            algorithms.append(_resolved(algorithm, data, scenario, context, f"algorithm.{at}"))
    if twice := [name for name, n in Counter(a.name for a in algorithms).items() if n > 1]:
        raise InputError(f"algorithm: more than one is called {listed(twice)}; give each a `name`")
    return tuple(algorithms)


def _resolved(
    given: Algorithm, data: Data, scenario: Scenario, context: Context, place: str
) -> Algorithm:
    program, faults = program_of(given, scenario.plugins), scenario.settings.fault
    algorithm = program.with_defaults(given, context)
    if data.traits.is_float32 and not program.needs_float64:
        algorithm = replace(algorithm, estimates=_in_float32(algorithm.estimates))
    for key, cause in _objections(algorithm, program, data, context):
        raise InputError(f"{place}.{key}: {cause}")
    check_options(program, algorithm.options.get("program", {}), f"{place}.options.program")
    for role in RULES:
        rule = context.rule(role, algorithm)
        algorithm = algorithm.with_options(role, rule.default_options(context))
        check_options(rule, algorithm.options.get(role, {}), f"{place}.options.{role}")  # type: ignore[call-overload]
    is_altered = any(isinstance(fault, Garbling | Distorting | Forging) for fault in faults)
    return replace(
        with_signal_defaults(algorithm, data, place),
        screening=is_altered if algorithm.screening is None else algorithm.screening,
        step=algorithm.step or _default_step(program, algorithm, context),
        threshold=algorithm.threshold or context.rule("trust", algorithm).default_threshold,
    )


def _in_float32(encoding: Encoding) -> Encoding:
    has_format = encoding.differential or not encoding.bits
    is_wider = has_format and encoding.format == "float64"
    return replace(encoding, format="float32") if is_wider else encoding


def _default_step(program: type[Program], algorithm: Algorithm, context: Context) -> float:
    """With momentum, a steady gradient moves a node 1 / (1 − β) times as far."""
    step = program.default_step(algorithm, context)
    return rounded(step * (1 - algorithm.momentum)) if algorithm.momentum else step


def _objections(
    algorithm: Algorithm, program: type[Program], data: Data, context: Context
) -> Iterator[Objection]:
    if not str(algorithm.name).isprintable():
        yield "name", f"{algorithm.name!r} holds a control character"
    yield from program.objections(algorithm, context)
    try:
        encodings = {"signals": algorithm.signals, "estimates": program.encoding(algorithm)}
    except ValueError as error:
        yield "estimates", f"in {algorithm.program}, {error}"
    yield from program.objections_to_steps(algorithm, context)
    for part, encoding in encodings.items():
        if encoding.top and not encoding.cumulative:
            yield f"{part}.top", 'needs program = "choco", or `cumulative = true`'
    for role in RULES:
        if cause := context.rule(role, algorithm).objection(getattr(algorithm, role), context):
            yield role, cause
    yield from data.objections(algorithm)
    yield from _objections_to_peers(algorithm, program, data.graph)

    def takes_directions(kind: type[Program]) -> bool:
        """Rows that sum to 1 lead to the optimum of some weighted sum of the costs."""
        return not (kind.needs_symmetry or (kind.needs_balance and data.traits.is_shared))

    is_balanced = algorithm.peers == "matching" or (algorithm.peers and not program.needs_symmetry)
    if data.graph.is_directed and not (
        algorithm.is_centralized or is_balanced or takes_directions(program)
    ):
        cause = f"{algorithm.program} needs symmetric weights"
        cause += " to find a common optimum" * (not program.needs_symmetry)
        others = ", ".join(name for name, kind in PROGRAMS.items() if takes_directions(kind))
        way_out = "; `two_way = true` in [graph] keeps only the pairs that are linked both ways"
        way_out *= data.graph.timetable is not None
        yield "program", f"{cause}, and the graph is directed{way_out}; these do not: {others}"


def _objections_to_peers(
    algorithm: Algorithm, program: type[Program], graph: Graph
) -> Iterator[Objection]:
    is_pairwise = program.needs_symmetry and not program.mixes
    if algorithm.peers == "exponential" and is_pairwise and graph.nodes > 2:
        cause = f"{algorithm.program} needs each link to be used both ways at once"
        yield "peers", f'{cause}, and with "exponential" none is; take "matching"'
    if algorithm.peers != "matching" or (graph.timetable and graph.timetable.may_vanish):
        return
    links = graph.weights > 0
    mutual = links.multiply(links.T)
    pieces = csgraph.connected_components(mutual)[0]
    if mutual.nnz and pieces > csgraph.connected_components(links, connection="weak")[0]:
        cause = "a matching uses only the edges that go both ways"
        yield "peers", f"{cause}, and those leave the graph in {pieces:,} parts that never meet"


def remarks(algorithms: Sequence[Algorithm], data: Data, plugins: Plugins) -> Iterator[str]:
    """Why a run that is allowed may never reach its goal."""
    if not data.traits.is_shared:
        return
    links = data.graph.weights > 0
    if (pieces := csgraph.connected_components(links, connection="strong")[0]) > 1:
        cause = f"the graph has {pieces:,} parts that do not all hear each other"
        yield f"{cause}, so the common optimum is out of reach"
    for a in algorithms:
        if a.combine == "leaky":
            yield f"{a.name}: leaky links let each node go to the optimum of its own cost in time"
    for a in algorithms if np.ptp(links.sum(axis=1)) else ():
        if a.combine == "uniform" and not (a.peers or program_of(a, plugins).is_push):
            yield f"{a.name}: uniform weights count a node by its degree, which moves its goal"
