"""Figures of the graph: its matrix, its clusters and its traffic."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter

from graphlms.agents.memory import Array
from graphlms.analysis.report import drawing
from graphlms.analysis.report.drawing import GREY, PALE, mark, short
from graphlms.analysis.report.layout import Layout
from graphlms.analysis.report.sheet import Sheet

MATRIX_SIDE = 200
MOST_CLUSTERS = 14
MOST_LABELLED_ALONE = 150
_MOST_LABELLED = 24
_MOST_VECTOR_MARKS = 1000
_ARROWHEAD: dict[str, Any] = {"pivot": "middle", "units": "inches", "scale": 1, "zorder": 1}
_LINK_COLORS = ("#08306b", "#e66100", "#c4c4c4")


def link_matrices(
    ends: Array,
    order: Array,
    kinds: dict[str, Array],
    names: Sequence[str | None],
    topology: Array,
    sheet: Sheet,
) -> None:
    """The paper's Fig. 2. Each link has a kind, which is a place in `names`, or −1 to be left out.

    Beyond MATRIX_SIDE nodes, a dot stands for a block of nodes and shows its commonest kind.
    """
    count = len(order)
    side = min(count, MATRIX_SIDE)
    senders, receivers = (order.argsort() * side // count)[ends]
    grid = sheet.panels(["Topology", *kinds], sharex=True, sharey=True)
    colors = ListedColormap(["white", *_LINK_COLORS])
    for axes, kind in zip(grid, [topology, *kinds.values()], strict=True):
        places = ((kind * side + receivers) * side + senders)[kind >= 0]
        counts = np.bincount(places, minlength=3 * side**2).reshape(3, side, side)
        image = np.where(counts.any(axis=0), counts.argmax(axis=0) + 1, 0)
        _matrix(axes, image, count, cmap=colors, vmin=0, vmax=3)
        axes.set(xlabel="Sender", ylabel="Receiver")
        axes.label_outer()
    keys = zip(_LINK_COLORS, names, strict=True)
    sheet.legend([(Patch(fc=color), name) for color, name in keys if name])


def weight_matrices(count: int, graphs: dict[str, tuple[Array, Array]], sheet: Sheet) -> None:
    """Each graph is its links' ends and weights. A block of nodes shows its heaviest edge."""
    side, grid = min(count, MATRIX_SIDE), sheet.panels(list(graphs), 0.9)
    heaviest = max(weights.max() for _, weights in graphs.values())
    for axes, (ends, weights) in zip(grid, graphs.values(), strict=True):
        image = np.zeros((side, side))
        np.maximum.at(image, tuple(ends * side // count), weights)
        image[image == 0] = np.nan  # no edge is white, and the lightest edge is not
        shown = _matrix(axes, image, count, cmap="viridis_r", vmin=0, vmax=heaviest)
    sheet.figure.colorbar(shown, ax=grid, label="Weight", shrink=0.8)


def cluster_maps(
    layout: Layout, labels: Array, panels: Sequence[tuple[str, Array, Array]], sheet: Sheet
) -> None:
    """Each panel is a title, every node's cluster, and whether each link holds."""
    grid = _maps(sheet, layout, [title for title, _, _ in panels])
    reference = np.full(len(labels), -1)
    for axes, (_, clusters, holds) in zip(grid, panels, strict=True):
        both = _by_edge(layout, ~holds) == 0
        _edges(axes, layout, colors=np.where(both, "#444444", PALE), lw=np.where(both, 0.8, 0.5))
        marks = _marks(clusters, reference)
        reference = marks if axes is grid[0] else reference
        for series in np.unique(own := marks[layout.nodes]):
            look = mark(series) | {"ec": "white"} if series >= 0 else {"fc": "white", "ec": GREY}
            _nodes(axes, layout, own == series, **look)
    _label(grid[0], layout, labels)


def traffic_maps(layout: Layout, panels: dict[str, tuple[Array, Array]], sheet: Sheet) -> None:
    """Each panel has bytes by node and by link."""
    grid = _maps(sheet, layout, list(panels), room=0.85)
    carried = [_by_edge(layout, by_link) for _, by_link in panels.values()]
    widest = widest_edge(layout, panels)
    scale = Normalize(0, max(by_node.max() for by_node, _ in panels.values()) or 1)
    for axes, (by_node, _), edges in zip(grid, panels.values(), carried, strict=True):
        _edges(axes, layout, colors="#999999", lw=edges / (widest or 1) * _size(layout) / 3)
        dots = _nodes(axes, layout, slice(None), c=by_node[layout.nodes], norm=scale, ec="white")
    bar = sheet.figure.colorbar(dots, ax=grid, format=EngFormatter("B"), shrink=0.8)
    bar.set_label("Sent by the node")


def widest_edge(layout: Layout, panels: dict[str, tuple[Array, Array]]) -> float:
    return max(_by_edge(layout, by_link).max(initial=0) for _, by_link in panels.values())


def weighted_graphs(
    layout: Layout, graphs: dict[str, tuple[Array, Array]], labels: Array, sheet: Sheet
) -> None:
    """A panel for each graph, all on one layout. A graph is its links' ends and weights."""
    grid = _maps(sheet, layout, list(graphs))
    for series, (axes, graph) in enumerate(zip(grid, graphs.values(), strict=True)):
        _weighted_edges(axes, layout, *graph, colors="#888888")
        _nodes(axes, layout, slice(None), **mark(series), ec="white")
        _label(axes, layout, labels)


def overlaid_graphs(
    layout: Layout, graphs: dict[str, tuple[Array, Array]], labels: Array, sheet: Sheet
) -> None:
    """Draw all graphs in one panel, which is large enough for many labels."""
    (axes,) = sheet.grid(1, 1, (drawing.WIDE, 5.4))
    _frame(axes, layout)
    keys = []
    for series, (name, graph) in enumerate(graphs.items()):
        color, dashes = mark(series)["color"], drawing.dashes(series)
        _weighted_edges(axes, layout, *graph, colors=color, ls=dashes, alpha=0.55)
        keys.append((Line2D([], [], color=color, ls=dashes), name))
    _nodes(axes, layout, slice(None), fc="#222222", ec="white")
    _label(axes, layout, labels, MOST_LABELLED_ALONE)
    sheet.legend(keys if len(keys) > 1 else [])


def _weighted_edges(axes: Axes, layout: Layout, ends: Array, weights: Array, **look: Any) -> None:
    links = np.flatnonzero(np.isfinite(layout.points[ends, 0]).all(axis=0))
    own = replace(layout, ends=ends[:, links], links=links)
    _edges(axes, own, lw=0.3 + _by_edge(own, weights) / weights.max(), **look)


def _marks(clusters: Array, reference: Array) -> Array:
    """Each node's series, or −1. The largest clusters choose first, and take the series that most
    of their nodes have in `reference` if it is free."""
    sizes, marks = np.bincount(clusters), np.full(len(clusters), -1)
    for cluster in (-sizes).argsort(kind="stable")[: min(MOST_CLUSTERS, (sizes > 1).sum())]:
        members = clusters == cluster
        wanted = np.bincount(reference[members] + 1).argmax() - 1
        is_free = wanted >= 0 and wanted not in marks
        marks[members] = wanted if is_free else max(marks.max(), reference.max()) + 1
    return marks


def _matrix(axes: Axes, image: Array, count: int, **look: Any) -> Any:
    axes.spines[:].set_visible(True)
    drawing.count_along(axes.xaxis)
    drawing.count_along(axes.yaxis)
    if count > 1000:
        axes.locator_params(nbins=2)
    extent = (-0.5, count - 0.5, count - 0.5, -0.5)
    return axes.imshow(image, extent=extent, **look)


def _maps(sheet: Sheet, layout: Layout, titles: list[str], room: float = 1.0) -> list[Axes]:
    width, height = np.ptp(layout.points[layout.nodes], axis=0)
    shape = height * _aspect(layout) / width if width else 1
    grid = sheet.panels(titles, room * float(np.clip(shape, 0.5, 1.2)))
    for axes in grid:
        _frame(axes, layout)
    return grid


def _frame(axes: Axes, layout: Layout) -> None:
    points = layout.points[layout.nodes]
    margin = 0.06 * np.ptp(points, axis=0).max() or 1
    low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
    axes.set_anchor("N")
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect=_aspect(layout))
    if layout.is_map:
        axes.locator_params(nbins=4)
        axes.xaxis.set_major_formatter(lambda x, _: f"{abs(x):g}°{'W' if x < 0 else 'E'}")
        axes.yaxis.set_major_formatter(lambda y, _: f"{abs(y):g}°{'S' if y < 0 else 'N'}")
    else:
        axes.set(xticks=[], yticks=[], frame_on=False)


def _aspect(layout: Layout) -> float:
    """A degree of longitude shrinks with the cosine of the latitude."""
    latitude = layout.points[layout.nodes, 1].mean() if layout.is_map else 0
    return 1 / max(0.1, np.cos(np.radians(latitude)))


def _by_edge(layout: Layout, by_link: Array) -> Array:
    """Both directions added up, for the drawn edges in sorted order."""
    edge = np.unique(np.sort(layout.ends, axis=0), axis=1, return_inverse=True)[1].ravel()
    return np.bincount(edge, by_link[layout.links])


def _edges(axes: Axes, layout: Layout, **look: Any) -> None:
    edges = np.unique(np.sort(layout.ends, axis=0), axis=1).T
    if len(edges):
        lines = LineCollection(list(layout.points[edges]), zorder=1, **look)
        lines.set_rasterized(len(edges) > _MOST_VECTOR_MARKS)
        axes.add_collection(lines, autolim=False)
    if len(one_way := layout.one_way.T):
        start, end = layout.points[one_way.T]
        along = (end - start) * [1, _aspect(layout)]
        heading = np.degrees(np.arctan2(along[:, 1], along[:, 0]))
        head = _size(layout) / 72  # inches
        axes.quiver(
            *(0.35 * start + 0.65 * end).T,
            *np.full((2, len(one_way)), head / np.sqrt(2)),
            angles=heading,
            color="#666666",
            width=head / 5,
            rasterized=len(one_way) > _MOST_VECTOR_MARKS,
            **_ARROWHEAD,
        )


def _nodes(axes: Axes, layout: Layout, which: Array | slice, **look: Any) -> Any:
    x, y = layout.points[layout.nodes[which]].T
    size, is_crowded = _size(layout), len(layout.nodes) > _MOST_VECTOR_MARKS
    rim = 0 if is_crowded and look["ec"] == "white" else size / 12
    return axes.scatter(x, y, s=size**2, lw=rim, zorder=2, rasterized=is_crowded, **look)


def _size(layout: Layout) -> float:
    """A node's diameter in points."""
    return float(np.clip(42 / np.sqrt(len(layout.nodes)), 2, 7))


def _label(axes: Axes, layout: Layout, labels: Array, most: int = _MOST_LABELLED) -> None:
    if len(labels) <= most:
        for node in layout.nodes:
            place, text = tuple(layout.points[node]), short(str(labels[node]), 12)
            axes.annotate(text, place, (0, 4.5), textcoords="offset points", size=7, ha="center")
