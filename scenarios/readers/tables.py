"""A table from a text file, a workbook, a Parquet file or a DataFrame, and where its header is."""

import re
import warnings
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from graphlms.network.errors import InputError
from graphlms.scenarios.readers import delimited
from graphlms.scenarios.readers.labels import (
    as_label,
    cell_label,
    counted,
    keyword,
    listed,
    plain_ids,
)
from graphlms.scenarios.readers.text import check_cells, check_file, read_utf8, reading

HEAD_ROWS = 60
WORKBOOKS = (".xlsx", ".xlsm")
PARQUET = (".parquet", ".pq")
UNSUPPORTED = (".xls", ".ods", ".json", ".pkl", ".pickle", ".h5", ".hdf5", ".nc", ".dot", ".zip")

_TOTAL = re.compile(r"(grand)?(totals?|sum|average|mean)")


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    cells: pd.DataFrame
    """Columns 0, 1, ..., indexed by line number. Text, unless the source has types of its own."""
    names: tuple[str, ...] | None = None
    """The header, once it is known."""
    separator: str | None = None
    comment: Sequence[str] = ()
    """A comment above the table, which may be its header."""
    blank_rows: int = 0
    """Skipped between the rows."""
    notes: list[str] = field(default_factory=list)

    @property
    def width(self) -> int:
        return self.cells.shape[1]

    @cached_property
    def head(self) -> list[list[str]]:
        """The first rows as labels, each up to its last cell that is not empty."""
        return self.rows(HEAD_ROWS)

    def rows(self, count: int) -> list[list[str]]:
        rows = self.cells.head(count).to_numpy(dtype=object)
        rows = np.where(pd.isna(rows), "", rows).tolist()
        return [_trimmed([cell_label(cell) for cell in row]) for row in rows]

    @cached_property
    def reach(self) -> int:
        """How many columns the data fills. Titles may fill fewer, or more."""
        lengths = [len(row) for row in self.head[len(self.head) // 2 :]]
        return sorted(lengths)[len(lengths) // 2] if lengths else 0

    def error(self, row: int, cause: str, column: int | None = None) -> InputError:
        return InputError(f"{self.place(row, column)}: {cause}")

    def line(self, row: int) -> str:
        return f"{'line' if self.separator else 'row'} {self.cells.index[row]}"

    def place(self, row: int, column: int | None = None) -> str:
        place = f"{self.name}, {self.line(row)}"
        if column is None:
            return place
        return f"{place}, column {repr(self.names[column]) if self.names else column + 1}"

    def find_header(self, fits: Callable[[list[str]], bool]) -> "Table | None":
        """The table below the first row that `fits`, preferring one that is as wide as the data."""
        if self.names is not None:
            return self if fits(list(self.names)) else None
        if rows := [row for row, cells in enumerate(self.head) if fits(cells)]:
            return self.with_header(min(rows, key=lambda row: len(self.head[row]) < self.reach))
        comment = _trimmed([cell_label(cell) for cell in self.comment])
        return self.named(comment) if len(comment) == self.reach and fits(comment) else None

    def with_header(self, row: int, shift: int = 0) -> "Table":
        """`shift` is 1 where the header has no cell above the row names, as R writes it."""
        return self.below_titles(row).from_row(1).named([""] * shift + self.head[row])

    def below_titles(self, rows: int) -> "Table":
        if rows:
            titles = listed(" ".join(row).strip() for row in self.head[:rows])
            self.notes.append(f"skipped {counted(rows, 'row')} above the table: {titles}")
        return self.from_row(rows)

    def from_row(self, row: int) -> "Table":
        return replace(self, cells=self.cells.iloc[row:])

    def named(self, names: Sequence[str] | None) -> "Table":
        """The final table, with this header or none, and without the empty columns on its right."""
        width = self.width
        while width > len(names or ()):
            filled = ~is_blank(self.cells[width - 1])
            if filled.any() and names:
                cause = f"more cells than the {len(names)} that the header names"
                raise self.error(int(filled.argmax()), cause)
            if filled.any():
                break
            width -= 1
        table = replace(
            self, cells=self.cells.iloc[:, :width], names=tuple(names) if names else None
        )
        last = table.cells.iat[-1, 0] if len(table.cells) > 1 else ""
        if _TOTAL.fullmatch(keyword(last)) and (table.cells == last).sum().sum() == 1:
            raise table.error(-1, f"{last!r} looks like a row of totals; delete it")
        return table

    def columns_like(self, keywords: Collection[str]) -> list[int]:
        """The columns that have one of these names, in the order of the names."""
        own = [keyword(name) for name in self.names or ()]
        return [column for word in keywords for column, name in enumerate(own) if name == word]

    def column_like(self, keywords: Collection[str]) -> int | None:
        found = self.columns_like(keywords)
        if found and len(self.columns_like([word := keyword((self.names or ())[found[0]])])) > 1:
            raise InputError(f"{self.name}: more than one column is named {word!r}")
        return found[0] if found else None

    def column(self, name: object, setting: str) -> int:
        """The column that a setting names."""
        names, wanted = self.names or (), as_label(name)
        for same in (str, str.casefold):
            if found := [column for column, own in enumerate(names) if same(own) == same(wanted)]:
                if len(found) > 1:
                    raise InputError(f"{self.name}: more than one column is named {wanted!r}")
                return found[0]
        known = f"the columns are {listed(names)}" if names else "the table has no header"
        raise InputError(f"{self.name}: {setting} = {wanted!r} names no column; {known}")

    def labels(self, column: int, required: bool = True) -> np.ndarray:
        """A column as labels, with "" for an empty cell."""
        codes, distinct = pd.factorize(self.cells[column])
        labels = np.array([*map(cell_label, distinct.tolist()), ""], dtype=object)[codes]
        if required and (empty := labels == "").any():
            raise self.error(int(empty.argmax()), "the label is empty", column)
        return labels

    def distinct_labels(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        """For each row the place of its label among the distinct labels, and those."""
        codes, spelled = pd.factorize(self.labels(column))
        merged, labels = pd.factorize(np.array(plain_ids(spelled), dtype=object))
        return merged[codes], labels


def is_blank(cells: pd.Series) -> np.ndarray:
    if cells.dtype != "str":
        return cells.isna().to_numpy()
    return (cells.isna() | (cells.str.strip() == "")).to_numpy()


def is_delimited(path: Path) -> bool:
    return path.suffix.lower() not in (*WORKBOOKS, *PARQUET, *UNSUPPORTED)


def read_table(path: Path, sheet: str | None = None, spaces: bool = True) -> Table:
    check_file(path)
    suffix = path.suffix.lower()
    if suffix in UNSUPPORTED:
        raise InputError(f"{path}: {suffix} files are not read; save it as CSV or .xlsx")
    if suffix in WORKBOOKS:
        return _read_workbook(path, sheet)
    if sheet is not None:
        raise InputError(f"{path}: sheet has no effect, for this is no workbook")
    if suffix in PARQUET:
        from pyarrow import parquet

        with reading(path, "Parquet"):
            size = parquet.read_metadata(path)
            check_cells(path, size.num_rows, size.num_columns)
            return from_frame(pd.read_parquet(path), str(path))
    return from_text(read_utf8(path), str(path), spaces)


def from_text(data: bytes, name: str, spaces: bool = True) -> Table:
    grid = delimited.split(data, name, spaces)
    return without_blank_rows(Table(name, grid.cells, None, grid.separator, grid.comment))


def from_frame(frame: pd.DataFrame, name: str) -> Table:
    """An index other than the plain row count becomes the first column."""
    if isinstance(frame.columns, pd.MultiIndex):
        raise InputError(f"{name}: the columns have several levels; keep one, with the labels")
    names = [as_label(column) for column in frame.columns]
    columns = [column for _, column in frame.items()]
    if any(frame.index.names) or not frame.index.equals(pd.RangeIndex(len(frame))):
        names[:0] = [as_label(level or "") for level in frame.index.names]
        columns[:0] = [
            pd.Series(frame.index.get_level_values(n)) for n in range(frame.index.nlevels)
        ]
    cells = pd.DataFrame({place: _typed(column).array for place, column in enumerate(columns)})
    cells.index += 1
    return Table(name, cells, tuple(names))


def _typed(column: pd.Series) -> pd.Series:
    """Numbers and dates stay as they are, and all else becomes text."""
    if column.dtype.kind in "biufMm" or column.dtype == "str":
        return column
    return column.astype(object).map(as_label, na_action="ignore").astype("str")


def _read_workbook(path: Path, sheet: str | None) -> Table:
    with (
        reading(path, "an Excel workbook"),
        warnings.catch_warnings(action="ignore"),
        pd.ExcelFile(path, engine="openpyxl") as book,
    ):
        widths = {
            name: book.parse(name, header=None, nrows=HEAD_ROWS).dropna(axis=1, how="all").shape[1]
            for name in book.sheet_names
        }
        filled = [name for name, width in widths.items() if width]
        if not filled:
            raise InputError(f"{path}: the workbook is empty")
        # A sheet of remarks has one column.
        likely = [sheet] if sheet else [name for name in filled if widths[name] > 1] or filled
        if len(likely) > 1 or likely[0] not in filled:
            raise InputError(f"{path}: set sheet to one of {listed(filled)}")
        cells = book.parse(likely[0], header=None, dtype=object, na_filter=False)
    cells = cells.fillna("").map(as_label).astype("str")
    cells = cells.loc[:, (cells != "").any().cummax()]  # the table need not start in column A
    cells.columns, cells.index = range(cells.shape[1]), cells.index + 1
    cells = cells[~cells[0].str.match(r"#+(\s|$)")]
    notes = [f"read the sheet {likely[0]!r}"] if len(filled) > 1 else []
    return without_blank_rows(Table(str(path), cells, notes=notes))


def without_blank_rows(table: Table) -> Table:
    blank = np.arange(len(table.cells))
    for column in range(table.width):
        if len(blank := blank[is_blank(table.cells[column].iloc[blank])]) == 0:
            return table
    kept = np.delete(np.arange(len(table.cells)), blank)
    if not len(kept):
        raise InputError(f"{table.name}: the file has no data")
    cells = table.cells.iloc[kept[0] : kept[-1] + 1]
    between = len(cells) - len(kept)
    return replace(table, cells=table.cells.iloc[kept] if between else cells, blank_rows=between)


def _trimmed(row: list[str]) -> list[str]:
    while row and not row[-1]:
        row.pop()
    return row
