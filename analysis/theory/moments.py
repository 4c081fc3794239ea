"""The mean and covariance of diffusion LMS's error, for fixed weights and input white in time.

With such input, entries m ≠ n of any two regressors are uncorrelated. So the error h° − h splits
into M vectors over the nodes, each of which obeys

    error ← A (B error + gradient noise) + (I − A) h°,    B = I − diag(gain · input power).

Only the covariance of the gradient noise ties them together. It is small and changes slowly, so it
is held fixed over a stride of iterations, which the eigenvectors of A B then cover in one go.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphlms.agents.memory import Array

GROWTH = 0.25
"""A stride is at most this share of the updates so far."""
STRIDE_DB = 1.5
"""About the most that the MSD moves in one stride."""


@dataclass(frozen=True)
class Diffusion:
    affinity: Array
    """Symmetric, nodes × nodes. Each row, scaled to a sum of 1, is a row of A."""
    gain: Array
    """μ D: order × nodes."""
    input_covariance: Array
    """The covariance between nodes of each entry of the regressor: order × nodes × nodes."""
    noise_variance: Array
    truth: Array
    """order × nodes."""

    @property
    def input_power(self) -> Array:
        return _diagonals(self.input_covariance)


class Point(NamedTuple):
    updates: int
    combined: float
    """The MSD of h after so many updates."""
    adapted: float
    """The MSD of the ψ that follows."""


def learning_curve(model: Diffusion) -> Iterator[Point]:
    """Points without end, ever further apart."""
    nodes, inputs, gain = len(model.affinity), model.input_covariance, model.gain
    shrink = 1 - gain * model.input_power
    modes = _Modes(model.affinity, shrink)
    start = modes.of_error @ model.truth[..., None]
    bias = start - modes.of_adapted @ model.truth[..., None]
    noise_gain = _outer(gain) * inputs

    covariance = forcing = np.zeros_like(inputs)
    done, stride, last = 0, 1, None
    while True:
        middle = done + stride // 2
        mean = (modes.to_nodes @ _advance(start, bias, modes.rates, middle))[..., 0]
        moment = _sandwich(modes.to_nodes, modes.advance(covariance, forcing, middle - done))
        moment += _outer(mean)
        # Isserlis' theorem gives the fourth moments of the Gaussian regressors.
        excess = inputs * moment
        noise = noise_gain * (excess + excess.sum(axis=0) + np.diag(model.noise_variance))
        adapted = shrink**2 * _diagonals(moment) + _diagonals(noise)
        point = Point(middle, _diagonals(moment).sum() / nodes, adapted.sum() / nodes)
        yield point

        forcing = _sandwich(modes.of_adapted, noise)
        covariance = modes.advance(covariance, forcing, stride)
        done += stride
        stride, last = _next_stride(last, point, done), point


class _Modes:
    """A B is similar to a symmetric matrix, so its eigenvectors are real and well conditioned."""

    def __init__(self, affinity: Array, shrink: Array) -> None:
        totals = affinity.sum(axis=1)
        rates, vectors = np.linalg.eigh(_outer(np.sqrt(shrink / totals)) * affinity)
        scale = np.sqrt(shrink * totals)[..., None]
        self.rates = rates.clip(-1, 1)[..., None]
        self.to_nodes = vectors / scale
        self.of_error = (vectors * scale).swapaxes(1, 2)
        self.of_adapted = self.of_error @ (affinity / totals[:, None])
        self._pair_rates = _outer(self.rates[..., 0])

    def advance(self, covariance: Array, forcing: Array, updates: int) -> Array:
        decay = _outer(self.rates[..., 0] ** updates)
        return decay * covariance + _geometric_sum(self._pair_rates, decay, updates) * forcing


def _advance(start: Array, forcing: Array, rates: Array, updates: int) -> Array:
    decay = rates**updates
    return decay * start + _geometric_sum(rates, decay, updates) * forcing


def _geometric_sum(rates: Array, decay: Array, terms: int) -> Array:
    """1 + r + ... + r^(terms − 1), given r^terms."""
    sums = np.full_like(rates, terms)
    return np.divide(1 - decay, 1 - rates, out=sums, where=rates < 1 - 1e-12)


def _next_stride(before: Point | None, now: Point, done: int) -> int:
    stride = GROWTH * done
    if before and before.combined > 0 and now.combined > 0:
        slope = abs(10 * np.log10(now.combined / before.combined)) / (now.updates - before.updates)
        stride /= max(1, stride * slope / STRIDE_DB)
    return max(1, int(stride))


def _sandwich(outside: Array, inside: Array) -> Array:
    return outside @ inside @ outside.swapaxes(1, 2)


def _outer(vectors: Array) -> Array:
    return vectors[:, :, None] * vectors[:, None]


def _diagonals(matrices: Array) -> Array:
    return matrices.diagonal(axis1=1, axis2=2)
