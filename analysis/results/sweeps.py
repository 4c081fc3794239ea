"""A sweep's results: what is kept of each cell, and the tables that the cells add up to."""

import json
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from graphlms.analysis.measures import diverged, headline_of, measures_of, survivors_key
from graphlms.analysis.results import target as targets
from graphlms.analysis.results.differences import difference_tables
from graphlms.analysis.results.entries import entries_of, settings_in
from graphlms.analysis.results.replicates import SEEDS, Cell, Setting, without_seeds
from graphlms.analysis.results.result import Result
from graphlms.analysis.results.seconds import TIME_FACTS, curve_columns
from graphlms.analysis.results.shared_target import shared_target, with_target
from graphlms.analysis.results.statistics import ratio
from graphlms.analysis.results.summary import BYTE_COUNTS, FORMAT, SCORES, for_json, joint_digest
from graphlms.analysis.results.tables import run_columns
from graphlms.analysis.results.track import Track
from graphlms.scenarios.setup import Setup

CURVE_POINTS = 100
_KEPT = ("curves", "runs", "targets")
"""What a cell keeps of each algorithm beside its summary. Each becomes a table."""


def finished_cell(values: dict[str, Any], summary: dict[str, Any], tracks: list[Track]) -> Cell:
    """The record of a cell, whose size does not grow with its nodes or iterations."""
    cell = {"values": values, "status": "done", "summary": summary}
    cell["curves"] = {track.name: _thinned_curve(track) for track in tracks}
    cell["runs"] = {track.name: run_columns(track) for track in tracks}
    cell["targets"] = {t.name: targets.thinned(t.headline, targets.descent_of(t)) for t in tracks}
    return for_json(cell)


def diverged_cell(values: dict[str, Any], marks: dict[str, dict[str, Any]]) -> Cell:
    """The record of a cell in which every algorithm diverged."""
    problems = {name: mark["problem"] for name, mark in marks.items()}
    cell = {"values": values, "status": "diverged", "problem": " ".join(problems.values())}
    return for_json(cell | {"problems": problems})


def divergences(cell: Cell) -> dict[str, str]:
    """What happened to each of its algorithms that diverged."""
    if "summary" in cell:
        return diverged(cell["summary"])
    return cell.get("problems", {"": cell["problem"]})


def _thinned_curve(track: Track) -> dict[str, Any]:
    """Means over equal stretches, beside the traffic up to the end of each."""
    count, traffic = track.experiment.iterations, track.traffic_over_time
    starts = np.unique(np.linspace(0, count, CURVE_POINTS, endpoint=False).astype(int))
    lasts = np.append(starts[1:], count) - 1
    sums = (track.iterations.error, track.iterations.scored)
    error = ratio(*(np.add.reduceat(values, starts) for values in sums))
    return {
        "iteration": lasts,
        track.headline.name: track.headline.stored(error),
        "cumulative_bytes": traffic["total_bytes"].cumsum()[lasts],
        "cumulative_energy_j": traffic["energy"].cumsum()[lasts],
        **{key: values[lasts] for key, values in curve_columns(track).items()},
    }


def sweep_result(first: Setup, cells: list[Cell], inputs: dict[str, bytes]) -> Result:
    summary = {
        "format": FORMAT,
        "name": first.scenario.name,
        "description": first.settings.description,
        "task": first.data.labels["task"],
        "headline": asdict(first.data.headline),
        "nodes": first.graph.nodes,
        "links": first.graph.links,
        "digest": joint_digest([cell.get("summary", {}).get("digest", "") for cell in cells]),
        "runtime": joint_runtime(
            [cell["summary"]["runtime"] for cell in cells if "summary" in cell]
        ),
        "algorithms": {},
        "sweep": list(cells[0]["values"]),
        "cells": [{key: cell[key] for key in cell if key not in _KEPT} for cell in cells],
    }
    kept = {name: table for name in _KEPT if (table := _joined(cells, name)) is not None}
    result = Result(for_json(summary), kept, {"labels": np.array(first.graph.labels)}, inputs)
    if first.settings.report.target is None and not first.data.headline.is_rough:
        result = with_target(result, shared_target([result]))
    cells, settings = result.summary["cells"], settings_in(result)
    rows = (rows_of_cell(number, cell) for number, cell in enumerate(cells))
    tables = {"sweep": table_of(rows, cells[0]["values"])}
    if len(settings) < len(cells):
        tables["means"] = table_of(map(_mean_rows, settings), settings[0].values)
    result.tables = tables | kept | difference_tables(entries_of(result))
    result.summary["tables"] = list(result.tables)
    return result


def evenly_replicated(cells: list[Cell]) -> int:
    """The most of the first cells in which no setting has fewer seeds than another."""
    counts: Counter[str] = Counter()
    most = longest = 0
    for length, cell in enumerate(cells, 1):
        setting = repr([value for key, value in cell["values"].items() if key not in SEEDS])
        counts[setting] += 1
        most = max(most, counts[setting])
        longest = length if most * len(counts) == length else longest
    return longest


def _joined(cells: list[Cell], kind: str) -> pd.DataFrame | None:
    parts = [
        (number, name, columns)
        for number, cell in enumerate(cells)
        for name, columns in cell.get(kind, {}).items()
    ]
    if not parts:
        return None
    lengths = [len(next(iter(columns.values()))) for *_, columns in parts]
    table = {
        "cell": np.repeat([number for number, *_ in parts], lengths),
        "algorithm": np.repeat([name for _, name, _ in parts], lengths),
    }
    for key in dict.fromkeys(key for *_, columns in parts for key in columns):
        each = [own.get(key, [None] * n) for (*_, own), n in zip(parts, lengths, strict=True)]
        dtype = int if key in ("iteration", "iterations", "run") else float
        table[key] = np.concatenate([np.array(values, dtype) for values in each])
    return pd.DataFrame(table)


def rows_of_cell(number: int, cell: Cell) -> list[dict[str, Any]]:
    values = {key: _in_a_cell(value) for key, value in cell["values"].items()}
    problems, rows = divergences(cell), []
    for name in cell["summary"]["algorithms"] if "summary" in cell else problems:
        row = {"cell": number} | values | {"status": "diverged" if name in problems else "done"}
        facts = (
            {"problem": problems[name]} if name in problems else flat_facts(cell["summary"], name)
        )
        rows.append(row | {"algorithm": name} | facts)
    return rows


def _mean_rows(setting: Setting) -> list[dict[str, Any]]:
    if setting.is_done:
        cell = {"status": "done", "summary": setting.summary}
    else:
        cell = next(cell for cell in setting.cells.values() if cell["status"] != "done")
    rows = rows_of_cell(
        setting.number, cell | {"values": without_seeds(setting.cells[setting.number])}
    )
    return [row | {"replicates": len(setting.cells)} for row in rows]


def table_of(groups: Iterable[list[dict[str, Any]]], swept: Container[str]) -> pd.DataFrame:
    table = pd.DataFrame([row for rows in groups for row in rows])
    for key in table:
        if table[key].dtype == object:  # values of mixed types, or none at all
            table[key] = table[key].astype(
                "str" if key in swept or key in ("clock", "unmet") else float
            )
    return table


def joint_runtime(cells: list[dict[str, Any]]) -> dict[str, Any]:
    """The joint runtime facts of the cells that finished."""
    added = {key: sum(c[key] for c in cells) for key in ("startup_s", "iterate_s", "wire_bytes")}
    processes = sorted({process for cell in cells for process in cell["process_ids"]})
    recoveries = [recovery for cell in cells for recovery in cell["recoveries"]]
    return {
        "actors": max((cell["actors"] for cell in cells), default=0),
        "machines": len({process.partition("/")[0] for process in processes}),
        **added,
        "processes": len(processes),
        "process_ids": processes,
        "recoveries": recoveries,
    }


def _in_a_cell(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, list | dict | bool) else value


def flat_facts(summary: dict[str, Any], algorithm: str) -> dict[str, Any]:
    facts, headline = summary["algorithms"][algorithm], headline_of(summary).name
    of_mean = [f"{whose}{name}" for whose in ("", "node_") for name in measures_of(summary)]
    is_timed = "seconds" in facts
    reached = facts["to_target"] or dict.fromkeys([*targets.COSTS, *["seconds"] * is_timed])
    return {
        **{key: facts.get(key) for key in (*SCORES, headline)},
        **{
            key: facts[key]
            for key in of_mean
            if key in facts and key not in facts.get("measures", ())
        },
        **{f"measures.{key}": value for key, value in facts.get("measures", {}).items()},
        **dict(zip(("low", "high"), facts["interval"], strict=True)),
        **{
            f"by_run.{key}": facts.get("by_run", {}).get(key)
            for key in ("median", "worst", "worst_run")
        },
        **{key: facts.get(key) for key in ("dead_nodes", survivors_key(headline_of(summary)))},
        "settled": None if facts.get("settled") is None else int(facts["settled"]),
        **{key: facts["messages"][key] for key in ("sent", "delivered", "lost")},
        **{key: facts[key] for key in ("delivery", *BYTE_COUNTS, "energy_j") if key in facts},
        **{key: facts[key] for key in TIME_FACTS if key in facts},
        **({"overflowed": facts["messages"]["overflowed"]} if is_timed else {}),
        "target": summary["target"],
        **{f"{key}_to_target": value for key, value in reached.items()},
        "unmet": " ".join(facts.get("unmet", ())),
        "digest": facts["digest"],
    }
