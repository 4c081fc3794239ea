"""Finding the periods of a recording, from its time stamps and its training rows."""

from math import gcd

import numpy as np
import scipy
from scipy import special

from graphlms.agents.memory import Array

DAY = 86_400.0
CALENDAR = (DAY, 7 * DAY, 365.2425 * DAY)
MOST_SEASONS = 2
MOST_TONES = 64
TONE_COST = 0.3
"""Each tone casts a vote from −1 to 1, and counts against its season below this."""
LEAST_EVIDENCE = 3.0
"""The fewest votes for a season to count as sharp."""
FEWEST_ROWS = 24
FEWEST_CYCLES = 2.5
"""The fewest cycles in the training rows, for a period that the calendar does not suggest."""
SHORTEST = 2.9
"""The shortest season that is sought, in rows. The lags cover a shorter one."""
FALSE_ALARMS = 0.01
LEAST_PEAK = 4.0
"""The least ratio of a peak to its background. A lower one gains less than its entries cost."""
LEAST_DRIFT = 2.0
"""Two periods that drift apart by fewer rows over the training part cannot be told apart."""
PADDING = 8
MOST_CELLS = 1_000_000
"""If there are more readings than this, only some of the nodes are looked at."""


def find_seasons(training: Array, times: Array | None) -> tuple[float, ...]:
    """The seasons' lengths, in rows. A day is taken from the time stamps. Any other period must
    stand out in the spectrum of what a short autoregression leaves unexplained."""
    calendar, rows = _calendar(times), len(training)
    seasons = [day for day in calendar[:1] if 4 <= day <= rows]
    size = scipy.fft.next_fast_len(PADDING * max(rows, 1), real=True)
    if rows >= FEWEST_ROWS and (powers := _powers(training, size)) is not None:
        spectrum = _Spectrum(powers, size, rows)
        seasons += [p for p in calendar if p not in seasons and spectrum.bears_out(p)]
        for season in seasons:
            spectrum.remove(season)
        while len(seasons) < MOST_SEASONS and (found := spectrum.strongest()):
            seasons.append(_rounded(*found, [*calendar[1:], *seasons]))
            spectrum.remove(found[0])
    return tuple(sorted({float(f"{season:.7g}") for season in seasons[:MOST_SEASONS]}))


class _Spectrum:
    """A spectrum, in multiples of its own background."""

    def __init__(self, powers: Array, size: int, rows: int) -> None:
        self.size, self.rows, self.heights = size, rows, powers / _background(powers)
        self.cycles = np.arange(len(powers)) * (rows / size)
        self.for_one, self.for_any = (_threshold(self.heights, n) for n in (1, rows / 2))

    def bears_out(self, period: float) -> bool:
        """A period that is named in advance needs less evidence than one that is sought."""
        is_in_range = 2 < period <= self.rows / 1.5
        return is_in_range and self.heights[round(self.size / period)] > self.for_one

    def strongest(self) -> tuple[float, float] | None:
        """A period, and how far off it may be."""
        heights = self.heights * (self.cycles <= self.rows / SHORTEST)
        is_peak = (heights >= np.roll(heights, 1)) & (heights >= np.roll(heights, -1))
        at = int((heights * is_peak * (self.cycles >= FEWEST_CYCLES)).argmax())
        if not at or heights[at] <= self.for_any:
            return None
        most = min(MOST_TONES, int(self.cycles[at] / FEWEST_CYCLES))
        combs = (self._comb(self.cycles[at], number) for number in range(1, most + 1))
        _, fundamentals, tones = max(combs, key=lambda comb: comb[0])
        # All tones are fitted together, since a high one tells the period best.
        height_at = scipy.interpolate.CubicSpline(self.cycles, self.heights)
        cycles = fundamentals[height_at(fundamentals[:, None] * tones).sum(axis=1).argmax()]
        sharpness = height_at(cycles * tones).clip(1) @ tones**2
        period = float(self.rows / cycles)
        drift = min(0.2, 0.5 / np.sqrt(sharpness)) * period
        return period, max(drift, LEAST_DRIFT) / cycles

    def _comb(self, peak: float, number: int) -> tuple[float, Array, Array]:
        """The evidence that a peak is this tone of a season, the cycles that the season may then
        have, and its tones.

        A sharp season has many, and any of them may be the highest. If it has few cycles, they
        crowd and lift the background. So each is held against the gaps on its two sides.
        """
        tones = np.arange(1, max(number, min(MOST_TONES, int(self.cycles[-1] * number / peak))) + 1)
        fundamentals = (peak + np.linspace(-0.3, 0.3, 301)) / number
        below, on, above = (
            np.log1p(np.interp(fundamentals[:, None] * (tones + shift), self.cycles, self.heights))
            for shift in (-0.5, 0, 0.5)
        )
        votes = np.tanh(on - (below + above) / 2) - TONE_COST
        evidence = votes.cumsum(axis=1)[:, number - 1 :].max(axis=0)
        if evidence.max() > LEAST_EVIDENCE:
            return evidence.max(), fundamentals, tones[: number + evidence.argmax()]
        # A smooth season has too few tones for that. If several fit, the longest explains them all.
        is_smooth = self._is_overtone(self.rows / peak, number)
        return -1 / number if is_smooth else -np.inf, fundamentals, tones[:number]

    def _is_overtone(self, period: float, number: int) -> bool:
        """Whether most of the lower tones are there that only `number` times the period has."""
        tones = [
            self.bears_out(period * number / n) for n in range(1, number) if gcd(n, number) == 1
        ]
        return number == 1 or sum(tones) > len(tones) / 2

    def remove(self, season: float) -> None:
        """Remove a season, its overtones and their side lobes, which fall as 1/(π × distance)²."""
        spacing = self.rows / season
        tones = np.rint(self.cycles / spacing).clip(1) * spacing
        distance = np.maximum(np.abs(self.cycles - tones), 0.1)
        peaks = np.interp(tones, self.cycles, self.heights)
        self.heights -= 3 * peaks / np.square(np.pi * distance)
        self.heights[(distance < 1.5) | (self.heights < 0)] = 0


def described(seasons: tuple[float, ...]) -> str:
    found = " and ".join(f"{season:g}" for season in seasons)
    return f"the readings repeat after {found} rows (data.season)" if seasons else "no season found"


def _calendar(times: Array | None) -> list[float]:
    if times is None or times.dtype.kind != "M" or len(times) < 2:
        return []
    step = (times[-1] - times[0]) / np.timedelta64(1, "s") / (len(times) - 1)
    periods = [span / step for span in CALENDAR]
    # Months differ in length, and clocks jitter.
    return [round(p) if abs(p - round(p)) < min(0.1, 0.002 * p) else p for p in periods]


def _powers(readings: Array, size: int) -> Array | None:
    """The mean periodogram of the nodes that move, each with the same power."""
    readings = readings[:, :: 1 + readings.size // MOST_CELLS]
    is_known = ~np.isnan(readings)
    readings = readings[:, is_known.sum(axis=0) >= FEWEST_ROWS / 2]
    if not readings.size:
        return None
    low, middle, high = np.nanquantile(readings, [0.05, 0.5, 0.95], axis=0)
    moves = high > low
    if not moves.any():
        return None
    levels = ((readings - middle)[:, moves] / (high - low)[moves]).clip(-2, 2)
    levels -= np.nanmean(levels, axis=0)
    lagged = np.stack([levels[2:], levels[1:-1], levels[:-2]], axis=-1)
    whole = lagged[~np.isnan(lagged).any(axis=-1)]
    weights = np.linalg.lstsq(whole[:, 1:], whole[:, 0])[0]
    rest = np.nan_to_num(lagged[..., 0] - lagged[..., 1:] @ weights)
    rest -= rest.mean(axis=0)
    rest /= np.maximum(rest.std(axis=0), 1e-6)
    power = np.square(np.abs(scipy.fft.rfft(rest, size, axis=0))).mean(axis=1)
    return power if power.any() else None


def _background(spectrum: Array) -> Array:
    """Medians over stretches of some forty independent frequencies, joined by lines."""
    stretches = np.array_split(np.arange(len(spectrum)), 1 + len(spectrum) // (40 * PADDING))
    medians = [np.median(spectrum[stretch]) for stretch in stretches]
    joined = np.interp(np.arange(len(spectrum)), [s.mean() for s in stretches], medians)
    return np.maximum(joined, 1e-9 * spectrum.mean())


def _threshold(spectrum: Array, tries: float) -> float:
    """The height of a significant peak, in medians. A mean of periodograms follows a gamma law,
    whose shape, the number of nodes that count as independent, is read off the quartiles."""
    shapes = np.geomspace(1, 100, 50)
    low, middle, high = special.gammaincinv(shapes, np.array([[0.25], [0.5], [0.75]]))
    quartiles = np.quantile(spectrum, [0.25, 0.75])
    at = np.abs(low / high * quartiles[1] - quartiles[0]).argmin()
    return max(LEAST_PEAK, special.gammainccinv(shapes[at], FALSE_ALARMS / tries) / middle[at])


def _rounded(period: float, doubt: float, known: list[float]) -> float:
    """Round to a period of the calendar, a multiple of another season or a whole number, if the
    training rows cannot tell the two apart."""
    multiples = [other * round(period / other) for other in known]
    near = [other for other in (*multiples, round(period)) if abs(other - period) <= doubt]
    return near[0] if near else round(period, 3)
