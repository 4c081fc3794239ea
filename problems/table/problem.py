"""The keys of a table of samples, and loading it."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from annotated_types import Gt, Le, Lt

from graphlms.agents.context import Traits
from graphlms.agents.memory import Array
from graphlms.agents.settings import Count, Label, NonNegative
from graphlms.network.errors import InputError
from graphlms.problems.base import Data, Inputs
from graphlms.problems.shared_optimum import COST_GAP, DISAGREEMENT, HELD_OUT
from graphlms.problems.table.dealing import Dealt, deal
from graphlms.problems.table.keys import RowKeys
from graphlms.problems.table.objective import Objective, curvatures, losses
from graphlms.problems.table.world import Samples

MOST_TALL_ORDER = 128
SLOW_CONDITION = 1e4


@dataclass(frozen=True, kw_only=True)
class TableKeys(RowKeys):
    """The nodes fit one model to the rows of a table, of which each holds some."""

    loss: Literal["squares", "logistic"] | None = None
    """Default: `squares`."""
    positive: Label | None = None
    """For `logistic`: the class to tell from all others. Default: the later of two."""
    ridge: NonNegative | None = None
    """Adds ½ · ridge · ‖x‖² to each node's cost."""
    batch: Annotated[Count, Le(100_000)] | None = None
    """Each gradient is of so many of the node's rows, drawn with replacement. Default: all."""
    held_out: Annotated[float, Gt(0), Lt(1)] | None = None
    """The share of the rows that no node gets, on which the loss and accuracy are measured."""

    name, needs_target, may_draw = "table", True, True

    def __post_init__(self) -> None:
        if self.positive is not None and not self.has_classes:
            raise ValueError('`positive` goes only with loss = "logistic"')
        if self.samples is None:
            raise ValueError("a table needs `samples`: a file, or a number of rows to draw")
        super().__post_init__()
        self.refuse(() if isinstance(self.samples, Path) else ["positive"])

    @property
    def has_classes(self) -> bool:
        return self.loss == "logistic"

    def load(self, inputs: Inputs) -> Data:
        graph, loss, ridge = inputs.graph(), self.loss or "squares", self.ridge or 0.0
        dealt = deal(self, inputs, graph, self.held_out, self.positive)
        rows, order = dealt.rows, dealt.rows.features.shape[1]
        if not rows.features.any():
            raise InputError("data.samples: every feature is zero")
        objective = Objective(rows, loss, ridge)
        whole, steepest = curvatures(rows, loss, ridge)
        is_tall = len(rows.features) > order * graph.nodes and order <= MOST_TALL_ORDER
        # The nodes' own optima may lie far apart even where the common one is zero.
        spread = np.square(rows.targets).mean() / np.square(rows.features).sum(axis=1).mean()
        return Data(
            graph=graph,
            settings=replace(self, order=order, loss=loss),
            problem=Samples(
                optimum=objective.optimum,
                rows=rows,
                loss=loss,
                ridge=ridge,
                batch=self.batch,
                curvatures=_rounded_up(steepest if self.batch else whole),
                is_tall=is_tall and loss == "squares",
            ),
            traits=Traits(is_shared=True),
            order=order,
            usual_error=float(max(objective.optimum @ objective.optimum, spread)) or 1.0,
            curvature=float((whole + (steepest - whole) / (self.batch or np.inf)).max()),
            is_sampled=self.batch is not None,
            measures=(COST_GAP, DISAGREEMENT, *HELD_OUT),
            of_mean=partial(_measures, objective, dealt, loss),
            notes=(*dealt.notes, *_remarks(objective, self, order)),
            **inputs.length,
        )


def _rounded_up(values: Array) -> Array:
    """Round up to five bits, since LAPACK's last ones differ between processors."""
    fraction, exponent = np.frexp(values * 1.001)
    return np.ldexp(np.ceil(fraction * 32) / 32, exponent)


def _remarks(objective: Objective, data: TableKeys, order: int) -> list[str]:
    remarks = []
    if objective.rank < order and not data.ridge:
        remarks.append(
            f"the rows fix only {objective.rank:,} of the {order:,} unknowns, so the optimum is "
            "the shortest of many; a `ridge` makes it the only one"
        )
    if objective.condition > SLOW_CONDITION:
        cure = "a `ridge`" if data.standardize else "`standardize = true`"
        remarks.append(
            f"the cost is {objective.condition:.1e} times steeper in one direction than in "
            f"another, so gradient steps will be slow; {cure} may help"
        )
    return remarks


def _measures(objective: Objective, dealt: Dealt, loss: str, offsets: Array) -> dict[str, Array]:
    measures = {"cost_gap": objective.gap(offsets)}
    if len(dealt.held_targets):
        margins = dealt.held_features @ (objective.optimum[:, None] + offsets)
        targets = dealt.held_targets[:, None]
        measures["held_out_loss"] = losses(loss, margins, targets).mean(axis=0)
        if loss == "logistic":  # a margin of zero is a toss of a coin
            measures["held_out_accuracy"] = (1 + np.sign(targets * margins)).mean(axis=0) / 2
    return measures
