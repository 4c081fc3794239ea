"""One algorithm's clocks and radios, with every default worked out."""

from dataclasses import dataclass, replace

import numpy as np

from graphlms.agents.memory import Array

_ROUNDING = 1e-9
"""The tolerance, as a share of a window, so that a message that fills its window ends in it."""
_TOLERANCE = 1e-5
"""A radio that is late for a slot by no more than this share of it is late only by rounding."""


@dataclass(frozen=True)
class Windows:
    """The schedule of a shared channel. Only the seconds in a radio's own windows count, and a
    message goes on in the next window where it must. A time slot is a window for one frame."""

    length: float
    turns: int
    turn: Array
    """Each radio's place in the schedule, or with `is_by_link` each link's."""
    is_slotted: bool = False
    """Whether a radio that misses the start of its window waits for the next."""
    is_by_link: bool = False

    def after(self, start: Array, seconds: Array) -> Array:
        """When so many seconds on the air are over."""
        cycles, used = self._position(start)
        if self.is_slotted:
            used = (used > _TOLERANCE * self.length) * self.length
        used = used + seconds
        more = np.ceil(used / self.length - _ROUNDING).clip(1) - 1
        opens = self.turn * self.length + (cycles + more) * (self.length * self.turns)
        return np.where(seconds > 0, opens + (used - more * self.length), start)

    def between(self, start: Array, end: Array | float) -> Array:
        """The seconds on the air that fit in."""
        (first, used), (last, also_used) = self._position(start), self._position(end)
        return (last - first) * self.length + also_used - used

    def at_worst(self, seconds: Array) -> Array:
        """How long so many seconds on the air take, if the radio's window has just closed."""
        missed = 2 * _TOLERANCE * self.length if self.is_slotted else self.length
        return replace(self, turn=np.zeros(1)).after(np.array(missed), seconds) - missed

    def _position(self, time: Array | float) -> tuple[Array, Array]:
        """How many of the radio's windows came before its latest, and how much of that is gone."""
        since, cycle = time - self.turn * self.length, self.length * self.turns
        cycles = np.floor(since / cycle)
        return cycles, np.minimum(since - cycles * cycle, self.length)


@dataclass(frozen=True, kw_only=True)
class Timing:
    """Arrays have an entry for each node of the whole graph. Times are in seconds."""

    is_free: bool
    compute: Array
    timeout: float
    """Infinite if nodes wait as long as it takes, or if rounds are fixed."""
    exchange_ends: tuple[float, ...]
    """When each exchange ends at the latest, from the start of a round that all begin together."""
    has_fixed_rounds: bool
    """Whether every node goes on just then, whatever has come."""
    period: Array
    phase: Array
    """The time of each node's first tick."""
    slot: float
    longest_iteration: float
    slots_under_way: int
    """The most slots from a tick until its messages have arrived. 0 without slots."""
    queue: Array
    """The messages that may wait at each radio."""
    windows: Windows | None
    """None if the radios keep no schedule."""
    compute_power: float
    battery: Array
    """Joules, and infinite without a battery."""
    has_batteries: bool

    may_back_up: bool
    """Whether a queue can fill, or hold messages from one step to the next."""
    depth: int
    """The most messages that one link can have under way or unread: a power of two."""
    is_common: bool
    """Whether all nodes count their steps alike."""
    clock_groups: Array | None
    """If given, nodes share a batch only with those of the same number, which tick together."""

    @property
    def exchanges(self) -> int:
        return len(self.exchange_ends)

    @property
    def may_be_late(self) -> bool:
        """Whether a node may go on without a message that is on its way."""
        return self.is_free or self.has_fixed_rounds or self.timeout < np.inf
