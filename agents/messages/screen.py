"""Refusing messages that cannot be true, before they touch any state."""

import numpy as np

from graphlms.agents.counts import either
from graphlms.agents.memory import Array, Stateful
from graphlms.agents.messages.stream import Stream

_FADE = 0.999
_CONCESSION = 1.1


class Screen(Stateful):
    """Rejects codes that are not finite, or `factor` times larger than is usual on their link.

    "Usual" is the largest magnitude that the link or the node itself sent lately, so the test has
    no unit. Each rejection raises it a little: one flipped exponent never passes, but a neighbour
    whose signal has truly grown is heard again after some rounds.
    """

    def __init__(self, stream: Stream, factor: float, *, between_steps: bool) -> None:
        """With `between_steps`, it also works while its node does not step."""
        super().__init__(stream.node.memory)
        self.factor = factor
        is_float = np.concatenate(
            [np.full(field.entries, isinstance(field.format, str)) for field, _ in stream.layout]
        )
        self.float_rows = slice(None) if is_float.all() else is_float
        usual = np.zeros(stream.node.hears.shape)
        self.usual = self._kept(usual, is_frozen_with_node=not between_steps)
        self.own_size = self.state(*[stream.node.degree] * stream.is_per_link)

    def note_own(self, codes: Array, is_due: Array | bool) -> None:
        self.own_size = either(is_due, self._size(codes), self.own_size)

    def rejects(self, codes: Array, heard: Array) -> Array:
        size = self._size(codes)
        usual = np.fmax(self.usual * _FADE, self.own_size)
        rejected = ~np.isfinite(size)
        if self.factor:
            rejected |= size > self.factor * usual
        updated = np.maximum(usual, size)
        if len(at := np.flatnonzero(rejected)):
            # With only zeros to go by, the first number is refused but sets a cautious bound.
            bound = usual.take(at)
            updated.put(at, np.where(bound > 0, bound * _CONCESSION, np.fmin(size.take(at), 1)))
        self.usual = np.where(heard, updated, self.usual)
        return rejected & heard

    def _size(self, codes: Array) -> Array:
        return np.abs(codes[..., self.float_rows, :]).max(axis=-2, initial=0)
