"""The graph: its clusters, its trust and its traffic."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from graphlms.agents.memory import Array
from graphlms.analysis.report import plots_graph, plots_time
from graphlms.analysis.report.page import Block, Plot, Row, Table
from graphlms.analysis.report.view import Run
from graphlms.analysis.results.effects import FIXED_TRUST
from graphlms.analysis.results.units import amount, size
from graphlms.analysis.results.wording import sentences

MOST_PANELS = 5


def clusters(run: Run) -> Iterator[Block]:
    if not run.sender_names or not run.summary["links"] or _is_one_team(run):
        return
    yield Table(
        [{"Algorithm": name} | _counts(run, name) for name in run.sender_names],
        sentences(
            "Links that their receivers trust at the end in most runs. An inferred cluster is "
            "two or more nodes joined by edges trusted every way that they go.",
            run.has_truth and "A true cluster that is not connected counts as several.",
            run.summary["faults"] and "The links of faulty nodes count here too.",
            run.links_note,
        ),
    )
    yield _matrices(run)
    yield _map(run)


def trust(run: Run) -> Iterator[Block]:
    if run.senders and plots_time.trust_columns(run.result) and not _is_one_team(run):
        caption = "The share of links that their receivers trust, over the honest, live nodes."
        draw = partial(plots_time.trust_curves, run.result, run.drawn)
        yield Plot("trust", draw, sentences(caption, run.shading, run.left_out))


def traffic_map(run: Run) -> Iterator[Block]:
    if not run.has_traffic:
        return
    by_cost: dict[float, str] = {}  # algorithms that send alike would give the same picture
    for name in [*_shown(run), *run.sender_names]:
        by_cost.setdefault(run.summary["algorithms"][name]["total_bytes"], name)
    panels = {
        name: (run.nodes("total_bytes", name), run.links("received_bytes", name))
        for name in list(by_cost.values())[:3]
    }
    widest = plots_graph.widest_edge(run.layout, panels)
    caption = sentences(
        "Traffic on the graph, in one run. A node's colour shows the bytes that it sent.",
        widest
        and "An edge's width shows the payload that arrived over it, both ways: "
        f"{size(widest)} for the widest.",
        run.layout.note,
        _others(run, len(panels)),
    )
    yield Plot("traffic", partial(plots_graph.traffic_maps, run.layout, panels), caption)


def _is_one_team(run: Run) -> bool:
    """With a common optimum and no trust rule, there are no clusters to show."""
    is_shared = "disagreement_db" in run.entries[0].facts
    rules = {algorithm.get("trust") for algorithm in run.scenario.get("algorithm", [])}
    return is_shared and rules <= {"everyone", "nobody"}


def _counts(run: Run, name: str) -> Row:
    trusted, sizes = _trusted(run, name), np.bincount(run.nodes("inferred_cluster", name))
    classes = {"Links trusted": _same(run)}
    if run.has_truth:
        classes = {"Trusted within clusters": _same(run), "Trusted across": ~_same(run)}
    return {
        head: f"{amount(trusted[links].sum())} of {amount(links.sum())}"
        for head, links in classes.items()
    } | {
        "Inferred clusters": amount((sizes > 1).sum()),
        "Lone nodes": amount((sizes == 1).sum()),
    }


def _matrices(run: Run) -> Plot:
    same, count = _same(run), len(run.labels)
    topology = np.where(same, 0, 1)
    kinds = {
        name: np.where(_trusted(run, name), topology, np.where(same, 2, -1)) for name in _shown(run)
    }
    names: list[str | None] = ["link, or trusted link", None, "not trusted"]
    order = np.arange(count)
    if run.has_truth:
        names = ["within a cluster", "across clusters", "within a cluster, but not trusted"]
        order = run.nodes("cluster").argsort(kind="stable")
    caption = sentences(
        "The graph's links, beside those trusted at the end in most runs.",
        run.links_note,
        f"Nodes stand in the order of their {'true clusters' if run.has_truth else 'labels'}.",
        count > plots_graph.MATRIX_SIDE
        and f"A dot stands for about {count / plots_graph.MATRIX_SIDE:,.0f} nodes each way, "
        "and shows the commonest kind of link among them.",
        _others(run, len(kinds)),
    )
    draw = partial(plots_graph.link_matrices, run.ends, order, kinds, names, topology)
    return Plot("links", draw, caption)


def _map(run: Run) -> Plot:
    panels = [(n, run.nodes("inferred_cluster", n), _trusted(run, n)) for n in _shown(run)]
    if run.has_truth:
        panels.insert(0, ("True clusters", run.nodes("cluster"), _same(run)))
    caption = sentences(
        "The nodes by inferred cluster.",
        not run.moves and "Dark edges are trusted every way that they go.",
        f"Hollow nodes are alone, or outside the {plots_graph.MOST_CLUSTERS} largest clusters.",
        run.layout.note,
        _others(run, len(_shown(run))),
    )
    return Plot(
        "clusters", partial(plots_graph.cluster_maps, run.layout, run.labels, panels), caption
    )


def _others(run: Run, shown: int) -> str:
    if shown == len(run.sender_names):
        return ""
    return "The other algorithms are in nodes.csv and links.csv."


def _trusted(run: Run, name: str) -> Array:
    return run.links("trusted", name) > 0.5


def _same(run: Run) -> Array:
    """Whether each link is within a true cluster. A recording counts as one."""
    if run.has_truth:
        return run.links("same_cluster") == 1
    return np.ones(run.summary["links"], bool)


def _shown(run: Run) -> list[str]:
    """The algorithms that infer their trust, if any do."""
    rules = {a.get("name"): a.get("trust") for a in run.scenario.get("algorithm", [])}
    inferring = [name for name in run.sender_names if rules.get(name) not in FIXED_TRUST]
    return (inferring or run.sender_names)[:MOST_PANELS]
