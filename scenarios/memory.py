"""The memory that a job will take, scaled up from one node of about the mean degree.

The bytes are measured, and rounded up. `benchmarks/memory.py` sets their sum beside real peaks.
"""

from dataclasses import replace

import numpy as np

from graphlms.agents.plugins import is_plugin
from graphlms.network.engine.loop import groups_of
from graphlms.network.engine.stepper import Stepper
from graphlms.network.faults import Distorting, Forging
from graphlms.network.faults.base import Sensing
from graphlms.network.lanes.draws import SPAN
from graphlms.network.links.columns import COLUMNS
from graphlms.network.links.csma.rows import MESSAGE
from graphlms.network.runtime.job import Job
from graphlms.problems.shared_optimum import SharedOptimum
from graphlms.scenarios.airtimes import typical_node

REPORT_BYTES = 40e6
"""Figures and pages, and what the allocator keeps."""
NUMBA_BYTES = 250e6
"""The compiler that CSMA loads."""
_STATE_COPIES = 5
"""The state itself, the last checkpoint, the new one, that one as it is joined for its file, and
the copies that a step makes."""
_BATCH_BYTES = 150e3
_DRAWS_BYTES, _AHEAD_BYTES = 550e3, 9e3
"""What each source of a batch's noise draws ahead: at most, and for each of its numbers."""
_TRACE_ROW_BYTES = 700
"""A row is held as numbers, then with its labels as text, and then for its file."""
_MOMENT_BYTES = 100


def memory_of(job: Job) -> float:
    """Bytes on all hosts and in the driver together. With clocks, the algorithms take turns."""
    whole = job.experiment
    turns = [
        replace(job, experiment=replace(whole, algorithms=(algorithm,), timings=(timing,)))
        for algorithm, timing in zip(whole.algorithms, whole.timings, strict=False)
        if not algorithm.is_centralized
    ]
    data = job.problem.memory(whole.runs, len(whole.algorithms))
    fixed = REPORT_BYTES + NUMBA_BYTES * whole.contends
    return fixed + data + _results(job) + max(map(_iterating, turns or [job]))


def _results(job: Job) -> float:
    experiment, links = job.experiment, job.topology.links_in
    by_run = experiment.runs / (1 if experiment.timings else SPAN)
    curves = 4 * 8 * experiment.iterations * (len(COLUMNS) + 2 + by_run)
    moments = min(experiment.moments, 1 + experiment.iterations // SPAN)
    sampled = _MOMENT_BYTES * moments * (len(job.labels) + len(links))
    traced = _TRACE_ROW_BYTES * len(experiment.trace) * int(links.traced.sum())
    return len(experiment.algorithms) * (curves + sampled + traced)


def _iterating(job: Job) -> float:
    experiment, degrees = job.experiment, job.topology.nodes.degree
    stepper = typical_node(job, has_clock=True)
    batches = groups_of(experiment, job.topology, job.problem)
    slots = sum(len(rows) * int(degrees[rows].max()) for rows in batches)
    degree, arrays = stepper.batch.width, stepper.state().values()
    state = sum(array.nbytes / 2 for array in arrays if array.shape[-1] == 2)
    ledger = sum(array.nbytes for array in arrays if array.shape[-1] == 1)
    messages = sum(
        np.dtype(spec.dtype).itemsize
        * spec.rows
        * (2 * degree + 3 * (degree if spec.is_per_link else 1))
        for exchange in stepper.row_specs()
        for spec in exchange
    )
    samples = 8 * (4 + len(experiment.algorithms))
    lane = _STATE_COPIES * state + messages + SPAN * (samples + degree * _planned(job, stepper))
    node = experiment.runs * lane + 6 * ledger + 200 * degree
    nodes = (slots + len(degrees)) / (degree + 1) * node
    of_batches = len(batches) * _for_each_batch(job, len(batches)) + _offsets(job, len(batches))
    return nodes + of_batches + _medium(job, stepper)


def _planned(job: Job, stepper: Stepper) -> float:
    """Bytes for one slot of a lane in one iteration of a span: its fates, times and lengths."""
    experiment, timetable = job.experiment, job.topology.timetable
    periods = [fault.period_of_action for fault in experiment.faults]
    starts, stops = (np.sort([getattr(p, end) for p in periods]) for end in ("start", "stop"))
    faults = (starts.searchsorted(starts + SPAN) - stops.searchsorted(starts)).max(initial=0)
    faults += bool(timetable and timetable.may_lose)
    pipelines = [pipeline for of_port in stepper.routes.by_port.values() for pipeline in of_port]
    silent = sum(pipeline.stream.may_stay_silent for pipeline in pipelines)
    planned = 10 * faults * (1 + experiment.links.retries / 3) + 4 * silent
    for timing in experiment.timings:
        each = 12 + 30 * timing.has_batteries + 30 * bool(timetable and timetable.may_vanish)
        each += 12 * bool(timing.windows)
        planned += each * len(stepper.ledgers[0].messages)
    return float(planned)


def _for_each_batch(job: Job, batches: int) -> float:
    """It counts where each node is a batch: with a model, or with a clock of its own."""
    experiment = job.experiment
    noisy = sum(
        isinstance(fault, Distorting | Forging | Sensing) or is_plugin(fault.kind)
        for fault in experiment.faults
    )
    sources = 1 + noisy + max(algorithm.local_steps for algorithm in experiment.algorithms)
    numbers = experiment.runs * experiment.order * len(job.labels) / batches
    return _BATCH_BYTES + sources * min(_DRAWS_BYTES, _AHEAD_BYTES * numbers)


def _offsets(job: Job, batches: int) -> float:
    """Each node's offset from a common optimum is kept at every mark of a span, and so is each
    batch's sum of them."""
    experiment = job.experiment
    if not isinstance(job.problem, SharedOptimum):
        return 0
    marks = int(np.bincount(np.array(experiment.marks) // SPAN).max())
    each = 8 * marks * experiment.order * experiment.runs * len(experiment.algorithms)
    return each * (len(job.labels) + batches)


def _medium(job: Job, stepper: Stepper) -> float:
    """Under CSMA each message is a row, which is kept until its span is booked."""
    experiment, timetable = job.experiment, job.topology.timetable
    if not experiment.contends:
        return 0
    (timing,), receivers = experiment.timings, job.topology.nodes.degree
    if timetable and timetable.most_neighbors:
        receivers = receivers.clip(0, timetable.most_neighbors)
    steps = np.ceil(SPAN * timing.slot / timing.period) * len(stepper.ledgers[0].messages)
    is_broadcast = experiment.links.medium == "broadcast"
    queued = timing.queue * (1 + receivers * is_broadcast)
    rows = (steps * (receivers + is_broadcast) + queued).sum()
    return 4.0 * MESSAGE.itemsize * experiment.runs * float(rows)
