"""Catching the mistakes in a user's class that would give wrong numbers instead of an error."""

import ast
import inspect
from collections.abc import Callable
from functools import cache
from itertools import chain
from typing import Any

import numpy as np

from graphlms.agents.measure import TAKEN
from graphlms.agents.memory import Array, Memory, Stateful
from graphlms.agents.plugins import origin_of

Check = Callable[[Any], Array]

_DATA = (int, float, np.generic, np.ndarray, list, dict, set)
_DRAWS = ("uniform", "shared_uniform")
_PLACE_OF_TURN = {"present": 1, "is_key": 1, "encode": 2, "decode": 2, "rounding_error": 3}


def is_users(owner: object) -> bool:
    return not isinstance(origin_of(type(owner)), type)


def mentions(owner: object, *words: str) -> bool:
    """Whether any of the words stands in the file of a user's class."""
    origin = origin_of(type(owner))
    return isinstance(origin, tuple) and any(word in origin[1] for word in words)


def passes_keyword(kind: type, keyword: str) -> bool:
    """Whether any method of the class calls something with that keyword argument."""
    methods = [vars(base).values() for base in kind.__mro__]
    codes = [method.__code__ for method in chain(*methods) if inspect.isfunction(method)]
    for code in codes:  # it grows by the functions within them
        codes += [inner for inner in code.co_consts if inspect.iscode(inner)]
    return any(isinstance(c, tuple) and keyword in c for code in codes for c in code.co_consts)


@cache
def reads_count(source: str) -> bool:
    """Whether a user's file makes more of a node's step count than to key a draw with it. The
    manual promises such code a plain number."""
    nodes = list(ast.walk(ast.parse(source)))
    draws = [n for n in nodes if isinstance(n, ast.Call) and _attribute(n.func) in _DRAWS]
    keys = [argument for draw in draws for argument in draw.args]
    return any(_reads_turn(n) or (_attribute(n) == "iteration" and n not in keys) for n in nodes)


def _attribute(node: ast.AST) -> str:
    """Its name, also as `getattr` is given it."""
    return str(node.value) if isinstance(node, ast.Constant) else getattr(node, "attr", "")


def _reads_turn(method: ast.AST) -> bool:
    if isinstance(method, ast.Name) and isinstance(method.ctx, ast.Store):  # encode = flip
        return method.id in ("encode", "decode")
    if not (isinstance(method, ast.FunctionDef) and method.name in _PLACE_OF_TURN):
        return False
    turn = [each.arg for each in method.args.args][_PLACE_OF_TURN[method.name] :][:1]
    return not turn or any(isinstance(n, ast.Name) and n.id in turn for n in ast.walk(method))


def isolate(
    owner: object, method: str, check: Check = np.array, *, edits: tuple[int, ...] = ()
) -> None:
    """Have a user's method work on copies, so that it cannot change what others see.

    `edits` are the positions of the arguments that it is meant to write to. `check` takes its
    result and returns a copy, since the result may be the owner's own state.
    """
    if not is_users(owner) or not hasattr(owner, method):
        return
    call = getattr(owner, method)

    def isolated(*arguments: Any) -> Any:
        copies = [
            given.copy() if hasattr(given, "copy") and at not in edits else given
            for at, given in enumerate(arguments)
        ]
        result = call(*copies)
        try:
            return check(result)
        except _UnfitError as error:
            raise TypeError(f"{type(owner).__name__}.{method} gave {error}") from None

    setattr(owner, method, isolated)


def shaped(words: str, *shape: int) -> Check:
    """NumPy would broadcast many a wrong shape in silence."""

    def check(result: Any) -> Array:
        array = np.array(result)
        if array.shape != shape:
            raise _UnfitError(f"the shape {array.shape}, but should give {words}: {shape}")
        return array

    return check


def named_lanes(lanes: int) -> Callable[[Any], Any]:
    def check(result: Any) -> dict[str, Array]:
        if not isinstance(result, dict):
            raise _UnfitError(f"a {type(result).__name__}, but should give a dict of arrays")
        for name in result:
            if not (isinstance(name, str) and name.isprintable()) or name in TAKEN or not name:
                raise _UnfitError(f"the name {name!r}, which is taken or is no plain text")
        return {name: shaped("lanes", lanes)(value).astype(float) for name, value in result.items()}

    return check


def verdicts(degree: int, lanes: int) -> Check:
    in_shape = shaped("degree × lanes", degree, lanes)

    def check(result: Any) -> Array:
        if (array := in_shape(result)).dtype == bool:
            return array
        if len(others := array[(array != 0) & (array != 1)]):
            raise _UnfitError(f"{others[0]}, but a verdict is true or false")
        return array.astype(bool)

    return check


class _UnfitError(Exception):
    pass


class StateAudit:
    """Notices data that changes without being declared as state. No checkpoint would hold it."""

    def __init__(self, owner: Stateful, memory: Memory) -> None:
        self.owner, self._name = owner, type(owner).__name__
        if owner.has_lost_state():
            raise TypeError(f"{self._name} must keep each state as an attribute")
        self._shapes = memory.shapes_of(owner)
        self._before = self._contents()

    def check(self) -> None:
        for name, shape in self._shapes.items():
            if (found := np.shape(getattr(self.owner, name))) != shape:
                raise TypeError(f"{self._name}.{name} has the shape {found}, but began as {shape}")
        for name, content in self._contents().items():
            if content != self._before.get(name):
                raise TypeError(
                    f"{self._name}.{name} changes during the run, "
                    "so it must be declared in setup with self.state(...)"
                )

    def _contents(self) -> dict[str, bytes]:
        return {
            name: value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode()
            for name, value in vars(self.owner).items()
            if isinstance(value, _DATA) and name not in self._shapes
        }
