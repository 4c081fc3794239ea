"""Messages that are under way, or have come and wait for their receiver's next step."""

from typing import Any

import numpy as np

from graphlms.agents.memory import Array, Stateful
from graphlms.agents.messages.stream import Stream
from graphlms.network.links.delay import decoded_in_order
from graphlms.network.links.timed.arrivals import Arrivals


class Mailbox(Stateful):
    """A ring for each link, in which a message lies at its number modulo the depth.

    Where all senders are in step, that number is their count. Elsewhere each link numbers its own.
    """

    def __init__(self, stream: Stream, arrivals: Arrivals, buffer: int) -> None:
        batch, timing = arrivals.batch, arrivals.timing
        super().__init__(batch.memory)
        self._stream, self._arrivals, self._buffer = stream, arrivals, buffer
        self._depth, ring = timing.depth, (timing.depth, batch.width)
        self._is_in_step = timing.is_common and not (timing.is_free and timing.may_back_up)
        self.codes = self.state(stream.rows, self._depth + 1, batch.width)
        """Before the ring comes a place that stays blank."""
        self.arrives_at = self.state(*ring, fill=np.inf)
        self.number = self.state(*ring, dtype=np.int32)
        """Counted from 1."""
        if not self._is_in_step:
            self.count = self.state(*ring, dtype=np.int32)
            self.numbered = self.state(batch.width, dtype=np.int32)
        self._holds_by_count = bool(arrivals.longest_delay) and not timing.is_free
        if self._holds_by_count:
            self.held_for = self.state(*ring, dtype=np.int16)
        self._oldest = buffer or (None if timing.is_free else self._depth - 1)
        """In the receiver's steps. A node that waits may run ahead of a neighbour without limit."""
        self._places = np.arange(batch.width * batch.lanes).reshape(batch.width, batch.lanes)

    def plan(self) -> None:
        self.is_empty = not (self.arrives_at < np.inf).any()

    def put(self, codes: Array, heard: Array, counts: Array) -> None:
        """`counts` are the senders'."""
        arrivals, ring, self.is_empty = self._arrivals, self.codes[:, 1:], False
        if self._is_in_step:
            place = counts.item() % self._depth
            np.copyto(ring[:, place], codes.swapaxes(0, 1), where=heard)
            np.copyto(self.arrives_at[place], arrivals.times_in, where=heard)
            np.copyto(self.number[place], counts.item() + 1, where=heard)
            if self._holds_by_count:
                np.copyto(self.held_for[place], arrivals.held_for, "unsafe", where=heard)
            return
        links = np.flatnonzero(heard)
        slots, lanes = np.divmod(links, heard.shape[1])
        earlier = self.numbered.take(links)
        places = (earlier & self._depth - 1) * np.intp(heard.size) + links
        self.codes.reshape(len(ring), -1)[:, places + heard.size] = codes[slots, :, lanes].T
        self.arrives_at.put(places, arrivals.times_in[slots, lanes])
        self.count.put(places, np.broadcast_to(counts, heard.shape)[slots, lanes])
        self.number.put(places, earlier + 1)
        self.numbered += heard

    def release(
        self, count: int, horizon: Array | float, stepping: Array | None
    ) -> tuple[Array, Array]:
        """The newest that has come on each link, blank where none has, and where one has."""
        lanes: Any = slice(None) if stepping is None else np.flatnonzero(stepping)
        arrives_at = self.arrives_at[..., lanes]
        ready = gone = arrives_at <= (
            horizon if np.isscalar(horizon) else np.asarray(horizon)[lanes]
        )
        if self._oldest is not None:
            age, least = count - self._counts()[..., lanes], np.array(self._buffer)
            if self._holds_by_count:
                least = np.maximum(self.held_for[..., lanes], least)
            ready = ready & (age >= least) & (age <= self._oldest)
            gone = ready | (age >= self._oldest)
        if self._stream.is_plain:
            newest = self._newest(self.number[..., lanes] * ready, self._places[:, lanes])
            values, heard = (self._in_all(part, lanes) for part in newest)
        else:
            values, heard = self._decoded(self._in_all(ready, lanes))
        self.arrives_at[..., lanes] = np.where(gone, np.inf, arrives_at)
        if self._arrivals.timing.is_common:
            self.plan()
        return values, heard

    def _in_all(self, some: Array, lanes: slice | Array) -> Array:
        """With blanks in the other lanes."""
        if isinstance(lanes, slice):
            return some
        whole = np.zeros((*some.shape[:-1], self._places.shape[1]), some.dtype)
        whole[..., lanes] = some
        return whole

    def _newest(self, numbers: Array, places: Array) -> tuple[Array, Array]:
        newest = np.maximum.reduce(numbers)
        heard = newest > 0
        places = ((newest - 1 & self._depth - 1) + 1) * heard * np.intp(self._places.size) + places
        return self.codes.reshape(len(self.codes), -1).take(places, 1).swapaxes(0, 1), heard

    def _decoded(self, ready: Array) -> tuple[Array, Array]:
        counts = self._counts()
        found = np.unique([counts[ready], np.nonzero(ready)[0]], axis=1).T.tolist()
        messages = [
            (count, self.codes[:, 1 + place], ready[place] & (counts[place] == count), True)
            for count, place in found
        ]
        return decoded_in_order(self._stream, messages)

    def _counts(self) -> Array:
        return self.number - 1 if self._is_in_step else self.count
