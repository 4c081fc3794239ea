"""The numbers that the page's script reads. Those over time are moments × nodes, or × links."""

from base64 import b64encode
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps, colors

from graphlms.agents.measure import decibels
from graphlms.agents.memory import Array
from graphlms.analysis.report.anomalies import Group
from graphlms.analysis.report.drawing import COLORS, short
from graphlms.analysis.report.explore.choice import Choice, choose
from graphlms.analysis.report.explore.lists import lists_of, traced_nodes
from graphlms.analysis.report.explore.older import links_vary
from graphlms.analysis.report.view import Run
from graphlms.analysis.results.entries import rows_of
from graphlms.analysis.results.units import duration
from graphlms.analysis.results.wording import sentences

MOST_ALGORITHMS = 8
_MOST_LISTED = 500
_MOST_WANTED = 20
_MOST_TRACED_POINTS = 2_000
_MOST_TRACED_NUMBERS = 250_000
_MOST_FAULTS, _MOST_TARGETS = 2_000, 50_000
_NODE_BYTES, _POSITION_BYTES, _LINK_BYTES = 24, 11, 3
"""The bytes that a node, its movement and a link take, for each moment and algorithm."""

Data = dict[str, Any]


def page_data(run: Run) -> Data:
    names = list(run.behaviours)[:MOST_ALGORITHMS]
    moments = sum(len(run.behaviours[name].moments) for name in names)
    listed = {name: lists_of(run, name) for name in names}
    firsts = [list(group.nodes)[:_MOST_WANTED] for groups in listed.values() for group in groups]
    wanted = [*chain(traced_nodes(run)[:_MOST_WANTED], *firsts, _faulty_nodes(run))]
    moves = f"{names[0]}/moments/x" in run.result.arrays
    node_bytes = _NODE_BYTES + _POSITION_BYTES * moves
    choice = choose(run, list(dict.fromkeys(wanted)), node_bytes * moments, _LINK_BYTES * moments)
    nodes, faults = choice.nodes, _faults(run, choice)
    return {
        "errorName": run.headline.title,
        "errorNoun": run.headline.noun,
        "errorSubject": run.headline.subject,
        "errorSign": run.headline.sign,
        "errorScale": "dB"
        if run.headline.unit == "dB"
        else "log"
        if run.headline.is_error
        else "linear",
        "note": sentences(
            choice.note,
            moves
            and any(run.summary["algorithms"][name]["clock"] == "wait" for name in names)
            and "If rounds wait, nodes reach an iteration at different times. They stand where "
            "they were when the slowest did, so a link can look longer than the range.",
            len(names) < len(run.behaviours) and f"These are the first {len(names)} algorithms.",
            len(faults) < len(run.summary["faults"]) and f"The first {len(faults):,} faults show.",
        ),
        "labels": [short(str(label), 80) for label in run.labels[nodes]],
        "hasAllNodes": len(nodes) == len(run.labels),
        "traced": [at for at in choice.place[traced_nodes(run)].tolist() if at >= 0],
        "linksVary": links_vary(run),
        "points": _packed(choice.drawn(*choice.points.T)),
        "ends": _packed(choice.place[run.ends[:, choice.links]], "u2"),
        "linkCounts": np.bincount(run.ends.ravel(), minlength=len(run.labels))[nodes].tolist(),
        "algorithms": [
            _algorithm(run, name, choice, len(names)) | {"lists": _listed(groups, choice)}
            for name, groups in listed.items()
        ],
        "faults": faults,
        "scale": [colors.to_hex(color) for color in colormaps["YlOrRd"](np.linspace(0, 1, 64))],
        "colors": COLORS,
    }


def _algorithm(run: Run, name: str, choice: Choice, algorithms: int) -> Data:
    seen, nodes, links = run.behaviours[name], choice.nodes, choice.links
    errors, headline = pd.DataFrame(seen.error.T), run.headline
    level = _decibels if headline.is_error or headline.unit == "dB" else np.asarray
    worst = errors.max() if headline.better == "lower" else errors.min()
    rates = seen.received_bytes[:, links] / np.diff(seen.moments, prepend=-1)[:, None]
    least = 2 ** np.ceil(np.log2(rates.max(initial=1) / 65_000))
    dead, x, y = (run.result.arrays.get(f"{name}/moments/{key}") for key in ("dead", "x", "y"))
    assert dead is not None
    # A death in one run of many must not be rounded away, nor a survival.
    some_dead = np.where((dead > 0) & (dead < 1), dead.clip(0.01, 0.99), dead)
    return {
        "name": name,
        "points": x is not None and y is not None and _packed(choice.drawn(x, y)[..., nodes]),
        "dead": _steps(some_dead[:, nodes], "u1", 1 / 200),
        "living": _packed((1 - dead).sum(axis=1)) if dead.any() else None,
        "moments": seen.moments.tolist(),
        "seconds": _seconds(run, name, seen.moments),
        "periods": _periods(run, name, int(seen.moments[-1]) + 1),
        **{kind: _packed(values[:, nodes]) for kind, values in seen.sensors.readings.items()},
        "repeats": _packed(seen.sensors.repeats[..., nodes].max(axis=0).clip(max=65_535), "u2"),
        "error": _packed(level(seen.error[:, nodes])),
        "medianError": _packed(level(errors.median().to_numpy())),
        "worstError": _packed(level(worst.to_numpy())),
        "held": _packed(seen.held[:, nodes]),
        "gap": _packed(seen.gap[:, nodes]),
        "trustedBy": _steps(seen.trusted_by[:, nodes], "u1", 1 / 200),
        "trusted": _steps(seen.trusted[:, links], "u1", 1 / 200),
        "traffic": _steps(np.where(rates > 0, rates.clip(least), 0), "u2", least),
        "trace": _trace(run, name, choice, _MOST_TRACED_NUMBERS // algorithms),
    }


def _listed(groups: list[Group], choice: Choice) -> list[Data]:
    return [
        {
            "title": group.title,
            "count": len(group.nodes),
            "nodes": [
                [int(choice.place[node]), what]
                for node, what in group.nodes.items()
                if choice.place[node] >= 0
            ][:_MOST_LISTED],
        }
        for group in groups
    ]


def _seconds(run: Run, name: str, moments: Array) -> list[str] | None:
    """When each moment ends, in words."""
    if "seconds" not in run.summary["algorithms"][name]:
        return None
    return [*map(duration, rows_of(run.result.curves, name, "seconds").to_numpy()[moments, 0])]


def _periods(run: Run, name: str, end: int) -> list[list[int]]:
    """The faults' starts and stops. With clocks, each algorithm has iterations of its own."""
    if "faults" not in run.result.tables:
        return []
    periods = rows_of(run.result.faults, name, "start", "stop")[:_MOST_FAULTS].to_numpy(float)
    return np.fmin(periods, end).astype(int).tolist()


def _faults(run: Run, choice: Choice) -> list[Data]:
    """The first faults, as far as there is room for their nodes and links."""
    faults = [_fault(run, at, choice) for at in range(len(run.summary["faults"][:_MOST_FAULTS]))]
    targets = np.cumsum([len(fault.get("nodes", []) + fault.get("links", [])) for fault in faults])
    return faults[: np.searchsorted(targets, _MOST_TARGETS, "right")]


def _fault(run: Run, index: int, choice: Choice) -> Data:
    fault, targets = run.summary["faults"][index], run.result.arrays[f"faults/{index}"]
    kind = "links" if "links" in fault else "nodes"
    is_everywhere = len(targets) == run.summary[kind]
    chosen = choice.links if kind == "links" else choice.nodes
    return {
        "name": f"{index}: {fault['kind']}",
        "kind": fault["kind"],
        "everywhere": is_everywhere,
        kind: [] if is_everywhere else np.flatnonzero(np.isin(chosen, targets)).tolist(),
    }


def _trace(run: Run, name: str, choice: Choice, most_numbers: int) -> Data | None:
    """The traced values, as columns of iterations × nodes, or × links."""
    if "traced_nodes" not in run.result.tables:
        return None
    nodes, links = (rows_of(run.result.tables[t], name) for t in ("traced_nodes", "traced_links"))
    iterations = nodes["iteration"].unique()
    if not len(iterations):
        return None
    shown = [node for node in traced_nodes(run)[:_MOST_WANTED] if choice.place[node] >= 0]
    node_ids = run.numbered(nodes["node"][: len(nodes) // len(iterations)])
    first = links[: len(links) // len(iterations)]
    ends = np.array([run.numbered(first["sender"]), run.numbered(first["receiver"])])
    own_nodes = np.flatnonzero(np.isin(node_ids, shown))
    own_links = np.flatnonzero(np.isin(ends, shown).any(axis=0) & (choice.place[ends] >= 0).all(0))
    numbers = len(own_nodes) * nodes.shape[1] + len(own_links) * links.shape[1]
    rows = _thinned(len(iterations), min(_MOST_TRACED_POINTS, most_numbers // max(1, numbers)))

    def columns(table: pd.DataFrame, own: Array) -> Data:
        table = table.iloc[(rows[:, None] * (len(table) // len(iterations)) + own).ravel()]
        values = table.drop(columns=["iteration", "trusted"], errors="ignore").select_dtypes(
            "number"
        )
        return {
            name: _packed(column.to_numpy())
            for name, column in values.dropna(axis=1, how="all").items()
        }

    return {
        "iterations": iterations[rows].tolist(),
        "isThinned": len(rows) < len(iterations),
        "nodes": choice.place[node_ids[own_nodes]].tolist(),
        "ends": choice.place[ends[:, own_links]].T.tolist(),
        "atNodes": columns(nodes, own_nodes),
        "onLinks": columns(links, own_links),
    }


def _thinned(count: int, most: int) -> Array:
    """One random index from each stretch, since even steps could miss all that is sent seldom."""
    starts = np.unique(np.linspace(0, count, max(1, most) + 1).astype(int))
    return np.random.default_rng(0).integers(starts[:-1], starts[1:])


def _faulty_nodes(run: Run) -> list[int]:
    """A few nodes of each fault that is not everywhere."""
    nodes: list[int] = []
    for index, fault in enumerate(run.summary["faults"][:_MOST_WANTED]):
        targets = run.result.arrays[f"faults/{index}"]
        if len(targets) < run.summary["links" if "links" in fault else "nodes"]:
            nodes += (run.ends[1, targets[:3]] if "links" in fault else targets[:3]).tolist()
    return nodes


def _decibels(errors: Array) -> Array:
    """An error of 0 is known, and must not show as a node that is down."""
    return decibels(np.maximum(errors, errors[errors > 0].min(initial=1)))


def _packed(values: Array, kind: str = "f4") -> Data:
    with np.errstate(over="ignore"):
        return {"packed": kind, "bytes": b64encode(values.astype(f"<{kind}").tobytes()).decode()}


def _steps(values: Array, kind: str, step: float) -> Data:
    """Pack values as whole multiples of `step`. The largest number of the kind stands for NaN."""
    blank = np.iinfo(kind).max
    counts = np.nan_to_num(np.round(values / step), nan=blank)
    return _packed(counts, kind) | {"step": float(step), "blank": int(blank)}
