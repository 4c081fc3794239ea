"""One target for several runs, worked out from what is stored of them: the cells of a sweep, or
folders that are compared. Their own defaults would make the worst look the cheapest."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from graphlms.analysis.measures import finished, headline_of
from graphlms.analysis.results.entries import entries_of, rows_of, scenario_tables
from graphlms.analysis.results.result import Result
from graphlms.analysis.results.summary import for_json
from graphlms.analysis.results.target import Descent, default_target, descent, rounded, set_target


def given_targets(result: Result) -> list[float]:
    """The targets that its scenario asks for."""
    tables = scenario_tables(result)
    given = tables.get("report", {}).get("target")
    return tables.get("sweep", {}).get("report.target", [] if given is None else [given])


def shared_target(results: Sequence[Result]) -> float | None:
    """The easiest that any asks for, or else the default over all."""
    headline = headline_of(results[0].summary)
    if given := [target for result in results for target in given_targets(result)]:
        return max(given, key=lambda target: headline.sign * target)
    entries = [entry for result in results for entry in entries_of(result)]
    curves = (entry.curve["error"].to_numpy(float) for entry in entries)
    target = default_target(headline, [entry.error for entry in entries], curves)
    return target and for_json(rounded(headline, target))


def with_target(result: Result, target: float | None) -> Result:
    """A copy in whose summary the costs are those of reaching this target."""
    summary = for_json(result.summary)
    if "sweep" not in summary:
        set_target(summary, target, {n: _of_run(result, n) for n in finished(summary)})
    table = result.tables.get("targets", result.tables.get("curves", pd.DataFrame()))
    rows = table.groupby(["cell", "algorithm"]).indices if "cell" in table else {}
    for number, cell in enumerate(summary.get("cells", ())):
        if "summary" not in cell:
            continue
        own, stored = cell["summary"], result.summary["cells"][number]["summary"]
        is_same = target is not None and stored["target"] == target
        # A cell's own costs are exact also for a target between those that it kept.
        if not (is_same and "targets" in result.tables):
            kept = {name: table.iloc[rows.get((number, name), [])] for name in finished(own)}
            set_target(own, target, {name: _of_cell(own, name, kept[name]) for name in kept})
            for name in kept if is_same else ():
                _keep_if_it_stayed(own["algorithms"][name], stored, name, len(kept[name]))
    return Result(for_json(summary), result.tables, result.arrays, result.inputs, result.folder)


def _keep_if_it_stayed(
    facts: dict[str, Any], stored: dict[str, Any], name: str, stretches: int
) -> None:
    """An earlier version has the exact cost of first touching the target. That is the cost of
    reaching it, if the curve stays there from the next stretch on."""
    touched, reached = stored["algorithms"][name]["to_target"], facts["to_target"]
    slack = 2 * stored["iterations"] / stretches
    if touched and reached and reached["iterations"] - touched["iterations"] < slack:
        facts["to_target"] = touched


def _of_run(result: Result, name: str) -> Descent:
    curve, traffic = rows_of(result.curves, name), rows_of(result.traffic, name)
    spent = {key: traffic[key].to_numpy(float).cumsum() for key in ("total_bytes", "energy_j")}
    return _of_curve(result.summary, name, curve, spent)


def _of_cell(summary: dict[str, Any], name: str, rows: pd.DataFrame) -> Descent:
    """Earlier versions kept no `targets.csv`, so their costs are known only to a stretch."""
    if "cumulative_bytes" in rows:
        columns = {"total_bytes": "cumulative_bytes", "energy_j": "cumulative_energy_j"}
        spent = {key: rows[column].to_numpy(float) for key, column in columns.items()}
        return _of_curve(summary, name, rows, spent)
    is_timed = "seconds" in summary["algorithms"][name]
    keys = ["target", "iterations", "total_bytes", "energy_j", *["seconds"] * is_timed]
    return {key: rows[key].to_numpy(float) for key in keys}


def _of_curve(summary: dict[str, Any], name: str, curve: pd.DataFrame, spent: Descent) -> Descent:
    headline, facts = headline_of(summary), summary["algorithms"][name]
    spent = {"iterations": curve["iteration"].to_numpy() + 1} | spent
    if "seconds" in facts:
        spent["seconds"] = curve["seconds"].to_numpy(float)
    values = curve[headline.name].to_numpy(float)
    weights = (
        curve["scored_nodes"].to_numpy(float) if "scored_nodes" in curve else ~np.isnan(values)
    )
    final = np.nan if facts[headline.name] is None else facts[headline.name]
    return descent(headline, values, weights, final, spent)
