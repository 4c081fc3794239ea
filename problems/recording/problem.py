"""The keys of a recording, and loading it with the graph that goes with it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Ge, Gt, Le, Lt, MaxLen

from graphlms.agents.context import Traits
from graphlms.agents.features.design import Design
from graphlms.agents.measure import MSE
from graphlms.agents.settings import Label, Share
from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import Graph
from graphlms.network.lanes.draws import generator_for
from graphlms.problems.base import Data, Inputs, ProblemKeys
from graphlms.problems.recording import tasks
from graphlms.problems.recording.data import RecordedData
from graphlms.problems.recording.seasons import described, find_seasons
from graphlms.problems.recording.world import Recorded
from graphlms.problems.registers import check_order
from graphlms.readers.recordings.recording import Recording, RecordingFiles, read_recordings
from graphlms.readers.targets import choose_nodes

GRAPH_TIME_POWER = 100.0
"""The input scale of the regressor over graph and time. Its levels reach some ten usual changes."""
Season = Annotated[float, Ge(2), Le(1e9)]
_GRAPH_TIME_KEYS = ("lags", "hops", "season")


@dataclass(frozen=True, kw_only=True)
class RecordingKeys(RecordingFiles, ProblemKeys):
    """A graph filter on a recording, which `input` names, and the task to be done on it."""

    forecast: Annotated[int, Ge(1), Le(10_000)] | None = None
    """Predict each node's input this many rows ahead."""
    difference: bool | None = None
    """For the paper's regressor: forecast changes from changes, which is the default, or else
    levels from levels."""
    hidden: tuple[Label, ...] | Share | None = None
    """Reconstruct these nodes, or this share of the nodes, from the others."""
    train: Annotated[float, Gt(0), Lt(1)] | None = None
    """The first share of the rows, which is not scored. Hidden nodes learn only there.
    Default: 0.5."""

    regressor: Literal["graph-time", "paper"] | None = None
    """What a prediction is made from. Default: `graph-time`, but the paper's with `output`, `order`
    or `difference`."""
    lags: Annotated[int, Ge(1), Le(24)] | None = None
    """For `graph-time`: a node's own last changes, and one fewer of its neighbours'. Default: 3."""
    hops: Annotated[int, Ge(1), Le(8)] | None = None
    """For `graph-time`: how far readings travel. Default: 2."""
    season: Season | Annotated[tuple[Season, ...], MaxLen(3)] | bool | None = None
    """For `graph-time`: up to three [periods](forecasting.md#seasons) in rows, or false for none.
    By default they are looked for."""

    name = "graph-filter"

    @classmethod
    def takes(cls, table: Mapping[str, Any]) -> bool:
        return super().takes(table) and "input" in table

    @classmethod
    def stray(cls, key: str) -> str:
        return f"`{key}` is for synthetic data, but there is an `input`"

    def load(self, inputs: Inputs) -> Data:
        return _load(_with_defaults(self), inputs)

    def __post_init__(self) -> None:
        check_order(self.order)
        if sum(key is not None for key in (self.output, self.forecast, self.hidden)) != 1:
            raise ValueError("recorded data needs exactly one of `output`, `forecast` and `hidden`")
        if self.difference is not None and self.forecast is None:
            raise ValueError("`difference` goes only with `forecast`")
        for_paper = {"output": self.output, "order": self.order, "difference": self.difference}
        paper = [f"`{key}`" for key, value in for_paper.items() if value is not None]
        paper += ['regressor = "paper"'] * (self.regressor == "paper")
        other = [f"`{key}`" for key in _GRAPH_TIME_KEYS if getattr(self, key) is not None]
        other += ['regressor = "graph-time"'] * (self.regressor == "graph-time")
        if paper and other:
            raise ValueError(
                f"{paper[0]} is for the paper's regressor, and {other[0]} for the one over graph "
                "and time: leave one out"
            )


def _load(data: RecordingKeys, inputs: Inputs) -> Data:
    assert data.train
    recordings = read_recordings(data, inputs.objects)
    first = recordings["input"]
    iterations = inputs.iterations or len(first.values)
    if iterations > len(first.values):
        raise InputError(
            f"iterations: {iterations:,}, but {first.name} has {len(first.values):,} rows"
        )
    score_from = int(iterations * data.train)

    is_learnt = inputs.graph_settings.learn is not None and "graph" not in inputs.objects
    learnt = _learnt_graph(inputs, first, iterations, score_from) if is_learnt else None
    graph = inputs.graph(first.labels or (), learnt)
    values = {key: recording.on(graph)[:iterations] for key, recording in recordings.items()}
    if data.forecast:
        task = tasks.forecasting(values["input"], data.forecast)
    elif data.hidden is not None:
        hidden = choose_nodes(
            graph, data.hidden, generator_for(inputs.seed, "hidden"), "data.hidden"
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
    return RecordedData(
        graph=graph,
        settings=data,
        traits=Traits(
            has_regressors=True, has_signals=True, is_shifted=not design, is_recorded=True
        ),
        headline=MSE,
        order=data.order or len(design.names if design else ()),
        is_differenced=bool(data.difference),
        problem=Recorded(
            series=task.series(),
            learn_until=iterations if data.hidden is None else score_from,
            horizon=data.forecast or 1,
            design=design,
        ),
        iterations=iterations,
        score_from=score_from,
        usual_error=size**2 or 1.0,
        input_scale=GRAPH_TIME_POWER if design else _power(task.input[: score_from or None]),
        task=task,
        times=None if first.times is None else first.times[:iterations],
        notes=tuple(notes),
        entries=tuple(design.names) if design else (),
    )


def _with_defaults(data: RecordingKeys) -> RecordingKeys:
    data = replace(data, train=data.train or 0.5)
    keys_of_paper = (data.output, data.order, data.difference)
    if data.regressor != "paper" and all(key is None for key in keys_of_paper):
        return replace(data, regressor="graph-time", lags=data.lags or 3, hops=data.hops or 2)
    difference = data.difference is not False if data.forecast else None
    return replace(data, regressor="paper", order=data.order or 3, difference=difference)


def _design(data: RecordingKeys) -> Design:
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


def _learnt_graph(inputs: Inputs, recording: Recording, iterations: int, score_from: int) -> Graph:
    from graphlms.learning import GRASCale

    assert inputs.graph_settings.learn
    rows = int(iterations * inputs.graph_settings.learn)
    if rows > score_from:
        raise InputError(
            f"graph.learn: {inputs.graph_settings.learn:g} of the rows reaches into the part "
            f"that is scored, which starts at {score_from / iterations:.3g} (data.train)"
        )
    signals = recording.values[:rows]
    with np.errstate(invalid="ignore"):
        signals = signals - np.nansum(signals, axis=0) / (~np.isnan(signals)).sum(axis=0)
    degree: dict[str, Any] = (
        {"degree": inputs.graph_settings.degree} if inputs.graph_settings.degree else {}
    )
    try:
        learner = GRASCale(n_clusters=1, random_state=inputs.seed % 2**32, **degree)
        weights = learner.fit(np.nan_to_num(tasks.held(signals))).adjacencies_[0]
    except ValueError as error:
        raise InputError(f"graph.learn: from the first {rows:,} rows: {error}") from error
    # BLAS rounds differently from one processor to the next, and the digest must not.
    weights = weights.astype(np.float32)
    note = f"learnt from the first {rows:,} rows of {recording.name}"
    return Graph.from_matrix(weights, recording.labels, notes=[note])
