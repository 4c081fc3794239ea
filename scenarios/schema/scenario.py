"""A scenario: from a file, a bundled name or Python values, checked as soon as it is made."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

from graphlms.network.errors import InputError
from graphlms.network.links.settings import RADIOS
from graphlms.readers.text import read_text
from graphlms.scenarios.bundled import bundled
from graphlms.scenarios.schema.classes import is_captured, with_classes_named
from graphlms.scenarios.schema.rules import RuleFinder, located
from graphlms.scenarios.schema.search import parsed_search
from graphlms.scenarios.schema.tables import ScenarioSettings
from graphlms.scenarios.schema.validation import nearest, validated

Tables = dict[str, Any]


class Scenario:
    """What to run.

    >>> Scenario("paper", runs=20).set({"graph.nodes": 30}).settings.graph.nodes
    30

    Keywords are the tables of a scenario file, and replace those of `source`. `graph` may be a
    networkx or PyGSP graph or a matrix, and `data["input"]` and `data["output"]` may be arrays or
    DataFrames. To give a graph object and `[graph]` keys together, put it in `graph["source"]`.
    A class may stand wherever `file.py:Class` does.
    """

    name: str
    folder: Path
    """Paths are relative to this: the file's folder, or else the current one."""
    origin: str
    """What error messages call the scenario."""
    tables: Tables
    texts: dict[str, str]
    """Plug-ins and the files that faults name, as they were first read. `set` shares them, so an
    edit changes no sweep that is under way."""

    def __init__(self, source: "Source | None" = None, /, **tables: Any) -> None:
        self.texts = {}
        if isinstance(source, Scenario):
            self.name, self.folder, self.origin = source.name, source.folder, source.origin
            self.texts = {path: text for path, text in source.texts.items() if is_captured(path)}
            base = source.tables
        elif source is None or isinstance(source, Mapping):
            self.name, self.folder, self.origin = "scenario", Path.cwd(), "scenario"
            base = dict(source or {})
        else:
            path = _find(source)
            self.name, self.origin = path.stem, str(source)
            self.folder = Path.cwd() if path in bundled().values() else path.resolve().parent
            base = _read(path)
        self._adopt(base | tables)

    def set(self, values: Mapping[str, Any]) -> "Scenario":
        """A copy with dotted keys changed, as by `--set`. `algorithm.*.step` changes every one."""
        changed = object.__new__(Scenario)
        changed.name, changed.folder, changed.origin = self.name, self.folder, self.origin
        changed.texts = self.texts
        changed._adopt(self.tables_with(values))
        return changed

    def tables_with(self, values: Mapping[str, Any]) -> Tables:
        """Its tables with dotted keys changed, and not yet checked."""
        tables = self.tables
        with self.blamed():
            for key, value in values.items():
                tables = _with(tables, key.split("."), value, key)
        return tables

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Put the scenario's name before errors in it."""
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.origin}: {error}") from error.__cause__

    def _adopt(self, tables: Tables) -> None:
        with self.blamed():
            tables = with_classes_named(tables, self.texts)
        graph = tables.get("graph", {})
        self.tables = tables if isinstance(graph, dict) else tables | {"graph": {"source": graph}}
        plain, self.objects = _without_objects(self.tables)
        finder = RuleFinder(self.folder, self.texts)
        with self.blamed():
            faults, data = plain.pop("fault", []), plain.pop("data", {})
            for key, value in (("fault", faults), ("algorithm", plain.get("algorithm", []))):
                if not isinstance(value, list | tuple):
                    raise InputError(f"{key}: should be a list of tables, written [[{key}]]")
            if isinstance(links := plain.get("links"), dict):
                plain["links"] = RADIOS.get(str(links.get("radio")), {}) | links
            if isinstance(plain.get("sweep"), dict):
                plain["sweep"] = dict(_flattened(plain["sweep"]))
            settings = _with_paths_located(validated(ScenarioSettings, plain), self.folder)
            parsed_search(settings.search)
            self.settings: ScenarioSettings = replace(
                settings,
                algorithm=tuple(
                    finder.algorithm(algorithm, f"algorithm.{at}")
                    for at, algorithm in enumerate(settings.algorithm)
                ),
                data=_with_paths_located(finder.data(data), self.folder),
                fault=tuple(finder.fault(table, f"fault.{at}") for at, table in enumerate(faults)),
            )
        self.plugins = finder.plugins

    def __repr__(self) -> str:
        return f"Scenario({self.origin!r})"


Source = Scenario | Mapping[str, Any] | str | os.PathLike[str]


def parse_assignment(text: str) -> tuple[str, Any]:
    """KEY=VALUE from the command line. The value is TOML, and a bare word is text."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"--set {text}: should be KEY=VALUE, such as graph.nodes=12")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError as error:
        if value.strip().startswith(("[", "{", '"', "'")):
            raise InputError(f"--set {text}: the value is not valid TOML: {error}") from None
        return key.strip(), value.strip()


def _find(source: str | os.PathLike[str]) -> Path:
    path, known = Path(source).expanduser(), bundled()
    if not path.is_file() and str(source) in known:
        return known[str(source)]
    if not path.exists():
        hint = nearest(str(source), known) if path.suffix == "" else "see `graphlms list`"
        raise InputError(f"{source}: no such file or bundled scenario; {hint}")
    return path


def _read(path: Path) -> Tables:
    try:
        tables = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        is_path = "\\" in str(error) or "hex value" in str(error)
        hint = "; write paths with / or in 'single quotes'" * is_path
        raise InputError(f"{path}: not valid TOML: {error}{hint}") from None
    if not tables:
        raise InputError(
            f"{path}: it sets no key; `graphlms init NAME` writes a file to start from"
        )
    return tables


def _with(table: Any, steps: list[str], value: Any, key: str) -> Any:
    """A copy of `table` with `value` at the end of `steps`. None removes the key."""
    if not steps:
        return value
    step, rest = steps[0], steps[1:]
    if step in ("sweep", "search") and rest and key.startswith(f"{step}."):
        rest = [".".join(rest).strip('"')]
    if isinstance(table, dict):
        default: Any = {"algorithm": [{}], "fault": []}.get(step, {})
        changed = table | {step: _with(table.get(step, default), rest, value, key)}
        return {name: entry for name, entry in changed.items() if entry is not None}
    if not isinstance(table, list | tuple):
        raise InputError(f"{key}: `{step}` is not inside a table or a list")
    entries = list(table)
    names = [entry.get("name") if isinstance(entry, dict) else None for entry in entries]
    if step == "*" and entries:
        return [_with(entry, rest, value, key) for entry in entries]
    at = int(step) if step.isdecimal() else names.index(step) if step in names else -1
    if not 0 <= at <= len(entries):
        raise InputError(f"{key}: `{step}` is none of the {len(entries)} entries, counted from 0")
    entries[at : at + 1] = [_with(entries[at] if at < len(entries) else {}, rest, value, key)]
    return entries


def _flattened(table: Tables, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML makes nested tables of dotted keys that are not in quotes."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _without_objects(tables: Tables) -> tuple[Tables, Tables]:
    """Take out the graphs and arrays that were given in place of files."""
    plain, objects = dict(tables), {}
    if "source" in plain.get("graph", {}):
        keys = plain["graph"] = dict(plain["graph"])
        source = keys.pop("source")
        if isinstance(source, str | os.PathLike):
            keys["file"] = source
        else:
            objects["graph"] = source
    for key in ("input", "output"):
        data = plain.get("data")
        if isinstance(data, dict) and hasattr(data.get(key), "shape"):
            objects[key], plain["data"] = data[key], data | {key: f"{key}.npz"}
    for key in ("samples", "target", "node"):
        data = plain.get("data")
        if isinstance(data, dict) and getattr(data.get(key), "ndim", 0) > 0:
            if key != "samples" and "samples" not in objects:
                raise InputError(f"data.{key}: can be an array only if `samples` is one too")
            stand_in = "samples.parquet" if key == "samples" else key
            objects[key], plain["data"] = data[key], data | {key: stand_in}
    return plain, objects


def _with_paths_located(value: Any, folder: Path) -> Any:
    if isinstance(value, Path):
        return located(value, folder)
    if not is_dataclass(value) or isinstance(value, type):
        return value
    entries = {
        key.name: _with_paths_located(getattr(value, key.name), folder) for key in fields(value)
    }
    return replace(value, **entries)
