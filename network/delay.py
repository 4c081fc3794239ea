"""Messages on their way."""

import numpy as np

from graphlms.agents.memory import Array
from graphlms.agents.stream import Stream
from graphlms.network.site import Site


class DelayLine:
    """Keeps the codes of the last rounds in a ring, and for each coming round and link the slot
    whose message is then due. A later message overwrites that, so the newest one is used.

    Both rings have a spare last slot: blank codes, and a place for what never arrives.
    """

    def __init__(self, site: Site, stream: Stream, longest: int) -> None:
        self.stream, self.depth = stream, longest + 1
        memory, slots = site.memory, self.depth + 1
        self.codes = memory.declare(self, slots, site.degree, stream.rows)
        self.due = memory.declare(self, slots, site.degree, fill=self.depth, dtype=np.intp)
        ring = np.arange(self.depth)
        arrival = np.column_stack([(ring[:, None] + ring) % self.depth, np.full(self.depth, -1)])
        self._places = arrival % slots * stream.nobody.size
        self._links = np.arange(stream.nobody.size).reshape(stream.nobody.shape)
        self._cells = np.arange(stream.nothing.size).reshape(stream.nothing.shape)

    def enter(self, iteration: int, codes: Array, delay: Array) -> None:
        """`delay` is −1 where the message will not arrive."""
        slot = iteration % self.depth
        self.codes[slot] = codes
        self.due.put(self._places[slot].take(delay) + self._links, slot)

    def leave(self, iteration: int) -> tuple[Array, Array]:
        """This round's values, blank where none came, and where they came."""
        due = self.due[iteration % self.depth]
        values = self.codes.take((due * self._cells.size)[:, None] + self._cells, mode="clip")
        heard = due < self.depth
        due.fill(self.depth)
        return values, heard


class DecodingDelayLine:
    """For a decoder with state, which reads every message as it arrives, the oldest first."""

    def __init__(self, site: Site, stream: Stream, longest: int, use_late: bool) -> None:
        self.stream, self.depth, self._use_late = stream, longest + 1, use_late
        self.codes = site.memory.declare(self, self.depth, site.degree, stream.rows)
        self.arrives_at = site.memory.declare(self, self.depth, site.degree, fill=-1, dtype=int)

    def enter(self, iteration: int, codes: Array, delay: Array) -> None:
        self.codes[iteration % self.depth] = codes
        self.arrives_at[iteration % self.depth] = np.where(
            delay < 0, -1, delay.astype(int) + iteration
        )

    def leave(self, iteration: int) -> tuple[Array, Array]:
        values, heard = self.stream.nothing, self.stream.nobody
        for sent in range(iteration - self.depth + 1, iteration + 1):
            arrived = self.arrives_at[sent % self.depth] == iteration
            if arrived.any():
                decoded = self.stream.decode(self.codes[sent % self.depth], sent, arrived)
                if self._use_late or sent == iteration:
                    values, heard = np.where(arrived[:, None], decoded, values), heard | arrived
        return values, heard
