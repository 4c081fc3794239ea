"""A swept seed repeats an experiment, so cells that differ only in seeds are shown as one mean."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from graphlms.agents.measure import MSD, Measure, decibels, powers
from graphlms.agents.memory import Array
from graphlms.analysis.measures import headline_of, measures_of, survivors_key
from graphlms.analysis.results.statistics import Samples, by_run, interval_across, is_settled
from graphlms.analysis.results.summary import for_json, joint_digest

SEEDS = ("seed", "graph.seed")

Cell = dict[str, Any]


@dataclass(eq=False)
class Setting:
    """The cells that agree in all swept keys but the seeds. Without swept seeds, that is one."""

    values: dict[str, Any]
    """The swept values as they are shown, which leaves out what swept tables have in common."""
    cells: dict[int, Cell]
    curves: pd.DataFrame
    """Its rows of the sweep's table."""
    runs: dict[tuple[int, str], Samples] = field(default_factory=dict)
    """The sweep's final values, by cell and algorithm. Earlier versions kept none."""

    @property
    def number(self) -> int:
        """The setting's number, which is that of its first cell."""
        return next(iter(self.cells))

    @property
    def is_done(self) -> bool:
        """Whether each of its cells has an algorithm that did not diverge."""
        return all(cell["status"] == "done" for cell in self.cells.values())

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The mean of its cells' summaries, in the form of a run's summary."""
        runs = [cell["summary"] for cell in self.cells.values()]
        if not self._seeds:
            return runs[0]
        targets = {run["target"] for run in runs}
        means: dict[str, Any] = {
            "replicates": len(runs),
            "target": targets.pop() if len(targets) == 1 else None,
            "algorithms": {name: self._mean_facts(name) for name in runs[0]["algorithms"]},
        }
        if means["target"] is None:
            for facts in means["algorithms"].values():
                facts["to_target"] = None
        return runs[0] | for_json(means)

    def curve(self, algorithm: str) -> pd.DataFrame:
        """As in `curves.csv`. A mean of replicates also has its interval, `low` and `high`."""
        rows = self.curves[self.curves["algorithm"] == algorithm]
        if not self._seeds:
            return rows
        by_cell = {
            column: rows[column].to_numpy(float).reshape(len(self.cells), -1).T
            for column in rows.columns.drop(["cell", "algorithm"])
        }
        means = {column: values.mean(axis=1) for column, values in by_cell.items()}
        key = self._headline.name
        means[key], means["low"], means["high"] = self._mean_error(by_cell[key])
        return pd.DataFrame(means)

    def samples(self, algorithm: str) -> Samples:
        if not self._seeds:
            return self.runs.get((self.number, algorithm), Samples(np.empty(0), {}))
        each = [cell["summary"]["algorithms"][algorithm] for cell in self.cells.values()]
        return Samples(np.array([facts[self._headline.name] for facts in each], float), self._seeds)

    @cached_property
    def _seeds(self) -> dict[str, Array]:
        """For each seed that varies, its value in each cell."""
        swept = {key: [cell["values"].get(key) for cell in self.cells.values()] for key in SEEDS}
        return {key: np.array(own, str) for key, own in swept.items() if len(set(own)) > 1}

    def _by_run(self, algorithm: str) -> dict[str, Any]:
        """Over the runs of all its cells. `worst_cell` is the one that has the worst."""
        each = {number: self.runs[number, algorithm] for number in self.cells}
        values = np.concatenate([own.values for own in each.values()])
        places = [(number, run) for number, own in each.items() for run in own.labels["run"]]
        facts = by_run(self._headline, values, np.arange(len(values)))
        cell, run = (None, None) if facts["worst"] is None else places[facts["worst_run"]]
        return facts | {"worst_run": run, "worst_cell": cell}

    @property
    def _headline(self) -> Measure:
        return headline_of(self.cells[self.number]["summary"])

    def _mean_error(self, by_cell: Array) -> Array:
        """The mean over the last axis, and its interval."""
        headline, errors = self._headline, self._headline.given(by_cell)
        ends = interval_across(errors, list(self._seeds.values()), headline)
        return np.array([headline.stored(errors.mean(axis=-1)), *ends])

    def _mean_facts(self, algorithm: str) -> dict[str, Any]:
        each = [cell["summary"]["algorithms"][algorithm] for cell in self.cells.values()]

        if failed := [facts for facts in each if facts.get("diverged")]:
            return failed[0]  # a mean over only the other seeds would flatter

        def numbers(key: str) -> Array:
            return np.array([facts[key] for facts in each], float)

        key, means = self._headline.name, _mean(each)
        for name, measure in measures_of(self.cells[self.number]["summary"]).items():
            for mean, parts in (
                (means, each),
                (means.get("measures", {}), [f.get("measures") for f in each]),
            ):
                if mean.get(name) is not None:
                    values = measure.given(np.array([part[name] for part in parts]))
                    mean[name] = measure.stored(values.mean())
        means["unmet"] = max((facts.get("unmet", []) for facts in each), key=len)
        means[key], *means["interval"] = self._mean_error(numbers(key))
        if self.runs:
            survivors = pd.Series(self._headline.given(numbers(survivors_key(self._headline))))
            means[survivors_key(self._headline)] = self._headline.stored(survivors.mean())
            means["by_run"] = self._by_run(algorithm)
        if self._headline == MSD:
            means["theory_msd_db"] = decibels(powers(numbers("theory_msd_db")).mean())
            means["settled"] = is_settled(powers(self.curve(algorithm)[key].to_numpy()))
            if np.isnan(means[key]) or np.isnan(numbers("settled")).all():
                means["settled"] = None
            elif means.get("clock") == "free" and not numbers("settled").any():
                means["settled"] = False  # only the cells know how few steps their slots hold
        if means.get("runs_with_a_death"):
            deaths = numbers("runs_with_a_death")
            means["first_death_s"] = np.nansum(numbers("first_death_s") * deaths) / deaths.sum()
            means["runs_with_a_death"] = deaths.sum()
        for share in ("false_links", "missed_links", "dishonest_links"):
            # A graph that has no link of a class has no share of them.
            means[share] = pd.Series(numbers(share)).mean()
        return means | {
            "reached_target": sum(facts["to_target"] is not None for facts in each),
            "digest": joint_digest([facts["digest"] for facts in each]),
        }


def sweep_settings(cells: Sequence[Cell], tables: dict[str, pd.DataFrame]) -> list[Setting]:
    """The settings, in the order of their first cells. If all diverged, there are no curves."""
    curves = tables.get("curves", pd.DataFrame({"cell": []}))
    runs = samples_in(tables["runs"], ["cell", "algorithm"]) if "runs" in tables else {}
    rows = curves.groupby("cell").indices
    groups: dict[str | int, dict[int, Cell]] = {}
    for number, cell in enumerate(cells):
        others = without_seeds(cell)
        name = number if others == cell["values"] else json.dumps(others, default=str)
        groups.setdefault(name, {})[number] = cell
    values = [without_seeds(next(iter(group.values()))) for group in groups.values()]
    shown = {key: _told_apart([own[key] for own in values]) for key in values[0]}
    return [
        Setting(
            {key: column[at] for key, column in shown.items()},
            group,
            curves.iloc[[row for number in group for row in rows.get(number, ())]],
            runs,
        )
        for at, group in enumerate(groups.values())
    ]


def samples_in(runs: pd.DataFrame, by: str | list[str]) -> dict[Any, Samples]:
    """The groups of rows in `runs.csv`, whose last column is the headline."""
    values, numbers = runs.iloc[:, -1].to_numpy(float), runs["run"].to_numpy(int)
    groups = runs.groupby(by).indices
    return {key: Samples(values[rows], {"run": numbers[rows]}) for key, rows in groups.items()}


def _told_apart(values: list[Any]) -> list[Any]:
    """Tables that share some entries, such as faults on the same nodes, by their other entries."""
    if not all(isinstance(value, dict) for value in values):
        return values
    everywhere = [key for key in values[0] if all(key in table for table in values)]
    shared = [key for key in everywhere if all(t[key] == values[0][key] for t in values)]
    if not shared:
        return values

    def entry(key: str, value: Any) -> str:
        is_name = key in everywhere and isinstance(value, str)
        return value if is_name else f"{key} = {json.dumps(value, ensure_ascii=False)}"

    brief = [", ".join(entry(k, v) for k, v in t.items() if k not in shared) for t in values]
    return brief if all(brief) else values


def without_seeds(cell: Cell) -> dict[str, Any]:
    return {key: value for key, value in cell["values"].items() if key not in SEEDS}


def _mean(values: list[Any]) -> Any:
    """The mean of numbers, or of dicts key by key; None if any is. Of notes, the first one."""
    if all(isinstance(value, dict) for value in values):
        return {key: _mean([value[key] for value in values]) for key in values[0]}
    if all(isinstance(value, int | float) for value in values):
        return np.mean(values)
    return next((value for value in values if isinstance(value, str)), None)
