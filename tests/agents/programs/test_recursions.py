"""Each program follows its published recursion, and ends where theory says."""

from itertools import islice

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import recursions
from scipy import optimize

from graphlms import Scenario
from graphlms.agents.catalog import PROGRAMS
from graphlms.analysis.theory.stability import stable_step
from graphlms.scenarios.setup import prepare

OPTIONS = {"multitask": {"eta": 4.0}, "admm": {"relaxation": 0.6}, "choco": {"gamma": 0.5}}
EXACT = ["exact-diffusion", "nids", "extra", "gradient-tracking", "admm", "push-pull"]


def errors(result):
    return result.algorithms["msd_db"]


@pytest.mark.parametrize(
    ("name", "directed"), [*((name, False) for name in PROGRAMS), ("push-sum", 1), ("push-pull", 1)]
)
def test_the_recursion(inline, on_table, squares, name, directed):
    options = OPTIONS.get(name, {})
    algorithm = {"program": name, "step": 0.1, "options": {"program": options}}
    algorithm |= {"estimates": {"top": 2}} if name == "choco" else {}
    result = inline.run(on_table(algorithm, directed=directed, iterations=12))
    links = squares.one_way.T + (0 if directed else squares.one_way)
    recursion = getattr(recursions, name.replace("-", "_"))
    iterates = np.array([*islice(recursion(squares, links, 0.1, np.zeros((6, 3)), **options), 12)])
    tolerance = 1e-9 if name == "admm" else 1e-13  # which minimises by iterating
    assert result.estimates(name)[0] == pytest.approx(iterates[-1], abs=tolerance)
    curve = np.square(iterates - squares.optimum()).sum(axis=2).mean(axis=1)
    assert result.curves["msd_db"].to_numpy() == pytest.approx(10 * np.log10(curve))


def test_exact_methods_reach_scipys_optimum_of_an_uneven_logistic_problem(inline):
    generator = np.random.default_rng(1)
    a = generator.normal(size=(60, 2))
    b = np.sign(a @ [1, -1] + generator.normal(size=60))
    node = np.digitize(np.argsort(np.argsort(b, stable=True)), [4, 14, 45])
    weights = 1 / np.bincount(node)[node] / 4

    def slope(x):
        return -(weights * b / (1 + np.exp(b * (a @ x)))) @ a + 0.1 * x

    optimum = optimize.root(slope, np.zeros(2), tol=1e-13).x
    data = {"problem": "table", "samples": a, "target": b, "node": node}
    result = inline.run(
        iterations=200,
        graph={"kind": "ring", "nodes": 4},
        data=data | {"loss": "logistic", "ridge": 0.1},
        algorithm=[{"program": name} for name in [*EXACT, "consensus"]],
    )
    for name in EXACT:
        assert np.square(result.estimates(name) - optimum).sum(axis=2).mean() < 1e-12, name
    assert errors(result)[EXACT].max() < -120 < -40 < errors(result)["consensus"]


def test_consensus_ends_at_the_minimiser_of_the_penalised_cost(inline, on_table, squares):
    result = inline.run(on_table({"program": "consensus", "step": 0.1}, iterations=500))
    second, cross = squares.moments()
    laplacian = np.eye(6) - recursions.metropolis(squares.one_way + squares.one_way.T)
    system = np.kron(laplacian / 0.1, np.eye(3)) + np.einsum(
        "kl,kmn->kmln", np.eye(6), second
    ).reshape(18, 18)
    biased = np.linalg.solve(system, cross.ravel())
    assert result.estimates("consensus").ravel() == pytest.approx(biased)


def test_push_pull_is_exact_on_a_directed_graph(inline, on_table):
    assert errors(inline.run(on_table("push-pull", directed=True, iterations=500))).item() < -100


def test_every_program_finds_the_average(inline):
    values = [[1, -2], [3, 0], [8, 5], [0, 1]]
    result = inline.run(
        iterations=400,
        graph={"kind": "star", "nodes": 4},
        data={"problem": "average", "values": values},
        algorithm=[{"program": name} for name in PROGRAMS],
    )
    for name in PROGRAMS:
        assert result.estimates(name)[0] == pytest.approx(np.tile([3, 1], (4, 1)), abs=1e-3), name


def test_default_steps_do_alike_at_any_scale(inline, on_table):
    tiny, huge = (
        errors(inline.run(on_table(*PROGRAMS, scale=scale, iterations=30))) + 20 * np.log10(scale)
        for scale in (1e-6, 1e6)
    )
    assert tiny.to_numpy() == pytest.approx(huge.to_numpy(), abs=1e-6)
    assert huge.max() < 1  # from 4.6 dB


@pytest.mark.parametrize("problem", ["graph-filter", "regression"])
def test_every_program_learns_from_a_stream_at_any_scale(inline, small, problem):
    data = {"problem": problem, "filters": [[1, 0.5]], "input_variance": 1e6}
    algorithms = [{"program": name} for name in PROGRAMS]
    result = inline.run(small, data=data, algorithm=algorithms, iterations=200, runs=1)
    assert errors(result).max() < -7


@pytest.mark.parametrize(
    "graph", [nx.complete_bipartite_graph(5, 5), nx.star_graph(9), nx.cycle_graph(10)]
)
def test_steps_just_below_the_stated_limit_are_stable(inline, graph):
    """Bipartite graphs have the lowest eigenvalues, and equal curvatures leave no slack."""
    a = np.tile(np.eye(2), (10, 1))
    a[:, 1] *= np.repeat(np.linspace(0.1, 1, 10), 2)
    samples = pd.DataFrame(a).assign(b=np.sin(np.arange(20)), node=np.arange(20) // 2)
    names = [name for name in PROGRAMS if name != "admm"]
    scenario = Scenario(
        iterations=200,
        graph=graph,
        data={"problem": "table", "samples": samples, "target": "b"},
        algorithm=[{"program": name} for name in names],
    )
    setup = prepare(scenario)
    steps = [0.98 * stable_step(setup, algorithm) for algorithm in setup.settings.algorithm]
    result = inline.run(scenario.set({f"algorithm.{at}.step": s for at, s in enumerate(steps)}))
    for name, curve in result.curves.groupby("algorithm")["msd_db"]:
        assert curve[-50:].max() < curve[-100:-50].max() + 1 or curve[-50:].max() < -200, name


@pytest.mark.parametrize(("schedule", "power"), [("inverse", 1), ("inverse-sqrt", 0.5)])
@pytest.mark.parametrize("name", ["diffusion", "consensus", "multitask"])
def test_a_schedule_shrinks_the_step(inline, on_table, squares, name, schedule, power):
    options = OPTIONS.get(name, {})
    algorithm = {"program": name, "step": 0.2, "schedule": schedule, "decay_time": 2}
    result = inline.run(on_table(algorithm | {"options": {"program": options}}, iterations=6))
    x, links = np.zeros((6, 3)), squares.one_way + squares.one_way.T
    for t in range(6):
        x = next(
            getattr(recursions, name)(squares, links, 0.2 / (1 + t / 2) ** power, x, **options)
        )
    assert result.estimates(name)[0] == pytest.approx(x)


def test_plms_preconditions_any_program(inline, small):
    """Without neighbours, consensus is the adaptation step alone."""
    alone = {"adapt": "plms", "trust": "nobody", "step": 0.02, "schedule": "inverse"}
    result = inline.run(small, algorithm=[alone, alone | {"program": "consensus"}])
    assert result.estimates("consensus") == pytest.approx(result.estimates("nobody"))


@pytest.mark.parametrize("name", [name for name, kind in PROGRAMS.items() if kind.mixes])
def test_trust_keeps_clusters_apart_in_any_program_that_mixes(inline, small, name):
    data = {"problem": "regression", "filters": [[1, 0], [0, 1]], "noise_variance": 0}
    algorithm = {"program": name, "step": 0.1, "combine": "metropolis"}
    algorithms = [algorithm | {"name": trust, "trust": trust} for trust in ("oracle", "everyone")]
    found = errors(inline.run(small, data=data, algorithm=algorithms, runs=1, iterations=150))
    assert found["oracle"] < -50 < -20 < found["everyone"]


def test_top_k_pays_for_its_values_and_their_places(inline):
    algorithm = {"program": "choco", "estimates": {"top": 3, "format": "float32"}}
    graph, data = {"kind": "path", "nodes": 2}, {"problem": "average", "order": 200}
    result = inline.run(iterations=5, graph=graph, data=data, algorithm=[algorithm])
    assert result.algorithms["estimate_bytes"].item() == 5 * 2 * 3 * (4 + 1)


@pytest.mark.parametrize("encoding", [{"bits": 2}, {"top": 1}, {"top": 2, "bits": 4}, {"every": 2}])
def test_choco_averages_exactly_through_a_coarse_encoding(inline, encoding):
    graph, data = {"kind": "ring", "nodes": 4}, {"problem": "average", "order": 4}
    algorithm = {"program": "choco", "estimates": encoding}
    result = inline.run(iterations=150, graph=graph, data=data, algorithm=[algorithm])
    assert errors(result).item() < -100


class Stream:
    """The samples that the nodes were seen to take. As a cost, it is that of the latest one."""

    def __init__(self, result):
        read = result.traced_nodes.pivot(index="iteration", columns="node")
        self.inputs, self.outputs = read["input"].to_numpy(), read["output"].to_numpy()
        self.iteration, self._taken = 0, []

    def moments(self):
        u, d = self.inputs[self.iteration], self.outputs[self.iteration]
        return (u * u)[:, None, None], (u * d)[:, None]

    def gradient(self, x):
        """A published method takes each point's gradient once, on the sample of its iteration."""
        if not (known := [slope for at, slope in self._taken if at is x]):
            second, cross = self.moments()
            self._taken.append((x, second[:, 0] * x - cross))
        return (known or [self._taken[-1][1]])[0]


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_recursion_on_a_stream(inline, squares, name):
    options, links = OPTIONS.get(name, {}), squares.one_way + squares.one_way.T
    result = inline.run(
        iterations=12,
        graph={"source": links},
        data={"problem": "regression", "filters": [[0.7]]},
        algorithm=[
            {"program": name, "name": name, "step": 0.1, "options": {"program": options}}
            | ({"trust": "everyone", "combine": "metropolis"} if name == "diffusion" else {})
        ],
        trace={"nodes": list(range(6))},
    )
    stream, options = Stream(result), options | ({"top": 1} if name == "choco" else {})
    iterates = getattr(recursions, name.replace("-", "_"))(
        stream, links, 0.1, np.zeros((6, 1)), **options
    )
    for stream.iteration in range(12):
        x = next(iterates)
    assert result.estimates(name)[0] == pytest.approx(x, abs=1e-13)


@pytest.mark.parametrize(
    ("seed", "nodes", "density"), [(12, 6, 0.05), (16, 9, 0.05), (20, 12, 0.05), (18, 6, 0.2)]
)
@pytest.mark.parametrize("combine", ["metropolis", "uniform"])
def test_push_pull_is_stable_at_its_limit_with_unequal_curvatures(seed, nodes, density, combine):
    graph = nx.gnp_random_graph(nodes, density, seed, directed=True)
    graph.add_edges_from(nx.cycle_graph(nodes, nx.DiGraph).edges)
    algorithm = [{"program": "push-pull", "combine": combine}]
    tables = {"graph": {"source": graph, "directed": True}, "data": {"problem": "average"}}
    setup = prepare(Scenario(tables, algorithm=algorithm))
    step, links = stable_step(setup, setup.settings.algorithm[0]), nx.to_numpy_array(graph).T
    kept, one = links + np.eye(nodes), np.eye(nodes)
    rows = recursions.metropolis(links) if combine == "metropolis" else kept / kept.sum(1)[:, None]
    for is_curved in np.random.default_rng(1).random((300, nodes)) < 0.5:
        bend = np.diag(np.where(is_curved, 1, 1e-3))
        tracked = [bend @ (rows - one), recursions.shares(links) - step * bend @ rows]
        assert abs(np.linalg.eigvals(np.block([[rows, -step * rows], tracked]))).max() < 1 + 1e-7
