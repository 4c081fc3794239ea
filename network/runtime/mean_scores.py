"""Scoring the nodes' mean estimate in the driver, where a problem has no known optimum."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from graphlms.network.engine.records import MeanScores, Records
from graphlms.network.problems.base import Scorer
from graphlms.network.problems.offsets import NO_OFFSETS
from graphlms.network.runtime.job import Job

DISAGREEMENT = "disagreement_db"


class MeanScoring:
    def __init__(self, job: Job) -> None:
        self._job = job

    @cached_property
    def _score(self) -> Scorer:
        return self._job.problem.scorer(self._job.experiment.plugins)

    def scored(self, records: Records, earlier: list[Records]) -> Records:
        """All nodes' records of a stretch, with the headline as it was at the latest mark."""
        experiment = self._job.experiment
        if not experiment.scores_mean:
            return records
        start = sum(len(part.iterations) for part in earlier)
        iterations = np.arange(start, start + len(records.iterations))
        if len(records.offsets):
            marks = np.intersect1d(experiment.marks, iterations)
            records = replace(records, offsets=NO_OFFSETS, mean_scores=self._at(marks, records))
        known = [part.mean_scores for part in (*earlier, records) if len(part.mean_scores)]
        scores = MeanScores.joined(known[-2:])
        scores = scores[scores.name == experiment.headline.name]
        held = scores.values[scores.iteration.searchsorted(iterations, "right") - 1]
        is_known, sums, spans = ~np.isnan(held), records.iterations, records.spans
        mean = held.sum(axis=2, where=is_known) / is_known.sum(axis=2).clip(1)
        # The hosts gave NaN where an algorithm has diverged.
        error = 0 * sums.error + mean * sums.scored[:, None]
        at_ends = np.nan_to_num(held[records.span_ends - start]) * spans.run_scored[:, None]
        return replace(
            records,
            iterations=replace(sums, error=error),
            spans=replace(spans, run_error=0 * spans.run_error + at_ends),
        )

    def _at(self, marks: np.ndarray, records: Records) -> MeanScores:
        with np.errstate(all="ignore"):
            means = records.offsets.means()
            columns = np.moveaxis(means, 2, 0).reshape(means.shape[2], -1)
            values = {DISAGREEMENT: records.offsets.spread(self._job.experiment.order)}
            values |= {
                k: v.reshape(values[DISAGREEMENT].shape) for k, v in self._score(columns).items()
            }
        names = np.repeat([*values], len(marks))
        return MeanScores(np.tile(marks, len(values)), names, np.concatenate([*values.values()]))
