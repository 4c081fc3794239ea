"""Ratio consensus on running sums: Hadjicostis, Vaidya and Domínguez-García (2016). With
gradients it is the gradient-push of Nedić and Olshevsky (2015)."""

import numpy as np

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.arithmetic import count
from graphlms.agents.assumptions import Assumption
from graphlms.agents.context import Context
from graphlms.agents.program import Exchanges, Program
from graphlms.agents.round import Round

USUAL_RESERVE = 0.1
AVERAGING_RESERVE = 1e-4
"""Without gradients, w need only stay well above the rounding of the sums."""


class PushSum(Program):
    """A node holds a mass (s, w), and x = s / w. It takes s ← s − μg, and splits the mass evenly
    between itself and those it reaches.

    It sends the sum of all its shares so far, so a later message makes up for a lost one. The sum
    of w only grows, which tells news from a message that was overtaken. Where links come and go,
    only those in reach get a share, so each link has a sum of its own.
    """

    mixes, is_push, needs_float64 = False, True, True
    assumes = (Assumption.UNCHANGED, Assumption.UNROUNDED)

    @classmethod
    def with_defaults(cls, given: Algorithm, context: Context) -> Algorithm:
        options = {} if context.traits.has_gradient else {"reserve": AVERAGING_RESERVE}
        return super().with_defaults(given, context).with_options("program", options)

    @classmethod
    def stable_load(cls, algorithm: Algorithm, context: Context) -> float:
        """A node divides its step by w, so this is twice the least w, or twice the reserve."""
        shares, weights, least = context.graph.shares(), np.ones(context.graph.nodes), 1.0
        for _ in context.graph.trial():
            weights = shares @ weights
            least = min(least, weights.min())
        reserve = algorithm.options.get("program", {}).get("reserve", USUAL_RESERVE)
        return 2 * max(least, reserve if isinstance(reserve, float) else 0)

    def setup(self, reserve: float = USUAL_RESERVE) -> None:
        """Weight that waits on a silent link is missing at the nodes, and μg / w would throw x off.
        So once a node has met silence or a w below `reserve`, it keeps that much for itself."""
        if not 0 < reserve < 1:
            raise ValueError("`reserve` must lie between 0 and 1")
        node, self.reserve = self.node, reserve
        self.sums = self.port(node.order + 1, mixed=False, each=node.links_vary)
        self.mass = self.state(node.order + 1, fill=np.vstack([self.estimate, np.ones(node.lanes)]))
        self.given = self.state(*self.sums.shape[:-1])
        self.taken = self.state(node.degree, node.order + 1)
        self.is_saving = self.state(dtype=bool)

    def iterate(self, now: Round) -> Exchanges:
        reaches = self.node.reaches
        receivers, reserves = count(reaches), self.mass[-1] / self.reserve
        self.is_saving |= reserves < 1
        self.mass[:-1] -= self.step * np.minimum(reserves, 1) * now.gradient(self.estimate)
        spare = np.where(self.is_saving, np.maximum(1 - 1 / reserves, 0), 1)
        share = self.mass * np.minimum(1 / (receivers + 1), spare / np.maximum(receivers, 1))
        self.given = self.given + (share * reaches[:, None] if self.node.links_vary else share)
        sums = (yield self.sums.send(self.given)).received

        is_news = self.sums.heard & (sums[:, -1] > self.taken[:, -1])
        self.is_saving |= (self.node.hears & ~is_news).any(axis=0)
        taken = np.where(is_news[:, None], sums, self.taken)
        self.mass += (taken - self.taken).sum(axis=0) - receivers * share
        self.estimate, self.taken = self.mass[:-1] / self.mass[-1], taken
