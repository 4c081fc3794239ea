"""Whether two jobs of different lengths begin alike, so that one can go on from the other."""

import hashlib
import inspect
import os
import re
from copy import copy
from dataclasses import fields, replace
from typing import Any

from graphlms.agents.plugins import is_plugin, origin_of
from graphlms.network.faults import Fault
from graphlms.network.faults.world import Drift
from graphlms.network.runtime.job import Job
from graphlms.network.runtime.machines import installation
from graphlms.scenarios.writing import contents

_TRACELESS = ("iterations", "score_from", "error_limit", "may_pad")
"""The fields that leave no trace in the state before `Job.parting`."""


def prefix_hash(job: Job, until: int) -> dict[str, str]:
    """A hash of each thing that decides the iterations before `until`, by its name."""
    experiment, trace = job.experiment, job.experiment.trace
    texts = experiment.plugins.sources | experiment.plugins.files
    parts: dict[str, Any] = {
        key.name: getattr(experiment, key.name)
        for key in fields(experiment)
        if key.name not in _TRACELESS
    }
    parts |= {
        "faults": [_as_seen_until(f, until, experiment.iterations) for f in experiment.faults],
        "plugins": sorted(texts.values()),
        "trace": [min(trace.start, until), min(trace.stop, until)],
        "timings": [_hash(timing, {}) for timing in experiment.timings],
        "graph": replace(job.topology, notes=()),
        "data": job.problem.beginning(until),
        "marks": [mark for mark in experiment.marks if mark < until],
        "version of graphlms or NumPy": installation(),
    }
    return {name: _hash(part, texts) for name, part in parts.items()}


def paced_by_length(jobs: list[Job]) -> str | None:
    """Why they would begin differently if they had another length, if a fault is the cause."""
    for at, fault in (entry for job in jobs for entry in enumerate(job.experiment.faults)):
        if type(fault) is Drift and fault.stop is None:
            return (
                f"fault.{at}: a drift with no `stop` lasts as long as the run, so its pace "
                "depends on `iterations`; give it a `stop`"
            )
        if _reads_length(fault):
            return f"fault.{at}: its code reads `iterations`, so it depends on the run's length"
    return None


def _as_seen_until(fault: Fault, until: int, iterations: int) -> Any:
    """A moment in seconds has no iteration yet if it lies beyond the end of the run."""
    seen = copy(fault)
    if type(fault) is Drift:
        seen.stop = fault.stop or iterations
    elif fault.stop_s is not None and not is_plugin(fault.kind):
        seen.stop = min(fault.stop or until, until)
    if fault.start_s is not None:
        seen.start = min(fault.start, until)
    return seen, iterations if _reads_length(seen) else None


def _reads_length(fault: Fault) -> bool:
    if isinstance(fault, Drift) and fault.stop is None:
        return True
    origin = origin_of(type(fault))
    source = inspect.getsource(origin) if isinstance(origin, type) else origin[1]
    return type(fault) is not Drift and bool(re.search(r"\.iterations\b", source))


def _hash(part: Any, texts: dict[str, str]) -> str:
    """A plug-in's file counts by its text, since the results hold a copy under another path."""
    digest = hashlib.sha256()
    for piece in contents(part):
        for path in sorted(texts, key=len, reverse=True):
            piece = piece.replace(os.fsencode(path), texts[path].encode())
        digest.update(piece)
    return digest.hexdigest()
