"""Adjacency tables, with labels above, beside, both or neither, and how to tell one from edges."""

import numpy as np

from graphlms.network.errors import InputError
from graphlms.scenarios.graphs import GraphSettings
from graphlms.scenarios.readers.edge_lists import names_ends, read_edge_list
from graphlms.scenarios.readers.labels import check_distinct, counted, listed
from graphlms.scenarios.readers.numbers import is_missing, is_number, read_numbers
from graphlms.scenarios.readers.tables import Table, is_blank
from graphlms.scenarios.readers.weights import Edges, matrix_edges


def read_graph_table(table: Table, settings: GraphSettings) -> Edges:
    rows = [list(table.names)] if table.names is not None else table.head
    if settings.layout == "edges" or (settings.layout is None and any(map(names_ends, rows))):
        return read_edge_list(table, settings)
    square = _as_square(table, settings.header)
    if square is not None and (settings.layout or _is_matrix(square, settings.decimal)):
        return _read_matrix(square, settings)
    if settings.layout:
        size = f"{counted(len(table.cells), 'row')} by {counted(table.width, 'column')}"
        raise InputError(f"{table.name}: {size} are not a square matrix, with or without labels")
    return read_edge_list(table, settings)


def _as_square(table: Table, header: bool | None) -> Table | None:
    """The table below its titles and header, if it has a column a row, and perhaps one of labels."""
    if table.names is not None:
        return table if table.width - len(table.cells) in (0, 1) else None
    if len(table.cells) > table.width + len(table.head):
        return None
    for start, first in enumerate(table.head):
        # Notes are kept apart until the table proves to be a matrix.
        rest = Table(table.name, table.cells, separator=table.separator).below_titles(start)
        rows, width = len(rest.cells), _filled_width(rest)
        below = [row[0] for row in rest.head[1:]]
        headed = header is not False and rows > 1
        if headed and len(first) == width == rows and (header or not is_number(first[0])):
            if header or not first[0] or set(below) <= set(first[1:]) or width > 3:
                return rest.with_header(0)
        if headed and len(first) == rows - 1 == width - 1 and set(below) <= set(first):
            return rest.with_header(0, shift=1)
        if headed and len(first) == width == rows - 1 == len(set(first)):
            return rest.with_header(0)
        if not header and width == rows and not any(_is_word(cell) for cell in first):
            return rest.named(None)
        if not header and width == rows + 1 > 2 and _is_word(first[0]) and len(first) > 1:
            return None if any(map(_is_word, first[1:])) else rest.named(None)
        if len(first) >= width or not (_is_word(first[0]) or first == [str(rows - 1)]):
            break
    return None


def _is_word(cell: str) -> bool:
    return not is_number(cell) and not is_missing(cell)


def _filled_width(table: Table) -> int:
    width = table.width
    while width and is_blank(table.cells[width - 1]).all():
        width -= 1
    return width


def _is_matrix(square: Table, decimal: str | None) -> bool:
    """A table of up to three columns has the shape of an edge list too, so its numbers decide."""
    count, beside = len(square.cells), square.width - len(square.cells)
    if square.width > 3 or (beside and square.names):
        return True
    cells = [cell for row in square.head for cell in row[beside:]]
    if len(cells) < count * count or not all(map(is_number, cells)):
        return False
    if square.width == 1:
        return square.names is not None or cells == ["0"]
    values = read_numbers(square, range(beside, square.width), decimal)
    hollow, symmetric = not values.diagonal().any(), (values == values.T).all()
    if (hollow and symmetric) or (not beside and (values[:, :2] % 1).any()):
        return True
    if hollow or (count == 3 and (symmetric or values.max() <= 1)):
        raise InputError(
            f'{square.name}: this may be an edge list or a matrix; set layout = "edges" or "matrix"'
        )
    return False


def _read_matrix(table: Table, settings: GraphSettings) -> Edges:
    if isinstance(settings.weight, str):
        raise InputError(f"{table.name}: a matrix has no column {settings.weight!r} of weights")
    beside = table.width - len(table.cells)
    columns = range(beside, table.width)
    values = read_numbers(table, columns, settings.decimal)
    empty = np.column_stack([is_blank(table.cells[column]) for column in columns])
    if table.separator and (short := table.cells[columns[-1]].isna().to_numpy()).any():
        if np.triu(~empty, 1).any():  # a lower triangle may end its lines early
            raise table.error(int(short.argmax()), f"fewer than {table.width} cells")
    if empty.any() and (table.cells.dtypes == "str").all():
        values[empty] = 0
        table.notes.append(f"read {counted(int(empty.sum()), 'empty cell')} as no edge")
    above = list(table.names[beside:]) if table.names else None
    labels = table.labels(0).tolist() if beside else above
    check_distinct(labels or (), table.name, "row" if beside else "column")
    if labels and above:
        check_distinct(above, table.name, "column")
        if odd := sorted(set(labels) ^ set(above)):
            raise InputError(
                f"{table.name}: these label a row or a column, not both: {listed(odd)}"
            )
        place = {label: column for column, label in enumerate(above)}
        values = values[:, [place[label] for label in labels]]
    edges = matrix_edges(values, table.name)
    edges.nodes.labels, edges.nodes.notes = labels, table.notes
    edges.place = lambda edge: table.place(edges.sources[edge])
    return edges
