"""The keys of a table of samples, and loading it."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from graphlms.agents.context import Traits
from graphlms.agents.memory import Array
from graphlms.agents.settings import Count, Label, NonNegative
from graphlms.network.errors import InputError
from graphlms.problems.base import Data, Inputs
from graphlms.problems.shared_optimum import COST_GAP, DISAGREEMENT, HELD_OUT
from graphlms.problems.table.dealing import Dealt, deal
from graphlms.problems.table.keys import RowKeys
from graphlms.problems.table.objective import Objective, curvatures, losses
from graphlms.problems.table.training import load_training
from graphlms.problems.table.world import Samples

MOST_TALL_ORDER = 128
SLOW_CONDITION = 1e4


@dataclass(frozen=True, kw_only=True)
class TableKeys(RowKeys):
    """The nodes fit one model to the rows of a table, of which each holds some."""

    loss: Literal["squares", "logistic", "softmax"] | None = None
    """The loss of a row. `softmax` makes it [a model](models.md). Default: `squares`."""
    layers: tuple[Count, ...] | None = None
    """The widths of the hidden layers of a ReLU network. Default: none."""
    model: str | None = None
    """In place of `layers`: a `torch.nn.Module`, as `file.py:Class`."""
    options: dict[str, Any] | None = None
    """Keyword arguments to build the `model` with."""
    positive: Label | None = None
    """For `logistic`: the class to tell from all others. Default: the later of two."""
    ridge: NonNegative | None = None
    """Adds ½ · ridge · ‖x‖² to each node's cost."""

    name, needs_target, may_draw = "table", True, True

    def __post_init__(self) -> None:
        if self.positive is not None and self.loss != "logistic":
            raise ValueError('`positive` goes only with loss = "logistic"')
        if self.model and self.layers:
            raise ValueError("give `layers` or `model`, not both")
        if self.options and not self.model:
            raise ValueError("`options` goes only with `model`")
        if self.score_every and not self.is_model:
            raise ValueError("`score_every` goes only with a model, which has no known optimum")
        if not self.has_rows:
            raise ValueError("a table needs `samples`: a file, or a number of rows to draw")
        super().__post_init__()
        self.refuse(() if isinstance(self.samples, Path) or self.dataset else ["positive"])

    @property
    def has_classes(self) -> bool:
        return self.loss in ("logistic", "softmax")

    @property
    def is_model(self) -> bool:
        return bool(self.loss == "softmax" or self.layers or self.model)

    def load(self, inputs: Inputs) -> Data:
        if self.is_model:
            return load_training(self, inputs)
        graph, loss, ridge = inputs.graph(), self.loss or "squares", self.ridge or 0.0
        dealt = deal(self, inputs, graph, positive=self.positive)
        rows, order = dealt.rows, dealt.rows.features.shape[1]
        if self.order not in (None, order):
            raise InputError(
                f"data.order: is {self.order:,}, but the samples make {order:,} unknowns"
            )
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
            classes=dealt.classes,
            class_counts=dealt.class_counts() if dealt.classes else None,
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
