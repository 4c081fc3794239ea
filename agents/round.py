"""What a node has in hand during one iteration."""

from collections.abc import Callable

import numpy as np

from graphlms.agents.arithmetic import einsum
from graphlms.agents.counts import Count
from graphlms.agents.memory import Array

PROXIMAL_ACCURACY = 1e-8
"""How far the gradient of a proximal problem must fall, from what it is at the last estimate."""
MOST_PROXIMAL_STEPS = 300


class Round:
    """Programs and rules read it. Only the problem and the mixing of estimates fill it in."""

    iteration: Count
    stepping: Array | bool = True
    """Where clocks differ: the lanes whose step will count. That of the others is undone."""
    estimate: Array
    """h_k(i), as the iteration began: order × lanes."""
    is_ready = True
    """False in the first iterations of a graph filter, while no node has a whole regressor."""

    regressor: Array
    """z_k(i): order × lanes. Zero where the sample was missed. This and the next three exist only
    where a sample is a regressor with its output."""
    output: Array
    """y_k(i): lanes. Zero where the sample was missed."""
    sampled: Array
    """False where the sample was missed: lanes."""
    error: Array
    """y_k(i) − z_k(i)ᵀ h_k(i): lanes."""

    own: Array
    """What the node sends to be mixed, such as ψ_k(i+1): order × lanes. Set once it is known."""
    theirs: Array
    """ψ_ℓ(i+1): degree × order × lanes. Set after the exchange, and meaningful where `heard`."""
    heard: Array
    """degree × lanes."""
    heard_all = False
    """True only if every neighbour was heard."""

    def gradient(self, at: Array) -> Array:
        """The gradient of the node's cost, on this iteration's samples: a new order × lanes."""
        raise NotImplementedError

    def later_gradient(self, turn: int, at: Array) -> Array:
        """The same for a further local step, from 1 on, which has samples of its own."""
        raise NotImplementedError

    def descent(self) -> Array:
        """Minus the gradient at `estimate`, as a new array."""
        return -self.gradient(self.estimate)

    def move(self, step: Array) -> Array:
        """`step` times the descent, as a new array."""
        move = self.descent()
        move *= step
        return move

    def proximal(self, center: Array, step: Array | float) -> Array:
        """The x that minimises the cost plus ‖x − center‖² / (2 step). `step` may be lanes."""
        raise NotImplementedError

    def copy(self) -> "Round":
        twin = object.__new__(type(self))
        twin.__dict__ = {k: v.copy() if type(v) is Array else v for k, v in vars(self).items()}
        return twin


class LinearRound(Round):
    """One sample, whose cost is ½ (y − zᵀh)²."""

    def __init__(
        self, iteration: int, estimate: Array, regressor: Array, output: Array, sampled: Array
    ) -> None:
        self.iteration, self.estimate = iteration, estimate
        self.regressor, self.output, self.sampled = regressor, output, sampled
        self.error = output - einsum("ml,ml->l", regressor, estimate)

    def gradient(self, at: Array) -> Array:
        return self.regressor * (einsum("ml,ml->l", self.regressor, at) - self.output)

    def descent(self) -> Array:
        return self.regressor * self.error

    def proximal(self, center: Array, step: Array | float) -> Array:
        energy = einsum("ml,ml->l", self.regressor, self.regressor)
        return center - self.gradient(center) * (step / (1 + step * energy))


class CostRound(Round):
    """Any smooth, convex cost. Its gradient changes by at most `curvature` over a unit distance."""

    def __init__(
        self,
        iteration: int,
        estimate: Array,
        gradient: Callable[[Array], Array],
        curvature: Array | float,
        later: Callable[[int], Callable[[Array], Array]] | None = None,
    ) -> None:
        """`later` gives the gradient of each further local step, if that is another."""
        self.iteration, self.estimate = iteration, estimate
        self._gradient, self.curvature, self._later = gradient, curvature, later

    def gradient(self, at: Array) -> Array:
        return self._gradient(at)

    def later_gradient(self, turn: int, at: Array) -> Array:
        return self._later(turn)(at) if self._later else self._gradient(at)

    def proximal(self, center: Array, step: Array | float) -> Array:
        """Solve it by Nesterov's method. Each lane stops alone, so its bits depend on no other."""
        condition = 1 + step * self.curvature
        momentum = (np.sqrt(condition) - 1) / (np.sqrt(condition) + 1)
        x = ahead = self.estimate
        is_open = np.ones(x.shape[-1], bool)
        for turn in range(MOST_PROXIMAL_STEPS):
            move = (step * self.gradient(ahead) + (ahead - center)) / condition
            size = einsum("ml,ml->l", move, move)
            if not turn:
                rounding = 1e-30 * einsum("ml,ml->l", x, x)
                enough = np.maximum(size * PROXIMAL_ACCURACY * PROXIMAL_ACCURACY, rounding)
            x, before = np.where(is_open, ahead - move, x), x
            ahead = x + momentum * (x - before)
            is_open &= size > enough
            if not is_open.any():
                break
        return x
