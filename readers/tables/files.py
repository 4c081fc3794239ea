"""Any source as a `Table`: delimited text, a workbook, Parquet, an array or a DataFrame."""

import re
import warnings
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from graphlms.network.errors import InputError
from graphlms.readers.labels import as_label, listed
from graphlms.readers.questions import Question
from graphlms.readers.settings import FileSettings
from graphlms.readers.tables import arrays, delimited
from graphlms.readers.tables.cells import without_quotes, without_units
from graphlms.readers.tables.table import HEAD_ROWS, Table, without_blank_rows
from graphlms.readers.text import check_cells, check_file, read_text, reading

WORKBOOKS = (".xlsx", ".xlsm")
PARQUET = (".parquet", ".pq")
UNSUPPORTED = (
    *(".xls", ".ods", ".json", ".pkl", ".pickle", ".h5", ".hdf5", ".nc", ".dot", ".zip"),
    *(".pt", ".pth", ".rds", ".rdata", ".feather", ".sav", ".dta", ".kmz", ".shp"),
)

_TRACKS = "save a CSV file of time, node, latitude and longitude, as GPSBabel can"
# How each begins, and what to do about it.
_UNREAD = {
    "DOT": (r"\s*(strict )?(di)?graph .*\{", "save it as GraphML"),
    "MATPOWER": (
        r"(?s).*\b(function mpc\b|mpc\.(bus|branch|version)\s*=)",
        "save mpc.branch as CSV, and set ends = [1, 2]",
    ),
    "DIMACS": (
        r"(c\b.*\n)*p [a-z]+ \d+ \d+",
        "keep its lines of edges, without their first letter",
    ),
    "ARFF": (r"(?i)(%.*\n|\n)*@relation", "load it with scipy.io.arff, and save it as CSV"),
    "SUMO": (r"(?s)\s*<.*<fcd-export", "convert it with SUMO's xml2csv.py, or to ns-2's format"),
    "GPX": (r"(?s)\s*(<.*)?<gpx", _TRACKS),
    "KML": (r"(?s)\s*(<.*)?<kml", _TRACKS),
    "NMEA": (r"\s*\$G[A-Z]{4},", _TRACKS),
    "XML": (r"\s*<\?xml", "save its table as CSV"),
    "JSON": (r'\s*(\[\s*)?\{\s*"', "load it with pandas.read_json, and save it as CSV"),
}


def is_delimited(path: Path) -> bool:
    return path.suffix.lower() not in (*WORKBOOKS, *PARQUET, *UNSUPPORTED, *arrays.ARRAY_FILES)


def check_idle(name: object, settings: FileSettings, *keys: str) -> None:
    if given := [key for key in keys if getattr(settings, key) is not None]:
        raise InputError(f"{name}: {', '.join(given)} has no effect on a source of this format")


def read_table(path: Path, settings: FileSettings, spaces: bool = True) -> Table:
    """The cells, with the header still among them unless the format keeps it apart."""
    check_file(path)
    suffix, name = path.suffix.lower(), str(path)
    if suffix in UNSUPPORTED:
        raise InputError(f"{path}: {suffix} files are not read as tables; save it as CSV or .xlsx")
    takes = {"sheet": WORKBOOKS, "key": arrays.ARRAY_FILES}
    check_idle(path, settings, *(key for key in takes if suffix not in takes[key]))
    if is_delimited(path):
        text = read_text(path)
        for form, (start, advice) in _UNREAD.items():
            if re.match(start, text[:4096]):
                raise InputError(f"{path}: {form} files are not read as tables; {advice}")
        return tidied(delimited.split(text, name, settings.separator, spaces), settings)
    check_idle(path, settings, "separator")
    if suffix in WORKBOOKS:
        table = _read_workbook(path, settings.sheet)
    elif suffix in arrays.ARRAY_FILES:
        table = arrays.as_table(arrays.read_arrays(path), name, settings)
    else:
        from pyarrow import parquet

        with reading(path, "Parquet"):
            size = parquet.read_metadata(path)
            check_cells(path, size.num_rows, size.num_columns)
            # As floats, whole numbers beside an empty cell would lose their last digits.
            frame = parquet.read_table(path).to_pandas(integer_object_nulls=True)
        table = from_frame(frame, name, FileSettings())
    return tidied(table, settings)


def from_frame(frame: pd.DataFrame, name: str, settings: FileSettings) -> Table:
    """An index other than the plain row count becomes the first column."""
    if isinstance(frame.columns, pd.MultiIndex):
        raise InputError(f"{name}: the columns have several levels; keep one, with the labels")
    names = [as_label(column) for column in frame.columns]
    if any(frame.index.names) or not frame.index.equals(pd.RangeIndex(len(frame))):
        names[:0] = [as_label(level or "") for level in frame.index.names]
        frame = frame.reset_index(allow_duplicates=True)
    cells = frame.set_axis(range(len(names)), axis=1).set_axis(range(1, len(frame) + 1))
    for at, column in cells.items():  # numbers and dates stay as they are, and all else is text
        if column.dtype.kind not in "biufMm" and column.dtype != "str":
            cells[at] = column.astype(object).map(as_label, na_action="ignore").astype("str")
    return without_units(without_quotes(Table(name, cells, tuple(names), settings=settings)))


def tidied(table: Table, settings: FileSettings) -> Table:
    """The table without the lines to skip, and with its numbers bare."""
    cells = table.cells
    if skip := settings.skip:
        cells = cells[~cells.index.isin(skip) & ~cells[0].astype("str").str.strip().isin(skip)]
        if cells.empty:
            raise InputError(f"{table.name}: skip leaves no row")
    return without_units(without_quotes(replace(table, cells=cells, settings=settings)))


def _read_workbook(path: Path, title: str | None) -> Table:
    from openpyxl import load_workbook

    with reading(path, "an Excel workbook"), warnings.catch_warnings(action="ignore"):
        book = load_workbook(path, data_only=True)
        sheet = _sheet(path, book, title)
        check_cells(path, sheet.max_row, sheet.max_column)
        cells = pd.DataFrame(sheet.values, dtype=object).fillna("").map(as_label).astype("str")
        # A formula that no spreadsheet has worked out yet has come as an empty cell.
        if (cells == "").any(axis=None):
            for cell in chain(*load_workbook(path)[sheet.title].rows):
                stored = cell.data_type == "f" and sheet[cell.coordinate]
                if stored and stored.value is None and stored.data_type == "n":
                    cause = "the formula has no stored result; save it again from a spreadsheet"
                    raise InputError(f"{path}, cell {cell.coordinate}: {cause}")
    cells.index += 1
    for merged in sheet.merged_cells.ranges:
        left, top, right, bottom = merged.bounds
        right = left if isinstance(merged.start_cell.value, str) else right  # a title
        cells.loc[top:bottom, left - 1 : right - 1] = cells.at[top, left - 1]
    cells = cells.loc[:, (cells != "").any().cummax()]  # the table need not start in column A
    cells.columns = range(cells.shape[1])
    cells = cells[~cells[0].str.match(r"#+(\s|$)")]
    notes = [f"read the sheet {sheet.title!r}"] if len(book.worksheets) > 1 else []
    return without_blank_rows(Table(str(path), cells, notes=notes))


def _sheet(path: Path, book: Any, title: str | None) -> Any:
    """The sheet that is named, or that holds a table. A sheet of remarks has one column."""
    tops = {sheet.title: pd.DataFrame(islice(sheet.values, HEAD_ROWS)) for sheet in book.worksheets}
    widths = {name: top.notna().any().sum() for name, top in tops.items()}
    if not (filled := [name for name, width in widths.items() if width]):
        raise InputError(f"{path}: the workbook is empty")
    likely = [title] if title else [name for name in filled if widths[name] > 1] or filled
    if len(likely) > 1 or likely[0] not in filled:
        answers = {f"the table is in {name!r}": {"sheet": name} for name in filled}
        raise Question(f"{path}: the sheets are {listed(filled)}", answers)
    return book[likely[0]]
