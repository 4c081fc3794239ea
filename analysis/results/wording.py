"""The phrases that the terminal, the reports and searches have in common."""

import json
import shlex
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from graphlms.agents.measure import Measure
from graphlms.analysis.results.differences import Difference
from graphlms.analysis.results.entries import Entry, scenario_tables
from graphlms.analysis.results.units import out_of

MOST_NAMED = 3
_MOST_VALUES, _MOST_LETTERS = 6, 220


def sentences(*parts: object) -> str:
    """A text from those parts that apply."""
    return " ".join(str(part) for part in parts if part)


def listed(names: Sequence[str], most: int) -> str:
    if len(names) > most:
        names = [*names[:most], f"{len(names) - most:,} more"]
    last = ", and " if any(" and " in name for name in names) else " and "
    return last.join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def named(entries: Sequence[Entry]) -> str:
    """The entries' labels, in quotes, since a name such as everyone would read as a plain word."""
    most = 1 if len(entries) > 2 and entries[0].values else MOST_NAMED
    return listed([f"“{entry.label}”" for entry in entries], most + (len(entries) == most + 1))


def some(entries: Sequence[Entry], among: Sequence[Entry]) -> str:
    """“with” their names, or if their labels are long, “in” so many cases."""
    if len(entries) > 1 and entries[0].values and len(among) > 2:
        return f"in {len(entries):,} of the {len(among):,} cases"
    return f"with {named(entries)}"


def each(values: dict[Entry, Any], show: Callable[[Any], str], most: int = _MOST_VALUES) -> str:
    """Each entry's value, in the given order. Of many values, only the first and the last."""
    groups = [(text, list(own)) for text, own in groupby(values, lambda e: show(values[e]))]
    texts = [f"{text} with {named(own)}" for text, own in groups]
    if len(texts) <= most and (len(texts) <= 2 or sum(map(len, texts)) <= _MOST_LETTERS):
        return listed(texts, most)
    is_long = len(texts[-1]) > _MOST_LETTERS / 4
    return f"from {texts[0]} to {groups[-1][0] if is_long else texts[-1]}"


def finals(values: dict[Entry, float]) -> str:
    """The same for values of the headline."""
    return each(values, lambda value: next(iter(values)).headline.text(value, with_unit=True))


def rising(values: dict[Entry, Any]) -> dict[Entry, float]:
    """The known values, the least first."""
    known = [entry for entry, value in values.items() if value is not None]
    return {entry: values[entry] for entry in sorted(known, key=values.__getitem__)}


def target_phrase(entry: Entry) -> str:
    headline = entry.headline
    value = headline.text(entry.summary["target"], with_unit=True)
    return f"an error of {value}" if headline.is_error else f"{value} in {headline.noun}"


def signed(difference: Difference, *, is_explained: bool = False) -> str:
    """The difference, with its interval if it has one."""
    value, ends = difference.text(difference.value), interval_text(difference)
    return value if ends == "–" else f"{value} ({'95% interval: ' * is_explained}{ends})"


def interval_text(difference: Difference) -> str:
    if np.isnan(difference.interval[0]):
        return "–"
    low, high = (difference.text(end).split()[0] for end in difference.interval)
    return f"{low} to {high}"


def dead_at_the_end(facts: dict[str, Any], summary: dict[str, Any]) -> str:
    verb = "is" if facts["dead_nodes"] == 1 else "are"
    return f"At the end, {out_of(facts['dead_nodes'], summary['nodes'])} nodes {verb} dead."


def uneven(headline: Measure, by_run: dict[str, Any]) -> str:
    median, worst = (headline.text(by_run[key], with_unit=True) for key in ("median", "worst"))
    return f"the median run has {median}, and the worst {worst}"


def replay(entry: Entry, folder: Path) -> str:
    """The command that repeats the entry's worst run alone."""
    facts, changes = entry.facts["by_run"], dict[str, Any]()
    if entry.source and entry.cell is not None:
        sweep = scenario_tables(entry.source)["sweep"]
        places = np.unravel_index(facts.get("worst_cell", entry.cell), [*map(len, sweep.values())])
        changes = {"sweep": {}} | {k: sweep[k][at] for k, at in zip(sweep, places, strict=True)}
    changes |= {"first_run": facts["worst_run"], "runs": 1}
    words = [word for key, value in changes.items() for word in ("--set", f"{key}={_toml(value)}")]
    return shlex.join(["graphlms", "run", str(folder / "scenario.toml"), *words])


def _toml(value: Any) -> str:
    """A value on one line, which TOML writers do not offer."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(k)} = {_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str | bool) else str(value)
