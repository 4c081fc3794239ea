"""Which row of a recording, if any, is its header."""

import re
from dataclasses import replace

import pandas as pd

from graphlms.readers.labels import NODE_NAMES, is_numbering, keyword, listed, plain_ids
from graphlms.readers.questions import Question
from graphlms.readers.settings import ColumnSettings
from graphlms.readers.tables.numbers import is_missing, is_number
from graphlms.readers.tables.table import Table, row_labels
from graphlms.readers.tables.times import is_time

TIME_NAME = re.compile(r"(time|timestamp|date|datetime|datum|zeit|fecha)(utc|gmt|local|s|ms|sec)?")


def find_header(table: Table, settings: ColumnSettings) -> Table:
    """The rows of data, under their names if they have any."""
    if table.names is not None or (table.cells.dtypes != "str").any():
        return table
    if settings.header is False:
        return table.below_titles(_titles(table, settings)).named(None)
    keys = settings.named_columns
    given = {keyword(name) for name in keys if isinstance(name, str)}

    def names_time(row: list[str]) -> bool:
        words = (keyword(cell) for cell in row if not cell[:1].isdigit())
        named = any(word in given or TIME_NAME.fullmatch(word) for word in words)
        return named and len(row) > 1 and not any(map(is_time, row))

    found = table.find_header(names_time) or _by_first_row(table, settings)
    return _without_units(found, settings)


def transposed(table: Table, settings: ColumnSettings) -> Table:
    """A row a node becomes a column a node."""
    rows = table.from_row(0 if table.names else _titles(table, settings))
    cells = rows.cells.astype("str").to_numpy(dtype=object, na_value="").tolist()
    if table.names and not table.names[0].isdigit():
        cells.insert(0, list(table.names))
    if keyword(cells[0][0]) in ("", *NODE_NAMES):
        cells[0][0] = "time"
    flipped = pd.DataFrame([row for row in zip(*cells, strict=True) if any(row)], dtype="str")
    flipped.index += 1
    return replace(table, name=f"{table.name} (transposed)", cells=flipped, names=None, comment=())


def _words(row: list[str], settings: ColumnSettings) -> dict[int, str]:
    """The cells that are no reading and no time, by their column."""
    known = (is_number, is_missing, is_time, (settings.missing or ()).__contains__)
    return {at: cell for at, cell in enumerate(row) if not any(test(cell) for test in known)}


def _titles(table: Table, settings: ColumnSettings) -> int:
    """How many leading rows start with a word and are narrower than the data."""
    for count, row in enumerate(table.head):
        if len(row) >= table.reach or not _words([cell for cell in row if cell][:1], settings):
            return count
    return 0


def _by_first_row(table: Table, settings: ColumnSettings) -> Table:
    titles = _titles(table, settings)
    first, below = table.head[titles], table.head[titles + 1 :]
    if sum(map(is_time, first)) > 2 and not any(map(is_time, (below or [[]])[0][1:])):
        cause = f"{table.place(titles)}: the header holds times"
        raise Question(cause, {"each row is a node": {"layout": "transposed"}})
    words = _words(first, settings)
    # A long table repeats its first label, and a garbled reading stands among fractions.
    again = any(row[at : at + 1] == [cell] for at, cell in words.items() for row in below)
    fractions = sum(is_number(cell) and not cell.isdigit() for cell in first)
    readings = again or is_time(first[0]) or fractions >= len(words)
    timed = 0 in words and below and all(is_time(row[0]) or row[0].isdigit() for row in below)
    if settings.header or timed or (words and not readings):
        return table.with_header(titles)
    if titles and len(above := table.head[titles - 1]) == table.reach - 1 > 1 and all(above):
        return table.with_header(titles - 1, shift=1)
    if not titles and len(table.comment) == table.reach:
        table.notes.append(f"read the comment above as the header: {listed(table.comment)}")
        return table.named(row_labels(table.comment))
    if not words and _are_ids(table, titles):
        table.notes.append(f"read the first row as labels: {listed(first)}")
        return table.with_header(titles)
    return table.below_titles(titles).named(None)


def _are_ids(table: Table, row: int) -> bool:
    """Whether a row of numbers is a header: distinct whole numbers that are unlike the readings."""
    first = table.head[row][0 if table.head[row][0] else 1 :]
    ids = plain_ids(first)
    if not all(cell.isdecimal() or cell.isalpha() for cell in ids):  # NA is a name
        return False
    below = [cell for cells in table.head[row + 1 :] for cell in cells if is_number(cell)]
    fractional = 2 * sum(plain_ids([cell])[0].isdecimal() for cell in below) < len(below)
    if len(set(ids)) < len(ids):
        # A header with a repeated id is to be refused, not taken for readings.
        return ids == first and fractional and 2 * len(set(ids)) > len(ids)
    padded = any(re.match("0.", cell) for cell in ids)
    longer = min(map(len, ids)) > max(map(len, below), default=0)
    if ids != first:  # written as 101.0, 102.0
        if not fractional or len(ids) < 3:
            return False
    elif fractional or is_numbering(ids) or padded or longer:
        return True
    raise table.header_question(row, "readings")


def _without_units(table: Table, settings: ColumnSettings) -> Table:
    """Skip a row under the header that has units, such as K or °C, in place of numbers."""
    first = table.rows(1)[0] if table.names and len(table.cells) else []
    words = _words(first, settings)
    if any(is_number(cell) or is_time(cell) for cell in first):
        return table
    if len(words) > 1 or (words and not first[0]) or first[:2] == ["", "-"]:
        table.notes.append(f"skipped a row of units under the header: {listed(first)}")
        return table.from_row(1)
    return table
