"""The target, and what it costs to reach it and stay there."""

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
COSTS = ("iterations", "total_bytes", "energy_j")
_DECIMALS = {"dB": 1, "%": 3}
_DIGITS = 3

Descent = dict[str, Array]
"""Ever harder targets, as `target`, beside the costs of reaching each and staying there."""


def worst_to_come(headline: Measure, curve: Array) -> Array:
    """The worst value from each point of a stored curve on. Only that says whether it stays."""
    return headline.sign * np.fmax.accumulate(headline.sign * curve[::-1])[::-1]


def meets(headline: Measure, values: Array, target: float) -> Array:
    return headline.sign * values <= headline.sign * target


def descent(
    headline: Measure, curve: Array, weights: Array, final: float, spent: dict[str, Array]
) -> Descent:
    """`spent` has each cost up to each point of the stored curve, and `weights` the samples there.

    A rough curve is judged by its moving mean over a tenth. No target beyond the `final` value is
    reached, since a curve that crosses it only at the very end has not been seen to stay.
    """
    window = max(1, len(curve) // 10) if headline.is_rough else 1
    if window > 1:
        totals = np.array([np.nan_to_num(headline.given(curve)) * weights, weights]).cumsum(axis=1)
        totals = np.pad(totals, [(0, 0), (1, 0)])
        curve = headline.stored(ratio(*(totals[:, window:] - totals[:, :-window])))
    worst = np.maximum(headline.sign * worst_to_come(headline, curve), headline.sign * final)
    steps = _drops(worst)
    costs = {name: values[steps + window - 1] for name, values in spent.items()}
    return {"target": headline.sign * worst[steps]} | costs


def descent_of(track: Track) -> Descent:
    headline, traffic = track.headline, track.traffic_over_time
    spent = {
        "iterations": np.arange(len(track.iterations)) + 1,
        "total_bytes": traffic["total_bytes"].cumsum(),
        "energy_j": traffic["energy"].cumsum(),
        **({"seconds": track.seconds} if track.is_timed else {}),
    }
    curve, final = headline.stored(track.curve), headline.stored(track.steady_error)
    return descent(headline, curve, track.iterations.scored, final, spent)


def thinned(headline: Measure, whole: Descent) -> Descent:
    """Only the `rounded` targets, so that a sweep need keep few points for each cell."""
    worst = rounded(headline, headline.sign * whole["target"], np.ceil)
    steps = _drops(worst)
    return {k: v[steps] for k, v in whole.items()} | {"target": headline.sign * worst[steps]}


def rounded(headline: Measure, targets: Any, way: Any = np.round) -> Array:
    """To 0.1 dB, to 0.1%, or else to three digits."""
    decimals: Any = _DECIMALS.get(headline.unit)
    if decimals is None:
        decimals = _DIGITS - 1 - np.floor(np.log10(np.maximum(np.abs(targets), 1e-290)))
    return way(np.round(targets * 10.0**decimals, 9)) / 10.0**decimals


def _drops(values: Array) -> Array:
    return np.flatnonzero(values < np.append(np.inf, values[:-1]))


def default_target(
    headline: Measure, finals: Iterable[float | None], curves: Iterable[Array]
) -> float | None:
    """A little short of the best final value: by 3 dB, or by a twentieth of the way from the
    start. A rough measure has none."""
    known = [headline.sign * final for final in finals if final is not None and np.isfinite(final)]
    if not known or headline.is_rough:
        return None
    if headline.is_error and headline.unit == "dB":
        return min(known) + MARGIN_DB
    starts = [headline.sign * first for curve in curves for first in curve[~np.isnan(curve)][:1]]
    way = max(starts, default=min(known)) - min(known)
    return headline.sign * (min(known) + MARGIN_SHARE * way)


def set_target(summary: dict[str, Any], target: float | None, descents: dict[str, Descent]) -> None:
    """Enter a target in a run's summary, with each algorithm's cost of reaching it."""
    headline, reached = headline_of(summary), dict[str, int]()
    for name, own in descents.items():
        if target is not None and len(
            met := np.flatnonzero(meets(headline, own["target"], target))
        ):
            reached[name] = met[0]
    is_met = bool(descents) and all(reached.get(name) == 0 for name in descents)
    how = "low" if headline.better == "lower" else "high"
    summary["target"] = None if is_met else target
    summary["target_note"] = (
        f"the {headline.noun} was that {how} from the start" if is_met else None
    )
    for name, own in descents.items():
        summary["algorithms"][name]["to_target"] = (
            {key: own[key][reached[name]] for key in own if key != "target"}
            if name in reached and not is_met
            else None
        )
