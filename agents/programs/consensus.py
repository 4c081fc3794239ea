"""Decentralized gradient descent: Nedić and Ozdaglar (2009)."""

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.context import Context
from graphlms.agents.program import Exchanges, Program
from graphlms.agents.round import Round


class Consensus(Program):
    """x ← Wx − μg. At a constant step it stops short of a common optimum, by about μ."""

    needs_balance = True

    @classmethod
    def stable_load(cls, algorithm: Algorithm, context: Context) -> float:
        return 1 + context.graph.lowest_eigenvalue(algorithm.combine)

    def setup(self) -> None:
        self.x = self.port(self.node.order)

    def iterate(self, now: Round) -> Exchanges:
        move = self.step * now.gradient(self.estimate)
        self.estimate = self.mix((yield self.x.send(self.estimate))) - move
