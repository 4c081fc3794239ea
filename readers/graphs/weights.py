"""From the edges that a source lists to the matrix W, with nothing changed in silence."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from graphlms.network.errors import InputError
from graphlms.network.graphs.generators import kernel_weights
from graphlms.network.graphs.graph import MAX_EDGES, check_size, natural_order
from graphlms.readers.graphs.edges import Edges
from graphlms.readers.graphs.nodes import Nodes
from graphlms.readers.graphs.settings import GraphSettings
from graphlms.readers.labels import counted
from graphlms.readers.questions import Answers, Question

ROUNDING = 1e-9  # a relative difference between two directions that only arithmetic makes


def weight_matrix(edges: Edges, settings: GraphSettings) -> sparse.csr_array:
    """W, in the order of the source's nodes. What was changed is added to their notes."""
    nodes, notes = edges.nodes, edges.nodes.notes
    check_size(nodes.name, nodes.count, len(edges.sources) / 2, MAX_EDGES)
    kept = np.flatnonzero(edges.sources != edges.targets)
    if loops := len(edges.sources) - len(kept):
        notes.append(f"dropped {counted(loops, 'self-loop')}")
    if settings.weight is False:
        edges.weights = np.ones(len(edges.sources))
    if settings.distance:
        kept = kept[edges.weights[kept] != np.inf]  # there is no way
    _check_weights(edges, kept, settings)
    low, high = np.sort([edges.sources[kept], edges.targets[kept]], axis=0).astype(np.int64)
    backward = (edges.sources[kept] == high) & (edges.form != "undirected")
    # One key for each direction of each pair, so that the two stand side by side when sorted.
    keys = 2 * (low * nodes.count + high) + backward
    order = np.lexsort((edges.weights[kept], keys))
    keys, weights = _merge_repeats(edges, keys[order], kept[order], settings.repeated)
    is_directed = bool(settings.directed) and edges.form != "undirected"
    if is_directed:
        ends = np.array(np.divmod(keys // 2, nodes.count))
        ends = np.where(keys % 2, ends, ends[::-1])  # the receivers, then the senders
        notes.append("each link goes from its source to its target, or from its row to its column")
    else:
        if settings.directed:
            notes.append("the source says that it is undirected, so each edge goes both ways")
        pairs, weights = _merge_directions(edges, keys, weights, settings)
        ends = np.array(np.divmod(pairs, nodes.count))
    if settings.distance:
        return _from_distances(nodes, ends, weights, settings, is_directed)
    if zeros := int(np.sum(weights == 0)):
        notes.append(f"dropped {counted(zeros, 'edge')} of weight 0")
    matrix = sparse.csr_array((weights, tuple(ends)), shape=(nodes.count,) * 2)
    return matrix if is_directed else matrix + matrix.T


def only_edges(edges: Edges, kept: np.ndarray) -> Edges:
    rows = np.flatnonzero(kept)
    return replace(
        edges,
        sources=edges.sources[rows],
        targets=edges.targets[rows],
        weights=edges.weights[rows],
        place=lambda edge: edges.place(rows[edge]) if edges.place else edges.nodes.name,
    )


def without_marked(edges: Edges, settings: GraphSettings) -> Edges:
    """The edges without those whose weight `no_edge` names."""
    if settings.weight is False and edges.unnamed is not True:
        raise InputError(f"{edges.nodes.name}: with weight = false, no_edge needs a matrix")
    marks = np.array([float(mark) for mark in settings.no_edge or ()])
    marked = np.isin(edges.weights, marks) | (np.isnan(edges.weights) & np.isnan(marks).any())
    edges.nodes.notes.append(f"read {counted(int(marked.sum()), 'value')} as no edge")
    return only_edges(edges, ~marked)


def marking(weights: np.ndarray) -> dict[str, list[float | str]]:
    """A `no_edge` key for the values that can be no weights, if there are few of them."""
    odd = np.unique(weights[~np.isfinite(weights) | (weights < 0)]).tolist()
    marks = [str(x) if not np.isfinite(x) else int(x) if x.is_integer() else x for x in odd]
    return {"no_edge": marks} if 0 < len(marks) <= 3 else {}


def _from_distances(
    nodes: Nodes, ends: np.ndarray, distances: np.ndarray, settings: GraphSettings, directed: bool
) -> sparse.csr_array:
    span = f", from {distances.min():.6g} to {distances.max():.6g}," if len(distances) else ""
    nodes.notes.append(
        f"{counted(len(distances), 'distance')}{span} became weights: the nearest are strongest"
    )
    near = distances <= (settings.cutoff or np.inf)
    # In the order of the labels, so that the source's own order settles no tie.
    rank = np.argsort(natural_order(nodes.labels or ()))
    ways = [rank[ends[:, near]]] if directed else [rank[ends[:, near]], rank[ends[::-1, near]]]
    pairs = np.hstack([*ways, [rank, rank]])
    lengths = np.append(np.tile(distances[near], len(ways)), np.zeros(nodes.count))
    weights = kernel_weights(pairs, lengths, nodes.count, settings.neighbors or nodes.count)[0]
    return (weights if directed else (weights + weights.T) / 2)[rank][:, rank]


def _rules(key: str, *rules: str) -> Answers:
    return {f"their {rule} is to count": {key: rule} for rule in rules}


def _pair(nodes: Nodes, source: int, target: int) -> str:
    ends = [nodes.labels[node] if nodes.labels else str(node) for node in (source, target)]
    return f"from {ends[0]!r} to {ends[1]!r}"


def _refuse(edges: Edges, edge: int, cause: str, answers: Answers) -> Question:
    place = edges.place(edge) if edges.place else edges.nodes.name
    pair = _pair(edges.nodes, edges.sources[edge], edges.targets[edge])
    return Question(f"{place}: the edge {pair} {cause}", answers)


def _check_weights(edges: Edges, kept: np.ndarray, settings: GraphSettings) -> None:
    weights = edges.weights[kept]
    if (wrong := ~np.isfinite(weights) | (weights < 0)).any():
        weight = weights[wrong.argmax()]
        cause = "has a missing or NaN weight" if np.isnan(weight) else f"has weight {weight:g}"
        hint = " (if this is a Laplacian, give the adjacency matrix)" * bool((weights < 0).all())
        answers: Answers = {}
        if not hint and (marks := marking(weights)):
            if not (settings.distance or settings.weight) and (key := edges.unnamed or edges.title):
                answers["that means no way, among distances"] = {**marks, "distance": key}
            answers["that means no edge" + ", among weights" * (not settings.distance)] = marks
        if not settings.distance:
            answers["that is an edge too, and every edge is to have weight 1"] = {"weight": False}
        cause += f"{hint}. Weights and distances must be finite and not negative"
        raise _refuse(edges, kept[wrong.argmax()], cause, answers)


def _merge_repeats(
    edges: Edges, keys: np.ndarray, listed: np.ndarray, rule: str | None
) -> tuple[np.ndarray, np.ndarray]:
    """`keys` are sorted, and equal keys by weight, so no sum depends on the source's order."""
    weights = edges.weights[listed]
    distinct, first, counts = np.unique(keys, return_index=True, return_counts=True)
    if len(distinct) == len(keys):
        return keys, weights
    least, most = weights[first], weights[first + counts - 1]
    if rule is None and (differ := least != most).any():
        at = differ.argmax()
        raise _refuse(
            edges,
            listed[first[at] + counts[at] - 1],
            f"is repeated, with weights {least[at]} and {most[at]}",
            _rules("repeated", "sum", "mean", "max", "min"),
        )
    how = f"by their {rule}" if rule else "each counting once"
    edges.nodes.notes.append(f"merged {counted(len(keys) - len(distinct), 'repeated edge')}, {how}")
    total = np.add.reduceat(weights, first)
    return distinct, {"sum": total, "mean": total / counts, "min": least}.get(rule or "", most)


def _merge_directions(
    edges: Edges, keys: np.ndarray, weights: np.ndarray, settings: GraphSettings
) -> tuple[np.ndarray, np.ndarray]:
    nodes, rule = edges.nodes, settings.symmetrize
    pairs, pair, listings = np.unique(keys // 2, return_inverse=True, return_counts=True)
    both = np.zeros((2, len(pairs)))
    both[keys % 2, pair] = weights
    if edges.form != "directed" or settings.distance:  # a distance not given is not 0
        both[:, listings == 1] = both.max(axis=0)[listings == 1]
        if twice := int(np.sum(listings == 2)):
            rest = f"; the other {len(pairs) - twice:,} are taken both ways too" * (
                twice < len(pairs)
            )
            nodes.notes.append(f"{counted(twice, 'edge')} listed in both directions{rest}")
    least, most = both.min(axis=0), both.max(axis=0)
    if rule is None and (differ := most - least > ROUNDING * most).any():
        one, other = divmod(int(pairs[at := differ.argmax()]), nodes.count)
        raise Question(
            f"{nodes.name}: not symmetric: the weight {_pair(nodes, one, other)} is {both[0, at]}, "
            f"and {_pair(nodes, other, one)} it is {both[1, at]}",
            _rules("symmetrize", "mean", "max", "min")
            | {"the directions are to be kept": {"directed": True}},
        )
    if unequal := int(np.sum(least != most)):
        how = f"the {rule} of their two directions" if rule else "the mean: they differ by rounding"
        nodes.notes.append(f"made {counted(unequal, 'pair')} symmetric by {how}")
    return pairs, {"min": least, "max": most}.get(rule or "", least + (most - least) / 2)
