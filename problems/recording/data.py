"""A recording as it was loaded."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.context import Objection
from graphlms.agents.memory import Array
from graphlms.problems.base import Data
from graphlms.problems.recording.tasks import PredictionTask


@dataclass(frozen=True, kw_only=True)
class RecordedData(Data):
    task: PredictionTask
    times: Array | None
    entries: tuple[str, ...]
    """The names of the regressor's entries, if it is the one over graph and time."""
    is_differenced: bool

    @property
    def labels(self) -> dict[str, str | None]:
        return {"task": self.task.name, "baseline": self.task.baseline_name}

    def missing_signal(self, algorithm: Algorithm) -> Any:
        if self.entries:
            return "infer"
        return super().missing_signal(algorithm) if self.is_differenced else "hold"

    def objections(self, algorithm: Algorithm) -> Iterator[Objection]:
        yield from super().objections(algorithm)
        for key, unbuffered in (("signal_buffer", 0), ("signal_copies", 1)):
            if getattr(algorithm, key) not in (None, unbuffered):
                cause = "a recording is predicted on time, so its nodes cannot wait for signals"
                yield key, f"{cause}. Leave this key out"
        if algorithm.missing_signal == "scale" and self.entries:
            yield "missing_signal", "only the paper's regressor is scaled; use `infer` for this one"

    def follows_length(self) -> str:
        return (
            "a recording's error rises and falls with the recording, and its training part "
            "depends on the length"
        )

    def extension_hint(self, score_from: int) -> str:
        share = (score_from + 0.5) / self.iterations
        return (
            ". A recording's training part grows with `iterations`, and its means, default steps "
            f"and learnt graph follow; data.train = {share:.10g} keeps the same training rows"
        ) * (score_from != self.score_from)

    def starting_error(self, curve: Array) -> float:
        """The error of predicting with a filter of zeros, in the worse of the two parts."""
        squares = (self.task.readings - self.task.offset) ** 2
        return float(max(np.nanmean(squares), np.nanmean(squares[self.score_from :])))

    def input_peaks(self, shift: Any) -> Array | None:
        if self.entries:
            return None
        signal, peaks = self.task.input.T, []
        for _ in range(self.order):
            peaks.append((signal**2).max(axis=1))
            signal = shift @ signal
        return np.transpose(peaks)

    def truncated(self, iterations: int, score_from: int) -> Self:
        rows: dict[str, Any] = {
            key.name: value[:iterations]
            for key in fields(self.task)
            if np.shape(value := getattr(self.task, key.name))[:1] == (self.iterations,)
        }
        times = None if self.times is None else self.times[:iterations]
        shorter = super().truncated(iterations, score_from)
        return replace(shorter, task=replace(self.task, **rows), times=times)

    def arrays(self, truth: Array, predictions: Mapping[str, Array]) -> dict[str, Array]:
        task = self.task
        arrays = {"readings": task.readings, "baseline": task.baseline}
        arrays |= {"entries": np.array(self.entries)} if self.entries else {}
        arrays |= {} if self.times is None else {"times": self.times}
        for name, values in predictions.items():
            predicted = arrays[f"{name}/predictions"] = values + task.offset
            if task.name == "reconstruction":
                predicted[:, np.isnan(task.readings).all(axis=0)] = np.nan
        return arrays
