"""Diffusion: adapt, exchange, update the trust, combine. Hua et al. (2018), equation (7)."""

from graphlms.agents.adaptation.lms import Adaptation
from graphlms.agents.memory import Array
from graphlms.agents.program import Exchanges, Program
from graphlms.agents.round import Round
from graphlms.agents.rules import build_rule


class Diffusion(Program):
    """With `lms` and `everyone`: x ← W(x − μg)."""

    def setup(self) -> None:
        self.adaptation: Adaptation = build_rule("adapt", self.node, self.settings, self.plugins)
        self.rules.insert(0, self.adaptation)
        self.adapted = self.state(self.node.order)
        self.psi = self.port(self.node.order)

    def iterate(self, now: Round) -> Exchanges:
        if now.is_ready:
            self.adapted = self.adaptation.adapt(now)
            if self._schedule:
                self.adapted = now.estimate + self.decay * (self.adapted - now.estimate)
        self.estimate = self.mix((yield self.psi.send(self.adapted)))

    def result(self) -> Array:
        """Both sequences alternate the same two steps; they differ in which result is reported."""
        return self.estimate if self.settings.sequence == "adapt-then-combine" else self.adapted
