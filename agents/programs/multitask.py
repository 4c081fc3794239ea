"""Multitask diffusion under a smoothness prior: Nassif, Vlaski, Richard and Sayed (2020)."""

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.context import Context
from graphlms.agents.program import Exchanges, Program
from graphlms.agents.round import Round

USUAL_PULL = 0.1


class Multitask(Program):
    """ψ = x − μg; x ← ψ + μη Σ_ℓ w_kℓ (ψ_ℓ − ψ_k)."""

    needs_balance = True

    @classmethod
    def stable_load(cls, algorithm: Algorithm, context: Context) -> float:
        return 2.0

    def setup(self, eta: float | None = None) -> None:
        """By default μη is 0.1."""
        assert self.settings.step
        self.pull = USUAL_PULL if eta is None else self.settings.step * eta
        if not 0 <= self.pull <= 1:
            raise ValueError(f"`eta` must be from 0 to 1 / step, {1 / self.settings.step:g}")
        self.psi = self.port(self.node.order)

    def iterate(self, now: Round) -> Exchanges:
        psi = self.estimate - self.step * now.gradient(self.estimate)
        mixed = self.mix((yield self.psi.send(psi)))
        self.estimate = psi + self.pull * self.decay * (mixed - psi)
