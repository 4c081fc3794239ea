"""When links exist, how well they deliver and how long they are, as time goes by."""

from dataclasses import dataclass, replace

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.graphs.paths import Paths
from graphlms.network.graphs.radio import Falloff
from graphlms.network.graphs.steps import DIGITS, Steps
from graphlms.network.table import TableById

SPARE = -1
"""The id of the link in a spare slot."""


@dataclass(frozen=True)
class Constants(TableById):
    """What never changes about each link. The first row is the spare slot's."""

    exists: Array
    """Whether the link exists at any time."""
    length: Array
    delivery: Array
    stretch: Array
    """Shadowing makes the link deliver like one that is this many times as long."""
    sender: Array
    """The sender's number in the paths."""
    receiver: Array

    @classmethod
    def of_links(cls, exists: Array, senders: Array, receivers: Array) -> "Constants":
        """The constants of links that have no length and no loss."""
        ids, exists = np.arange(SPARE, len(exists)), np.append(False, exists)
        ends = np.append(0, senders), np.append(0, receivers)
        return cls(ids, exists, np.zeros(len(ids)), exists * 1.0, np.ones(len(ids)), *ends)


@dataclass(frozen=True, eq=False)
class Timetable:
    """`links` are link ids, and `seconds` broadcast against them. Results are not to be changed.

    From `duration` on, all starts again if it `repeats`. Else contacts have ceased, measured
    deliveries keep their last values, and nodes stand where they were.
    """

    constants: Constants
    duration: float = np.inf
    """The seconds that it covers. Infinite if nothing changes."""
    resolution: float = 1.0
    """The natural seconds of one round."""
    repeats: bool = False
    contacts: Steps | None = None
    """Whether each link exists."""
    measured: Steps | None = None
    """Each link's delivery."""
    paths: Paths | None = None
    range: float = np.inf
    """Moving nodes are linked within this many metres."""
    falloff: Falloff | None = None
    most_neighbors: int | None = None
    """The most at one time, if the graph holds only the pairs that meet before the run ends."""

    @property
    def may_vanish(self) -> bool:
        return self.contacts is not None or self.moves

    @property
    def may_lose(self) -> bool:
        return self.measured is not None or self.falloff is not None

    @property
    def changes(self) -> bool:
        return self.may_vanish or self.measured is not None

    @property
    def moves(self) -> bool:
        return self.paths is not None

    def exists(self, links: Array, seconds: Array) -> Array:
        if self.contacts is not None:
            return self.contacts.at(links, self.within(seconds))
        if self.moves:
            return (self.length(links, seconds) <= self.range) & (links != SPARE)
        return self._constant(self.constants.exists, links, seconds)

    def delivery(self, links: Array, seconds: Array) -> Array:
        """The chance that a transmission gets through, provided that the link exists just then."""
        if self.measured is not None:
            return self.measured.at(links, self.within(seconds))
        if self.moves and self.falloff is not None:
            stretch = self.constants.stretch[self.constants.id.searchsorted(links)]
            return self.falloff.at(self.length(links, seconds) * stretch) * (links != SPARE)
        return self._constant(self.constants.delivery, links, seconds)

    def length(self, links: Array, seconds: Array) -> Array:
        """The links' lengths at those times, in metres."""
        if self.paths is None:
            return self._constant(self.constants.length, links, seconds)
        rows = self.constants.id.searchsorted(links)
        ends = self.constants.sender[rows], self.constants.receiver[rows]
        return self.paths.distance(*ends, self.within(seconds))

    def part(self, links: Array) -> "Timetable":
        ids = np.union1d(links, SPARE)
        constants = self.constants.of(ids)
        return replace(
            self,
            constants=constants,
            contacts=self.contacts and self.contacts.part(ids),
            measured=self.measured and self.measured.part(ids),
            paths=self.paths and self.paths.part(np.union1d(constants.sender, constants.receiver)),
        )

    def _constant(self, column: Array, links: Array, seconds: Array) -> Array:
        shape = np.broadcast_shapes(np.shape(links), np.shape(seconds))
        return np.broadcast_to(column[self.constants.id.searchsorted(links)], shape)

    def within(self, seconds: Array) -> Array:
        if not self.repeats:
            return np.minimum(seconds, self.duration)
        return seconds - self.duration * np.floor(np.round(seconds / self.duration, 2 * DIGITS))
