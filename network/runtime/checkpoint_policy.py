"""How long the stretches are, when to take a checkpoint, and how long to wait. Clock time decides
all three, and no result depends on any of them."""

import time

from graphlms.network.lanes.draws import SPAN
from graphlms.network.runtime.checkpoint import Checkpoint
from graphlms.network.runtime.job import Job

_SAVED_BYTES_PER_SECOND = 4e6
"""Checkpoints are spaced so that they take a few percent of the time."""
_SECONDS_PER_NUMBER = 2e-8
"""A generous guess, for use before anything has been timed."""


def guessed_seconds(job: Job) -> float:
    """A guess at the seconds that one iteration takes on one core."""
    experiment = job.experiment
    lanes = (len(job.labels) + len(job.topology.links_in.id)) * experiment.runs
    numbers = lanes * experiment.order * (len(experiment.algorithms) + len(experiment.faults))
    return numbers * _SECONDS_PER_NUMBER


class CheckpointPolicy:
    def __init__(self, job: Job, hosts: int, *, wants_checkpoints: bool) -> None:
        experiment, links = job.experiment, len(job.topology.links_in.id)
        # A call to every host costs about three milliseconds each.
        self._target = max(0.25, 0.06 * hosts)
        self._spans = 1
        self._least_interval = job.runtime.checkpoint_seconds if wants_checkpoints else 0
        self._interval, self._unsaved, self._per_iteration = self._least_interval, 0.0, 0.0
        if self._interval:
            self._target = min(self._target, self._interval)
        lanes = (len(job.labels) + links) * experiment.runs
        self._deadline = job.runtime.deadline
        self._guess = guessed_seconds(job)
        state_bytes = 8 * (lanes * 3 + links * 10) * len(experiment.algorithms)
        self._space_out(state_bytes)

    def start(self) -> None:
        self._since = time.perf_counter()

    def next_stretch(self, start: int, limit: int) -> tuple[int, bool]:
        """Where it stops, and whether a checkpoint is due there."""
        stop = min(limit, (start // SPAN + self._spans) * SPAN)
        self._unsaved += (stop - start) * self._per_iteration
        is_due = 0 < self._interval <= self._unsaved
        if is_due:
            self._unsaved = 0
        return stop, is_due

    def finished(self, iterations: int) -> float:
        """Returns the seconds that the stretch took."""
        before, self._since = self._since, time.perf_counter()
        seconds = self._since - before
        # Queued stretches can end almost together, so the speed may only double at a time.
        self._per_iteration = max(seconds / iterations, self._per_iteration / 2)
        self._spans = max(1, round(self._target / (self._per_iteration * SPAN)))
        return seconds

    def saved(self, checkpoint: Checkpoint) -> None:
        arrays = [array for part in checkpoint.records for array in part.as_arrays().values()]
        self._space_out(checkpoint.state_bytes() + sum(array.nbytes for array in arrays))

    def deadline(self) -> float:
        stretch = max(self._guess * SPAN, self._per_iteration * self._spans * SPAN)
        return self._deadline + 2 * stretch

    def _space_out(self, size: int) -> None:
        if self._least_interval:
            self._interval = max(self._least_interval, size / _SAVED_BYTES_PER_SECOND)
