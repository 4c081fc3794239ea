"""The sum of the nodes' costs on a table, as no node sees it: its minimiser and its values."""

import numpy as np
from scipy import linalg
from scipy.special import expit

from graphlms.agents.memory import Array
from graphlms.network.errors import InputError
from graphlms.problems.table.rows import Rows

NEWTON_STEPS = 200
MOST_BEND = {"squares": 1.0, "logistic": 0.25}
"""The largest second derivative of each loss."""


def losses(loss: str, margins: Array, targets: Array) -> Array:
    if loss == "squares":
        return np.square(margins - targets) / 2
    return np.logaddexp(0, -targets * margins)


class Objective:
    """The mean of the nodes' costs. Of several minimisers it takes the shortest, which is the one
    that gradients lead to from zero."""

    def __init__(self, rows: Rows, loss: str, ridge: float) -> None:
        self._rows, self._loss, self._ridge = rows, loss, ridge
        self._weights = np.repeat(1 / rows.counts.clip(1), rows.counts) / len(rows.ids)
        root = np.sqrt(self._weights)[:, None]
        left, sizes, right = linalg.svd(rows.features * root, full_matrices=False)
        kept = sizes > sizes[0] * max(rows.features.shape) * np.finfo(float).eps
        self._sizes, self._axes = sizes[kept], right[kept]
        self.rank = int(kept.sum())
        # In these coordinates the features are uncorrelated, and all of the same size.
        whitened, penalty = left[:, kept] / root, ridge / self._sizes**2
        if loss == "squares":
            solution = (self._weights * rows.targets) @ whitened / (1 + penalty)
        else:
            solution = self._newton(whitened * rows.targets[:, None], penalty)
        self.optimum: Array = (solution / self._sizes) @ self._axes

    @property
    def condition(self) -> float:
        """How much steeper the cost is in one direction than in another, roughly."""
        bends = MOST_BEND[self._loss] * self._sizes**2 + self._ridge
        return float(bends[0] / bends[-1])

    def gap(self, offsets: Array) -> Array:
        """The cost at the optimum plus each column of `offsets`, less the least cost.

        It is summed from terms of the second order, since a difference of costs would be all
        rounding below 1e-16.
        """
        of_ridge = self._ridge * np.square(offsets).sum(axis=0) / 2
        if self._loss == "squares":
            return of_ridge + self._sizes**2 @ np.square(self._axes @ offsets) / 2
        features, targets = self._rows.features, self._rows.targets[:, None]
        base, move = -targets * (features @ self.optimum[:, None]), -targets * (features @ offsets)
        slope = expit(base)
        rise = np.where(
            abs(move) < 1,
            np.log1p(slope * np.expm1(move.clip(-1, 1))),
            np.logaddexp(0, base + move) - np.logaddexp(0, base),
        )
        return of_ridge + self._weights @ (rise - slope * move).clip(0)

    def _newton(self, signed: Array, penalty: Array) -> Array:
        def cost(at: Array) -> float:
            return self._weights @ np.logaddexp(0, -signed @ at) + penalty @ (at * at) / 2

        at = np.zeros(self.rank)
        for _ in range(NEWTON_STEPS):
            miss = expit(-signed @ at)
            hessian = (signed.T * (self._weights * miss * (1 - miss))) @ signed + np.diag(penalty)
            if np.linalg.eigvalsh(hessian)[0] < 1e-13:
                break
            move = np.linalg.solve(hessian, (self._weights * miss) @ signed - penalty * at)
            if np.abs(move).max() < 1e-9 * (1 + np.abs(at).max()):
                return at + move
            while cost(at + move) > cost(at) * (1 + 1e-14):
                move /= 2
            at = at + move
        raise InputError(
            "data.ridge: the features separate some of the classes perfectly, so the logistic loss "
            "falls for ever and has no minimiser; set a ridge, such as 0.001 on features of size 1"
        )


def curvatures(rows: Rows, loss: str, ridge: float) -> tuple[Array, Array]:
    """The largest curvature of each node's cost, and that of its steepest row."""
    whole, steepest = np.zeros((2, len(rows.ids)))
    for node, (features, _) in enumerate(rows.by_node()):
        if len(features):
            narrow = min(features, features.T, key=lambda matrix: matrix.shape[1])
            whole[node] = np.linalg.eigvalsh(narrow.T @ narrow)[-1] / len(features)
            steepest[node] = np.square(features).sum(axis=1).max()
    return MOST_BEND[loss] * whole + ridge, MOST_BEND[loss] * steepest + ridge
