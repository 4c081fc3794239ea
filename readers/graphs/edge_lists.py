"""Tables with a row for each edge."""

import re
from collections.abc import Sequence
from itertools import chain, combinations, product

import numpy as np

from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import check_size, natural_order, numbered
from graphlms.readers.graphs.edges import Edges, ask_for_weights
from graphlms.readers.graphs.nodes import Nodes
from graphlms.readers.labels import counted, is_numbering, keyword, listed
from graphlms.readers.questions import Answers, Question, doubt
from graphlms.readers.settings import EdgeSettings
from graphlms.readers.tables.numbers import (
    is_flag,
    is_missing,
    is_number,
    is_text,
    read_numbers,
    unit_answer,
    with_flags,
)
from graphlms.readers.tables.roles import account_for, check_roles, may_label, says_no
from graphlms.readers.tables.table import HEAD_ROWS, Table, is_blank

_SUFFIXES = ("", "id", "node", "nodeid")
SOURCES = tuple(map("".join, product(("source", "from", "src", "origin"), _SUFFIXES)))
TARGETS = tuple(map("".join, product(("target", "to", "dst", "dest", "destination"), _SUFFIXES)))
WEIGHTS = ("weight", "weights", "edgeweight", "w", "value", "strength", "similarity")
# These may as well be nodes, so they are a header only if no other row has them.
_SHORT_HEADERS = (("u", "v"), ("i", "j"), ("node1", "node2"), ("nodea", "nodeb"), ("id1", "id2"))


def names_ends(row: list[str]) -> bool:
    words = set(map(keyword, row))
    return bool(words.intersection(SOURCES) and words.intersection(TARGETS))


def read_edge_list(table: Table, settings: EdgeSettings, sides: bool = False) -> Edges:
    """With `sides`, a label means one node in the first column and another in the second."""
    declared = _leading_count(table)
    table = _with_header(table if declared is None else table.from_row(1), settings)
    ends = _end_columns(table, settings)
    (sources, targets), labels = table.distinct_labels(ends)
    linked = targets >= 0
    column, named = _weight_column(table, settings, ends)
    check_roles(table, {"ends": ends, "distance" if settings.distance else "weight": [column]})
    # Further columns describe an edge, unless they may say that it is none.
    account_for(table, [*ends, column], lambda other: not says_no(table, other))
    weights = _weights(table if column is None else with_flags(table, [column]), column, linked)
    _check_lone_labels(table, ends, ~linked)
    _check_marks(table, sources, targets, labels)
    _check_brackets(table, labels)
    if 0 < len(words := [x for x in labels if not x.isdecimal()]) < min(3, len(labels) / 2):
        table.notes.append(f"among numbered nodes, these are read as nodes too: {listed(words)}")
    if lone := sorted({labels[node] for node in sources[~linked]}):
        table.notes.append(f"{counted(len(lone), 'node')} listed without a target: {listed(lone)}")
    if sides:
        left, sources = np.unique(sources, return_inverse=True)
        right, targets = np.unique(targets, return_inverse=True)
        labels = [f"L{labels[node]}" for node in left] + [f"R{labels[node]}" for node in right]
        targets += len(left)
        table.notes.append("the graph is bipartite: L and R mark the labels of its two sides")
    labels += _undeclared(table, declared, set(labels))
    order = natural_order(labels)
    rank, rows = np.argsort(order), np.flatnonzero(linked)
    labels = [labels[node] for node in order]
    return Edges(
        nodes=Nodes(name=table.name, count=len(labels), labels=labels, notes=table.notes),
        sources=rank[sources[rows]],
        targets=rank[targets[rows]],
        weights=weights[rows],
        form="list",
        place=lambda edge: table.place(rows[edge]),
        unnamed=None if column is None or named else table.key(column),
        title="" if column is None else str(table.key(column)),
        unit=None if column is None else table.units.get(column),
    )


def _leading_count(table: Table) -> int | None:
    """The node count on a first line: alone, or with the edge count above weighted edges."""
    if table.names is not None or not all(map(str.isdecimal, first := table.head[0])):
        return None
    alone = len(first) == 1 and (table.width == 1 or table.cells.iloc[0].count() == 1)
    rest = len(table.cells) - 1
    with_edges = len(first) == 2 < table.reach and first[1] in (str(rest), f"{rest / 2:g}")
    return int(first[0][:18]) if alone or with_edges else None


def _undeclared(table: Table, declared: int | None, labels: set[str]) -> list[str]:
    """The nodes that a leading count promises and no edge touches."""
    if declared is None or declared == len(labels):
        return []
    check_size(table.name, declared)
    for first in (0, 1):
        if labels <= set(every := numbered(declared, first)):
            added = [label for label in every if label not in labels]
            table.notes.append(f"the first line counts {declared:,} nodes: added {listed(added)}")
            return added
    cause = f"the first line counts {declared:,} nodes, but the edges name {len(labels):,}"
    raise InputError(f"{table.name}: {cause}")


def _with_header(table: Table, settings: EdgeSettings) -> Table:
    if found := table.header_with(settings.ends or ()) or table.find_header(names_ends):
        return found
    if table.names is not None or table.cells.empty:
        return table
    return table.below_titles(_titles(table)).by_first_row(_first_row_is_header)


def _titles(table: Table) -> int:
    """Leading rows of the wrong length that hold a phrase, or words above numbered nodes."""
    numeric = all(row[0].isdigit() for row in table.head[len(table.head) // 2 :])
    for count, row in enumerate(table.head):
        misfit = len(row) != max(table.reach, 2) and not is_number(row[0])
        if not misfit or not (numeric or len(row) > 3 or (len(row) == 1 and " " in row[0])):
            return count
        if len(row) == 1 and not numeric and table.cells.iloc[count].count() > 1:
            return count  # "New York," is a node without an edge
    return 0


def _first_row_is_header(table: Table) -> bool:
    first, rest = table.head[0], table.from_row(1)
    if len(first) < 2 or rest.cells.empty:
        return False
    for at in range(2, len(first)):
        if is_number(first[at]):
            return False
        if not is_missing(first[at]) and any(is_number("".join(row[at:][:1])) for row in rest.head):
            return not any(map(is_number, first[:2]))
    others = {*rest.labels(0, required=False), *rest.labels(1, required=False)} - {""}
    if first == [str(len(others)), str(len(rest.cells))] and is_numbering(others):
        raise table.header_question(0, "an edge, and not the counts of nodes and edges")
    if others.intersection(first[:2]) or any(map(is_number, first[:2])):
        return False
    if all(map(is_number, others)):
        return True
    if {_pattern(cell) for cell in first[:2]} <= set(map(_pattern, others)):
        return False
    if tuple(map(keyword, first[:2])) in _SHORT_HEADERS:
        return True
    raise table.header_question(0, "an edge")


def _pattern(label: str) -> str:
    """What labels of one series share: n1 and n25, or a and b."""
    return "." if len(label) == 1 else re.sub(r"\d+", "0", label)


def _end_columns(table: Table, settings: EdgeSettings) -> list[int]:
    if settings.ends:
        return [table.column(end, "ends") for end in settings.ends]
    source, target = table.column_like(SOURCES), table.column_like(TARGETS)
    if source is not None and target is not None:
        return [source, target]
    taken = table.columns_like([*WEIGHTS, ""]) + table.columns(settings.ignore or ())
    free = [column for column in range(table.width) if column not in taken]
    if len(free) < 2:
        raise InputError(f"{table.name}: an edge list needs two columns, source and target")
    if len(free) == 2 or table.cells.empty:
        return free[:2]
    rival = _rival_ends(table.only(slice(5000)), free)
    if len(free) == 3 and not rival:
        return free[:2]
    answers: Answers = {}
    names, nodes = (table.labels(column, required=False) for column in free[:2])
    names_rows = len(set(names)) == len(names) and not set(names) & set(nodes)
    for pair in (rival or free[:2], rival if rival and names_rows else free[:2]):
        if not is_blank(table.cells[pair[0]]).all():
            one, other = map(table.key, pair)
            answers[f"the ends are {one!r} and {other!r}"] = {"ends": [one, other]}
    size = f"{table.width} columns and {counted(len(table.cells), 'row')}"
    cause = f"{size} are neither a square matrix nor plainly source, target, weight"
    cause = f"{table.place(0)}: {cause}: {listed(table.head[0])}"
    raise Question(cause, answers)


def _rival_ends(table: Table, free: list[int]) -> Sequence[int]:
    """Columns that are likelier ends than the first two: with labels in common, no fractions."""
    labels = {column: set(table.labels(column, required=False)) - {""} for column in free[:12]}
    whole = [c for c in labels if may_label(table, c)]
    shared = {
        (a, b): len(labels[a] & labels[b]) / max(len(labels[a] | labels[b]), 1)
        for a, b in combinations(whole, 2)
    }
    first, second, third, rows = *free[:3], len(table.cells)
    if rows > 3 and _numbers_rows(table, first) and shared.get((second, third), 0) > 0.25:
        looped = np.mean(table.labels(first) == table.labels(second, required=False)) > 0.5
        if looped or len(labels[second] | labels[third]) < min(rows, 2 * len(labels[third])):
            return second, third
    # A first column of edge names has no repeats, and one of times has nothing in common.
    own, best = shared.get((first, second), 0), max(shared, key=shared.__getitem__, default=())
    apart = rows > 2 and (len(labels[first]) == rows or not own)
    clear = max(shared.values(), default=0) >= max(0.3, 1.2 * own + 0.1)
    return best if (apart and clear) or len(free) > 3 else ()


def _weights(table: Table, column: int | None, linked: np.ndarray) -> np.ndarray:
    if column is None:
        return np.ones(len(linked))
    if len(linked) and is_blank(table.cells[column]).all():
        table.notes.append("the column of weights is empty, so each edge has weight 1")
        return np.ones(len(linked))
    weights = read_numbers(table, [column], table.settings.decimal)[:, 0]
    if (stray := ~linked & (np.nan_to_num(weights) != 0)).any():
        raise table.error(int(stray.argmax()), "the row has a weight but no target")
    return weights


def _weight_column(
    table: Table, settings: EdgeSettings, ends: list[int]
) -> tuple[int | None, bool]:
    """The column of weights or distances, if any, and whether its meaning is stated."""
    setting = "distance" if settings.distance else "weight"
    if (given := getattr(settings, setting)) is False:
        return None, False
    if given is not None and given is not True:
        return table.column(given, setting), True
    if (named := table.column_like(WEIGHTS)) is not None and named not in table.columns(
        settings.ignore or ()
    ):
        return named, keyword(table.key(named)) not in ("w", "value")
    if table.names is None and table.width == 3 and ends == [0, 1] and not settings.ignore:
        if is_text(table, 2) and not is_flag(table, 2):
            cause = f"{table.place(0, 2)}: the column holds no numbers"
            answers = unit_answer(str(table.cells[2].dropna().iat[0]))
            raise Question(cause, answers | {"every edge is to have weight 1": {"weight": False}})
        return 2, False
    taken = ends + table.columns_like(("", "id", "edgeid", "key", "index"))
    numeric = [c for c in table.unused(taken) if _holds_numbers(table, c)]
    # A column that numbers the edges says nothing of them.
    numeric = [c for c in numeric if c > min(ends) or not _numbers_rows(table, c)]
    if given and not numeric:
        raise InputError(f"{table.name}: {setting} = true, but no column holds numbers")
    if len(numeric) > bool(given):
        raise ask_for_weights(table.name, [table.key(column) for column in numeric], settings)
    return (numeric[0], True) if given else (None, False)


def _holds_numbers(table: Table, column: int) -> bool:
    first = str(table.cells[column].dropna().iat[0])
    return not is_text(table, column) or is_flag(table, column) or bool(unit_answer(first))


def _numbers_rows(table: Table, column: int) -> bool:
    labels = set(table.labels(column, required=False))
    return len(labels) == len(table.cells) > 2 and is_numbering(labels)


def _check_lone_labels(table: Table, ends: list[int], lone: np.ndarray) -> None:
    """A line with another separator, or a footer, would pass for one node with no edge."""
    cells, short = table.cells[ends[0]], lone & table.cells[ends[1]].isna() & bool(table.separator)
    for row in np.flatnonzero(short).tolist():
        label = cells.iat[row].strip()
        cause = f"{table.place(row)}: {label[:60]!r} is not separated by {table.separator!r}"
        if re.search(r"[\s,;|]", label):
            raise Question(cause, table.skipping(row))
        if row == len(lone) - 1 and lone.sum() == 1:
            only_word = label.isalpha() and all(map(is_number, cells.iloc[:-1].head(HEAD_ROWS)))
            if only_word or keyword(label) in ("", "eof", "end"):
                doubt(table.settings, ["last row"], cause, table.skipping(row))


def _check_brackets(table: Table, labels: list[str]) -> None:
    """A tuple or a dictionary that was cut at its comma would give other nodes, or lose weights."""
    if cut := [label for label in labels if label.count("(") != label.count(")")]:
        cause = f"{listed(cut)} seem to be parts of labels; put each whole label in double quotes"
        doubt(table.settings, ["labels"], f"{table.name}: {cause}", {})
    if any(re.search(r"""['"]weight['"]:""", cell) for cell in chain(*table.rows(5))):
        cause = "weights in a dictionary are read only from lines such as a b {'weight': 2}"
        doubt(table.settings, ["weights"], f"{table.name}: {cause}, with nothing above them", {})


def _check_marks(table: Table, sources: np.ndarray, targets: np.ndarray, labels: list[str]) -> None:
    """A line such as `#a,b` is an edge where it cannot be a comment, and is else in doubt."""
    marked = [node for node, label in enumerate(labels) if label.startswith(("#", "%"))]
    if not marked or not table.separator or np.isin(marked, targets).any():
        return
    known, bare = set(labels), table.names is None or table.separator == " "
    if doubtful := [node for node in marked if bare or labels[node][1:] in known]:
        rows = np.flatnonzero(np.isin(sources, doubtful))
        label = labels[sources[rows[0]]]
        cause = f"{table.place(rows[0])}: {label!r} may be a label or begin a comment"
        doubt(table.settings, ["labels"], cause, table.skipping(rows, "such lines are comments"))
