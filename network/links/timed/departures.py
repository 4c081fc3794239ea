"""The sender's side of a message in time: from the end of the step to the time of arrival."""

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.links.columns import Column
from graphlms.network.links.message import Message
from graphlms.network.links.message_buffer import BufferView
from graphlms.network.links.settings import LinkSettings
from graphlms.network.links.timed.arrivals import OVERFLOWED, Arrivals
from graphlms.network.links.timed.fates import TimedFates
from graphlms.network.links.timed.radio import Airtime, Radio, Transmissions, airtime, as_one


class Departures:
    """Writes each link's time of arrival to the buffer, or minus infinity where nothing goes."""

    def __init__(self, message: Message, radio: Radio, links: LinkSettings) -> None:
        assert isinstance(message.fates, Arrivals)
        self.message, self.arrivals, self._radio, self._links = message, message.fates, radio, links
        self.fates: TimedFates = self.arrivals.reversed()
        """The fates on the links out. Both ends draw the same, so a sender knows its tries."""
        batch = self.arrivals.batch
        self._reaches = batch.in_lanes(batch.links_out.exists)
        self._latency = batch.in_lanes(batch.links_out.latency)
        self._jitter = batch.keyed_random(
            f"jitter {self.fates.exchange}", batch.keys_of(batch.links_out)
        )
        is_silent = any(pipeline.stream.may_stay_silent for pipeline in message.pipelines)
        self.arrivals.may_skip |= is_silent
        is_retrying = links.retries and not self.fates.is_certain
        self._is_scheduled = not (is_silent or is_retrying or self.fates.may_vanish or radio.queue)
        """Whether the size of the message alone decides its airtime."""
        self._known: dict[int, tuple[Array, Airtime, Array]] = {}
        self._is_blank = False

    def attach(self, view: BufferView) -> None:
        self._out = view.out.swapaxes(0, 1)

    def plan(self, span: range, *, ahead: bool) -> None:
        """Without `ahead`, the fates are decided before each iteration."""
        self._start = span.start
        if self._links.jitter and not self.fates.timing.is_free:
            self._jitters = self._jitter.bits(span)
        if ahead and (self._links.retries or self.fates.may_vanish):
            self.fates.plan_ahead(span)
            self.foresee()

    def foresee(self) -> None:
        """Take note of the fates that were just decided."""
        fates, shape = self.fates, (len(self.fates.span), *self._reaches.shape)
        self._exists, self._tries, self._failures = (
            np.broadcast_to(values, shape)
            for values in (fates.exists(), fates.counts[Column.SENT], fates.failures())
        )

    def rest(self) -> None:
        if not self._is_blank:
            self._out[0], self._is_blank = -np.inf, True

    def send(self, iteration: int, count: int, ready: Array, stepping: Array | None) -> None:
        """`stepping` marks the lanes that step, unless all do."""
        sizes = [pipeline.stream.size_at(count) for pipeline in self.message.pipelines]
        if not any(sizes):
            return self.rest()
        if self._is_scheduled and sum(sizes) in self._known:
            taken, air, paths = self._known[sum(sizes)]
            offered = taken
        else:
            load = self._load(iteration, sizes)
            offered = taken = load.wanted
            if queue := self._radio.queue:
                offered = offered if stepping is None else offered & stepping
                units = as_one(offered) if self.message.is_broadcast else offered
                taken = offered & queue.admits(ready, units)
            air = airtime(self._links, load._replace(wanted=taken))
            paths = air.last_bits + self._latency
            if self._is_scheduled:
                self._known[sum(sizes)] = (taken, air, paths)

        times, self._is_blank = self._out[0], False
        start = self._radio.send(ready, air, stepping)
        if self._radio.windows:
            np.add(self._radio.after(start, air.last_bits), self._latency, out=times)
        else:
            np.add(start, paths, out=times)
        if self._links.jitter:
            times += self._jitter_at(iteration)
        if stepping is not None:
            taken = taken & stepping
        if stepping is not None or not self._is_scheduled:
            np.copyto(times, -np.inf, where=~taken)
        if self._radio.queue:
            np.copyto(times, OVERFLOWED, where=offered & ~taken)
        if len(self._out) > 1:
            self._out[1] = ready
        return self.arrivals.note_departure(iteration, taken)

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

    def _load(self, iteration: int, sizes: list[int]) -> Transmissions:
        links, now = self._links, range(iteration, iteration + 1)
        exists, tries, failures = self._reaches, 1, 0
        if links.retries or self.fates.may_vanish:
            step = iteration - self.fates.span.start
            exists, tries, failures = self._exists[step], self._tries[step], self._failures[step]
        flags = [p.flags(now, outgoing=True)[0] & exists for p in self.message.pipelines]
        parts = list(zip(sizes, flags, strict=True))
        size = np.add.reduce([size * where for size, where in parts])
        broadcast = np.add.reduce([size * where.any(axis=0) for size, where in parts])
        return Transmissions(
            size > 0, size, tries, failures, broadcast if self.message.is_broadcast else None
        )
