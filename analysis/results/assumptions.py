"""Which of its program's assumptions an algorithm did not meet, or will not."""

from collections.abc import Iterator

import numpy as np

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.assumptions import Assumption
from graphlms.analysis.results.track import Track
from graphlms.analysis.results.units import amount, times
from graphlms.network.faults import (
    Crashing,
    Delaying,
    Distorting,
    Downing,
    Dropping,
    Forging,
    Garbling,
)
from graphlms.readers.labels import counted
from graphlms.scenarios.setup import Setup

Cause = tuple[Assumption, str]


def unmet(setup: Setup, track: Track) -> list[str]:
    """A sentence for each assumption that was not met, with counts for one run."""
    causes = [
        *_of_traffic(track),
        *_of_firings(setup, track),
        *_of_settings(setup, track.algorithm),
    ]
    return _sentences(setup, track.algorithm, causes)


def to_be_unmet(setup: Setup, algorithm: Algorithm, trial: Track | None) -> list[str]:
    """The assumptions that will not be met, by the scenario and, with clocks, by a dry run."""
    causes = [*_of_faults(setup), *_of_settings(setup, algorithm)]
    causes += (
        [(broken, f"in a trial {cause}") for broken, cause in _of_traffic(trial)] if trial else []
    )
    return _sentences(setup, algorithm, causes)


def _sentences(setup: Setup, algorithm: Algorithm, causes: list[Cause]) -> list[str]:
    assumed = (
        () if algorithm.is_centralized else setup.program(algorithm).assumptions(setup.context)
    )
    return [
        f"It assumes that {assumption}, but {', and '.join(found)}."
        for assumption in assumed
        if (found := [cause for broken, cause in causes if broken == assumption])
    ]


def _of_traffic(track: Track) -> Iterator[Cause]:
    traffic = track.traffic
    ways = {
        "were lost": traffic["missed"],
        "came late": traffic["late"] + traffic["unfinished"],
        "found a full queue": traffic["overflowed"],
        "were rejected": traffic["rejected"],
    }
    offered = traffic["offered"]
    if found := [f"{amount(number)} {how}" for how, number in ways.items() if number > 0]:
        yield Assumption.PUNCTUAL, f"of {amount(offered)} messages {' and '.join(found)}"
    if track.is_timed and (dead := np.isfinite(track.outcome.finals.node_times.died_at)).any():
        yield Assumption.ONE_PACE, f"{amount(dead.sum(axis=0).mean())} of the batteries ran out"


def _of_firings(setup: Setup, track: Track) -> Iterator[Cause]:
    for at, (fault, fired) in enumerate(
        zip(track.experiment.faults, track.times_fired, strict=True)
    ):
        if not fired:
            continue
        if isinstance(fault, Garbling | Distorting | Forging):
            yield Assumption.UNCHANGED, f"fault {at} changed them {times(amount(fired))}"
        if isinstance(fault, Downing):
            yield (
                Assumption.ONE_PACE,
                f"fault {at} kept nodes down for {amount(fired)} iterations in all",
            )
            if fault.loses_state and _comes_back(fault, track.experiment.iterations):
                nodes = counted(int(setup.job.targets_of(at).sum()), "node")
                yield Assumption.KEPT_STATE, f"fault {at} restarted {nodes} from nothing"


def _of_faults(setup: Setup) -> Iterator[Cause]:
    effects = {
        Dropping: (Assumption.PUNCTUAL, "loses messages"),
        Delaying: (Assumption.PUNCTUAL, "delays messages"),
        Garbling | Distorting | Forging: (Assumption.UNCHANGED, "changes them"),
        Downing: (Assumption.ONE_PACE, "stops nodes"),
    }
    for at, fault in enumerate(setup.settings.fault):
        for effect, (broken, cause) in effects.items():
            if isinstance(fault, effect) and not fault.is_inert:
                yield broken, f"fault {at} {cause}"
        if isinstance(fault, Downing):
            yield Assumption.PUNCTUAL, f"the nodes that fault {at} stops hear nothing"
            if fault.loses_state and _comes_back(fault, setup.data.iterations):
                yield Assumption.KEPT_STATE, f"fault {at} restarts nodes from nothing"


def _comes_back(fault: Downing, iterations: int) -> bool:
    has_end = (fault.stop or iterations) < iterations or (
        fault.stop is None and fault.stop_s is not None
    )
    return has_end or not isinstance(fault, Crashing)


def _of_settings(setup: Setup, algorithm: Algorithm) -> Iterator[Cause]:
    """What holds from the start, and so needs no run to tell."""
    graph, encoding, rule = setup.graph, algorithm.estimates, setup.context.rule
    program = setup.program(algorithm)
    thinning = {key: getattr(encoding, key) for key in ("entries", "change", "probe")}
    thinning |= {
        "every": encoding.every > 1 and encoding.every,
        "to": encoding.to != "all" and encoding.to,
    }
    for key, value in thinning.items():
        # A schedule that all nodes keep leaves out both directions of a link, which keeps a sum.
        if value and (key not in ("every", "entries") or Assumption.FIXED_LINKS in program.assumes):
            yield Assumption.PUNCTUAL, f"estimates.{key} = {value} leaves some out"
    is_narrow = setup.data.traits.is_float32 and not program.needs_float64
    if encoding.bits or encoding.top or encoding.format != ("float32" if is_narrow else "float64"):
        how = f"{encoding.bits} bits" if encoding.bits else encoding.format.rpartition(":")[2]
        yield (
            Assumption.UNROUNDED,
            f"they are sent as {f'their {encoding.top} largest changes' if encoding.top else how}",
        )
    if (timing := setup.timing(algorithm)) and not timing.is_common:
        periods, phases = (len(np.unique(values)) for values in (timing.period, timing.phase))
        differ = (
            f"have {periods:,} different periods"
            if periods > 1
            else f"first tick at {phases:,} different times"
        )
        yield Assumption.ONE_PACE, f"their clocks {differ}"
    if graph.timetable and graph.timetable.may_vanish:
        yield Assumption.FIXED_LINKS, f"they come and go, between {counted(graph.nodes, 'node')}"
    if program.mixes and (trust := rule("trust", algorithm)).needs_estimates:
        if trust.is_learnt:
            yield Assumption.SYMMETRIC, "the two ends of a link learn their trust apart"
        is_regular = not np.ptp(setup.job.topology.nodes.degree) and not graph.timetable
        is_alike = rule("combine", algorithm).is_symmetric or (
            algorithm.combine == "uniform" and (is_regular or algorithm.peers)
        )
        if not (is_alike or program.is_push):
            yield (
                Assumption.SYMMETRIC,
                f"those of {algorithm.combine} differ at the two ends of a link",
            )
    if algorithm.peers and program.assumes:
        yield (
            Assumption.FIXED_LINKS,
            f"peers = {algorithm.peers} uses other links in each iteration",
        )
    if graph.one_way_links and not (program.is_push or algorithm.peers):
        yield Assumption.SYMMETRIC, f"{counted(graph.one_way_links, 'link')} lack a way back"
