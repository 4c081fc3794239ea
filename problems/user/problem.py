"""A user's problem, with what its class leaves unsaid worked out from its gradients."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import scipy

from graphlms.agents.guard import shaped
from graphlms.agents.memory import Array, Memory
from graphlms.network.engine.blame import own_traceback
from graphlms.network.errors import InputError
from graphlms.problems.base import Data, steady_part
from graphlms.problems.shared_optimum import marks
from graphlms.problems.table.problem import deal
from graphlms.problems.user.world import Cost, Costs, Own
from graphlms.readers.graphs.sources import build_graph
from graphlms.scenarios.schema.rules import check_options
from graphlms.scenarios.schema.scenario import Scenario

POWER_STEPS = 30
PROBED_SAMPLES = 8
MOST_DENSE_ORDER = 300
DESCENT_STEPS = 1000

Gradient = Callable[[Array], Array]


def own_data(scenario: Scenario) -> Data:
    settings, data = scenario.settings, scenario.settings.data
    kind = scenario.plugins.find(data.problem, {})
    check_options(kind, data.options or {}, "data.options")
    graph = build_graph(settings.graph, settings.seed, scenario.objects.get("graph"))
    dealt = deal(scenario, graph) if data.samples else None
    order = dealt.rows.features.shape[1] if dealt else data.order
    if not order:
        raise InputError("data.order: is missing; your own problem needs it, or `samples`")
    iterations, score_from = steady_part(settings.iterations)
    problem = Own(
        optimum=np.zeros(order),
        marks=marks(iterations),
        name=data.problem,
        options=data.options or {},
        order=order,
        seed=settings.seed,
        rows=dealt.rows if dealt else None,
        curvature=1.0,
    )
    is_sampled = kind.sample is not Cost.sample  # type: ignore[attr-defined]
    try:
        ids, labels = np.arange(graph.nodes), np.array(graph.labels, object)
        costs = Costs(problem, scenario.plugins, ids, labels, Memory(graph.nodes))
        optimum = _optimum(costs, is_sampled)
        gradients = [costs.gradient_at(i) for i in range(PROBED_SAMPLES if is_sampled else 1)]
        points = [_everywhere(point, costs.cost) for point in (0 * optimum, optimum)]
        curvature = max(_curvature(g, at) for g in gradients for at in points)
        has_value = _value(costs.cost, optimum) is not None
        pull = np.square(gradients[0](points[1])).sum(axis=0).max()
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        details = own_traceback(error, scenario.plugins)
        raise InputError(f"data.problem: it failed while setting up:\n{details}") from None
    if not 0 < curvature < np.inf:
        raise InputError("data.problem: its gradient must be finite, and change with `at`")
    return Data(
        graph,
        replace(data, order=order),
        replace(problem, optimum=optimum, curvature=float(f"{1.1 * curvature:.2g}")),
        iterations,
        score_from,
        usual_error=float(max(optimum @ optimum, pull / curvature**2)) or 1.0,
        input_scale=1.0,
        curvature=curvature,
        is_sampled=is_sampled,
        measure=partial(_measures, costs.cost, optimum) if has_value else None,
        notes=dealt.notes if dealt else (),
    )


def _everywhere(point: Array, cost: Cost) -> Array:
    return np.repeat(point[:, None], cost.lanes, axis=1)


def _optimum(costs: Costs, is_sampled: bool) -> Array:
    cost = costs.cost
    if (given := cost.optimum()) is not None:
        if np.shape(given) != (cost.order,) or not np.isfinite(given).all():
            raise InputError(f"data.problem: `optimum` should give {cost.order} finite numbers")
        return np.array(given, float)
    if is_sampled:
        raise InputError("data.problem: it draws samples, so its class must define `optimum`")
    gradient, point = costs.gradient_at(0), np.zeros(cost.order)
    scale = np.abs(gradient(_everywhere(point, cost))).max() or 1.0

    def total(at: Array) -> Array:
        return gradient(_everywhere(at, cost)).mean(axis=1) / scale

    with np.errstate(all="ignore"):
        point = _descend(total, point)
        if cost.order <= MOST_DENSE_ORDER:
            polished = scipy.optimize.root(total, point, method="lm", tol=1e-15).x
            point = min(point, polished, key=lambda at: np.abs(total(at)).max())
        if not np.abs(total(point)).max() < 1e-11:
            raise InputError(
                "data.problem: no point was found at which the gradients sum to zero; "
                "define `optimum` in its class"
            )
    return point


def _descend(gradient: Gradient, point: Array) -> Array:
    """Conjugate gradients. SciPy's need the cost's values, and its root finders stall where a
    loss is straight, as Huber's is far from the optimum."""

    def along(length: float) -> float:
        return float(gradient(point + length * direction) @ direction)

    slope, length = gradient(point), 1.0
    direction = -slope
    for _ in range(DESCENT_STEPS):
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


def _curvature(gradient: Gradient, at: Array) -> float:
    """The power method on differences of gradients, at all nodes at once."""
    slope, reach = gradient(at), 1e-5 * (np.abs(at).max() or 1.0)
    change = np.random.default_rng(0).normal(size=at.shape)
    for _ in range(POWER_STEPS):
        lengths = np.linalg.norm(change, axis=0)
        direction = change / np.where(lengths > 0, lengths, 1)
        change = (gradient(at + reach * direction) - slope) / reach
    return float(np.linalg.norm(change, axis=0).max())


def _value(cost: Cost, point: Array) -> float | None:
    values = cost.value(_everywhere(point, cost))
    return None if values is None else float(shaped("lanes", cost.lanes)(values).mean())


def _measures(cost: Cost, optimum: Array, offsets: Array) -> dict[str, Array]:
    points = [optimum, *(optimum + offsets.T)]
    values = np.array([_value(cost, point) for point in points], float)
    return {"cost_gap": (values[1:] - values[0]).clip(0)}
