"""Elementary functions that give the same bits on every processor.

NumPy and the C library choose their code for these by the processor, and the last bit shows it.
IEEE 754 fixes the results of + − × ÷ and the square root, so nothing else is used here. The error
is a few units in the last place.
"""

from collections.abc import Sequence
from math import factorial

import numpy as np

from graphlms.agents.memory import Array

_LN2 = 0.6931471805599453
# ln 2 in two parts. The first has 32 bits, so its multiples are exact.
_LN2_HEAD, _LN2_REST = 0.6931471803691238, 1.9082149292705877e-10
_EXP = [1 / factorial(n) for n in range(15)]
_COS, _SIN = ([1 / factorial(n) for n in range(first, 18, 2)] for first in (0, 1))
_ODD = [1 / n for n in range(1, 26, 2)]


def exp(x: Array) -> Array:
    x = np.clip(x, -750, 750)
    twos = np.rint(x / _LN2)
    return np.ldexp(_series(_EXP, x - twos * _LN2_HEAD - twos * _LN2_REST), twos.astype(np.int32))


def log(x: Array | float) -> Array:
    """For x > 0: ln x = 2 artanh((x − 1) / (x + 1)), once x is scaled to near 1."""
    twos = np.frexp(x * np.sqrt(0.5))[1]
    near_one = np.ldexp(x, -twos)
    ratio = (near_one - 1) / (near_one + 1)
    return twos * _LN2 + 2 * ratio * _series(_ODD, ratio * ratio)


def cos_sin(degrees: Array) -> tuple[Array, Array]:
    quarters = np.rint(degrees / 90)
    angle = (degrees - 90 * quarters) * (np.pi / 180)
    cos, sin = _series(_COS, -angle * angle), angle * _series(_SIN, -angle * angle)
    is_odd, sign = quarters % 2 == 1, np.where(quarters % 4 < 2, 1, -1)
    return sign * np.where(is_odd, -sin, cos), sign * np.where(is_odd, cos, sin)


def arcsin(x: Array) -> Array:
    """The angle is halved three times, which makes the series of arctan short."""
    tangent = x / (1 + np.sqrt((1 - x) * (1 + x)))
    for _ in range(2):
        tangent = tangent / (1 + np.sqrt(1 + tangent * tangent))
    return 8 * tangent * _series(_ODD, -tangent * tangent)


def _series(coefficients: Sequence[float], x: Array) -> Array:
    total = np.zeros_like(x)
    for coefficient in reversed(coefficients):
        total *= x
        total += coefficient
    return total
