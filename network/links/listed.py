"""A span's messages as a list, which is quicker to book where few links carry one."""

from copy import copy
from functools import reduce
from typing import Any, Self

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.links.fates import Fates
from graphlms.network.links.message import MessagePart

Sums = tuple[Array, Array]
"""Amounts by link or node, and by iteration."""
_COST = 6
"""Of an entry in a list, as entries in a whole array."""


class Listed:
    """The messages that `sent` marks. In its `fates` and `parts`, each is a lane of its own."""

    @classmethod
    def if_few(cls, fates: Fates, parts: list[MessagePart]) -> Self | None:
        batch, sent = fates.batch, reduce(np.logical_or, [part.sent for part in parts])
        if sent.shape[1:] != (batch.width, batch.lanes):
            return None
        sent = sent & batch.in_lanes(batch.links_in.exists)
        entries = sent.size if fates.is_length_per_lane else sent.size // batch.runs
        return cls(fates, parts, sent) if 0 < _COST * np.count_nonzero(sent) < entries else None

    def __init__(self, fates: Fates, parts: list[MessagePart], sent: Array) -> None:
        batch = fates.batch
        self._shape = len(sent), batch.width, batch.size
        steps, links = np.divmod(sent.ravel().nonzero()[0], batch.width * batch.lanes)
        self._steps, (self._slots, self._lanes) = steps, np.divmod(links, batch.lanes)
        self._links, self._runs = links // batch.runs, batch.runs
        self.parts = [MessagePart(c, self._picked(n), self._picked(where)) for c, n, where in parts]
        self.fates: Any = copy(fates)
        lengths, self.fates.batch = self._picked(fates.lengths()), copy(batch)
        vars(self.fates)["lengths"], self.fates.batch.runs = lambda: lengths, 1
        self.fates.counts = {column: self._picked(n) for column, n in fates.counts.items()}
        self.fates.payloads = {c: self._picked(n) for c, n in (fates.payloads or {}).items()}

    def sums(self, amounts: Array) -> Sums:
        steps, width, size = self._shape
        each = np.broadcast_to(amounts, (1, 1, len(self._steps)))[0, 0]
        by_link = np.bincount(self._links, each, width * size).reshape(width, size)
        return by_link, np.bincount(self._steps, each, steps)

    def _picked(self, values: Array) -> Array:
        """From iterations × slots × nodes or lanes, where an axis of one stands for all."""
        steps, slots, columns = np.shape(values) if values.ndim == 3 else (1, *values.shape)
        if values.size == 1:
            return values.reshape(1, 1, 1)
        column = self._lanes if columns > self._shape[2] else self._lanes // self._runs
        rows = self._steps * (slots * (steps > 1)) + self._slots * (slots > 1)
        return values.take(rows * columns + column * (columns > 1))[None, None]
