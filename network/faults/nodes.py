"""Faults at nodes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from graphlms.agents.memory import Array
from graphlms.agents.settings import Count
from graphlms.network.faults.base import Crashing, Downing, Sensing
from graphlms.network.faults.links import Deviation, Modest, Rate


@dataclass(kw_only=True)
class Crash(Crashing):
    """The nodes die at `start` and, if there is a `stop`, restart then."""

    state_after: Literal["lost", "kept"] = "lost"
    """Whether a node restarts from zero or from its state at the crash."""

    def check(self) -> None:
        if self.nodes is None:
            raise ValueError("a crash needs `nodes`")

    @property
    def loses_state(self) -> bool:
        return self.state_after == "lost"


@dataclass(kw_only=True)
class Sleep(Downing):
    """The nodes neither sense, send nor listen for part of the time, and keep their state."""

    rate: Rate = 0.5
    """The share of the time asleep."""
    period: Count | None = None
    """A duty cycle of this many rounds, each node with its own phase. Default: each round at
    random."""

    def check(self) -> None:
        if self.period and round(self.rate * self.period) == 0:
            raise ValueError("it can never fire: rate × period is less than one round")

    def setup(self) -> None:
        if self.period:
            self.phase = (self.uniform(range(1), "phase")[0] * self.period).astype(int)

    def fires(self, span: range) -> Array:
        if self.period is None:
            return self.dice().chance(span, self.rate)
        clock = np.arange(span.start, span.stop)[:, None] + self.phase
        return clock % self.period < round(self.rate * self.period)


@dataclass(kw_only=True)
class Sensor(Sensing):
    """A stuck or noisy sensor. The world goes on from the true values."""

    mode: Literal["stuck", "noisy"] = "stuck"
    """`stuck` repeats the reading at `start`, or `value`; `noisy` adds Gaussian noise."""
    reading: Literal["output", "input", "both"] = "output"
    """Whether y, x or both are affected."""
    value: Modest | None = None
    """The reading of a `stuck` sensor."""
    std: Deviation = 1.0
    """The standard deviation of a `noisy` sensor's noise."""

    def setup(self) -> None:
        self.stuck_at = self.state(2, fill=np.nan if self.value is None else self.value)
        self.affected = np.array([[self.reading != "output"], [self.reading != "input"]])

    def sense(self, readings: Array, iteration: int) -> Array:
        if self.mode == "noisy":
            faulty = readings + self.std * self.normal(iteration, shape=(2,))
        else:
            faulty = self.stuck_at = np.where(np.isnan(self.stuck_at), readings, self.stuck_at)
        return np.where(self.affected, faulty, readings)
