"""Data that was recorded, with the graph that goes with it."""

from dataclasses import replace
from typing import Any

import numpy as np

from graphlms.agents.features.design import Design
from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import Graph
from graphlms.network.lanes.draws import generator_for
from graphlms.problems.base import Data
from graphlms.problems.recording import tasks
from graphlms.problems.recording.seasons import described, find_seasons
from graphlms.problems.recording.world import Recorded
from graphlms.readers.graphs.sources import build_graph
from graphlms.readers.recordings.recording import (
    Recording,
    read_recordings,
)
from graphlms.readers.targets import choose_nodes
from graphlms.scenarios.schema.scenario import Scenario
from graphlms.scenarios.schema.tables import DataSettings, ScenarioSettings

GRAPH_TIME_POWER = 100.0
"""Its entries have no unit. The levels are the largest, at up to some ten usual changes."""


def recorded_data(scenario: Scenario) -> Data:
    settings, objects = scenario.settings, scenario.objects
    data = _with_defaults(settings.data)
    assert data.train
    recordings = read_recordings(data, objects)
    first = recordings["input"]
    iterations = settings.iterations or len(first.values)
    if iterations > len(first.values):
        raise InputError(
            f"iterations: {iterations:,}, but {first.name} has {len(first.values):,} rows"
        )
    score_from = int(iterations * data.train)

    source = objects.get("graph")
    if settings.graph.learn is not None and source is None:
        source = _learnt_graph(settings, first, iterations, score_from)
    graph = build_graph(settings.graph, settings.seed, source, first.labels or ())
    values = {key: recording.on(graph)[:iterations] for key, recording in recordings.items()}
    if data.forecast:
        task = tasks.forecasting(values["input"], data.forecast)
    elif data.hidden is not None:
        hidden = choose_nodes(
            graph, data.hidden, generator_for(settings.seed, "hidden"), "data.hidden"
        )
        if not hidden.any():
            raise InputError("data.hidden: it selects no node")
        task = tasks.reconstruction(values["input"], graph, hidden, score_from)
    else:
        task = tasks.filtering(values["input"], values["output"])

    design, notes = None, [note for recording in recordings.values() for note in recording.notes]
    if data.regressor == "graph-time":
        if data.season in (None, True):
            seasons = find_seasons(values["input"][:score_from], first.times)
            data = replace(data, season=seasons or False)
            notes.append(described(seasons))
        design = _design(data)
    elif data.output is None:
        task = tasks.for_shift_register(task, difference=bool(data.difference))

    wanted = task.readings - task.offset
    if np.isnan(wanted[score_from:]).all():
        raise InputError(f"{first.name}: no reading from row {score_from + 1:,} on can be scored")
    size = float(max(np.nanmax(np.abs(wanted)), np.nanmax(np.abs(task.input), initial=0)))
    if size > 1e100:
        raise InputError(f"{first.name}: a value of {size:.3g} is too large to square safely")
    return Data(
        graph,
        data,
        Recorded(
            series=task.series(),
            learn_until=iterations if data.hidden is None else score_from,
            horizon=data.forecast or 1,
            design=design,
        ),
        iterations,
        score_from,
        usual_error=size**2 or 1.0,
        input_scale=GRAPH_TIME_POWER if design else _power(task.input[: score_from or None]),
        task=task,
        times=None if first.times is None else first.times[:iterations],
        notes=tuple(notes),
        given=values if objects.keys() & values.keys() else {},
        entries=tuple(design.names) if design else (),
    )


def _with_defaults(data: DataSettings) -> DataSettings:
    data = replace(data, train=data.train or 0.5)
    keys_of_paper = (data.output, data.order, data.difference)
    if data.regressor != "paper" and all(key is None for key in keys_of_paper):
        return replace(data, regressor="graph-time", lags=data.lags or 3, hops=data.hops or 2)
    difference = data.difference is not False if data.forecast else None
    return replace(data, regressor="paper", order=data.order or 3, difference=difference)


def _design(data: DataSettings) -> Design:
    assert data.lags
    assert data.hops
    seasons = data.season if isinstance(data.season, tuple) else (data.season,)
    return Design(
        ahead=data.forecast or 0,
        lags=data.lags,
        hops=data.hops,
        seasons=tuple(dict.fromkeys(season for season in seasons if season)),
    )


def _power(inputs: np.ndarray) -> float:
    return float(np.square(inputs).mean(axis=0).max()) or 1.0


def _learnt_graph(
    settings: ScenarioSettings, recording: Recording, iterations: int, score_from: int
) -> Graph:
    from graphlms.learning import GRASCale

    assert settings.graph.learn
    rows = int(iterations * settings.graph.learn)
    if rows > score_from:
        raise InputError(
            f"graph.learn: {settings.graph.learn:g} of the rows reaches into the part that is "
            f"scored, which starts at {score_from / iterations:.3g} (data.train)"
        )
    signals = recording.values[:rows]
    with np.errstate(invalid="ignore"):
        signals = signals - np.nansum(signals, axis=0) / (~np.isnan(signals)).sum(axis=0)
    degree: dict[str, Any] = {"degree": settings.graph.degree} if settings.graph.degree else {}
    try:
        learner = GRASCale(n_clusters=1, random_state=settings.seed % 2**32, **degree)
        weights = learner.fit(np.nan_to_num(tasks.held(signals))).adjacencies_[0]
    except ValueError as error:
        raise InputError(f"graph.learn: from the first {rows:,} rows: {error}") from error
    # BLAS rounds differently from one processor to the next, and the digest must not.
    weights = weights.astype(np.float32)
    note = f"learnt from the first {rows:,} rows of {recording.name}"
    return Graph.from_matrix(weights, recording.labels, notes=[note])
