"""NIDS: Li, Shi and Yan (2019)."""

import numpy as np

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.assumptions import KEPT_SUM, Assumption
from graphlms.agents.context import Context
from graphlms.agents.program import Exchanges, Program
from graphlms.agents.round import Round


class Nids(Program):
    """Exact diffusion, but the first iteration is x ← x − μg."""

    needs_symmetry = is_exact = True
    assumes = (*KEPT_SUM, Assumption.FIXED_LINKS)

    @classmethod
    def stable_load(cls, algorithm: Algorithm, context: Context) -> float:
        return 2.0

    def setup(self) -> None:
        self.phi = self.port(self.node.order)
        self.correction = self.state(self.node.order)
        """x − ψ_old."""
        self.is_first = self.state(fill=True, dtype=bool)

    def iterate(self, now: Round) -> Exchanges:
        psi = self.estimate - self.step * now.gradient(self.estimate)
        phi = psi + self.correction
        mixed = (phi + self.mix((yield self.phi.send(phi)))) / 2
        self.estimate = np.where(self.is_first, psi, mixed)
        self.correction = self.estimate - psi
        self.is_first[:] = False
