"""The final errors, and their curves."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from graphlms.analysis.measures import diverged
from graphlms.analysis.report import parts, plots_time, seconds
from graphlms.analysis.report.drawing import MOST_BANDS
from graphlms.analysis.report.page import Block, Plot, Table
from graphlms.analysis.report.view import Run
from graphlms.analysis.results.differences import behind_the_best
from graphlms.analysis.results.entries import stretch_length
from graphlms.analysis.results.in_short import is_cut_unevenly
from graphlms.analysis.results.wording import sentences


def errors(run: Run) -> Iterator[Block]:
    rows = [{"Algorithm": entry.label} | parts.scores(entry) for entry in run.entries]
    yield Table(rows, parts.scores_caption(run.entries), title="At the end" * run.leads_with_costs)
    if not is_cut_unevenly(run.result):
        yield from parts.differences_table(behind_the_best(run.entries), lambda d: d.against.label)
    yield parts.worst_runs(run.entries)
    yield Table(
        [{"Algorithm": name, "What happened": how} for name, how in diverged(run.summary).items()],
        "An algorithm that diverges in any run has no numbers. `first_run` repeats one run alone.",
        text=("Algorithm", "What happened"),
        title="Diverged",
    )
    yield from seconds.error_plot(run.drawn, run.left_out, run.summary["faults"])
    stretch = stretch_length(run.summary)
    notes = sentences(
        stretch > 1 and f"A point is the mean of up to {stretch:,} iterations.",
        seconds.of_iterations(run.drawn),
        run.shading,
        run.left_out,
    )
    if run.summary["baseline"]:
        yield from _recording(run, notes)
        return
    has_bands = run.summary["runs"] > 1 and len(run.drawn) <= MOST_BANDS
    caption = sentences(
        f"The {run.entries[0].headline.noun} of the network as it learns.",
        has_bands and "Bands are 95% intervals over the runs.",
        notes,
    )
    yield Plot("error", partial(plots_time.deviation_curves, run.result, run.drawn), caption)
    reasons: dict[str, list[str]] = {}
    for entry in run.entries:
        if entry.facts["theory_note"] and run.has_truth:
            reasons.setdefault(entry.facts["theory_note"], []).append(entry.label)
    yield Table(
        [{"Algorithm": ", ".join(names), "Why": why} for why, names in reasons.items()],
        text=("Algorithm", "Why"),
        title="No theory curve",
    )


def _recording(run: Run, notes: str) -> Iterator[Block]:
    caption = f"Error over time, beside that of {run.summary['baseline']}. {notes}"
    yield Plot("error", partial(plots_time.error_against_baseline, run.result, run.drawn), caption)
    name = run.entries[0].algorithm
    if np.isfinite(run.nodes("mse", name).astype(float)).any():
        yield Plot(
            "predictions",
            partial(plots_time.predictions, run.result, name, 0),
            f"Predictions against readings. These are up to {plots_time.PREDICTED_ROWS} of the "
            f"last scored rows, at the nodes where {name} has its least, median and greatest "
            "error, in the first run.",
        )
