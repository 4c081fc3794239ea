"""Refusing a user's code whose results depend on which lanes are computed side by side.

It runs briefly on a few nodes: once with each node alone in one run, and once with all of them
together in three. The first run must come out the same.
"""

import os
import signal
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from graphlms.agents.memory import Array
from graphlms.agents.plugins import is_plugin
from graphlms.network.engine.blame import LANES
from graphlms.network.engine.experiment import Experiment
from graphlms.network.engine.loop import RoundLoop
from graphlms.network.errors import InputError
from graphlms.network.faults import Fault, Forging
from graphlms.network.faults.plan import columns_of
from graphlms.network.graphs.topology import Topology
from graphlms.network.problems.base import Problem
from graphlms.network.runtime.job import Job
from graphlms.scenarios.setup import Setup

ITERATIONS = 48
"""Enough for learnt trust to begin."""
TOLERANCE, MODELS_TOLERANCE = 1e-7, 1e-3
"""BLAS and the system's functions round differently for other sizes of arrays."""
MOST_SECONDS = 4
"""Code that hangs or fails here is left to the run, which says where."""
MOST_DEGREE = 64

_passed: set[str] = set()


def check_lanes(setup: Setup) -> None:
    experiment, data = setup.job.experiment, setup.settings.data
    model = str(getattr(data, "model", None)).rpartition(":")[0]
    if not experiment.plugins.sources.keys() - {model}:  # a module sees one lane at a time
        return
    faults = [fault for fault in experiment.faults if is_plugin(fault.kind)]
    # Cells that differ only in seeds, lengths, steps or the graph run the same lines.
    algorithms = [replace(algorithm, step=None) for algorithm in experiment.algorithms]
    key = repr([experiment.plugins.sources, algorithms, faults, data])
    if key not in _passed:
        if objection := _in_a_fork(setup):
            raise InputError(f"{setup.scenario.origin}: {objection}")
        _passed.add(key)


def _in_a_fork(setup: Setup) -> str:
    """Run the check in a fork, so that the user's code cannot disturb this process."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            for number in (signal.SIGALRM, signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.SIG_DFL)
            signal.alarm(MOST_SECONDS)
            for stream in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            os.write(writing, _objection(setup).encode())
        finally:
            os._exit(0)
    os.close(writing)
    try:
        with open(reading, "rb") as answer:
            return answer.read().decode()
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def _objection(setup: Setup) -> str:
    job, iterations = setup.job, min(ITERATIONS, setup.data.iterations)
    alike, neighbor = _few_nodes(job.topology)
    ids, topology = np.union1d(alike, neighbor), _lying(job, neighbor)
    # The other nodes stand on a host that never sends, so what they say is zero.
    topology = topology.placed(1 - np.isin(topology.nodes.id, ids)).part(ids)
    experiment = replace(
        job.experiment,
        faults=tuple(map(_from_the_start, job.experiment.faults)),
        timings=(),
        marks=(iterations - 1,),
        moments=0,
        trace=range(0),
    )
    problem = job.problem.part(topology)
    tolerance = MODELS_TOLERANCE if problem.is_model else TOLERANCE
    alone = _trial(replace(experiment, runs=1), topology, problem, iterations, is_apart=True)
    together = _trial(replace(experiment, runs=3), topology, problem, iterations, is_apart=False)
    if (differing := _first_difference(alone, together, tolerance)) is None:
        return ""
    again = _trial(replace(experiment, runs=1), topology, problem, iterations, is_apart=True)
    algorithm = experiment.algorithms[differing]
    names = [algorithm.program, algorithm.adapt, algorithm.trust, algorithm.combine]
    names += [algorithm.signals.format, algorithm.estimates.format, setup.settings.data.problem]
    names += [fault.kind for fault in experiment.faults]
    suspects = " or ".join(dict.fromkeys(n.rpartition(":")[2] for n in names if n and is_plugin(n)))
    if _first_difference(alone, again, tolerance) is not None:
        return (
            f"algorithm.{differing}: {suspects} gave other numbers when it was tried again. It may "
            "draw from np.random or read a clock, and then no run could be repeated. Draw with "
            "self.node.uniform, or with the draws that a fault or a problem is given."
        )
    return (
        f"algorithm.{differing}: {suspects} mixes lanes: a node gave other numbers alone than "
        "beside other nodes and runs. A sum, mean, norm or maximum without an axis does that, and "
        f"so does a random generator of its own. {LANES}"
    )


def _few_nodes(topology: Topology) -> tuple[Array, Array]:
    """Up to three nodes of the commonest degree, and so of one batch, and the first's neighbour."""
    degrees = topology.nodes.degree
    counts = np.bincount(degrees)
    commonest = 1 + counts[1:].argmax() if len(counts) > 1 else 0
    alike = np.flatnonzero(degrees == commonest)[:3]
    neighbors = topology.part(alike[:1]).links_in.sender
    return alike, neighbors[degrees[neighbors] <= MOST_DEGREE][:1]


def _lying(job: Job, liars: Array) -> Topology:
    """The topology with those nodes among the liars of each attack, so that its code runs."""
    faults, targeted = job.experiment.faults, job.topology.nodes.targeted.copy()
    for fault, column in zip(faults, columns_of(faults), strict=True):
        if isinstance(fault, Forging):
            targeted[liars, column] = True
    nodes = replace(job.topology.nodes, targeted=targeted)
    return replace(job.topology, nodes=nodes, neighbors=nodes)


def _from_the_start(fault: Fault) -> Fault:
    early = copy(fault)
    if is_plugin(fault.kind):
        early.start = 0
    return early


def _trial(
    experiment: Experiment, topology: Topology, problem: Problem, iterations: int, *, is_apart: bool
) -> list[Array]:
    """For each algorithm, all that can be seen of the first run at the end."""
    groups = list(np.arange(len(topology.nodes))[:, None]) if is_apart else None
    loop = RoundLoop(experiment, topology, problem, groups=groups)
    loop.advance(0, iterations, lambda exchange: None)
    seen: list[dict[int, Any]] = [{} for _ in experiment.algorithms]
    for stepper in loop.steppers:
        for by_node, program in zip(seen, stepper.programs, strict=True):
            measures = stepper.world.measures(program) | program.measures()
            values = np.vstack([program.result(), program.neighbor_levels(), *measures.values()])
            by_node |= zip(stepper.batch.ids.tolist(), values[:, :: experiment.runs].T, strict=True)
    return [np.concatenate([by_node[node] for node in sorted(by_node)]) for by_node in seen]


def _first_difference(one: list[Array], other: list[Array], tolerance: float) -> int | None:
    """The position of the first algorithm that differs. One that has diverged shows nothing."""
    for position, (ours, theirs) in enumerate(zip(one, other, strict=True)):
        with np.errstate(all="ignore"):
            if np.abs(ours - theirs).max() > tolerance * np.abs(ours).max():
                return position
    return None
