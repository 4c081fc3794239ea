"""Which program runs on which problem and graph, and with which rules."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csgraph

from graphlms.agents.algorithm import Algorithm, Encoding
from graphlms.agents.catalog import PROGRAMS
from graphlms.agents.plugins import is_plugin
from graphlms.agents.program import Program
from graphlms.problems.base import Data
from graphlms.problems.shared_optimum import Common
from graphlms.scenarios.graph_facts import EXACT
from graphlms.scenarios.schema.tables import MAX_FILTER_ORDER

GRADIENT_STEPS = ("lms", "plms")
FITTING_RULES = {"adapt": ("nlms", "newton", "rls", "ridge"), "trust": ("auto", "predictive")}
"""They look at a regressor and its output, not just at a gradient."""
MATRIX_RULES = {"adapt": ("newton", "rls", "ridge"), "trust": ("auto",)}
"""They keep a matrix of order × order."""

Objection = tuple[str, str]
"""A key of the algorithm, and what is wrong with it."""


def objections(
    given: Algorithm, algorithm: Algorithm, program: type[Program], data: Data
) -> Iterator[Objection]:
    """`algorithm` is `given` with its defaults."""
    yield from _to_rules(given, program)
    yield from _to_encodings(algorithm)
    yield from _to_problem(algorithm, data)
    if data.graph.is_directed and not algorithm.is_centralized:
        yield from _to_directions(algorithm, program, data)


def remarks(algorithms: Sequence[Algorithm], data: Data) -> Iterator[str]:
    """Why a run that is allowed may never reach its goal."""
    for a in algorithms:
        if a.program in EXACT and a.trust not in ("everyone", "nobody", "oracle"):
            yield f"{a.name}: trust that is learnt breaks the sum that {a.program} relies on"
    if not isinstance(data.problem, Common):
        return
    links = data.graph.weights > 0
    if (pieces := csgraph.connected_components(links, connection="strong")[0]) > 1:
        cause = f"the graph has {pieces:,} parts that do not all hear each other"
        yield f"{cause}, so the common optimum is out of reach"
    if np.ptp(links.sum(axis=1)):
        for a in algorithms:
            if a.combine == "uniform" and a.program != "push-pull":
                yield f"{a.name}: uniform weights count a node by its degree, which moves its goal"


def _to_rules(given: Algorithm, program: type[Program]) -> Iterator[Objection]:
    name = given.program
    if name == "diffusion":
        return
    if given.is_centralized:
        yield "combine", f"only diffusion can be centralised, not {name}"
    if not is_plugin(name):
        if given.adapt not in (None, *GRADIENT_STEPS):
            yield "adapt", f"{name} follows the gradient, so it takes only lms or plms"
        if name == "admm" and given.adapt == "plms":
            yield "adapt", "admm minimises the cost itself, and has no gradient to precondition"
        if given.sequence == "combine-then-adapt":
            yield "sequence", f"only diffusion has two sequences, not {name}"
    if not program.mixes:
        cause = f"{name} does not mix estimates, so"
        if given.trust not in (None, "everyone"):
            yield "trust", f"{cause} no trust rule can leave a neighbour out"
        if given.combine not in (None, "metropolis"):
            yield "combine", f"{cause} it uses no combination rule"


def _to_encodings(algorithm: Algorithm) -> Iterator[Objection]:
    for part in ("signals", "estimates"):
        encoding = getattr(algorithm, part)
        if algorithm.program == "choco" and part == "estimates":
            try:
                replace(encoding, cumulative=True)
            except ValueError as error:
                yield part, f"in choco, {error}"
        elif encoding.top and not encoding.cumulative:
            yield f"{part}.top", 'needs program = "choco", or `cumulative = true`'


def _to_problem(algorithm: Algorithm, data: Data) -> Iterator[Objection]:
    problem, order = data.settings.problem, data.settings.order or 0
    for role in FITTING_RULES:
        rule = getattr(algorithm, role)
        if isinstance(data.problem, Common) and rule in FITTING_RULES[role]:
            yield role, f"{rule} needs a stream of regressors, which the problem {problem} lacks"
        if order > MAX_FILTER_ORDER and rule in MATRIX_RULES[role]:
            cause = f"{rule} keeps a matrix at each node, and takes {MAX_FILTER_ORDER} unknowns"
            yield role, f"{cause} at most, not {order:,}; choose another rule"
    if algorithm.missing_signal == "infer" and not data.entries:
        yield "missing_signal", "only the regressor over graph and time can infer a signal"
    if algorithm.missing_signal == "scale" and data.entries:
        yield "missing_signal", "only the paper's regressor is scaled; use `infer` for this one"
    if problem != "graph-filter" and algorithm.signals != Encoding():
        yield "signals", f"no signals travel in the problem {problem}"


def _to_directions(algorithm: Algorithm, program: type[Program], data: Data) -> Iterator[Objection]:
    def runs(kind: type[Program]) -> bool:
        """Rows that sum to 1 lead to the optimum of some weighted sum of the costs."""
        return kind.is_push or not (kind.needs_symmetry or isinstance(data.problem, Common))

    if program.needs_symmetry or not (runs(program) or is_plugin(algorithm.program)):
        cause = f"{algorithm.program} needs symmetric weights"
        if not program.needs_symmetry:
            cause += " to find a common optimum"
        others = ", ".join(name for name, kind in PROGRAMS.items() if runs(kind))
        yield "program", f"{cause}, and the graph is directed; these do not: {others}"
