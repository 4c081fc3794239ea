"""Brief trials of users' code on a few nodes, before a run."""

import os
import signal
from dataclasses import replace
from functools import partial
from typing import Any

from graphlms.agents.plugins import is_plugin
from graphlms.network.errors import InputError
from graphlms.network.runtime.job import Job
from graphlms.scenarios.trials.lanes import lane_objection
from graphlms.scenarios.trials.padding import ignores_spare_slots
from graphlms.scenarios.trials.small_job import small_job

MOST_SECONDS = 4
"""Code that hangs or fails here is left to the run, which says where."""
_MAY_PAD = "may pad"

_verdicts: dict[str, str] = {}


def tried(job: Job, data_keys: Any) -> Job:
    """Refuse code that mixes lanes, and say in the job whether its batches may have spare slots."""
    experiment, degrees = job.experiment, job.topology.nodes.degree
    model = str(getattr(data_keys, "model", None)).rpartition(":")[0]
    if not experiment.plugins.sources.keys() - {model}:  # a module sees one lane at a time
        return job
    faults = [fault for fault in experiment.faults if is_plugin(fault.kind)]
    # Cells that differ only in seeds, steps or the size of the graph run the same lines.
    algorithms = [replace(algorithm, step=None) for algorithm in experiment.algorithms]
    surroundings = [type(fault) for fault in experiment.faults], experiment.links.retries
    graph = min(degrees.min(), 2), bool(job.topology.timetable), experiment.iterations
    key = repr([experiment.plugins.sources, algorithms, faults, data_keys, surroundings, graph])
    if key not in _verdicts:
        _verdicts[key] = _in_a_fork(partial(_verdict, job, data_keys.problem))
    if _verdicts[key] not in ("", _MAY_PAD):
        raise InputError(_verdicts[key])
    return replace(job, experiment=replace(experiment, may_pad=bool(_verdicts[key])))


def _verdict(job: Job, problem: str) -> str:
    small = small_job(job)
    if objection := lane_objection(small, problem):
        return objection
    return _MAY_PAD * (not job.problem.is_model and ignores_spare_slots(small))


def _in_a_fork(trial: partial[str]) -> str:
    """The trial's answer, or nothing if it fails. The user's code cannot disturb this process."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            for number in (signal.SIGALRM, signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.SIG_DFL)
            signal.alarm(MOST_SECONDS)
            for stream in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            os.write(writing, trial().encode())
        finally:
            os._exit(0)
    os.close(writing)
    try:
        with open(reading, "rb") as answer:
            return answer.read().decode()
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
