"""How to tell distances and time stamps from weights."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from graphlms.readers.graphs.edges import Edges
from graphlms.readers.graphs.settings import NEIGHBORS, GraphSettings
from graphlms.readers.graphs.weights import marking
from graphlms.readers.labels import counted
from graphlms.readers.questions import Answers, doubt

SAMPLED_NODES = 60


def doubt_weights(edges: Edges, settings: GraphSettings) -> None:
    """Ask about numbers that nobody called weights, if they behave as times or distances do."""
    loops = edges.sources == edges.targets
    values, count = edges.weights[~loops & np.isfinite(edges.weights)], edges.nodes.count
    if settings.distance:
        _doubt_remote(edges, values, settings)
        return
    key = edges.unnamed or edges.title  # even what is called a weight may prove to be a distance
    if not key or settings.weight is not None or len(values) < 2:
        return
    least, most = values.min(), values.max()
    is_list, varied, positive = edges.form == "list", least < most, np.mean(values > 0)
    near = {"neighbors": NEIGHBORS} if len(values) > 4 * NEIGHBORS * count else {}
    absent = marking(edges.weights[~loops]) if edges.unnamed is True else {}  # as a matrix has
    answers: Answers = {
        "they are distances or costs": {"distance": key} | near,
        "every edge is to have weight 1": {"weight": False, **absent},
    }
    years = 1900 <= least < most <= 2100 and not (values % 1).any()
    rising = (moves := np.diff(values)).min() >= 0 and np.count_nonzero(moves) >= 12 and most > 1
    stamps = 3e8 < least < most < 7 * least or years or (rising and not (values % 1).any())
    if is_list and edges.unnamed and stamps:
        sign, answers = "time stamps", {"they are no weights": {"weight": False}}
    elif not varied or least < 0 or edges.weights[loops].sum() > count * np.median(values) / 4:
        return
    elif edges.unnamed and loops.sum() > 1 and not edges.weights[loops].any() and positive > 0.9:
        sign = "distances: each node is at 0 from itself"
    elif np.isposinf(edges.weights).sum() > 1:
        sign = "distances: some are infinite"
    elif _is_metric(edges):
        sign = "distances: a detour is hardly ever shorter than the direct way"
    elif _follow_positions(edges):
        sign = "distances: they grow with the distance between the nodes' positions"
    elif is_list and edges.unnamed and np.median(values) > 100:
        sign = "distances: they are large, and no header calls them weights"
    else:
        return
    place = edges.place(int(np.nanargmax(edges.weights))) if edges.place else edges.nodes.name
    cause = f"{counted(len(values), 'weight')} from {least:.10g} to {most:.10g} look like {sign}"
    doubt(settings, ["weights"], f"{place}: {cause}", answers)


def _doubt_remote(edges: Edges, values: np.ndarray, settings: GraphSettings) -> None:
    """A number such as 99999 for "no way" would widen the kernel until all others are alike."""
    rest = values[values < values.max(initial=0)]
    if settings.cutoff or not 3 <= len(rest) <= len(values) - 2 or values.max() < 20 * rest.max():
        return
    cause = f"{edges.nodes.name}: the distance {values.max():.10g} repeats, far beyond the others"
    answers: Answers = {"it means that there is no way": {"cutoff": float(rest.max())}}
    doubt(settings, ["weights"], cause, answers)


def _is_metric(edges: Edges) -> bool:
    """Whether few triangles have a shortcut, and a small number joins nodes that are alike."""
    ends, shape = (edges.sources, edges.targets), (edges.nodes.count,) * 2
    linked = sparse.csr_array((np.ones(len(edges.sources)), ends), shape=shape)
    hub = np.diff(linked.indptr).argmax()
    sample = csgraph.breadth_first_order(linked, hub, directed=False)[0][:SAMPLED_NODES]
    place = np.full(edges.nodes.count, -1)
    place[sample] = np.arange(len(sample))
    rows, columns = place[edges.sources], place[edges.targets]
    inside = (rows >= 0) & (columns >= 0) & (edges.weights > 0) & np.isfinite(edges.weights)
    table = np.full((len(sample),) * 2, np.nan)
    table[rows[inside], columns[inside]] = edges.weights[inside]
    table = np.fmin(table, table.T)
    known = ~np.isnan(table)
    detours = table[:, None, :] + table[None, :, :] - table[:, :, None]
    if (ways := np.sum(~np.isnan(detours))) < 24 or np.nanmax(table) < 2 * np.nanmin(table):
        return False
    shortcuts = np.sum(detours < -0.01 * table[:, :, None]) / ways
    if known.mean() < 0.7:  # few pairs are given, so only the triangles can tell
        low, high = np.quantile(table[known], [0.1, 0.9])
        varied = len(np.unique(table[known])) >= 10 and high > max(2.2 * low, 1)
        return bool(varied and ways >= 120 and shortcuts < 0.01)
    contrast = np.nansum(abs(table[:, None, :] - table[None, :, :]), axis=2)
    # Measured delays take more shortcuts than roads do, which only many nodes tell from chance.
    most, least = (0.06, 0.5) if len(sample) < 20 else (0.15, 0.3)
    return bool(shortcuts < most and _correlation(table[known], contrast[known]) > least)


def _follow_positions(edges: Edges) -> bool:
    if (points := edges.nodes.positions) is None:
        return False
    lengths = np.linalg.norm(points[edges.sources] - points[edges.targets], axis=1)
    known = np.isfinite(lengths + edges.weights) & (lengths > 0)
    return known.sum() >= 8 and _correlation(edges.weights[known], lengths[known]) > 0.85


def _correlation(a: np.ndarray, b: np.ndarray) -> float:
    with np.errstate(all="ignore"):
        return float(np.corrcoef(a, b)[0, 1])
