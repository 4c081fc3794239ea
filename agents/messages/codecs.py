"""From numbers to the fields of a message and back."""

from typing import Any

import numpy as np

from graphlms.agents.algorithm import Encoding
from graphlms.agents.counts import Count, either, for_entries, power_of_two_within, some
from graphlms.agents.memory import Array
from graphlms.agents.messages.formats import FLOAT_BITS, Field
from graphlms.agents.node import Node
from graphlms.agents.part import Part


class Codec(Part[Encoding]):
    """Both ends of an encoding at one node: its own sender, and a receiver per neighbour.

    A *turn* counts the occasions to send, and both ends know it. Where clocks differ, it has lanes,
    and in `decode` is degree × lanes. The base class sends the numbers as they are, in
    `settings.format`.
    """

    fields: tuple[Field, ...]
    """The message. Codes are rounded to these formats, and the ledger charges for them."""

    def __init__(self, node: Node, settings: Encoding, entries: int) -> None:
        self.entries = entries
        super().__init__(node, settings, settings.options)

    def setup(self) -> None:
        """Set `fields` and declare state."""
        format = self.settings.format
        self.fields = (Field(self.entries, format if format in FLOAT_BITS else "float64"),)

    def present(self, turn: Count) -> tuple[Any, ...]:
        """Which of the fields travel on this turn."""
        return (True,) * len(self.fields)

    def is_key(self, turn: Count) -> Any:
        """Whether every neighbour needs this turn's message to make sense of later ones."""
        return False

    def encode(self, values: Array, turn: Count, sending: Array) -> Array:
        """entries × lanes to the fields' rows × lanes. Clear `sending` where there is nothing."""
        return values

    def rounding_error(self, values: Array, codes: Array, turn: Count) -> Array | None:
        """The values less what the neighbours make of their codes, if the sender can tell."""
        return None

    def decode(self, codes: Array, turn: Count, heard: Array) -> Array:
        """degree × rows × lanes to degree × entries × lanes. Clear `heard` where that fails."""
        return codes


class DitheredQuantizer(Codec):
    """Even levels between ± the largest entry, which each message carries.

    Plain rounding would pull slowly moving estimates onto the levels. A dither that both ends
    derive from the turn makes the error average out.
    """

    def setup(self) -> None:
        assert self.settings.bits
        self.fields = (Field(1, "bfloat16"), Field(self.entries, self.settings.bits))
        self.half_range = (2**self.settings.bits - 1) / 2

    def encode(self, values: Array, turn: Count, sending: Array) -> Array:
        # The margin keeps the rounded scale above the largest entry.
        scale = self.fields[0].fit(np.abs(values).max(axis=0, keepdims=True) * (1 + 2**-7))
        levels = (_ratio(values, scale) + 1) * self.half_range + _dither(turn)
        return np.concatenate([scale, levels])

    def rounding_error(self, values: Array, codes: Array, turn: Count) -> Array:
        return values - self._values(codes, turn)

    def decode(self, codes: Array, turn: Count, heard: Array) -> Array:
        return self._values(codes, turn)

    def _values(self, codes: Array, turn: Count) -> Array:
        return ((codes[..., 1:, :] - _dither(turn)) / self.half_range - 1) * codes[..., :1, :]


class TrackingQuantizer(Codec):
    """Even levels scaled to each entry's recent root mean square, which key frames carry.

    A receiver that misses a key frame goes on with the scale it had.
    """

    def setup(self) -> None:
        bits = self.settings.bits
        assert bits
        self.fields = (Field(self.entries, "bfloat16"), Field(self.entries, bits))
        self.middle = (2**bits - 1) / 2
        # Clipping at 1.33 + 0.33 b deviations is close to the least error on Gaussian values.
        self.spacing = (1.33 + 0.33 * bits) / 2 ** (bits - 1)
        self.square = self.state(self.entries)
        self.seen = self.state()
        self.scale = self.state(self.entries)
        self.their_scale = self.state(self.node.degree, self.entries)
        self.keyed_at = self.state(fill=-1)
        self.they_keyed_at = self.state(self.node.degree, fill=-1)

    def last_key(self, turn: Count) -> Count:
        """Key frames start dense (turns 0, 1, 2, 4, ...), while the scale is still unknown."""
        if turn is not self._last_asked[0]:  # it is asked several times for each message
            refresh = self.settings.refresh
            key = turn // refresh * refresh
            if some(is_early := turn < refresh):
                key = either(is_early, power_of_two_within(turn), key)
            self._last_asked = turn, key
        return self._last_asked[1]

    def is_key(self, turn: Count) -> Any:
        return self.last_key(turn) == turn

    def present(self, turn: Count) -> tuple[Any, ...]:
        return (self.is_key(turn), True)

    def encode(self, values: Array, turn: Count, sending: Array) -> Array:
        self._track(values, turn, sending)
        return np.concatenate([self.scale, self._levels(_ratio(values, self.scale))])

    def _levels(self, steps: Array) -> Array:
        return self.fields[1].fit(steps + self.middle)

    def _track(self, values: Array, turn: Count, sending: Array) -> None:
        self.seen += 1
        self.square += (values * values - self.square) / np.minimum(self.seen, self.window)
        if some(key := self.is_key(turn)):
            scale = self.fields[0].fit(np.sqrt(self.square) * self.spacing)
            self.scale = either(key, scale, self.scale)
            np.copyto(self.keyed_at, turn, where=key)
        sending &= self.usable(self.keyed_at, turn)

    def decode(self, codes: Array, turn: Count, heard: Array) -> Array:
        scale, levels = codes[:, : self.entries], codes[:, self.entries : 2 * self.entries]
        if some(key := self.is_key(turn)):
            newer = heard & (self.they_keyed_at < turn) & key
            self.their_scale = np.where(newer[:, None], scale, self.their_scale)
            self.they_keyed_at = np.where(newer, turn, self.they_keyed_at)
        heard &= self.usable(self.they_keyed_at, turn)
        return (levels - self.middle) * self.their_scale

    window = 64
    _last_asked: tuple[Count, Count] = (None, None)

    def usable(self, keyed_at: Array, turn: Count) -> Array:
        return keyed_at >= 0


class Differential(TrackingQuantizer):
    """Quantised changes since the last message, between key frames that carry the values.

    The change is taken from what the receivers hold, not from the last true value, so each
    message also corrects the rounding of the one before: error feedback. A receiver that lacks any
    message since the last key frame leaves the link out until the next: the offset that it would
    otherwise carry biases the whole network.

    Changes shrink as a node converges and leap when it finds a new partner, much sooner than the
    next key frame. So each message names one of four gains on the scale.
    """

    window = 32
    gains = np.array([0.25, 1, 4, 16])
    overshoot = 3
    """Steps beyond the outermost level that are left to the next message, for a finer gain."""

    def setup(self) -> None:
        super().setup()
        self.fields += (Field(self.entries, self.settings.format), Field(1, 2))
        self.copy = self.state(self.entries)
        self.their_copy = self.state(self.node.degree, self.entries)
        self.changes_heard = self.state(self.node.degree)

    def present(self, turn: Count) -> tuple[Any, ...]:
        key = self.is_key(turn)
        return (key, key ^ True, key, key ^ True)

    def usable(self, keyed_at: Array, turn: Count) -> Array:
        return keyed_at == self.last_key(turn)

    def encode(self, values: Array, turn: Count, sending: Array) -> Array:
        change = values - self.copy
        self._track(change, turn, sending)
        steps = _ratio(change, self.scale)
        largest = np.abs(steps).max(axis=0, keepdims=True)
        choice = np.searchsorted(self.gains[:-1] * (self.middle + self.overshoot), largest)
        levels = self._levels(steps / self.gains[choice])
        self.copy += (levels - self.middle) * self.scale * self.gains[choice] * sending
        if some(key := self.is_key(turn)):
            self.copy = either(key, self.fields[2].fit(values.copy()), self.copy)
        return np.concatenate([self.scale, levels, self.copy, choice])

    def rounding_error(self, values: Array, codes: Array, turn: Count) -> Array:
        """Falling behind is no rounding. Taken for it, it would drive the node on past its goal."""
        half_step = self.scale * self.gains[codes[-1].astype(int)] / 2
        return (values - self.copy).clip(-half_step, half_step)

    def decode(self, codes: Array, turn: Count, heard: Array) -> Array:
        change = super().decode(codes, turn, heard)
        key, gain = self.is_key(turn), self.gains[codes[:, -1:].astype(int)]
        is_change = heard & (key ^ True)
        self.their_copy = self.their_copy + change * gain * is_change[:, None]
        self.changes_heard += is_change
        if some(key):
            values, is_whole = codes[:, 2 * self.entries : -1], heard & key
            self.their_copy = np.where(is_whole[:, None], values, self.their_copy)
            self.changes_heard *= ~is_whole
        heard &= self.changes_heard >= turn - self.last_key(turn)
        return self.their_copy


def builtin_codec(settings: Encoding, kind: str) -> type[Codec]:
    if settings.differential:
        return Differential
    if settings.bits:
        return TrackingQuantizer if kind == "signals" else DitheredQuantizer
    return Codec


def _ratio(values: Array, scale: Array) -> Array:
    return values / np.where(scale > 0, scale, np.inf)


def _dither(turn: Count) -> Any:
    """Steps of the golden ratio cover (−½, ½) evenly."""
    steps = turn * 0.6180339887498949 + 0.5
    return for_entries(steps - np.floor(steps) - 0.5)
