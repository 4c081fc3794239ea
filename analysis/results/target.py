"""The target error, and what it costs to come down to it."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from graphlms.agents.measure import Measure
from graphlms.agents.memory import Array
from graphlms.analysis.measures import headline_of
from graphlms.analysis.results.statistics import ratio
from graphlms.analysis.results.track import Track

MARGIN_DB = 3.0
MARGIN_SHARE = 0.05
SWEEP_DECIMALS = {"dB": 1, "%": 3}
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
        curve = np.ceil(np.round(curve * 10**decimals, 9)) / 10**decimals
    lows = np.flatnonzero(curve < np.fmin.accumulate(np.append(np.inf, curve[:-1])))
    lasts, traffic = lows + window - 1, track.traffic_over_time
    return {
        "error": curve[lows],
        "iterations": lasts + 1,
        "total_bytes": traffic["total_bytes"].cumsum()[lasts],
        "energy_j": traffic["energy"].cumsum()[lasts],
        **({"seconds": track.seconds[lasts]} if track.is_timed else {}),
    }


def default_target(
    headline: Measure, finals: Iterable[float | None], descents: Iterable[Descent]
) -> float | None:
    """A little short of the best final value: by 3 dB, or by a twentieth of the way from the
    start. A rough measure has none."""
    known = [headline.sign * final for final in finals if final is not None and np.isfinite(final)]
    if not known or headline.is_rough:
        return None
    if headline.is_error and headline.unit == "dB":
        return min(known) + MARGIN_DB
    start = max((lows["error"][0] for lows in descents if len(lows["error"])), default=min(known))
    return headline.sign * (min(known) + MARGIN_SHARE * (start - min(known)))


def set_target(summary: dict[str, Any], target: float | None, descents: dict[str, Descent]) -> None:
    """Enter a target in a run's summary, with each algorithm's cost of reaching it."""
    bound = None if target is None else headline_of(summary).sign * target
    starts = [lows["error"][0] for lows in descents.values() if len(lows["error"])]
    is_met = bound is not None and bool(starts) and max(starts) <= bound
    summary["target"] = None if is_met else target
    summary["target_note"] = _met_at_once(headline_of(summary)) if is_met else None
    for name, lows in descents.items():
        summary["algorithms"][name]["to_target"] = _cost(lows, None if is_met else bound)


def _met_at_once(headline: Measure) -> str:
    how = "low" if headline.better == "lower" else "high"
    return f"the {headline.noun} was that {how} from the start"


def _cost(lows: Descent, target: float | None) -> dict[str, float] | None:
    if target is None or not len(reached := np.flatnonzero(np.array(lows["error"]) <= target)):
        return None
    return {key: lows[key][reached[0]] for key in lows if key != "error"}
