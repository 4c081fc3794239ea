"""Random numbers keyed by seed, purpose, node or link, and iteration.

No draw depends on which process makes it or on what was drawn before. So placement changes no
bit, a checkpoint needs no generator state, and a new fault leaves all other draws as they were.
"""

import hashlib
from collections.abc import Callable

import numpy as np

from graphlms.agents.memory import Array

SPAN = 32
"""Iterations that are drawn, planned and counted together. Changing it changes every result."""

Fill = Callable[[np.random.Generator, Array], object]


def normal(generator: np.random.Generator, out: Array) -> None:
    generator.standard_normal(out=out, dtype=out.dtype)


def uniform(generator: np.random.Generator, out: Array) -> None:
    generator.random(out=out, dtype=out.dtype)


def generator_for(seed: int, purpose: str) -> np.random.Generator:
    """For what is drawn once per scenario."""
    return np.random.default_rng(_words(seed, purpose))


def spans(start: int, stop: int) -> list[range]:
    """Cut the iterations at the multiples of SPAN."""
    cuts = [start, *range(start - start % SPAN + SPAN, stop, SPAN), stop]
    return [range(cuts[at], cuts[at + 1]) for at in range(len(cuts) - 1)]


class Draws:
    """`draws[span]` is iterations × `shape` × lanes, or × degree × lanes if keys are links.

    `scale` holds a factor for each node.
    """

    def __init__(
        self,
        seed: int,
        purpose: str,
        keys: Array,
        runs: int,
        fill: Fill,
        shape: tuple[int, ...] = (),
        dtype: type = np.float64,
        scale: Array | None = None,
    ) -> None:
        self._seed, self._purpose, self._keys, self._scale = seed, purpose, keys, scale
        self._runs, self._fill, self._shape, self._dtype = runs, fill, shape, dtype
        self._generator = np.random.Generator(np.random.SFC64(0))
        self._last: tuple[int, Array] = (-1, np.empty(0))

    def __getitem__(self, span: range) -> Array:
        pieces = [
            self._block(part.start // SPAN)[part.start % SPAN :][: len(part)]
            for part in spans(span.start, span.stop)
        ]
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)

    def at(self, iteration: int) -> Array:
        return self._block(iteration // SPAN)[iteration % SPAN]

    def _block(self, index: int) -> Array:
        if self._last[0] != index:
            self._last = (index, self._draw(index))
        return self._last[1]

    def _draw(self, index: int) -> Array:
        keys, generator, fill = self._keys, self._generator, self._fill
        words = _words(self._seed, f"{self._purpose} @{index}")
        states = _scramble(keys.reshape(-1, 1).astype(np.uint64) + words)
        drawn: Array = np.empty((keys.size, SPAN, *self._shape, self._runs), self._dtype)
        # Setting the state of one generator is twenty times quicker than seeding a new one.
        bits = generator.bit_generator
        setting = dict(bits.state)
        for state, out in zip(states, drawn, strict=True):
            setting["state"] = {"state": state}
            bits.state = setting
            fill(generator, out)
        by_iteration = np.moveaxis(drawn, 0, -2)
        if self._scale is not None:  # in the same pass that reorders them
            factors = np.resize(self._scale, (keys.size, 1))
            by_iteration = np.multiply(by_iteration, factors, order="C")
        lanes = (*keys.shape[:-1], keys.shape[-1] * self._runs)
        return np.ascontiguousarray(by_iteration).reshape(SPAN, *self._shape, *lanes)


def _words(seed: int, purpose: str) -> Array:
    digest = hashlib.blake2b(f"{seed} {purpose}".encode(), digest_size=32).digest()
    return np.frombuffer(digest, "<u8")


def _scramble(words: Array) -> Array:
    """SplitMix64's output function: consecutive keys give unrelated states."""
    words = words * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        words = (words ^ words >> np.uint64(shift)) * np.uint64(factor)
    return words ^ words >> np.uint64(31)
