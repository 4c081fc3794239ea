"""The nodes that stand out by what they do, in words, for the report and for `explore.html`."""

from typing import NamedTuple

from graphlms.analysis.report.view import Run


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
    seen = run.behaviours[algorithm]
    return Group(
        "Nodes whose neighbours heard other values than they held",
        {node: f"off by {seen.mean_gap[node]:.2g} on average" for node in seen.misheard(most)},
    )


def worst(run: Run, algorithm: str, most: int) -> Group:
    seen = run.behaviours[algorithm]
    errors = {node: seen.late_error[node] for node in seen.worst(most * run.headline.is_error)}
    return Group(
        "Nodes with the greatest error in the second half",
        {n: run.headline.text(run.headline.stored(e), with_unit=True) for n, e in errors.items()},
    )
