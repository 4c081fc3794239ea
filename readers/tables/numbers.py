"""Cells as numbers, whichever way a locale writes them."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphlms.readers.questions import Answers, Question
from graphlms.readers.tables.table import Table

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "-nan", "<na>", "null", "none", "missing"}
    | {"-", "--", "–", "—", ".", "?", "#n/a", "#div/0!", "#value!", "#num!", "#ref!"}
)

FLAGS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
WITH_UNIT = re.compile(
    r"\s*([-+−]?[0-9.,]*[0-9](?:[eE][-+]?[0-9]+)?)\s*((?:[^\W\d_]|[°%‰€$£])\S{0,11})\s*"
)

_NUMBER = r"[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf|infinity)"
_ANY_NUMBER = re.compile(r"[-+−]?(?:(?:\d[\d.,'\s]*|[.,]\d+)(?:e[-+]?\d+)?|inf|infinity)", re.I)
_DATE_LIKE = re.compile(r"\d+\.\d+\.(\d{4}|\d\d)\b")
_EITHER_MARK = r"\s*[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}\s*"
_SURE_POINT = r"\s*[-+−]?(0|[0-9]{4,})\.[0-9]{3,}\s*"  # and no clock, date or label


def is_number(cell: str) -> bool:
    return bool(_ANY_NUMBER.fullmatch(cell)) and not _DATE_LIKE.match(cell)


def is_missing(cell: str) -> bool:
    return cell.casefold() in MISSING


def is_text(table: Table, column: int, missing: Collection[str | float] = ()) -> bool:
    """Whether a column holds words and not one number, as remarks and names do."""
    cells = table.cells[column]
    if cells.dtype != "str" or cells.empty or is_number(str(cells.iat[0]).strip()):
        return False
    words = set(cells.dropna().str.strip().str.lower().unique()) - set(missing_words(missing))
    return bool(words) and not any(map(is_number, words))


def words_in(table: Table, column: int) -> set[str]:
    """The distinct cells of a column, in lower case and without those that are missing."""
    cells = table.cells[column].dropna().unique()
    return {str(cell).strip().lower() for cell in cells} - MISSING


def is_flag(table: Table, column: int) -> bool:
    """Whether a column holds true and false, or yes and no."""
    if table.cells[column].dtype.kind == "b":
        return True
    return is_text(table, column) and set() < words_in(table, column) <= FLAGS.keys()


def with_flags(table: Table, columns: Sequence[int]) -> Table:
    """The table with 1 and 0 in those of the columns that hold true and false."""
    cells = table.cells.copy(deep=False)
    for column in columns:
        if cells[column].dtype == "str" and is_flag(table, column):
            cells[column] = cells[column].str.strip().str.lower().replace(FLAGS)
    return replace(table, cells=cells)


def unit_answer(cell: str) -> Answers:
    """The way out for a cell such as "2 ms"."""
    found = None if is_number(cell) else WITH_UNIT.fullmatch(cell)
    return {f"{found[2]!r} is a unit": {"cell_units": [found[2]]}} if found else {}


def read_numbers(
    table: Table,
    columns: Sequence[int],
    decimal: str | None = None,
    missing: Collection[str | float] = (),
    advise: bool = False,
) -> np.ndarray:
    """Rows × columns, with NaN for what is missing. Anything else that is no number is refused.

    With `advise`, the refusal offers the key `missing`.
    """
    words = missing_words(missing)
    usual = pa.array(words, pa.large_string())
    values = np.empty((len(table.cells), len(columns)), order="F")
    # Semicolons suggest a locale in which even 1.234 needs a second look.
    if decimal is None and table.separator == ";":
        decimal = decimal_mark(table, columns)
    for place, column in enumerate(columns):
        cells = table.cells[column]
        if cells.dtype.kind in "Mm":
            raise table.error(0, "a date or a time where a number should be", column)
        if isinstance(cells.dtype, pd.ArrowDtype):
            values[:, place] = cells.array.__arrow_array__().to_numpy()
        elif cells.dtype != "str":
            values[:, place] = cells.to_numpy(np.float64, na_value=np.nan)
        elif (plain := _plain(cells, decimal or ".", usual)) is not None:
            values[:, place] = plain
        else:
            decimal = decimal or decimal_mark(table, columns)
            values[:, place] = _spelled(table, column, decimal, words, advise)
    for code in missing:
        with suppress(ValueError):
            number = float(str(code).replace(",", "."))
            with np.errstate(over="ignore"):  # arrays are often saved in single precision
                values[(values == number) | (values == np.float32(number))] = np.nan
    return values


def missing_words(further: Collection[str | float]) -> list[str]:
    """The spellings of a missed sample: in lower case, and as they are most often written."""
    given = [*map(str, further), "NA", "N/A", "#N/A", "NULL", "None"]
    return [*MISSING, *given, *(word.strip().lower() for word in given)]


def _plain(cells: pd.Series, decimal: str, missing: pa.Array) -> np.ndarray | None:
    """The quick way, for a column that needs no tidying."""
    text = pa.array(cells)
    if pc.any(absent := pc.is_in(text, missing)).as_py():
        text = pc.if_else(absent, None, text)
    if decimal == ",":
        text = pc.replace_substring(pc.replace_substring(text, ".", "?"), ",", ".")
    try:
        return pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def _spelled(
    table: Table, column: int, decimal: str, missing: Collection[str], advise: bool
) -> np.ndarray:
    text = table.cells[column].str.strip().str.lower()
    text = text.mask(text.isin(missing)).replace({"−": "-", "[\xa0\u202f]": " "}, regex=True)
    group = "[, ']" if decimal == "." else "[. ']"
    grouped = text.str.fullmatch(rf"[-+]?[1-9]\d?\d?(?:{group}\d{{3}})+(?:\{decimal}\d*)?")
    if decimal == "," and table.separator is None:
        grouped &= text.str.contains(",")  # in a workbook, 1.234 is a true number
    text = text.mask(grouped, text.str.replace(group, "", regex=True))
    if decimal == ",":
        text = text.str.replace(".", "?").str.replace(",", ".")
    text = text.str.replace(r"([0-9.])d([-+][0-9])", r"\1e\2", regex=True)  # as Fortran writes
    wrong = (text.notna() & ~text.str.fullmatch(_NUMBER)).to_numpy()
    if wrong.any():
        cell = table.cells[column].iloc[row := int(wrong.argmax())].strip()
        mark = f" with the decimal mark {decimal!r}" if is_number(cell) and cell.isascii() else ""
        answers: Answers = (
            {"it marks a missed sample": {"missing": [cell]}}
            if advise and text[wrong].nunique() <= 5
            else {}
        )
        answers = unit_answer(cell) or answers
        cause = f"{table.place(row, column)}: {cell[:60]!r} is not a number{mark}"
        answers |= table.skipping(row) if wrong.sum() <= 3 and not unit_answer(cell) else {}
        raise Question(cause, {} if mark else answers)
    return pc.cast(pa.array(text), pa.float64()).to_numpy(zero_copy_only=False)


def decimal_mark(table: Table, columns: Sequence[int]) -> str:
    """One mark for the whole table, from the first number that can be read in one way only."""
    doubtful, whole_numbers = None, False
    for column, cells in table.cells[list(columns)].select_dtypes("str").items():
        either = cells.str.fullmatch(_EITHER_MARK).to_numpy()
        for cell in cells[cells.str.contains("[0-9][.,]|[.,][0-9]") & ~either]:
            if is_number(cell.strip()):
                *before, mark = re.findall("[.,]", cell)
                return ".,".replace(mark, "") if mark in before else mark
        if doubtful is None and either.any():
            doubtful = int(either.argmax()), column
        whole_numbers |= cells.str.fullmatch(r"\s*-?[1-9][0-9]{1,2}\s*").any()
    if doubtful is None:
        return "."
    row, column = doubtful
    cell = table.cells[column].iloc[row].strip()
    mark = "," if "," in cell else "."
    if table.separator != ";" and mark == ".":
        return mark
    texts = table.cells.select_dtypes("str")
    shown = (of.str.fullmatch(_SURE_POINT).any() for _, of in texts.items())
    if table.separator == ";" and (mark == "," or (not whole_numbers and any(shown))):
        table.notes.append(f"read {mark!r} as the decimal mark, as in {cell}; decimal overrides it")
        return mark
    answers = {"it is a decimal mark": {"decimal": mark}}
    answers["it marks thousands"] = {"decimal": ".,".replace(mark, "")}
    cause = f"{table.place(row, column)}: {cell!r} has a decimal or a thousands mark"
    raise Question(cause, answers)
