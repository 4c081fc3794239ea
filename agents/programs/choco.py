"""Choco-SGD: Koloskova, Stich and Jaggi (2019), in the order of Koloskova, Lin, Stich and Jaggi
(2020)."""

from dataclasses import replace

from graphlms.agents.algorithm import Algorithm, Encoding
from graphlms.agents.assumptions import Assumption
from graphlms.agents.context import Context
from graphlms.agents.program import Exchanges, Program
from graphlms.agents.round import Round


class Choco(Program):
    """ψ = x − μg; x ← ψ + γ(W − I)x̂; x̂ += Q(x − x̂).

    Q is the encoding of the estimates, and the cumulative port keeps each x̂.
    """

    needs_symmetry = True
    assumes = tuple(each for each in Assumption if each != Assumption.UNROUNDED)

    @classmethod
    def encoding(cls, algorithm: Algorithm) -> Encoding:
        return replace(algorithm.estimates, cumulative=True)

    @classmethod
    def stable_load(cls, algorithm: Algorithm, context: Context) -> float:
        return 1 + context.graph.lowest_eigenvalue(algorithm.combine)

    def setup(self, gamma: float | None = None) -> None:
        """By default γ is the share of the entries that a message holds, and half that if they
        are quantised to fewer than four bits or go through a user's codec."""
        order, encoding = self.node.order, self.settings.estimates
        is_coarse = (encoding.bits or 64) < 4 or ":" in encoding.format
        usual = min(encoding.top or order, order) / order / (1 + is_coarse)
        self.gamma = usual if gamma is None else gamma
        if not 0 < self.gamma <= 1:
            raise ValueError("`gamma` must be above 0 and at most 1")
        self.x = self.port(order)
        self.pull = self.state(order)
        """(W − I)x̂."""

    def iterate(self, now: Round) -> Exchanges:
        psi = self.estimate - self.step * now.gradient(self.estimate)
        self.estimate = psi + self.gamma * self.pull
        self.pull = self.mix((yield self.x.send(self.estimate))) - self.estimate
