"""Tables that pass for edge lists: a node's neighbours in each row, or an edge in each column."""

from dataclasses import replace

import numpy as np

from graphlms.network.errors import InputError
from graphlms.readers.graphs.edges import Edges
from graphlms.readers.labels import is_numbering, listed
from graphlms.readers.questions import Answers, Question
from graphlms.readers.settings import EdgeSettings
from graphlms.readers.tables.files import check_idle
from graphlms.readers.tables.numbers import is_number
from graphlms.readers.tables.table import Table

_BETWEEN = "\x1f"


def read_adjacency_list(table: Table, settings: EdgeSettings) -> Edges:
    import networkx as nx

    from graphlms.readers.graphs.networks import network_edges

    check_idle(table.name, settings, "ends", "distance")
    rows = _rows(table.from_row(int(bool(settings.header))), len(table.cells))
    for row in rows:
        if odd := [cell for cell in row if "{" in cell or _is_fraction(cell)]:
            raise InputError(f"{table.name}: {listed(odd)} in the row of {row[0]!r} is no node")
    lines = (_BETWEEN.join(row) for row in rows)
    network = nx.parse_adjlist(lines, "\0", _BETWEEN, create_using=nx.DiGraph)
    return replace(network_edges(network, table.name, settings, ()), form="list")


def _rows(table: Table, count: int) -> list[list[str]]:
    """The labels in each row. A colon may follow the first, and networkx begins with comments."""
    rows = ([cell for cell in row if cell not in ("", ":")] for row in table.rows(count))
    return [[row[0].removesuffix(":"), *row[1:]] for row in rows if row and row[0][0] != "#"]


def _is_fraction(cell: str) -> bool:
    return is_number(cell) and not cell.lstrip("-").isdecimal()


def doubt_layout(table: Table, settings: EdgeSettings) -> None:
    """Ask before a second neighbour is taken for a weight, or a whole row of ends for one edge."""
    if table.names is not None or settings.weight or settings.distance or table.width < 3:
        return
    rows = _rows(table, 5000)
    if any(_is_fraction(cell) for row in rows for cell in row):
        return
    if (
        len(rows) == 2
        and len(rows[0]) == len(rows[1]) > 3
        and is_number(rows[0][-1])
        and not settings.header
    ):
        cause = f"{table.name}: two rows of {len(rows[0]):,} may hold the two ends of each edge"
        answers: Answers = {"each column is an edge": {"layout": "edge-index"}}
        raise Question(cause, answers | {"each row is an edge": {"layout": "edges"}})
    firsts, lengths = {row[0] for row in rows}, [len(row) for row in rows]
    if (
        len(firsts) < max(len(rows), 3)
        or max(lengths) < 3
        or any(len(set(r)) < len(r) for r in rows)
    ):
        return
    every, pairs = (
        {cell for row in rows for cell in row},
        {(r[0], cell) for r in rows for cell in r[1:]},
    )
    # A title makes only the first row uneven, and a triangle of a matrix grows by one in each.
    is_uneven = len(set(lengths[1:])) > 1 and not (np.diff(lengths[1:]) == 1).all()
    is_mutual = pairs == {(other, one) for one, other in pairs}
    fills_in = is_numbering(every) and not is_numbering({c for row in rows for c in row[:2]})
    is_of_one_sort = len(set(map(is_number, every))) == 1
    if is_of_one_sort and (is_uneven or is_mutual or fills_in):
        answers = {"each row lists a node's neighbours": {"layout": "adjacency-list"}}
        if max(lengths) == 3 and all(len(row) != 2 for row in rows[1:]):
            answers["each row is an edge with its weight"] = {"layout": "edges"}
        raise Question(f"{table.name}: this may be an adjacency list", answers)


def with_a_row_an_edge(table: Table) -> Table:
    """From two rows of ends, as PyTorch Geometric holds them, and perhaps one of weights."""
    if len(table.cells) not in (2, 3):
        raise InputError(f"{table.name}: an edge index has 2 rows, not {len(table.cells):,}")
    cells = table.named(None).cells.T.set_axis(range(len(table.cells)), axis=1)
    cells.index += 1
    settings = replace(table.settings, header=False)
    return replace(
        table, name=f"{table.name} (transposed)", cells=cells, names=None, settings=settings
    )
