"""What can be said of measured errors: how sure their mean is, and whether they still move."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from graphlms.agents.measure import MSE, Measure, decibels
from graphlms.agents.memory import Array

SAME = 1e-9
"""Samples whose deviation is below this share of their mean differ only by rounding."""
MOST_SKEW_SHIFT = 2.0
"""The largest correction for skew, in standard errors. Its series overshoots for few samples."""
STRETCHES = 12
JUDGED_SHARE = 0.3
SETTLED_DB = 0.5
SETTLED_SHARE = 0.1
NOISE_MARGIN = 5.0
JUMP_DB = 3.0
UNEVEN_MEAN_DB, UNEVEN_WORST_DB = 3.0, 10.0
"""Runs are uneven if their mean or their worst squared error is so far above their median."""
UNEVEN_SHARE, UNEVEN_DEVIATIONS = 0.1, 8.0
"""Of another measure, the worst must be off by this share of the median, and by so many of the
runs' median deviations."""


def ratio(numerator: Array | float, denominator: Array | float) -> Array:
    """NaN where the denominator is zero: nothing was there to measure."""
    return numerator / np.where(denominator > 0, denominator, np.nan)


def interval(errors: Array) -> tuple[Array, Array]:
    """The 95% interval for the mean over the last axis. NaN unless there are samples that differ.

    It is Student's for the mean's logarithm. Squared errors have a long upper tail that a few
    samples tend to miss, so the upper end takes the Cornish–Fisher term for their skew, and that
    is assumed to be at least a log-normal's: three times the relative deviation.
    """
    count, mean = errors.shape[-1], errors.mean(axis=-1)
    if count < 2:
        return mean * np.nan, mean * np.nan
    offsets = ratio(errors, mean[..., None]) - 1  # errors may be too large to be squared again
    deviation = offsets.std(axis=-1, ddof=1)
    deviation = np.where(deviation > SAME, deviation, np.nan)
    third_moment = (offsets**3).sum(axis=-1) * count / ((count - 1) * max(1, count - 2))
    skew = np.maximum(third_moment / deviation**3, 3 * deviation)
    quantile, spread = stdtrit(count - 1, 0.975), deviation / np.sqrt(count)
    shift = _skew_shift(skew, quantile, count)
    return mean * np.exp(-quantile * spread), mean * np.exp((quantile + shift) * spread)


def _skew_shift(skew: Any, quantile: float, count: int) -> Any:
    return np.minimum(skew * (2 * quantile**2 + 1) / (6 * np.sqrt(count)), MOST_SKEW_SHIFT)


def interval_across(errors: Array, seeds: Sequence[Array], measure: Measure = MSE) -> Array:
    """The `interval` for cells, on the last axis, that are grouped by one seed or crossed by two.
    `seeds` holds each seed's value in each cell.

    The means for the values of one seed do not show what the other seed adds to the variance of
    the whole mean. So the two intervals' widths add in squares, less the width for the residuals,
    which both contain. The result is never narrower than either.
    """
    groups = [np.unique(values, return_inverse=True)[1] for values in seeds]
    means = [
        np.stack([errors[..., group == value].mean(axis=-1) for value in np.unique(group)], -1)
        for group in groups
    ]
    if len(seeds) == 1:
        return interval_of(measure, means[0])
    mean, cells = errors.mean(axis=-1), errors.shape[-1]
    explained = sum(own[..., group] for own, group in zip(means, groups, strict=True))
    # The widths of a squared error's interval are those of its logarithm.
    scale = mean[..., None] if measure.is_error else np.ones(1)
    residuals = ratio(errors - explained + mean[..., None], scale)
    freedom = max(1, cells + 1 - sum(own.shape[-1] for own in means))
    shared = ndtri(0.975) ** 2 * np.square(residuals).sum(axis=-1) / (freedom * cells)
    ends = measure.given(np.array([interval_of(measure, own) for own in means]))
    squares = np.square(np.log(ratio(ends, mean)) if measure.is_error else ends - mean)
    below, above = np.sqrt(np.maximum(np.fmax.reduce(squares), np.nansum(squares, 0) - shared))
    ends = mean * np.exp([-below, above]) if measure.is_error else mean + np.array([-below, above])
    return measure.stored(ends)


def is_settled(curve: Array) -> bool | None:
    """Whether a curve of squared errors has come to rest. None if nothing was measured.

    It has not if it moves by more than its own roughness from the eighth tenth to the last, at a
    pace that matters over as many iterations again: `SETTLED_DB`, or, for a curve that has hardly
    left its start, `SETTLED_SHARE` of the way that it has come.
    """
    curve = curve[~np.isnan(curve)]
    if len(curve) < STRETCHES:
        return False if len(curve) else None
    judged = curve[-max(STRETCHES, round(JUDGED_SHARE * len(curve))) :]
    stretches = decibels(np.array([part.mean() for part in np.array_split(judged, STRETCHES)]))
    before, _, last = (decibels(part.mean()) for part in np.array_split(judged, 3))
    change, way = abs(last - before), abs(last - decibels(curve[0]))
    pace = change * len(curve) / (len(judged) * 2 / 3)
    if pace <= min(SETTLED_DB, SETTLED_SHARE * way):
        return True
    earlier, final = np.split(stretches, [STRETCHES * 2 // 3])
    is_drifting = change > NOISE_MARGIN * _roughness(stretches)
    # A late jump would pass for roughness, so it is held against what came before it.
    has_jumped = final.max() - earlier.max() > max(JUMP_DB, NOISE_MARGIN * _roughness(earlier))
    return not (is_drifting or has_jumped)


def _roughness(levels: Array) -> float:
    """How far a point usually lies from the line between its neighbours."""
    return np.abs(np.diff(levels, 2)).mean() / 2


def interval_of(measure: Measure, values: Array) -> Array:
    """The interval's ends, as stored. Only a squared error is known to be skewed and positive."""
    if measure.is_error:
        return measure.stored(np.array(interval(values)))
    count, mean = values.shape[-1], values.mean(axis=-1)
    deviation = values.std(axis=-1, ddof=1) if count > 1 else mean * np.nan
    half = stdtrit(count - 1, 0.975) * np.where(deviation > SAME * abs(mean), deviation, np.nan)
    ends = np.array([mean - half / np.sqrt(count), mean + half / np.sqrt(count)])
    return measure.stored(ends.clip(0, 1) if measure.unit == "%" else ends)


def by_run(measure: Measure, values: Array, numbers: Array) -> dict[str, Any]:
    """The median and the worst of the runs' stored values, and whether their mean hides those."""
    values, numbers = values[~np.isnan(values)], numbers[~np.isnan(values)]
    if not len(values):
        return {"median": None, "worst": None, "worst_run": None, "is_uneven": False}
    median, at = np.median(values), (measure.sign * values).argmax()
    if measure.is_error or measure.unit == "dB":
        given = measure.given(values)
        gaps = decibels(np.array([given.mean(), given[at]])) - decibels(measure.given(median))
        is_uneven = (np.abs(gaps) > [UNEVEN_MEAN_DB, UNEVEN_WORST_DB]).any()
    else:
        usual = UNEVEN_DEVIATIONS * np.median(np.abs(values - median))
        is_uneven = abs(values[at] - median) > max(UNEVEN_SHARE * abs(median), usual)
    worst = {"worst": values[at], "worst_run": numbers[at]}
    return {"median": median, **worst, "is_uneven": bool(is_uneven)}


class Samples(NamedTuple):
    """The independent repetitions that a final value is the mean of: its runs, or its seeds."""

    values: Array
    """As they are stored."""
    labels: dict[str, Array]
    """What decides each one's random numbers: its `run`, or its value of each swept seed."""


def paired_margin(measure: Measure, ours: Samples, theirs: Samples) -> float:
    """Half the 95% interval for the difference in `level` of two means. NaN if there is none.

    Samples with the same label share their random numbers, so the jackknife leaves them out
    together. For plain means of the same runs, that is Student's paired interval. A squared error's
    is widened by the Cornish–Fisher term for skew. With two seeds, their margins add in squares,
    which errs on the wide side.
    """
    if not ours.labels or ours.labels.keys() != theirs.labels.keys():
        return np.nan
    margins = []
    for key in ours.labels:
        both = [side.labels[key][~np.isnan(side.values)] for side in (ours, theirs)]
        if (fewest := min(len(np.unique(labels)) for labels in both)) < 2:
            return np.nan
        units = np.union1d(*both)
        first, second = (
            _means_without(measure, side.values, units.searchsorted(labels), len(units))
            for side, labels in zip((ours, theirs), both, strict=True)
        )
        gaps = level(measure, first) - level(measure, second)
        quantile, deviation = stdtrit(fewest - 1, 0.975), gaps.std()
        if measure.is_error and deviation:
            skew = abs(np.mean(((gaps - gaps.mean()) / deviation) ** 3))
            quantile += _skew_shift(skew, ndtri(0.975), len(units))
        margins.append(quantile * deviation * np.sqrt(len(units) - 1))
    return float(np.linalg.norm(margins))


def level(measure: Measure, stored: Any) -> Any:
    """The scale on which values are compared: dB for a squared error, and else its own."""
    return decibels(stored) if measure.is_error and measure.unit != "dB" else stored


def _means_without(measure: Measure, values: Array, unit: Array, units: int) -> Array:
    """The stored mean without each unit. Subtracting one from the total would lose small errors
    beside a large one."""
    sums = np.bincount(unit, measure.given(values[~np.isnan(values)]), units)
    before, after = np.append(0, sums[:-1].cumsum()), np.append(sums[:0:-1].cumsum()[::-1], 0)
    return measure.stored((before + after) / (len(unit) - np.bincount(unit, minlength=units)))
