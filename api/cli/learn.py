"""`graphlms learn`: from a table of signals to their clusters and a graph for each."""

import hashlib
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from graphlms.agents.memory import Array
from graphlms.analysis.results.evidence import evidence_rows, verdict
from graphlms.analysis.results.folder import Workspace
from graphlms.analysis.results.statistics import ratio
from graphlms.analysis.results.summary import FORMAT, for_json
from graphlms.cli.terminal import console, print_table
from graphlms.learning import GRASCale
from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import Graph, natural_order, numbered
from graphlms.network.runtime.progress import Progress
from graphlms.readers.graphs.graph_files import with_positions
from graphlms.readers.graphs.nodes import read_coordinates
from graphlms.readers.labels import counted, listed
from graphlms.readers.questions import Question, asking
from graphlms.readers.recordings.recording import Recording, read_recording
from graphlms.readers.settings import NodeSettings, TableSettings
from graphlms.scenarios.schema.validation import validated
from graphlms.scenarios.writing import edge_list
from graphlms.study.result import Result


def learn(
    signals: Path,
    learner: GRASCale,
    *,
    coordinates: Path | None,
    center: bool,
    reading: Mapping[str, Any],
    out: Path | None,
    progress: Progress,
) -> Result:
    """Fit `learner` to the file's rows and store the results. `reading` holds `[data]` keys."""
    settings, place_settings = _settings(reading)
    try:
        recording = read_recording(signals, settings, series=False)
    except Question as question:
        question.table = None
        raise
    order = natural_order(recording.labels or numbered(recording.values.shape[1]))
    labels = [recording.labels[at] if recording.labels else str(at) for at in order]
    values = recording.values[:, order]
    rows = np.flatnonzero(~np.isnan(values).all(axis=1))
    notes = [*recording.notes, *_gap_notes(values, labels)]
    values = _filled(values[rows])
    if center:
        values -= values.mean(axis=0)
        notes.append("Each node's mean was subtracted.")
    places = Graph.from_matrix(sparse.csr_array((len(labels), len(labels))), labels)
    if coordinates:
        places = _placed(places, coordinates, place_settings, recording.labels or labels)
        notes += places.notes
    for note in notes:
        progress.note(note)

    name = signals.stem.replace("*", "") or "signals"
    with Workspace(out, f"{name}-graphs", "learn") as workspace:
        notes += _fit(learner, values, recording.name, progress)
        graphs = [Graph.from_matrix(weights, labels) for weights in learner.adjacencies_]
        result = _result(learner, graphs, _labels_table(learner, recording, rows))
        result.summary |= {"name": name, "centered": center, "notes": notes}
        if places.positions is not None:
            result.summary["geographic"] = places.geographic
            result.arrays["positions"] = places.positions
        progress.update("Writing the report", 0, 1)
        result.write(workspace.draft())
        result.publish(workspace)
        progress.update("Writing the report", 1, 1)
    return result


def print_learnt(result: Result) -> None:
    assert result.folder
    console().print()
    if rows := evidence_rows(result.summary):
        print_table(list(rows[0]), [list(row.values()) for row in rows])
        console().print(f"{verdict(result.summary)}\n")
    print_table(
        ["cluster", "signals", "edges", "edge list"],
        (
            [index, f"{cluster['signals']:,}", f"{cluster['edges']:,}", cluster["file"] or "–"]
            for index, cluster in enumerate(result.summary["clusters"])
        ),
    )
    console().print(f"Report: {result.folder / 'report.html'}")


def _settings(reading: Mapping[str, Any]) -> tuple[TableSettings, NodeSettings]:
    """The settings for reading the signals, and those for reading the coordinates."""
    keys = {key.removeprefix("data."): value for key, value in reading.items()}
    of_places = keys.pop("coordinates", {})
    if not isinstance(of_places, dict):
        raise InputError("--set coordinates: give the file with --coordinates")
    for key in [key for key in keys if key.startswith("coordinates.")]:
        of_places[key.removeprefix("coordinates.")] = keys.pop(key)
    try:
        return validated(TableSettings, keys), validated(NodeSettings, of_places)
    except InputError as error:
        raise InputError(f"--set {error}") from None


def _placed(nodes: Graph, file: Path, settings: NodeSettings, columns: Sequence[str]) -> Graph:
    try:
        with asking("data", settings, inside="coordinates"):
            table = read_coordinates(file, settings, set(columns))
    except Question as question:
        question.table = None
        raise
    return with_positions(nodes, table, columns)


def _filled(values: Array) -> Array:
    """A gap gets its node's mean, plus how far the signal's other nodes are from theirs.

    A node that never varies stays constant, so that it gets no edge.
    """
    missed = np.isnan(values)
    if not missed.any():
        return values
    most = np.fmax.reduce(values, axis=0, initial=-np.inf)
    varies = most > np.fmin.reduce(values, axis=0, initial=np.inf)
    means = ratio(np.nansum(values, axis=0), (~missed).sum(axis=0))
    offsets = ratio(
        np.nansum((values - means)[:, varies], axis=1), (~missed[:, varies]).sum(axis=1)
    )
    guesses = np.where(
        varies, means + np.nan_to_num(offsets)[:, None], np.nan_to_num(most, neginf=0)
    )
    return np.where(missed, guesses, values)


def _gap_notes(values: Array, labels: list[str]) -> list[str]:
    missed, notes = np.isnan(values), []
    blank_rows, blank_nodes = missed.all(axis=1), missed.all(axis=0)
    if gaps := int(missed[~blank_rows][:, ~blank_nodes].sum()):
        notes.append(
            f"Filled {counted(gaps, 'missing cell')}, each with its node's mean plus its "
            "signal's mean departure from the other nodes' means."
        )
    if blank_rows.any():
        notes.append(f"Left out {counted(int(blank_rows.sum()), 'signal')} without any value.")
    if blank_nodes.any():
        blank = listed(
            label for label, is_blank in zip(labels, blank_nodes, strict=True) if is_blank
        )
        notes.append(f"Nodes without any value get no edges: {blank}.")
    return notes


def _fit(learner: GRASCale, values: Array, name: str, progress: Progress) -> list[str]:
    """Returns the estimator's warnings."""
    if min(values.shape) < 2:
        raise InputError(
            f"{name}: {counted(len(values), 'signal')} on {counted(values.shape[1], 'node')}; "
            "learning a graph takes at least two of each"
        )
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            learner.fit(values, progress=lambda *counts: progress.update("Learning", *counts))
        except ValueError as error:
            raise InputError(f"{name}: {error}") from error
    notes = list(
        dict.fromkeys(str(w.message).replace("max_clusters", "--max-clusters") for w in caught)
    )
    for note in notes:
        progress.note(note)
    return notes


def _labels_table(learner: GRASCale, recording: Recording, rows: Array) -> pd.DataFrame:
    times = {} if recording.times is None else {"time": recording.times[rows]}
    found = {"cluster": learner.labels_, "membership": learner.memberships_.max(axis=1)}
    return pd.DataFrame({"signal": rows} | times | found)


def _result(learner: GRASCale, graphs: list[Graph], labels: pd.DataFrame) -> Result:
    files = {f"graph-{at}.csv": edge_list(g).encode() for at, g in enumerate(graphs) if g.links}
    edges = np.argwhere(np.triu(learner.adjacencies_))
    sizes = np.bincount(learner.labels_, minlength=len(graphs))
    clusters = [
        {
            "signals": sizes[at],
            "edges": graph.links // 2,
            "isolated": (np.diff(graph.weights.indptr) == 0).sum(),
            "file": f"graph-{at}.csv" if graph.links else None,
        }
        for at, graph in enumerate(graphs)
    ]
    summary = {
        "format": FORMAT,
        "task": "learning",
        "signals": len(labels),
        "nodes": graphs[0].nodes,
        "seed": learner.random_state,
        "degree": learner.degree,
        "refine": learner.refine,
        "refined": learner.refined_,
        "objective": learner.objective_,
        "evidence": [row._asdict() for row in learner.evidence_],
        "stride": learner.stride_,
        "clusters": clusters,
        "digest": hashlib.sha256(
            b"".join([learner.labels_.tobytes(), *files.values()])
        ).hexdigest(),
        "tables": ["labels"],
    }
    arrays = {
        "labels": np.array(graphs[0].labels),
        "edges": edges,
        "weights": learner.adjacencies_[tuple(edges.T)],
        "memberships": learner.memberships_,
    }
    return Result(for_json(summary), {"labels": labels}, arrays, files)
