"""The steps at which the built-in programs are stable, and the default steps that follow.

Every bound is on μL, where L is the largest curvature of a node's cost. So it has no unit.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from graphlms.agents.adaptation.lms import Adaptation
from graphlms.agents.algorithm import Algorithm
from graphlms.agents.memory import Array
from graphlms.agents.programs.push_sum import USUAL_RESERVE
from graphlms.network.graphs.graph import Graph
from graphlms.network.graphs.shifts import largest_eigenvalue
from graphlms.problems.base import Data
from graphlms.problems.regression.world import Regression
from graphlms.problems.synthetic.filters import Synthetic

BY_LOWEST_EIGENVALUE: dict[str, Callable[[float], float]] = {
    "consensus": lambda lowest: 1 + lowest,
    "choco": lambda lowest: 1 + lowest,
    "extra": lambda lowest: (5 + 3 * lowest) / 4,
    "gradient-tracking": lambda lowest: 1 / max(1, 2 * (min(lowest, 0) / (1 + lowest)) ** 2),
}
BY_ITSELF = {
    "diffusion": 2.0,
    "multitask": 2.0,
    "exact-diffusion": 2.0,
    "nids": 2.0,
    "admm": np.inf,
}
EXACT = ("exact-diffusion", "nids", "extra", "gradient-tracking", "push-pull")

BIASED_LOAD = 0.1
"""For programs whose error at a constant step grows with it."""
ADMM_LOAD = 10.0
PASSING_EIGENVALUE = -1 / 3
"""Where links come and go, chains of nodes form, whose W has this."""
MARGIN = 1.5
"""A trial of push-pull cannot try every pattern of curvatures, so it tries higher loads."""
TRIAL_WORK = 2e7
"""Links × iterations that a trial of the push programs may take."""


def stable_load(algorithm: Algorithm, graph: Graph) -> float | None:
    """μL is stable below this, on clean messages. None for a user's program."""
    links_vary, graph = graph.timetable and graph.timetable.may_vanish, _typical(graph)
    if bound := BY_LOWEST_EIGENVALUE.get(algorithm.program):
        lowest = _lowest_eigenvalue(_weights(graph, algorithm.combine))
        return bound(min(lowest, PASSING_EIGENVALUE) if links_vary else lowest)
    if algorithm.program == "push-sum":
        reserve = algorithm.options.get("program", {}).get("reserve", USUAL_RESERVE)
        return 2 * max(_least_weight(graph), reserve if isinstance(reserve, float) else 0)
    if algorithm.program == "push-pull":
        return _push_pull_load(graph, algorithm.combine)
    return BY_ITSELF.get(algorithm.program)


def default_step(algorithm: Algorithm, adaptation: type[Adaptation], data: Data) -> float:
    """To two digits where it follows from the data, so that no processor's rounding shows."""
    usual = adaptation.default_step / (data.input_scale if adaptation.step_is_per_variance else 1)
    is_published = algorithm.program == "diffusion" and not isinstance(data.problem, Regression)
    if data.curvature is None and (is_published or not adaptation.step_is_per_variance):
        return usual
    limit = stable_load(algorithm, data.graph) or 1.0
    # An ADMM node moves by about μ over its degree.
    slowness = (
        max(1, _typical(data.graph).links / data.graph.nodes) if algorithm.program == "admm" else 1
    )
    if data.curvature is None:
        return (
            min(usual, _rounded(min(limit, 2) / 4 / _sample_curvature(algorithm, data))) * slowness
        )
    if algorithm.program == "admm":
        return _rounded((BIASED_LOAD * slowness if data.is_sampled else ADMM_LOAD) / data.curvature)
    is_exact = algorithm.program in EXACT or algorithm.is_centralized
    if algorithm.schedule != "constant" or (is_exact and not data.is_sampled):
        return _rounded(limit / 2 / data.curvature)
    return _rounded(min(BIASED_LOAD, limit / 2) / data.curvature)


def _typical(graph: Graph) -> Graph:
    """Which nodes will meet as they move must have no say in a default."""
    return graph.at_start() if graph.timetable and graph.timetable.moves else graph


def _rounded(step: float) -> float:
    return float(f"{step:.2g}")


def _sample_curvature(algorithm: Algorithm, data: Data) -> float:
    """Roughly tr R + 2 λmax(R), which takes the place of L where each sample is new."""
    problem, order = data.problem, data.order
    if algorithm.adapt == "lms" and not (isinstance(problem, Regression) or data.entries):
        order = min(order, 3)  # shifted signals fade
    if isinstance(problem, Synthetic):
        return (order + 2) * problem.sensors.input_variance.max()
    return (order + 2) * data.input_scale


def _links(graph: Graph) -> sparse.csr_array:
    """Ones, from the column to the row."""
    return (graph.weights > 0).astype(float)


def _weights(graph: Graph, combine: str | None) -> sparse.csr_array:
    """W while all are trusted and heard. Metropolis's stand in for those that vary."""
    links = _links(graph).tocoo()
    if combine == "uniform":
        links.data = 1 / (1 + links.sum(axis=1)[links.row])
    else:
        degrees = ((links + links.T) > 0).sum(axis=1)
        links.data = 1 / (1 + np.maximum(degrees[links.row], degrees[links.col]))
    return sparse.csr_array(links + sparse.diags_array(1 - links.sum(axis=1)))


def _lowest_eigenvalue(weights: sparse.csr_array) -> float:
    """Of a symmetric matrix that W is similar to, if the graph is undirected."""
    laplacian = sparse.eye_array(weights.shape[0]) - (weights * weights.T).sqrt()
    return 1 - largest_eigenvalue(sparse.csr_array(laplacian))


def _shares(graph: Graph) -> sparse.csr_array:
    """Each node splits evenly between itself and those it reaches."""
    kept = _links(graph) + sparse.eye_array(graph.nodes)
    return sparse.csr_array(kept / kept.sum(axis=0))


def _trial(graph: Graph) -> range:
    return range(int(np.clip(min(graph.nodes**2, TRIAL_WORK / (1 + graph.links)), 100, 4000)))


def _least_weight(graph: Graph) -> float:
    """The least w of push-sum, by which it divides its step."""
    shares, weights, least = _shares(graph), np.ones(graph.nodes), 1.0
    for _ in _trial(graph):
        weights = shares @ weights
        least = min(least, weights.min())
    return least


def _push_pull_load(graph: Graph, combine: str | None) -> float:
    """No useful bound is known. So it is tried at loads a factor of 2 apart: on the cost ½x², and
    then with a margin on costs that are flat at some nodes, which is often worse."""
    random, loads = np.random.default_rng(0), 0.5 ** np.arange(20)
    grows = _push_pull_grows(graph, combine, loads, np.ones((graph.nodes, 1)), random)
    loads = np.repeat(
        loads[grows].min(initial=2) / [2, 4, 8], np.clip(20_000 // (1 + graph.links), 8, 128)
    )
    is_curved = random.random((graph.nodes, len(loads))) < random.uniform(0.3, 1, len(loads))
    grows = _push_pull_grows(graph, combine, MARGIN * loads, is_curved * 1.0, random)
    return float(loads[grows].min(initial=2 * loads[0]) / 2)


def _push_pull_grows(
    graph: Graph, combine: str | None, loads: Array, curvatures: Array, random: np.random.Generator
) -> Array:
    """By load, each with its column of `curvatures`."""
    rows, columns = _weights(graph, combine), _shares(graph)
    x = random.normal(size=(graph.nodes, 1)) * np.ones(len(loads))
    y, sizes = curvatures * x, []
    with np.errstate(all="ignore"):
        for _ in _trial(graph):
            moved = rows @ (x - loads * y)
            x, y = moved, columns @ y + curvatures * (moved - x)
            sizes.append(np.square(y).sum(axis=0))
    *_, before, last = (np.max(part, axis=0) for part in np.array_split(np.array(sizes), 4))
    return ~(last <= np.maximum(before * (1 + 1e-6), 1e-20))
