"""Copies of a scenario's plug-ins, and of the files that its faults name, beside its results."""

import re
from collections.abc import Mapping
from itertools import count
from pathlib import PurePath
from typing import Any

from graphlms.scenarios.schema.classes import is_captured
from graphlms.scenarios.schema.scenario import Tables


def store_plugins(tables: Tables, texts: Mapping[str, str]) -> dict[str, bytes]:
    """The files of `texts` that the tables name. Changes `tables` to name the copies."""
    names: dict[str, str] = {}

    def copy(path: str, prefix: str) -> str:
        if path not in names:
            own = f"{path[1:-1]}.py" if is_captured(path) else PurePath(path).name
            # The text is stored as it was read, and so unpacked.
            file = PurePath(prefix + re.sub(rf"^{prefix}|(?i:\.gz)$", "", own))
            stem, taken = re.sub(r"[^\w.-]", "-", file.stem), {n.lower() for n in names.values()}
            spellings = (f"{stem}{f'-{n}' * (n > 1)}{file.suffix}" for n in count(1))
            names[path] = next(name for name in spellings if name.lower() not in taken)
        return names[path]

    def renamed(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: renamed(entry) for key, entry in value.items()}
        if isinstance(value, list):
            return [renamed(entry) for entry in value]
        if not isinstance(value, str):
            return value
        path, _, kind = value.rpartition(":")
        if path in texts:
            return f"{copy(path, 'plugin-')}:{kind}"
        return copy(value, "fault-") if value in texts else value

    tables |= {key: renamed(table) for key, table in tables.items() if key != "graph"}
    return {name: texts[path].encode() for path, name in names.items()}
