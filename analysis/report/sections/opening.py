"""What happened, in a few sentences, and at which nodes it went worst."""

from collections.abc import Iterator

import numpy as np

from graphlms.analysis.report import anomalies
from graphlms.analysis.report.page import Block, Row, Table
from graphlms.analysis.report.view import Run
from graphlms.analysis.results.entries import Entry
from graphlms.analysis.results.in_short import in_short
from graphlms.analysis.results.units import percent
from graphlms.analysis.results.wording import listed, sentences

WORST_NODES = 3
_MOST_NAMED = 3


def opening(run: Run) -> Iterator[Block]:
    return filter(None, [*in_short(run.result), sentences(*_anomalies(run))])


def worst_nodes(run: Run) -> Iterator[Block]:
    yield Table(
        [row for entry in run.drawn for row in _worst_of(run, entry)],
        sentences(
            f"The {WORST_NODES} scored nodes with the worst final {run.entries[0].headline.noun}.",
            "All are in nodes.csv.",
            run.entries[0].facts["dishonest_links"] is not None
            and "A node that lies is not scored.",
            run.left_out,
        ),
        text=("Algorithm", "Node", "Faults at it"),
        title="The worst nodes",
    )


def _worst_of(run: Run, entry: Entry) -> Iterator[Row]:
    name = entry.algorithm
    errors = run.nodes(run.headline.name, name).astype(float)
    scored = np.flatnonzero(np.isfinite(errors))
    for node in scored[(-run.headline.sign * errors[scored]).argsort(kind="stable")[:WORST_NODES]]:
        row = {"Algorithm": entry.label, "Node": str(run.labels[node])}
        row[run.headline.title] = run.headline.text(errors[node])
        row["The median node's"] = run.headline.text(np.median(errors[scored]))
        if name in run.behaviours:
            row["Trusted by its listeners"] = percent(run.behaviours[name].trusted_by[-1, node])
        yield row | {"Faults at it": _faults_at(run, name, node)}


def _faults_at(run: Run, algorithm: str, node: int) -> str:
    names = [
        f"{index}: {fault['kind']}"
        for index, fault in enumerate(run.summary["faults"])
        if "nodes" in fault and node in run.result.arrays.get(f"faults/{index}", ())
    ]
    if "runs_died" in run.result.nodes and run.nodes("runs_died", algorithm)[node] > 0:
        names.append("empty battery")
    return listed(names, _MOST_NAMED) or "–"


def _anomalies(run: Run) -> Iterator[str]:
    for find, what in (
        (anomalies.stuck, "The reading of {} stayed the same over several recorded moments."),
        (anomalies.misheard, "The messages of {} arrived with other values than the sender held."),
    ):
        nodes = {node for name in run.behaviours for node in find(run, name, len(run.labels)).nodes}
        if names := [str(label) for label in run.labels[sorted(nodes)]]:
            yield what.format(f"node{'s' * (len(names) > 1)} {listed(names, _MOST_NAMED)}")
