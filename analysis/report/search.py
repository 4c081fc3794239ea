"""The report of a search."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from graphlms.agents.measure import Measure
from graphlms.analysis.measures import headline_of
from graphlms.analysis.report import drawing, parts
from graphlms.analysis.report.drawing import GREY, mark, short
from graphlms.analysis.report.page import Block, Page, Plot, Row, Table
from graphlms.analysis.report.plots_sweep import MOST_PANELS
from graphlms.analysis.report.sheet import Sheet
from graphlms.analysis.results.entries import rows_of, spelled
from graphlms.analysis.results.result import Result
from graphlms.analysis.results.searches import shown
from graphlms.analysis.results.units import UNSETTLED, amount, caveats
from graphlms.analysis.results.wording import listed, sentences
from graphlms.readers.labels import counted

_MOST_KEYS = 4
_COLOR = mark(0)["color"]
"""A panel's title names its algorithm, so one colour and one legend serve all."""
_GOALS = {"best": "the best setting", "worst": "the worst case", "break": "a fault that breaks it"}


def search_page(result: Result) -> Page:
    summary, trials = result.summary, result.trials
    goal, finds = summary["search"]["goal"], summary["algorithms"]
    facts = [f"For each algorithm, a search for {_GOALS[goal]}", counted(len(trials), "trial")]
    page = Page(summary["name"], summary["description"], facts + parts.size_facts(summary))
    page.add("In short", [find["sentence"] for find in finds.values()])
    page.add("Result", _breaks(result) if goal == "break" else _settings(result))
    page.add("Result", _curves(result))
    page.add("Trials", _plots(result) if goal != "break" else ())
    page.add("Refused trials", [_refused(trials)])
    page.add("Input", summary["notes"][:20])
    page.add("Emulator", parts.emulator_section(summary))
    page.add("Scenario", parts.scenario_section(result))
    return page


def _settings(result: Result) -> Iterator[Block]:
    search, finds = result.summary["search"], result.summary["algorithms"]
    measure = Measure(**search["measure"])

    def row(name: str, find: dict[str, Any]) -> Row:
        heads = {"value": "In the search", "unseen": "On unseen runs", "as_given": "As given"}
        outcomes = {
            heads[key]: shown(measure, find[key], status)
            for key, status in find.get("status", {}).items()
            if status != "refused"
        }
        return {
            "Algorithm": name,
            **{key: spelled(value) for key, value in (find["found"] or {}).items()},
            **outcomes,
            "Trials": amount(find["trials"]),
            "Diverged": amount(find["diverged"] or None),
            "Scenario": find["scenario"] or "–",
        }

    moving = [f"“{name}”" for name, find in finds.items() if find.get("settled") is False]
    headline = headline_of(result.summary)
    is_final = measure.name == headline.name
    caption = sentences(
        f"{measure.heading or measure.name} at the {search['goal']} setting that was found. The "
        "search picks what did well on its own runs, so quote the value on unseen runs. As given "
        "is the scenario without the search, on those unseen runs too.",
        measure.name.startswith("to_target.")
        and f"The target is {headline.text(search['target'], with_unit=True)}.",
        is_final and moving and f"For {listed(moving, 6)}: {UNSETTLED}",
        *[line for name, find in finds.items() for line in caveats(name, find)][:8],
    )
    rows = [row(name, find) for name, find in finds.items()]
    order = ["Algorithm", *search["keys"], *max(rows, key=len)]
    rows = [{head: row.get(head, "–") for head in order} for row in rows]
    yield Table(rows, caption, text=("Algorithm", "Scenario", *search["keys"]))


def _breaks(result: Result) -> Iterator[Block]:
    headline = headline_of(result.summary)
    yield Table(
        [
            {
                "Algorithm": name,
                "Broken": "yes" if find["found"] else "not found" if find["trials"] else "–",
                "With the fault": shown(
                    headline, find["value"], "diverged" if find["value"] is None else "done"
                )
                if find["found"]
                else "–",
                "Without": headline.text(find.get("twin"), with_unit=True),
                "Trials": amount(find["trials"]),
                "Still recovering": amount(find.get("recovering") or None),
                "Trials to shrink": amount(find.get("shrinking_trials")),
                "Scenario": find["scenario"] or "–",
            }
            for name, find in result.summary["algorithms"].items()
        ],
        "Final errors. Each fault passes within the first quarter of the run. It breaks an "
        "algorithm whose error then ends over 1 dB above all of the second half of the run without "
        "it, and has stopped falling. To find nothing is no proof that nothing breaks it.",
        text=("Algorithm", "Broken", "Scenario"),
    )


def _curves(result: Result) -> Iterator[Block]:
    if "curves" in result.tables:
        names = list(dict.fromkeys(result.curves["algorithm"]))
        caption = sentences(
            f"{headline_of(result.summary).subject} as the network learns, in short means.",
            result.summary["search"]["goal"] != "break" and "Both are on the unseen runs.",
            "Each panel has a scale of its own, and a run that diverged has no curve.",
            len(names) > MOST_PANELS and f"Only the first {MOST_PANELS} algorithms are drawn.",
        )
        yield Plot("error", partial(_draw_curves, result, names[:MOST_PANELS]), caption)


def _plots(result: Result) -> Iterator[Block]:
    search, trials = result.summary["search"], result.trials
    measure = Measure(**search["measure"])
    more = len(result.summary["algorithms"]) > MOST_PANELS
    for at, key in enumerate([*search["keys"][:_MOST_KEYS], "trial"]):
        if pd.api.types.is_numeric_dtype(trials[key]) and trials[key].nunique() > 1:
            caption = sentences(
                f"{measure.heading or measure.name} in each trial, over "
                f"{'its number' if key == 'trial' else key}.",
                len(search["keys"]) > (key != "trial") and "The trials differ in other keys too."
                if key != "trial"
                else "",
                "Marks above a panel are trials that have no value.",
                more and f"Only the first {MOST_PANELS} algorithms are drawn.",
            )
            name = "trials" if key == "trial" else f"trials-{at}"
            yield Plot(name, partial(_draw_trials, result, key, measure), caption)


def _refused(trials: pd.DataFrame) -> Table:
    refused = trials[trials["status"] == "refused"]
    counts = refused["problem"].value_counts().head(10).items() if len(refused) else ()
    return Table(
        [{"Cause": str(cause), "Trials": amount(number)} for cause, number in counts],
        f"The values of {counted(len(refused), 'trial')} make no valid scenario. These are the "
        "commonest causes.",
        text=("Cause",),
    )


def _panels(names: list[str], sheet: Sheet, *, sharey: bool) -> Iterator[tuple[Axes, str]]:
    for axes, name in zip(sheet.panels(names, 0.85, sharey=sharey), names, strict=True):
        axes.grid(True)
        yield axes, name


def _draw_curves(result: Result, names: list[str], sheet: Sheet) -> None:
    headline, keys = headline_of(result.summary), dict[str, Artist]()
    for axes, name in _panels(names, sheet, sharey=False):
        for label, curve in rows_of(result.curves, name).groupby("trial", sort=False):
            is_reference = label in ("as given", "without")
            look: dict[str, Any] = (
                {"ls": "--", "c": GREY} if is_reference else {"ls": "-", "c": _COLOR}
            )
            (line,) = axes.plot(curve["iteration"], curve[headline.name], **look)
            keys[str(label)] = line
        axes.set_xlabel("Iteration")
        drawing.count_along(axes.xaxis)
    sheet.axes[0].set_ylabel(headline.title)
    sheet.legend([(handle, label) for label, handle in keys.items()])


def _draw_trials(result: Result, key: str, measure: Measure, sheet: Sheet) -> None:
    finds, keys = result.summary["algorithms"], dict[str, Artist]()
    trials = result.trials[result.trials[key].notna() & (result.trials["status"] != "refused")]
    names = list(dict.fromkeys(trials["algorithm"]))[:MOST_PANELS]
    for axes, name in _panels(names, sheet, sharey=True):
        own = rows_of(trials, name)
        x, y = (own[column].to_numpy(float) for column in (key, measure.name))
        axes.plot(x, y, "o", c=_COLOR, ms=3, alpha=0.7)
        is_diverged = (own["status"] == "diverged").to_numpy()
        for label, marker, where in (
            ("diverged", "x", is_diverged),
            (shown(measure, None), "|", np.isnan(y) & ~is_diverged),
        ):
            if where.any():
                above: dict[str, Any] = {"transform": axes.get_xaxis_transform(), "clip_on": False}
                axes.plot(x[where], np.full(where.sum(), 1.04), marker, c="black", ms=5, **above)
                keys[label] = Line2D([], [], marker=marker, ls="", c="black")
        for place in x[own["trial"] == finds[name].get("trial")]:
            keys["found"] = axes.axvline(place, c=GREY, lw=0.8, ls="--", zorder=1)
        axes.set_title(axes.get_title(), pad=14)
        axes.set_xlabel(short(key.removeprefix("algorithm.*."), 30))
        drawing.fit_scale(axes.xaxis, x)
    sheet.axes[0].set_ylabel(measure.title)
    drawing.fit_scale(sheet.axes[0].yaxis, trials[measure.name] if measure.unit != "dB" else [])
    sheet.legend([(handle, label) for label, handle in keys.items()])
