"""A run that ends by itself.

The error is judged at fixed iterations. Once it is good enough, the run gets the length whose
scored part begins there. So the results are those of a plain run of that length, on every
placement, and the iterations that are scored had no say in the decision.
"""

import math
from functools import partial

import numpy as np

from graphlms.agents.measure import Measure, decibels
from graphlms.agents.memory import Array
from graphlms.analysis.results.statistics import SETTLED_DB, is_settled, ratio
from graphlms.analysis.results.target import meets, worst_to_come
from graphlms.network.engine.records import Records
from graphlms.network.errors import InputError
from graphlms.network.lanes.draws import SPAN
from graphlms.network.runtime.checkpoint import Checkpoint
from graphlms.network.runtime.job import Job
from graphlms.network.runtime.progress import Progress
from graphlms.network.runtime.store import START, Store
from graphlms.network.runtime.supervisor import NothingLeftError
from graphlms.scenarios.setup import Setup, prepare
from graphlms.study.prefix_hash import paced_by_length, prefix_hash
from graphlms.study.runner import Runner

_GROWTH = 1.1
_LEAST_TO_SETTLE = 256
"""The fewest steps of the slowest node before an error can count as settled."""
_LEAST_FALL_DB = 3.0
"""A curve that has not left its start is slow, not settled."""


def check_stop(setup: Setup, is_sweep: bool) -> None:
    if not setup.settings.stop.is_given:
        return
    with setup.scenario.blamed():
        if is_sweep:
            raise InputError(
                "stop: the cells of a sweep are compared at one length; `report.target` gives "
                "what each takes to reach an error"
            )
        if reason := setup.data.follows_length():
            raise InputError(f"stop: {reason}; set `iterations`")
        if setup.settings.stop.settled and not setup.data.headline.can_settle:
            raise InputError("stop.settled: only a squared error is judged so; set a `target`")
        if reason := paced_by_length(setup.job.split()):
            raise InputError(f"stop: {reason}")


def shortened(setup: Setup, runner: Runner, store: Store, progress: Progress) -> Setup | None:
    """Run until the error is good enough, and give the setup that ends soon after. None if it
    never is. Either way, the checkpoints to go on from are in `store`."""
    reached, jobs, planned = [], setup.job.split(), setup.data.iterations
    for number, job in enumerate(jobs):
        is_enough = partial(_is_enough, setup, _last_event(job), _least_to_settle(job))
        try:
            last = runner.run_until(
                setup, job, is_enough, _reviews(job), store.of_job(number), progress
            )
        except NothingLeftError as error:
            reached.append(int(error.divergences.iteration.max()) + 1)
            continue
        if not is_enough(last):
            return None
        reached.append(last.iteration)
    share = max(at / job.experiment.iterations for at, job in zip(reached, jobs, strict=True))
    length = math.ceil(share * planned / 0.9)
    while length < planned:
        short = prepare(setup.scenario.set({"iterations": length, "stop": None}))
        pairs = list(zip(reached, jobs, short.job.split(), strict=True))
        if all(at <= new.parting() for at, _, new in pairs):
            for number, (at, old, new) in enumerate(pairs):
                if prefix_hash(old, at) != prefix_hash(new, at):
                    store.of_job(number).remove(START)
            return short
        length += max(1, length // 20)
    return None


def _last_event(job: Job) -> int:
    """The last iteration with a planned event. No run stops before it."""
    experiment = job.experiment
    moments = [at or 0 for fault in experiment.faults for at in (fault.start, fault.stop)]
    return max(at for at in [*moments, experiment.trace.start] if at < experiment.iterations)


def _least_to_settle(job: Job) -> float:
    """The fewest iterations to settle. Between a free clock's ticks, any error stands still."""
    slots = [t.period.max() / t.slot for t in job.experiment.timings if t.is_free]
    return _LEAST_TO_SETTLE * max(slots, default=1)


def _reviews(job: Job) -> list[int]:
    reviews, at = [], (_last_event(job) // SPAN + 2) * SPAN
    while at <= job.parting():
        reviews.append(at)
        at = math.ceil(at * _GROWTH / SPAN) * SPAN
    return reviews


def _is_enough(setup: Setup, since: int, least_to_settle: float, checkpoint: Checkpoint) -> bool:
    if checkpoint.iteration <= since + SPAN:
        return False
    stop, headline = setup.settings.stop, setup.data.headline
    records = Records.chained(checkpoint.records)
    return all(
        algorithm in records.divergences.algorithm
        or (stop.target is not None and _has_reached(curve[since:], stop.target, headline))
        or (bool(stop.settled) and _has_settled(curve, since, least_to_settle))
        for algorithm, curve in enumerate(
            ratio(records.iterations.error, records.iterations.scored[:, None]).T
        )
    )


def _has_reached(curve: Array, target: float, headline: Measure) -> bool:
    """Whether the curve has stayed at the target for its last tenth."""
    latest = headline.stored(curve[-max(1, len(curve) // 10) :])
    return bool(meets(headline, worst_to_come(headline, latest)[0], target))


def _has_settled(curve: Array, since: int, least_to_settle: float) -> bool:
    """Stricter than the summary's test, which noise would pass sooner or later if it were asked
    again and again: the last three quarters since the last event must be level too."""
    if len(curve) - since < least_to_settle:
        return False
    levels = decibels(np.array([part.mean() for part in np.array_split(curve[since:], 4)[1:]]))
    has_moved = abs(decibels(curve[0]) - levels[-1]) >= _LEAST_FALL_DB
    return bool(np.ptp(levels) <= SETTLED_DB and has_moved and is_settled(curve))
