"""Adjacency tables, with labels above, beside, both or neither, and how to tell one from edges."""

from dataclasses import replace

import numpy as np
import pandas as pd

from graphlms.network.errors import InputError
from graphlms.readers.graphs.adjacency_lists import (
    doubt_layout,
    read_adjacency_list,
    with_a_row_an_edge,
)
from graphlms.readers.graphs.edge_lists import names_ends, read_edge_list
from graphlms.readers.graphs.edges import Edges, matrix_edges
from graphlms.readers.labels import check_distinct, is_numbering, listed, plain_ids, respelled
from graphlms.readers.questions import Question
from graphlms.readers.settings import EdgeSettings
from graphlms.readers.tables.numbers import is_missing, is_number, read_numbers
from graphlms.readers.tables.table import Table, is_blank

_LAYOUTS = {"edges": "an edge list", "matrix": "a matrix"}


def read_graph_table(table: Table, settings: EdgeSettings, sides: bool = False) -> Edges:
    rows = [list(table.names)] if table.names is not None else table.head
    is_list = sides or settings.ends or any(map(names_ends, rows))
    if settings.layout == "adjacency-list":
        return read_adjacency_list(table, settings)
    if settings.layout == "edge-index":
        return read_edge_list(with_a_row_an_edge(table), replace(settings, header=False))
    if settings.layout is None and not is_list:
        doubt_layout(table, settings)
    if settings.layout == "edges" or (settings.layout is None and is_list):
        return read_edge_list(table, settings, sides)
    square = _as_square(table, settings.header)
    if square is not None and (settings.layout or _is_matrix(square, settings.decimal)):
        return _read_matrix(square, settings)
    if settings.layout:
        size = f"{len(table.cells):,} by {table.width:,} cells"
        raise InputError(f"{table.name}: {size} are not a square matrix, with or without labels")
    return read_edge_list(table, settings)


def _as_square(table: Table, header: bool | None) -> Table | None:
    """The rows below the titles and header, if each has a column, beside perhaps one of labels."""
    if table.names is not None:
        return table if table.width - len(table.cells) in (0, 1) else None
    if len(table.cells) > table.width + len(table.head):
        return None
    for start, first in enumerate(table.head):
        # Its notes are its own, for the table may yet prove to be an edge list.
        rest = replace(table, notes=[*table.notes]).below_titles(start)
        if (square := _square_from_first_row(rest, header)) is not None:
            return square
        is_title = _is_word(first[0]) or first == [str(len(rest.cells) - 1)]
        if not is_title or len(first) >= rest.filled_width:
            break
    return None


def _square_from_first_row(table: Table, header: bool | None) -> Table | None:
    rows, width = len(table.cells), table.filled_width
    first, beside = table.head[0], [row[0] for row in table.head[1:]]
    if header is not False and rows > 1:
        if len(first) == width == rows and (header or _labels_both_ways(table)):
            return table.with_header(0)
        if len(first) == width - 1 == rows - 1 and set(beside) <= set(first):
            return table.with_header(0, shift=1)
        if len(first) == width == rows - 1 and all(_is_word(x) or x.isalnum() for x in first):
            return table.with_header(0) if len(set(first)) == width else None
    if header or any(map(_is_word, first[1:])):
        return None
    if _is_word(first[0]):
        return table.named(None) if width == rows + 1 and len(first) > 1 else None
    return table.named(None) if width == rows else None


def _labels_both_ways(table: Table) -> bool:
    """Whether a square table has labels above and beside, and not one more node.

    Symmetry makes its first row equal its first column either way.
    """
    (corner, *above), second = table.head[:2]
    if _is_word(corner) or any(map(_is_word, above)):
        matching = {row[0] for row in table.head[1:]} <= set(above)
        return not is_number(corner) and (matching or not corner or len(above) > 2)
    if len(set(above)) < len(above) or not all(map(str.isalnum, above)):
        return False
    if not corner and (is_numbering(above) or "".join(second[1:2])):
        return True
    if len(above) > 2 and (not corner or is_numbering(above)):
        raise table.header_question(0, "weights")
    return False


def _is_word(cell: str) -> bool:
    return not is_number(cell) and not is_missing(cell)


def _is_matrix(square: Table, decimal: str | None) -> bool:
    """A table of up to three columns has the shape of an edge list too, so its numbers decide."""
    count, beside = len(square.cells), square.width - len(square.cells)
    if square.width > 3:
        return True
    cells = [cell for row in square.head for cell in row[beside:]]
    if not count or any(map(_is_word, cells)):
        return False
    if beside and square.names:
        return not square.names[0] or {row[0] for row in square.head if row} == {*square.names[1:]}
    if count == 1:
        return square.width == 1 and (square.names is not None or cells == ["0"])
    values = np.nan_to_num(read_numbers(square, range(beside, square.width), decimal))
    hollow, symmetric = not values.diagonal().any(), (values == values.T).all()
    if (hollow and symmetric) or (not beside and (values[:, :2] % 1).any()):
        return True
    if hollow or (count == 3 and not square.names and (symmetric or values.max() <= 1)):
        answers = {f"it is {what}": {"layout": key} for key, what in _LAYOUTS.items()}
        raise Question(f"{square.name}: this may be an edge list or a matrix", answers)
    return False


def _read_matrix(table: Table, settings: EdgeSettings) -> Edges:
    if not isinstance(column := settings.distance or settings.weight or False, bool):
        raise InputError(f"{table.name}: a matrix has no column {column!r}; write true instead")
    beside = table.width - len(table.cells)
    columns = range(beside, table.width)
    values = read_numbers(table, columns, settings.decimal)
    empty = np.column_stack([is_blank(table.cells[column]) for column in columns])
    short = table.cells[columns[-1]].isna().to_numpy()
    if table.separator and short.any() and np.triu(~empty, 1).any():  # and so no lower triangle
        raise table.error(int(short.argmax()), f"fewer than {table.width} cells")
    if empty.any() and (table.cells.dtypes == "str").all():
        values[empty] = 0
        table.notes.append(f"read the empty cells as no edge: {empty.sum():,} of them")
    above = plain_ids(table.names[beside:]) if table.names else None
    labels = plain_ids(table.labels(0)) if beside else above
    labels = None if settings.label is False else labels
    check_distinct(labels or (), table.name, "row" if beside else "column")
    if labels and above:
        check_distinct(above := respelled(above, labels), table.name, "column")
        if odd := sorted(set(labels) ^ set(above)):
            cause = f"these label a row or a column, not both: {listed(odd)}"
            raise InputError(f"{table.name}: {cause}")
        values = values[:, pd.Index(above).get_indexer(labels)]
    edges = matrix_edges(values, table.name)
    edges.nodes.labels, edges.nodes.notes = labels, table.notes
    if len(units := {table.units[column] for column in columns if column in table.units}) > 1:
        raise InputError(f"{table.name}: it mixes the units {listed(sorted(units))}")
    edges.title, edges.unit = (
        table.names[0] if table.names and beside else "",
        min(units, default=None),
    )
    edges.place = lambda edge: table.place(edges.sources[edge])
    return edges
