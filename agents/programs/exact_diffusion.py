"""Exact diffusion: Yuan, Ying, Zhao and Sayed (2019)."""

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.assumptions import KEPT_SUM, Assumption
from graphlms.agents.context import Context
from graphlms.agents.program import Exchanges, Program
from graphlms.agents.round import Round


class ExactDiffusion(Program):
    """ψ = x − μg; x ← V(ψ + x − ψ_old), with V = (I + W)/2 and ψ_old = x at first."""

    needs_symmetry = is_exact = True
    assumes = (*KEPT_SUM, Assumption.FIXED_LINKS)

    @classmethod
    def stable_load(cls, algorithm: Algorithm, context: Context) -> float:
        return 2.0

    def setup(self) -> None:
        self.phi = self.port(self.node.order)
        self.correction = self.state(self.node.order)
        """x − ψ_old."""

    def iterate(self, now: Round) -> Exchanges:
        psi = self.estimate - self.step * now.gradient(self.estimate)
        phi = psi + self.correction
        self.estimate = (phi + self.mix((yield self.phi.send(phi)))) / 2
        self.correction = self.estimate - psi
