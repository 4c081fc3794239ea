"""One run of numbers that a node sends again and again: when, to whom, and in which code."""

from itertools import accumulate, compress
from typing import Any

import numpy as np

from graphlms.agents.counts import Count, either, some
from graphlms.agents.guard import isolate, reads_count, shaped
from graphlms.agents.memory import Array, Stateful
from graphlms.agents.messages.codecs import Codec
from graphlms.agents.messages.formats import Field, size_in_bytes
from graphlms.agents.node import Node
from graphlms.agents.plugins import is_plugin, origin_of

Layout = list[tuple[Field, slice]]
"""The fields of a message, each with its rows."""


class Stream(Stateful):
    """Sent on the iterations `phase`, `phase + period`, ..., with the same codes to everyone."""

    is_per_link = False

    def __init__(
        self,
        node: Node,
        codec: Codec,
        entries: slice,
        period: int,
        phase: int,
        compensates: bool,
        may_skip: bool,
    ) -> None:
        super().__init__(codec.node.memory)
        self.node, self.codec, self.settings = node, codec, codec.settings
        self.entries, self.period, self.phase = entries, period, phase
        ends = list(accumulate(field.entries for field in codec.fields))
        self.rows = ends[-1]
        self.layout: Layout = [
            (field, slice(end - field.entries, end))
            for field, end in zip(codec.fields, ends, strict=True)
        ]
        self.is_plain = type(codec) is Codec
        """Whether codes are the values themselves, and can be read in any order."""
        self.is_steady = self.is_plain and period == 1
        """Whether every message is laid out alike."""
        self._whole_size = size_in_bytes(codec.fields)
        self.chooses_neighbors = (
            self.settings.to == "random" or self.settings.probe is not None or node.has_peers
        )
        is_narrow = all(
            f.format != "float64" and (f.bits <= 24 or f.format == "float32") for f in codec.fields
        )
        self.dtype = np.dtype(np.float32 if node.memory.model_size and is_narrow else float)
        """Of its codes between the hosts. float32 holds integers of 24 bits."""
        self.may_stay_silent = (
            may_skip
            or self.chooses_neighbors
            or self.settings.change is not None
            or is_plugin(self.settings.format)
        )
        self.is_verbatim = (
            self.is_plain and self.settings.format == self.dtype.name and not self.may_stay_silent
        )
        """Whether there is nothing to encode or decide."""
        self._compensates = compensates and not self.is_plain
        if self._compensates:
            self.rounding = self.state(codec.entries)
        if self.settings.change:
            self.last_sent = self.state(codec.entries)

        degree, self._lanes = codec.node.degree, codec.node.lanes
        codes = shaped("the fields' rows × lanes", self.rows, self._lanes)
        values = shaped("degree × entries × lanes", degree, codec.entries, self._lanes)
        isolate(codec, "encode", codes, edits=(2,))
        isolate(codec, "decode", values, edits=(2,))
        isolate(codec, "rounding_error", lambda error: error)
        codecs = [codec, *(part for part in vars(codec).values() if isinstance(part, Codec))]
        self._own_memory = node.memory.of(self, *codecs)
        origins = [origin_of(type(each)) for each in codecs]
        self.needs_plain_count = any(isinstance(o, tuple) and reads_count(o[1]) for o in origins)

    def is_due(self, count: Count) -> Any:
        """Whether it is sent on a node's step of that number. NumPy is slow at `%`."""
        return self.period == 1 or count - count // self.period * self.period == self.phase

    def layout_at(self, count: int) -> Layout:
        if not self.is_due(count):
            return []
        return list(compress(self.layout, self.codec.present(count // self.period)))

    def size_at(self, count: Count) -> Any:
        """Payload bytes. A plain number stands for all counts."""
        if self.is_plain:
            return self._whole_size * self.is_due(count)
        present = self.codec.present(count // self.period)
        return size_in_bytes(self.codec.fields, present) * self.is_due(count)

    def sizes(self, counts: range | Array) -> Array:
        if not self.needs_plain_count:
            return np.broadcast_to(self.size_at(np.asarray(counts)), np.shape(counts))
        distinct, which = np.unique(counts, return_inverse=True)
        return np.array([self.size_at(count) for count in distinct.tolist()], int)[which]

    def encode(
        self, values: Array, count: Count, wanted: Array, when: Array | None
    ) -> tuple[Array, Array]:
        """The codes, and the lanes (or degree × lanes) that they go to."""
        turn, is_due = count // self.period, self.is_due(count)
        earlier = self._own_memory.read() if isinstance(is_due, Array) else None
        codes, sending = self._encode(values, turn, when)
        if earlier:
            self._own_memory.roll_back(~is_due, earlier)
        if self.chooses_neighbors:
            everyone = self.node.reaches if self.node.has_peers else True
            chosen = either(self.codec.is_key(turn), everyone, self._chosen(count, turn, wanted))
            sending = sending & chosen
        return codes, sending

    def _encode(self, values: Array, turn: Count, when: Array | None) -> tuple[Array, Array]:
        sending = self._has_changed(values, turn, when)
        raw = self.codec.encode(values, turn, sending)
        codes = np.zeros((self.rows, self._lanes), self.dtype)
        for (field, rows), is_present in zip(self.layout, self.codec.present(turn), strict=False):
            if some(is_present):
                codes[rows] = either(is_present, field.fit(raw[rows]), 0)
        error = self.codec.rounding_error(values, codes, turn) if self._compensates else None
        if error is not None:
            self.rounding = error * sending
        return codes, sending

    def decode(self, codes: Array, count: Count, heard: Array) -> tuple[Array, Array]:
        """The values sent on the senders' steps of that count, and where they could be made out.

        Values for mixing get the node's own rounding error added, so that mixing moves it by the
        differences between rounded values. Those cancel over the network. The errors themselves
        would pile up in it, by a factor of about 1/μ.
        """
        heard = heard.copy()
        values = self.codec.decode(codes * heard[:, None], count // self.period, heard)
        return values + self.rounding if self._compensates else values, heard

    def _has_changed(self, values: Array, turn: Count, when: Array | None) -> Array:
        if (change := self.settings.change) is None:
            changed = np.ones(self._lanes, bool)
        else:
            moved = ((values - self.last_sent) ** 2).sum(axis=0)
            changed = moved > change**2 * (self.last_sent**2).sum(axis=0)
            # The refresh reaches neighbours that missed the last change.
            changed |= (turn % self.settings.refresh == 0) | self.codec.is_key(turn)
        if when is not None:
            changed &= when
        if change:
            self.last_sent = np.where(changed, values, self.last_sent)
        return changed

    def _chosen(self, count: Count, turn: Count, wanted: Array) -> Array:
        probe, reaches = self.settings.probe, self.node.reaches
        wanted = either(turn % probe > 0, wanted & reaches, reaches) if probe else reaches
        if self.settings.to == "all":
            return wanted
        draw = self.node.uniform("neighbor", count)
        return wanted & (wanted.cumsum(axis=0) == 1 + np.floor(draw * wanted.sum(axis=0)))


class LinkStream(Stream):
    """A stream with its own values for each neighbour: degree × entries × lanes. To the codec, each
    link is a node with one neighbour."""

    is_per_link = True

    def _encode(self, values: Array, turn: Count, when: Array | None) -> tuple[Array, Array]:
        turn, when = map(self._for_each_link, (turn, when))
        codes, sending = super()._encode(self._folded(values), turn, when)
        return self._unfolded(codes), sending.reshape(self.node.hears.shape)

    def decode(self, codes: Array, count: Count, heard: Array) -> tuple[Array, Array]:
        count = count.reshape(1, -1) if isinstance(count, Array) else count
        values, made_out = super().decode(self._folded(codes)[None], count, heard.reshape(1, -1))
        return self._unfolded(values[0]), made_out.reshape(heard.shape)

    def _for_each_link(self, by_lane: Any) -> Any:
        return np.tile(by_lane, self.node.degree) if isinstance(by_lane, Array) else by_lane

    def _folded(self, array: Array) -> Array:
        return array.swapaxes(0, 1).reshape(array.shape[1], self._lanes)

    def _unfolded(self, array: Array) -> Array:
        return array.reshape(len(array), *self.node.hears.shape).swapaxes(0, 1)
