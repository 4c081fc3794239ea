"""What a node makes of its own readings."""

import numpy as np

from graphlms.agents.memory import Array, Memory, Stateful
from graphlms.agents.scale import OUTLIER, Scale, limited, newest_weight, over

LEVEL_WINDOWS = np.array([[2000.0], [8.0]])
"""The lengths, in rows, of the long mean and of the recent one."""
FARTHEST_LEVEL = 100.0
"""The largest level, in usual changes. It bounds the harm of spikes or of a wrong message."""
PROFILE_CYCLES = 20
MOST_PHASES = 512


class Past(Stateful):
    """A jump of over `OUTLIER` usual changes is believed only once the next reading bears it out.
    Until then the rest of it is the `excess`, so a spike spoils no lag and no mean."""

    def __init__(self, memory: Memory, lags: int) -> None:
        super().__init__(memory)
        self.scale = Scale(memory)
        """The usual size of the change from one row to the next."""
        self.changes = self.state(lags, volatile=True)
        """The latest changes, the newest first."""
        self.reading = self.state()
        self.believed = self.state()
        self.read_at = self.state(fill=-np.inf)
        self.means = self.state(len(LEVEL_WINDOWS))
        self.count = self.state()
        self.levels = np.zeros(self.means.shape)
        """The reading less each mean."""
        self.excess = np.zeros(memory.lanes)
        self.is_fresh = np.zeros(memory.lanes, bool)
        """Whether there was a reading in this iteration."""

    def add(self, iteration: int, reading: Array) -> Array:
        """NaN is a missed reading. Returns the lanes whose past has turned out to be no guide."""
        self.is_fresh = is_fresh = ~np.isnan(reading)
        reading = np.where(is_fresh, reading, self.reading)
        # Over a gap a reading wanders as the root of its length.
        stride = np.sqrt(iteration - self.read_at)
        starts_over = self.scale.add(np.abs(reading - self.reading) / stride)
        self.count *= ~starts_over

        usual = OUTLIER * self.scale.usual
        leeway = np.where(self.count > 0, usual * np.minimum(stride, OUTLIER), np.inf)
        low, high = np.minimum(self.reading, self.believed), np.maximum(self.reading, self.believed)
        believed = np.minimum(np.maximum(reading, low - leeway), high + leeway)
        believed = np.where(is_fresh, believed, self.believed)
        self.changes[1:] = self.changes[:-1]
        self.changes[0] = (believed - self.believed) / stride
        self.changes = limited(self.changes, usual)

        weights = newest_weight(self.count, is_fresh, LEVEL_WINDOWS)
        farthest = FARTHEST_LEVEL * self.scale.usual
        moved = self.means + weights * limited(believed - self.means, farthest)
        self.means = np.where(weights < 1, moved, believed)
        self.levels = limited(believed - self.means, farthest)
        self.reading, self.believed = reading, believed
        self.excess = (reading - believed) * is_fresh
        self.read_at[is_fresh] = iteration
        return starts_over

    def entries(self) -> Array:
        """The changes, the reading less each mean, and the excess, in usual changes."""
        entries = np.concatenate([self.changes, self.levels, self.excess[None]])
        return over(entries, self.scale.usual)


class Profile(Stateful):
    """The mean level at each phase of a season. It has the sharp turns that a few waves lack."""

    def __init__(self, memory: Memory, season: float) -> None:
        super().__init__(memory)
        self.season, self.phases = season, min(int(season), MOST_PHASES)
        self.means = self.state(self.phases)
        self.excesses = self.state(self.phases)
        self.counts = self.state(self.phases, dtype=np.int8)

    def forget(self, lanes: Array) -> None:
        if lanes.any():
            self.counts[:, lanes] = 0

    def entries(self, iteration: int, ahead: int, past: Past) -> Array:
        """The usual change over the rows `ahead`, and how far the level is from the usual one, in
        usual changes. The level is then taken in."""
        now, then = self._phase(iteration), self._phase(iteration + ahead)
        usual, count, before = self.means[now], self.counts[now], self.excesses[now]
        is_known = count > 0
        change = (self.means[then] - usual) * (is_known & (self.counts[then] > 0))
        # A spike that comes at the same phase twice is part of the season.
        repeated = np.minimum(np.maximum(past.excess, np.minimum(before, 0)), np.maximum(before, 0))
        unusual = past.levels[0] + repeated - usual
        before[...] = past.excess
        count += past.is_fresh & (count < PROFILE_CYCLES)
        usual += unusual * (past.is_fresh / np.maximum(count, 1))
        return over(np.array([change, unusual * is_known]), past.scale.usual)

    def _phase(self, row: int) -> int:
        return int(row % self.season * self.phases / self.season) % self.phases
