"""Number formats on the air: what each can hold, and its bits."""

from collections.abc import Iterable
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from graphlms.agents.memory import Array

FLOAT_BITS = {"float64": 64, "float32": 32, "float16": 16, "bfloat16": 16}
_BFLOAT_DIGITS, _LEAST_EXPONENT = 8, -125


class Field(NamedTuple):
    """`entries` numbers in a float format, or unsigned integers if `format` is a number of bits."""

    entries: int
    format: str | int = "float64"

    @property
    def bits(self) -> int:
        """The bits of one number."""
        return self.format if isinstance(self.format, int) else FLOAT_BITS[self.format]

    def fit(self, values: Array) -> Array:
        """The nearest values that the format holds. Values out of range saturate."""
        is_held = self.format in ("float64", values.dtype.name)
        return values if is_held else self.from_bits(self.to_bits(values))

    def to_bits(self, values: Array) -> Array:
        if isinstance(self.format, int):
            return np.rint(values).clip(0, 2**self.format - 1).astype(np.uint64)
        stored = np.dtype(self.format.replace("bfloat16", "float32"))
        largest = float(np.finfo(stored).max) * (0.99 if self.format == "bfloat16" else 1)
        values = values.clip(-largest, largest)
        if self.format != "bfloat16":
            return values.astype(stored).view(f"u{stored.itemsize}")
        # Rounded once, with ties to even. By way of float32 it would be rounded twice.
        last_bit = np.maximum(np.frexp(values)[1], _LEAST_EXPONENT) - _BFLOAT_DIGITS
        rounded = np.ldexp(np.rint(np.ldexp(values, -last_bit)), last_bit)
        return rounded.astype(stored).view(np.uint32) >> 16

    def from_bits(self, bits: Array) -> Array:
        if isinstance(self.format, int):
            return bits.astype(float)
        if self.format == "bfloat16":
            return (bits.astype(np.uint32) << 16).view(np.float32).astype(float)
        return bits.astype(f"u{self.bits // 8}").view(self.format).astype(float)


def size_in_bytes(fields: Iterable[Field], present: Iterable[Any] = repeat(True)) -> Any:
    """Fields are packed bit to bit, and the last byte is padded."""
    return -(-sum(f.entries * f.bits * sent for f, sent in zip(fields, present, strict=False)) // 8)
