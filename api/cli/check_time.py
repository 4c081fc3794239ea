"""What `graphlms check` says of seconds, radios and batteries."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from graphlms.agents.algorithm import Algorithm
from graphlms.analysis.results.assumptions import to_be_unmet
from graphlms.analysis.results.seconds import outlasting
from graphlms.analysis.results.track import Track
from graphlms.analysis.results.units import duration, percent
from graphlms.cli.terminal import console, print_known
from graphlms.network.faults import Delaying
from graphlms.readers.labels import counted
from graphlms.scenarios.setup import Setup
from graphlms.study.dry_run import DryRun

MOST_DRY_RUNS = 6
"""The most cells of a sweep that get a dry run."""

Cell = tuple[dict[str, Any], Setup]
"""A cell's swept values, and its setup."""


def print_times(setups: list[Cell], cells: int) -> None:
    rows, lines, lengths = [], [], []
    for values, setup in setups:
        experiment = setup.job.experiment
        cell = ", ".join(f"{key} = {value}" for key, value in values.items())
        for position, algorithm in enumerate(experiment.algorithms):
            if algorithm.is_centralized:
                continue
            with setup.scenario.blamed():
                trial = DryRun(setup.job, position)
            rows.append(values | {"algorithm": str(algorithm.name)} | _row(trial))
            name = repr(algorithm.name) + f" and {cell}" * bool(cell)
            lines += [f"Warning: with {name}, {trouble}." for trouble in _troubles(trial)]
            lines += [f"With {name}, {fact}." for fact in _air(trial)]
            lines += _caveats(trial)
            lines += unmet_warnings(setup, algorithm, trial.track, name)
            lengths.append(trial.iterations)
    screen = console()
    first = " to ".join(dict.fromkeys(f"{count:,}" for count in (min(lengths), max(lengths))))
    first += " iteration" + "s" * (first != "1")
    some = f" in {len(setups)} of the cells" * (len(setups) < cells)
    screen.print(f"The network's own time, from a trial of the first {first}{some}:")
    print_known(rows)
    for line in sorted(dict.fromkeys(lines), key=lambda line: not line.startswith("Warning")):
        screen.print(line)


def unmet_warnings(setup: Setup, algorithm: Algorithm, trial: Track | None, name: str) -> list[str]:
    return [f"Warning: with {name}: {line}" for line in to_be_unmet(setup, algorithm, trial)]


def _row(trial: DryRun) -> dict[str, str]:
    timing, lifetimes = trial.timing, trial.lifetimes
    first, periods = int(lifetimes.argmin()), (timing.period.min(), timing.period.max())
    each, drains = (
        duration(trial.each_iteration),
        timing.has_batteries and lifetimes[first] < np.inf,
    )
    return {
        "clock": "free" if timing.is_free else "wait",
        "a round": "–" if timing.is_free else each,
        "a slot": each if timing.is_free else "–",
        "a period": " to ".join(dict.fromkeys(map(duration, periods))) if timing.is_free else "–",
        "whole run": duration(trial.seconds),
        "first death": f"{_roughly(lifetimes[first])} ({trial.job.name_nodes([first])})"
        if drains
        else "–",
        "median life": _roughly(float(np.median(lifetimes))) if drains else "–",
    }


def _roughly(seconds: float) -> str:
    return f"about {duration(seconds, 2)}" if seconds < np.inf else "–"


def _air(trial: DryRun) -> Iterator[str]:
    links, windows = trial.job.experiment.links, trial.timing.windows
    if not ((windows or links.is_csma) and trial.track.traffic["sent"]):
        return
    (node, share), shortest = trial.busiest, duration(trial.shortest_period, 3)
    busiest = f"{trial.job.name_nodes([node])}, the busiest"
    if windows:
        turns = counted(windows.turns, "time slot" if windows.is_slotted else "window")
        carries = f"the schedule has {turns} of {duration(windows.length)}"
        # Two that a node senses may share a slot, so the sum is no share of the air.
        yield (
            f"{carries}, and the shortest period that it can carry is {shortest}; the frames sent "
            f"by or near {busiest}, add up to {share:.3g} s a second"
            + ", since some share a slot without colliding"
            * (share > 1)
        )
    else:
        yield (
            f"the air is {percent(share)} full around {busiest}, and {percent(trial.delivery)} of "
            f"the messages arrive; the shortest period that it can carry is {shortest}, and "
            "collisions begin long before that"
        )


def _troubles(trial: DryRun) -> Iterator[str]:
    timing, name_nodes, lost = trial.timing, trial.job.name_nodes, trial.overflowed
    load = trial.airtime / timing.period if timing.is_free else np.zeros(len(lost))
    if is_slow := (load > 1 + 1e-9).any():
        slow = (-load).argsort(kind="stable")[: (load > 1 + 1e-9).sum()]
        worst = slow[0]
        yield (
            f"the radio of {name_nodes(slow)} cannot keep up: {name_nodes([worst])} needs "
            f"{duration(trial.airtime[worst])} for a step's messages, and steps every "
            f"{duration(timing.period[worst])}. Its queue will fill, its messages will come late, "
            f"and then about {1 - 1 / load[worst]:.0%} of them will overflow. Lengthen the period, "
            "or send less"
        )
    elif trial.job.experiment.contends and (is_slow := trial.busiest[1] > 1):
        yield (
            "the messages need more time than the air has, so most will collide, be given up or "
            "overflow. Lengthen the period, broadcast, or send less"
        )
    if lost.any() and not is_slow:
        full = (-lost).argsort(kind="stable")[: np.count_nonzero(lost)]
        yield (
            f"the queue of {name_nodes(full)} overflows, so up to {percent(lost.max())} of a "
            "node's messages are never sent. Raise links.queue"
            + (" or clock.timeout" if timing.timeout < np.inf else "")
        )
    for index, fault in enumerate(trial.job.experiment.faults):
        if fault.start_s and fault.start_s >= trial.seconds:
            yield f"the run may end before fault {index} starts, at {duration(fault.start_s)}"
    delays = any(isinstance(fault, Delaying) for fault in trial.job.experiment.faults)
    if timing.timeout < np.inf and not delays and trial.late:
        late = (
            f"{percent(trial.late)} of the messages come after the timeout of "
            f"{duration(timing.timeout)}, and miss their round"
        )
        needed = max(np.diff(timing.exchange_ends, prepend=timing.compute.min()))
        if timing.timeout < needed and not trial.misses_messages:
            yield f"{late}. Raise clock.timeout to {duration(needed)}, or leave it out"
        else:
            yield (
                f"{late}. A node that waits in vain falls behind by the "
                "timeout, so its next messages are late for neighbours that did not wait. A "
                "longer timeout does not help; leave it out for rounds of one fixed length"
            )


def _caveats(trial: DryRun) -> Iterator[str]:
    timing, timetable = trial.timing, trial.job.topology.timetable
    is_open = timing.has_batteries or not (timing.is_free or timing.has_fixed_rounds)
    if timing.has_fixed_rounds:
        yield "Where a message may fail to come, every round takes as long as the longest can."
    if note := outlasting(timetable, trial.seconds):
        yield f"Note: {note}."
    if is_open and trial.misses_faults:
        yield "Faults that start or stop after the trial will change these times."
    is_whole = trial.iterations == trial.job.experiment.iterations and not timing.has_batteries
    if is_open and not is_whole and timetable and timetable.duration < np.inf:
        yield "The links change after the trial, and so will these times."
    if timing.has_batteries and trial.lifetimes.min() < trial.seconds:
        yield "Batteries will run out before the end. The times hold until the first does."
        if timing.timeout < np.inf:
            yield "Then rounds take longer, for a dead node's neighbours wait out their timeout."
