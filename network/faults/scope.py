"""One fault at work in one batch: where it may act, where it fires, and its random numbers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.lanes import draws
from graphlms.network.lanes.batch import Batch


@dataclass(frozen=True)
class Circumstances:
    """What every fault of a run may know."""

    iterations: int
    files: Mapping[str, str]
    are_links_sure: bool = True
    """Whether, but for the faults, every message comes in its round."""


class Scope:
    """A mask is lanes for a fault at nodes, and degree × lanes for one on links."""

    def __init__(
        self,
        batch: Batch,
        circumstances: Circumstances,
        *,
        on_links: bool,
        column: int,
        period: range,
        purpose: str,
    ) -> None:
        """`column` is the fault's in the topology's `targeted`. `purpose` keys its draws."""
        self.batch, self.circumstances, self.column = batch, circumstances, column
        self.period, self.purpose = period, purpose
        table = batch.links_in if on_links else batch.nodes
        self._keys = batch.keys_of(batch.links_in) if on_links else batch.ids
        self.targets = batch.in_lanes(table.targeted[..., column])
        self._is_everywhere, self._is_anywhere = self.targets.all(), bool(self.targets.any())
        self._random: dict[tuple[str, bool], draws.KeyedRandom] = {}
        self._normals: dict[tuple[str, tuple[int, ...]], draws.Draws] = {}
        self._span, self._busy = range(0), [False]
        self.fired = np.zeros((0, *self.targets.shape), bool)
        """Where it fires, over the span that was last planned."""

    def touches(self, span: range) -> bool:
        return self._is_anywhere and self.period.start < span.stop and span.start < self.period.stop

    def is_on(self, span: range) -> Array:
        iterations = np.arange(span.start, span.stop)
        return (iterations >= self.period.start) & (iterations < self.period.stop)

    def cut(self, span: range, fires: Callable[[range], Array]) -> Array:
        """Where it fires on its own nodes or links, and in its own period."""
        if not self.touches(span):
            return np.zeros((len(span), *self.targets.shape), bool)
        mask = np.empty((len(span), *self.targets.shape), bool)
        np.copyto(mask, fires(span))
        if not self._is_everywhere:
            mask &= self.targets
        if span.start < self.period.start or self.period.stop < span.stop:
            mask[~self.is_on(span)] = False
        return mask

    def note(self, span: range, fired: Array) -> None:
        self._span, self.fired = span, fired
        self._busy = np.logical_or.reduce(fired.reshape(len(span), self.targets.size), 1).tolist()

    def during(self, span: range) -> Array:
        """Where it fires on some iterations of the planned span."""
        return self.fired[span.start - self._span.start :][: len(span)]

    def fires_at(self, iteration: int) -> bool:
        return iteration in self._span and self._busy[iteration - self._span.start]

    def mask_at(self, iteration: int) -> Array:
        return self.fired[iteration - self._span.start]

    def keyed_random(self, name: str, both_ways: bool) -> draws.KeyedRandom:
        if (name, both_ways) not in self._random:
            if both_ways:
                ends = np.sort([self.batch.links_in.sender, self.batch.links_in.receiver], axis=0)
                random = self.batch.keyed_random(
                    self.purpose + name, ends[0].astype(np.int64) << 32 | ends[1]
                )
            else:
                random = self.batch.keyed_random(f"{self.purpose} {name} uniform", self._keys)
            self._random[name, both_ways] = random
        return self._random[name, both_ways]

    def normals(self, name: str, shape: tuple[int, ...]) -> draws.Draws:
        if (name, shape) not in self._normals:
            purpose = f"{self.purpose} {name} normal"
            seed, runs = self.batch.seed, self.batch.run_numbers
            self._normals[name, shape] = draws.Draws(
                seed, purpose, self._keys, runs, draws.normal, shape
            )
        return self._normals[name, shape]

    def labels(self, ids: Array) -> Array:
        return self.batch.in_lanes(self.batch.neighbors.label[self.batch.rows_of(ids)])
