"""The injected faults, and what they did."""

import math
from collections.abc import Iterator
from typing import Any

from graphlms.agents.measure import Measure
from graphlms.analysis.report.page import Block, Row, Table
from graphlms.analysis.report.view import Run
from graphlms.analysis.results.impact import CALM, MOST_TWINS, RECOVERED_DB, RECOVERED_SHARE
from graphlms.analysis.results.units import amount, duration, number, times_fired
from graphlms.analysis.results.wording import listed, sentences
from graphlms.readers.labels import counted

Facts = dict[str, Any]


def faults(run: Run) -> Iterator[Block]:
    faults = list(enumerate(run.summary["faults"]))
    groups = _grouped(faults)
    is_summed, small = len(groups) < len(faults), f"{RECOVERED_DB:g} dB"
    if not run.headline.is_error:
        small = f"{RECOVERED_SHARE:.0%} of the twin's range"
    yield Table(
        [{"Fault": name} | _fault_row(group) for name, group in groups.items()],
        sentences(
            "The injected faults. A fault fires once for each link or node, and exchange, on "
            "which it acts, whether or not a message is sent just then; the count is for one run.",
            any("fired_by" in fault for _, fault in faults)
            and "Where it differs between the algorithms, faults.csv has each one's.",
            is_summed and "Faults of one kind share a row; each has its own in faults.csv.",
        ),
        text=("Fault", "On"),
    )
    yield Table(
        [
            {"Fault": name, "Algorithm": algorithm}
            | _impact_row([fault["impact"][algorithm] for fault in group], run.headline)
            for name, group in groups.items()
            for algorithm in group[0]["impact"]
            if all(algorithm in fault["impact"] for fault in group)
        ],
        sentences(
            "The gap to a twin run on the same random numbers,",
            "without any of the faults: they are too many to take out one by one."
            if len(faults) > MOST_TWINS
            else "without that one fault.",
            not run.headline.is_error and f"It says by how much {run.headline.noun} is worse.",
            "Added is its mean over the fault's period and the recovery, which ends once the "
            f"gap stays within {small} for {CALM} iterations. Recovery counts "
            "from the fault's stop, or from its start if it has none.",
            run.is_timed
            and "The twins are compared iteration by iteration, so time that a fault costs in "
            "longer rounds is no part of the gap.",
            is_summed and "A row for several faults has the worst value among them.",
        ),
        text=("Fault", "Algorithm"),
    )
    if unmeasured := [str(index) for index, fault in faults if not fault["impact"]]:
        yield (
            f"The added error is unknown for fault {listed(unmeasured, MOST_TWINS)}: there is "
            "no twin run without it, because report.fault_impact is off or the twin diverged."
        )


def _grouped(faults: list[tuple[int, Facts]]) -> dict[str, list[Facts]]:
    """The faults by the name of their row. While each has a twin of its own, it has a row too."""
    alike: dict[object, dict[int, Facts]] = {}
    for index, fault in faults:
        alike.setdefault(fault["kind"] if len(faults) > MOST_TWINS else index, {})[index] = fault
    groups = {}
    for members in alike.values():
        index, first = next(iter(members.items()))
        name = f"{index}: " if len(members) == 1 else f"{len(members):,} × "
        groups[name + first["kind"]] = list(members.values())
    return groups


def _fault_row(group: list[Facts]) -> Row:
    noun = "link" if "links" in group[0] else "node"
    targets = [fault[f"{noun}s"] for fault in group]
    least = f"{min(targets):,} to " * (min(targets) < max(targets))
    return {
        "On": least + counted(max(targets), noun) + " each" * (len(group) > 1),
        "Start": _from_to(group, "start"),
        "Stop": _from_to(group, "stop"),
        "Fired": times_fired(group),
    }


def _from_to(group: list[Facts], key: str) -> str:
    """The range of the faults' starts or stops, in seconds if that is how all were given."""
    moments = [fault[key] for fault in group]
    if is_in_seconds := all("start_s" in fault for fault in group):
        moments = [fault[f"{key}_s"] or (0 if key == "start" else None) for fault in group]
    show = duration if is_in_seconds else amount
    ordered = sorted(moments, key=lambda at: math.inf if at is None else at)
    ends = ("never" if at is None else show(at) for at in (ordered[0], ordered[-1]))
    return " to ".join(dict.fromkeys(ends))


def _impact_row(impacts: list[Facts], headline: Measure) -> Row:
    def worst(key: str) -> str:
        key += "_db" * headline.is_error
        most = max((impact[key] for impact in impacts if impact[key] is not None), default=None)
        return number(most, "+z.2f") if headline.is_error else headline.gap(most)

    unit, final = (" (dB)", "In the final error") if headline.is_error else ("", "At the end")
    waits = [impact["recovery_iterations"] for impact in impacts]
    seconds: list[Any] = [impact.get("recovery_s") for impact in impacts]
    return {
        f"Added{unit}": worst("added"),
        f"Peak{unit}": worst("peak"),
        final + unit: worst("steady"),
        "Iterations to recover": "not by the end" if None in waits else amount(max(waits)),
        "Time to recover": duration(None if None in seconds else max(seconds)),
    }
