"""What the reports of a run, a sweep and a comparison say of time. Without clocks, nothing."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from graphlms.analysis.report import parts, plots_seconds
from graphlms.analysis.report.page import Plot, sentences
from graphlms.analysis.report.parts import named
from graphlms.analysis.report.plots_time import Periods
from graphlms.analysis.results.entries import Entry
from graphlms.analysis.results.units import duration, first_death, percent

_ALIKE = 1.05
"""Runs whose lengths are within this factor took about as long."""


def in_short(entries: Sequence[Entry]) -> str:
    if not (timed := [entry for entry in entries if entry.is_timed]):
        return ""
    notes = dict.fromkeys(filter(None, (entry.facts["time_note"] for entry in timed)))
    return sentences(
        _race(timed),
        of_final_errors(timed) or f"The run lasts {duration(timed[0].value('seconds'))}.",
        _deaths(timed),
        _collisions(timed),
        *(f"Note that {note}." for note in list(notes)[:1]),
    )


def _race(timed: list[Entry]) -> str:
    if len(targets := {entry.summary["target"] for entry in timed}) > 1 or None in targets:
        return ""
    target = parts.target_phrase(timed[0])
    times = {e: e.facts["to_target"]["seconds"] for e in timed if e.facts["to_target"]}
    if not times:
        return f"None reaches {target}{' with every seed' * (timed[0].replicates > 1)}."
    first, *_, last = sorted([*times, next(iter(times))], key=times.__getitem__)
    soonest, latest = duration(times[first]), duration(times[last])
    verdict = f"It takes {soonest} to reach {target} with {named(list(times))}."
    if soonest != latest:
        verdict = (
            f"The first to reach {target} is {named([first])}, after {soonest}, "
            f"and the last is {named([last])}, after {latest}."
        )
    missing = [entry for entry in timed if entry not in times]
    return sentences(
        verdict, missing and f"With {named(missing)}, the run ends without reaching it."
    )


def _collisions(timed: list[Entry]) -> str:
    if not any(entry.facts["messages"].get("collided") for entry in timed):
        return ""
    shares = sorted(filter(None, (entry.facts.get("delivery") for entry in timed))) or [0]
    arrive = " to ".join(dict.fromkeys(map(percent, (shares[0], shares[-1]))))
    return f"Frames collide, and {arrive} of the messages arrive."


def _deaths(timed: list[Entry]) -> str:
    if not any(entry.facts["runs_with_a_death"] is not None for entry in timed):
        return ""
    if not (dying := [entry for entry in timed if entry.facts["runs_with_a_death"]]):
        return "No battery runs out."
    first = min(dying, key=lambda entry: entry.value("first_death_s"))
    dead = [entry for entry in dying if entry.has_died_out]
    return sentences(
        f"A battery first runs out with {named([first])}, "
        f"after {first_death(first.facts, first.summary)}.",
        dead and f"With {named(dead)}, no node lives long enough to have a final error.",
        len(dead) < len(dying) and "Final errors are those of the nodes that still live.",
    )


def of_final_errors(entries: Sequence[Entry]) -> str:
    """The same number of iterations need not be the same time."""
    lengths = [entry.value("seconds") for entry in entries if entry.is_timed]
    if not lengths or max(lengths) <= _ALIKE * min(lengths):
        return ""
    return (
        f"The runs last from {duration(min(lengths))} to {duration(max(lengths))}, so their final "
        "errors are not those of one time."
    )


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
