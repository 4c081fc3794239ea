"""Which row of a recording is its header, and which columns hold times, nodes and readings."""

import re
from dataclasses import replace

import pandas as pd

from graphlms.network.errors import InputError
from graphlms.scenarios.readers.labels import cell_label, keyword, listed
from graphlms.scenarios.readers.nodes import NODE_NAMES
from graphlms.scenarios.readers.numbers import is_missing, is_number, is_text
from graphlms.scenarios.readers.tables import Table, is_blank
from graphlms.scenarios.readers.times import is_time
from graphlms.scenarios.recordings import TableSettings

VALUE_NAMES = ("value", "values", "reading", "measurement", "val", "signal")

_CLOCK_NAME = re.compile(
    r"(time|timestamp|date|datetime|datum|zeit|fecha)(utc|gmt|local|s|ms|sec)?"
)
# A node may be called by these, so they mean time only if no other column does.
_STEP_NAMES = ("timestep", "step", "iteration", "epoch", "sample", "seconds", "t", "index")
_CALENDAR = ("year", "month", "day", "hour", "minute", "second")


def find_header(table: Table, settings: TableSettings) -> Table:
    if table.names is not None:
        return table
    if settings.header is False:
        return table.below_titles(_titles(table)).named(None)
    given = {
        keyword(x) for x in (settings.time, settings.node, settings.value) if isinstance(x, str)
    }

    def names_time(row: list[str]) -> bool:
        named = any(word in given or _CLOCK_NAME.fullmatch(word) for word in map(keyword, row))
        return named and len(row) > 1 and not any(map(is_time, row))

    if (found := table.find_header(names_time)) is None:
        found = _first_row_as_header(table, settings)
    return _without_units(found, settings)


def _is_word(cell: str) -> bool:
    return not (is_number(cell) or is_missing(cell) or is_time(cell))


def _titles(table: Table) -> int:
    """How many leading rows start with a word and are narrower than the data."""
    for count, row in enumerate(table.head):
        filled = [cell for cell in row if cell]
        if len(row) >= table.reach or not _is_word(filled[0]):
            return count
    return 0


def _first_row_as_header(table: Table, settings: TableSettings) -> Table:
    titles = _titles(table)
    first, below = table.head[titles], table.head[titles + 1 :]
    if sum(map(is_time, first)) > 2:
        raise table.error(titles, 'the header holds times; set layout = "transposed"')
    # In a long table without a header, the first row's label comes again.
    words = [(place, cell) for place, cell in enumerate(first) if _is_word(cell)]
    again = any(row[place : place + 1] == [cell] for place, cell in words for row in below)
    dated = is_time(first[0])
    if settings.header or (words and not dated and not again and not _coded(first, settings)):
        return table.with_header(titles)
    if titles and len(above := table.head[titles - 1]) == table.reach - 1 > 1 and all(above):
        return table.with_header(titles - 1, shift=1)
    if len(table.comment) == table.reach and not titles and len(set(table.comment)) > 1:
        table.notes.append(
            f"read the comment above the table as its header: {listed(table.comment)}"
        )
        return table.named([cell_label(cell) for cell in table.comment])
    if _are_ids(first[1:] if not first[0] else first, below):
        table.notes.append(
            f"read the first row as labels: {listed(first)}; header = false undoes it"
        )
        return table.with_header(titles)
    return table.below_titles(titles).named(None)


def _coded(row: list[str], settings: TableSettings) -> bool:
    """Whether a row's only words are the user's spellings of a missed sample."""
    return set(filter(_is_word, row)) <= set(settings.missing or ())


def _are_ids(row: list[str], below: list[list[str]]) -> bool:
    """Distinct whole numbers; or nearly distinct, above fractions, to be refused as repeated."""
    if not all(cell.isdigit() or cell.isalpha() for cell in row):
        return False
    fractions = bool(below) and not any(cell.isdigit() for cell in below[0])
    return len(set(row)) == len(row) or (fractions and 2 * len(set(row)) > len(row))


def _without_units(table: Table, settings: TableSettings) -> Table:
    """Skip a row under the header that has words, such as K or °C, but no number and no time."""
    first = [cell for row in table.head[:1] for cell in row if not is_missing(cell)]
    if table.names and first and all(map(_is_word, first)) and not _coded(first, settings):
        if not any(character.isdigit() for character in first[0]):
            table.notes.append(f"skipped a row of units under the header: {listed(first)}")
            return table.from_row(1)
    return table


def transposed(table: Table) -> Table:
    """A row a node becomes a column a node."""
    rows = table.from_row(0 if table.names else _titles(table))
    cells = rows.cells.astype("str").to_numpy(dtype=object).tolist()
    if table.names and not table.names[0].isdigit():
        cells.insert(0, list(table.names))
    flipped = pd.DataFrame(cells, dtype="str").T.astype("str")
    flipped = flipped[flipped.fillna("").ne("").any(axis=1)]
    if keyword(flipped.fillna("").iat[0, 0]) in ("", *NODE_NAMES) and len(flipped) > 1:
        flipped.iat[0, 0] = "time"
    flipped.index += 1
    return Table(f"{table.name} (transposed)", flipped, notes=table.notes)


def time_column(table: Table, settings: TableSettings) -> tuple[Table, list[int]]:
    """The columns that tell the time. The first does so alone: dates and clock times are joined."""
    if settings.time is False:
        return table, []
    names = [keyword(name) for name in table.names or ()]
    unnamed = [0] if table.names and table.names[0] in ("", "#", "Unnamed: 0") else []
    if isinstance(settings.time, str):
        return table, list(dict.fromkeys([table.column(settings.time, "time"), *unnamed]))
    first = table.head[0]
    dated = [column for column, cell in enumerate(first) if is_time(cell)]
    named = [column for column, name in enumerate(names) if _CLOCK_NAME.fullmatch(name)]
    found = sorted({*dated, *named})
    calendar = table.columns_like(_CALENDAR)
    if len(found) == 2 and len(dated) == 2 and sum(len(first[c]) <= 12 for c in dated) == 2:
        day, clock = sorted(dated, key=lambda column: ":" in first[column])
        if ":" in first[clock] and ":" not in first[day]:
            text = table.cells[[day, clock]].astype("str")
            return _with_column(table, day, text[day] + " " + text[clock]), [day, clock, *unnamed]
    if not found and [names[column] for column in calendar[:2]] == ["year", "month"]:
        parts = table.cells[calendar].set_axis([names[column] for column in calendar], axis=1)
        parts = parts.apply(pd.to_numeric, errors="coerce")
        dates = pd.to_datetime(parts.assign(day=parts.get("day", 1)), errors="coerce")
        return _with_column(table, calendar[0], dates), [*calendar, *unnamed]
    found = found or table.columns_like(_STEP_NAMES)[:1] or calendar
    if len(found) > 1:
        choices = listed(table.names[c] if table.names else c + 1 for c in found)
        raise InputError(
            f"{table.name}: several columns could be the time; set time to one of {choices}"
        )
    if not found and unnamed and (is_text(table, 0) or is_blank(table.cells[0]).all()):
        unnamed = []
    if not found and not unnamed and settings.time:
        return table, [0]
    return table, list(dict.fromkeys(found + unnamed))


def _with_column(table: Table, column: int, cells: pd.Series) -> Table:
    changed = table.cells.copy(deep=False)
    changed[column] = cells
    return replace(table, cells=changed)


def long_columns(
    table: Table, settings: TableSettings, others: list[int], timed: bool
) -> tuple[int, int] | None:
    """The columns of the labels and of the readings if the table is long, and else None."""
    asked = settings.layout == "long" or settings.node is not None or settings.value is not None
    if settings.layout in ("wide", "transposed"):
        if asked:
            raise InputError(
                f'{table.name}: node and value have no effect with layout = "{settings.layout}"'
            )
        return None
    if settings.node is not None:
        nodes = [table.column(settings.node, "node")]
    else:
        nodes = [c for c in table.columns_like((*NODE_NAMES, "variable")) if c in others]
        # A column that numbers the rows is no column of nodes.
        nodes = [c for c in nodes if table.cells[c].duplicated().any()] or nodes[: int(asked)]
    if not nodes and len(others) == 2 and (asked or timed):
        nodes = [c for c in others if is_text(table, c) and table.cells[c].duplicated().any()]
        nodes = nodes if asked or not table.names or _repeats(table, others) else []
    if not nodes and asked and len(others) == 2:
        nodes = [c for c in others if c not in table.columns_like(VALUE_NAMES)]
    if not nodes:
        if asked:
            raise InputError(f"{table.name}: set node to the column that holds the nodes' labels")
        return None
    if settings.value is not None:
        return nodes[0], table.column(settings.value, "value")
    numeric = [c for c in others if c != nodes[0] and not is_text(table, c)]
    values = [c for c in table.columns_like(VALUE_NAMES) if c in numeric] or numeric
    if len(values) == 1:
        return nodes[0], values[0]
    if not asked and not _repeats(table, others):
        return None
    choices = listed((table.names or ())[c] for c in values if table.names) or "its columns"
    raise InputError(f"{table.name}: this is a long table; set value to one of {choices}")


def _repeats(table: Table, others: list[int]) -> bool:
    """Whether some time stands on more than one row."""
    times = table.cells.drop(columns=others)
    return not times.empty and bool(times.duplicated().any())
