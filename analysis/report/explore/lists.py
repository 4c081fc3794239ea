"""The nodes that are worth a look. Each list has all of them, so that the page can count them."""

from collections.abc import Iterator

import numpy as np

from graphlms.agents.memory import Array
from graphlms.analysis.report import anomalies
from graphlms.analysis.report.anomalies import Group
from graphlms.analysis.report.view import Run
from graphlms.analysis.results.entries import rows_of
from graphlms.analysis.results.units import duration

_WORST = 5


def lists_of(run: Run, name: str) -> list[Group]:
    worst = anomalies.worst(run, name, _WORST)
    groups = [
        anomalies.stuck(run, name, len(run.labels)),
        anomalies.misheard(run, name, len(run.labels)),
        _crashed(run, name),
        _empty(run, name),
        _distrusted(run, name),
        Group("Traced nodes", dict.fromkeys(traced_nodes(run), "")),
    ]
    groups = [Group(f"{group.title}: {len(group.nodes):,}", group.nodes) for group in groups]
    groups.append(Group(f"{worst.title}: the worst {len(worst.nodes)}", worst.nodes))
    return [group for group in groups if group.nodes]


def traced_nodes(run: Run) -> list[int]:
    if "traced_nodes" not in run.result.tables:
        return []
    return run.numbered(run.result.traced_nodes["node"].unique()).tolist()


def crashes(run: Run, name: str) -> Iterator[tuple[Array, int, float]]:
    """The nodes, start and stop of each crash that has begun. One that lasts stops at infinity."""
    if "faults" not in run.result.tables:
        return
    last = run.behaviours[name].moments[-1]
    faults = rows_of(run.result.faults, name, "fault", "kind", "start", "stop")
    for index, kind, start, stop in faults.astype({"start": float, "stop": float}).itertuples(
        index=False
    ):
        if kind == "crash" and start <= last:
            yield run.result.arrays[f"faults/{index}"], int(start), stop if stop <= last else np.inf


def _crashed(run: Run, name: str) -> Group:
    """A crash may be over between two moments, and a plug-in's shows only in the moments."""
    periods: dict[int, list[str]] = {}
    for nodes, start, stop in crashes(run, name):
        period = f"{start:,} to {'the end' if stop == np.inf else f'{stop - 1:,.0f}'}"
        for node in nodes.tolist():
            periods.setdefault(node, []).append(period)
    found = {node: f"iterations {' and '.join(own)}" for node, own in periods.items()}
    is_dead = (run.result.arrays[f"{name}/moments/dead"] > 0) & (_runs_died(run, name) == 0)
    moments = run.behaviours[name].moments
    for node in np.flatnonzero(is_dead.any(axis=0)).tolist():
        found.setdefault(node, f"by iteration {moments[is_dead[:, node].argmax()]:,}")
    return Group("Nodes that crashed", found)


def _empty(run: Run, name: str) -> Group:
    died, runs, found = _runs_died(run, name), run.summary["runs"], {}
    if died.any():
        seconds = run.nodes("death_s", name)
        for node in np.lexsort([seconds, -died])[: np.count_nonzero(died)].tolist():
            some = f", in {died[node]:,.0f} of {runs:,} runs" * bool(died[node] < runs)
            found[node] = f"after {duration(seconds[node])}{some}"
    return Group("Nodes whose battery ran out", found)


def _runs_died(run: Run, name: str) -> Array:
    if "runs_died" not in run.result.nodes:
        return np.zeros(len(run.labels))
    return np.nan_to_num(run.nodes("runs_died", name).astype(float))


def _distrusted(run: Run, name: str) -> Group:
    """Where nobody trusts anybody, no node stands out."""
    shares = run.behaviours[name].trusted_by[-1]
    is_listed = (shares < 0.5) & (run.result.arrays[f"{name}/moments/dead"][-1] < 1)
    nodes = np.flatnonzero(is_listed & (shares > 0).any())
    nodes = nodes[shares[nodes].argsort(kind="stable")]
    return Group(
        "Nodes that most listeners distrust at the end (faulty, or of another cluster)",
        {node: f"trusted by {shares[node]:.0%}" for node in nodes.tolist()},
    )
