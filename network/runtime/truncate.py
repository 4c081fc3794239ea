"""Ending a job where its checkpoint stands, to see what it has come to."""

import time
from dataclasses import replace

import numpy as np

from graphlms.network.engine.records import Finals, Records
from graphlms.network.lanes.draws import SPAN
from graphlms.network.runtime.checkpoint import Checkpoint
from graphlms.network.runtime.checkpoint_policy import guessed_seconds
from graphlms.network.runtime.host import Host, Wiring
from graphlms.network.runtime.job import Job, Outcome
from graphlms.network.runtime.mean_scores import MeanScoring

_SECONDS = 0.5


def truncate(job: Job, checkpoint: Checkpoint) -> tuple[Job, Outcome]:
    """The job as far as it was done, and its outcome.

    Nodes are scored only near the end of a run. So this process takes the job a little further,
    scoring them: by a tenth if that is quick, and by one iteration at least.
    """
    records, at = list(checkpoint.records), checkpoint.iteration
    if checkpoint.finals:
        return job, Outcome(Records.chained(records), checkpoint.finals, checkpoint.runtime)
    experiment = replace(job.experiment, score_from=min(job.experiment.score_from, at))
    host, topology = Host(), job.topology.placed(np.zeros(len(job.labels), int))
    host.load(experiment, topology, job.problem, 0, checkpoint.snapshots, Wiring(None, None, 0))
    scoring = MeanScoring(job)
    step = SPAN if guessed_seconds(job) * SPAN < 4 * _SECONDS else 1
    far_enough, in_time = min(at + at // 9, experiment.iterations), time.monotonic() + _SECONDS
    while at == checkpoint.iteration or (at < far_enough and time.monotonic() < in_time):
        next_turn = min(point for point in job.turning_points() if point > at)
        start, at = at, min((at // step + 1) * step, next_turn)
        advanced = host.advance(start, at, save=False)
        assert advanced
        assert advanced[0]
        records.append(scoring.scored(advanced[0], records))
    whole = Records.chained(records)
    runtime = checkpoint.runtime | {"wire_bytes": whole.wire_bytes}
    outcome = Outcome(whole, Finals.joined(host.finish()[0]), runtime)
    return replace(job, experiment=replace(experiment, iterations=at)), outcome
