"""Sending compressed changes that add up to the value: x̂ += Q(x − x̂)."""

from dataclasses import replace
from typing import Any

import numpy as np

from graphlms.agents.algorithm import Encoding
from graphlms.agents.counts import Count
from graphlms.agents.guard import isolate, shaped
from graphlms.agents.memory import Array
from graphlms.agents.messages.codecs import Codec
from graphlms.agents.messages.formats import Field
from graphlms.agents.node import Node


class Cumulative(Codec):
    """Q keeps the `top` largest entries, if that is set, and sends them through another codec.

    There is no key frame, so a neighbour that misses a message keeps a wrong x̂ for good.
    """

    def __init__(self, inner: type[Codec], node: Node, settings: Encoding, entries: int) -> None:
        self.kept = min(settings.top or entries, entries)
        self.inner = _guarded(inner(node, settings, self.kept))
        self.mirror = _guarded(inner(replace(node, degree=1), settings, self.kept))
        """A receiver of the node's own messages, which tells it what the others make of them."""
        super().__init__(node, replace(settings, options={}), entries)

    def setup(self) -> None:
        self.is_sparse = self.kept < self.entries
        places = (Field(self.kept, (self.entries - 1).bit_length()),) * self.is_sparse
        self.fields = (*self.inner.fields, *places)
        self.copy = self.state(self.entries)
        self.their_copy = self.state(self.node.degree, self.entries)

    def present(self, turn: Count) -> tuple[Any, ...]:
        return (*self.inner.present(turn), *[True] * self.is_sparse)

    def encode(self, values: Array, turn: Count, sending: Array) -> Array:
        change = values - self.copy
        places: Array = np.empty((0, len(sending)), int)
        if self.is_sparse:
            places = np.argsort(-np.abs(change), axis=0, kind="stable")[: self.kept]
            change = np.take_along_axis(change, places, axis=0)
        raw = np.concatenate([self.inner.encode(change, turn, sending), places])
        parts = np.split(raw, np.cumsum([field.entries for field in self.fields])[:-1])
        sent = zip(self.fields, parts, self.present(turn), strict=True)
        codes = np.concatenate([field.fit(part) * is_sent for field, part, is_sent in sent])
        self.copy += self._changes(self.mirror, codes[None], turn, sending[None].copy())[0]
        return codes

    def rounding_error(self, values: Array, codes: Array, turn: Count) -> Array:
        """The values less x̂. Adding it makes mixing move a node by (W − I)x̂."""
        return values - self.copy

    def decode(self, codes: Array, turn: Count, heard: Array) -> Array:
        self.their_copy = self.their_copy + self._changes(self.inner, codes, turn, heard)
        return self.their_copy

    def _changes(self, codec: Codec, codes: Array, turn: Count, heard: Array) -> Array:
        if not self.is_sparse:
            return codec.decode(codes, turn, heard) * heard[:, None]
        kept = codec.decode(codes[:, : -self.kept], turn, heard) * heard[:, None]
        places = codes[:, -self.kept :].astype(int).clip(0, self.entries - 1)  # a bit may flip
        changes = np.zeros((len(codes), self.entries, codes.shape[-1]))
        np.put_along_axis(changes, places, kept, axis=1)
        return changes


def _guarded(codec: Codec) -> Codec:
    rows, degree, lanes = sum(f.entries for f in codec.fields), codec.node.degree, codec.node.lanes
    isolate(codec, "encode", shaped("the fields' rows × lanes", rows, lanes), edits=(2,))
    values = shaped("degree × entries × lanes", degree, codec.entries, lanes)
    isolate(codec, "decode", values, edits=(2,))
    return codec
