"""The report that sets several results side by side."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from graphlms.analysis.measures import diverged, headline_of
from graphlms.analysis.report import parts, seconds
from graphlms.analysis.report.page import Block, Page, Row, Table
from graphlms.analysis.report.sweep import curves_plot
from graphlms.analysis.results.entries import Entry, entries_of, scenario_tables, spelled
from graphlms.analysis.results.result import Result
from graphlms.analysis.results.sweeps import divergences, flat_facts
from graphlms.analysis.results.units import amount
from graphlms.network.errors import InputError
from graphlms.readers.labels import counted

_TEXT = ("Folder", "Algorithm")


class Comparison:
    """Compares runs and sweeps that measure the same kind of error, named by their folders."""

    def __init__(self, results: dict[str, Result]) -> None:
        self.results = results
        tasks = {name: result.summary["task"] for name, result in results.items()}
        if learnt := [name for name, task in tasks.items() if task == "learning"]:
            raise InputError(f"{learnt[0]}: holds learned graphs, which have no error to compare")
        kinds = {headline_of(result.summary).title: name for name, result in results.items()}
        if len(kinds) > 1:
            (first, one), (second, other), *_ = kinds.items()
            raise InputError(
                f"{one} and {other} cannot be compared: the first measures the {first}, "
                f"and the second the {second}"
            )
        self.pairs = [(name, e) for name, result in results.items() for e in entries_of(result)]
        if not self.pairs:
            raise InputError(
                f"{', '.join(results)}: nothing to compare, for every setting diverged"
            )

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"folder": name, "cell": entry.cell, "algorithm": entry.algorithm}
            | flat_facts(entry.summary, entry.algorithm)
            for name, entry in self.pairs
        )

    def page(self) -> Page:
        algorithms = dict.fromkeys(entry.algorithm for _, entry in self.pairs)
        series = {name: at for at, name in enumerate(algorithms)}
        folders = {
            replace(entry, label=f"{name} · {entry.label}", series=series[entry.algorithm]): name
            for name, entry in self.pairs
        }
        drawn, note = parts.worth_drawing(list(folders))
        drawn = parts.told_apart(drawn, [(folders[entry], entry.cell) for entry in drawn])
        page = Page("Comparison", ", ".join(self.results), [counted(len(self.results), "folder")])
        page.add("Result", self._result(drawn, note))
        page.add("What differs", self._differences())
        page.add("What accuracy costs", self._costs(list(folders), drawn, note))
        return page

    def _result(self, drawn: list[Entry], note: str) -> Iterator[Block]:
        entries = [entry for _, entry in self.pairs]
        for name, result in self.results.items():
            if "partial" in result.summary:
                yield f"{name}: {result.summary['description']}"
            yield from (f"In {name}, {problem}" for problem in diverged(result.summary).values())
        problems = dict.fromkeys(e.summary.get("problem", "graph-filter") for e in entries)
        if len(problems) > 1:
            yield (
                f"The problems differ ({', '.join(problems)}), so the errors are distances from "
                "different truths, and do not show which algorithm is better."
            )
        if len({entry.facts["baseline_mse"] for entry in entries}) > 1:
            yield (
                "The baselines' errors differ, so these results were not scored on the same "
                "samples against the same baseline. Compare their ratios, with care."
            )
        yield from filter(None, [seconds.of_final_errors(entries)])
        rows = [_named(name, entry) | parts.scores(entry) for name, entry in self.pairs]
        caption = f"{parts.scores_caption(entries)} Every number is in comparison.csv."
        yield Table(rows, caption, _TEXT)
        yield from seconds.error_plot(drawn, note)
        yield from seconds.living_plot(drawn, note)
        yield curves_plot(drawn, note)

    def _differences(self) -> Iterator[Block]:
        yield Table(
            [_overview(name, result.summary) for name, result in self.results.items()],
            "Folders with the same digest ended with the same estimates, trust and counts.",
            text=("Folder", "Digest"),
        )
        settings = [dict(_flattened(scenario_tables(result))) for result in self.results.values()]
        heads = [f"In {name}" for name in self.results]
        yield Table(
            [
                {"Setting": key} | dict(zip(heads, values, strict=True))
                for key in dict.fromkeys(key for own in settings for key in own)
                if len(set(values := [own.get(key, "–") for own in settings])) > 1
            ],
            "The keys in which the scenarios differ. A sweep's scenario leaves defaults unwritten.",
            text=("Setting", *heads),
        )

    def _costs(self, named: list[Entry], drawn: list[Entry], note: str) -> Iterator[Block]:
        groups: dict[str, list[Entry]] = {}
        folders, is_whole = [name for name, _ in self.pairs], len(drawn) == len(named)
        marked = drawn if is_whole else parts.told_apart(named, folders)
        for folder, entry in zip(folders, marked, strict=True):
            label = entry.label if is_whole else f"{folder} · {entry.algorithm}"
            groups.setdefault(label, []).append(replace(entry, cell=None))
        yield from parts.spending_plots(drawn, note)
        yield from parts.pareto_plot(groups)
        yield Table(
            [
                _named(name, entry) | {"Target": parts.target_text(entry)} | parts.to_target(entry)
                for name, entry in self.pairs
            ],
            f"{parts.target_caption(named[0])} Only rows with the same target compare.",
            _TEXT,
            title="To reach the target",
        )


def _named(folder: str, entry: Entry) -> Row:
    return {"Folder": folder, "Algorithm": entry.label}


def _overview(name: str, summary: dict[str, Any]) -> Row:
    cells = summary.get("cells")
    return {
        "Folder": name,
        **{
            k.capitalize(): amount(summary.get(k)) for k in ("nodes", "links", "iterations", "runs")
        },
        "Cells": amount(cells and len(cells)),
        "Diverged": amount(cells and sum(bool(divergences(cell)) for cell in cells)),
        "Digest": summary["digest"][:16],
    }


def _flattened(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Dotted keys as `--set` takes them, algorithms by name."""
    if key in ("algorithm", "fault"):
        value = {table.get("name", at): table for at, table in enumerate(value)}
    if not isinstance(value, dict):
        yield key, spelled(value)
        return
    for step, entry in value.items():
        yield from _flattened(entry, f"{key}.{step}" if key else step)
