"""Telling an unstable step from its error curve, long before the numbers overflow."""

import numpy as np

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.memory import Array
from graphlms.analysis.theory.stability import stable_step
from graphlms.problems.synthetic.filters import Synthetic
from graphlms.scenarios.setup import Setup

BLOWN_UP = 10.0
"""So many times the error of knowing nothing."""


def runaway(setup: Setup, algorithm: Algorithm, curve: Array) -> int | None:
    """The iteration on which the error blew up or was at its worst, if the step is to blame.

    A step beyond `stable_step` may still be stable, since neighbours steady each other, and a
    large error may be no more than noise. It takes both, and a user's rule, which has no known
    limit, or a recording, which has spikes, must end `BLOWN_UP`.
    """
    excess = np.nan_to_num(curve) / _error_of_knowing_nothing(setup, curve)
    late = max(excess[len(curve) // 2 :].mean(), excess[setup.data.score_from :].mean())
    if late <= 1 and excess.max() <= BLOWN_UP:
        return None
    limit = stable_step(setup, algorithm)
    if limit is not None and (algorithm.step or 0) < limit:
        return None
    if (limit is None or setup.data.task) and late <= BLOWN_UP:
        return None
    return int(np.argmax(excess >= min(BLOWN_UP, excess.max())))


def _error_of_knowing_nothing(setup: Setup, curve: Array) -> float:
    """That of the first estimates, or of a guess from one sample if the noise makes that worse.
    On a recording, that of predicting with a filter of zeros, in the worse of its two parts."""
    if task := setup.data.task:
        squares = (task.readings - task.offset) ** 2
        errors = [np.nanmean(squares), np.nanmean(squares[setup.data.score_from :])]
    elif not isinstance(setup.data.problem, Synthetic):
        errors = [setup.data.usual_error]
    else:
        sensors = setup.data.problem.sensors
        noise = (sensors.noise_variance / sensors.input_variance).mean()
        errors = [noise, *curve[~np.isnan(curve)][:1]]
    return float(max(errors)) or np.inf
