"""Recording the value of every expression in the functions of users' files."""

import ast
import builtins
import sys
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from types import CodeType
from typing import Any

import numpy as np

from graphlms.agents.plugins import origin_of, revive
from graphlms.network.engine.experiment import Experiment

MOST_BYTES = 300e6
"""Arrays that are so large gain little from sharing a batch."""
_RECORD = "_graphlms_record"
_RECORDED = (ast.Call, ast.BinOp, ast.Compare, ast.Subscript, ast.Attribute, ast.Name, ast.Lambda)
_SHAPE_ARGUMENTS = dict.fromkeys(("zeros", "ones", "empty", "full"), slice(1)) | {
    "state": slice(None),
    "reshape": slice(None),
    "broadcast_to": slice(1, 2),
}


class Recorder(ast.NodeTransformer):
    """Rewrites those expressions, so that each hands its value to `record`."""

    def __init__(self) -> None:
        self.values: list[tuple[int, Any]] = []
        """Each expression's number, and its value if that is made of numbers."""
        self._of_branching: list[set[int]] = []
        """The expressions of each function that may take another branch later."""
        self._shapes: set[ast.AST] = set()
        self._named: set[CodeType] = set()
        self._called: set[CodeType] = set()
        self._count = self._depth = self._bytes = 0
        vars(builtins)[_RECORD] = self.record

    def record(self, number: int, is_shape: bool, value: Any) -> Any:
        self._called.add(sys._getframe(1).f_code)
        if _RECORD in getattr(code := getattr(value, "__code__", None), "co_names", ()):
            self._named.add(code)  # type: ignore[arg-type]
        is_size = type(value) is int or (type(value) is tuple and {*map(type, value)} == {int})
        is_data = isinstance(value, np.ndarray | np.generic | float | bool)
        self.values.append((number, np.array(value) if is_data or is_size > is_shape else None))
        self._bytes += getattr(value, "nbytes", 0) if is_data else 0
        if self._bytes > MOST_BYTES:
            raise MemoryError
        return value

    def has_seen_all(self) -> bool:
        """Whether all has been evaluated that may be later."""
        evaluated = {number for number, _ in self.values}
        are_whole = all(each <= evaluated or not each & evaluated for each in self._of_branching)
        return are_whole and self._named <= self._called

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
        self._shapes.update(_mere_shapes(node))
        self._depth += is_function
        self.generic_visit(node)
        self._depth -= is_function
        if is_branching:
            self._of_branching.append(set(range(first, self._count)))
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        if not (self._depth and isinstance(node, _RECORDED) and is_read):
            return node
        self._count += 1
        facts = ast.Constant(self._count - 1), ast.Constant(node in self._shapes)
        return ast.Call(ast.Name(_RECORD), [*facts, node], [])


def _mere_shapes(node: ast.AST) -> Iterator[ast.AST]:
    """Its parts in which a number of slots does no harm: it gives an array its shape, or is handed
    on to an expression that is recorded in turn."""
    if isinstance(node, ast.Call):
        name = getattr(node.func, "attr", getattr(node.func, "id", ""))
        for argument in node.args[_SHAPE_ARGUMENTS.get(name, slice(0))]:
            yield from ast.walk(argument)
    elif isinstance(node, ast.Assign | ast.Subscript):
        yield from getattr(node.value, "elts", [node.value])


def _conditions(function: ast.AST) -> Iterator[ast.expr]:
    """What decides which of its expressions are evaluated. A check that only raises does not."""
    for node in ast.walk(function):
        if isinstance(node, ast.If) and isinstance(node.body[0], ast.Raise) and not node.orelse:
            continue
        if isinstance(node, ast.If | ast.IfExp | ast.While):
            yield node.test
        elif isinstance(node, ast.For | ast.comprehension):
            yield from (node.iter, *getattr(node, "ifs", ()))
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
