"""Delimited text as a grid of text cells. Arrow splits it, once the separator is found."""

import csv
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from statistics import mode

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from graphlms.network.errors import InputError
from graphlms.scenarios.readers.text import check_cells, reading

MAX_COLUMNS = 100_000
SAMPLE_LINES = 200
BLOCK_BYTES = 2**23

_COMMENT = re.compile(rb"\n *(?:[#%]+(?:[ \t].*)?|//.*|```.*)(?=\n)")
_TRAILING_COMMENT = re.compile(rb" #(?: .*)?(?=\n)")
_PLAIN_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Grid:
    cells: pd.DataFrame
    """Indexed by line number. A cell that a short line lacks is NaN; an empty one is ""."""
    separator: str
    comment: list[str]
    """The fields of the comment line just above the table, where NumPy writes a header."""


def split(data: bytes, name: str, spaces: bool = True) -> Grid:
    """Split UTF-8 text. With `spaces`, blanks may separate the cells if nothing else does."""
    declared = re.match(rb'"?sep=([,;|\t])"?\n', data)  # Excel's convention
    data, comment = _without_comments(data[declared.end() - 1 :] if declared else data)
    with reading(name, "a table"):
        sample = _sample(data)
        if not sample:
            raise InputError(f"{name}: the file has no data")
        separator = declared[1].decode() if declared else _separator(sample, spaces)
        if separator == " ":
            data = _single_spaced(data)
            sample, comment = _sample(data), " ".join(comment.split())
        elif b'"' in data:
            data = re.sub(re.escape(separator).encode() + b' +"', separator.encode() + b'"', data)
            _check_quotes(data, name, separator)
        width = mode(len(_fields(line, separator)) for line in reversed(sample))
        cells = _cells(data, name, separator, width)
        return Grid(cells, separator, _fields(comment, separator))


def split_numbers(
    path: Path,
    sample: pd.DataFrame,
    separator: str,
    numeric: Collection[int],
    decimal: str,
    missing: list[str],
) -> pd.DataFrame | None:
    """All the rows of which `sample` is the start, with `numeric` columns as floats, or None.

    This takes a third of the time of `split` and a conversion, but fails on anything irregular.
    """
    line = int(sample.index[0])
    types = {str(c): pa.float64() if c in numeric else pa.large_string() for c in sample}
    try:
        table = arrow_csv.read_csv(
            path,
            arrow_csv.ReadOptions(
                column_names=list(types), skip_rows=line - 1, block_size=BLOCK_BYTES
            ),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types=types, null_values=missing, decimal_point=decimal
            ),
        )
    except (pa.ArrowInvalid, OSError):
        return None
    uncopied = {pa.float64(): pd.ArrowDtype(pa.float64())}
    cells = table.to_pandas(types_mapper=uncopied.get)
    cells.columns, cells.index = sample.columns, cells.index + line
    commented = cells[0].dtype == "str" and cells[0].str.match(" *[#%/`]").any()
    return None if commented else cells


def _fields(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _without_comments(data: bytes) -> tuple[bytes, str]:
    """Comment lines are emptied, not removed, so that the others keep their numbers."""
    if not any(mark in data for mark in (b"#", b"%", b"`")) and b"//" not in data[:BLOCK_BYTES]:
        return data, ""
    bare = _COMMENT.sub(b"\n", b"\n" + data + b"\n")[1:-1]
    skipped = bare[: re.match(rb"\s*", bare).end()].count(b"\n")  # type: ignore[union-attr]
    above = data.split(b"\n", skipped)[skipped - 1] if skipped else b""
    return bare, above.decode().lstrip("#%/ \t")


def _sample(data: bytes) -> list[str]:
    lines = data[:BLOCK_BYTES].decode(errors="ignore").lstrip().split("\n", SAMPLE_LINES)
    rows = [line for line in lines[:SAMPLE_LINES] if line.strip(" \t,;")]
    return [line for line in rows if not line.startswith(("#", "%"))] or rows


def _separator(sample: list[str], spaces: bool) -> str:
    """The one that splits most lines. Titles stand at the top, so the later lines decide."""
    body = sample[len(sample) // 2 :]
    words = [line.split() for line in sample]
    if spaces and len({len(line) for line in words}) == 1 and len(words[0]) > 1:
        # Numbers between blanks: a comma in them is decimal, and a tab is one more blank.
        rows = words if any("\t" in line for line in sample) else words[1:]
        if rows and all(_PLAIN_NUMBER.fullmatch(word) for line in rows for word in line):
            return " "
    # The comma loses a tie, for it may be a decimal mark.
    splits = {
        separator: sum(len(_fields(line.strip(" "), separator)) > 1 for line in body)
        for separator in "\t;|,"
    }
    best = max(splits, key=splits.__getitem__)
    if 2 * splits[best] >= len(body):
        return best
    commas = sum("," in line for line in sample)
    return " " if spaces and sum(len(line) > 1 for line in words) > commas else ","


def _single_spaced(data: bytes) -> bytes:
    data = b"\n" + data.replace(b"\t", b" ") + b"\n"
    data = re.sub(rb"  +", b" ", data).replace(b"\n ", b"\n").replace(b" \n", b"\n")
    return _TRAILING_COMMENT.sub(b"", data)[1:]


def _check_quotes(data: bytes, name: str, separator: str) -> None:
    """A quote that is never closed would swallow the lines after it."""
    if data.count(b'"') % 2:
        rows, line = csv.reader(data.decode().split("\n"), delimiter=separator, strict=True), 0
        try:
            for _ in rows:
                line = rows.line_num
        except csv.Error:
            raise InputError(f"{name}, line {line + 1}: a quote is not closed") from None


def _cells(data: bytes, name: str, separator: str, width: int) -> pd.DataFrame:
    uneven: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        uneven[row.number] = row.text
        return "skip"

    _check_columns(name, width)
    names = [str(column) for column in range(width)]
    cells = arrow_csv.read_csv(
        pa.BufferReader(data if data.endswith(b"\n") else data + b"\n"),
        # Arrow numbers the rows only when it reads with one thread.
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=BLOCK_BYTES),
        arrow_csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=b'"' in data,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
        ),
    ).to_pandas()
    cells.columns = range(width)
    cells.index = pd.RangeIndex(1, len(cells) + len(uneven) + 1).difference(list(uneven))
    # "#text" is a comment if it does not fit the table, and else may be a label.
    rows = {
        line: _fields(text, separator)
        for line, text in uneven.items()
        if text.strip() and not text.startswith(("#", "%"))
    }
    if not rows:
        return cells
    widest = max(width, *map(len, rows.values()))
    _check_columns(name, widest)
    check_cells(name, len(cells) + len(rows), widest)
    padded = [[*row, *[None] * (widest - len(row))] for row in rows.values()]
    others = pd.DataFrame(padded, index=list(rows), dtype="str")
    return pd.concat([cells, others]).astype("str").sort_index()


def _check_columns(name: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{name}: {columns:,} columns are over the limit of {MAX_COLUMNS:,}")
