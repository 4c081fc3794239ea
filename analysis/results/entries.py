"""One algorithm in one setting, in the same form whether it is from a run or a sweep's cell."""

import json
import math
import re
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from graphlms.agents.measure import Measure
from graphlms.agents.memory import Array
from graphlms.analysis.measures import finished, headline_of, survivors_key
from graphlms.analysis.results.replicates import Setting, samples_in, sweep_settings
from graphlms.analysis.results.result import Result
from graphlms.analysis.results.statistics import Samples, ratio

MOST_POINTS = 1000
ROUGH_POINTS = 40
"""A recording has one sample a node and iteration, so its curve needs longer stretches."""


@dataclass(eq=False)
class Entry:
    label: str
    algorithm: str
    summary: dict[str, Any]
    """The summary of its run, or the mean of its replicates' summaries."""
    make_curve: Callable[[], pd.DataFrame]
    samples: Samples
    series: int
    """Numbers the algorithms of a page, for their colours."""
    cell: int | None = None
    """In a sweep: the number of its cell, or of the first of its replicates."""
    values: dict[str, Any] = field(default_factory=dict)
    """The values of the swept keys, except the seeds."""
    variant: int | None = None
    """Tells apart the curves of one algorithm in a figure."""
    source: Result | None = None
    """The result that it is from."""

    @property
    def facts(self) -> dict[str, Any]:
        return self.summary["algorithms"][self.algorithm]

    @cached_property
    def headline(self) -> Measure:
        return headline_of(self.summary)

    @property
    def error(self) -> float:
        """The final value of the headline measure."""
        return self.value(self.headline.name)

    @property
    def rank(self) -> float:
        """The lower, the better."""
        return self.headline.sign * self.error

    @property
    def look(self) -> tuple[int, int | None]:
        return self.series, self.variant

    @property
    def replicates(self) -> int:
        return self.summary.get("replicates", 1)

    @property
    def is_unsettled(self) -> bool:
        return self.facts.get("settled") is False

    @property
    def is_timed(self) -> bool:
        return "seconds" in self.facts

    @property
    def survivors(self) -> float:
        """The final value without the dead nodes. NaN if none is dead, or none was left."""
        return (
            self.value(survivors_key(self.headline)) if self.facts.get("dead_nodes") else math.nan
        )

    @property
    def is_uneven(self) -> bool:
        return bool(self.facts.get("by_run", {}).get("is_uneven"))

    @property
    def interval(self) -> Array:
        return np.array(self.facts["interval"], float)

    @cached_property
    def curve(self) -> pd.DataFrame:
        """`error` over stretches, and `iteration`, `bytes` and `energy` at the end of each. With
        clocks, `seconds` too."""
        return self.make_curve()

    def value(self, key: str) -> float:
        return math.nan if self.facts[key] is None else self.facts[key]


def entries_of(result: Result) -> list[Entry]:
    """An entry for each algorithm and setting, unless it diverged (in a sweep, with any seed)."""
    summary = result.summary
    if "sweep" not in summary:
        runs = samples_in(result.runs, "algorithm")
        return [
            Entry(
                name,
                name,
                summary,
                partial(_run_curve, result, name),
                runs[name],
                series,
                source=result,
            )
            for series, name in enumerate(summary["algorithms"])
            if name in finished(summary)
        ]
    names = (
        name for cell in summary["cells"] for name in cell.get("summary", {}).get("algorithms", ())
    )
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    return [
        Entry(
            f"{name}: {assigned(setting.values)}" if setting.values else name,
            name,
            setting.summary,
            partial(_setting_curve, setting, name),
            setting.samples(name),
            numbers[name],
            setting.number,
            setting.values,
            source=result,
        )
        for setting in settings_in(result)
        if setting.is_done
        for name in finished(setting.summary)
    ]


def settings_in(sweep: Result) -> list[Setting]:
    return sweep_settings(sweep.summary["cells"], sweep.tables)


def facts_by_setting(sweep: Result) -> pd.DataFrame:
    """A sweep's numbers by swept keys (except seeds) and algorithm. Empty where one diverged."""
    rows = sweep.tables.get("means", sweep.sweep)
    known = {(entry.cell, entry.algorithm): entry.facts for entry in entries_of(sweep)}
    places = zip(rows["cell"], rows["algorithm"], strict=True)
    facts = pd.json_normalize([known.get(place, {}) for place in places])
    keys = [*(key for key in sweep.summary["sweep"] if key in rows), "algorithm"]
    return rows[[*keys, "cell", "status"]].join(facts).set_index(keys)


def pareto_front(entries: Sequence[Entry]) -> list[Entry]:
    """The entries that no other beats in both bytes and error, the cheapest first."""
    known = [entry for entry in entries if math.isfinite(entry.error + entry.value("total_bytes"))]
    front: list[Entry] = []
    for entry in sorted(known, key=_place):
        if not front or entry.rank < front[-1].rank or _place(entry) == _place(front[-1]):
            front.append(entry)
    return front


def replicate_ranges(entries: Sequence[Entry], along: str) -> list[tuple[Any, Any, Any, int]]:
    """For each mean of replicates: a column of its curve, the curve's interval, and its series."""
    means = [entry for entry in entries if entry.replicates > 1]
    return [(e.curve[along], e.curve["low"], e.curve["high"], e.series) for e in means]


def rows_of(table: pd.DataFrame, algorithm: str, *columns: str) -> pd.DataFrame:
    return table.loc[table["algorithm"] == algorithm, list(columns or table)]


def scenario_tables(result: Result) -> dict[str, Any]:
    return tomllib.loads(scenario_text(result))


def scenario_text(result: Result) -> str:
    return result.inputs.get("scenario.toml", b"").decode("utf-8-sig", errors="replace")


def spelled(value: Any) -> str:
    """A setting's value, much as a scenario file has it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def assigned(values: dict[str, Any]) -> str:
    """Swept values with their keys. A key of the algorithms goes by its name within them."""
    names = [re.sub(r"^algorithm\.(\*|0)\.", "", key) for key in values]
    names = names if len(set(names)) == len(names) else list(values)
    shown = (f"({text})" if " = " in text else text for text in map(spelled, values.values()))
    return ", ".join(f"{name} = {text}" for name, text in zip(names, shown, strict=True))


def stretch_length(summary: dict[str, Any]) -> int:
    """How many iterations one point of a run's curve stands for, at most."""
    points = ROUGH_POINTS if headline_of(summary).is_rough else MOST_POINTS
    return math.ceil(summary["iterations"] / points)


def _place(entry: Entry) -> tuple[float, float]:
    return entry.value("total_bytes"), entry.rank


def _run_curve(result: Result, algorithm: str) -> pd.DataFrame:
    curves, headline = rows_of(result.curves, algorithm), headline_of(result.summary)
    traffic = rows_of(result.traffic, algorithm, "total_bytes", "energy_j").to_numpy(float)
    points = math.ceil(len(curves) / stretch_length(result.summary))
    starts = np.arange(points) * len(curves) // points
    lasts = np.append(starts[1:], len(curves)) - 1

    def mean(column: str) -> Array:
        """Each stretch's mean over the scored samples, taken of powers and not of decibels."""
        values = curves[column].to_numpy(float)
        weights = np.where(np.isnan(values), 0, curves["scored_nodes"])
        sums = np.nan_to_num(headline.given(values)) * weights
        means = ratio(np.add.reduceat(sums, starts), np.add.reduceat(weights, starts))
        return headline.stored(means)

    columns = {
        "error": headline.name,
        "survivors": survivors_key(headline),
        "theory": "theory_msd_db",
        "baseline": "baseline_mse",
        "alone": "alone_mse",
    }
    errors = {name: mean(column) for name, column in columns.items() if column in curves}
    spent = dict(zip(("bytes", "energy"), traffic.cumsum(axis=0)[lasts].T, strict=True))
    if "seconds" in curves:
        spent |= {key: curves[key].to_numpy(float)[lasts] for key in ("seconds", "living_nodes")}
        spent["backlog"] = np.maximum.reduceat(curves["backlog"].to_numpy(float), starts)
    return pd.DataFrame({"iteration": lasts} | spent | errors)


def _setting_curve(setting: Setting, algorithm: str) -> pd.DataFrame:
    names = {headline_of(setting.summary).name: "error"}
    names |= {"cumulative_bytes": "bytes", "cumulative_energy_j": "energy"}
    return setting.curve(algorithm).rename(columns=names)
