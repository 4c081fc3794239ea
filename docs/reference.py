"""Prints docs/scenarios.md from the settings classes: `make docs`. A test keeps the two in step."""

import dataclasses
import inspect
import json
import re
import typing

from pydantic import TypeAdapter

from graphlms.agents.algorithm import Algorithm, Encoding
from graphlms.agents.clock_settings import ClockSettings
from graphlms.network.faults import FAULTS
from graphlms.network.faults.base import Fault, LinkFault
from graphlms.network.graphs.settings import LatencyFile, PathLoss
from graphlms.network.links.settings import LinkSettings
from graphlms.network.runtime.settings import Runtime
from graphlms.problems.base import ProblemKeys
from graphlms.problems.catalog import PROBLEMS
from graphlms.readers.graphs.settings import GraphSettings
from graphlms.readers.settings import ColumnSettings
from graphlms.scenarios.schema.search import SearchSettings
from graphlms.scenarios.schema.stop import StopSettings
from graphlms.scenarios.schema.tables import (
    ReportSettings,
    ScenarioSettings,
    TraceSettings,
)

INTRODUCTION = """\
# Scenario reference

<!-- Generated from the schema by `make docs`. -->

A scenario is a TOML file. Every key is optional, paths are relative to the file (in a bundled one,
to the current folder), and a wrong key or value is named before any actor starts.
`graphlms init NAME` writes one to start from.

`--set KEY=VALUE` changes a key for one run. Keys are dotted, and an entry of a list is chosen by
its position, its `name`, or `*` for all: `--set graph.nodes=12`, `--set algorithm.0.step=0.02`,
`--set 'algorithm.*.adapt=nlms'`, `--set 'fault.0={kind="loss", rate=0.1}'`.
"""
TABLES = {
    "The top of the file": ScenarioSettings,
    "`[graph]`": GraphSettings,
    "`[data]`": ProblemKeys,
    "`[[algorithm]]`": Algorithm,
    "`[algorithm.signals]` and `[algorithm.estimates]`": Encoding,
    "`[clock]` and `[algorithm.clock]`": ClockSettings,
    "`[links]`": LinkSettings,
    "`[links.latency]`": LatencyFile,
    "`[links.path_loss]`": PathLoss,
    "`[trace]`": TraceSettings,
    "`[report]`": ReportSettings,
    "`[stop]`": StopSettings,
    "`[search]`": SearchSettings,
    "`[runtime]`": Runtime,
    "`[[fault]]`": Fault,
}
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
WORDS = {"string": "text", "boolean": "true or false", "object": "table"}


def values(schema):
    if "anyOf" in schema:
        return " or ".join(values(one) for one in schema["anyOf"] if one.get("type") != "null")
    if "enum" in schema or "const" in schema:
        return ", ".join(f"`{word}`" for word in schema.get("enum") or [schema["const"]])
    kind = schema.get("format") or schema.get("type", "object")
    if kind == "array":
        return "pair" if "prefixItems" in schema else "list"
    bounds = [f"{sign} {schema[key]:,.12g}" for key, sign in BOUNDS.items() if key in schema]
    return " ".join([WORDS.get(kind, kind), ", ".join(bounds)]).strip()


def meanings(kind):
    """The docstring under each field, a subclass's taking the place of its base's."""
    found = {}
    for base in reversed(kind.__mro__[:-1]):
        pairs = re.findall(
            r'^    (\w+): [^"\n]*.*\n    """([\s\S]*?)"""', inspect.getsource(base), re.M
        )
        found |= {key: " ".join(text.split()) for key, text in pairs}
    return found


def section(title, kind, *inherited):
    skipped = {key.name for base in inherited for key in dataclasses.fields(base)}
    texts, hints = meanings(kind), typing.get_type_hints(kind, include_extras=True)
    rows = []
    for key in dataclasses.fields(kind):
        if key.name in texts and key.name not in skipped:
            is_required = key.default is key.default_factory is dataclasses.MISSING
            is_plain = isinstance(key.default, str | int | float | tuple) and key.default not in (
                "",
                (),
            )
            default = (
                "required" if is_required else f"`{json.dumps(key.default)}`" if is_plain else ""
            )
            schema = TypeAdapter(hints[key.name]).json_schema()
            rows.append(f"| `{key.name}` | {values(schema)} | {default} | {texts[key.name]} |")
    lines = [title, "", " ".join(kind.__doc__.split()), ""]
    return "\n".join(
        [*lines, "| Key | Values | Default | Meaning |", "|---|---|---|---|", *rows, ""]
    )


def problem_section(kind):
    title = f'### `problem = "{kind.name}"`' + " with `input`" * (
        not kind.takes({"problem": kind.name})
    )
    return section(title, kind, ProblemKeys, ColumnSettings)


def page():
    sections = []
    for title, kind in TABLES.items():
        sections.append(section(f"## {title}", kind))
        if kind is ProblemKeys:
            sections += map(problem_section, PROBLEMS)
            sections.append(section("### Reading a file of data", ColumnSettings))
    sections.append(section("### Faults on links", LinkFault, Fault))
    for name, kind in FAULTS.items():
        sections.append(
            section(f'### `kind = "{name}"`', kind, LinkFault if kind.on_links else Fault)
        )
    return "\n".join([INTRODUCTION, *sections])


if __name__ == "__main__":
    print(page(), end="")
