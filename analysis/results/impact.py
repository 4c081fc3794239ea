"""What a fault did, against a twin run without it on the same random numbers."""

import numpy as np
import scipy

from graphlms.agents.measure import MSD, Measure
from graphlms.agents.memory import Array
from graphlms.analysis.results.statistics import level, ratio
from graphlms.network.faults import Fault

RECOVERED_DB = 1.0
RECOVERED_SHARE = 0.05
"""The same for a headline that is no squared error, as a share of the twin's whole range."""
SMOOTHING = 21
CALM = 100
"""The gap has closed once it stays small for so many iterations."""
MOST_TWINS = 8


def twins(faults: int) -> list[frozenset[int]]:
    """The faults that each twin leaves out: one each, or all at once if there are many."""
    if faults > MOST_TWINS:
        return [frozenset(range(faults))]
    return [frozenset([index]) for index in range(faults)]


def impact(
    fault: Fault,
    curve: Array,
    twin: Array,
    score_from: int,
    faults: int = 1,
    headline: Measure = MSD,
) -> dict[str, float]:
    """By how much one curve is worse than its twin, and the iterations until that gap has closed.
    Between squared errors the gap is in dB, and else in the headline's unit.

    There is a gap only while both networks have a node to score. Recovery counts from `stop`, or
    from `start` for a fault that stays, and is NaN unless the gap is seen to stay closed.
    `added` is the mean gap over the fault's period and the recovery.
    """

    def badness(values: Array | float) -> Array:
        return headline.sign * level(headline, headline.stored(values))

    is_known = ~np.isnan(curve + twin)
    ours, theirs = (badness(_smoothed(values, is_known)) for values in (curve, twin))
    gap, small, unit = ours - theirs, RECOVERED_DB, "_db"
    if not headline.is_error:
        small, unit = RECOVERED_SHARE * np.ptp(theirs[is_known]) if is_known.any() else 0, ""
    final, twins_final = (badness(_known_mean(errors[score_from:])) for errors in (curve, twin))
    end = int(np.flatnonzero(is_known).max(initial=-1)) + 1
    origin = recovery_origin(fault, len(gap))
    stays = origin == fault.start
    open_at = np.flatnonzero(gap[origin:] > small)
    recovery = int(open_at.max(initial=-1)) + 1 if stays else _end_of_first_spell(open_at)
    ends_worse = final - twins_final > small or np.isnan(final) > np.isnan(twins_final)
    # Against a twin without any fault, the final gap may be that of another.
    is_open_at_end = ends_worse and (stays or faults <= MOST_TWINS)
    is_seen = origin + recovery + CALM <= end if recovery else origin < end
    has_recovered = is_seen and not is_open_at_end
    until = origin + recovery if has_recovered and (recovery or not stays) else end
    return {
        f"added{unit}": _known_mean(gap[fault.start : until]),
        f"peak{unit}": float(np.fmax.reduce(gap[fault.start : until], initial=np.nan)),
        f"steady{unit}": float(final - twins_final),
        "recovery_iterations": recovery if has_recovered else np.nan,
    }


def _known_mean(values: Array) -> float:
    return float(ratio(np.nansum(values), np.sum(~np.isnan(values))))


def _smoothed(curve: Array, is_known: Array) -> Array:
    """A sum per window, since a running sum would drown small errors in the rounding of large."""
    sums, counts = (
        scipy.ndimage.convolve1d(np.where(is_known, values, 0.0), np.ones(SMOOTHING))
        for values in (curve, 1)
    )
    return np.where(is_known, ratio(sums, counts), np.nan)


def _end_of_first_spell(open_at: Array) -> int:
    """When the gap first closes. Later spells of an open gap belong to later faults."""
    if not len(open_at) or open_at[0] >= CALM:
        return 0
    return int(open_at[np.argmax(np.diff(open_at, append=np.inf) > CALM)]) + 1


def recovery_origin(fault: Fault, iterations: int) -> int:
    """Recovery counts from the fault's stop, or from its start if it lasts to the end."""
    return fault.start if fault.stop is None or fault.stop >= iterations else fault.stop
