"""Relaxed ADMM for lossy networks: Bastianello, Carli, Schenato and Todescato (2021)."""

from collections.abc import Iterator

import numpy as np

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.arithmetic import count
from graphlms.agents.assumptions import Assumption
from graphlms.agents.context import Context, Objection, rounded
from graphlms.agents.program import BIASED_LOAD, Exchanges, Program
from graphlms.agents.round import Round

USUAL_LOAD = 10.0


class Admm(Program):
    """x = argmin f(x) + Σ_ℓ ‖x − z_kℓ‖² / 2μ; z_kℓ ← (1 − α) z_kℓ + α (2x_ℓ − z_ℓk).

    The step μ is the inverse of the penalty ρ. A z whose message is lost stays as it is.
    """

    needs_symmetry, needs_cost, mixes = True, True, False
    is_exact, assumes = True, (Assumption.UNCHANGED, Assumption.UNROUNDED)

    @classmethod
    def objections(cls, algorithm: Algorithm, context: Context) -> Iterator[Objection]:
        yield from super().objections(algorithm, context)
        if not context.traits.is_convex:
            yield "program", "admm minimises each node's cost, and so needs a convex one"
        if algorithm.momentum or algorithm.local_steps > 1:
            yield "momentum" if algorithm.momentum else "local_steps", "admm follows no gradient"
        if algorithm.adapt == "plms":
            yield "adapt", "admm minimises the cost itself, and has no gradient to precondition"

    @classmethod
    def stable_load(cls, algorithm: Algorithm, context: Context) -> float:
        return np.inf

    @classmethod
    def default_step(cls, algorithm: Algorithm, context: Context) -> float:
        """A node moves by about μ over its degree, which noisy gradients must allow for."""
        slowness = max(1, context.graph.links / context.graph.nodes)
        if context.curvature is None:
            return super().default_step(algorithm, context) * slowness
        load = BIASED_LOAD * slowness if context.is_sampled else USUAL_LOAD
        return rounded(load / context.curvature)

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
