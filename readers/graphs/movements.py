"""A table of where each node is at some times."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from graphlms.network.graphs.graph import natural_order
from graphlms.readers.graphs.nodes import DEGREES, find_axes, read_points
from graphlms.readers.graphs.settings import GraphSettings
from graphlms.readers.labels import NODE_NAMES, counted, only_nodes
from graphlms.readers.questions import Question
from graphlms.readers.settings import Column
from graphlms.readers.tables.files import read_table
from graphlms.readers.tables.seconds import TIME_NAMES, read_seconds, since
from graphlms.readers.tables.table import Table


@dataclass(kw_only=True)
class Movements:
    """Rows in the natural order of the nodes, and then of the times, which count from the first."""

    labels: list[str]
    nodes: np.ndarray
    seconds: np.ndarray
    points: np.ndarray
    geographic: bool
    notes: list[str]


def read_movements(path: Path, settings: GraphSettings) -> Movements:
    table, axes, geographic = find_axes(read_table(path, settings), settings)
    table.check_rows()
    time = _column(table, "time", settings.time, TIME_NAMES, axes)
    given = None if isinstance(settings.label, bool) else settings.label
    (codes,), labels = table.distinct_labels(
        [_column(table, "label", given, NODE_NAMES, [time, *axes])]
    )
    points, seconds = read_points(table, axes, geographic), read_seconds(table, time, settings)
    wrong = ~(abs(points) <= (DEGREES if geographic else 1e12)).all(axis=1)
    if wrong.any():
        cause = f"{table.place(int(wrong.argmax()))}: the position is missing or out of bounds"
        raise Question(cause, table.skipping(np.flatnonzero(wrong)) if wrong.sum() <= 20 else {})
    order = natural_order(labels)
    nodes, seconds = np.argsort(order)[codes], since(seconds.min(), seconds)
    rows = np.lexsort((seconds, nodes))
    again = np.append(False, (np.diff(nodes[rows]) == 0) & (np.diff(seconds[rows]) == 0))
    if (jumps := again[1:] & np.diff(points[rows], axis=0).any(axis=1)).any():
        one, other = rows[jumps.argmax() :][:2]
        cause = f"{labels[codes[other]]!r} is somewhere else at the same time in {table.line(one)}"
        raise table.error(other, cause)
    if again.any():
        table.notes.append(f"merged {counted(int(again.sum()), 'repeated row')}")
    if table.columns_like(["z"]):
        table.notes.append("positions are in the plane: column z is not used")
    taken = np.array(only_nodes(labels, settings.only_nodes, table.name))[order]
    rows = rows[~again & taken[nodes[rows]]]
    return Movements(
        labels=[labels[node] for node in order[taken]],
        nodes=(taken.cumsum() - 1)[nodes[rows]],
        seconds=seconds[rows],
        points=points[rows],
        geographic=geographic,
        notes=table.notes,
    )


def _column(
    table: Table, key: str, given: Column | None, names: tuple[str, ...], taken: list[int]
) -> int:
    if given is not None:
        return table.column(given, key)
    if (named := table.column_like(names)) is not None:
        return named
    free = [column for column in range(table.width) if column not in taken]
    if key == "label" and len(free) == 1:
        return free[0]
    raise table.which(key, free, f"no column is named {names[0].removesuffix('id')}")
