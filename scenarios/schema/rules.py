"""Checking the names of rules and faults, and loading the users' files that some of them name."""

import inspect
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.catalog import PROGRAMS
from graphlms.agents.messages.codecs import Codec
from graphlms.agents.messages.formats import FLOAT_BITS
from graphlms.agents.plugins import Plugins, is_plugin
from graphlms.agents.program import Program
from graphlms.agents.rules import BASES, RULES
from graphlms.network.engine.blame import own_traceback
from graphlms.network.errors import InputError
from graphlms.network.faults import FAULTS, Fault
from graphlms.network.problems import Cost
from graphlms.readers.text import read_text
from graphlms.scenarios.schema.classes import is_captured
from graphlms.scenarios.schema.tables import DataSettings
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

    def data(self, data: DataSettings) -> DataSettings:
        if not is_plugin(data.problem):
            return data
        return replace(data, problem=self._checked(data.problem, {}, Cost, "data.problem"))

    def fault(self, table: Any, place: str) -> Fault:
        if not isinstance(table, dict) or not isinstance(table.get("kind"), str):
            raise InputError(f"{place}.kind: is missing; the choices are {', '.join(FAULTS)}")
        for key in ("nodes", "links"):
            check_not_a_count(table.get(key), f"{place}.{key}")
        kind = self._checked(table["kind"], FAULTS, Fault, f"{place}.kind")
        try:
            fault: Fault = validated(self.plugins.find(kind, FAULTS), table | {"kind": kind}, place)
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            details = own_traceback(error, self.plugins)
            raise InputError(f"{place}: failed to check its settings:\n{details}") from None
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
            module = self.plugins.module(path)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        except (Exception, SystemExit) as error:
            details = own_traceback(error, self.plugins)
            raise InputError(f"{place}: {path} failed to load:\n{details}") from None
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
