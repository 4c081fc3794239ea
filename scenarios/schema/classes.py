"""Classes that were passed in place of the names of plug-ins."""

import sys
from itertools import count
from typing import Any

from graphlms.agents.catalog import PROGRAMS
from graphlms.agents.messages.codecs import Codec
from graphlms.agents.program import Program
from graphlms.agents.rule import Rule
from graphlms.agents.rules import RULES
from graphlms.network.errors import InputError
from graphlms.network.faults import FAULTS, Fault
from graphlms.network.problems import Cost
from graphlms.scenarios.transcribing.classes import source_of

_BUILT_IN: list[Any] = [PROGRAMS, *RULES.values(), FAULTS]


def _bases() -> tuple[type, ...]:
    """Whoever has a PyTorch module at hand has imported PyTorch already."""
    modules = [sys.modules["torch.nn"].Module] if "torch.nn" in sys.modules else []
    return (Program, Rule, Codec, Fault, Cost, *modules)


def is_captured(path: str) -> bool:
    """Whether this stands for the source of a class, and not for a file."""
    return path.startswith("<") and path.endswith(">")


def with_classes_named(value: Any, texts: dict[str, str], place: str = "") -> Any:
    """Each class becomes `<Class>:Class`, and its source is added to `texts`."""
    if isinstance(value, dict):
        return {
            key: with_classes_named(entry, texts, f"{place}.{key}") for key, entry in value.items()
        }
    if type(value) in (list, tuple) and not place.startswith(".graph"):
        named = (with_classes_named(one, texts, f"{place}.{at}") for at, one in enumerate(value))
        return type(value)(named)
    if isinstance(value, _bases()):
        name = type(value).__name__
        form = f'{{"kind": {name}, ...}}' if isinstance(value, Fault) else f"{name} itself"
        raise InputError(f"{place[1:]}: this is an instance of {name}; pass {form}")
    if not isinstance(value, type):
        return value
    try:
        return _name(value, texts)
    except InputError as error:
        raise InputError(
            f"{place[1:]}: the class {value.__name__} cannot be used: {error}"
        ) from None


def _name(kind: type, texts: dict[str, str]) -> str:
    if names := [name for known in _BUILT_IN for name in known if known[name] is kind]:
        return names[0]
    if not issubclass(kind, _bases()) or kind.__module__.startswith("graphlms."):
        raise InputError(
            "it is no subclass of your own of a program, rule, codec, fault, cost or module"
        )
    source = source_of(kind)
    paths = (f"<{kind.__name__}{f' {number}' * (number > 1)}>" for number in count(1))
    path = next(path for path in paths if texts.setdefault(path, source) == source)
    return f"{path}:{kind.__name__}"
