"""Diffusion: adapt, exchange, update the trust, combine. Hua et al. (2018), equation (7)."""

from collections.abc import Iterator
from dataclasses import replace

from graphlms.agents.adaptation.lms import Adaptation
from graphlms.agents.algorithm import CENTRALIZED, Algorithm
from graphlms.agents.context import Context, Objection
from graphlms.agents.guard import is_users
from graphlms.agents.memory import Array
from graphlms.agents.plugins import is_plugin
from graphlms.agents.program import Exchanges, Program
from graphlms.agents.round import Round
from graphlms.agents.rules import build_rule


class Diffusion(Program):
    """With `lms` and `everyone`: x ← W(x − μg)."""

    needs_balance = True

    @classmethod
    def with_defaults(cls, given: Algorithm, context: Context) -> Algorithm:
        """As in the paper, unless the nodes seek one optimum, which distrust would move."""
        traits = context.traits
        adapt = "ridge" if traits.is_recorded else "plms" if traits.has_signals else "lms"
        trust, combine = ("everyone", "metropolis") if traits.is_shared else ("auto", "uniform")
        combine = "uniform" if given.peers else combine
        trust = given.trust or ("nobody" if given.is_centralized else trust)
        name = (
            given.program
            if is_plugin(given.program) or (traits.is_shared and not given.trust)
            else trust
        )
        algorithm = replace(
            given,
            name=given.name or (CENTRALIZED if given.is_centralized else name.rpartition(":")[2]),
            adapt=given.adapt or adapt,
            combine=given.combine or combine,
        )
        adaptation = context.rule("adapt", algorithm)
        return replace(
            algorithm,
            trust=adaptation.usual_trust if trust == "auto" else trust,
            sequence=given.sequence or adaptation.usual_sequence,
        )

    @classmethod
    def objections(cls, algorithm: Algorithm, context: Context) -> Iterator[Objection]:
        if algorithm.is_centralized and context.traits.is_recorded:
            yield "combine", "a recording has no true clusters to centralise"

    @classmethod
    def stable_load(cls, algorithm: Algorithm, context: Context) -> float:
        return 2.0

    @classmethod
    def default_step(cls, algorithm: Algorithm, context: Context) -> float:
        adaptation = context.rule("adapt", algorithm)
        is_published = context.traits.has_signals or not adaptation.step_is_per_variance
        if context.curvature is None and is_published:
            return adaptation.usual_step(context)
        return super().default_step(algorithm, context)

    def setup(self) -> None:
        self.adaptation: Adaptation = build_rule("adapt", self.node, self.settings, self.plugins)
        self.rules.insert(0, self.adaptation)
        # A model learns from its first iteration on, and is quicker for each copy that it spares.
        is_result = self.settings.sequence != "adapt-then-combine"
        self._keeps_adapted = is_result or is_users(self) or not self.node.memory.model_size
        self.adapted = self.state(self.node.order * self._keeps_adapted)
        self.psi = self.port(self.node.order)

    def iterate(self, now: Round) -> Exchanges:
        self.estimate = self.mix((yield self.psi.send(self._adapt(now))))

    def _adapt(self, now: Round) -> Array:
        if not now.is_ready:
            return self.adapted
        adapted = self.adaptation.adapt(now)
        if self._schedule:
            adapted = now.estimate + self.decay * (adapted - now.estimate)
        if self._keeps_adapted:
            self.adapted = adapted
        return adapted

    def result(self) -> Array:
        """Both sequences alternate the same two steps; they differ in which result is reported."""
        return self.estimate if self.settings.sequence == "adapt-then-combine" else self.adapted
