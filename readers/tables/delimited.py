"""Delimited text as a grid of cells. `csv` splits it, and Arrow takes over where it is regular."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from graphlms.network.errors import InputError
from graphlms.readers.tables.table import Table, without_blank_rows
from graphlms.readers.text import MAX_BYTES, check_cells, reading

MAX_COLUMNS = 100_000
SAMPLE_LINES = 200
BLOCK_CELLS = 2**20
TUPLE = r'\([^()\n",]*,[^()\n"]*\)'

_COMMENT = re.compile(r" *([#%]+([ \t]|$)|//|```)")
_PLAIN_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?([eE][-+]?\d+)?")

csv.field_size_limit(MAX_BYTES)  # a cell may hold the outline of a whole road


def split(text: str, name: str, separator: str | None = None, spaces: bool = True) -> Table:
    """With `spaces`, blanks may separate the cells if nothing else does."""
    if declared := re.match(r'"?sep=([,;|\t])"?(?=\n)', text):  # Excel's convention
        text, separator = text[declared.end() :], separator or declared[1]
    if pairs := re.search(rf"(?m)^{TUPLE}[ \t,;]+{TUPLE}", text[:4096]):  # a grid's nodes
        text = re.sub(f'(?<!"){TUPLE}', r'"\g<0>"', text)
    lines = text.split("\n", SAMPLE_LINES)
    rest = lines.pop() if len(lines) > SAMPLE_LINES else ""
    filled = [line for line in lines if line.strip(" \t,;") and not _COMMENT.match(line)]
    if not filled and not rest.strip():
        raise InputError(f"{name}: the file has no data")
    filled = filled or [line for line in rest.split("\n") if not _COMMENT.match(line)][:50]
    with reading(name, "a table"):
        sample = [line for line in filled if not line.startswith(("#", "%"))] or filled
        plain = [re.sub(TUPLE, "a", line) for line in sample] if pairs else sample
        separator = separator or _separator(plain, spaces)
        width = _usual_width([*_reader(sample, separator)])[0]
        # Arrow knows no comments, runs of blanks, blanks before a quote, or quotes left open.
        if separator == " ":
            text, rest = text.replace("\t", " "), rest.replace("\t", " ")
        marks = ["#", "%", "`", "\n//", ' "', *["  ", "\n ", " \n"] * (separator == " ")]
        regular = rest and not rest.count('"') % 2 and not any(mark in rest for mark in marks)
        types = dict.fromkeys(range(width), pa.large_string())
        source = pa.BufferReader(text.encode())
        below = split_regular(source, SAMPLE_LINES + 1, separator, types) if regular else None
        every = lines if below is not None else text.split("\n")
        cells = pd.concat([*_blocks(every, name, separator, width), below]).astype("str")
    first = next((at for at, line in enumerate(lines) if line == filled[0]), 0)
    comment = next(_reader([lines[first - 1].lstrip("#%/ \t")], separator)) if first else []
    return without_blank_rows(Table(name, cells, None, separator, comment))


def split_regular(
    source: Any, line: int, separator: str, types: Mapping[int, Any], **conversion: Any
) -> pd.DataFrame | None:
    """The rows from this line on, or None if one of them does not fit `types`."""
    named = {str(column): kind for column, kind in types.items()}
    try:
        table = arrow_csv.read_csv(
            source,
            arrow_csv.ReadOptions(column_names=list(named), skip_rows=line - 1, block_size=2**23),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=named, **conversion),
        )
    except (pa.ArrowInvalid, OSError):
        return None
    uncopied = {pa.float64(): pd.ArrowDtype(pa.float64())}
    cells = table.to_pandas(types_mapper=uncopied.get)
    cells.columns, cells.index = list(types), cells.index + line
    return cells


def _reader(lines: Iterable[str], separator: str) -> Any:
    if separator == " ":
        lines = (re.sub(" #( .*)?$", "", line.replace("\t", " ")).strip() for line in lines)
    return csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The commonest row width and its count. Titles stand at the top, so later rows win a tie."""
    return Counter(map(len, reversed(rows))).most_common(1)[0]


def _separator(sample: list[str], spaces: bool) -> str:
    """The separator that splits most lines alike, the header too, and leaves the fewest others."""
    words = [line.split() for line in sample]
    if spaces and len({len(line) for line in words}) == 1 and len(words[0]) > 1:
        # Numbers between blanks: a comma in them is decimal, and a tab is one more blank.
        rows = words if any("\t" in line for line in sample) else words[1:]
        if rows and all(_PLAIN_NUMBER.fullmatch(word) for line in rows for word in line):
            return " "
    merits = {}
    for separator in filter("".join(sample).__contains__, "\t;|,"):
        rows = list(_reader(sample, separator))
        body, (width, alike) = rows[len(rows) // 2 :], _usual_width(rows)
        if 2 * sum(len(row) > 1 for row in body) >= len(body):
            text = "".join(c for c in body[-1] if not _PLAIN_NUMBER.fullmatch(c.strip()))
            merits[separator] = alike * (width > 1), -sum(map(text.count, "\t;|,"))
    if merits:
        return max(merits, key=merits.__getitem__)
    commas = sum("," in line for line in sample)
    return " " if spaces and sum(len(line) > 1 for line in words) > commas else ","


def _blocks(lines: list[str], name: str, separator: str, width: int) -> Iterator[pd.DataFrame]:
    """A block at a time, for Python's strings take ten times the room of Arrow's."""
    rows, count = _numbered_rows(lines, name, separator, width), 0
    while block := dict(islice(rows, BLOCK_CELLS // max(width, 1) + 1)):
        if (widest := max(map(len, block.values()))) > MAX_COLUMNS:
            raise InputError(f"{name}: {widest:,} columns are over the limit of {MAX_COLUMNS:,}")
        check_cells(name, count := count + len(block), widest)
        padded = [[*row, *[None] * (widest - len(row))] for row in block.values()]
        yield pd.DataFrame(padded, index=list(block), dtype=object).astype("str")


def _numbered_rows(
    lines: list[str], name: str, separator: str, width: int
) -> Iterator[tuple[int, list[str]]]:
    # Comments are emptied, so that the other lines keep their numbers.
    bare = ("" if _COMMENT.match(line) else line for line in lines)
    reader, line = _reader(chain(bare, [""]), separator), 1
    for row in reader:
        if row and reader.line_num > len(lines):
            raise InputError(f"{name}, line {line}: a quote is not closed")
        # "#text" is a comment if it does not fit the table, and else may be a label.
        if row and (len(row) == width or not lines[line - 1].startswith(("#", "%"))):
            yield line, row
        line = reader.line_num + 1
