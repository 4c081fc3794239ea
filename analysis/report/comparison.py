"""The report that sets several results side by side."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graphlms.analysis.measures import diverged, headline_of
from graphlms.analysis.report import parts, seconds
from graphlms.analysis.report.page import Block, Page, Row, Table
from graphlms.analysis.report.settings import differing_settings
from graphlms.analysis.report.sweep import curves_plot
from graphlms.analysis.results.differences import Difference, behind_the_best, row_of
from graphlms.analysis.results.effects import changes
from graphlms.analysis.results.entries import Entry, entries_of, spelled
from graphlms.analysis.results.in_short import outcome
from graphlms.analysis.results.older import leaves_out_the_dead, up_to_date
from graphlms.analysis.results.result import Result
from graphlms.analysis.results.shared_target import shared_target, with_target
from graphlms.analysis.results.sweeps import divergences, flat_facts
from graphlms.analysis.results.units import amount
from graphlms.network.errors import InputError
from graphlms.readers.labels import counted

_TEXT = ("Folder", "Algorithm")


class Comparison:
    """Compares runs and sweeps that measure the same kind of error, named by their folders."""

    def __init__(self, results: dict[str, Result]) -> None:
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
        target = shared_target(list(results.values()))
        self.results = {name: with_target(up_to_date(own), target) for name, own in results.items()}
        pairs = [(name, e) for name, result in self.results.items() for e in entries_of(result)]
        if not pairs:
            raise InputError(
                f"{', '.join(results)}: nothing to compare, for every setting diverged"
            )
        series = {name: at for at, name in enumerate(dict.fromkeys(e.algorithm for _, e in pairs))}
        self.folders = {
            replace(entry, label=f"{name} · {entry.label}", series=series[entry.algorithm]): name
            for name, entry in pairs
        }
        self.entries = list(self.folders)
        self.objections = list(self._objections())

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"folder": name, "cell": entry.cell, "algorithm": entry.algorithm}
            | flat_facts(entry.summary, entry.algorithm)
            for entry, name in self.folders.items()
        )

    def differences_table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"folder": self.folders[each.entry], "against_folder": self.folders[each.against]}
            | row_of(each)
            for each in self._paired()
        )

    def page(self) -> Page:
        drawn, note = parts.worth_drawing(self.entries)
        drawn = parts.told_apart(drawn, [(self.folders[entry], entry.cell) for entry in drawn])
        page = Page("Comparison", ", ".join(self.results), [counted(len(self.results), "folder")])
        page.add("In short", self._in_short())
        page.add("Result", self._result(drawn, note))
        page.add("What differs", self._differences())
        page.add("What accuracy costs", self._costs(drawn, note))
        return page

    def _objections(self) -> Iterator[str]:
        """Why the final values do not say which is better."""
        problems = dict.fromkeys(e.summary.get("problem", "graph-filter") for e in self.entries)
        if len(problems) > 1:
            yield (
                f"The problems differ ({', '.join(problems)}), so the errors are distances from "
                "different truths, and do not show which algorithm is better."
            )
        baselines = [entry.value("baseline_mse") for entry in self.entries]
        if not np.allclose(baselines, baselines[0], 1e-9, 0, equal_nan=True):
            yield (
                "The baselines' errors differ, so these results were not scored on the same "
                "samples against the same baseline. Compare their ratios, with care."
            )

    def _paired(self) -> list[Difference]:
        """Each algorithm against its namesake in one folder, which is a run if there is one. If
        that leaves nothing to compare, each against the best."""
        if self.objections or any(
            leaves_out_the_dead(e.summary, e.algorithm) for e in self.entries
        ):
            return []
        known = [entry for entry in self.entries if math.isfinite(entry.error)]
        first = min(self.results, key=lambda name: "sweep" in self.results[name].summary)
        own = {(e.algorithm, spelled(e.values)): e for e in known if self.folders[e] == first}
        found = [
            Difference(entry, against, "folder")
            for entry in known
            if self.folders[entry] != first
            and (
                against := own.get(
                    (entry.algorithm, spelled(entry.values)), own.get((entry.algorithm, "{}"))
                )
            )
        ]
        return found or behind_the_best(self.entries)

    def _in_short(self) -> Iterator[str]:
        for name, result in self.results.items():
            if "partial" in result.summary:
                yield f"{name}: {result.summary['description']}"
            yield from (f"In {name}, {problem}" for problem in diverged(result.summary).values())
        yield from self.objections or outcome(self.entries)
        if (found := self._paired()) and found[0].key == "folder":
            reference = f"Against the same algorithm in {self.folders[found[0].against]}"
            yield changes(reference, found)

    def _named(self, entry: Entry) -> Row:
        folder = self.folders[entry]
        return {"Folder": folder, "Algorithm": entry.label.removeprefix(f"{folder} · ")}

    def _result(self, drawn: list[Entry], note: str) -> Iterator[Block]:
        yield from parts.target_table(self.entries, self._named)
        rows = [self._named(entry) | parts.scores(entry) for entry in self.entries]
        caption = f"{parts.scores_caption(self.entries)} Every number is in comparison.csv."
        yield Table(rows, caption, _TEXT, "At the end")
        yield from parts.differences_table(self._paired(), lambda d: d.against.label, self._named)
        yield parts.worst_runs(self.entries, self._named)
        yield from seconds.error_plot(drawn, note)
        yield from seconds.living_plot(drawn, note)
        yield curves_plot(drawn, note)

    def _differences(self) -> Iterator[Block]:
        yield Table(
            [_overview(name, result.summary) for name, result in self.results.items()],
            "Folders with the same digest ended with the same estimates, trust and counts.",
            text=("Folder", "Digest"),
        )
        yield differing_settings(self.results)

    def _costs(self, drawn: list[Entry], note: str) -> Iterator[Block]:
        groups: dict[str, list[Entry]] = {}
        folders, is_whole = list(self.folders.values()), len(drawn) == len(self.entries)
        marked = drawn if is_whole else parts.told_apart(self.entries, folders)
        for folder, entry in zip(folders, marked, strict=True):
            label = entry.label if is_whole else f"{folder} · {entry.algorithm}"
            groups.setdefault(label, []).append(replace(entry, cell=None))
        yield from parts.spending_plots(drawn, note, self.entries[0].summary["target"])
        yield from parts.pareto_plot(groups)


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
