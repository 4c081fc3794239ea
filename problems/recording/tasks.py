"""From a recording to what the nodes are fed: an input, an output to predict, and a baseline.

Iteration i always predicts row i.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import Graph
from graphlms.problems.recording.world import Series
from graphlms.readers.labels import listed


@dataclass(frozen=True)
class PredictionTask:
    name: str
    baseline_name: str
    input: Array
    readings: Array
    """What is to be predicted, in the recording's units. NaN where it was missed."""
    baseline: Array
    offset: Array = field(default_factory=lambda: np.zeros(1))
    """The filter predicts `readings - offset`."""

    def series(self) -> Series:
        output, baseline = self.readings - self.offset, self.baseline - self.offset
        return Series(np.arange(output.shape[1]), self.input.T, output.T, baseline.T)


def filtering(inputs: Array, outputs: Array) -> PredictionTask:
    """Predict outputs from inputs. A node that missed its input repeats it, and does not learn."""
    last = _shifted(held(outputs), 1)
    return PredictionTask(
        "filtering",
        "repeating the last value",
        np.nan_to_num(held(inputs)),
        np.where(np.isnan(inputs), np.nan, outputs),
        np.where(np.isnan(last), outputs, last),
    )


def forecasting(readings: Array, ahead: int) -> PredictionTask:
    """The change from the last reading is predicted."""
    latest = _shifted(readings, ahead)
    wanted = np.where(np.isnan(latest), np.nan, readings)
    return PredictionTask("forecast", "repeating the last value", readings, wanted, latest, latest)


def for_shift_register(task: PredictionTask, *, difference: bool) -> PredictionTask:
    """The paper's regressor takes an input without gaps, in the iteration that is to use it."""
    if task.name == "reconstruction":
        # A shift takes one round, so row i has to be sent at iteration i − 1.
        inputs = np.nan_to_num(held(task.input))
        return replace(task, input=np.vstack([inputs[1:], inputs[-1:]]))
    latest = task.baseline
    if difference:  # levels are nearly collinear with their shifts, and changes are not
        return replace(task, input=np.nan_to_num(latest - _shifted(latest, 1)))
    return replace(task, input=np.nan_to_num(held(latest)), offset=np.zeros(1))


def reconstruction(readings: Array, graph: Graph, hidden: Array, train: int) -> PredictionTask:
    """Hidden nodes give no input. Each series is centred on its mean over the training rows, for
    the baseline too."""
    weights = graph.weights[:, ~hidden]
    seen = ~np.isnan(readings)
    for problem, lacking in (
        ("no observed neighbour", weights.sum(axis=1) == 0),
        ("no reading in the training part", ~seen[:train].any(axis=0)),
    ):
        if labels := [graph.labels[node] for node in np.flatnonzero(hidden & lacking)]:
            raise InputError(f"data.hidden: hidden nodes with {problem}: {listed(labels)}")
    with np.errstate(invalid="ignore"):
        means = np.nansum(readings[:train], axis=0) / seen[:train].sum(axis=0)
        anomalies = np.where(hidden, np.nan, readings - means)
        observed = anomalies[:, ~hidden].T
        neighbors = (weights @ np.nan_to_num(observed)).T / (weights @ ~np.isnan(observed)).T
    return PredictionTask(
        "reconstruction",
        "the weighted mean of the observed neighbours, each centred on its own mean",
        anomalies,
        np.where(hidden & ~np.isnan(neighbors), readings, np.nan),
        neighbors + means,
        means,
    )


def held(values: Array) -> Array:
    """Each gap filled with the last reading before it."""
    missed = np.isnan(values)
    if not missed.any():
        return values
    rows = np.maximum.accumulate(np.where(missed, 0, np.arange(len(values))[:, None]), axis=0)
    return np.take_along_axis(values, rows, axis=0)


def _shifted(values: Array, rows: int) -> Array:
    """Row i holds what row i − `rows` held."""
    blank = np.full((min(rows, len(values)), values.shape[1]), np.nan)
    return np.vstack([blank, values[:-rows]])
