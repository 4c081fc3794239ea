"""From 32 random bits to one draw. Each is a fixed function of its bits, made of arithmetic, so a
draw needs no generator and is the same on every processor."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network import portable

Distribution = Callable[[Array, Array], None]
"""Takes contiguous unsigned 32-bit integers, and fills a float array of the same layout."""

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_LAYERS = 1024
_GRID = 2.0**-12
_TRIES = 8
_COARSE = 8
_IN_CACHE = 16_384
_SUMMED = 16_384
_WITHIN_REACH = 3
"""From this freedom on, 32 bits give the variance of Student's t to within 0.04%."""
_FREEDOMS = (2 + 1e-9, 1e7)
"""Beyond these, Student's t no longer changes, and rounding would spoil its variance."""


def scramble(words: Array) -> Array:
    """SplitMix64's output function, in place: multiples of GOLDEN give unrelated numbers."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        words ^= words >> shift
        words *= factor
    words ^= words >> 31
    return words


def normal(bits: Array, out: Array) -> None:
    """A ziggurat whose layers lie wholly under the bell, as McFarland (2016) has it.

    Ten bits choose a layer, and the rest a place in it. Three layers in a thousand find no room,
    and stand for what the others leave uncovered.
    """
    ziggurat, signed, draws = _ziggurat(), bits.view(np.int32).ravel(), out.ravel()
    for first in range(0, len(signed), _IN_CACHE):
        words, drawn = signed[first : first + _IN_CACHE], draws[first : first + _IN_CACHE]
        ziggurat.units.take((words & _LAYERS - 1).astype(np.intp), out=drawn, mode="wrap")
        places = words >> 9
        places |= 1
        drawn *= places.astype(float)
    rest = np.flatnonzero(draws == 0)
    draws[rest] = _uncovered(bits.take(rest), ziggurat)


def heavy_tailed(freedom: float, bits: Array, out: Array) -> None:
    """Student's t as far out as 32 bits reach, scaled to unit variance."""
    freedom = min(max(freedom, _FREEDOMS[0]), _FREEDOMS[1])
    out[...] = _student(freedom, bits)
    if freedom < _WITHIN_REACH:
        out /= _student_deviation(freedom)


def _student(freedom: float, bits: Array) -> Array:
    """Bailey's polar method (1994), scaled by the textbook's variance."""
    power = portable.exp(portable.log((bits + 0.5) * 2.0**-32) * (-2 / freedom))
    degrees = (scramble(bits * GOLDEN) >> 11) * (180 * 2.0**-53)
    return np.sqrt((freedom - 2) * (power - 1)) * portable.cos_sin(degrees)[0]


@cache
def _student_deviation(freedom: float) -> float:
    """The deviation of `_student` over all 2³² words. At a freedom of 2.1, nearly a third of the
    textbook's variance lies beyond them. The largest draws are summed, the rest integrated."""
    largest = _student(freedom, np.arange(_SUMMED, dtype=np.uint32))
    share, exponent = _SUMMED * 2.0**-32, 1 - 2 / freedom
    power = portable.exp(portable.log(np.array([share])) * exponent).item()
    rest = ((1 - power) / exponent - (1 - share)) * (freedom - 2) / 2
    return math.sqrt(math.fsum((largest * largest).tolist()) * 2.0**-32 + rest)


class _Ziggurat(NamedTuple):
    units: Array
    """Each layer's half-width, over the largest place. 0 for those that found no room."""
    boxes: Array
    """Left, bottom, width and height of boxes that hold all that is uncovered."""
    shares: Array
    """Their areas, added up to 1."""
    guide: Array
    """The box for each coarse share, which spares a search. −1 where it holds a border."""


@cache
def _ziggurat() -> _Ziggurat:
    """The exponential only decides comparisons, and none of them is close. The widths lie on a
    grid, and the heights make the areas equal."""
    area, edge, bottom = math.sqrt(math.pi / 2) / _LAYERS, 5.0, 0.0
    widths: list[float] = []
    boxes = []
    while True:
        width = edge
        while width > 0 and bottom + area / width > _bell(width):
            width -= _GRID
        if width <= 0:
            break
        height = area / width
        if widths:
            boxes.append((width, bottom, edge + _GRID - width, height))
        else:
            tail = np.arange(width, 8, 0.25).tolist()
            boxes += [(left, 0.0, 0.25, min(height, _bell(left))) for left in tail]
        widths.append(width)
        edge, bottom = width, bottom + height
    boxes.append((0.0, bottom, edge + _GRID, 1 - bottom))
    table = np.array(boxes).T.copy()
    shares = np.cumsum(table[2] * table[3])
    units = np.pad(widths, (0, _LAYERS - len(widths))) * 2.0**-22
    ends = (shares := shares / shares[-1]).searchsorted(np.linspace(0, 1, 2 ** (21 - _COARSE) + 1))
    return _Ziggurat(units, table, shares, np.where(np.diff(ends), -1, ends[1:]).astype(np.int16))


def _uncovered(bits: Array, ziggurat: _Ziggurat) -> Array:
    """Draw outside the layers, by rejection from the boxes, with numbers derived from the bits."""
    seeds = scramble(bits * GOLDEN)[:, None] + np.arange(_TRIES, dtype=np.uint64) * GOLDEN
    words = scramble(seeds)
    across, up = ((words >> shift & 2**21 - 1) * 2.0**-21 for shift in (21, 42))
    which = (words & 2**21 - 1).view(np.int64)
    boxes = ziggurat.guide.take(which >> _COARSE)
    unsure = np.flatnonzero(boxes < 0)
    boxes.put(unsure, ziggurat.shares.searchsorted(which.take(unsure) * 2.0**-21))
    left, bottom, width, height = ziggurat.boxes.take(boxes, 1)
    x = left + across * width
    is_under = bottom + up * height < np.exp(x * x * -0.5)
    first = (np.arange(len(bits)), is_under.argmax(axis=1))
    draws = np.where(words[first] >> 63, -x[first], x[first])
    if len(missed := np.flatnonzero(~is_under[first])):
        draws[missed] = _uncovered(words[missed, 0], ziggurat)
    return draws


def _bell(x: float) -> float:
    return math.exp(-x * x / 2)


def uniform(bits: Array, out: Array) -> None:
    """The uniform distribution on [0, 1)."""
    np.multiply(bits, 2.0**-32, out=out)
