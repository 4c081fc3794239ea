"""A table of cells, which knows where each stands in its source and what its columns are called."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from unicodedata import normalize

import numpy as np
import pandas as pd

from graphlms.network.errors import InputError
from graphlms.readers.labels import QUOTED_NUMBER, cell_label, counted, keyword, listed, plain_ids
from graphlms.readers.questions import Answers, Question, doubt
from graphlms.readers.settings import Column, FileSettings

HEAD_ROWS = 60

_TOTAL = re.compile(r"(grand)?(totals?|sum|average|mean)")
_SHEET_ERROR = re.compile(r"#(N/A|(REF|VALUE|NUM|NULL|DIV/0)!|NAME\?)")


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
    """The number of blank rows that were skipped between the others."""
    notes: list[str] = field(default_factory=list)
    settings: FileSettings = field(default_factory=FileSettings)
    units: dict[int, str] = field(default_factory=dict)
    """The unit that stood behind the numbers of each column, where one did."""

    @property
    def width(self) -> int:
        return self.cells.shape[1]

    @cached_property
    def filled_width(self) -> int:
        """The width without the empty columns on the right."""
        filled = (c for c in reversed(range(self.width)) if not is_blank(self.cells[c]).all())
        return next(filled, -1) + 1

    @cached_property
    def head(self) -> list[list[str]]:
        """The first rows as labels."""
        return self.rows(HEAD_ROWS)

    def rows(self, count: int) -> list[list[str]]:
        rows = self.cells.head(count).to_numpy(dtype=object)
        return [row_labels(row) for row in np.where(pd.isna(rows), "", rows).tolist()]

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
        return place if column is None else f"{place}, column {self.title(column)}"

    def key(self, column: int) -> Column:
        """What a scenario calls this column."""
        return self.names[column] if self.names and self.names[column] else column + 1

    def title(self, column: int) -> str:
        return repr(self.key(column))

    def which(self, setting: str, columns: Sequence[int], cause: str) -> Question:
        answers = {f"it is {self.title(c)}": {setting: self.key(c)} for c in columns[:8]}
        return Question(f"{self.name}: {cause}", answers)

    def skipping(self, rows: int | np.ndarray, case: str = "such a line is no data") -> Answers:
        """An answer that skips rows by number, or one row by its first word if that is unique."""
        skip = np.atleast_1d(self.cells.index[rows]).tolist()
        if np.ndim(rows) == 0 and 0 in self.cells:
            first = self.cells[0].astype("str").fillna("").str.strip()
            word = first.iat[rows]
            alike = len(self.cells[first == word].drop_duplicates()) == 1
            skip = [word] if word[:1].isalpha() and alike and word != self.key(0) else skip
        return {case: {"skip": skip}}

    def header_question(self, row: int, data: str) -> Question:
        answers = {"it is a header": {"header": True}, f"it is {data}": {"header": False}}
        cause = f"{listed(self.head[row])} may be a header or {data}"
        return Question(f"{self.place(row)}: {cause}", answers)

    def check_rows(self) -> None:
        if self.cells.empty:
            raise InputError(f"{self.name}: the table has no rows of data")

    def check_complete(self) -> None:
        """A short line was cut off, or lost a cell and has the others in the wrong columns."""
        last = self.cells[self.width - 1]
        if self.separator and last.dtype == "str" and (short := last.isna().to_numpy()).any():
            cells = self.cells.iloc[row := int(short.argmax())].dropna()
            size = f"{counted(len(cells), 'cell')}, where {self.width} are expected"
            line = self.separator.join(map(str, cells))[:60]
            raise Question(f"{self.place(row)}: {size}: {line!r}", self.skipping(row))

    def find_header(self, fits: Callable[[list[str]], bool]) -> "Table | None":
        """The table below the first row that `fits`, preferring one that is as wide as the data."""
        if self.names is not None:
            return self if fits(list(self.names)) else None
        if self.settings.header is False:
            return None
        if rows := [row for row, cells in enumerate(self.head) if fits(cells)]:
            return self.with_header(min(rows, key=lambda row: len(self.head[row]) < self.reach))
        comment = row_labels(self.comment)
        return self.named(comment) if len(comment) == self.reach and fits(comment) else None

    def header_with(self, keys: Iterable[object]) -> "Table | None":
        """The table below the row that has all the names among these keys."""
        names = {keyword(key) for key in keys if isinstance(key, str)}
        return self.find_header(lambda row: bool(names) and names <= set(map(keyword, row)))

    def by_first_row(self, is_header: Callable[["Table"], bool]) -> "Table":
        """The table below its first row if that is a header, by the settings or else by a guess."""
        if self.names is not None:
            return self
        if (header := self.settings.header) is None and (header := is_header(self)):
            self.notes.append(f"read the first row as a header: {listed(self.head[0])}")
        return self.with_header(0) if header else self.named(None)

    def with_header(self, row: int, shift: int = 0) -> "Table":
        """`shift` is 1 where the header has no cell above the row names, as R writes it."""
        return self.below_titles(row).from_row(1).named([""] * shift + self.head[row])

    def below_titles(self, rows: int) -> "Table":
        if rows:
            titles = listed(" ".join(row).strip() for row in self.head[:rows])
            self.notes.append(f"skipped {counted(rows, 'row')} above the table: {titles}")
        return self.from_row(rows)

    def from_row(self, row: int) -> "Table":
        return self.only(slice(row, None))

    def only(self, rows: slice | np.ndarray) -> "Table":
        return replace(self, cells=self.cells.iloc[rows])

    def named(self, names: Sequence[str] | None) -> "Table":
        """The final table, with this header or none, and without the empty columns on its right."""
        if names and self.filled_width > len(names):
            rows = np.flatnonzero(~is_blank(self.cells[self.filled_width - 1]))
            cause = f"{self.place(rows[0])}: more cells than the {len(names)} that the header names"
            raise Question(cause, self.skipping(rows[0]) if len(rows) == 1 else {})
        cells = self.cells.iloc[:, : len(names) if names else self.filled_width]
        if names and len(names) > 1 and not all(map(str.isdecimal, filter(None, names))):
            cells = _without_rows(cells, names)  # files joined end to end repeat the header
        table = replace(self, cells=cells, names=tuple(names) if names else None)
        last = cells.iat[-1, 0] if len(cells) > 1 else ""
        if _TOTAL.fullmatch(keyword(last)) and (cells == last).sum().sum() == 1:
            cause = f"{table.place(-1)}: {last!r} looks like a row of totals"
            doubt(self.settings, ["last row"], cause, table.skipping(-1))
        return table

    def columns_like(self, keywords: Collection[str]) -> list[int]:
        """The columns that have one of these names, in the order of the names."""
        own = [keyword(name) for name in self.names or ()]
        return [column for word in keywords for column, name in enumerate(own) if name == word]

    def column_like(self, keywords: Collection[str]) -> int | None:
        found = self.columns_like(keywords)
        if found and len(self.columns_like([word := keyword(self.key(found[0]))])) > 1:
            raise InputError(f"{self.name}: more than one column is named {word!r}")
        return found[0] if found else None

    def columns(self, keys: Collection[Column], setting: str | None = None) -> list[int]:
        """The columns with these names, or else numbers. Those of a `setting` must all exist."""
        names, found = self.names or (), []
        for key in keys:
            wanted = cell_label(key)
            same = [column for column, name in enumerate(names) if name == wanted]
            same = same or [c for c, name in enumerate(names) if name.lower() == wanted.lower()]
            if not same and isinstance(key, int) and 1 <= key <= self.width:
                same = [key - 1]
            if not same and setting:
                known = f"the columns are {listed(names)}, or" if names else "they are numbered"
                cause = f"{setting} = {key!r} names no column; {known} 1 to {self.width}"
                raise InputError(f"{self.name}: {cause}")
            found += same
        return list(dict.fromkeys(found))

    def unused(self, taken: Collection[int | None] = ()) -> list[int]:
        """The columns that are not taken, not ignored and not empty."""
        gone = {*taken, *self.columns(self.settings.ignore or (), "ignore")}
        return [column for column in self._filled if column not in gone]

    @cached_property
    def _filled(self) -> list[int]:
        first = [*(self.rows(1) or [[]])[0], *[""] * self.width]
        return [c for c in range(self.width) if first[c] or not is_blank(self.cells[c]).all()]

    def column(self, key: Column, setting: str) -> int:
        """The one column that a setting names."""
        if len(found := self.columns([key], setting)) > 1:
            cause = f"{self.name}: several columns are named {key!r}"
            raise InputError(f"{cause}; {setting} takes {' or '.join(str(c + 1) for c in found)}")
        return found[0]

    def labels(self, column: int, required: bool = True) -> np.ndarray:
        """A column as labels, with "" for an empty cell."""
        codes, cells = pd.factorize(self.cells[column])
        labels = np.array([*map(cell_label, cells.tolist()), ""], dtype=object)
        if required and (empty := (labels == "")[codes]).any():
            raise self.error(int(empty.argmax()), "the label is empty", column)
        return labels[codes]

    def distinct_labels(
        self, columns: Sequence[int], required: bool = True
    ) -> tuple[np.ndarray, list[str]]:
        """Each cell's index among the distinct labels (columns × rows), and those labels.

        A cell after the first column may be empty, and has the place −1.
        """
        cells = np.concatenate([self.labels(c, required and c == columns[0]) for c in columns])
        cells[cells == ""] = None
        codes, spelled = pd.factorize(cells)
        labels, usual = plain_ids(spelled), dict[str, str]()

        def place(at: int) -> tuple[int, int]:
            column, row = divmod(int((codes == at).argmax()), len(self.cells))
            return row, columns[column]

        for at in np.argsort(-np.bincount(codes[codes >= 0]), stable=True).tolist():
            if _SHEET_ERROR.fullmatch(label := labels[at]):
                cause = f"{self.place(*place(at))}: {label} is an error, not a label"
                raise Question(cause, self.skipping(place(at)[0]))
            if QUOTED_NUMBER.fullmatch(label):
                cause = f"{self.place(*place(at))}: {label!r} is a number with a stray quote mark"
                doubt(self.settings, ["labels"], cause, {})
            twin = usual.setdefault(normalize("NFKC", label).casefold(), label)
            if self.settings.fold_case:
                labels[at] = twin
            elif twin != label and self.settings.fold_case is None:
                cause = (
                    f"{self.place(*place(at))}: {label!r} and {twin!r} differ only in case or width"
                )
                doubt(
                    self.settings,
                    ["case"],
                    cause,
                    {"they are one node or class": {"fold_case": True}},
                )
        merged, distinct = pd.factorize(np.array(labels, dtype=object))
        return np.append(merged, -1)[codes].reshape(len(columns), -1), distinct.tolist()


def _without_rows(cells: pd.DataFrame, row: Sequence[str]) -> pd.DataFrame:
    """The cells without the rows that hold exactly these labels. One column rules most rows out."""
    same = np.arange(len(cells))
    for column, label in zip(cells, row, strict=False):
        part = cells[column].iloc[same]
        found = part.astype("str").str.strip(" \ufeff").eq(label) if label else is_blank(part)
        if not len(same := same[found]):
            return cells
    return cells.drop(cells.index[same])


def is_blank(cells: pd.Series) -> np.ndarray:
    if cells.dtype != "str":
        return cells.isna().to_numpy()
    return (cells.isna() | (cells.str.strip() == "")).to_numpy()


def without_blank_rows(table: Table) -> Table:
    if (cells := _without_rows(table.cells, [""] * table.width)).empty:
        raise InputError(f"{table.name}: the file has no data")
    between = int(cells.index[-1] - cells.index[0]) + 1 - len(cells)
    return replace(table, cells=cells, blank_rows=between)


def row_labels(cells: Iterable[object]) -> list[str]:
    """A row's cells as labels, up to the last that is not empty."""
    row = [cell_label(cell) for cell in cells]
    while row and not row[-1]:
        row.pop()
    return row
