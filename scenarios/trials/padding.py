"""Whether a user's code gives the same numbers in a batch that has spare slots.

Every expression in it is compared, and not just the results. A mean over all slots then shows
even if `np.where` chooses it only late in a run.
"""

import ast
import builtins
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from graphlms.agents.plugins import origin_of, revive
from graphlms.network.engine.experiment import Experiment
from graphlms.network.engine.loop import RoundLoop
from graphlms.network.runtime.job import Job

_RECORDED = (ast.Call, ast.BinOp, ast.Compare, ast.Subscript, ast.Attribute)
_SAID = (1.0, -1.0, 0.5, 0.0, -0.01, 1.0, 0.01)
"""What the nodes outside the trial send, in turn. A spare slot's zero is then now the least value
and now the greatest."""


def ignores_spare_slots(job: Job, width: int) -> bool:
    """Run the small job as it is, and with so many slots. This changes the process: fork first."""
    recorder = _Recorder()
    experiment = recorder.instrumented(replace(job.experiment, runs=2))
    plain, padded = (_values(job, experiment, recorder, slots) for slots in (0, width))
    if len(plain) != len(padded) or not all(map(_agree, plain, padded)):
        return False
    evaluated = {number for number, _ in plain}
    return all(each <= evaluated or not each & evaluated for each in recorder.of_branching)


def _values(
    job: Job, experiment: Experiment, recorder: "_Recorder", width: int
) -> list[tuple[int, Any]]:
    values = recorder.values = []
    loop = RoundLoop(replace(experiment, may_pad=False), job.topology, job.problem, width=width)
    said = iter(_SAID * (experiment.marks[0] + 1) * len(loop.buffers))

    def swap(exchange: int) -> None:
        value = next(said)
        for frame in loop.buffers[exchange].incoming.values():
            frame[...] = value

    loop.advance(0, experiment.marks[0] + 1, swap)
    return values + [(-1, a) for stepper in loop.steppers for a in stepper.state().values()]


def _agree(plain: tuple[int, Any], padded: tuple[int, Any]) -> bool:
    """Neighbours come first, so all that the padded value has beyond the plain one is spare."""
    (number, ours), (other, theirs) = plain, padded
    if number != other or np.ndim(ours) != np.ndim(theirs):
        return False
    if ours is None or theirs is None:
        return ours is theirs
    theirs = theirs[tuple(map(slice, ours.shape))]
    return np.array_equal(ours, theirs, equal_nan=ours.dtype.kind == "f")


class _Recorder(ast.NodeTransformer):
    """Rewrites the expressions in functions, so that each hands its value to `record`."""

    def __init__(self) -> None:
        self.values: list[tuple[int, Any]] = []
        self.of_branching: list[set[int]] = []
        """The expressions of each function that may take another branch later."""
        self._count, self._depth = 0, 0
        vars(builtins)["_graphlms_record"] = self.record

    def record(self, number: int, value: Any) -> Any:
        """Whole numbers are left out: `degree` differs, and only what is made of it matters."""
        is_compared = isinstance(value, np.ndarray | np.generic | float | bool)
        self.values.append((number, np.array(value) if is_compared else None))
        return value

    def instrumented(self, experiment: Experiment) -> Experiment:
        plugins, faults = copy(experiment.plugins), list(experiment.faults)
        plugins.sources = {
            path: ast.unparse(self.visit(ast.parse(text))) for path, text in plugins.sources.items()
        }
        for path in plugins.sources:  # what runs on import is not to be recorded
            plugins.module(path)
        for at, fault in enumerate(faults):
            if not isinstance(origin := origin_of(type(fault)), type):
                twin: Any = revive((origin[0], plugins.sources[origin[0]], origin[2]))
                vars(twin).update(vars(fault))
                faults[at] = twin
        return replace(experiment, plugins=plugins, faults=tuple(faults))

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Raise | ast.pattern | ast.arguments):
            return node
        if isinstance(node, ast.FunctionDef):
            node.returns = None
        is_function, first = isinstance(node, ast.FunctionDef | ast.Lambda), self._count
        is_setup = getattr(node, "name", "") == "setup"
        is_branching = is_function and any(_may_change(c, is_setup) for c in _conditions(node))
        self._depth += is_function
        self.generic_visit(node)
        self._depth -= is_function
        if is_branching:
            self.of_branching.append(set(range(first, self._count)))
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        if not (self._depth and isinstance(node, _RECORDED) and is_read):
            return node
        self._count += 1
        return ast.Call(ast.Name("_graphlms_record"), [ast.Constant(self._count - 1), node], [])


def _conditions(function: ast.AST) -> Iterator[ast.expr]:
    """What decides which of its expressions are evaluated. A check that only raises does not."""
    for node in ast.walk(function):
        if isinstance(node, ast.If) and isinstance(node.body[0], ast.Raise) and not node.orelse:
            continue
        if isinstance(node, ast.If | ast.IfExp | ast.While):
            yield node.test
        elif isinstance(node, ast.BoolOp):
            yield from node.values[:-1]
        elif isinstance(node, ast.Match):
            yield node.subject


def _may_change(condition: ast.expr, is_setup: bool) -> bool:
    """Whether it may turn out otherwise later, or at another node. Attributes of `self` cannot:
    those that change are state, which has lanes, and code never branches on lanes."""
    text = ast.unparse(condition)
    nodes = ast.walk(ast.parse(text.replace("now.is_ready", "True")))  # false only at first
    others = [n for n in nodes if isinstance(n, ast.Call) or getattr(n, "id", "self") != "self"]
    return "degree" in text or (not is_setup and bool(others or ".now" in text))
