"""Checking the names of rules and faults, and loading the users' files that some of them name."""

import inspect
from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.catalog import PROGRAMS
from graphlms.agents.messages.codecs import Codec
from graphlms.agents.messages.formats import FLOAT_BITS
from graphlms.agents.plugins import Plugins, is_plugin
from graphlms.agents.program import Program
from graphlms.agents.rules import BASES, RULES
from graphlms.network.engine.blame import blamed_on_plugin
from graphlms.network.errors import InputError
from graphlms.network.faults import FAULTS, Fault
from graphlms.network.problems import Cost
from graphlms.problems.base import ProblemKeys
from graphlms.problems.catalog import PROBLEMS
from graphlms.problems.table.problem import TableKeys
from graphlms.readers.text import read_text
from graphlms.scenarios.schema.classes import is_captured
from graphlms.scenarios.schema.validation import nearest, validated


def located(path: Path | str, folder: Path) -> Path:
    """A path of a scenario, which may have been written on Windows."""
    return (folder / Path(str(path).replace("\\", "/")).expanduser()).resolve()


class RuleFinder:
    """Gives settings back with `file.py:Class` made absolute, and collects those files."""

    def __init__(self, folder: Path, texts: dict[str, str]) -> None:
        """`texts` holds the files that were read already, and gains the others."""
        self.folder, self.texts, self.plugins = folder, texts, Plugins()

    def algorithm(self, algorithm: Algorithm, place: str) -> Algorithm:
        program = self._checked(algorithm.program, PROGRAMS, Program, f"{place}.program")
        changes: dict[str, Any] = {"program": program}
        for role, builtins in RULES.items():
            name = getattr(algorithm, role)
            if name is not None:
                changes[role] = self._checked(name, builtins, BASES[role], f"{place}.{role}")
        for part in ("signals", "estimates"):
            encoding, formats = getattr(algorithm, part), dict.fromkeys(FLOAT_BITS, Codec)
            name = self._checked(encoding.format, formats, Codec, f"{place}.{part}.format")
            check_options(
                self.plugins.find(name, formats), encoding.options, f"{place}.{part}.options"
            )
            changes[part] = replace(encoding, format=name)
        return replace(algorithm, **changes)

    def data(self, table: Any) -> ProblemKeys:
        if not isinstance(table, dict) or not isinstance(table.get("problem", ""), str):
            return validated(ProblemKeys, table, "data")  # which says what is wrong
        table = {key: value for key, value in table.items() if value is not None}
        check_not_a_count(table.get("hidden"), "data.hidden")
        if not (kind := next((kind for kind in PROBLEMS if kind.takes(table)), None)):
            hint = nearest(table["problem"], {kind.name: 0 for kind in PROBLEMS})
            raise InputError(f"data: the problem {table['problem']!r} is unknown; {hint}")
        _refuse_others_keys(kind, table)
        keys = validated(kind, table, "data")
        if isinstance(keys, TableKeys) and keys.model:
            name = self._checked(keys.model, {}, _module_class(), "data.model")
            return replace(keys, model=name)
        if not is_plugin(keys.problem):
            return keys
        name = self._checked(keys.problem, {}, Cost, "data.problem")
        check_options(self.plugins.find(name, {}), table.get("options", {}), "data.options")
        return replace(keys, problem=name)

    def fault(self, table: Any, place: str) -> Fault:
        if not isinstance(table, dict) or not isinstance(table.get("kind"), str):
            raise InputError(f"{place}.kind: is missing; the choices are {', '.join(FAULTS)}")
        for key in ("nodes", "links"):
            check_not_a_count(table.get(key), f"{place}.{key}")
        kind = self._checked(table["kind"], FAULTS, Fault, f"{place}.kind")
        with blamed_on_plugin(f"{place}: failed to check its settings", self.plugins):
            fault: Fault = validated(self.plugins.find(kind, FAULTS), table | {"kind": kind}, place)
        for key, value in asdict(fault).items():
            if isinstance(value, Path):
                setattr(fault, key, self._taken_along(value, f"{place}.{key}"))
        return fault

    def _taken_along(self, path: Path, place: str) -> Path:
        """A file that a fault names travels to the hosts as text."""
        path = located(path, self.folder)
        try:
            self.plugins.files[str(path)] = self._text(str(path))
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        return path

    def _text(self, path: str) -> str:
        if path not in self.texts:
            self.texts[path] = read_text(Path(path))
        return self.texts[path]

    def _checked(self, name: str, builtins: Mapping[str, type], base: type, place: str) -> str:
        if not is_plugin(name):
            if name not in builtins:
                raise InputError(f"{place}: {name!r} is unknown; {nearest(name, builtins)}")
            return name
        file, _, attribute = name.rpartition(":")
        path = file if is_captured(file) else str(located(file, self.folder))
        try:
            self.plugins.sources[path] = self._text(path)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        with blamed_on_plugin(f"{place}: {path} failed to load", self.plugins):
            module = self.plugins.module(path)
        fitting = [
            key
            for key, value in vars(module).items()
            if isinstance(value, type) and issubclass(value, base) and value is not base
        ]
        if attribute not in fitting and is_captured(path):
            raise InputError(f"{place}: the class {attribute} is no {base.__name__}")
        if attribute not in fitting:
            hint = f"; {nearest(attribute, fitting)}" if fitting else ""
            raise InputError(f"{place}: {path} has no {base.__name__} class {attribute!r}{hint}")
        return f"{path}:{attribute}"


def _module_class() -> type:
    if not find_spec("torch"):
        raise InputError(
            'data.model: it needs PyTorch; install it with pip install "graphlms[torch]"'
        )
    return import_module("torch.nn").Module


def _refuse_others_keys(kind: type[ProblemKeys], table: dict[str, Any]) -> None:
    for key in table:
        owners = [other for other in PROBLEMS if key in {known.name for known in fields(other)}]
        if not owners or kind in owners:
            continue
        if any(other.name == kind.name for other in owners):
            raise InputError(f"data: {kind.stray(key)}")
        names = " or ".join(dict.fromkeys(f'"{other.name}"' for other in owners))
        raise InputError(
            f"data: `{key}` has no meaning for the problem {table.get('problem', kind.name)}; "
            f"it goes with problem = {names}"
        )


def check_options(rule: Any, options: Mapping[str, Any], place: str) -> None:
    signature = inspect.signature(rule.setup)
    try:
        signature.bind(None, **options)
    except TypeError as error:
        takes = ", ".join(list(signature.parameters)[1:]) or "none"
        raise InputError(f"{place}: {error}; {rule.__name__} takes {takes}") from None


def check_not_a_count(value: object, place: str) -> None:
    """`nodes = 1` would pass for a share and mean every node."""
    if isinstance(value, int):
        raise InputError(
            f"{place}: {value} is ambiguous; write a list such as [{value}], or a share such as 0.1"
        )
