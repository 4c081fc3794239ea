"""Questions about a recording's numbers: columns that are no nodes, values that are no readings."""

import re
import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

from graphlms.network.errors import InputError
from graphlms.readers.labels import listed
from graphlms.readers.questions import Answers, doubt
from graphlms.readers.recordings.series import Readings
from graphlms.readers.settings import TableSettings
from graphlms.readers.tables.times import read_times

SAMPLE_ROWS = 1000
MAX_LONG_COLUMNS = 8  # of numbers, in what may be a long table
MAX_SUBTOTAL_COLUMNS = 100  # the search for subtotals grows with the cube

_MARKER = re.compile(
    r"-?(9+\.?9+0*[0-8]?|9{3,}[0-8]|3276[78]|6553[56]|214748364[78]|.*e\+[2-9].)|-9"
)


def doubt_columns(readings: Readings, settings: TableSettings) -> None:
    """Ask about columns that count, or that sum up the others. Those in `use` are meant."""
    values, table = readings.values[:SAMPLE_ROWS], readings.table
    if readings.nodes is not None or settings.use is not None or len(values) < 2:
        return
    if values.shape[1] <= MAX_LONG_COLUMNS:
        _doubt_labels(readings, settings)
    if values.shape[1] == 1:
        return
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        groups = [(group, "only counts up, as a time does") for group in _counters(values)]
    groups += [([column], f"is the {what} of other columns") for column, what in _totals(values)]
    if not readings.timing:
        _doubt_last_row(readings, settings)
    for group, sign in groups:
        columns = [readings.used[place] for place in group]
        keys = [table.key(column) for column in columns]
        answers: Answers = {}
        if "time" in sign and not readings.timing and _tell_time(readings, columns, settings):
            answers["it is the time"] = {"time": keys if len(keys) > 1 else keys[0]}
        answers["it is no node"] = {"ignore": keys}
        start = ", ".join(" ".join(f"{x:.12g}" for x in row) for row in values[:3, group])
        cause = f"{table.name}, column {', '.join(map(table.title, columns))}: {start}, … {sign}"
        doubt(settings, [f"column {key}" for key in keys], cause, answers)


def _doubt_labels(readings: Readings, settings: TableSettings) -> None:
    """Labels take turns in a long table, or repeat as words beside its one column of readings."""
    table, used = readings.table, readings.used
    taken = *readings.timing, *table.columns(settings.ignore or ())
    for column in (c for c in range(table.width) if c not in taken and used != [c]):
        codes, labels = pd.factorize(table.cells[column].head(SAMPLE_ROWS))
        if not 1 < len(labels) <= len(codes) / 4:
            continue
        in_turn = readings.timing and (codes == np.arange(len(codes)) % len(labels)).all()
        numbers = column in used and not (readings.values[:, used.index(column)] % 1).any()
        if (in_turn and numbers) or (column not in used and len(used) == 1):
            key = table.key(column)
            cause = f"{table.name}, column {key!r}: {listed(labels)} come again and again"
            answers: Answers = {"it holds the nodes of a long table": {"node": key}}
            answers["it is no node"] = {"ignore": [key]}
            doubt(settings, [f"column {key}"], cause, answers)


def _doubt_last_row(readings: Readings, settings: TableSettings) -> None:
    values, last = readings.values, readings.values[-1]
    if len(values) > 5 and last.all() and np.allclose(last, np.nansum(values[:-1], axis=0), 1e-3):
        cause = f"{readings.table.place(-1)}: the last row is the sum of the others"
        doubt(settings, ["last row"], cause, readings.table.skipping(-1))


def doubt_nodes(
    name: str, labels: Sequence[str], rows: np.ndarray, values: np.ndarray, settings: TableSettings
) -> None:
    """Ask about the labels of a long table, which have so many `rows` each."""
    signs = {node: f"is the {what} of other nodes" for node, what in _totals(values[:SAMPLE_ROWS])}
    if np.median(rows) >= 10:
        signs |= dict.fromkeys(
            np.flatnonzero(rows == 1).tolist(), "has only one row, as a slip would"
        )
    for node, sign in signs.items():
        label = labels[node]
        answers: Answers = {"it is no node": {"ignore": [label]}}
        doubt(settings, [f"column {label}"], f"{name}: {label!r} {sign}", answers)


def _tell_time(readings: Readings, columns: list[int], settings: TableSettings) -> bool:
    try:
        times = read_times(readings.table, columns, settings)
    except InputError:
        return False
    # Times that repeat, each as often as most others, are those of a long table.
    counts = np.unique(times, return_counts=True)[1]
    return bool(counts.max() == 1 or (len(counts) > 2 and np.median(counts) == counts.max()))


def _counters(values: np.ndarray) -> list[list[int]]:
    """Each counter, behind the slower ones that stand beside it, as year and month do a day."""
    moves = np.diff(values, axis=0)
    rising, falling = ((sign * moves >= 0).all(axis=0) for sign in (1, -1))
    steady = (rising | falling) & (moves != 0).all(axis=0)
    even = np.median(abs(moves), axis=0) <= 1.001 * abs(moves).min(axis=0)
    found = steady & ((even & (len(values) >= 6)) | (len(values) >= 30))
    # Meters that add up are the rule in some recordings, and then only an even count stands out.
    if 2 * np.sum((rising | falling) & moves.any(axis=0)) > values.shape[1]:
        found &= even & (2 * np.sum(found & even) <= values.shape[1])
    whole = ~(values % 1).any(axis=0)
    cycles = [c for c in np.flatnonzero(whole & ~steady) if _is_cycle(values[:, c])]
    found[cycles] = len(cycles) <= 6
    changes = np.count_nonzero(moves, axis=0)
    # The parts of a date are small whole numbers that seldom fall.
    parts = whole & (abs(values).max(axis=0) < 2400) & ((moves < 0).mean(axis=0) <= 0.1)
    groups: list[list[int]] = []
    for column in sorted(np.flatnonzero(found).tolist(), key=lambda column: -changes[column]):
        if any(column in group for group in groups):
            continue
        group = [column]
        for side in (-1, 1) * bool(whole[column] and values[:, column].max() <= 366):
            other = column + side
            while 0 <= other < len(parts) and parts[other] and len(group) < 6:
                is_minute = side == 1 and len(group) >= 4  # which may be 0 throughout
                is_idle = not is_minute and not values[:, other].any()
                if is_idle or 3 * changes[other] > changes[column]:
                    break
                group.append(other)
                other += side
        coarsest_first = sorted(group, key=lambda c: (changes[c], values[0, c] < 1000, c))
        groups.append(sorted(group) if values[0, min(group)] > 1000 else coarsest_first)
    return groups


def _is_cycle(column: np.ndarray) -> bool:
    """Whether whole numbers rise by one step, in cycles as hours do, or every few rows."""
    moved = np.flatnonzero(moves := np.diff(column))
    if len(moved) < 8 or (step := np.median(moves[moved])) <= 0 or np.ptp(column) < 3 * step:
        return False
    restarts = (column[moved + 1] == column.min()) & (moves[moved] <= -3 * step)
    regular = (moves[moved] == step) | restarts
    paced = column.min() > 3e8 or not np.ptp(np.diff(moved))  # time stamps, or like clockwork
    return bool((restarts.any() or paced) and regular.mean() >= 0.95)


@np.errstate(all="ignore")
def _totals(values: np.ndarray) -> list[tuple[int, str]]:
    """Columns that are far closer to a sum or a mean of the others than chance would put them."""
    rows, width = values.shape
    if rows < 5 or width < 3:
        return []
    filled, present = np.nan_to_num(values), ~np.isnan(values)
    means = filled.sum(axis=0) / present.sum(axis=0)
    found: dict[int, str] = {}
    for sums, counts in (
        (filled.sum(axis=1, keepdims=True) - filled, present.sum(axis=1, keepdims=True) - present),
        (filled.cumsum(axis=1) - filled, present.cumsum(axis=1) - present),
    ):
        for what, guess in (("sum", sums), ("mean", sums / counts)):
            errors = np.where(present & (counts > 1), values - guess, 0)
            close = np.ones(width, bool)
            # Trends can agree by chance, so the moves from row to row must agree as well.
            for order, margin in ((0, 20), (1, 3)):
                miss = abs(np.diff(errors, order, axis=0)).mean(axis=0)
                spread = np.diff(np.where(present, values, means), order, axis=0).std(axis=0)
                close &= margin * miss < np.minimum(np.sort(miss)[(width + 1) // 2], spread)
            enough = (present & (counts > 1) & (filled != 0)).sum(axis=0) >= 5
            found |= dict.fromkeys(np.flatnonzero(close & enough).tolist(), what)
    return list((dict.fromkeys(_subtotals(filled[:40]), "sum") | found).items())


def _subtotals(values: np.ndarray) -> list[int]:
    """Columns that are the sum of a run of others, each of which adds to it."""
    if values.shape[1] > MAX_SUBTOTAL_COLUMNS:
        return []
    starts, stops = np.triu_indices(values.shape[1] + 1, 2)
    before = np.pad(values.cumsum(axis=1), ((0, 0), (1, 0)))
    sums, found = before[:, stops] - before[:, starts], []
    for column, own in enumerate(values.T[:, :, None]):
        miss = abs(sums - own).mean(axis=0)[(column < starts) | (stops <= column)]
        nearest = np.delete(abs(values - own).mean(axis=0), column).min()
        scale = min(nearest, np.diff(own, axis=0).std())
        if np.count_nonzero(own) >= 8 and 30 * miss.min(initial=np.inf) < scale:
            found.append(column)
    return found


def find_markers(values: np.ndarray) -> dict[float, int]:
    """The values that seem to mark missed samples, each with a column in which it stands out."""
    extremes = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
    sample = values[:: len(values) // SAMPLE_ROWS + 1]
    ordered, known = np.sort(sample, axis=0), np.maximum((~np.isnan(sample)).sum(axis=0) - 1, 0)
    deciles = np.take_along_axis(ordered, np.array([known // 10, known - known // 10]), axis=0)
    beyond = abs(extremes - deciles)
    negatives = set(extremes[0][extremes[0] < 0])
    lone_negative = (extremes < 0) & (len(negatives) == 1)
    likely = (
        (beyond == 0) | (beyond > 2 * np.ptp(deciles, axis=0)) | (extremes == 0) | lone_negative
    )
    pooled = np.unique(sample[:, :: values.shape[1] // SAMPLE_ROWS + 1])
    found: dict[float, int] = {}
    for side, column in np.argwhere(likely & ~np.isnan(extremes)).tolist():
        if (value := float(extremes[side, column])) not in found:
            own = np.unique(sample[:, column])
            shared = int(np.sum(extremes[side] == value)) > 1
            dropout = value == 0 and extremes[:, column].any()
            if (
                _is_dropout(values[:, column])
                if dropout
                else _is_far(value, values[:, column], own, pooled, shared)
            ):
                found[value] = column
    return found


def looks_like_code(value: float) -> bool:
    return bool(_MARKER.fullmatch(f"{value:.6g}" if abs(value) < 1e5 else f"{value:.10g}"))


def _is_far(
    value: float, column: np.ndarray, own: np.ndarray, pooled: np.ndarray, shared: bool
) -> bool:
    """`own` and `pooled` are distinct values, in order, of the column and of all the columns."""
    own, pooled = (known[(known != value) & ~np.isnan(known)] for known in (own, pooled))
    is_code = looks_like_code(value)
    # A column with few values, as a dead sensor's or a dry month's, is judged by all the others.
    rest = own if len(own) >= 8 else pooled
    count = np.sum(column == value)
    if len(rest) < (2 if is_code else 8):
        return False
    repeated = is_code or shared or count > 1
    among_fractions = value % 1 == 0 and (rest % 1).any()
    if value < 0 <= pooled[0]:  # the only negative value
        gap, spacing = pooled[0] - value, np.median(np.diff(pooled[:8]))
        odd = is_code or (value % 1 == 0 and (value < -20 or pooled[0] == 0 or among_fractions))
        if gap > 3 * np.ptp(pooled) or (repeated and odd and gap > 4 * spacing):
            return True
    # Among heavy tails, an extreme may come twice by chance.
    if not is_code and count < 3 and 0 < value < 2 * pooled[-1]:
        return False
    trim = min(2, len(rest) // 5)  # there may be other markers
    low, high = rest[trim], rest[-1 - trim]
    margin = 1.5 if is_code else 5 if repeated else 30 if among_fractions else np.inf
    return bool(max(low - value, value - high) > margin * (high - low))


def _is_dropout(column: np.ndarray) -> bool:
    """Whether readings jump to 0 and back. Rain and sunshine come to 0 by their usual moves."""
    column = column[~np.isnan(column)]
    zero, moves = column == 0, abs(np.diff(column))
    jumps, usual = moves[zero[1:] != zero[:-1]], moves[~zero[1:] & ~zero[:-1]]
    if len(usual) < 8 or not len(jumps) or np.count_nonzero(usual) < 4:
        return False
    jump = np.median(jumps)
    return bool(jump > 8 * usual[usual > 0].mean() and jump > 0.6 * np.median(abs(column[~zero])))
