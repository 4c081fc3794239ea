"""All that is needed to go on from an iteration, on any placement."""

import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.engine.records import Finals, Records
from graphlms.network.lanes.snapshot import Snapshot
from graphlms.network.links.columns import Column
from graphlms.network.runtime.disk import reading_progress, replacing

_FINAL_TABLES = {name: kind for name, kind in Finals.__annotations__.items() if name != "columns"}


@dataclass
class Checkpoint:
    """Every host saves after the same iteration, when no frame is under way: a consistent cut."""

    iteration: int = 0
    snapshots: list[Snapshot] = field(default_factory=list)
    records: list[Records] = field(default_factory=list)
    runtime: dict[str, Any] = field(default_factory=dict)
    """What earlier attempts measured of themselves."""
    finals: Finals | None = None
    """The end state, in place of the snapshots, once the job has ended."""

    def state_bytes(self) -> int:
        return sum(array.nbytes for part in self.snapshots for array in part.arrays.values())

    def write(self, path: Path, *, is_compact: bool = False) -> None:
        """Write the file atomically, and with no pickles."""
        records = Records.chained(self.records).as_arrays()
        arrays, groups = dict(records), _by_width(self.snapshots)
        for at, snapshot in enumerate(groups):
            arrays[f"ids/{at}"] = snapshot.ids
            arrays |= {f"state/{at}/{name}": array for name, array in snapshot.arrays.items()}
        for name in _FINAL_TABLES if self.finals else ():
            columns = getattr(self.finals, name).columns()
            arrays |= {f"finals/{name}/{key}": array for key, array in columns.items()}
        facts = {
            "iteration": self.iteration,
            "states": [list(snapshot.arrays) for snapshot in groups],
            "arrays": len(arrays),
            "runtime": self.runtime,
            "columns": self.finals and self.finals.columns,
        }
        arrays["facts"] = np.array(json.dumps(facts))
        with replacing(path) as file, zipfile.ZipFile(file, "w", compresslevel=1) as archive:
            for name, array in arrays.items():
                # The ledger repeats itself. The nodes' numbers do not, and would only take time.
                is_packed = is_compact and name == "iterations/traffic"
                archive.compression = zipfile.ZIP_DEFLATED if is_packed else zipfile.ZIP_STORED
                with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                    np.lib.format.write_array(entry, array, allow_pickle=False)

    @staticmethod
    def read(path: Path) -> "Checkpoint":
        with reading_progress(path), path.open("rb") as file, np.load(file) as stored:
            facts = json.loads(str(stored["facts"]))
            if stored.zip.testzip() or len(stored) != facts["arrays"] + 1:
                raise zipfile.BadZipFile
            records = Records.from_arrays(stored)
            snapshots = [
                Snapshot(
                    stored[f"ids/{at}"], {name: stored[f"state/{at}/{name}"] for name in names}
                )
                for at, names in enumerate(facts["states"])
            ]
            finals = facts["columns"] and _finals(stored, facts["columns"])
        return Checkpoint(facts["iteration"], snapshots, [records], facts["runtime"], finals)


def _finals(arrays: Mapping[str, Array], columns: list[str]) -> Finals:
    tables = {
        name: kind(*(arrays[f"finals/{name}/{column.name}"] for column in fields(kind)))
        for name, kind in _FINAL_TABLES.items()
    }
    return Finals(**tables, columns=[*map(Column, columns)])


def _by_width(snapshots: list[Snapshot]) -> list[Snapshot]:
    """A few large arrays are much quicker to store than many small ones."""
    groups: dict[object, list[Snapshot]] = {}
    for snapshot in snapshots:
        shapes = tuple(array.shape[1:] for array in snapshot.arrays.values())
        groups.setdefault(shapes, []).append(snapshot)
    return [Snapshot.joined(group) for group in groups.values()]
