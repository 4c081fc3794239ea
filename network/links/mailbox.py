"""Messages that are under way, or have come and wait for their receiver's next step."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from graphlms.agents.counts import Count
from graphlms.agents.memory import Array, Stateful
from graphlms.agents.messages.port import Port
from graphlms.agents.messages.stream import Stream
from graphlms.network.links.fates import Fates
from graphlms.network.links.timing import Timing

PENDING = 1e300
"""In place of a time of arrival: a shared medium has yet to say."""
_Message = tuple[Array, Count, Array, bool]
"""Codes, their senders' counts, the links that have them, and whether the node may use them."""


def new_mailbox(stream: Stream, fates: Fates, port: Port, timing: Timing | None) -> "Mailbox":
    if not (timing and timing.is_free):
        return InStepMailbox(stream, fates, port, timing)
    # A message in a full queue, or for a node that is down, may outlast a ring that goes by counts.
    may_linger = timing.may_back_up or (fates.nodes_may_be_down and not port.buffer)
    kind = InStepMailbox if timing.is_common and not may_linger else NumberedMailbox
    return kind(stream, fates, port, timing)


class Mailbox(Stateful):
    """A ring for each link, in which a message lies at its number modulo the depth. Of the messages
    that are ready, the node uses the newest. A decoder with a memory reads all in order."""

    def __init__(self, stream: Stream, fates: Fates, port: Port, timing: Timing | None) -> None:
        super().__init__(fates.batch.memory)
        self._stream, self._buffer = stream, port.buffer
        self._depth = timing.depth if timing else (port.buffer or fates.longest_delay) + 1
        self._shape = fates.batch.width, fates.batch.lanes
        self._links = np.arange(np.prod(self._shape)).reshape(self._shape)

    def is_empty(self) -> bool:
        raise NotImplementedError

    def put(self, codes: Array, heard: Array, counts: Any, held_for: Array, times: Any) -> None:
        """Store messages. `counts` are the senders' step counts, and `times` the arrival times."""
        raise NotImplementedError

    def release(
        self, count: Count, horizon: Array | float = 0, stepping: Array | None = None
    ) -> tuple[Array, Array]:
        """What has come by `horizon` for the lanes that are `stepping`, on the receivers' step of
        that count: the values, blank where there are none, and where there are any."""
        raise NotImplementedError

    def _decoded(self, messages: Iterator[_Message]) -> tuple[Array, Array]:
        heard: Array = np.zeros(self._shape, bool)
        values = np.zeros((len(heard), self._stream.codec.entries, heard.shape[1]))
        for codes, sent, ready, is_of_use in messages:
            decoded, made_out = self._stream.decode(np.ascontiguousarray(codes), sent, ready)
            if is_of_use:
                np.copyto(values, decoded, where=made_out[:, None])
                heard |= made_out
        return values, heard


class InStepMailbox(Mailbox):
    """A message's number is its sender's count, so a place in the ring says how old it is."""

    def __init__(self, stream: Stream, fates: Fates, port: Port, timing: Timing | None) -> None:
        super().__init__(stream, fates, port, timing)
        depth, width, self._is_timed = self._depth, fates.batch.width, timing is not None
        self._uses_late = port.use_late or port.buffer > 0 or self._is_timed
        self.codes = self.state(stream.rows, depth + 1, width)
        """Before the ring comes a place that stays blank."""
        # Narrow integers and no branches: this is done for every message.
        narrow = np.min_scalar_type(max(depth, fates.longest_delay) + 1)
        self._empty = np.array(np.iinfo(narrow).max, narrow)
        self.least_age = self.state(depth, width, fill=self._empty, dtype=narrow)
        """The steps that each message must wait."""
        self._ages = (np.arange(2 * depth, 0, -1) % depth).astype(narrow)[:, None, None]
        self._youth = narrow.type(depth) - self._ages
        self._starts = (np.arange(2 * depth) % depth + 1) * self._links.size
        if timing:
            self.arrives_at = self.state(depth, width)

    def is_empty(self) -> bool:
        return bool(self.least_age.min(initial=int(self._empty)) == self._empty)

    def put(self, codes: Array, heard: Array, counts: Any, held_for: Array, times: Any) -> None:
        place = (counts if isinstance(counts, int) else counts.item(0)) % self._depth
        self.codes[:, 1 + place] = codes.swapaxes(0, 1)
        least = np.maximum(held_for, self._buffer, dtype=self._empty.dtype, casting="unsafe")
        np.maximum(least, (~heard).view(np.uint8) * self._empty, out=self.least_age[place])
        if self._is_timed:
            self.arrives_at[place] = times

    def release(
        self, count: Count, horizon: Array | float = 0, stepping: Array | None = None
    ) -> tuple[Array, Array]:
        depth, least = self._depth, self.least_age
        turn = slice(depth - count % depth, 2 * depth - count % depth)
        ready = least <= self._ages[turn]
        if self._is_timed:
            ready &= self.arrives_at <= horizon
        if stepping is not None:
            ready &= stepping
        np.maximum(least, ready.view(np.uint8) * self._empty, out=least)
        least[(count - (self._buffer or depth - 1)) % depth] = self._empty
        if not self._stream.is_plain:
            return self._decoded(self._oldest_first(ready, count))
        newest = np.maximum.reduce(ready.view(np.uint8) * self._youth[turn])
        starts = self._starts[count % depth :][: depth + 1].copy()
        starts[0] = 0
        places = starts.take(newest) + self._links
        codes = self.codes.reshape(len(self.codes), -1).take(places, 1, mode="wrap")
        return codes.swapaxes(0, 1), newest > 0

    def _oldest_first(self, ready: Array, count: int) -> Iterator[_Message]:
        held = np.flatnonzero(ready.any(axis=(1, 2))).tolist()
        for sent, at in sorted((count - (count - at) % self._depth, at) for at in held):
            codes = self.codes[:, 1 + at].swapaxes(0, 1)
            yield codes, sent, ready[at], self._uses_late or sent == count


class NumberedMailbox(Mailbox):
    """Each link numbers its own messages. Few come or go at a time, so they are handled as lists
    of their flat places in the rings."""

    def __init__(self, stream: Stream, fates: Fates, port: Port, timing: Timing | None) -> None:
        super().__init__(stream, fates, port, timing)
        depth, (width, lanes), rows = self._depth, self._shape, stream.rows
        self.codes = self.state(rows, depth, width)
        self.arrives_at = self.state(depth, width, fill=np.inf)
        """Infinite in an empty place."""
        self.number = self.state(depth, width, dtype=np.int32)
        self.count = self.state(depth, width, dtype=np.int32)
        self.numbered = self.state(width, dtype=np.int32)
        self._starts = np.arange(depth) * self._links.size
        self._row_starts = np.arange(rows)[:, None] * self.number.size
        in_message = np.arange(width * rows * lanes).reshape(width, rows, lanes)
        self._in_message = in_message.swapaxes(0, 1).reshape(rows, -1)
        """Where each link's rows stand in an array of degree × rows × lanes."""

    def is_empty(self) -> bool:
        return bool(self.arrives_at.min(initial=np.inf) == np.inf)

    def put(self, codes: Array, heard: Array, counts: Any, held_for: Array, times: Any) -> None:
        links = heard.ravel().nonzero()[0]
        numbers = self.numbered.take(links)
        places = self._starts.take(numbers & self._depth - 1) + links
        _put(self.codes, places + self._row_starts, codes.take(self._in_message.take(links, 1)))
        _put(self.arrives_at, places, times.ravel().take(links))
        _put(self.count, places, counts.take(links) if counts.size > 1 else counts.item(0))
        _put(self.number, places, numbers)
        _put(self.numbered, links, numbers + 1)

    def settle(self, slots: Array, lanes: Array, counts: Array, times: Array) -> None:
        """Give PENDING messages their times of arrival, or a time below 0 if they are lost."""
        held = self.count.reshape(self._depth, -1).take(self._links[slots, lanes], 1)
        places, which = np.divmod(np.flatnonzero(held == counts.astype(held.dtype)), len(slots))
        is_open = self.arrives_at[places, slots[which], lanes[which]] == PENDING
        places, which = places[is_open], which[is_open]
        slots, lanes, is_lost = slots[which], lanes[which], times[which] < 0
        self.arrives_at[places, slots, lanes] = np.where(is_lost, np.inf, times[which])
        lost = places[is_lost], slots[is_lost], lanes[is_lost]
        # A message that overflowed must not push those in the queue out of the ring.
        is_newest = self.number[lost] + 1 == self.numbered[lost[1:]]
        self.numbered[lost[1][is_newest], lost[2][is_newest]] -= 1

    def release(
        self, count: Count, horizon: Array | float = 0, stepping: Array | None = None
    ) -> tuple[Array, Array]:
        ready = self.arrives_at <= horizon
        if stepping is not None:
            ready &= stepping
        if self._buffer:
            ready &= self.count == count - self._buffer
            np.copyto(self.arrives_at, np.inf, where=self.count <= count - self._buffer)
        places = ready.ravel().nonzero()[0]
        _put(self.arrives_at, places, np.inf)
        if not self._stream.is_plain:
            return self._decoded(self._oldest_first(places))
        # Of those on one link, the last to be written stays.
        return self._opened(places.take(self.number.take(places).argsort()))

    def _opened(self, places: Array) -> tuple[Array, Array]:
        """The codes at those places, each on its link, and which links have any."""
        links, heard = places % (self._links.size or 1), np.zeros(self._shape, bool)
        codes = np.zeros((len(heard), len(self.codes), heard.shape[1]))
        _put(codes, self._in_message.take(links, 1), self.codes.take(places + self._row_starts))
        _put(heard, links, True)
        return codes, heard

    def _oldest_first(self, places: Array) -> Iterator[_Message]:
        """One message from each link at a time."""
        places = places.take(self.number.take(places).argsort()[::-1])
        while len(places):
            links, counts = places % self._links.size, np.zeros(self._shape, np.int32)
            (codes, heard), own = self._opened(places), self.count.take(places)
            _put(counts, links, own)
            places = places[own != counts.take(links)]
            if not self._stream.needs_plain_count:
                yield codes, counts, heard, True
            for sent in np.unique(counts[heard]).tolist() if self._stream.needs_plain_count else ():
                yield codes, sent, heard & (counts == sent), True


def _put(array: Array, places: Array, values: Any) -> None:
    """Like `array.put`, in a third of the time."""
    array.reshape(-1)[places] = values
