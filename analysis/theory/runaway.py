"""Telling an unstable step from its error curve, long before the numbers overflow."""

import numpy as np

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.memory import Array
from graphlms.analysis.theory.stability import stable_step
from graphlms.scenarios.setup import Setup

BLOWN_UP = 10.0
"""An error of this many times that of knowing nothing has blown up."""


def runaway(setup: Setup, algorithm: Algorithm, curve: Array) -> int | None:
    """The iteration on which the error blew up or was at its worst, if the step is to blame.

    A step beyond `stable_step` may still be stable, since neighbours steady each other, and a
    large error may be no more than noise. It takes both, and a user's rule, which has no known
    limit, or a recording, which has spikes, must end `BLOWN_UP`.
    """
    if not setup.data.headline.is_error:
        return None
    excess = np.nan_to_num(curve) / (setup.data.starting_error(curve) or np.inf)
    late = max(excess[len(curve) // 2 :].mean(), excess[setup.data.score_from :].mean())
    if late <= 1 and excess.max() <= BLOWN_UP:
        return None
    limit = stable_step(setup, algorithm)
    if limit is not None and (algorithm.step or 0) < limit:
        return None
    if (limit is None or setup.data.headline.is_rough) and late <= BLOWN_UP:
        return None
    return int(np.argmax(excess >= min(BLOWN_UP, excess.max())))


def runaway_runs(setup: Setup, curve: Array, errors: Array, scored: Array) -> Array:
    """The runs of such a curve that blew up, from their sums at the ends of the spans. If none
    stands out, it is all of them."""
    peaks = (errors / np.maximum(scored, 1)).max(axis=0)
    blown_up = np.flatnonzero(peaks > BLOWN_UP * setup.data.starting_error(curve))
    return blown_up if len(blown_up) else np.arange(len(peaks))
