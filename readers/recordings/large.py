"""The quick way through a large, wide, regular recording: its first lines tell how to parse it."""

from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pyarrow as pa

from graphlms.network.errors import InputError
from graphlms.readers.recordings import columns
from graphlms.readers.settings import TableSettings
from graphlms.readers.tables import delimited, headers, numbers
from graphlms.readers.tables.files import is_delimited
from graphlms.readers.tables.table import Table, without_blank_rows
from graphlms.readers.text import PACKED, check_file, decoded, reading

LARGE_BYTES = 2**22


def read_large(path: Path, settings: TableSettings) -> Table | None:
    """The table with its fractions as floats; None leaves the file to the general reader."""
    check_file(path)
    special = settings.sheet or settings.key or settings.skip or settings.node or settings.value
    special = special or settings.cell_units
    plain = is_delimited(path) and path.suffix.lower() not in PACKED and not special
    if plain and settings.layout in (None, "wide") and path.stat().st_size > LARGE_BYTES:
        with suppress(InputError):
            return _read(path, settings)
    return None


def _read(path: Path, settings: TableSettings) -> Table | None:
    with reading(path, "text"), path.open("rb") as file:
        text = decoded(b"".join(islice(file, delimited.SAMPLE_LINES)), path)
    start = replace(delimited.split(text, str(path), settings.separator), settings=settings)
    sample = headers.find_header(start, settings)
    if sample.cells.empty or start.separator is None:
        return None
    timing = columns.time_columns(sample, settings)
    others = [column for column in range(sample.width) if column not in timing]
    # A long table's labels may look like numbers, and its first lines may all be of one node.
    if len(others) <= 2 or sample.columns_like(columns.LONG_NAMES):
        return None
    missing = settings.missing or ()
    numeric = [column for column in others if not numbers.is_text(sample, column, missing)]
    cells = delimited.split_regular(
        path,
        int(sample.cells.index[0]),
        start.separator,
        {c: pa.float64() if c in numeric else pa.large_string() for c in range(start.width)},
        null_values=numbers.missing_words(missing),
        decimal_point=settings.decimal or numbers.decimal_mark(sample, numeric),
    )
    if cells is None or (cells[0].dtype == "str" and cells[0].str.match(" *[#%/`]").any()):
        return None
    table = without_blank_rows(replace(sample, cells=cells))
    # Without a time, a blank row and a row of missed samples would now look alike.
    return table.named(sample.names) if timing or len(table.cells) == len(cells) else None
