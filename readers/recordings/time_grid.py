"""From readings at their times to a row for every step and a column for every node."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from zoneinfo import available_timezones

import numpy as np
import pandas as pd

from graphlms.network.errors import InputError
from graphlms.readers.labels import counted
from graphlms.readers.questions import Answers, Question, doubt
from graphlms.readers.settings import TableSettings
from graphlms.readers.tables.times import JITTER, strides
from graphlms.readers.text import check_cells, reading

SPARSEST = 20  # steps a row, beyond which a time is more likely mistyped than skipped
SAMPLED_NODES = 8
DAY = 86_400.0
# One zone for each widespread rule of summer time, which is named in preference to the others.
ZONES = ("Europe/Paris", "Europe/London", "Europe/Athens", "America/New_York", "Australia/Sydney")


@dataclass(frozen=True, eq=False)
class Samples:
    """Readings in the order of their source."""

    name: str
    times: np.ndarray
    values: np.ndarray
    nodes: np.ndarray | None
    """With one column of values: the place of each row's label."""
    labels: tuple[str, ...] | None
    place: Callable[[int], str]
    untimed: Answers
    """How to do without the times, if that can be done."""


def on_steps(
    samples: Samples, settings: TableSettings
) -> tuple[np.ndarray, np.ndarray, list[str], bool]:
    """Times, steps × nodes, notes, and whether the rows have moved."""
    notes: list[str] = []
    samples = replace(samples, times=_true_times(samples, settings, notes))
    if settings.time_step is not None:
        samples = _rounded(samples, settings.time_step, notes)
    _check_repeats(samples)
    times, values, moved = samples.times, samples.values, settings.time_step is not None
    if samples.nodes is not None:
        times, values = spread(samples)
    elif (times[1:] < times[:-1]).any():
        _doubt_restart(samples, settings)
        order, moved = np.argsort(times), True
        times, values = times[order], values[order]
        notes.append("sorted the rows by time")
    _doubt_clocks(samples, times, values, settings)
    steps = np.arange(len(times))
    if settings.gaps is not False:
        steps[1:] = np.cumsum(_intervals(samples, times, settings))
    if skipped := int(steps[-1]) + 1 - len(times):
        check_cells(samples.name, len(times) + skipped, values.shape[1])
        after = show(times[np.argmax(np.diff(steps) > 1)])
        notes.append(f"{counted(skipped, 'skipped time')} taken as missed, the first after {after}")
        filled = np.full((len(times) + skipped, values.shape[1]), np.nan)
        filled[steps] = values
        times, values, moved = _filled(times, steps), filled, True
    return times, values, notes, moved


def spread(samples: Samples) -> tuple[np.ndarray, np.ndarray]:
    """A long table's distinct times, and its values by time and node."""
    rows, times = pd.factorize(samples.times, sort=True)
    check_cells(samples.name, len(times), width := len(samples.labels or ()))
    values = np.full((len(times), width), np.nan)
    values[rows, samples.nodes] = samples.values[:, 0]
    return times, values


def show(time: np.generic) -> str:
    return str(pd.Timestamp(time)) if time.dtype.kind == "M" else f"{time:.15g}"


def as_step(interval: np.generic) -> str | float:
    """An interval as `time_step` takes it."""
    if interval.dtype.kind != "m":
        return float(f"{interval:.3g}")
    seconds = pd.Timedelta(interval).total_seconds()
    units = {"D": DAY, "h": 3600, "min": 60, "s": 1, "ms": 1e-3}
    for unit, size in units.items():
        if (count := round(seconds / size)) and abs(count * size - seconds) < 0.03 * seconds:
            return f"{count}{unit}"
    return f"{seconds * 1e6:.0f}us"


def _by_node(samples: Samples, times: np.ndarray) -> pd.api.typing.SeriesGroupBy:
    return pd.Series(times).groupby(
        np.zeros(len(times)) if samples.nodes is None else samples.nodes
    )


def _repeats(samples: Samples, times: np.ndarray) -> np.ndarray:
    keys = pd.factorize(times)[0]
    keys = keys if samples.nodes is None else keys * len(samples.labels or ()) + samples.nodes
    return pd.Index(keys).duplicated()


def _true_times(samples: Samples, settings: TableSettings, notes: list[str]) -> np.ndarray:
    """Clock times as seconds that run on past midnight, and local dates in UTC."""
    times, zone = samples.times, settings.time_zone
    if zone is not None and times.dtype.kind != "M":
        raise InputError(f"{samples.name}: time_zone has no effect on times without a date")
    if times.dtype.kind == "m":
        return _past_midnight(samples, times / np.timedelta64(1, "s"), settings, notes)
    if times.dtype.kind == "M" and (zone := zone or _summer_time(samples, settings)):
        with reading(samples.name, f"times in the zone {zone!r}"):
            times = _in_utc(samples, zone)
        if np.isnat(times).any():
            row = int(np.isnat(times).argmax())
            cause = f"clocks in {zone} skipped {show(samples.times[row])}; is time_zone right?"
            raise InputError(f"{samples.place(row)}: {cause}")
        notes.append(f"the times are turned from {zone} into UTC")
    return times


def _past_midnight(
    samples: Samples, seconds: np.ndarray, settings: TableSettings, notes: list[str]
) -> np.ndarray:
    if np.ptp(seconds) > DAY:  # the hours of a stopwatch
        return seconds
    onward = _by_node(samples, seconds).transform(np.unwrap, period=DAY).to_numpy()
    moves = _by_node(samples, onward).diff().dropna()
    if (onward != seconds).any() and ((moves >= 0).all() or (moves <= 0).all()):
        notes.append("the clock passes midnight, and the rows after it are of the next day")
        starts = _by_node(samples, onward).transform("first").to_numpy()
        return onward - DAY * np.rint((starts - seconds[0]) / DAY)
    widest = np.diff(distinct := np.unique(seconds), prepend=distinct[-1] - DAY)
    if (onward != seconds).any() and widest[0] < widest.max() / 2:
        place = samples.place(int((onward != seconds).argmax()))
        cause = f"{place}: the clock times lie around midnight"
        doubt(settings, ["order"], f"{cause}, and would be sorted as of one day", samples.untimed)
    return seconds


def _doubt_restart(samples: Samples, settings: TableSettings) -> None:
    """Numbers that fall once may be a clock's, such as 235950 and then 0."""
    times, falls = samples.times, np.flatnonzero(samples.times[1:] < samples.times[:-1])
    if times.dtype.kind != "f" or len(times) <= 5 or len(falls) > 1:
        return
    if times[-1] < times[0] < 240_000:
        cause = f"{samples.place(falls[0] + 1)}: the times start again, as a clock's do"
        doubt(settings, ["order"], f"{cause}, and these rows would come first", samples.untimed)


def _in_utc(samples: Samples, zone: str) -> np.ndarray:
    """The times in UTC. Of an hour that comes twice, the first is in summer time."""
    summer = _repeats(samples, samples.times) == (samples.times[0] > samples.times[-1])
    local = pd.DatetimeIndex(samples.times).tz_localize(zone, summer, nonexistent="NaT")
    return local.tz_convert(None).to_numpy()


def _summer_time(samples: Samples, settings: TableSettings) -> str | None:
    """Ask if a zone's clock changes explain a skipped or repeated hour."""
    hour, distinct = np.timedelta64(1, "h"), np.sort(pd.unique(samples.times))
    intervals = np.diff(distinct)
    if len(distinct) < 4 or (usual := np.median(intervals)) > hour:
        return None
    twice = pd.DatetimeIndex(samples.times[_repeats(samples, samples.times)]).unique()
    gaps = (intervals == usual + hour) & (settings.gaps is not False)
    skipped = pd.DatetimeIndex(distinct[:-1][gaps] + usual)
    # Among many gaps, one would meet a change somewhere in the world by chance.
    others = sorted(available_timezones()) if len(twice) or 0 < len(skipped) <= 3 else []
    twice, skipped = (times[(times.hour + 2) % 24 < 6] for times in (twice, skipped))
    for zone in [*ZONES, *others] if len(twice) + len(skipped) else []:
        changes = twice[twice.tz_localize(zone, "NaT", "shift_forward").isna()]
        changes = changes.append(skipped[skipped.tz_localize(zone, True, "NaT").isna()])
        if len(changes) and not np.isnat(_in_utc(samples, zone)).any():
            if settings.gaps is False:
                return zone
            place = samples.place(int(abs(samples.times - changes[0].to_numpy()).argmin()))
            cause = f"{place}: the hour at {changes[0]} is skipped or repeated, by summer time"
            answers: Answers = {f"the clocks change as in {zone}": {"time_zone": zone}}
            if len(twice) and settings.time_step is None:
                raise Question(cause, answers)
            doubt(settings, ["gaps"], cause, answers)
            break
    return None


def _step_size(name: str, step: float | str, times: np.ndarray) -> float:
    """The step in the times' unit: seconds for a clock, and microseconds for dates."""
    with reading(f"{name}: time_step = {step!r}", 'a step such as "5min"'):
        size = pd.Timedelta(step).total_seconds() if isinstance(step, str) else step
        if not size > 0 or (str(step).isdecimal() and isinstance(step, str)):
            raise ValueError("it needs a unit, and must be above 0")
    return size * 1e6 if times.dtype.kind == "M" else size


def _rounded(samples: Samples, step: float | str, notes: list[str]) -> Samples:
    size, dated = _step_size(samples.name, step, samples.times), samples.times.dtype.kind == "M"
    exact = samples.times.astype(np.float64)
    # Readings that all come near the half step would fall now up and now down.
    phase = np.angle(np.exp(2j * np.pi * (exact % size) / size).mean()) / (2 * np.pi)
    ticks = np.floor(exact / size + 0.5 - (phase % 1 if abs(phase) > 0.2 else 0)).astype(np.int64)
    keys = [ticks] if samples.nodes is None else [ticks, samples.nodes]
    means = pd.DataFrame(samples.values).groupby(keys).mean()
    ticks = means.index.get_level_values(0).to_numpy()
    merged = counted(len(exact) - len(ticks), "row")
    notes.append(f"rounded the times to a step of {step}, and averaged {merged} with others")
    return replace(
        samples,
        times=(ticks * round(size)).astype("M8[us]") if dated else ticks * float(size),
        values=means.to_numpy(),
        nodes=None if samples.nodes is None else means.index.get_level_values(1).to_numpy(),
        place=lambda row: samples.name,
    )


def _own_step(samples: Samples, quantile: float = 0.5) -> np.generic | None:
    """The usual interval between the readings of one node."""
    times, nodes = samples.times, samples.nodes
    if nodes is None:
        rows, nodes = np.nonzero(~np.isnan(samples.values[:, :SAMPLED_NODES]))
        times = times[rows]
    order = np.lexsort((times, nodes))
    intervals = np.diff(times[order])[np.diff(nodes[order]) == 0]
    intervals = np.sort(intervals[intervals.astype(np.float64) > 0])
    return intervals[int((len(intervals) - 1) * quantile)] if len(intervals) else None


def _rounding(samples: Samples, case: str) -> Answers:
    step = _own_step(samples)
    return {} if step is None else {case: {"time_step": as_step(step)}}


def _check_repeats(samples: Samples) -> None:
    if (repeated := _repeats(samples, samples.times)).any():
        row, nodes = int(repeated.argmax()), samples.nodes
        same = (samples.times == samples.times[row]) & (nodes is None or nodes == nodes[row])
        first = samples.place(int(same.argmax())).removeprefix(f"{samples.name}, ")
        node = "" if nodes is None else f" for node {(samples.labels or ())[nodes[row]]!r}"
        cause = f"{samples.place(row)}: the time {show(samples.times[row])} repeats {first}{node}"
        answers = _rounding(samples, "the rows of one time are to be averaged")
        raise Question(cause, answers | samples.untimed)


def _doubt_clocks(
    samples: Samples, times: np.ndarray, values: np.ndarray, settings: TableSettings
) -> None:
    """Nodes that take turns would each miss most of the steps."""
    # The empty cells of a wide table are more often missed samples, which come at random.
    wide, missed = samples.nodes is None, np.isnan(values[:: len(values) // 1000 + 1]).mean()
    if settings.time_step or missed < 0.25 or (wide and len(times) < 30):
        return
    own = _own_step(samples, 0.02 if wide else 0.25)
    if own is not None and own / np.median(np.diff(times)) > 1.5:
        cause = f"{samples.name}: each node reads about every {as_step(own)}, at times of its own"
        doubt(settings, ["clocks"], cause, _rounding(samples, "they are to share their steps"))


def _intervals(samples: Samples, times: np.ndarray, settings: TableSettings) -> np.ndarray:
    """The whole steps between sorted, distinct times."""
    if settings.time_step is None:
        lengths = strides(times)
    else:
        size = _step_size(samples.name, settings.time_step, times)
        lengths = np.diff(times).astype(np.float64) / size
    whole = np.maximum(np.rint(lengths), 1)
    answers: Answers = {"each row is one step, whatever its time": {"gaps": False}}
    carries = []
    if (uneven := abs(lengths - whole) > JITTER).any():
        at, cause = int(uneven.argmax()), "the times are not evenly spaced"
        answers = _rounding(samples, "they are to be rounded to even steps") | answers
    elif whole.sum() > max(SPARSEST * len(times), 1000):
        at, cause = int(whole.argmax()), "nearly all the steps would be gaps"
    elif carries := _carries(times, whole):
        at, cause = carries[0], "these numbers seem to spell dates or clock times"
    else:
        return whole
    if times.dtype.kind == "f" and 1e5 <= times[0] < times[-1] < 1e6:
        days = pd.to_datetime([f"{time:g}" for time in times], format="%y%m%d", errors="coerce")
        dated: Answers = {"they are year, month and day": {"date_format": "%y%m%d"}}
        answers = dated | answers if days.notna().all() else answers
    place = samples.place(int((samples.times == times[at + 1]).argmax()))
    jump = f"{show(times[at + 1])} is {lengths[at]:,.6g} steps after {show(times[at])}"
    if not carries:
        raise Question(f"{place}: {cause}: {jump}", answers)
    doubt(settings, ["gaps"], f"{place}: {cause}: {jump}", answers)
    return whole


def _carries(times: np.ndarray, steps: np.ndarray) -> list[int]:
    """Where numbers such as 950, 1000 or 210131, 210201 jump, if they do so at each new hundred."""
    if times.dtype.kind != "f" or (times % 1).any():
        return []
    new = np.flatnonzero(np.diff(times // 100))
    jumps = (steps[new] > 1) & (times[new] % 100 < 67) & (np.diff(times)[new] > 40)
    return new.tolist() if len(new) and jumps.all() and len(times) > 2 * len(new) else []


def _filled(times: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The time of every step, with those in a gap spread evenly."""
    offsets = np.interp(np.arange(steps[-1] + 1), steps, (times - times[0]).astype(np.float64))
    if times.dtype.kind == "M":
        offsets = np.rint(offsets).astype("timedelta64[us]")
    filled = times[0] + offsets
    filled[steps] = times
    return filled
