"""What a fault did, against a twin run without it on the same random numbers."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from graphlms.agents.memory import Array
from graphlms.analysis.track import decibels
from graphlms.network.faults import Fault

RECOVERED_DB = 1.0
SMOOTHING = 21
MOST_TWINS = 8


def twins(faults: int) -> list[frozenset[int]]:
    """The faults that each twin leaves out: one each, or all at once if there are many."""
    if faults > MOST_TWINS:
        return [frozenset(range(faults))]
    return [frozenset([index]) for index in range(faults)]


def impact(fault: Fault, curve: Array, twin: Array, score_from: int) -> dict[str, float]:
    """The gap in dB between two error curves, and the iterations until it closes for good.

    Recovery counts from `stop`, or from `start` for a fault that stays, and is NaN if the gap is
    still open at the end. `added_db` is the mean gap from `start` until then.
    """
    curve, twin = np.nan_to_num(curve), np.nan_to_num(twin)
    gap = decibels(uniform_filter1d(curve, SMOOTHING)) - decibels(uniform_filter1d(twin, SMOOTHING))
    end = len(gap)
    origin = fault.stop if fault.stop is not None and fault.stop < end else fault.start
    open_at = np.flatnonzero(gap[origin:] > RECOVERED_DB)
    recovery = int(open_at[-1]) + 1 if len(open_at) else 0
    until = max(origin + recovery, fault.stop or end)
    return {
        "added_db": float(gap[fault.start : until].mean()),
        "peak_db": float(gap[fault.start :].max()),
        "steady_db": float(
            decibels(curve[score_from:].mean()) - decibels(twin[score_from:].mean())
        ),
        "recovery_iterations": recovery if origin + recovery < end else np.nan,
    }
