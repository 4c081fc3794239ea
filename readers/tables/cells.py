"""Taking off what is written around the numbers in a table's cells: quote marks and units."""

import re
from dataclasses import replace

import pandas as pd

from graphlms.network.errors import InputError
from graphlms.readers.labels import listed
from graphlms.readers.tables.numbers import WITH_UNIT
from graphlms.readers.tables.seconds import SECONDS, unit_named
from graphlms.readers.tables.table import HEAD_ROWS, Table

# As Weka, MATLAB and Python's bytes write a number, and as a word processor respells it.
_QUOTED = r"""^\s*b?['"‘“]([-+]?[0-9][0-9.eE+-]*)['"’”]\s*$"""
_UNIT = re.compile(r"|[-–%]|[(\[]\D*[)\]]|[kcm]?m(/[sh])?|ft|°\D*|deg[a-z_]*|dBm?")


def without_quotes(table: Table) -> Table:
    head = table.cells.head(HEAD_ROWS).to_numpy(dtype=object)
    if not re.search("['\"‘“]", "".join(cell for cell in head.flat if isinstance(cell, str))):
        return table
    cells = table.cells.copy(deep=False)
    for column, text in table.cells.select_dtypes("str").items():
        cells[column] = text.str.replace(_QUOTED, r"\1", regex=True)
    return replace(table, cells=cells)


def without_units(table: Table) -> Table:
    """Take off the `cell_units`. Times in several units become seconds."""
    if not (known := table.settings.cell_units):
        return table
    ending = f"(?:{'|'.join(map(re.escape, known))})\\s*$"
    found = {}
    for column, text in table.cells.select_dtypes("str").items():
        parts = text[text.str.contains(ending)].str.extract(f"^{WITH_UNIT.pattern}$")
        if len(parts := parts[parts[1].isin(known)]):
            found[column] = parts[0], parts[1]
    times = {unit_named(unit) for _, units in found.values() for unit in set(units)} - {None}
    cells, stated = table.cells.copy(deep=False), {}
    for column, (numbers, units) in found.items():
        own = sorted(set(units))
        if len(times) > 1 and all(map(unit_named, own)):
            values = pd.to_numeric(numbers.str.replace(",", "."), errors="coerce")
            scales = units.map(unit_named).map(SECONDS)
            numbers, own = (values * scales).map("{:.12g}".format), ["s"]
        if len({unit_named(unit) or unit for unit in own}) > 1:
            cause = f"it mixes the units {listed(own)}; write its numbers in one"
            raise InputError(f"{table.name}, column {table.title(column)}: {cause}")
        cells.loc[numbers.index, column], stated[column] = numbers, own[0]
    return replace(table, cells=cells, units=stated)


def below_units(table: Table) -> Table:
    """The table without a row of units under its header, which become its `units`."""
    rows = table.rows(2) if table.names else []
    if len(rows) < 2 or not all(unit_named(cell) or _UNIT.fullmatch(cell) for cell in rows[0]):
        return table
    table.notes.append(f"read the row under the header as units: {listed(rows[0])}")
    units = {column: cell.strip("()[]") for column, cell in enumerate(rows[0]) if cell}
    return replace(table.from_row(1), units=units | table.units)
