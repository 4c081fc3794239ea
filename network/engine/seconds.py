"""Turning the faults' `start_s` and `stop_s` into iterations."""

import math
from collections import deque
from copy import copy
from dataclasses import replace
from itertools import product

import numpy as np

from graphlms.agents.guard import is_users
from graphlms.network.engine.experiment import Experiment
from graphlms.network.engine.loop import RoundLoop
from graphlms.network.faults import Fault
from graphlms.network.graphs.topology import Topology
from graphlms.network.lanes.draws import spans
from graphlms.network.problems.base import Problem

_EARLY = 1 - 1e-12
"""A round that ends this little before a moment does so only by rounding."""


def in_iterations(experiment: Experiment, topology: Topology, problem: Problem) -> Experiment:
    """A time becomes the first iteration that begins at or after it in run 0, so it is the same
    whichever runs are made."""
    moments = sorted(
        {at for f in experiment.faults for at in (f.start_s, f.stop_s) if at is not None}
    )
    if not moments:
        return experiment
    (timing,) = experiment.timings
    if timing.is_free:
        return _with(experiment, {at: math.ceil(at / timing.slot - 1e-6) for at in moments})
    if timing.has_fixed_rounds and (length := timing.exchange_ends[-1]):
        return _with(experiment, {at: math.ceil(at / length * _EARLY) for at in moments})
    return _with(experiment, _found_by_running(experiment, topology, problem, moments))


def _found_by_running(
    experiment: Experiment, topology: Topology, problem: Problem, moments: list[float]
) -> dict[float, int]:
    """How long rounds take depends on the faults before them, so only a run can tell. It goes on
    until the last moment, and steps back a span whenever it has passed one."""
    found = {at: 0 for at in moments if at <= 0}
    experiment = replace(experiment, first_run=0, runs=1)
    loop = RoundLoop(_with(experiment, found), topology, problem)
    pending = deque(at for at in moments if at not in found)
    for span in spans(0, experiment.iterations):
        if not pending:
            break
        saved = loop.save()
        while pending:
            ends = loop.advance(span.start, span.stop, lambda exchange: None).times.end[:, 0]
            if not len(passed := np.flatnonzero(ends >= pending[0] * _EARLY)):
                break
            found[moment := pending.popleft()] = span.start + int(passed[0]) + 1
            changed = {
                i: f for i, f in enumerate(experiment.faults) if moment in (f.start_s, f.stop_s)
            }
            if any(map(is_users, changed.values())):  # its `setup` may have read its period
                loop.close()
                loop = RoundLoop(_with(experiment, found), topology, problem)
            for stepper, (index, fault) in product(loop.steppers, changed.items()):
                stepper.faults.retime(index, _timed(fault, found, experiment.iterations))
            loop.restore(saved)
    loop.close()
    return found


def _with(experiment: Experiment, iterations: dict[float, int]) -> Experiment:
    faults = tuple(_timed(fault, iterations, experiment.iterations) for fault in experiment.faults)
    return replace(experiment, faults=faults)


def _timed(given: Fault, iterations: dict[float, int], end: int) -> Fault:
    """The fault with its times as iterations. A time that is not listed lies beyond the end."""
    fault = copy(given)
    if fault.start_s is not None:
        fault.start = min(iterations.get(fault.start_s, end), end)
    if fault.stop_s in iterations:  # it acts on one iteration at least
        fault.stop = max(iterations[fault.stop_s], fault.start + 1)
    return fault
