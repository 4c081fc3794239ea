"""The two columns of a table that hold positions, in metres or in degrees."""

import re
from collections.abc import Collection, Iterable
from functools import partial
from itertools import chain, pairwise

import numpy as np

from graphlms.network.errors import InputError
from graphlms.readers.labels import keyword, listed, name_parts
from graphlms.readers.questions import Answers, Question
from graphlms.readers.settings import NodeSettings
from graphlms.readers.tables.numbers import is_missing, is_number, read_numbers
from graphlms.readers.tables.roles import check_roles, columns_worded
from graphlms.readers.tables.table import Table

LONGITUDE = ("longitude", "lon", "long", "lng", "longitudedeg", "londeg")
LATITUDE = ("latitude", "lat", "latitudedeg", "latdeg")
AXES = ((LONGITUDE, LATITUDE), (("x", "easting"), ("y", "northing")))
DEGREES = (360, 90)  # the most that a longitude and a latitude can be

_FINER = re.compile("(lat|lon)[a-z]*(min|sec)[a-z]*")
_ANGLE = re.compile(
    r"""(?ix) ([-+−NSEW]?) \s* ([0-9]+ (?:[.,][0-9]+)?) [-°º:d\s]*+
    (?: (?<![0-9]) ([0-5]?[0-9] (?:[.,][0-9]+)?) [-'′’:m\s]*+
    (?: (?<![0-9]) ([0-5]?[0-9] (?:[.,][0-9]+)?) (?:s(?=.))? ["″”'\s]* )? )? ([NSEW]?)"""
)


def unknown_places(points: np.ndarray, geographic: bool) -> tuple[float, np.ndarray]:
    """A marker such as 0 or −999, and the rows that have it twice, far from all other places."""
    code = 0 if geographic else float(np.fmin.reduce(points, None))
    away = abs(points - code).max(axis=1)
    rest = points[away > 0]
    if not len(rest) or not re.fullmatch(r"-?0|-99[9.]*", f"{code:g}"):
        return code, np.zeros(len(points), bool)
    far = 5 if geographic else -code / 2 or max(1e4, 3 * np.ptp(rest, axis=0).max())
    return code, (away == 0) & (away[away > 0].min() >= far)


def doubt_metres(
    table: Table, settings: NodeSettings, axes: list[int], points: np.ndarray, reach: float = 0
) -> None:
    """Degrees in columns x and y lie far from the origin, or all within `reach` of each other."""
    points = points[~np.isnan(points).any(axis=1)]
    if (
        settings.x is not None
        or settings.accept is True
        or not (points != points.round(0 if reach else 2)).any()
    ):
        return
    (x, y), extent = map(table.key, axes), float(np.hypot(*np.ptp(points, axis=0)))
    fits = [(abs(points) <= limits).all() for limits in (DEGREES, DEGREES[::-1])]
    if any(fits) and extent < max(reach, np.hypot(*points.mean(axis=0)) / 4):
        one, other = (x, y) if fits[0] else (y, x)
        answers: Answers = {
            f"they are degrees, with the latitude in {other!r}": {
                "longitude": one,
                "latitude": other,
            },
            "they are metres": {"x": x, "y": y},
        }
        cause = f"{x!r} and {y!r} may be degrees: as metres, all places lie within {extent:.3g} m"
        raise Question(f"{table.name}: {cause}", answers)


def find_axes(table: Table, settings: NodeSettings) -> tuple[Table, list[int], bool]:
    """The table below its header, the columns of the coordinates, and whether they are degrees."""
    geographic = settings.latitude is not None or settings.longitude is not None
    keys = (settings.longitude, settings.latitude) if geographic else (settings.x, settings.y)
    if keys[0] is not None and keys[1] is not None:
        table = table.header_with(keys) or table.by_first_row(_is_wordy)
        columns = [table.column(key, "coordinate") for key in (keys[0], keys[1])]
        check_roles(table, {"the coordinates": columns})
        return table, columns, geographic
    if keys != (None, None):
        raise InputError(f"{table.name}: give both latitude and longitude, or both x and y")
    for axes in AXES:
        if headed := table.find_header(partial(_names_all, axes)):
            return headed, [headed.columns_like(axis)[0] for axis in axes], axes is AXES[0]
    table = table.find_header(_names_any_axes) or table.by_first_row(_is_wordy)
    for axes in AXES:  # such as vehicle_x and vehicle_y
        ones, others = (columns_worded(table, axis, table.unused()) for axis in axes)
        if len(pairs := list(zip(ones, others, strict=False))) == len(ones) == len(others) == 1:
            table.notes.append(f"the positions are in {listed(map(table.key, pairs[0]))}")
            return table, [*pairs[0]], axes is AXES[0]
        if pairs:
            a, b = (axis[0] for axis in axes)
            keyed = ([*map(table.key, pair)] for pair in pairs)
            answers = {f"{x!r} and {y!r} are {a} and {b}": {a: x, b: y} for x, y in keyed}
            raise Question(f"{table.name}: several columns could hold the positions", answers)
    raise _ask_for_axes(table)


def _names_any_axes(row: list[str]) -> bool:
    words = {word for cell in row for word in name_parts(cell)}
    return len(row) > 1 and any(all(words.intersection(axis) for axis in axes) for axes in AXES)


def _names_all(axes: Iterable[Collection[str]], row: list[str]) -> bool:
    return all(set(map(keyword, row)).intersection(axis) for axis in axes)


def _numeric(row: list[str]) -> list[int]:
    return [column for column, cell in enumerate(row) if is_number(cell) or _ANGLE.fullmatch(cell)]


def _is_wordy(table: Table) -> bool:
    return len(_numeric(table.head[0])) < 2


def _ask_for_axes(table: Table) -> Question:
    """Coordinates stand side by side, and have more decimals than heights and codes do."""
    table.check_rows()
    first, answers = table.head[0], {}

    def decimals(pair: tuple[int, int]) -> int:
        cells = (cell for row in table.head for cell in row[pair[0] :][:1] + row[pair[1] :][:1])
        return sum(len(cell.lstrip("+-0123456789")) for cell in cells)

    if pairs := list(pairwise(_numeric(first))):
        pair = max(reversed(pairs), key=decimals)
        one, other = sorted(map(table.key, pair), key=lambda key: "lon" in str(key).lower())
        for a, b in (("latitude", "longitude"), ("longitude", "latitude"), ("x", "y")):
            answers[f"{one!r} and {other!r} are {a} and {b}"] = {a: one, b: other}
    cause = "no header names the columns latitude and longitude, or x and y"
    return Question(f"{table.name}: {cause}; the first row is {listed(first)}", answers)


def read_points(table: Table, columns: list[int], geographic: bool) -> np.ndarray:
    """Plain numbers, or degrees, minutes and seconds such as 48°30'00"N."""
    cells = [_with_parts(table, column) for column in columns] if geographic else []
    if not any(_ANGLE.fullmatch(x) and re.search(r"(?i)[°º:\sNSEW]", x) for x in chain(*cells)):
        point = "." if geographic and "," not in "".join(chain(*cells)) else None  # no thousands
        return read_numbers(table, columns, table.settings.decimal or point)
    points = np.full((len(table.cells), 2), np.nan)
    for (axis, row), cell in np.ndenumerate(cells):
        angle = _ANGLE.fullmatch(cell)
        if angle and not (side := set((angle[1] + angle[5]).upper())) & set(("NS", "EW")[axis]):
            parts = [float((part or "0").replace(",", ".")) for part in angle.groups()[1:4]]
            degrees = parts[0] + parts[1] / 60 + parts[2] / 3600
            points[row, axis] = -degrees if side & set("-−SW") else degrees
        elif not is_missing(cell):
            raise table.error(row, f"{cell[:60]!r} is not a {AXES[0][axis][0]}", columns[axis])
    return points


def _with_parts(table: Table, column: int) -> np.ndarray:
    """A coordinate's cells, joined with the minutes, seconds and hemisphere that stand beside."""
    cells = table.labels(column, required=False)
    for other in range(column + 1, table.width):
        part, name = table.labels(other, required=False), keyword(table.key(other))
        if not (_FINER.fullmatch(name) or (any(part) and set(part) <= {*"NSEW", ""})):
            break
        cells = np.where(part == "", cells, cells + " " + part)
    return cells
