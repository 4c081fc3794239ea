"""Refusing a user's code whose results depend on which lanes are computed side by side.

It runs briefly on a few nodes: once with each node alone in one run, and once with all of them
together in three. The first run must come out the same.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from graphlms.agents.memory import Array
from graphlms.agents.plugins import is_plugin
from graphlms.network.engine.blame import LANES
from graphlms.network.engine.loop import RoundLoop
from graphlms.network.runtime.job import Job

TOLERANCE, MODELS_TOLERANCE = 1e-7, 1e-3
"""BLAS and the system's functions round differently for other sizes of arrays."""


def lane_objection(job: Job, problem: str) -> str:
    """Why the code of that small job is refused, or nothing."""
    experiment, tolerance = job.experiment, MODELS_TOLERANCE if job.problem.is_model else TOLERANCE
    alone, together = _trial(job, is_apart=True), _trial(job, is_apart=False)
    if (differing := _first_difference(alone, together, tolerance)) is None:
        return ""
    again = _trial(job, is_apart=True)
    algorithm = experiment.algorithms[differing]
    names = [algorithm.program, algorithm.adapt, algorithm.trust, algorithm.combine]
    names += [algorithm.signals.format, algorithm.estimates.format, problem]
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


def _trial(job: Job, *, is_apart: bool) -> list[Array]:
    """For each algorithm, all that can be seen of the first run at the end."""
    experiment = replace(job.experiment, runs=1 if is_apart else 3)
    groups = list(np.arange(len(job.topology.nodes))[:, None]) if is_apart else None
    loop = RoundLoop(experiment, job.topology, job.problem, groups=groups)
    loop.advance(0, experiment.marks[0] + 1, lambda exchange: None)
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
