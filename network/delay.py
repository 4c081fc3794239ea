"""Messages on their way. Of those that arrive in the same round, the node uses the newest.

A delay of −1 stands for a message that will not arrive.
"""

import numpy as np

from graphlms.agents.memory import Array
from graphlms.agents.stream import Stream
from graphlms.network.site import Site


class DelayLine:
    """The decoder reads every message as it arrives, the oldest first."""

    def __init__(self, site: Site, stream: Stream, longest: int, use_late: bool) -> None:
        self.stream, self.depth, self._use_late = stream, longest + 1, use_late
        self.codes = site.memory.declare(self, self.depth, site.degree, stream.rows)
        self.arrives_at = site.memory.declare(self, self.depth, site.degree, fill=-1, dtype=int)

    def plan(self, span: range, delays: Array) -> None:
        self._start, self._delays = span.start, delays

    def enter(self, iteration: int, codes: Array, heard: Array | None) -> None:
        delay, slot = self._delays[iteration - self._start], iteration % self.depth
        arrives = delay >= 0 if heard is None else heard
        self.codes[slot] = codes
        self.arrives_at[slot] = np.where(arrives, delay.astype(int) + iteration, -1)

    def leave(self, iteration: int) -> tuple[Array, Array]:
        """This round's values, blank where none came, and where they came."""
        values, heard = self.stream.nothing, self.stream.nobody
        arrivals = self.arrives_at == iteration
        ages = (iteration - np.flatnonzero(arrivals.any(axis=(1, 2)))) % self.depth
        for sent in np.sort(iteration - ages).tolist():
            arrived = arrivals[sent % self.depth]
            decoded = self.stream.decode(self.codes[sent % self.depth], sent, arrived)
            if self._use_late or sent == iteration:
                values, heard = np.where(arrived[:, None], decoded, values), heard | arrived
        return values, heard


class PlannedDelayLine:
    """Much quicker, where the faults alone decide what arrives and there is nothing to decode:
    which slot each link reads in each round is then known a span ahead."""

    def __init__(self, site: Site, stream: Stream, longest: int) -> None:
        self.stream, self.depth = stream, longest + 1
        # The last slot stays blank.
        self.codes = site.memory.declare(self, stream.rows, self.depth + 1, site.degree)
        self.earlier = site.memory.declare(self, longest, site.degree, fill=-1, dtype=np.int16)

    def plan(self, span: range, delays: Array) -> None:
        iterations, longest = np.arange(span.start, span.stop)[:, None, None], self.depth - 1
        is_due = iterations % self.stream.period == self.stream.phase
        delays = np.concatenate([self.earlier, (delays + 1) * is_due - 1])
        self.earlier = delays[len(span) :].copy()
        slots = np.full((len(span), *delays.shape[1:]), self.depth, np.int16)
        for age in range(longest, -1, -1):
            arrives = delays[longest - age :][: len(span)] == age
            slots += arrives * (((iterations - age) % self.depth).astype(np.int16) - slots)
        links = self.stream.nobody
        self._start, self._heard = span.start, slots < self.depth
        self._places = slots * np.intp(links.size) + np.arange(links.size).reshape(links.shape)

    def enter(self, iteration: int, codes: Array, heard: Array | None) -> None:
        self.codes[:, iteration % self.depth] = codes.swapaxes(0, 1)

    def leave(self, iteration: int) -> tuple[Array, Array]:
        step = iteration - self._start
        by_row = self.codes.reshape(self.stream.rows, -1).take(self._places[step], 1, None, "clip")
        return by_row.swapaxes(0, 1), self._heard[step]
