"""Turning the faults' `start_s` and `stop_s` into iterations."""

import math
from copy import copy
from dataclasses import replace

import numpy as np

from graphlms.network.engine.experiment import Experiment
from graphlms.network.engine.loop import RoundLoop
from graphlms.network.graphs.topology import Topology
from graphlms.network.lanes.draws import spans
from graphlms.network.problems.base import Problem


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
    return _with(experiment, _found_by_running(experiment, topology, problem, moments))


def _found_by_running(
    experiment: Experiment, topology: Topology, problem: Problem, moments: list[float]
) -> dict[float, int]:
    """How long rounds take depends on the faults before them, so only a run can tell. It goes on
    until the last moment, and steps back a span whenever it has passed one."""
    found = {at: 0 for at in moments if at <= 0}
    experiment = replace(experiment, first_run=0, runs=1)
    loop = RoundLoop(_with(experiment, found), topology, problem)
    for span in spans(0, experiment.iterations):
        while pending := [at for at in moments if at not in found]:
            saved = loop.save()
            ends = loop.advance(span.start, span.stop, lambda exchange: None).times.end[:, 0]
            if not len(passed := np.flatnonzero(ends >= pending[0] * (1 - 1e-12))):
                break
            found[pending[0]] = span.start + int(passed[0]) + 1
            loop.close()
            loop = RoundLoop(_with(experiment, found), topology, problem)
            loop.restore(saved)
    loop.close()
    return found


def _with(experiment: Experiment, iterations: dict[float, int]) -> Experiment:
    """The experiment with fault times as iterations. A time not listed lies beyond the end."""
    faults = tuple(map(copy, experiment.faults))
    for fault in faults:
        if fault.start_s is not None:
            fault.start = min(
                iterations.get(fault.start_s, experiment.iterations), experiment.iterations
            )
        if fault.stop_s in iterations:  # it acts on one iteration at least
            fault.stop = max(iterations[fault.stop_s], fault.start + 1)
    return replace(experiment, faults=faults)
