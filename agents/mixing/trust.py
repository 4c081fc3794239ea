"""Which neighbours a node believes to share its filter: equations (12) to (15)."""

from collections.abc import Callable

import numpy as np

from graphlms.agents.adaptation.lms import Adaptation
from graphlms.agents.arithmetic import constant, einsum, ones_where
from graphlms.agents.context import Context
from graphlms.agents.memory import Array
from graphlms.agents.round import Round
from graphlms.agents.rule import Rule


class Trust(Rule):
    """Smooths the verdicts of `test` into trust levels: t ← ν t + (1 − ν) b, equation (15).

    While a neighbour is silent its last verdict stands, so ν means the same span of time however
    seldom messages come.
    """

    default_threshold: float | None = None
    is_learnt = True
    """Whether trust is learnt. If so, one end of a link may trust the other first."""
    needs_estimates = True
    """Whether neighbours' estimates are of any use to this rule. If not, none are sent."""

    def _prepare(self) -> None:
        settings = self.settings
        self.level = self.state(self.node.degree)
        self.verdict = self.state(self.node.degree, dtype=bool)
        self.threshold = constant(settings.threshold or self.default_threshold or 0)
        self._kept_share = constant(settings.forgetting)
        self._gained_share = constant(1 - settings.forgetting)
        self._enough = constant(settings.trust_level)

    def accompany(self, new_adaptation: Callable[[], Adaptation]) -> None:
        """Called once after `setup`, for a rule that runs its own copy of the adaptation rule."""

    def test(self, now: Round) -> Array:
        """b_ℓk(i): degree × lanes of booleans. Read only where `now.heard`."""
        raise NotImplementedError

    def update(self, now: Round) -> None:
        verdict = self.test(now)
        if not now.heard_all:
            # np.where(heard, new, old), without its branches on a random mask.
            verdict = self.verdict ^ (now.heard & (self.verdict ^ verdict))
        self.verdict, level, gain = verdict, self.level, ones_where(verdict)
        gain *= self._gained_share
        level *= self._kept_share
        level += gain

    def trusted(self) -> Array:
        """Column k of E_i, equation (10): degree × lanes of booleans."""
        return self.level > self._enough

    def own_fit(self) -> tuple[Array, Array] | None:
        """If it keeps one: an estimate from the node's own samples alone, and the variance of each
        entry, both order × lanes."""
        return None


class Distance(Trust):
    """b = ‖ψ_ℓ(i+1) − h_k(i)‖² ≤ α: equation (12)."""

    default_threshold = 0.01

    def test(self, now: Round) -> Array:
        gap = now.theirs - now.estimate
        return einsum("dml,dml->dl", gap, gap) <= self.threshold


class Principal(Trust):
    """The distance over the dominant entries, at most α′ times their norm: equation (14)."""

    default_threshold = 0.005

    def setup(self) -> None:
        dominant = dominant_entries(self.node.power, self.settings.inertia)
        # Entries that are dominant in no lane would only add zeros, so they are never computed.
        self.reach = 1 + int(np.flatnonzero(dominant.any(axis=1))[-1])
        self.dominant = None if dominant[: self.reach].all() else dominant[: self.reach] * 1.0

    def test(self, now: Round) -> Array:
        if self.reach == 1:  # the usual case, in which there is nothing to sum
            mine = now.estimate[0]
            gap = now.theirs[:, 0] - mine
            gap *= gap
            return gap <= mine * mine * self.threshold
        mine = now.estimate[: self.reach]
        gap = now.theirs[:, : self.reach] - mine
        if self.dominant is not None:
            gap *= self.dominant
            mine = mine * self.dominant
        limit = einsum("ml,ml->l", mine, mine)
        limit *= self.threshold
        return einsum("dml,dml->dl", gap, gap) <= limit


def dominant_entries(power: Array, inertia: float) -> Array:
    """Marks the fewest entries that hold a share τ of the trace of P_k: equation (13)."""
    descending = np.argsort(-power, axis=0, kind="stable")
    held = np.take_along_axis(power, descending, axis=0).cumsum(axis=0)
    count = 1 + (held / held[-1] < inertia).sum(axis=0)
    return descending.argsort(axis=0) < count


class _Settled(Trust):
    """Trust that messages do not move."""

    is_learnt = False

    def update(self, now: Round) -> None:
        pass


class Oracle(_Settled):
    """Is told the true clusters: the paper's ground truth."""

    @classmethod
    def objection(cls, name: str, context: Context) -> str | None:
        lacking = "a recording has no true clusters for an oracle to know"
        return lacking if context.traits.is_recorded else None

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
