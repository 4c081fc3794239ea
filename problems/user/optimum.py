"""What a user's class leaves unsaid, worked out from its gradients."""

import numpy as np
import scipy

from graphlms.agents.memory import Array
from graphlms.network.errors import InputError
from graphlms.network.problems.base import Gradient
from graphlms.problems.user.costs import Costs
from graphlms.problems.user.world import everywhere

POWER_STEPS = 30
MOST_DENSE_ORDER = 300
DESCENT_STEPS, PROBING_STEPS = 1000, 100


class NoOptimumError(InputError):
    """None can be found, or the one that was is no minimum."""


def find_optimum(costs: Costs, is_sampled: bool) -> Array:
    cost = costs.cost
    if (given := cost.optimum()) is not None:
        if np.shape(given) != (cost.order,) or not np.isfinite(given).all():
            raise InputError(f"data.problem: `optimum` should give {cost.order} finite numbers")
        return np.array(given, float)
    if np.ndim(costs.start()):
        raise NoOptimumError("it has a `start`, so no optimum is sought")
    if is_sampled:
        raise InputError("data.problem: it draws samples, so its class must define `optimum`")
    gradient, point = costs.gradient_at(0), np.zeros(cost.order)
    scale = np.abs(gradient(everywhere(point, cost))).max() or 1.0

    def total(at: Array) -> Array:
        return gradient(everywhere(at, cost)).mean(axis=1) / scale

    with np.errstate(all="ignore"):
        point = _descend(total, point, DESCENT_STEPS)
        if cost.order <= MOST_DENSE_ORDER:
            polished = scipy.optimize.root(total, point, method="lm", tol=1e-15).x
            point = min(point, polished, key=lambda at: np.abs(total(at)).max())
        if not np.abs(total(point)).max() < 1e-11:
            raise NoOptimumError("no point was found at which its gradients sum to zero")
        if _is_no_minimum(total, point):
            raise NoOptimumError("the point at which its gradients sum to zero is no minimum")
    return point


def _is_no_minimum(gradient: Gradient, point: Array) -> bool:
    """Whether descending again from nearby leads to a lower cost. The cost's change is summed from
    the slopes on the straight way there."""
    random, size = np.random.default_rng(0), np.abs(point).max() or 1.0
    shares = (np.arange(32) + 0.5) / 32
    for reach in (1e-3, 0.3):
        other = point + reach * size * random.normal(size=len(point))
        way = _descend(gradient, other, PROBING_STEPS) - point
        slopes = np.array([gradient(point + share * way) @ way for share in shares])
        if slopes.mean() < -1e-8 * np.abs(way).sum() - 0.01 * np.abs(slopes).mean():
            return True
    return False


def _descend(gradient: Gradient, point: Array, steps: int) -> Array:
    """Conjugate gradients. SciPy's need the cost's values, and its root finders stall where a
    loss is straight, as Huber's is far from the optimum."""

    def along(length: float) -> float:
        return float(gradient(point + length * direction) @ direction)

    slope, length = gradient(point), 1.0
    direction = -slope
    for _ in range(steps):
        if np.abs(slope).max() < 1e-14 or not along(0) < 0:
            break
        while along(length) < 0 and length < 1e100:
            length *= 4
        if not along(length) >= 0:
            break
        length = (
            scipy.optimize.brentq(along, 0, length, xtol=1e-300, rtol=1e-8, disp=False) or length
        )
        point = point + length * direction
        slope, before = gradient(point), slope
        direction = max(0, slope @ (slope - before) / (before @ before)) * direction - slope
    return point


def largest_curvature(gradient: Gradient, at: Array) -> float:
    """The power method on differences of gradients, at all nodes at once."""
    slope, reach = gradient(at), 1e-5 * (np.abs(at).max() or 1.0)
    change = np.random.default_rng(0).normal(size=at.shape)
    for _ in range(POWER_STEPS):
        lengths = np.linalg.norm(change, axis=0)
        direction = change / np.where(lengths > 0, lengths, 1)
        change = (gradient(at + reach * direction) - slope) / reach
    return float(np.linalg.norm(change, axis=0).max())
