"""One run of numbers that a node sends again and again: when, to whom, and in which code."""

from itertools import accumulate, compress
from typing import Any

import numpy as np

from graphlms.agents.guard import isolate, shaped
from graphlms.agents.memory import Array, Stateful
from graphlms.agents.messages.codecs import Codec
from graphlms.agents.messages.formats import Field, size_in_bytes
from graphlms.agents.node import Node
from graphlms.agents.plugins import is_plugin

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

    def is_due(self, count: Any) -> Any:
        """Whether it is sent on a node's step of that number, or on each of an array of them."""
        return count % self.period == self.phase

    def layout_at(self, count: int) -> Layout:
        if not self.is_due(count):
            return []
        return list(compress(self.layout, self.codec.present(count // self.period)))

    def size_at(self, count: int) -> int:
        """Payload bytes."""
        if self.is_plain:
            return self._whole_size * self.is_due(count)
        return size_in_bytes(field for field, _ in self.layout_at(count))

    def sizes(self, counts: range | Array) -> Array:
        if self.is_plain:
            return self._whole_size * self.is_due(np.asarray(counts))
        distinct, which = np.unique(counts, return_inverse=True)
        return np.array([self.size_at(count) for count in distinct.tolist()], int)[which]

    def encode(
        self, values: Array, iteration: int, wanted: Array, when: Array | None
    ) -> tuple[Array, Array]:
        """The codes, and the lanes (or degree × lanes) that they go to."""
        turn = iteration // self.period
        codes, sending = self._encode(values, iteration, turn, when)
        if self.chooses_neighbors and not self.codec.is_key(turn):
            sending = sending & self._chosen(iteration, turn, wanted)
        elif self.node.has_peers:
            sending = sending & self.node.reaches
        return codes, sending

    def _encode(
        self, values: Array, iteration: int, turn: int, when: Array | None
    ) -> tuple[Array, Array]:
        sending = self._has_changed(values, turn, when)
        raw = self.codec.encode(values, turn, sending)
        codes = np.zeros((self.rows, self._lanes), self.dtype)
        for field, rows in self.layout_at(iteration):
            codes[rows] = field.fit(raw[rows])
        error = self.codec.rounding_error(values, codes, turn) if self._compensates else None
        if error is not None:
            self.rounding = error * sending
        return codes, sending

    def decode(self, codes: Array, iteration: int, heard: Array) -> tuple[Array, Array]:
        """The values sent at `iteration`, and where they could be made out.

        Values for mixing get the node's own rounding error added, so that mixing moves it by the
        differences between rounded values. Those cancel over the network. The errors themselves
        would pile up in it, by a factor of about 1/μ.
        """
        heard = heard.copy()
        values = self.codec.decode(codes * heard[:, None], iteration // self.period, heard)
        return values + self.rounding if self._compensates else values, heard

    def _has_changed(self, values: Array, turn: int, when: Array | None) -> Array:
        change = self.settings.change
        # The refresh reaches neighbours that missed the last change.
        if change is None or turn % self.settings.refresh == 0 or self.codec.is_key(turn):
            changed = np.ones(self._lanes, bool)
        else:
            moved = ((values - self.last_sent) ** 2).sum(axis=0)
            changed = moved > change**2 * (self.last_sent**2).sum(axis=0)
        if when is not None:
            changed &= when
        if change:
            self.last_sent = np.where(changed, values, self.last_sent)
        return changed

    def _chosen(self, iteration: int, turn: int, wanted: Array) -> Array:
        probe = self.settings.probe
        wanted = wanted & self.node.reaches if probe and turn % probe else self.node.reaches
        if self.settings.to == "all":
            return wanted
        draw = self.node.uniform("neighbor", iteration)
        return wanted & (wanted.cumsum(axis=0) == 1 + np.floor(draw * wanted.sum(axis=0)))


class LinkStream(Stream):
    """A stream with its own values for each neighbour: degree × entries × lanes. To the codec, each
    link is a node with one neighbour."""

    is_per_link = True

    def _encode(
        self, values: Array, iteration: int, turn: int, when: Array | None
    ) -> tuple[Array, Array]:
        when = None if when is None else np.tile(when, self.node.degree)
        codes, sending = super()._encode(self._folded(values), iteration, turn, when)
        return self._unfolded(codes), sending.reshape(self.node.hears.shape)

    def decode(self, codes: Array, iteration: int, heard: Array) -> tuple[Array, Array]:
        values, made_out = super().decode(
            self._folded(codes)[None], iteration, heard.reshape(1, -1)
        )
        return self._unfolded(values[0]), made_out.reshape(heard.shape)

    def _folded(self, array: Array) -> Array:
        return array.swapaxes(0, 1).reshape(array.shape[1], self._lanes)

    def _unfolded(self, array: Array) -> Array:
        return array.reshape(len(array), *self.node.hears.shape).swapaxes(0, 1)
