"""Push-pull: Pu, Shi, Xu and Nedić (2021)."""

import numpy as np

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.assumptions import KEPT_SUM
from graphlms.agents.context import Context, GraphFacts
from graphlms.agents.memory import Array
from graphlms.agents.program import Exchanges, Program
from graphlms.agents.round import Round

MARGIN = 1.5
"""The factor on the loads of a trial, which cannot cover every pattern of curvatures."""


class PushPull(Program):
    """x ← R(x − μy); y ← Cy + g_new − g, and y starts as g.

    R is the combination rule's, whose rows sum to 1. The columns of C do: a node splits its y
    evenly between itself and those it reaches. A neighbour that it does not trust gets no share.
    """

    needs_cost = is_push = is_exact = True
    assumes = KEPT_SUM

    @classmethod
    def stable_load(cls, algorithm: Algorithm, context: Context) -> float:
        """No useful bound is known. So it is tried at loads a factor of 2 apart: on the cost ½x²,
        and then with a margin on costs that are flat at some nodes, which is often worse."""
        graph, random, loads = context.graph, np.random.default_rng(0), 0.5 ** np.arange(20)
        start = random.normal(size=(graph.nodes, 1))
        limit = loads[_grows(graph, algorithm, loads, start, np.ones(1))].min(initial=2) / 2
        loads = np.repeat(limit / np.array([1, 2, 4]), np.clip(20_000 // (1 + graph.links), 8, 128))
        is_curved = random.random((graph.nodes, len(loads))) < random.uniform(0.3, 1, len(loads))
        grows = _grows(graph, algorithm, MARGIN * loads, start, is_curved * 1.0)
        return float(loads[grows].min(initial=2 * limit) / 2)

    def setup(self) -> None:
        self.x = self.port(self.node.order)
        self.y = self.port(self.node.order, beside=self.x, mixed=False)
        self.lead = self.state(self.node.order)
        """y − g."""

    def iterate(self, now: Round) -> Exchanges:
        slope, trusted = now.gradient(self.estimate), self.mixer.trusted() | ~self.node.hears
        tracked = slope + self.lead
        share = tracked / (1 + (self.node.reaches & trusted).sum(axis=0))
        yield self.x.send(self.estimate - self.step * tracked), self.y.send(share)
        self.estimate = self.mix(self.x)
        shares = self.y.received * (self.y.heard & trusted)[:, None]
        self.lead = share + shares.sum(axis=0) - slope


def _grows(
    graph: GraphFacts, algorithm: Algorithm, loads: Array, start: Array, curvatures: Array
) -> Array:
    """Whether the gradients grow at each load, with its column of the nodes' `curvatures`."""
    rows, columns, x = graph.weights(algorithm.combine), graph.shares(), start * np.ones(len(loads))
    y, sizes = curvatures * x, []
    with np.errstate(all="ignore"):
        for _ in graph.trial():
            moved = rows @ (x - loads * y)
            x, y = moved, columns @ y + curvatures * (moved - x)
            sizes.append(np.square(y).sum(axis=0))
    *_, before, last = (np.max(part, axis=0) for part in np.array_split(np.array(sizes), 4))
    return ~(last <= np.maximum(before * (1 + 1e-6), 1e-20))
