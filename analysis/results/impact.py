"""What a fault did, against a twin run without it on the same random numbers."""

import numpy as np
import scipy

from graphlms.agents.measure import decibels
from graphlms.agents.memory import Array
from graphlms.analysis.results.statistics import ratio
from graphlms.network.faults import Fault

RECOVERED_DB = 1.0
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
    fault: Fault, curve: Array, twin: Array, score_from: int, faults: int = 1
) -> dict[str, float]:
    """The gap in dB between two error curves, and the iterations until it has closed.

    There is a gap only while both networks have a node to score. Recovery counts from `stop`, or
    from `start` for a fault that stays, and is NaN unless the gap is seen to stay closed.
    `added_db` is the mean gap over the fault's period and the recovery.
    """
    is_known = ~np.isnan(curve + twin)
    gap = _smooth_decibels(curve, is_known) - _smooth_decibels(twin, is_known)
    final, twins_final = (decibels(_known_mean(errors[score_from:])) for errors in (curve, twin))
    end = int(np.flatnonzero(is_known).max(initial=-1)) + 1
    origin = recovery_origin(fault, len(gap))
    stays = origin == fault.start
    open_at = np.flatnonzero(gap[origin:] > RECOVERED_DB)
    recovery = int(open_at.max(initial=-1)) + 1 if stays else _end_of_first_spell(open_at)
    ends_worse = final - twins_final > RECOVERED_DB or np.isnan(final) > np.isnan(twins_final)
    # Against a twin without any fault, the final gap may be that of another.
    is_open_at_end = ends_worse and (stays or faults <= MOST_TWINS)
    is_seen = origin + recovery + CALM <= end if recovery else origin < end
    has_recovered = is_seen and not is_open_at_end
    until = origin + recovery if has_recovered and (recovery or not stays) else end
    return {
        "added_db": _known_mean(gap[fault.start : until]),
        "peak_db": float(np.fmax.reduce(gap[fault.start : until], initial=np.nan)),
        "steady_db": float(final - twins_final),
        "recovery_iterations": recovery if has_recovered else np.nan,
    }


def _known_mean(values: Array) -> float:
    return float(ratio(np.nansum(values), np.sum(~np.isnan(values))))


def _smooth_decibels(curve: Array, is_known: Array) -> Array:
    """A sum per window, since a running sum would drown small errors in the rounding of large."""
    sums = scipy.ndimage.convolve1d(np.nan_to_num(curve) * is_known, np.ones(SMOOTHING))
    return np.where(is_known, decibels(sums), np.nan)


def _end_of_first_spell(open_at: Array) -> int:
    """When the gap first closes. Later spells of an open gap belong to later faults."""
    if not len(open_at) or open_at[0] >= CALM:
        return 0
    return int(open_at[np.argmax(np.diff(open_at, append=np.inf) > CALM)]) + 1


def recovery_origin(fault: Fault, iterations: int) -> int:
    """Recovery counts from the fault's stop, or from its start if it lasts to the end."""
    return fault.start if fault.stop is None or fault.stop >= iterations else fault.stop
