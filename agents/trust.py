"""Which neighbours a node believes to share its filter: equations (12) to (15)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from graphlms.agents.adapt import Adaptation
from graphlms.agents.algorithm import Algorithm
from graphlms.agents.memory import Array
from graphlms.agents.node import Node
from graphlms.agents.rule import Round, Rule


class Trust(Rule):
    """Smooths the verdicts of `test` into trust levels: t ← ν t + (1 − ν) b, equation (15).

    While a neighbour is silent its last verdict stands, so ν means the same span of time however
    seldom messages come.
    """

    default_threshold: float | None = None
    needs_estimates = True
    """Whether neighbours' estimates are of any use to this rule. If not, none are sent."""

    def __init__(self, node: Node, settings: Algorithm, **options: Any) -> None:
        self.level = node.memory.declare(self, node.degree)
        self.verdict = node.memory.declare(self, node.degree, dtype=bool)
        super().__init__(node, settings, **options)

    @property
    def threshold(self) -> float:
        return self.settings.threshold or self.default_threshold or 0.0

    def accompany(self, new_adaptation: Callable[[], Adaptation]) -> None:
        """Called once after `setup`, for a rule that runs its own copy of the adaptation rule."""

    def test(self, now: Round) -> Array:
        """b_ℓk(i): degree × lanes of booleans. Read only where `now.heard`."""
        raise NotImplementedError

    def update(self, now: Round) -> None:
        # `heard & b | ~heard & old`, without the branches of np.where on a random mask.
        self.verdict = self.verdict ^ (now.heard & (self.verdict ^ self.test(now)))
        self.level *= self.settings.forgetting
        self.level += self.verdict * (1 - self.settings.forgetting)

    def trusted(self) -> Array:
        """Column k of E_i, equation (10): degree × lanes of booleans."""
        return self.level > self.settings.trust_level


class Distance(Trust):
    """b = ‖ψ_ℓ(i+1) − h_k(i)‖² ≤ α: equation (12)."""

    default_threshold = 0.01

    def test(self, now: Round) -> Array:
        gap = now.theirs - now.estimate
        return np.einsum("dml,dml->dl", gap, gap) <= self.threshold


class Principal(Trust):
    """The distance over the dominant entries, at most α′ times their norm: equation (14)."""

    default_threshold = 0.005

    def setup(self) -> None:
        dominant = dominant_entries(self.node.power, self.settings.inertia)
        # Entries that are dominant in no lane would only add zeros, so they are never computed.
        self.reach = 1 + int(np.flatnonzero(dominant.any(axis=1))[-1])
        self.dominant = None if dominant[: self.reach].all() else dominant[: self.reach] * 1.0

    def test(self, now: Round) -> Array:
        mine = now.estimate[: self.reach]
        gap = now.theirs[:, : self.reach] - mine
        if self.dominant is not None:
            gap *= self.dominant
            mine = mine * self.dominant
        limit = np.einsum("ml,ml->l", mine, mine)
        limit *= self.threshold
        return np.einsum("dml,dml->dl", gap, gap) <= limit


def dominant_entries(power: Array, inertia: float) -> Array:
    """Marks the fewest entries that hold a share τ of the trace of P_k: equation (13)."""
    descending = np.argsort(-power, axis=0, kind="stable")
    held = np.take_along_axis(power, descending, axis=0).cumsum(axis=0)
    count = 1 + (held / held[-1] < inertia).sum(axis=0)
    return descending.argsort(axis=0) < count


class _Settled(Trust):
    """Trust that messages do not move."""

    def update(self, now: Round) -> None:
        pass


class Oracle(_Settled):
    """Is told the true clusters: the paper's ground truth."""

    def trusted(self) -> Array:
        return self.node.ask_oracle()


class Everyone(_Settled):
    """Diffusion without clustering."""

    def trusted(self) -> Array:
        return ~self.verdict


class Nobody(_Settled):
    """The non-cooperative algorithm. Shifted signals still travel."""

    needs_estimates = False

    def trusted(self) -> Array:
        return self.verdict
