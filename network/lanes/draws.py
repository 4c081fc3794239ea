"""Random numbers keyed by seed, purpose, node or link, run and iteration.

No draw depends on which process makes it or on what was drawn before. So placement changes no
bit, a checkpoint needs no generator state, and a new fault leaves all other draws as they were.
"""

import hashlib
from collections.abc import Callable
from math import prod

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.lanes.distributions import (
    GOLDEN,
    Distribution,
    heavy_tailed,
    normal,
    scramble,
)

__all__ = [
    "SPAN",
    "Draws",
    "KeyedRandom",
    "PacedDraws",
    "generator_for",
    "heavy_tailed",
    "normal",
    "spans",
]

SPAN = 32
"""Iterations that are drawn, planned and counted together."""

_WORDS_IN_CACHE = 24_000
_DRAWN_AHEAD, _FEWEST = 65_536, 64


def generator_for(seed: int, purpose: str) -> np.random.Generator:
    """A generator for what is drawn once per scenario."""
    return np.random.default_rng(_words(seed, purpose))


def spans(start: int, stop: int) -> list[range]:
    """Cut the iterations at the multiples of SPAN."""
    cuts = [start, *range(start - start % SPAN + SPAN, stop, SPAN), stop]
    return [range(cuts[at], cuts[at + 1]) for at in range(len(cuts) - 1)]


class KeyedRandom:
    """Uniform draws: iterations × lanes, or × degree × lanes if keys are links.

    Each key has a SplitMix64 sequence for every pair of runs, whose n-th number needs no earlier
    one. So all keys are drawn at once, which matters where there are a million links. A number
    makes a draw for each of its two runs, whichever other runs are made.
    """

    def __init__(self, seed: int, purpose: str, keys: Array, runs: range) -> None:
        pairs = np.arange(runs.start // 2, (runs.stop + 1) // 2, dtype=np.uint64)
        self._runs = len(runs)
        self._halves = slice(runs.start % 2, runs.start % 2 + len(runs))
        self.shape = (*keys.shape[:-1], keys.shape[-1] * len(runs))
        starts = (keys.astype(np.uint64) + _words(seed, purpose)[0]) * GOLDEN
        self._states = scramble(np.add.outer(starts, scramble(pairs * GOLDEN)))
        self._last: tuple[int, Array] = (-1, np.empty(0))

    def uniform(self, span: range) -> Array:
        """Uniform draws from [0, 1)."""
        return self.bits(span) * 2.0**-32

    def uniform_at(self, iteration: int | Array) -> Array:
        """Those of one iteration, which may be another in each node's lanes."""
        if isinstance(iteration, Array):
            return self.bits_at(iteration[None, :: self._runs])[0] * 2.0**-32
        first = iteration - iteration % SPAN
        if self._last[0] != first:
            self._last = (first, self.uniform(range(first, first + SPAN)))
        return self._last[1][iteration - first]

    def chance(self, span: range, rate: float) -> Array:
        """True with probability `rate`."""
        return self.bits(span) < round(rate * 2**32)

    def integers(self, span: range, count: int) -> Array:
        """From 0 to `count` − 1, for a `count` from 2 to a few thousand."""
        bits = self.bits(span)
        bits //= -(-(2**32) // count)
        return bits

    def bits(self, span: range) -> Array:
        return self.bits_at(np.arange(span.start, span.stop)[:, None])

    def bits_at(self, positions: Array) -> Array:
        """A row for each row of positions in the sequences: one for all nodes, or one for each."""
        steps = positions.astype(np.uint64) * GOLDEN
        states = self._states.reshape(prod(self._states.shape[:-2]), *self._states.shape[-2:])
        numbers = np.empty((len(steps), *states.shape), "<u8")
        rows = max(1, _WORDS_IN_CACHE // max(1, states.size))
        for first in range(0, len(steps), rows):
            part = slice(first, first + rows)
            scramble(np.add(steps[part, None, :, None], states, out=numbers[part]))
        halves = numbers.view("<u4").reshape(
            len(steps), *self._states.shape[:-1], 2 * states.shape[-1]
        )
        return halves[..., self._halves].reshape(len(steps), *self.shape)


class Draws:
    """`draws[span]` is iterations × `shape` × lanes, or × degree × lanes if keys are links.

    `scale` holds a factor for each node.
    """

    def __init__(
        self,
        seed: int,
        purpose: str,
        keys: Array,
        runs: range,
        distribution: Distribution,
        shape: tuple[int, ...] = (),
        scale: Array | None = None,
    ) -> None:
        self._random, self._distribution = KeyedRandom(seed, purpose, keys, runs), distribution
        self._shape, self._scale = shape, None if scale is None else np.repeat(scale, len(runs))
        self._size = prod(shape)
        # Few lanes are drawn far ahead, since each call has a price of its own.
        self._ahead = _DRAWN_AHEAD // max(_FEWEST, self._size * prod(self._random.shape))
        self._ahead -= self._ahead % SPAN
        self._span, self._drawn = range(0), np.empty((0, *shape, *self._random.shape))

    def __getitem__(self, span: range) -> Array:
        if span and not (span[0] in self._span and span[-1] in self._span):
            self._span = range(span.start, max(span.stop, span.start + self._ahead))
            self._drawn = self._draw(np.arange(self._span.start, self._span.stop)[:, None])
        first = span.start - self._span.start
        return self._drawn[first : first + len(span)]

    def at(self, iteration: int) -> Array:
        return self[range(iteration, iteration + 1)][0]

    def by_count(self, counts: Array) -> Array:
        """Draws for nodes that step at their own pace. `counts` is iterations × nodes."""
        if (counts != counts[:, :1]).any():
            ahead, nodes = counts - counts[0], counts.shape[1]
            drawn = self._draw(counts[0] + np.arange(ahead[-1].max() + 1)[:, None])
            rows = drawn.reshape(-1, self._random.shape[-1] // nodes)
            places = np.arange(len(rows) // len(drawn)).reshape(-1, nodes)
            places = ahead[:, None] * places.size + places
            return rows.take(places, 0).reshape(len(counts), *drawn.shape[1:])
        first = int(counts[0, 0])
        return self[range(first, int(counts[-1, 0]) + 1)][counts[:, 0] - first]

    def _draw(self, iterations: Array) -> Array:
        positions = (
            iterations[:, None].astype(np.int64) * self._size + np.arange(self._size)[:, None]
        )
        bits = self._random.bits_at(positions.reshape(-1, iterations.shape[1]))
        drawn = np.empty(bits.shape)
        self._distribution(np.ascontiguousarray(bits), drawn)
        if self._scale is not None:
            drawn *= self._scale
        return drawn.reshape(len(iterations), *self._shape, *self._random.shape)


class PacedDraws:
    """Draws that a node takes one after the other, so that its n-th is the same at any pace."""

    def __init__(self, draws: Draws, counts: Callable[[range], Array] | None) -> None:
        self._draws, self._counts = draws, counts

    def __getitem__(self, span: range) -> Array:
        return self._draws.by_count(self._counts(span)) if self._counts else self._draws[span]

    def at(self, iteration: int) -> Array:
        return (
            self[range(iteration, iteration + 1)][0] if self._counts else self._draws.at(iteration)
        )


def _words(seed: int, purpose: str) -> Array:
    digest = hashlib.blake2b(f"{seed} {purpose}".encode(), digest_size=32).digest()
    return np.frombuffer(digest, "<u8")
