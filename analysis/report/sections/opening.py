"""What happened, in a few sentences, and at which nodes it went worst."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from graphlms.analysis.measures import diverged
from graphlms.analysis.report import anomalies, parts, seconds
from graphlms.analysis.report.page import Block, Row, Table, sentences
from graphlms.analysis.report.view import Run
from graphlms.analysis.results.entries import Entry
from graphlms.analysis.results.impact import MOST_TWINS
from graphlms.analysis.results.units import escapes, percent, size
from graphlms.readers.labels import counted

WORST_NODES = 3
_MOST_NAMED = 3


def in_short(run: Run) -> Iterator[Block]:
    outcome = sentences(
        parts.ranking(run.entries), _own_models(run), _baseline(run.entries), _spending(run.senders)
    )
    if len(set(run.summary.get("partial", {}).get("done", {}).values()) - {0}) > 1:
        outcome = (
            "The algorithms were interrupted at different iterations, so their final errors and "
            "their traffic cannot be compared."
        )
    failed = parts.listed([f"“{name}”" for name in diverged(run.summary)], _MOST_NAMED)
    paragraphs = (
        sentences(run.is_model and _bytes_to_target(run.senders), seconds.in_short(run.entries)),
        sentences(outcome, failed and f"That leaves out {failed}, which diverged."),
        sentences(_faults(run), *escapes(run.summary), *_anomalies(run)),
    )
    return filter(None, paragraphs)


def worst_nodes(run: Run) -> Iterator[Block]:
    yield Table(
        [row for entry in run.drawn for row in _worst_of(run, entry)],
        sentences(
            f"The {WORST_NODES} scored nodes with the worst final {run.entries[0].headline.noun}.",
            "All are in nodes.csv.",
            run.summary["faults"] and "A node that lies, or is dead by then, is not scored.",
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
        yield row | {"Faults at it": _faults_at(run, node)}


def _faults_at(run: Run, node: int) -> str:
    names = [
        f"{index}: {fault['kind']}"
        for index, fault in enumerate(run.summary["faults"])
        if "nodes" in fault and node in run.result.arrays.get(f"faults/{index}", ())
    ]
    return parts.listed(names, _MOST_NAMED) or "–"


def _bytes_to_target(senders: Sequence[Entry]) -> str:
    if not (reached := [entry for entry in senders if entry.facts["to_target"]]):
        return ""
    reached.sort(key=lambda entry: entry.facts["to_target"]["total_bytes"])
    each = [f"{size(e.facts['to_target']['total_bytes'])} with {parts.named([e])}" for e in reached]
    missing = [entry for entry in senders if entry not in reached]
    return sentences(
        f"To reach {parts.target_phrase(reached[0])}, the network sends {parts.listed(each, 5)}.",
        missing and f"With {parts.named(missing)}, it is not reached.",
    )


def _own_models(run: Run) -> str:
    own = [entry.facts.get(f"node_{run.headline.name}") for entry in run.entries]
    if not (known := sorted(value for value in own if value is not None)):
        return ""
    values = " to ".join(dict.fromkeys(map(run.headline.text, (known[0], known[-1]))))
    return f"These figures are of the mean model; the nodes' own models have {values}."


def _baseline(entries: Sequence[Entry]) -> str:
    known = [e for e in entries if math.isfinite(e.error + e.value("baseline_mse"))]
    if not known:
        return ""
    better = [entry for entry in known if entry.error < entry.value("baseline_mse")]
    baseline = f"The baseline, {known[0].summary['baseline']},"
    if not better:
        return f"{baseline} is not beaten."
    return f"{baseline} is beaten by {parts.named(better)}."


def _spending(senders: Sequence[Entry]) -> str:
    if not any(entry.facts["total_bytes"] for entry in senders):
        return ""
    least, *_, most = sorted([*senders, senders[0]], key=lambda entry: entry.value("total_bytes"))
    low, high = (size(entry.value("total_bytes")) for entry in (least, most))
    if low == high:
        return f"The network sends {low} in a run."
    fewest, greatest = (
        parts.named([entry for entry in senders if size(entry.value("total_bytes")) == amount])
        for amount in (low, high)
    )
    return f"The least sent in a run is {low}, by {fewest}, and the most is {high}, by {greatest}."


def _faults(run: Run) -> str:
    faults = run.summary["faults"]
    if not faults:
        return ""
    kinds = parts.listed(list(dict.fromkeys(fault["kind"] for fault in faults)), 5)
    injected = f"The scenario injects {counted(len(faults), 'fault')}: {kinds}."
    headline = run.headline
    key = "added_db" if headline.is_error else "added"
    gaps = [
        (impact[key], index, name)
        for index, fault in enumerate(faults)
        for name, impact in fault["impact"].items()
        if impact.get(key) is not None
    ]
    # With one twin for all, no gap is that of a single fault.
    if not gaps or len(faults) > MOST_TWINS:
        return injected
    added, index, name = max(gaps)
    if not headline.is_error:
        harm = (
            f"The most harm is done by fault {index} ({faults[index]['kind']}), to “{name}”: "
            f"{headline.noun} is worse by {headline.gap(added).lstrip('+')} on average, over its "
            "period and the recovery."
        )
        return f"{injected} {harm if added > 0 else 'No harm was measured.'}"
    if added < 0.05:
        return f"{injected} No added error was measured."
    return (
        f"{injected} The most error is added by fault {index} ({faults[index]['kind']}), "
        f"to “{name}”: {added:.1f} dB on average, over its period and the recovery."
    )


def _anomalies(run: Run) -> Iterator[str]:
    for find, what in (
        (anomalies.stuck, "The reading of {} stayed the same over several recorded moments."),
        (anomalies.misheard, "The messages of {} arrived with other values than the sender held."),
    ):
        nodes = {node for name in run.behaviours for node in find(run, name, len(run.labels)).nodes}
        if names := [str(label) for label in run.labels[sorted(nodes)]]:
            yield what.format(f"node{'s' * (len(names) > 1)} {parts.listed(names, _MOST_NAMED)}")
