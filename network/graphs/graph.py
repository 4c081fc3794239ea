"""A weighted graph, directed or not, whose nodes have text labels."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from graphlms.network import portable
from graphlms.network.errors import InputError
from graphlms.network.graphs.timetable import Timetable

MAX_NODES = 2_000_000
MAX_EDGES = 20_000_000
EARTH_RADIUS = 6_371_008.8  # metres, the mean

_DIGITS = re.compile(r"0*([0-9]+)")


@dataclass(frozen=True, eq=False)
class Graph:
    """Nodes stand in the natural order of their labels, so no result depends on a file's order."""

    labels: tuple[str, ...]
    weights: sparse.csr_array
    """W: float64, with an empty diagonal and sorted indices. Entry (k, ℓ) weighs the link from ℓ
    to k. The missing direction of a one-way link is a stored zero, so the stored entries are
    symmetric, and a link's id is its place among them."""
    positions: np.ndarray | None = None
    """Nodes × 2, NaN where unknown: (x, y), or (longitude, latitude) in degrees if `geographic`."""
    geographic: bool = False
    attributes: dict[str, tuple[str | None, ...]] = field(default_factory=dict)
    """Other node attributes of the source, as text."""
    notes: tuple[str, ...] = ()
    """What was read, in lines for the user."""
    reordered: bool = False
    """The source lists its nodes in another order, so "the third node" has two meanings."""
    timetable: Timetable | None = None
    """How the links change, if they were measured over time or the nodes move."""

    @classmethod
    def from_matrix(
        cls,
        weights: Any,
        labels: Sequence[str] | None = None,
        *,
        positions: np.ndarray | None = None,
        geographic: bool = False,
        attributes: Mapping[str, Sequence[str | None]] | None = None,
        notes: Sequence[str] = (),
    ) -> "Graph":
        """From W, dense or sparse, in any node order. Its diagonal is dropped."""
        entries = sparse.coo_array(weights, dtype=np.float64)
        count = entries.shape[0]
        order = np.arange(count) if labels is None else natural_order(labels)
        names = numbered(count) if labels is None else tuple(labels[node] for node in order)
        rank = np.argsort(order)
        keep = (entries.row != entries.col) & (entries.data != 0)
        ends = rank[entries.row[keep]], rank[entries.col[keep]]
        return cls(
            names,
            _with_both_directions(sparse.csr_array((entries.data[keep], ends), entries.shape)),
            None if positions is None else np.asarray(positions, dtype=np.float64)[order],
            geographic,
            {key: tuple(of[node] for node in order) for key, of in (attributes or {}).items()},
            tuple(notes),
            reordered=bool((order != np.arange(count)).any()),
        )

    @classmethod
    def from_edges(
        cls, nodes: int, edges: Any, positions: np.ndarray | None = None, directed: bool = False
    ) -> "Graph":
        """Nodes "0" to "N−1", and weight 1 from the first to the second of each pair in `edges`."""
        ends = np.asarray(edges, dtype=np.int64).reshape(-1, 2).T
        listed = sparse.csr_array((np.ones(ends.shape[1]), tuple(ends)), shape=(nodes, nodes))
        return cls.from_matrix(
            (listed.T if directed else listed + listed.T) > 0, positions=positions
        )

    @property
    def nodes(self) -> int:
        return len(self.labels)

    @cached_property
    def exists(self) -> np.ndarray:
        """Whether each link exists, by id. False for the missing direction of a one-way link."""
        return self.weights.data > 0

    @cached_property
    def links(self) -> int:
        """The links that exist. An edge of an undirected graph is two."""
        return int(self.exists.sum())

    @property
    def one_way_links(self) -> int:
        return len(self.exists) - self.links

    @cached_property
    def is_directed(self) -> bool:
        """Whether some link goes one way only, or weighs more than its reverse."""
        return bool((self.weights != self.weights.T).nnz)

    @cached_property
    def index(self) -> dict[str, int]:
        """The node that has each label."""
        return {label: node for node, label in enumerate(self.labels)}

    def at_start(self) -> "Graph":
        """Only the links that exist at time 0."""
        if not (self.timetable and self.timetable.may_vanish):
            return self
        weights = self.weights.copy()
        weights.data *= self.timetable.exists(np.arange(weights.nnz), np.zeros(1))
        return Graph.from_matrix(weights)

    def noting(self, *notes: str) -> "Graph":
        return replace(self, notes=(*self.notes, *notes))

    def with_isolated(self, labels: Sequence[str]) -> "Graph":
        """This graph and further nodes, which have no edge, position or attribute."""
        weights, added = self.weights.copy(), len(labels)
        weights.resize((self.nodes + added,) * 2)
        positions = self.positions
        if positions is not None:
            positions = np.vstack([positions, np.full((added, 2), np.nan)])
        grown = Graph.from_matrix(
            weights,
            (*self.labels, *labels),
            positions=positions,
            geographic=self.geographic,
            attributes={key: (*of, *[None] * added) for key, of in self.attributes.items()},
            notes=self.notes,
        )
        # The links keep their order, and so their ids.
        return replace(grown, reordered=self.reordered, timetable=self.timetable)

    def link_lengths(self) -> np.ndarray | None:
        """By link id: metres if `geographic`, else in the positions' units; NaN where unknown."""
        if self.positions is None:
            return None
        points = on_unit_sphere(self.positions) if self.geographic else self.positions
        rows = np.repeat(np.arange(self.nodes), np.diff(self.weights.indptr))
        straight = np.linalg.norm(points[rows] - points[self.weights.indices], axis=1)
        return arc_length(straight) if self.geographic else straight


def _with_both_directions(weights: sparse.csr_array) -> sparse.csr_array:
    linked = weights.astype(bool)
    lacking = sparse.coo_array(linked < linked.T)
    if not lacking.nnz:
        return weights
    given = weights.tocoo()
    ends = np.hstack([given.coords, lacking.coords])
    return sparse.csr_array((np.pad(given.data, (0, lacking.nnz)), tuple(ends)), weights.shape)


def numbered(count: int, first: int = 0) -> tuple[str, ...]:
    return tuple(map(str, range(first, first + count)))


def natural_order(labels: Sequence[str]) -> np.ndarray:
    """The indices that sort labels with their digits read as numbers: 2, 007, 7, 10, a2, a10."""
    keys = [
        (_DIGITS.sub(lambda run: f"0{chr(len(run[1]))}{run[1]}", label), label) for label in labels
    ]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), dtype=np.int64)


def on_unit_sphere(degrees: np.ndarray) -> np.ndarray:
    """(longitude, latitude) as points in space, where the nearest are the nearest on the globe."""
    (x, ring), (y, height) = portable.cos_sin(degrees.T)
    return np.column_stack([ring * x, ring * y, height])


def arc_length(chord: np.ndarray) -> np.ndarray:
    """Metres over the Earth's surface, from the straight distance on the unit sphere."""
    return 2 * EARTH_RADIUS * portable.arcsin(np.minimum(chord / 2, 1))


def check_size(name: str, nodes: int, edges: float = 0, most_edges: int = MAX_EDGES) -> None:
    """Refuse an empty or oversized graph. Call it before allocating anything of that size."""
    if nodes < 1:
        raise InputError(f"{name}: the graph has no nodes")
    if nodes > MAX_NODES:
        raise InputError(f"{name}: {nodes:,} nodes are over the limit of {MAX_NODES:,}")
    if edges > most_edges:
        raise InputError(f"{name}: about {edges:,.0f} edges are over the limit of {most_edges:,}")
