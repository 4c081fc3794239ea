"""Where a graph's nodes are drawn, and which of them if there are too many."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from graphlms.agents.memory import Array

MOST_PLACED = 5_000
MOST_LAID_OUT = 400
MOST_EDGES = 5_000


@dataclass
class Layout:
    nodes: Array
    """The nodes that are drawn."""
    points: Array
    """The position of every node; NaN if it is not drawn."""
    ends: Array
    """2 × the links that are drawn: senders and receivers."""
    links: Array
    """The drawn links' positions among all links."""
    is_map: bool
    note: str
    """What a caption must say."""

    @property
    def one_way(self) -> Array:
        """The ends of the drawn links that have no way back."""
        forth, back = (a * len(self.points) + b for a, b in (self.ends, self.ends[::-1]))
        return self.ends[:, ~np.isin(back, forth)]


def lay_out(
    count: int,
    ends: Array,
    positions: Array | None = None,
    *,
    is_map: bool,
    most_edges: int = MOST_EDGES,
) -> Layout:
    """Place the nodes, at their own positions if most have one. `ends` lists every link."""
    points = np.full((count, 2), np.nan)
    placed = np.flatnonzero(np.isfinite(points if positions is None else positions).all(axis=1))
    if positions is not None and 2 * len(placed) > count:
        nodes, notes = placed, []
        if len(placed) < count:
            notes.append(f"Nodes without coordinates are left out: {count - len(placed):,}.")
        if len(placed) > MOST_PLACED:
            nodes = np.sort(np.random.default_rng(0).choice(placed, MOST_PLACED, replace=False))
            notes.append(f"A random {MOST_PLACED:,} of the {count:,} nodes are drawn.")
        points[nodes] = positions[nodes]
    else:
        graph = sparse.csr_array((np.ones(ends.shape[1]), tuple(ends)), shape=(count, count))
        graph = graph + graph.T
        nodes, is_map = _one_region(graph), False
        points[nodes] = _by_hops(graph[nodes][:, nodes])
        notes = ["The nodes have no coordinates, so distances stand for hops."]
        if len(nodes) < count:
            notes.append(f"One region of {len(nodes):,} of the {count:,} nodes is drawn.")
    links = np.flatnonzero(np.isfinite(points[ends, 0]).all(axis=0))
    if len(links) > 2 * most_edges or len(placed) > MOST_PLACED:
        links = links[:0]
        notes.append("The edges are too many to draw.")
    layout = Layout(nodes, points, ends[:, links], links, is_map, " ".join(notes))
    if layout.one_way.size:
        layout.note = " ".join([*notes, "An arrow marks a link that goes one way only."])
    return layout


def _one_region(graph: sparse.csr_array) -> Array:
    """Nodes that are close together: Cuthill–McKee lists them breadth first."""
    return np.sort(csgraph.reverse_cuthill_mckee(graph, symmetric_mode=True)[-MOST_LAID_OUT:])


def _by_hops(graph: sparse.csr_array) -> Array:
    """Stress majorisation from classical scaling, so that the same graph gives the same picture."""
    count = graph.shape[0]
    if count < 3:
        return np.eye(2)[:count]
    hops = csgraph.shortest_path(graph, unweighted=True)
    apart = np.isinf(hops)
    hops[apart] = 0.6 * hops[~apart].max() + 2
    centre = np.eye(count) - 1 / count
    strengths, axes = np.linalg.eigh(-centre @ hops**2 @ centre / 2)
    points = axes[:, :-3:-1] * np.sqrt(np.abs(strengths[:-3:-1]))
    # Nodes with the same neighbours start at one point, and would stay there.
    points = (points + np.random.default_rng(0).normal(0, 0.1, points.shape)) @ [1, 1j]
    pull = 1 / (hops + np.diag(np.full(count, np.inf))) ** 2
    pull /= pull.sum(axis=1, keepdims=True)
    for _ in range(60):
        away = points[:, None] - points
        wanted = pull @ points + (pull * hops / (np.abs(away) + 1e-12) * away).sum(axis=1)
        points = 0.2 * points + 0.8 * wanted
    return np.column_stack([points.real, points.imag])
