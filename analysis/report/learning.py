"""The report of `graphlms learn`."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from graphlms.agents.memory import Array
from graphlms.analysis.report import drawing, plots_graph
from graphlms.analysis.report.layout import MOST_EDGES, lay_out
from graphlms.analysis.report.page import Block, Listing, Page, Plot, Table
from graphlms.analysis.report.sheet import Sheet
from graphlms.analysis.results.evidence import chosen, evidence_rows, verdict
from graphlms.analysis.results.result import Result
from graphlms.analysis.results.units import amount, number, percent
from graphlms.analysis.results.wording import sentences
from graphlms.readers.labels import counted

MOST_GRAPHS = 9
_MOST_STRETCHES = 600


def learning_page(result: Result) -> Page:
    summary = result.summary
    facts = [counted(summary["signals"], "signal"), counted(summary["nodes"], "node")]
    facts += [counted(len(summary["clusters"]), "cluster"), f"seed {summary['seed']}"]
    page = Page(summary["name"], "Clusters of signals, and a graph for each, by GRASCale", facts)
    page.add("Clusters", _clusters(result))
    page.add("The number of clusters", _evidence(summary))
    page.add("Graphs", _graphs(result))
    page.add("Input", summary["notes"])
    file = next(cluster["file"] for cluster in summary["clusters"] if cluster["file"])
    example = Listing(f'[graph]\nfile = "{file}"')
    page.add("Using a graph", ["A scenario in this folder takes a graph as it is:", example])
    return page


def _clusters(result: Result) -> Iterator[Block]:
    summary = result.summary
    is_split = len(summary["clusters"]) > 1
    yield Table(
        [
            {
                "Cluster": str(index),
                "Signals": amount(cluster["signals"]),
                "Share": percent(cluster["signals"] / summary["signals"]),
                "Edges": amount(cluster["edges"]),
                "Mean degree": number(2 * cluster["edges"] / summary["nodes"], ".1f"),
                "Isolated nodes": amount(cluster["isolated"]),
                "Edge list": cluster["file"] or "–",
            }
            for index, cluster in enumerate(summary["clusters"])
        ],
        sentences(
            "Each signal's cluster is in labels.csv.",
            is_split and summary["refined"] and "The clusters were refined by a Gaussian mixture.",
            is_split and not summary["refined"] and "The clusters are those of the plain method.",
        ),
        text=("Cluster", "Edge list"),
    )
    if is_split:
        stretch = -(-summary["signals"] // _MOST_STRETCHES)
        caption = sentences(
            "The cluster of each signal, in the order of the file.",
            stretch > 1 and f"A stripe stands for {stretch:,} signals, darker for a greater share.",
        )
        yield Plot(
            "labels", partial(_stripes, result.labels, len(summary["clusters"]), stretch), caption
        )


def _evidence(summary: dict[str, Any]) -> Iterator[Block]:
    if not (rows := evidence_rows(summary)):
        return
    yield verdict(summary)
    yield Table(
        [{head.capitalize(): cell for head, cell in row.items()} for row in rows],
        "The score is the mean log-density of held-out signals, in nats. Each number is set "
        "against the last that was accepted, and its gain must exceed what is needed. A narrow "
        "gain is retested with splits that never saw the held-out signals.",
        text=(),
    )
    caption = "The score of each number of clusters. Hollow ones gain too little to be accepted."
    yield Plot("evidence", partial(_scores, summary), caption)


def _scores(summary: dict[str, Any], sheet: Sheet) -> None:
    rows, color = pd.DataFrame(summary["evidence"]), drawing.COLORS[0]
    axes = sheet.chart("Clusters", "Score (nats a signal)", height=2.4)
    axes.plot(rows["n_clusters"], rows["score"], "o-", color=color, mfc="white")
    axes.plot("n_clusters", "score", "o", data=rows[rows["accepted"]], color=color)
    line = axes.axvline(chosen(summary), color=drawing.GREY, ls=":")
    drawing.count_along(axes.xaxis)
    sheet.legend([(line, "chosen")])


def _graphs(result: Result) -> Iterator[Block]:
    labels, edges, weights = (result.arrays[key] for key in ("labels", "edges", "weights"))
    present = np.unique(edges[:, 0])
    graphs = {}
    for cluster in present[:MOST_GRAPHS]:
        own = edges[:, 0] == cluster
        ends = edges[own, 1:].T
        graphs[f"Cluster {cluster}"] = np.hstack([ends, ends[::-1]]), np.tile(weights[own], 2)
    heaviest = {name: _heaviest(*graph) for name, graph in graphs.items()}
    layout = lay_out(
        len(labels),
        np.unique(np.hstack([ends for ends, _ in heaviest.values()]), axis=1),
        result.arrays.get("positions"),
        is_map=result.summary.get("geographic", False),
        most_edges=MOST_GRAPHS * MOST_EDGES,
    )
    left_out = len(present) > MOST_GRAPHS and f"Only the first {MOST_GRAPHS} graphs are drawn."
    notes = sentences(
        "A wider edge is heavier.",
        layout.note,
        any(len(weights) > 2 * MOST_EDGES for _, weights in graphs.values())
        and f"Of each graph, the {MOST_EDGES:,} heaviest edges are drawn.",
        left_out,
    )
    caption = sentences(
        "The learned graphs, on one layout.",
        len(labels) > plots_graph.MOST_LABELLED_ALONE and "The nodes are too many to label.",
        notes,
    )
    yield Plot("layout", partial(plots_graph.overlaid_graphs, layout, heaviest, labels), caption)
    caption = sentences("Each graph by itself, on the same layout.", notes)
    yield Plot("graphs", partial(plots_graph.weighted_graphs, layout, heaviest, labels), caption)
    caption = sentences(
        "The same graphs as matrices. Nodes stand in the order of their labels.",
        len(labels) > plots_graph.MATRIX_SIDE and "A dot is the heaviest edge in a block of nodes.",
        left_out,
    )
    yield Plot("weights", partial(plots_graph.weight_matrices, len(labels), graphs), caption)


def _heaviest(ends: Array, weights: Array) -> tuple[Array, Array]:
    """The second half of the links is the first, the other way round."""
    half = len(weights) // 2
    edges = (-weights[:half]).argsort(kind="stable")[:MOST_EDGES]
    links = np.append(edges, edges + half)
    return ends[:, links], weights[links]


def _stripes(labels: pd.DataFrame, count: int, stretch: int, sheet: Sheet) -> None:
    stripe = labels["signal"].to_numpy() // stretch
    shares = np.zeros((count, stripe[-1] + 1))
    np.add.at(shares, (labels["cluster"].to_numpy(), stripe), 1)
    axes = sheet.chart("Signal", "Cluster", drawing.WIDE, min(4, 0.9 + 0.25 * count))
    extent = (-0.5, shares.shape[1] * stretch - 0.5, count - 0.5, -0.5)
    shares /= shares.sum(axis=0).clip(min=1)
    axes.imshow(shares, "Blues", aspect="auto", extent=extent, vmin=0, vmax=1)
    axes.grid(False)
    drawing.count_along(axes.xaxis)
    drawing.count_along(axes.yaxis)
