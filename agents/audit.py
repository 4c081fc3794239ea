"""Catching the two mistakes in a user's class that would give wrong numbers instead of an error."""

import dis
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from graphlms.agents.memory import Array, Memory
from graphlms.agents.plugins import origin_of

_DATA = (int, float, np.generic, np.ndarray, list, dict, set)


def is_users(owner: object) -> bool:
    return not isinstance(origin_of(type(owner)), type)


def insist_on_shape(owner: object, method: str, words: str, shape: tuple[int, ...]) -> None:
    """NumPy would broadcast many a wrong shape in silence. The result is copied, too, since it
    may be the rule's own state."""
    if not is_users(owner):
        return
    call: Callable[..., Array] = getattr(owner, method)

    def checked(*arguments: Any) -> Array:
        result = np.array(call(*arguments))
        if result.shape != shape:
            raise TypeError(
                f"{type(owner).__name__}.{method} gave the shape {result.shape}, "
                f"but should give {words}: {shape}"
            )
        return result

    setattr(owner, method, checked)


class StateAudit:
    """Notices data that changes without being declared as state. No checkpoint would hold it."""

    def __init__(self, owner: object, memory: Memory) -> None:
        self.owner = owner
        self._names = _assigned_attributes(type(owner)) - memory.attributes_of(owner)
        self._before = self._contents()

    def check(self) -> None:
        for name, content in self._contents().items():
            if content != self._before.get(name):
                raise TypeError(
                    f"{type(self.owner).__name__}.{name} changes during the run, "
                    "so it must be declared in setup with self.state(...)"
                )

    def _contents(self) -> dict[str, bytes]:
        values = {name: getattr(self.owner, name, None) for name in sorted(self._names)}
        return {
            name: value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode()
            for name, value in values.items()
            if isinstance(value, _DATA)
        }


def _assigned_attributes(kind: type) -> set[str]:
    """Those that the user's own methods assign to."""
    own = [base for base in kind.__mro__ if not isinstance(origin_of(base), type)]
    methods = [value for base in own for value in vars(base).values() if inspect.isfunction(value)]
    steps = [step for method in methods for step in dis.get_instructions(method)]
    return {step.argval for step in steps if step.opname == "STORE_ATTR"}
