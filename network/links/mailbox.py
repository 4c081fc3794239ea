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


class Mailbox(Stateful):
    """A ring for each link, in which a message lies at its number modulo the depth.

    Where senders and receivers are in step, that number is the sender's count, so a place in the
    ring says how old its messages are. Elsewhere each link numbers its own. Of the messages that
    are ready, the node uses the newest. A decoder with a memory reads them all, the oldest first.
    """

    def __init__(self, stream: Stream, fates: Fates, port: Port, timing: Timing | None) -> None:
        batch, buffer = fates.batch, port.buffer
        super().__init__(batch.memory)
        self._stream, self._buffer, self._is_timed = stream, buffer, timing is not None
        self._uses_late = port.use_late or buffer > 0 or self._is_timed
        self._depth = depth = timing.depth if timing else (buffer or fates.longest_delay) + 1
        self._is_in_step = not (timing and timing.is_free) or (
            # A message in a full queue, or for a node that is down, may outlast the ring.
            timing.is_common
            and not (timing.may_back_up or (fates.nodes_may_be_down and not buffer))
        )
        self.codes = self.state(stream.rows, depth + 1, batch.width)
        """Before the ring comes a place that stays blank."""
        # Narrow integers and no branches: this is done for every message.
        narrow = np.min_scalar_type(max(depth, fates.longest_delay) + 1)
        self._empty = np.array(np.iinfo(narrow).max, narrow)
        self.least_age = self.state(depth, batch.width, fill=self._empty, dtype=narrow)
        """The steps that each message must wait."""
        self._ages = (np.arange(2 * depth, 0, -1) % depth).astype(narrow)[:, None, None]
        self._youth = narrow.type(depth) - self._ages
        self._starts = (np.arange(2 * depth) % depth + 1) * batch.width * batch.lanes
        if timing:
            self.arrives_at = self.state(depth, batch.width)
        if not self._is_in_step:
            self.number = self.state(depth, batch.width, dtype=np.int32)
            """Each message's number on its link, counted from 1."""
            self.count = self.state(depth, batch.width, dtype=np.int32)
            self.numbered = self.state(batch.width, dtype=np.int32)
        self._links = np.arange(batch.width * batch.lanes).reshape(batch.width, batch.lanes)

    def is_empty(self) -> bool:
        return bool(self.least_age.min(initial=int(self._empty)) == self._empty)

    def put(
        self, codes: Array, heard: Array, counts: Any, held_for: Array, times: Array | None
    ) -> None:
        """Store messages. `counts` are the senders' step counts, and `times` the arrival times."""
        if self._is_in_step:
            place = (counts if isinstance(counts, int) else counts.item(0)) % self._depth
            self.codes[:, 1 + place] = codes.swapaxes(0, 1)
            least = np.maximum(held_for, self._buffer, dtype=self._empty.dtype, casting="unsafe")
            np.maximum(least, (~heard).view(np.uint8) * self._empty, out=self.least_age[place])
            if times is not None:
                self.arrives_at[place] = times
            return
        assert times is not None
        links = np.flatnonzero(heard)
        slots, lanes = np.divmod(links, heard.shape[1])
        earlier = self.numbered.take(links)
        places = (earlier & self._depth - 1) * np.intp(heard.size) + links
        self.codes.reshape(len(self.codes), -1)[:, places + heard.size] = codes[slots, :, lanes].T
        self.least_age.put(places, self._buffer)
        self.arrives_at.put(places, times[slots, lanes])
        self.count.put(places, np.broadcast_to(counts, heard.shape)[slots, lanes])
        self.number.put(places, earlier + 1)
        self.numbered += heard

    def settle(self, slots: Array, lanes: Array, counts: Array, times: Array) -> None:
        """Give PENDING messages their times of arrival, or a time below 0 if they are lost."""
        held = self.count.reshape(self._depth, -1).take(self._links[slots, lanes], 1)
        places, which = np.divmod(np.flatnonzero(held == counts.astype(held.dtype)), len(slots))
        is_open = self.arrives_at[places, slots[which], lanes[which]] == PENDING
        places, which = places[is_open], which[is_open]
        slots, lanes, is_lost = slots[which], lanes[which], times[which] < 0
        self.arrives_at[places, slots, lanes] = times[which]
        lost = places[is_lost], slots[is_lost], lanes[is_lost]
        self.least_age[lost] = self._empty
        # A message that overflowed must not push those in the queue out of the ring.
        is_newest = self.number[lost] == self.numbered[lost[1:]]
        self.numbered[lost[1][is_newest], lost[2][is_newest]] -= 1

    def release(
        self, count: int, horizon: Array | float = 0, stepping: Array | None = None
    ) -> tuple[Array, Array]:
        """What has come by `horizon` for the lanes that are `stepping`, on the receivers' step of
        that count: the values, blank where there are none, and where there are any."""
        depth, least = self._depth, self.least_age
        if self._is_in_step:
            turn = slice(depth - count % depth, 2 * depth - count % depth)
            ages = self._ages[turn]
            ready = least <= ages
        elif self._buffer:
            ages = count - self.count
            ready = ages == least
        else:
            ready = least == 0
        if self._is_timed:
            ready &= self.arrives_at <= horizon
        if stepping is not None:
            ready &= stepping
        np.maximum(least, ready.view(np.uint8) * self._empty, out=least)
        if self._is_in_step:
            least[(count - (self._buffer or depth - 1)) % depth] = self._empty
        elif self._buffer:
            least[ages >= self._buffer] = self._empty
        if not self._stream.is_plain:
            in_step = self._is_in_step and self._by_count(count - ages.astype(int), ready, count)
            return self._decoded(in_step or self._oldest_first(ready))
        if self._is_in_step:
            newest = np.maximum.reduce(ready.view(np.uint8) * self._youth[turn])
            starts = self._starts[count % depth :][: depth + 1].copy()
            starts[0] = 0
            places = starts.take(newest) + self._links
        else:
            newest = np.maximum.reduce(self.number * ready)
            places = self._places(newest) + self._links.size
            places *= newest > 0
        return self._codes_at(places), newest > 0

    def _places(self, numbers: Array) -> Array:
        return (numbers - 1 & self._depth - 1) * np.intp(self._links.size) + self._links

    def _codes_at(self, places: Array) -> Array:
        return self.codes.reshape(len(self.codes), -1).take(places, 1, mode="wrap").swapaxes(0, 1)

    def _by_count(self, counts: Array, ready: Array, count: int) -> Iterator[_Message]:
        held = np.flatnonzero(ready.any(axis=(1, 2))).tolist()
        for sent, at in sorted((counts.item(at), at) for at in held):
            codes = self.codes[:, 1 + at].swapaxes(0, 1)
            yield codes, sent, ready[at], self._uses_late or sent == count

    def _oldest_first(self, ready: Array) -> Iterator[_Message]:
        """One message from each link at a time."""
        ages = (self.numbered + 1 - self.number) * ready
        while (heard := (oldest := np.maximum.reduce(ages)) > 0).any():
            places = self._places(self.numbered + 1 - oldest)
            ages.put(places, 0)
            codes, counts = self._codes_at(places + self._links.size), self.count.take(places)
            if self._stream.needs_plain_count:
                for sent in np.unique(counts[heard]).tolist():
                    yield codes, sent, heard & (counts == sent), True
            else:
                yield codes, counts, heard, True

    def _decoded(self, messages: Iterator[_Message]) -> tuple[Array, Array]:
        heard: Array = np.zeros(self._links.shape, bool)
        values = np.zeros((len(heard), self._stream.codec.entries, heard.shape[1]))
        for codes, sent, ready, is_of_use in messages:
            decoded, made_out = self._stream.decode(np.ascontiguousarray(codes), sent, ready)
            if is_of_use:
                values, heard = np.where(made_out[:, None], decoded, values), heard | made_out
        return values, heard
