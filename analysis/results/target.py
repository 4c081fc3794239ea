"""The target error, and what it costs to come down to it."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from graphlms.agents.memory import Array
from graphlms.analysis.measures import headline_of
from graphlms.analysis.results.statistics import ratio
from graphlms.analysis.results.track import Track

MARGIN_DB = 3.0
SWEEP_DECIMALS = 1
"""A sweep's default target is rounded, so that each cell need keep only a few points for it."""
COSTS = ("iterations", "total_bytes", "energy_j")

Descent = dict[str, Any]
"""Each new low of a curve, as `error`, beside the `COSTS` until then. Where higher is better, the
curve is negated."""


def descent(track: Track, decimals: int | None = None) -> Descent:
    """The new lows of the curve, or of a rough curve's moving mean over a tenth of the iterations.
    With `decimals`, it serves only for targets that have no more of them."""
    window = max(1, track.experiment.iterations // 10) if track.headline.is_rough else 1

    def trailing(values: Array) -> Array:
        totals = np.append(0, values.cumsum())
        return totals[window:] - totals[:-window] if window > 1 else values

    curve = ratio(trailing(track.iterations.error), trailing(track.iterations.scored))
    curve = track.headline.sign * track.headline.stored(curve)
    if decimals is not None:
        curve = np.ceil(curve * 10**decimals) / 10**decimals
    lows = np.flatnonzero(curve < np.fmin.accumulate(np.append(np.inf, curve[:-1])))
    lasts, traffic = lows + window - 1, track.traffic_over_time
    return {
        "error": curve[lows],
        "iterations": lasts + 1,
        "total_bytes": traffic["total_bytes"].cumsum()[lasts],
        "energy_j": traffic["energy"].cumsum()[lasts],
        **({"seconds": track.seconds[lasts]} if track.is_timed else {}),
    }


def default_target(final_errors_db: Iterable[float | None]) -> float | None:
    known = [error for error in final_errors_db if error is not None and np.isfinite(error)]
    return min(known) + MARGIN_DB if known else None


def set_target(summary: dict[str, Any], target: float | None, descents: dict[str, Descent]) -> None:
    """Enter a target in a run's summary, with each algorithm's cost of reaching it."""
    bound = None if target is None else headline_of(summary).sign * target
    starts = [lows["error"][0] for lows in descents.values() if len(lows["error"])]
    is_met = bound is not None and bool(starts) and max(starts) <= bound
    summary["target"] = None if is_met else target
    summary["target_note"] = "the error was that low from the start" if is_met else None
    for name, lows in descents.items():
        summary["algorithms"][name]["to_target"] = _cost(lows, None if is_met else bound)


def _cost(lows: Descent, target: float | None) -> dict[str, float] | None:
    if target is None or not len(reached := np.flatnonzero(np.array(lows["error"]) <= target)):
        return None
    return {key: lows[key][reached[0]] for key in lows if key != "error"}
