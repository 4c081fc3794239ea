"""What a run gives back, and its files."""

import json
import os
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from graphlms.agents.memory import Array
from graphlms.analysis.results.summary import FORMAT
from graphlms.network.errors import InputError
from graphlms.readers.labels import shield, unshield


@dataclass(repr=False, eq=False)
class Result:
    """What a results folder holds, apart from its report."""

    summary: dict[str, Any]
    tables: dict[str, pd.DataFrame]
    arrays: dict[str, Array] = field(default_factory=dict)
    inputs: dict[str, bytes] = field(default_factory=dict)
    """`scenario.toml`, its plug-ins, and any input that was given as a Python object."""
    folder: Path | None = None
    """Where it is stored, if anywhere."""

    @property
    def digest(self) -> str:
        return self.summary["digest"]

    @property
    def algorithms(self) -> pd.DataFrame:
        """The summary's numbers, a row per algorithm."""
        facts = self.summary["algorithms"]
        return pd.json_normalize(list(facts.values())).set_axis(pd.Index(facts, name="algorithm"))

    def estimates(self, algorithm: str) -> Array:
        """The final estimates: runs × nodes × M, the nodes as in `arrays["labels"]`."""
        return self.arrays[f"{algorithm}/estimates"]

    def __getattr__(self, name: str) -> pd.DataFrame:
        tables = vars(self).get("tables", {})
        if name not in tables:
            raise AttributeError(f"no {name!r}; this result has the tables {', '.join(tables)}")
        return tables[name]

    def __repr__(self) -> str:
        return f"<Result {self.summary['name']!r} with {', '.join(self.tables)}>"

    def write(self, folder: Path) -> None:
        """Write its files into an existing folder."""
        (folder / "summary.json").write_text(json.dumps(self.summary, indent=2) + "\n")
        for name, content in self.inputs.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(content)
        for name, table in self.tables.items():
            write_table(table, folder / f"{name}.csv")
        np.savez(folder / "arrays.npz", allow_pickle=False, **self.arrays)


def read_result(folder: str | os.PathLike[str]) -> Result:
    path = Path(folder)
    if not (path / "summary.json").is_file():
        raise InputError(f"{path}: not a results folder: it has no summary.json")
    try:
        summary = json.loads((path / "summary.json").read_text())
        if summary["format"] > FORMAT:
            raise ValueError(f"it has format {summary['format']}, from a later graphlms")
        tables = {name: read_table(path / f"{name}.csv") for name in summary["tables"]}
        with np.load(path / "arrays.npz") as stored:
            arrays = dict(stored)
        files = [file for names in _INPUTS for file in path.glob(names) if file.is_file()]
        inputs = {str(file.relative_to(path)): file.read_bytes() for file in files}
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: the results cannot be read: {error}") from error
    return Result(summary, tables, arrays, inputs, path)


FIRST_CELL = "first-cell.toml"
"""A sweep's first cell with its defaults written out, which its `scenario.toml` leaves open."""
_INPUTS = (
    "scenario.toml",
    FIRST_CELL,
    "graph.csv",
    "graph-*.csv",
    "plugin-*",
    "fault-*",
    "found/*",
    "input.parquet",
    "output.parquet",
    "samples.parquet",
    "samples.npz",
)
_TEXT = (
    "algorithm",
    "against",
    "node",
    "sender",
    "receiver",
    "kind",
    "class",
    "fate",
    "status",
    "digest",
    "problem",
    "unmet",
)


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe."""
    columns = {}
    for name, column in table.items():
        if pd.api.types.is_string_dtype(column):
            column = column.astype("category").map(shield, na_action="ignore")
        columns[shield(str(name))] = pa.array(column, from_pandas=True)
    csv.write_csv(pa.table(columns), path)


def read_table(path: Path) -> pd.DataFrame:
    options = csv.ConvertOptions(
        column_types=dict.fromkeys(_TEXT, pa.string()),
        null_values=[""],
        strings_can_be_null=True,
        quoted_strings_can_be_null=False,
    )
    table = csv.read_csv(
        path, parse_options=csv.ParseOptions(newlines_in_values=True), convert_options=options
    )
    blank = [f.with_type(pa.float64()) if f.type == pa.null() else f for f in table.schema]
    frame = table.cast(pa.schema(blank)).to_pandas()
    for name, column in frame.items():
        if pd.api.types.is_string_dtype(column):
            frame[name] = column.astype("category").map(unshield, na_action="ignore").astype("str")
    return frame
