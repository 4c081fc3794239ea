"""Which nodes and links the page holds, and where they stand."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from graphlms.agents.memory import Array
from graphlms.analysis.report import layout
from graphlms.analysis.report.view import Run
from graphlms.analysis.results.wording import sentences

_MOST_BYTES = 4_500_000
_MOST_LINKS = 12_000


@dataclass
class Choice:
    nodes: Array
    links: Array
    """The chosen links' positions in the result."""
    place: Array
    """For every node of the result, its place among those chosen, or −1."""
    points: Array
    note: str
    origin: Array
    x_scale: float
    """On a map, a degree of longitude is shorter than one of latitude."""

    def drawn(self, x: Array, y: Array) -> Array:
        """Coordinates as the page has them, ... × 2 × nodes. Near 0, they need fewer digits."""
        return np.stack([(x - self.origin[0]) * self.x_scale, y - self.origin[1]], axis=-2)


def choose(run: Run, wanted: list[int], node_bytes: int, link_bytes: int) -> Choice:
    """All nodes if they fit; else the `wanted`, those near them, and on a map some others."""
    count, ends = len(run.labels), run.ends
    positions = np.column_stack([run.nodes("x"), run.nodes("y")]).astype(float)
    has_places = bool(np.isfinite(positions).all())
    order = _by_nearness(count, ends, wanted, hops=2 if has_places else count)
    rank = order.argsort()
    links_up_to = np.bincount(rank[ends].max(axis=0), minlength=count).cumsum()
    sizes = node_bytes * np.arange(1, count + 1) + link_bytes * links_up_to
    fitting = int(((sizes <= _MOST_BYTES) & (links_up_to <= _MOST_LINKS)).sum())
    nodes = np.sort(
        order[: min(fitting, layout.MOST_PLACED if has_places else layout.MOST_LAID_OUT)]
    )

    place = np.full(count, -1)
    place[nodes] = np.arange(len(nodes))
    links = np.flatnonzero((place[ends] >= 0).all(axis=0))
    is_map = has_places and run.summary["geographic"]
    if has_places:
        points = positions[nodes]
    else:
        points = layout.lay_out(len(nodes), place[ends[:, links]], is_map=False).points
    origin = points.mean(axis=0)
    x_scale = max(0.1, np.cos(np.radians(origin[1]))) if is_map else 1
    note = sentences(
        not has_places and "Not every node has coordinates, so distances stand for hops.",
        len(nodes) < count
        and f"Of {count:,} nodes, {len(nodes):,} are shown: those that stand out among all, are "
        f"traced or have a fault, the nodes near them{', and a random sample' * has_places}. "
        "Links to the others are not drawn.",
    )
    return Choice(nodes, links, place, points, note, origin, x_scale)


def _by_nearness(count: int, ends: Array, wanted: list[int], hops: int) -> Array:
    """Every node: the nearest to a wanted one first, and beyond so many hops at random."""
    graph = sparse.csr_array((np.ones(ends.shape[1]), tuple(ends)), shape=(count, count))
    away = csgraph.dijkstra(graph, False, wanted or [0], limit=hops, min_only=True)
    away[wanted[::-1]] = -np.arange(len(wanted))
    return np.lexsort([np.random.default_rng(0).random(count), away])
