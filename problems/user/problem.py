"""The keys of a user's problem, and loading it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from graphlms.agents.context import Traits, rounded
from graphlms.agents.measure import MSD, Measure
from graphlms.agents.memory import Array, Memory
from graphlms.agents.plugins import is_plugin
from graphlms.network.engine.blame import blamed_on_plugin
from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import Graph
from graphlms.network.problems.base import Scorer
from graphlms.network.problems.cost import Cost
from graphlms.problems.base import MAX_ORDER, Data, Inputs
from graphlms.problems.shared_optimum import COST_GAP, DISAGREEMENT, HELD_OUT, marks_of_scoring
from graphlms.problems.table.dealing import Dealt, deal
from graphlms.problems.table.keys import RowKeys
from graphlms.problems.table.rows import Rows
from graphlms.problems.user.costs import Costs, CostSpec
from graphlms.problems.user.optimum import NoOptimumError, find_optimum, largest_curvature
from graphlms.problems.user.world import UserProblem, everywhere

PROBED_SAMPLES = 8
TRAINING_LOSS = Measure(
    "training_loss",
    "Training loss",
    meaning="The training loss is the mean of the nodes' costs at their mean estimate.",
)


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
        dealt = deal(self, inputs, graph) if self.has_rows else None
        if not isinstance(kind.headline, Measure | None):
            raise InputError("data.problem: its `headline` should be a Measure")
        order = self.order or (dealt.rows.features.shape[1] if dealt else 0)
        spec = CostSpec(
            name=self.problem,
            options=self.options or {},
            order=order,
            seed=inputs.seed,
            rows=dealt.rows if dealt else None,
            batch=self.batch,
        )
        problem = UserProblem(
            optimum=None,
            spec=spec,
            curvature=1.0,
            headline=kind.headline.name if kind.headline else None,
            has_classes=kind.flip_labels is not Cost.flip_labels,
            labels=np.array(graph.labels, object),
            held_out=_held_out(dealt),
        )
        with blamed_on_plugin("data.problem: it failed while setting up", inputs.plugins):
            costs = problem.at_all_nodes(inputs.plugins)
            if not 0 < (order := costs.cost.order) <= MAX_ORDER:
                raise InputError("data.order: is missing; your own problem needs it, or `samples`")
            return self._data(problem, costs, inputs, graph, dealt.notes if dealt else ())

    def _data(
        self,
        problem: UserProblem,
        costs: Costs,
        inputs: Inputs,
        graph: Graph,
        notes: tuple[str, ...],
    ) -> Data:
        cost, is_drawn = costs.cost, type(costs.cost).sample is not Cost.sample
        headline, optimum = cost.headline, np.zeros(cost.order)
        start = costs.start() + everywhere(optimum, cost)
        if headline and headline.name not in cost.measures(start):
            raise InputError(f"data.problem: its `measures` lack the headline {headline.name!r}")
        score, is_known = problem.scorer(inputs.plugins), True
        scored = [_described(name, cost) for name in score(start[:, :1])]
        try:
            optimum = optimum if headline else find_optimum(costs, is_drawn)
        except NoOptimumError as cause:
            if not (headline := _ranking(scored)):
                raise InputError(
                    f"data.problem: {cause}; define `optimum` in its class, or `value` to go by"
                ) from None
            is_known, notes = False, (*notes, f"{cause}, and algorithms go by {headline.name}")

        sampled = Costs(
            problem.spec,
            inputs.plugins,
            np.arange(graph.nodes),
            cost.labels,
            Memory(graph.nodes),
            range(1),
        )
        is_sampled = is_drawn or bool(self.batch)
        gradients = [sampled.gradient_at(i) for i in range(PROBED_SAMPLES if is_sampled else 1)]
        points = [start, everywhere(optimum, cost)] if is_known else [start]
        curvature = max(largest_curvature(g, at) for g in gradients for at in points)
        pull = np.square(gradients[0](points[-1])).sum(axis=0).max()
        if not (curvature < np.inf and (curvature or cost.headline)):
            raise InputError("data.problem: its gradient must be finite, and change with `at`")
        if not (is_known or pull):
            raise InputError(
                "data.problem: every gradient is zero where the estimates begin, so nothing "
                "would be learnt; give its class a `start` that is drawn at random"
            )
        reach = max(
            optimum @ optimum, np.square(start).sum(axis=0).max(), pull / (curvature or 1) ** 2
        )
        has_mean = is_known and not cost.headline and bool(scored)
        return Data(
            graph=graph,
            settings=replace(self, order=problem.spec.order or None),
            problem=replace(
                problem, optimum=optimum if is_known else None, curvature=rounded(1.1 * curvature)
            ),
            traits=Traits(is_shared=True, is_convex=is_known),
            order=cost.order,
            usual_error=np.inf if cost.headline else float(reach) or 1.0,
            headline=headline or MSD,
            measures=(*scored, COST_GAP, DISAGREEMENT, *cost.reports),
            of_mean=partial(_measures, cost, optimum, score)
            if has_mean
            else None
            if is_known
            else score,
            scores_mean=None if is_known else marks_of_scoring(self.score_every, 0),
            curvature=curvature or None,
            is_sampled=is_sampled or not is_known,
            notes=notes,
            **inputs.length,
        )


def _held_out(dealt: Dealt | None) -> Rows | None:
    """The held-out rows, as if the first node held them."""
    if not (dealt and len(dealt.held_targets)):
        return None
    counts = np.array([len(dealt.held_targets)])
    return Rows(np.zeros(1, int), counts, dealt.held_features, dealt.held_targets)


def _described(name: str, cost: Cost) -> Measure:
    """A measure of the mean estimate, like the one that the class describes for its nodes."""
    own = {
        f"held_out_{m.name}": replace(m, name=name, heading=f"Held-out {m.heading or m.name}")
        for m in cost.reports
    }
    return ({m.name: m for m in (*HELD_OUT, TRAINING_LOSS)} | own).get(name, Measure(name))


def _ranking(scored: list[Measure]) -> Measure | None:
    by_name = {measure.name: measure for measure in scored}
    preferred = ("held_out_accuracy", "held_out_loss", "training_loss")
    return next((by_name[name] for name in preferred if name in by_name), None)


def _measures(cost: Cost, optimum: Array, score: Scorer, offsets: Array) -> dict[str, Array]:
    points = optimum[:, None] + offsets
    measures = {
        name: values for name, values in score(points).items() if name != TRAINING_LOSS.name
    }
    values = [cost.value(everywhere(point, cost)) for point in (optimum, *points.T)]
    if values[0] is None:
        return measures
    means = np.array(values, float).mean(axis=1)
    return {"cost_gap": (means[1:] - means[0]).clip(0)} | measures
