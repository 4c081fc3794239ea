"""Graphs made from a few numbers, or from the positions of their nodes."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial import Delaunay, KDTree

from graphlms.network import portable
from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import Graph, arc_length, check_size, on_unit_sphere

REDRAWS = 10
FAINTEST = 1e-12  # the Gaussian weight of a remote node would round to zero, and lose its edges
MAX_NETWORKX_EDGES = 5_000_000  # networkx holds some hundred bytes an edge
MAX_BLOCKS = 1000
DIRECTED_KINDS = ("sensor", "ring", "path", "grid", "erdos-renyi", "exponential")

Random = np.random.Generator


def defaults(kind: str, nodes: int) -> dict[str, Any]:
    """The parameters of a kind. Their defaults make a graph of this size likely to be connected."""
    linking = min(1.0, 2 * float(portable.log(float(max(nodes, 2)))) / nodes)
    by_kind: dict[str, dict[str, Any]] = {
        "sensor": {"neighbors": 5},
        "grid": {"columns": math.isqrt(nodes - 1) + 1},
        "erdos-renyi": {"probability": linking},
        "watts-strogatz": {"neighbors": 4, "probability": 0.1},
        "barabasi-albert": {"neighbors": 2},
        "geometric": {"radius": math.sqrt(linking / math.pi)},
        "regular": {"neighbors": 4},
        "waypoints": {"area": 100.0, "speed": (0.5, 1.5), "pause": 0.0},
        "stochastic-blocks": {
            "blocks": 3,
            "probability": min(1.0, 3 * linking),
            "crossing": linking / 10,
        },
    }
    return by_kind.get(kind, {})


def generate(kind: str, nodes: int, seed: int, **parameters: Any) -> Graph:
    """A graph of one of the `KINDS`, with nodes "0" to "N−1". Some kinds take `directed`."""
    check_size("graph.nodes", nodes)
    random = np.random.default_rng([seed, *b"graph"])
    return KINDS[kind](nodes, random, **defaults(kind, nodes) | parameters)


def sensor(nodes: int, random: Random, neighbors: int, directed: bool = False) -> Graph:
    """GSPBox's sensor network (Perraudin et al. 2014): `nearest` on random points, sorted by x."""
    for _ in range(1 + REDRAWS):
        points = random.random((nodes, 2))
        points = points[np.argsort(points[:, 0], kind="stable")]
        weights, width = _nearest_weights(points, neighbors)
        pieces, piece = csgraph.connected_components(weights, directed=False)
        if pieces == 1:
            break
    notes = []
    if pieces > 1:
        bridges = _shortest_bridges(points, piece)
        bridges.data = _gaussian(bridges.data, width)
        weights = weights + bridges + bridges.T
        notes = [f"every draw was disconnected: joined {pieces:,} pieces by their shortest edges"]
    if not directed:
        weights = (weights + weights.T) / 2
    elif (back := _ways_back(weights)).nnz:
        weights = weights + back
        notes += [f"added the way back to {back.nnz:,} of the links, so that every node is heard"]
    return Graph.from_matrix(weights, positions=points, notes=notes)


def _ways_back(weights: sparse.csr_array) -> sparse.csr_array:
    """The reverse of each link that is on no cycle."""
    part, links = csgraph.connected_components(weights, connection="strong")[1], weights.tocoo()
    across = part[links.row] != part[links.col]
    ends = links.col[across], links.row[across]
    return sparse.csr_array((links.data[across], ends), weights.shape)


def nearest(places: Graph, neighbors: int, directed: bool = False) -> Graph:
    """Each node hears its k nearest with weight exp(−d²/σ). Unless `directed`, W is then averaged
    with its transpose.

    σ is the square of the mean distance over each node's k+1 nearest, itself included. Of equally
    distant nodes, the first in the order of the labels is taken.
    """
    assert places.positions is not None
    points = on_unit_sphere(places.positions) if places.geographic else places.positions
    weights, _ = _nearest_weights(points, neighbors, spare=12, geographic=places.geographic)
    weights = weights if directed else (weights + weights.T) / 2
    return replace(places, weights=Graph.from_matrix(weights).weights)


def _nearest_weights(
    points: np.ndarray, neighbors: int, spare: int = 0, geographic: bool = False
) -> tuple[sparse.csr_array, float]:
    """The directed W, and σ. `spare` further candidates settle ties by their order."""
    nodes = len(points)
    neighbors = min(neighbors, nodes - 1)
    check_size("graph.neighbors", nodes, nodes * neighbors)
    ranks = range(1, min(neighbors + 1 + spare, nodes) + 1)
    distance, other = KDTree(points).query(points, k=list(ranks))
    ends = np.array([np.repeat(np.arange(nodes), len(ranks)), other.ravel()])
    # Where many nodes share one place, a node may not be among its own candidates.
    crowded = np.flatnonzero((other != np.arange(nodes)[:, None]).all(axis=1))
    ends[1, crowded * len(ranks)] = crowded
    distance = arc_length(distance) if geographic else distance
    return kernel_weights(ends, distance.ravel(), nodes, neighbors if spare else None)


def kernel_weights(
    ends: np.ndarray, distance: np.ndarray, nodes: int, neighbors: int | None
) -> tuple[sparse.csr_array, float]:
    """The directed W and σ of `nearest`, from pairs of `ends` among which each node has itself."""
    if neighbors is not None:
        # Single precision hides the rounding that tells equal distances apart.
        level = (distance / (distance.max() or 1)).astype(np.float32)
        order = np.lexsort((ends[1], level, ends[0] != ends[1], ends[0]))
        node = ends[0, order]
        chosen = order[np.arange(len(order)) - np.searchsorted(node, node) <= neighbors]
        ends, distance = ends[:, chosen], distance[chosen]
    width, apart = float(np.square(distance.mean())), ends[0] != ends[1]
    weights = _gaussian(distance[apart], width)
    return sparse.csr_array((weights, tuple(ends[:, apart])), (nodes, nodes)), width


def _gaussian(distance: np.ndarray, width: float) -> np.ndarray:
    return np.maximum(portable.exp(-(distance**2) / (width or 1)), FAINTEST)


def _shortest_bridges(points: np.ndarray, piece: np.ndarray) -> sparse.csr_array:
    """The lengths of the shortest edges that join the pieces. All are Delaunay edges."""
    starts, ends = Delaunay(points).vertex_neighbor_vertices
    rows = np.repeat(np.arange(len(points)), np.diff(starts))
    length = np.linalg.norm(points[rows] - points[ends], axis=1)
    # A piece need not be connected by Delaunay edges, so span the pieces and not the points.
    crossing = np.flatnonzero(piece[rows] < piece[ends])
    crossing = crossing[np.argsort(length[crossing], kind="stable")]
    pairs = np.column_stack([piece[rows[crossing]], piece[ends[crossing]]])
    pairs, first = np.unique(pairs, axis=0, return_index=True)
    places = sparse.csr_array((first + 1, tuple(pairs.T)), shape=(piece.max() + 1,) * 2)
    kept = crossing[csgraph.minimum_spanning_tree(places).data.astype(int) - 1]
    return sparse.csr_array((length[kept], (rows[kept], ends[kept])), shape=(len(points),) * 2)


def _circle(nodes: int) -> np.ndarray:
    return np.column_stack(portable.cos_sin(360 * np.arange(nodes) / nodes))


def _ring(nodes: int, random: Random, directed: bool = False) -> Graph:
    node = np.arange(nodes)
    edges = np.column_stack([node, (node + 1) % nodes])
    return Graph.from_edges(nodes, edges, _circle(nodes), directed)


def _exponential(nodes: int, random: Random, directed: bool = False) -> Graph:
    """Node k is linked to k + 1, k + 2, k + 4 and so on, round the circle."""
    node, power = np.divmod(
        np.arange(nodes * (nodes - 1).bit_length()), max(1, (nodes - 1).bit_length())
    )
    edges = np.column_stack([node, (node + 2**power) % nodes])
    edges = edges if directed else np.unique(np.sort(edges), axis=0)
    return Graph.from_edges(nodes, edges, _circle(nodes), directed)


def _grid(nodes: int, random: Random, columns: int, directed: bool = False) -> Graph:
    """Filled row by row, so the last row may be short."""
    node, columns = np.arange(nodes), min(columns, nodes)
    row, column = np.divmod(node, columns)
    across = np.column_stack([node - 1, node])[column > 0]
    down = np.column_stack([node - columns, node])[row > 0]
    edges = np.vstack([across, down])
    return Graph.from_edges(nodes, edges, np.column_stack([column, row]), directed)


def _path(nodes: int, random: Random, directed: bool = False) -> Graph:
    return _grid(nodes, random, nodes, directed)


def _star(nodes: int, random: Random) -> Graph:
    spokes = np.column_stack([np.zeros(nodes - 1), np.arange(1, nodes)])
    return Graph.from_edges(nodes, spokes, np.vstack([(0, 0), _circle(nodes - 1)]))


def _complete(nodes: int, random: Random) -> Graph:
    check_size("graph.nodes", nodes, math.comb(nodes, 2))
    return Graph.from_edges(nodes, np.column_stack(np.triu_indices(nodes, 1)), _circle(nodes))


def _geometric(nodes: int, random: Random, radius: float) -> Graph:
    check_size("graph.radius", nodes, math.comb(nodes, 2) * min(1, math.pi * radius * radius))
    points = random.random((nodes, 2))
    points = points[np.argsort(points[:, 0], kind="stable")]
    return Graph.from_edges(
        nodes, KDTree(points).query_pairs(radius, output_type="ndarray"), points
    )


def _drawn(
    generator: str, nodes: int, edges: float, random: Random, *args: Any, **options: Any
) -> Graph:
    """A random graph from networkx, which is expected to have this many edges."""
    check_size("graph", nodes, edges, MAX_NETWORKX_EDGES)
    import networkx

    drawn = getattr(networkx, generator)(*args, seed=int(random.integers(2**63)), **options)
    return Graph.from_edges(nodes, list(drawn.edges), directed=drawn.is_directed())


def _tree(nodes: int, random: Random) -> Graph:
    return _drawn("random_labeled_tree", nodes, nodes, random, nodes)


def _erdos_renyi(nodes: int, random: Random, probability: float, directed: bool = False) -> Graph:
    edges = math.comb(nodes, 2) * probability * (1 + directed)
    return _drawn(
        "fast_gnp_random_graph", nodes, edges, random, nodes, probability, directed=directed
    )


def _watts_strogatz(nodes: int, random: Random, neighbors: int, probability: float) -> Graph:
    if neighbors % 2:
        raise InputError("graph.neighbors: a watts-strogatz graph needs an even number")
    degree = min(neighbors, nodes)
    drawn = _drawn(
        "watts_strogatz_graph", nodes, nodes * degree / 2, random, nodes, degree, probability
    )
    return replace(drawn, positions=_circle(nodes))


def _barabasi_albert(nodes: int, random: Random, neighbors: int) -> Graph:
    if neighbors >= nodes:
        return _complete(nodes, random)
    return _drawn("barabasi_albert_graph", nodes, nodes * neighbors, random, nodes, neighbors)


def _regular(nodes: int, random: Random, neighbors: int) -> Graph:
    if neighbors >= nodes - 1:
        return _complete(nodes, random)
    if nodes * neighbors % 2:
        raise InputError("graph.neighbors: a regular graph needs nodes × neighbors to be even")
    if 2 * neighbors > nodes:
        # Pairing at random almost never completes a dense graph, so draw what it lacks.
        whole = _complete(nodes, random).weights
        return Graph.from_matrix(whole - _regular(nodes, random, nodes - 1 - neighbors).weights)
    return _drawn("random_regular_graph", nodes, nodes * neighbors / 2, random, neighbors, nodes)


def _stochastic_blocks(
    nodes: int, random: Random, blocks: int, probability: float, crossing: float
) -> Graph:
    """Near-equal blocks of consecutive nodes, which the attribute `block` names."""
    blocks = min(blocks, nodes)
    if blocks > MAX_BLOCKS:
        raise InputError(f"graph.blocks: {blocks:,} blocks are over the limit of {MAX_BLOCKS:,}")
    block = np.arange(nodes) * blocks // nodes
    sizes = np.bincount(block)
    chances = np.where(np.eye(blocks), probability, crossing)
    check_size("graph", nodes, float(sizes @ chances @ sizes) / 2)
    starts, edges = np.cumsum(sizes) - sizes, []
    for one, other in zip(*np.triu_indices(blocks), strict=True):
        pairs = sizes[one] * sizes[other]
        picked = random.choice(pairs, random.binomial(pairs, chances[one, other]), replace=False)
        ends = np.column_stack(np.divmod(picked, sizes[other])) + starts[[one, other]]
        edges.append(ends[ends[:, 0] < ends[:, 1]])
    drawn = Graph.from_edges(nodes, np.vstack(edges))
    return replace(drawn, attributes={"block": tuple(map(str, block))})


KINDS: dict[str, Callable[..., Graph]] = {
    "sensor": sensor,
    "ring": _ring,
    "exponential": _exponential,
    "path": _path,
    "grid": _grid,
    "star": _star,
    "complete": _complete,
    "tree": _tree,
    "erdos-renyi": _erdos_renyi,
    "watts-strogatz": _watts_strogatz,
    "barabasi-albert": _barabasi_albert,
    "geometric": _geometric,
    "regular": _regular,
    "stochastic-blocks": _stochastic_blocks,
}
