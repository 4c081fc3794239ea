"""EXTRA: Shi, Ling, Wu and Yin (2015)."""

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.assumptions import KEPT_SUM, Assumption
from graphlms.agents.context import Context
from graphlms.agents.program import Exchanges, Program
from graphlms.agents.round import Round


class Extra(Program):
    """x ← x + Wx − V x_old − μ(g − g_old), with V = (I + W)/2.

    Summed over the iterations, that is consensus plus the sum of all earlier (W − V)x.
    """

    needs_symmetry = is_exact = True
    assumes = (*KEPT_SUM, Assumption.FIXED_LINKS)

    @classmethod
    def stable_load(cls, algorithm: Algorithm, context: Context) -> float:
        return (5 + 3 * context.graph.lowest_eigenvalue(algorithm.combine)) / 4

    def setup(self) -> None:
        self.x = self.port(self.node.order)
        self.correction = self.state(self.node.order)

    def iterate(self, now: Round) -> Exchanges:
        x = self.estimate
        mixed = self.mix((yield self.x.send(x)))
        self.estimate = mixed - self.step * now.gradient(x) + self.correction
        self.correction += (mixed - x) / 2
