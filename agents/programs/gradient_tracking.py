"""Gradient tracking, adapting before it combines: Aug-DGM of Xu, Zhu, Soh and Xie (2015)."""

import numpy as np

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.assumptions import KEPT_SUM
from graphlms.agents.context import Context
from graphlms.agents.program import Exchanges, Program
from graphlms.agents.round import Round


class GradientTracking(Program):
    """y ← W(y + g − g_old); x ← W(x − μy), and y starts as g."""

    needs_symmetry = is_exact = True
    assumes = KEPT_SUM

    @classmethod
    def stable_load(cls, algorithm: Algorithm, context: Context) -> float:
        lowest = context.graph.lowest_eigenvalue(algorithm.combine)
        return 1 / max(1, 2 * (min(lowest, 0) / (1 + lowest)) ** 2)

    def setup(self) -> None:
        self.y = self.port(self.node.order, judged=False)
        self.x = self.port(self.node.order)
        self.lead = self.state(self.node.order)
        """y − g: the tracked gradient, less the node's own."""
        self.is_first = self.state(fill=True, dtype=bool)

    def iterate(self, now: Round) -> Exchanges:
        slope = now.gradient(self.estimate)
        mixed = self.mix((yield self.y.send(slope + self.lead)))
        tracked = np.where(self.is_first, slope, mixed)
        self.lead, self.is_first[:] = tracked - slope, False
        self.estimate = self.mix((yield self.x.send(self.estimate - self.step * tracked)))
