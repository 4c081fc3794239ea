"""The measures beside the headline: their last values, and their curves."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from graphlms.agents.measure import Measure
from graphlms.analysis.measures import measures_of
from graphlms.analysis.report import drawing
from graphlms.analysis.report.page import Block, Plot, Row, Table
from graphlms.analysis.report.sheet import Sheet
from graphlms.analysis.report.view import Run
from graphlms.analysis.results.entries import rows_of
from graphlms.analysis.results.wording import sentences

MOST_PANELS = 9


def of_the_mean(run: Run) -> Iterator[Block]:
    facts, best = run.entries[0].facts, run.summary.get("at_optimum", {})
    known = measures_of(run.summary).items()
    if not (
        shown := [m for name, m in known if name in facts and name not in facts.get("measures", ())]
    ):
        return
    rows = [{"Algorithm": entry.label} | _cells(shown, entry.facts) for entry in run.entries]
    caption = sentences(
        "After the last iteration.",
        *(measure.meaning for measure in shown),
        any(name.startswith("node_held_out") for name in facts)
        and "Held-out scores are of the mean estimate, and in brackets of the nodes' own.",
    )
    yield Table(rows + [{"Algorithm": "(the optimum)"} | _cells(shown, best)] * bool(best), caption)
    for name, is_held_out, text in (
        ("optimality", False, "The same over time."),
        ("held-out", True, "The mean estimate's scores on rows that no node has seen."),
    ):
        if drawn := [
            measure for measure in shown if measure.name.startswith("held_out") == is_held_out
        ]:
            yield Plot(name, partial(_curves, run, drawn), sentences(text, run.left_out))


def of_the_nodes(run: Run) -> Iterator[Block]:
    own = {entry.label: entry.facts.get("measures", {}) for entry in run.entries}
    known = measures_of(run.summary).items()
    if not (shown := [m for name, m in known if any(name in values for values in own.values())]):
        return
    yield Table(
        [{"Algorithm": name} | _cells(shown, values) for name, values in own.items() if values],
        sentences(
            "What the programs and the problem report after the last iteration, averaged over the "
            "runs and the honest nodes.",
            *(measure.meaning for measure in shown),
        ),
    )
    caption = sentences(
        "The same over time.",
        len(shown) > MOST_PANELS and f"These are the first {MOST_PANELS}; progress.csv has all.",
        run.left_out,
    )
    yield Plot("measures", partial(_curves, run, shown[:MOST_PANELS]), caption)


def _cells(measures: list[Measure], values: dict[str, Any]) -> Row:
    return {
        measure.title: measure.text(values.get(measure.name))
        + (f" ({measure.text(values[own])})" if (own := f"node_{measure.name}") in values else "")
        for measure in measures
    }


def _curves(run: Run, measures: list[Measure], sheet: Sheet) -> None:
    columns, best = min(len(measures), 3), run.summary.get("at_optimum", {})
    panels = sheet.grid(len(measures), columns, (drawing.WIDE, 3.0 * -(-len(measures) // columns)))
    keys = {}
    for axes, measure in zip(panels, measures, strict=True):
        name, is_log = measure.name, measure.is_error and measure.unit != "dB"
        for entry in run.drawn:
            x, y = (
                rows_of(run.result.progress, entry.algorithm, "iteration", name).to_numpy(float).T
            )
            if not np.isnan(y).all():
                y = np.where(y > 0, y, np.nan) if is_log else y
                keys[entry.label] = drawing.line(axes, x, y, entry.series)
        if is_log and (run.result.progress[name] > 0).any():
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter("")
        if name in best:
            axes.axhline(best[name], color="black", ls=":")
            keys["the optimum"] = Line2D([], [], color="black", ls=":")
        if measure.unit == "%":
            axes.yaxis.set_major_formatter("{x:.1%}")
        axes.set(xlabel="Iteration", ylabel=drawing.short(measure.title, 40))
        axes.grid(True)
        drawing.count_along(axes.xaxis)
    sheet.legend([(handle, label) for label, handle in keys.items()])
