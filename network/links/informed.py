"""Informed attacks, which are worked out at the receiving end of a link.

Beside its message, every node writes what it would send in the clear. Only the attack reads that.
"""

from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from graphlms.agents.counts import Count
from graphlms.agents.memory import Array, Memory, Stateful
from graphlms.agents.messages.cumulative import Cumulative
from graphlms.agents.messages.port import Port
from graphlms.agents.messages.stream import Stream
from graphlms.network.faults.base import Forging, Receiver
from graphlms.network.faults.plan import FaultPlan
from graphlms.network.lanes.batch import Batch
from graphlms.network.links.message_buffer import BufferView, RowSpec
from graphlms.network.links.stages import Parcel, Stage

STAMP, COUNT, IS_UP, IS_FIRST, IS_SENT, FIRES = range(6)
"""The first rows that a node writes. Then come a row for each forging fault, and the values."""


class InformedLies(Stage, Stateful):
    """Puts what the liars tell each receiver in the place of their codes.

    It keeps the latest values of the receiver and its neighbours, since with free clocks they do
    not step together.
    """

    def __init__(self, port: Port, stream: Stream, faults: list[Forging], plan: FaultPlan) -> None:
        batch, entries = plan.batch, stream.codec.entries
        Stateful.__init__(self, batch.memory)
        self._port, self._stream, self._faults, self._plan = port, stream, faults, plan
        self._informed = {at: f for at, f in enumerate(faults) if f.is_informed(port.kind)}
        self._from_liars = plan.senders_among([*self._informed.values()])
        self._has_liars = self._from_liars.any()
        self._values = FIRES + len(faults)
        self.row_spec = RowSpec(self._values + entries, stream.is_per_link)
        self._has_sent = _Kept(stream.node.memory, np.zeros(batch.lanes, bool))
        self._encoders = None if stream.is_verbatim else _Encoders(port, stream, batch)
        self.own = self.state(*[batch.width] * stream.is_per_link, entries)
        self.latest = self.state(batch.width, self.row_spec.rows)

    def attach(self, view: BufferView) -> None:
        self._out, self._read = view

    def announce(
        self, iteration: int, count: Count, values: Array, sending: Any, is_due: Array | bool
    ) -> None:
        out, is_up = self._out, ~self._plan.resting_at(iteration)
        out[..., STAMP, :], out[..., COUNT, :] = (iteration + 1) * is_due, count
        out[..., IS_UP, :], out[..., IS_FIRST, :] = is_up, ~self._has_sent.array
        self._has_sent.array |= is_due
        out[..., IS_SENT, :] = self._stream.chooses_neighbors or sending
        for row, fault in enumerate(self._faults, FIRES):
            out[..., row, :] = fault.scope.fires_at(iteration) and fault.scope.mask_at(iteration)
        out[..., self._values :, :] = values
        np.copyto(self.own, values, where=is_up & is_due)

    def apply(self, iteration: int, numbers: Array, heard: Array) -> Parcel:
        if not self._has_liars:
            return numbers, heard
        rows = self._read()
        is_new = rows[:, STAMP] == iteration + 1
        np.copyto(self.latest, rows, where=is_new[:, None])
        is_up, fires = self.latest[:, IS_UP] > 0, self.latest[:, FIRES : self._values] > 0
        values = theirs = self.latest[:, self._values :]
        is_there = is_up & self._stream.node.hears
        honest = is_there & ~fires.any(axis=1)
        for at, fault in self._informed.items():
            if iteration in fault.scope.period:
                lying, weights = is_there & fires[:, at], self._port.weights()
                receiver = Receiver(self.own, theirs, honest, lying, weights, self._stream.entries)
                forged = fault.forge_for(receiver, self._port.kind, iteration)
                values = np.where(fires[:, at, None], forged, values)
        replaced = self._from_liars & is_new & is_up
        if self._encoders:
            values, is_sent = self._encoders.encode(values, self.latest, replaced)
            heard = heard & (is_sent | ~replaced)
        return np.where(replaced[:, None], values, numbers), heard


class _Encoders:
    """A copy of the sender's encoder for each link in, since each receiver is told another story.

    It runs from the first iteration on, so a lie begins and ends without a gap in the code.
    """

    def __init__(self, port: Port, stream: Stream, batch: Batch) -> None:
        random = cache(lambda purpose: batch.keyed_random(f"node {purpose}", batch.neighbor_ids))
        node = replace(
            batch.node(stream.node.order, Memory(batch.lanes)).by_link(),
            uniform=lambda purpose, iteration: random(purpose).uniform_at(iteration).ravel(),
        )
        codec = stream.codec
        make: Any = type(codec)
        if isinstance(codec, Cumulative):
            make = partial(Cumulative, type(codec.inner))
        # When it speaks, and to whom, the liar has decided already.
        encoding = replace(port.encoding, change=None, to="all", probe=None)
        codec = make(node, encoding, codec.entries)
        self._stream = Stream(node, codec, stream.entries, stream.period, stream.phase, False, True)
        node.memory.name_all()
        self._memory, self._blank = node.memory, node.memory.read()
        self._kept = {name: _Kept(batch.memory, array) for name, array in self._blank.items()}

    def encode(self, values: Array, rows: Array, steps: Array) -> Parcel:
        """The codes on the links whose sender `steps`, and where there are any."""
        stream, (degree, entries, lanes) = self._stream, values.shape
        codes, is_sent = np.zeros((degree, stream.rows, lanes)), np.zeros_like(steps)
        by_link = values.swapaxes(0, 1).reshape(entries, -1).copy()
        is_first, when = rows[:, IS_FIRST] > 0, rows[:, IS_SENT].ravel() > 0
        for count in np.unique(rows[:, COUNT][steps]):
            self._memory.write(
                {n: np.where(is_first, self._blank[n], k.array) for n, k in self._kept.items()}
            )
            made, sending = stream.encode(by_link, int(count), when, when)
            here = steps & (rows[:, COUNT] == count)
            np.copyto(codes, made.reshape(-1, degree, lanes).swapaxes(0, 1), where=here[:, None])
            is_sent |= here & sending.reshape(degree, lanes)
            for name, array in self._memory.read().items():
                np.copyto(self._kept[name].array, array, where=here)
        return codes, is_sent


class _Kept(Stateful):
    def __init__(self, memory: Memory, first: Array) -> None:
        super().__init__(memory)
        self.array = self.state(*first.shape[:-1], fill=first, dtype=first.dtype)
