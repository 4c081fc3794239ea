"""What the reports of a run, a sweep and a comparison say of time. Without clocks, nothing."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from graphlms.analysis.report import parts, plots_seconds
from graphlms.analysis.report.page import Plot
from graphlms.analysis.report.plots_time import Periods
from graphlms.analysis.results.entries import Entry
from graphlms.analysis.results.in_short import of_final_errors
from graphlms.analysis.results.wording import sentences


def of_iterations(entries: Sequence[Entry]) -> str:
    """What an iteration is, for the caption of a figure over the iterations."""
    clocks = {entry.facts["clock"] for entry in entries if entry.is_timed}
    if len(clocks) > 1:
        return (
            "An iteration is a round where nodes wait and a slot where they run freely, so this "
            "does not show which is quicker."
        )
    if of_final_errors(entries):
        return "The iterations differ in length, so this does not show which is quicker."
    return "An iteration is a slot, in which a node need not step." * (clocks == {"free"})


def error_plot(
    entries: Sequence[Entry], note: str, faults: Sequence[dict[str, Any]] = ()
) -> Iterator[Plot]:
    if not (timed := [e for e in entries if e.is_timed and e.value("seconds") > 0]):
        return
    targets = {entry.summary["target"] for entry in timed}
    end = max(entry.value("seconds") for entry in timed)
    periods: Periods = {
        index: (fault["kind"], fault["start_s"] or 0, fault["stop_s"])
        for index, fault in enumerate(faults)
        if "start_s" in fault and (fault["start_s"] or (fault["stop_s"] or math.inf) < end)
    }
    caption = sentences(
        f"{timed[0].headline.subject} against the network's own time.",
        timed[0].headline.is_rough and "It is a moving mean over a tenth of the iterations.",
        any(entry.facts["clock"] == "wait" for entry in timed)
        and "A round counts when its last node has ended it, averaged over the runs.",
        not timed[0].headline.is_rough and parts.band_caption(timed),
        periods and "Shading marks the faults that are given in seconds.",
        len(timed) < len(entries) and "What takes no time has no curve.",
        note,
    )
    target = targets.pop() if len(targets) == 1 else None
    yield Plot("error-seconds", partial(plots_seconds.error, timed, target, periods), caption)


def living_plot(entries: Sequence[Entry], note: str) -> Iterator[Plot]:
    if any(entry.facts.get("runs_with_a_death") for entry in entries):
        drawn = [entry for entry in entries if entry.facts.get("living_nodes") is not None]
        caption = "Nodes with some charge left, averaged over the runs. A curve ends with its run."
        draw = partial(plots_seconds.over_seconds, "living_nodes", "Living nodes", drawn)
        yield Plot("living", draw, sentences(caption, note))
