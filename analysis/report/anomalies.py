"""The nodes that stand out by what they do, in words, for the report and for `explore.html`."""

from typing import NamedTuple

import numpy as np

from graphlms.agents.memory import Array
from graphlms.analysis.report.view import Run
from graphlms.network.faults import FAULTS, Distorting, Forging, Garbling


class Group(NamedTuple):
    title: str
    nodes: dict[int, str]
    """What each node did, by its number."""


def stuck(run: Run, algorithm: str, most: int) -> Group:
    return Group(
        "Nodes whose reading stood still",
        {
            found.node: f"the same {found.reading} at each moment from iteration "
            f"{found.first:,} to {found.last:,}"
            for found in run.behaviours[algorithm].sensors.stuck(most)
        },
    )


def misheard(run: Run, algorithm: str, most: int) -> Group:
    seen, suspects = run.behaviours[algorithm], _may_be_altered(run)
    nodes = [node for node in seen.misheard(len(run.labels)) if suspects[node]][:most]
    return Group(
        "Nodes whose neighbours heard other values than they held",
        {node: f"off by {seen.mean_gap[node]:.2g} on average" for node in nodes},
    )


def _may_be_altered(run: Run) -> Array:
    """The nodes whose messages a fault can change. Elsewhere a gap is the work of an encoding or a
    delay, however unevenly that falls on the nodes."""
    suspects = np.zeros(len(run.labels), bool)
    for index, fault in enumerate(run.summary["faults"]):
        kind = FAULTS.get(fault["kind"])
        if kind is None or issubclass(kind, Forging | Garbling | Distorting):
            targets = run.result.arrays[f"faults/{index}"]
            suspects[run.ends[0, targets] if "links" in fault else targets] = True
    return suspects


def worst(run: Run, algorithm: str, most: int) -> Group:
    seen = run.behaviours[algorithm]
    errors = {node: seen.late_error[node] for node in seen.worst(most * run.headline.is_error)}
    return Group(
        "Nodes with the greatest error in the second half",
        {n: run.headline.text(run.headline.stored(e), with_unit=True) for n, e in errors.items()},
    )
