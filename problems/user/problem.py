"""The keys of a user's problem, and loading it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from graphlms.agents.context import Traits, rounded
from graphlms.agents.guard import shaped
from graphlms.agents.measure import MSD, Measure
from graphlms.agents.memory import Array, Memory
from graphlms.agents.plugins import is_plugin
from graphlms.network.engine.blame import blamed_on_plugin
from graphlms.network.errors import InputError
from graphlms.network.problems.cost import Cost
from graphlms.problems.base import Data, Inputs
from graphlms.problems.shared_optimum import COST_GAP, DISAGREEMENT
from graphlms.problems.table.dealing import deal
from graphlms.problems.table.keys import RowKeys
from graphlms.problems.user.optimum import everywhere, find_optimum, largest_curvature
from graphlms.problems.user.world import Costs, UserProblem

PROBED_SAMPLES = 8


@dataclass(frozen=True, kw_only=True)
class UserKeys(RowKeys):
    """[Your own problem](extending.md#a-problem), with or without a file of `samples`."""

    options: dict[str, Any] | None = None
    """Keyword arguments for its `setup`."""

    name = "file.py:Class"

    @classmethod
    def takes(cls, table: Mapping[str, Any]) -> bool:
        return is_plugin(str(table.get("problem")))

    def load(self, inputs: Inputs) -> Data:
        kind: Any = inputs.plugins.find(self.problem, {})
        graph = inputs.graph()
        dealt = deal(self, inputs, graph) if self.samples else None
        order = dealt.rows.features.shape[1] if dealt else self.order
        if not order:
            raise InputError("data.order: is missing; your own problem needs it, or `samples`")
        if not isinstance(headline := kind.headline, Measure | None):
            raise InputError("data.problem: its `headline` should be a Measure")
        problem = UserProblem(
            optimum=np.zeros(order),
            name=self.problem,
            options=self.options or {},
            order=order,
            seed=inputs.seed,
            rows=dealt.rows if dealt else None,
            curvature=1.0,
            headline=headline.name if headline else None,
            has_classes=kind.flip_labels is not Cost.flip_labels,
        )
        is_sampled = kind.sample is not Cost.sample
        with blamed_on_plugin("data.problem: it failed while setting up", inputs.plugins):
            ids, labels = np.arange(graph.nodes), np.array(graph.labels, object)
            costs = Costs(problem, inputs.plugins, ids, labels, Memory(graph.nodes), range(1))
            optimum = problem.optimum if headline else find_optimum(costs, is_sampled)
            gradients = [costs.gradient_at(i) for i in range(PROBED_SAMPLES if is_sampled else 1)]
            points = [everywhere(point, costs.cost) for point in (0 * optimum, optimum)]
            curvature = max(largest_curvature(g, at) for g in gradients for at in points)
            has_value = not headline and _value(costs.cost, optimum) is not None
            pull = np.square(gradients[0](points[1])).sum(axis=0).max()
            if headline and headline.name not in costs.cost.measures(points[0]):
                raise InputError(
                    f"data.problem: its `measures` lack the headline {headline.name!r}"
                )
        if not (curvature < np.inf and (curvature or headline)):
            raise InputError("data.problem: its gradient must be finite, and change with `at`")
        return Data(
            graph=graph,
            settings=replace(self, order=order),
            problem=replace(problem, optimum=optimum, curvature=rounded(1.1 * curvature)),
            traits=Traits(is_shared=True),
            order=order,
            usual_error=np.inf
            if headline
            else float(max(optimum @ optimum, pull / curvature**2)) or 1.0,
            headline=headline or MSD,
            measures=(COST_GAP, DISAGREEMENT, *kind.reports),
            of_mean=partial(_measures, costs.cost, optimum) if has_value else None,
            curvature=curvature or None,
            is_sampled=is_sampled,
            notes=dealt.notes if dealt else (),
            **inputs.length,
        )


def _value(cost: Cost, point: Array) -> float | None:
    values = cost.value(everywhere(point, cost))
    return None if values is None else float(shaped("lanes", cost.lanes)(values).mean())


def _measures(cost: Cost, optimum: Array, offsets: Array) -> dict[str, Array]:
    points = [optimum, *(optimum + offsets.T)]
    values = np.array([_value(cost, point) for point in points], float)
    return {"cost_gap": (values[1:] - values[0]).clip(0)}
