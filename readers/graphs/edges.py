"""The edges of a source, before anything is merged."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse

from graphlms.network.graphs.graph import check_size
from graphlms.readers.graphs.nodes import Nodes
from graphlms.readers.questions import Answers, Question
from graphlms.readers.settings import Column, EdgeSettings
from graphlms.readers.tables.arrays import as_floats
from graphlms.readers.tables.delimited import TUPLE
from graphlms.readers.text import reading

_LABEL = rf"({TUPLE}|[^\s{{]+?)"
EDGE_WITH_DICT = rf'[ \t]*{_LABEL}[ \t,;]+{_LABEL}[ \t,;]+"?(\{{.*\}})"?'
"""A line of networkx's edge list: two labels and their attributes."""


@dataclass(kw_only=True)
class Edges:
    """Edges as the source lists them, with directions, loops, repeats and raw distances."""

    nodes: Nodes
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    form: Literal["directed", "undirected", "list"]
    """An edge without its reverse is an asymmetry if directed. A list may give it or not."""
    place: Callable[[int], str] | None = None
    """Where an edge stands in the source."""
    unnamed: Column | bool | None = None
    """If the source does not say that its numbers are weights: what `distance` would call them."""
    title: str = ""
    """What the source calls its numbers."""
    unit: str | None = None
    """The unit that stood behind the numbers in their cells."""


def ask_for_weights(name: str, keys: Sequence[Column], settings: EdgeSettings) -> Question:
    """The question of what the numbers under these keys mean."""
    answers: Answers = {}
    for key in keys[-6:]:
        answers |= {} if settings.weight else {f"{key!r} is a distance or cost": {"distance": key}}
        answers |= {} if settings.distance else {f"a larger {key!r} is closer": {"weight": key}}
    answers |= {} if settings.distance else {"every edge is to have weight 1": {"weight": False}}
    return Question(f"{name}: the edges have numbers, but none is named weight", answers)


def matrix_edges(matrix: Any, name: str) -> Edges:
    """The entries of a square matrix, dense or sparse."""
    if not sparse.issparse(matrix):
        matrix = as_floats(matrix, name)
        matrix = matrix.reshape(1, 1) if matrix.size == 1 else matrix
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        answers: Answers = (
            {"each row is an edge": {"layout": "edges"}} if matrix.shape[1:] in ((2,), (3,)) else {}
        )
        if matrix.shape == (2, 3):
            answers["each column is an edge"] = {"layout": "edge-index"}
        cause = f"{name}: the shape is {matrix.shape}, not that of a square matrix"
        raise Question(cause, answers)
    count = matrix.nnz if sparse.issparse(matrix) else np.count_nonzero(matrix)
    check_size(name, matrix.shape[0], count / 2)
    with reading(name, "a matrix"):
        if hasattr(matrix, "check_format"):
            matrix = matrix.copy()
            matrix.check_format(full_check=True)
        entries = sparse.coo_array(matrix)
    weights = as_floats(entries.data, name)
    stored = weights != 0
    return Edges(
        nodes=Nodes(name=name, count=matrix.shape[0]),
        sources=entries.row[stored],
        targets=entries.col[stored],
        weights=weights[stored],
        form="directed",
        unnamed=True,
    )
