"""Prints docs/scenarios.md from the settings classes: `make docs`. A test keeps the two in step."""

import ast
import dataclasses
import inspect
import json
import re
import typing
from itertools import pairwise

from pydantic import TypeAdapter

from graphlms.agents.algorithm import Algorithm, Encoding
from graphlms.agents.clock_settings import ClockSettings
from graphlms.network.faults import FAULTS
from graphlms.network.faults.base import Fault, LinkFault
from graphlms.network.graphs.settings import LatencyFile, PathLoss
from graphlms.network.links.settings import LinkSettings
from graphlms.network.reading import FileSettings
from graphlms.network.runtime.settings import Runtime
from graphlms.problems.base import ProblemKeys
from graphlms.problems.catalog import PROBLEMS
from graphlms.problems.synthetic.problem import SyntheticKeys
from graphlms.problems.table.keys import RowKeys
from graphlms.readers.graphs.settings import GraphSettings
from graphlms.readers.settings import ColumnSettings, TimedSettings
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

This page lists every key of a scenario, which is a TOML file such as this:

```toml
runs = 10

[graph]
nodes = 12

[[algorithm]]
step = 0.02
```

Paths are relative to the file, or in a bundled scenario to the current folder.

`--set KEY=VALUE` changes a key for one run. Keys are dotted, and an entry of a list is chosen by
its position, its `name`, or `*` for all: `--set graph.nodes=12`, `--set algorithm.0.step=0.02`,
`--set 'algorithm.*.adapt=nlms'`, `--set 'fault.0={kind="loss", rate=0.1}'`.
"""


def problem_title(kind):
    has_input = not kind.takes({"problem": kind.name})
    return f'### `problem = "{kind.name}"`' + " with `input`" * has_input


SECTIONS = {
    ScenarioSettings: "## The top of the file",
    GraphSettings: "## `[graph]`",
    TimedSettings: "### Reading a graph",
    ProblemKeys: "## `[data]`",
    **{kind: problem_title(kind) for kind in PROBLEMS},
    SyntheticKeys: "### Synthetic data",
    RowKeys: "### Samples",
    ColumnSettings: "### Columns of data",
    FileSettings: "## Reading any file",
    Algorithm: "## `[[algorithm]]`",
    Encoding: "## `[algorithm.signals]` and `[algorithm.estimates]`",
    ClockSettings: "## `[clock]` and `[algorithm.clock]`",
    LinkSettings: "## `[links]`",
    LatencyFile: "## `[links.latency]`",
    PathLoss: "## `[links.path_loss]`",
    TraceSettings: "## `[trace]`",
    ReportSettings: "## `[report]`",
    StopSettings: "## `[stop]`",
    SearchSettings: "## `[search]`",
    Runtime: "## `[runtime]`",
    Fault: "## `[[fault]]`",
    LinkFault: "### Faults on links",
    **{kind: f'### `kind = "{name}"`' for name, kind in FAULTS.items()},
}
"""A class that has a section is left out of those of its subclasses."""
ENCLOSING = (ProblemKeys, Fault, LinkFault)
"""Their subclasses stand right below them, and so need no link to them."""
DESCRIPTIONS = {
    SyntheticKeys: "These keys say how the data is drawn.",
    RowKeys: "A `table` and your own problem take their rows by these keys.",
    TimedSettings: "These keys say what is what in a file of edges, places, links or movements.",
}
"""For classes whose docstring is missing, or says less than their section holds."""
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
WORDS = {"string": "text", "object": "table"}


def values(schema):
    if "anyOf" in schema:
        choices = (values(one) for one in schema["anyOf"] if one.get("type") != "null")
        return " or ".join(dict.fromkeys(choices))
    if "enum" in schema or "const" in schema:
        words = schema.get("enum") or [schema["const"]]
        return ", ".join(f"`{'false' if word is False else word}`" for word in words)
    kind = schema.get("format") or schema.get("type", "object")
    if kind == "array":
        return "pair" if "prefixItems" in schema else "list"
    bounds = [f"{sign} {schema[key]:,.12g}" for key, sign in BOUNDS.items() if key in schema]
    return " ".join([WORDS.get(kind, kind), ", ".join(bounds)]).strip()


def meanings(kind):
    """The docstring under each field, a subclass's taking the place of its base's."""
    found = {}
    for base in reversed(kind.__mro__[:-1]):
        for field, after in pairwise(ast.parse(inspect.getsource(base)).body[0].body):
            if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr):
                found[field.target.id] = " ".join(after.value.value.split())
    return found


def default(key):
    if key.default is key.default_factory is dataclasses.MISSING:
        return " It is required."
    is_plain = isinstance(key.default, str | int | float | tuple) and key.default not in ("", ())
    return f" Default: `{json.dumps(key.default)}`." if is_plain else ""


def anchor(heading):
    """As GitHub makes it."""
    return re.sub(r"[^\w -]", "", heading.lstrip("# ").lower()).replace(" ", "-")


def section(kind):
    bases = [base for base in kind.__mro__[1:] if base in SECTIONS]
    inherited = {key.name for base in bases for key in dataclasses.fields(base)}
    texts, hints = meanings(kind), typing.get_type_hints(kind, include_extras=True)
    rows = [
        f"| `{key.name}` | {values(TypeAdapter(hints[key.name]).json_schema())} "
        f"| {texts[key.name]}{default(key)} |"
        for key in dataclasses.fields(kind)
        if key.name in texts and key.name not in inherited
    ]
    opening = DESCRIPTIONS.get(kind) or " ".join(kind.__doc__.split())
    if shared := [SECTIONS[base] for base in bases if base not in ENCLOSING]:
        title = shared[0].lstrip("# ").lower()
        opening += f" The keys for [{title}](#{anchor(shared[0])}) apply too."
    table = ["| Key | Values | Meaning |", "|---|---|---|", *rows, ""] if rows else []
    return "\n".join([SECTIONS[kind], "", opening, "", *table])


def page():
    return "\n".join([INTRODUCTION, *map(section, SECTIONS)])


if __name__ == "__main__":
    print(page(), end="")
