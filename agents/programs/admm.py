"""Relaxed ADMM for lossy networks: Bastianello, Carli, Schenato and Todescato (2021)."""

import numpy as np

from graphlms.agents.arithmetic import count
from graphlms.agents.program import Exchanges, Program
from graphlms.agents.round import Round


class Admm(Program):
    """x = argmin f(x) + Σ_ℓ ‖x − z_kℓ‖² / 2μ; z_kℓ ← (1 − α) z_kℓ + α (2x_ℓ − z_ℓk).

    The step μ is the inverse of the penalty ρ. A z whose message is lost stays as it is.
    """

    needs_symmetry, needs_cost, mixes = True, True, False

    def setup(self, relaxation: float = 0.75) -> None:
        """`relaxation` is α, and 0.5 gives the classical ADMM."""
        if not 0 < relaxation < 1:
            raise ValueError("`relaxation` must lie between 0 and 1")
        node, self.relaxation = self.node, relaxation
        self.q = self.port(node.order, each=True)
        self.z = self.state(node.degree, node.order)
        self.has_met = self.state(node.degree, dtype=bool)
        """Where links come and go, a neighbour counts from the first meeting on."""

    def iterate(self, now: Round) -> Exchanges:
        self.has_met |= self.node.hears
        degree = count(self.has_met)
        divisor = np.maximum(degree, 1)
        center = np.where(degree > 0, self.z.sum(axis=0) / divisor, self.estimate)
        self.estimate = now.proximal(center, self.step / divisor)
        yield self.q.send(2 * self.estimate - self.z)
        self.has_met |= self.q.heard
        self.z += self.relaxation * self.q.heard[:, None] * (self.q.received - self.z)
