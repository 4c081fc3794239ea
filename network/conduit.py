"""The way of one stream from a site's nodes to their neighbours, through the faults."""

import numpy as np

from graphlms.agents.channel import Channel
from graphlms.agents.memory import Array
from graphlms.agents.screen import Screen
from graphlms.agents.stream import Stream
from graphlms.network.board import Board
from graphlms.network.faults.plan import Fates, FaultPlan
from graphlms.network.site import Site


class Conduit:
    """Carries a stream untouched. A lost message needs no time-out: its rows travel anyway."""

    link_rows = 0

    def __init__(self, site: Site, channel: Channel, stream: Stream) -> None:
        self.site, self.channel, self.stream = site, channel, stream
        self.node_rows = stream.rows
        self._shape = (site.degree, stream.rows, site.lanes)
        self.sent: Array | None = None
        """Over the span, if that depends on the data: which links carried a message in."""
        self.addressed: Array | None = None
        """The same for the links going out."""
        self.rejected: Array | None = None

    def attach(self, board: Board, node_row: int, link_row: int) -> None:
        rows = range(node_row, node_row + self.stream.rows)
        self._table = board.table
        self._out = board.written_by(self.site)[0][rows.start : rows.stop]
        self._in = board.node_rows_for(self.site, rows)

    def plan(self, span: range, fates: Fates) -> None:
        pass

    def send(self, iteration: int) -> None:
        self._out[...] = self.channel.value

    def receive(self, iteration: int) -> None:
        self.stream.values, self.stream.heard = self._codes(), None

    def _codes(self) -> Array:
        return self._table.take(self._in, axis=0, mode="clip").reshape(self._shape)


class EventfulConduit(Conduit):
    """Forge, encode, send; then lose, garble, screen, delay, decode and distort, in this order."""

    def __init__(
        self, site: Site, channel: Channel, stream: Stream, faults: FaultPlan, screen: float
    ) -> None:
        super().__init__(site, channel, stream)
        self.faults = faults
        self._is_flagged = stream.may_stay_silent or bool(faults.downing)
        if stream.chooses_neighbors:
            self.link_rows = 1
        elif self._is_flagged:
            self.node_rows += 1
        self._screen = None if faults.alters_from is None else Screen(stream, screen)
        needs_late = channel.use_late or not stream.is_plain
        self._line = None
        if faults.delaying and needs_late:
            self._line = DelayLine(site, stream, faults.longest_delay, channel.use_late)

    def attach(self, board: Board, node_row: int, link_row: int) -> None:
        super().attach(board, node_row, link_row)
        by_node, by_link = board.written_by(self.site)
        if self.link_rows:
            self._flag_out, self._flag_in = (
                by_link[link_row],
                board.link_row_for(self.site, link_row),
            )
        elif self._is_flagged:
            row = node_row + self.stream.rows
            self._flag_out = by_node[row]
            self._flag_in = board.node_rows_for(self.site, range(row, row + 1))[:, 0]

    def plan(self, span: range, fates: Fates) -> None:
        shape = (len(span), self.site.degree, self.site.lanes)
        self._start, self._arrives, self._delay = span.start, fates.arrives, fates.delay
        if fates.delay is not None and self._line is None:
            in_time = fates.delay == 0
            self._arrives = in_time if fates.arrives is None else in_time & fates.arrives
        if self._is_flagged:
            self.sent, self.addressed = np.zeros(shape, bool), np.zeros(shape, bool)
        if self._screen:
            self.rejected = np.zeros(shape, bool)

    def send(self, iteration: int) -> None:
        stream, faults = self.stream, self.faults
        if not stream.is_due(iteration):
            return
        values = self.channel.value[stream.entries]
        for fault in faults.forging:
            if (lying := fault.fired_at(iteration)) is not None:
                values = np.where(lying, fault.forge(values, stream.kind, iteration), values)
        sending: Array | np.bool = np.True_
        if not stream.is_verbatim:
            values, sending = stream.send(values, iteration, self.channel.trusted)
        self._out[...] = values
        if self.addressed is not None:
            step = iteration - self._start
            if faults.down is not None:
                sending = sending & ~faults.down[step]
            self._flag_out[...] = self.addressed[step] = sending

    def receive(self, iteration: int) -> None:
        stream, step = self.stream, iteration - self._start
        codes, heard = self._take_in(iteration) if stream.is_due(iteration) else (None, None)
        if self._line:
            assert self._delay is not None
            values, heard = self._line.pass_through(iteration, codes, heard, self._delay[step])
        elif codes is None:
            return stream.hear_nothing()
        elif stream.is_plain:
            values = codes
        else:
            heard = ~stream.nobody if heard is None else heard.copy()
            values = stream.decode(codes, iteration, heard)
        for fault in self.faults.distorting:
            if (hit := fault.fired_at(iteration)) is not None:
                distorted = fault.distort(values, stream.kind, iteration)
                spoilt = hit & ~np.isfinite(distorted).all(axis=1)
                values = np.where((hit & ~spoilt)[:, None], distorted, values)
                heard = ~spoilt if heard is None else heard & ~spoilt
        return stream.accept(values, heard)

    def _take_in(self, iteration: int) -> tuple[Array, Array | None]:
        """The codes sent this round, and which of them will arrive and pass the screen."""
        step, codes = iteration - self._start, self._codes()
        heard = None if self._arrives is None else self._arrives[step]
        if self.sent is not None:
            flags = self._table.take(self._flag_in, axis=0).reshape(self.sent.shape[1:])
            sent = self.sent[step] = flags > 0
            heard = sent if heard is None else heard & sent
        for fault in self.faults.garbling:
            if (hit := fault.fired_at(iteration)) is not None:
                garbled = fault.garble(codes, self.stream.layout_at(iteration), iteration)
                codes = np.where(hit[:, None], garbled, codes)
        if self._screen:
            assert self.rejected is not None
            assert self.faults.alters_from is not None
            heard = ~self.stream.nobody if heard is None else heard
            strict = iteration >= self.faults.alters_from
            self.rejected[step] = self._screen.rejects(codes, self._out, heard, strict=strict)
            heard = heard & ~self.rejected[step]
            codes = np.where(heard[:, None], codes, 0)
        return codes, heard


class DelayLine:
    """Messages on their way. Of those that arrive in the same round, the node uses the newest."""

    def __init__(self, site: Site, stream: Stream, longest: int, use_late: bool) -> None:
        self.stream, self.depth, self.use_late = stream, longest + 1, use_late
        self.codes = site.memory.declare(self, self.depth, site.degree, stream.rows)
        self.wait = site.memory.declare(self, self.depth, site.degree, fill=-1, dtype=np.int16)
        """The delay of the message in each slot, or −1 if it is empty."""
        slots = np.arange(self.depth, dtype=np.int16)
        self._ages = ((slots[:, None] - slots) % self.depth)[..., None, None]
        self._cells = np.arange(stream.nothing.size).reshape(stream.nothing.shape)

    def pass_through(
        self, iteration: int, codes: Array | None, heard: Array | None, delay: Array
    ) -> tuple[Array, Array]:
        slot = iteration % self.depth
        if codes is None:
            self.wait[slot] = -1
        else:
            self.codes[slot] = codes
            self.wait[slot] = delay if heard is None else (delay + 1) * heard - 1
        ages = self._ages[slot]
        arrived = self.wait == ages
        values = self.codes if self.stream.is_plain else self._decode(iteration, arrived)
        freshness = (arrived * (self.depth - ages)).max(axis=0)
        chosen = (np.arange(slot, slot + self.depth + 1) % self.depth * self._cells.size)[freshness]
        heard = freshness > 0 if self.use_late else freshness == self.depth
        return values.take(chosen[:, None] + self._cells), heard

    def _decode(self, iteration: int, arrived: Array) -> Array:
        """A decoder with state reads every message as it arrives, the oldest first."""
        values = np.zeros((self.depth, *self._cells.shape))
        for sent in range(iteration - self.depth + 1, iteration + 1):
            slot = sent % self.depth
            if arrived[slot].any():
                values[slot] = self.stream.decode(self.codes[slot], sent, arrived[slot])
        return values
