"""The keys in which the scenarios of compared folders differ."""

import tomllib
from collections.abc import Iterator
from typing import Any

from graphlms.analysis.report.page import Table
from graphlms.analysis.results.entries import scenario_tables, spelled
from graphlms.analysis.results.result import FIRST_CELL, Result
from graphlms.analysis.results.wording import sentences

Key = tuple[str, ...]
_LISTS = ("algorithm", "fault")


def differing_settings(results: dict[str, Result]) -> Table:
    settings = {f"In {name}": _settings(result) for name, result in results.items()}
    sweeps = [name for name, result in results.items() if "sweep" in result.summary]
    unresolved = {f"In {name}" for name in sweeps if FIRST_CELL not in results[name].inputs}
    rows = []
    for key in dict.fromkeys(key for own in settings.values() for key in own):
        values = {
            head: own.get(key, "–")
            for head, own in settings.items()
            if key in own or _is_unset(key, own, head not in unresolved)
        }
        if len(set(values.values())) > 1:
            rows.append({"Setting": ".".join(key)} | dict.fromkeys(settings, "–") | values)
    caption = sentences(
        "The keys in which the scenarios differ.",
        len(unresolved) < len(sweeps) and "A sweep's defaults are those of its first cell.",
        unresolved
        and "An earlier version did not store a sweep's defaults, so those are left out.",
    )
    return Table(rows, caption, text=("Setting", *settings))


def _is_unset(key: Key, settings: dict[Key, str], has_defaults: bool) -> bool:
    """Whether it is a difference that a folder lacks this key. The keys of an algorithm or a fault
    that it lacks altogether are none, nor are those of a swept table."""
    if any(settings.get(key[:end], "").startswith("swept") for end in range(1, len(key))):
        return False
    if key[0] not in _LISTS:
        return has_defaults
    return len(key) == 2 or (has_defaults and key[:2] in settings)


def _settings(result: Result) -> dict[Key, str]:
    """Each key's value. A swept key has all its values."""
    tables = scenario_tables(result)
    sweep = tables.pop("sweep", {})
    if FIRST_CELL in result.inputs:
        tables = tomllib.loads(result.inputs[FIRST_CELL].decode())
    elif done := [cell for cell in result.summary.get("cells", ()) if "summary" in cell]:
        names = done[0]["summary"]["algorithms"]
        for table, name in zip(tables.get("algorithm", ()), names, strict=False):
            table["name"] = name
    settings = dict(_flattened(tables))
    for swept, values in sweep.items():
        if len(values) == 1 and FIRST_CELL in result.inputs:
            continue
        steps, text = swept.split("."), ", ".join(map(spelled, values))
        places = [tuple(steps)]
        if steps[0] in _LISTS and len(steps) > 1:
            own = [key[1] for key in settings if key[0] == steps[0] and len(key) == 2]
            chosen = [n for at, n in enumerate(own) if steps[1] in ("*", n, str(at))]
            places = [(steps[0], name, *steps[2:]) for name in chosen] or places
        for place in places:
            settings = {key: own for key, own in settings.items() if key[: len(place)] != place}
            settings[place] = f"swept: {text}"
    return settings


def _flattened(value: Any, key: Key = ()) -> Iterator[tuple[Key, str]]:
    """Dotted keys as `--set` takes them, algorithms by name."""
    if len(key) == 1 and key[0] in _LISTS:
        for at, table in enumerate(value):
            place = (*key, str(table.get("name", at)))
            yield place, "given"
            yield from _flattened(table, place)
    elif isinstance(value, dict):
        for step, entry in value.items():
            yield from _flattened(entry, (*key, step))
    else:
        yield key, spelled(value)
