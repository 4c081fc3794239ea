"""Fates that depend on the time: on measured links, on where nodes are, and on their batteries."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.faults.base import Fault
from graphlms.network.faults.plan import FaultPlan
from graphlms.network.graphs.topology import Links
from graphlms.network.lanes.draws import KeyedRandom
from graphlms.network.links.columns import Column
from graphlms.network.links.fates import ALWAYS, Fates
from graphlms.network.links.settings import LinkSettings
from graphlms.network.links.timed.frames import Frames, by_length
from graphlms.network.links.timing import Timing


class Conditions(NamedTuple):
    """Times and states that fates depend on. Arrays broadcast to iterations × degree × lanes."""

    sender_seconds: Array
    """When the sender's iteration began. A link is as it was then."""
    receiver_seconds: Array
    awake: Array
    """Whether the receiver is awake."""


class TimedFates(Fates):
    """Where the conditions are not known a span ahead, they are decided one iteration at a time,
    and then once more for the whole span. Draws are keyed, so that comes to the same."""

    def __init__(
        self,
        plan: FaultPlan,
        exchange: int,
        faults: dict[int, Fault],
        retries: int,
        timing: Timing,
        *,
        outgoing: bool = False,
    ) -> None:
        super().__init__(plan, exchange, faults, retries, outgoing=outgoing)
        self.timing, self._timetable = timing, self.batch.timetable
        self._may_fade = bool(self._timetable and self._timetable.may_lose)
        self.may_vanish = bool(self._timetable and self._timetable.may_vanish)
        self.is_length_per_lane = bool(self._timetable and self._timetable.moves)
        self.may_drop |= self._may_fade
        self.nodes_may_be_down |= timing.has_batteries
        self._random: dict[str, KeyedRandom] = {}
        self._looked_up: tuple[Conditions, Array] | None = None

    @property
    def is_certain(self) -> bool:
        return super().is_certain and not self.may_vanish

    def decide(self, span: range, conditions: Conditions) -> None:
        self.conditions = conditions
        self._draw_delays(span)
        self._decide(conditions.awake)

    def plan_ahead(self, span: range) -> None:
        """Decide a span ahead, taking the times, if they matter, to be those of the slots."""
        seconds = np.arange(span.start, span.stop)[:, None, None] * self.timing.slot
        self.conditions = Conditions(seconds, seconds, ALWAYS)
        Fates.plan(self, span)

    def exists(self) -> Array:
        """Which links there are, under the conditions last given."""
        if not self._looked_up or self._looked_up[0] is not self.conditions:
            exists = self._exist(self.batch.links_in, self.conditions.sender_seconds)
            self._looked_up = self.conditions, exists
        return self._looked_up[1]

    def of_frames(self, frames: Array) -> Frames:
        """The fates over the span of messages that have so many frames."""
        return by_length(frames, self._of_length)

    def cut(self, sizes: Array, links: LinkSettings) -> None:
        """Make the counts those of messages of these sizes: iterations × degree × lanes."""
        frames = links.frames(sizes)
        if frames.max(initial=0) > 1:
            fates, full = self.of_frames(frames), links.frame_bytes or 0
            spare = full - links.last_frame(sizes)
            self._adopt(fates.message_counts(frames))
            self.payloads = {
                column: fates.total[column].astype(int) * full - fates.last[column] * spare
                for column in (Column.RESENDS, Column.DELIVERED, Column.LISTENED)
                if column in fates.total
            }
        elif self.payloads:
            self._adopt(self._first[0])
            self.payloads = None

    def _decide(self, awake: Array) -> None:
        self._awake, self._first, self.payloads = awake, self._tries(awake), None
        self._lengths: dict[int, Frames] = {}
        self._adopt(self._first[0])

    def _of_length(self, frames: int) -> Frames:
        lengths = self._lengths = self._lengths or {1: Frames.of_one(*self._first)}
        fates = lengths[known := max(length for length in lengths if length <= frames)]
        for frame in range(known, frames):
            fates = fates.then(Frames.of_one(*self._tries(self._awake, frame)))
        return lengths.setdefault(frames, fates)

    def lengths(self) -> Array:
        if not self.is_length_per_lane:
            return super().lengths()
        return self.batch.lengths_at(self.conditions.sender_seconds)

    def longest_links(self) -> Array:
        if not self.is_length_per_lane:
            return super().longest_links()
        ours = self.conditions.receiver_seconds
        outwards = self.batch.lengths_at(ours) * self._exist(self.batch.links_out, ours)
        return outwards.max(axis=1, keepdims=True, initial=0)

    def _lost(self, occasion: str, *, is_ack: bool) -> Array:
        masks = [super()._lost(occasion, is_ack=is_ack)]
        links = self.batch.links_out if is_ack else self.batch.links_in
        seconds = self.conditions.sender_seconds
        if self._timetable and self._may_fade:
            if occasion not in self._random:
                purpose = f"delivery {self.exchange} {occasion}"
                self._random[occasion] = self.batch.keyed_random(
                    purpose, self.batch.keys_of(self.batch.links_in)
                )
            delivery = self.batch.look_up(self._timetable.delivery, links, seconds)
            masks.append(self._random[occasion].uniform(self.span) >= delivery)
        if is_ack and self.may_vanish:
            masks.append(~self._exist(links, seconds))
        return reduce(np.logical_or, masks)

    def _exist(self, links: Links, seconds: Array) -> Array:
        if not (self._timetable and self.may_vanish):
            return self.batch.in_lanes(links.exists)[None]
        if self._timetable.contacts is not None:
            return self.batch.look_up(self._timetable.exists, links, seconds)
        is_near = self.batch.lengths_at(seconds) <= self._timetable.range
        return is_near & self.batch.in_lanes(self.batch.is_used)
