"""The sender's side of a message in time: from the end of the step to the time of arrival."""

from typing import Any, NamedTuple

import numpy as np

from graphlms.agents.counts import Count, some
from graphlms.agents.memory import Array
from graphlms.network.links.columns import Column
from graphlms.network.links.fates import at
from graphlms.network.links.message import Message
from graphlms.network.links.message_buffer import BufferView
from graphlms.network.links.settings import LinkSettings
from graphlms.network.links.timed.arrivals import OVERFLOWED, Arrivals
from graphlms.network.links.timed.fates import TimedFates
from graphlms.network.links.timed.frames import chosen
from graphlms.network.links.timed.radio import Airtime, PlannedRadio, Transmissions, airtime, as_one


class Departures:
    """Writes each link's time of arrival to the buffer, or minus infinity where nothing goes."""

    def __init__(self, message: Message, links: LinkSettings) -> None:
        assert isinstance(message.fates, Arrivals)
        self.message, self.arrivals, self._links = message, message.fates, links
        self.fates: TimedFates = self.arrivals.reversed()
        """The fates on the links out. Both ends draw the same, so a sender knows its tries."""
        batch = self.arrivals.batch
        self._reaches = batch.in_lanes(batch.links_out.exists)
        self._latency = batch.in_lanes(batch.links_out.latency)
        self._jitter = batch.keyed_random(
            f"jitter {self.fates.exchange}", batch.keys_of(batch.links_out)
        )
        self.may_be_silent = any(p.stream.may_stay_silent for p in message.pipelines)
        self.arrivals.may_skip |= self.may_be_silent
        self._is_blank = False

    def attach(self, view: BufferView) -> None:
        self._out = view.out.swapaxes(0, 1)

    def plan(self, span: range, *, ahead: bool) -> None:
        """Without `ahead`, the fates are decided before each iteration."""
        self._start = span.start
        if self._links.jitter and not self.fates.timing.is_free:
            self._jitters = self._jitter.bits(span)
        if ahead and (self._links.retries or self.fates.may_vanish or self._links.is_csma):
            self.fates.plan_ahead(span)

    def rest(self) -> None:
        if not self._is_blank:
            self._out[0], self._is_blank = -np.inf, True

    def send(self, iteration: int, count: Count, ready: Array, stepping: Array | None) -> None:
        """`stepping` marks the lanes that step, unless all do."""
        raise NotImplementedError

    def _parts(self, iteration: int, sizes: list[Any]) -> list[tuple[Any, Array]]:
        """Each stream's size, and the links that it goes on."""
        now, exists = range(iteration, iteration + 1), self._reaches
        if self.fates.may_vanish:
            exists = at(self.fates.exists(), iteration - self.fates.span.start)
        flags = [p.flags(now, outgoing=True)[0] & exists for p in self.message.pipelines]
        return list(zip(sizes, flags, strict=False))

    def _jitter_at(self, iteration: int) -> Array:
        """The jitter in seconds. A node's n-th message has the same in whichever slot it goes."""
        if self.fates.timing.is_free:
            counts = self.arrivals.clock.counts(range(iteration, iteration + 1), outgoing=True)
            bits = self._jitter.bits_at(counts[:, 0])[0]
        else:
            bits = self._jitters[iteration - self._start]
        seconds = (bits >> 1).view(np.int32).astype(float)  # signed integers convert more quickly
        seconds *= self._links.jitter * 2.0**-31
        return seconds


class _Load(NamedTuple):
    """One message for each link out: what the radio was offered, and what it took."""

    size: Array
    offered: Array
    taken: Array
    paths: Array
    """The seconds from when the radio takes it up until it arrives, if there are no windows."""
    air: Airtime


class PlannedDepartures(Departures):
    """The sender works out when each message arrives."""

    def __init__(self, message: Message, radio: PlannedRadio, links: LinkSettings) -> None:
        super().__init__(message, links)
        self._radio, is_retrying = radio, links.retries and not self.fates.is_certain
        self._is_regular = not (
            self.may_be_silent or is_retrying or self.fates.may_vanish or radio.queue
        )
        """Whether the size of the message alone decides its airtime."""
        self._known: dict[int, _Load] = {}

    def send(self, iteration: int, count: Count, ready: Array, stepping: Array | None) -> None:
        sizes = [pipeline.stream.size_at(count) for pipeline in self.message.pipelines]
        if not some(total := sum(sizes)):
            return self.rest()
        if self._is_regular:
            size, offered, taken, paths, air = self._regular(iteration, total, stepping)
        else:
            size, offered, taken, paths, air = self._load(iteration, sizes, ready, stepping)

        times, self._is_blank = self._out[0], False
        start = self._radio.send(iteration, ready, air, stepping)
        if self._radio.windows:
            np.add(self._radio.after(start, air.last_bits), self._latency, out=times)
        else:
            np.add(start, paths, out=times)
        if self._links.jitter:
            times += self._jitter_at(iteration)
        if stepping is not None:
            taken = taken & stepping
        if stepping is not None or not self._is_regular or np.ndim(total):
            np.copyto(times, -np.inf, where=~taken)
        if self._radio.queue:
            np.copyto(times, OVERFLOWED, where=offered & ~taken)
        self._out[1] = ready
        if len(self._out) > 2:
            self._out[2] = self._links.frames(size)
        return self.arrivals.note_departure(iteration, taken)

    def _regular(self, iteration: int, size: Any, stepping: Array | None) -> _Load:
        """The load of each size is worked out once."""
        if not isinstance(size, Array):
            if size not in self._known:
                self._known[size] = self._load(iteration, [size], np.empty(0), None)
            return self._known[size]
        first, *others = set((size if stepping is None else size[stepping]).tolist()) or {0}
        load = self._regular(iteration, first, None)
        for other in others:
            load = chosen(size == other, self._regular(iteration, other, None), load)
        return load

    def _load(
        self, iteration: int, sizes: list[Any], ready: Array, stepping: Array | None
    ) -> _Load:
        sent = self._transmissions(iteration, sizes)
        offered = taken = sent.wanted
        if queue := self._radio.queue:
            offered = offered if stepping is None else offered & stepping
            units = as_one(offered) if self.message.is_broadcast else offered
            taken = offered & queue.admits(ready, units)
        air = airtime(self._links, sent._replace(wanted=taken), self._radio.windows)
        return _Load(sent.size, offered, taken, air.last_bits + self._latency, air)

    def _transmissions(self, iteration: int, sizes: list[Any]) -> Transmissions:
        parts = self._parts(iteration, sizes)
        size = np.add.reduce([size * where for size, where in parts])
        broadcast = np.add.reduce([size * where.any(axis=0) for size, where in parts])
        frames = self._links.frames(size)
        tries: tuple[Array | int, ...] = (frames - 1, 1, 0)
        if self._links.retries:
            fates, step = self.fates.of_frames(frames), iteration - self.fates.span.start
            every, last = (at(counts[Column.SENT], step) for counts in (fates.total, fates.last))
            tries = (every - last, last, at(fates.failures, step))
        earlier, last_tries, failures = tries
        return Transmissions(
            size > 0,
            size,
            earlier,
            last_tries,
            failures,
            broadcast if self.message.is_broadcast else None,
        )
