"""The defaults for shifted signals that are lost or late."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.memory import Array
from graphlms.network.errors import InputError
from graphlms.network.faults import Delaying
from graphlms.network.runtime.job import Job
from graphlms.problems.base import Data

RARE, BRIEF = 0.05, 10
"""Signals that a rare delay (rate ≤ RARE) holds up are awaited for BRIEF iterations at most."""
LONGEST_BUFFER = 1000


class Lateness(NamedTuple):
    """The steps by which signals are late on each link, given what faults delay them by."""

    least: Callable[[Array], Array] = np.asarray
    most: Callable[[int], Array] = np.asarray


def with_signal_defaults(given: Algorithm, data: Data, place: str) -> Algorithm:
    """The algorithm with its defaults for signals. A buffer that follows the delays stays None."""
    if learns_nothing(given, data, data.iterations):
        raise InputError(f"{place}: {_too_long(given, data)}")
    # Whoever names `zero` or `hold` gets just that.
    waits = data.hops and given.missing_signal in (None, "scale") and not given.is_centralized
    buffer = given.signal_buffer if waits else given.signal_buffer or 0
    return replace(
        given,
        missing_signal=given.missing_signal or data.missing_signal(given),
        signal_buffer=buffer,
    )


def with_buffer(
    algorithm: Algorithm, data: Data, job: Job, lateness: Lateness
) -> tuple[Algorithm, list[str]]:
    """The algorithm with a buffer for late signals, if it has none, and notes on what misses it."""
    delays = {
        index: fault
        for index, fault in enumerate(job.experiment.faults)
        if isinstance(fault, Delaying) and fault.acts_on({"signals"}) and not fault.is_inert
    }
    if algorithm.signal_buffer is None:
        longest = sum(
            fault.longest if getattr(fault, "rate", 1) > RARE else min(fault.longest, BRIEF)
            for fault in delays.values()
        )
        steps = int(lateness.most(longest).max(initial=0))
        algorithm = replace(algorithm, signal_buffer=min(steps, LONGEST_BUFFER))
    notes, buffer = [], algorithm.signal_buffer
    if learns_nothing(algorithm, data, data.iterations):
        notes.append(f"{algorithm.name}: {_too_long(algorithm, data)}")
    uses_late = algorithm.missing_signal in ("hold", "infer") and not buffer
    if data.traits.has_signals and data.order > 1 and not (uses_late or algorithm.is_centralized):
        outwards = job.topology.links_out
        shortest = np.zeros(len(outwards), int)
        for index, fault in delays.items():
            shortest += fault.shortest * job.targets_of(index)[outwards.id]
        late = lateness.least(shortest[outwards.exists])
        if missing := np.count_nonzero(late > buffer):
            meanwhile = "while they are delayed, " * any(
                f.start or f.stop or f.is_in_seconds for f in delays.values()
            )
            notes.append(
                f"{algorithm.name}: {meanwhile}the signals on {missing:,} of {len(late):,} links "
                f"always miss the signal_buffer of {buffer} steps, and are never used; "
                f"they are up to {late.max():,.0f} steps late"
            )
    return algorithm, notes


def learns_nothing(algorithm: Algorithm, data: Data, iterations: int) -> bool:
    """Whether the first sample is still waiting for its signals after so many iterations."""
    return bool(lag := _lag(algorithm, data)) and lag + data.hops >= iterations


def _too_long(algorithm: Algorithm, data: Data) -> str:
    return (
        f"with this `signal_buffer` and `signal_copies`, a sample waits {_lag(algorithm, data):,} "
        f"iterations, so nothing is learnt in a run of {data.iterations:,}"
    )


def _lag(algorithm: Algorithm, data: Data) -> int:
    return data.hops * ((algorithm.signal_buffer or 0) + algorithm.signal_copies - 1)
