"""Scenario files and their Python form."""

import networkx as nx
import numpy as np
import pytest

from graphlms import InputError, Scenario
from graphlms.network.engine.loop import RoundLoop
from graphlms.scenarios import sizing
from graphlms.scenarios.bundled import bundled
from graphlms.scenarios.schema.scenario import parse_assignment
from graphlms.scenarios.schema.sweep import cells
from graphlms.scenarios.setup import prepare

TEXT = """\
description = "été"
iterations = 50
[graph]
file = 'data\\edges.csv'
[[algorithm]]
trust = "everyone"
"""


@pytest.mark.parametrize("name", bundled())
def test_bundled_scenarios_are_valid(name):
    assert all(prepare(cell).graph.nodes >= 12 for _, cell in cells(Scenario(name)))


@pytest.mark.parametrize(
    ("key", "value", "complaint"),
    [
        ("iteration", 5, "iteration: unknown key; did you mean 'iterations'"),
        ("runs", "20", 'runs: should be an integer, not "20"'),
        ("runs", 0, "runs: should be greater than or equal to 1, not 0"),
        (
            "algorithm.1.trust",
            "principle",
            "algorithm.1.trust: 'principle' is unknown; did you mean 'principal'",
        ),
        ("algorithm.0.step", True, "algorithm.0.step: should be a number, not true"),
        ("algorithm.0.step", float("nan"), "algorithm.0.step: should be a finite number"),
        ("algorithm.0.signals.bit", 4, "algorithm.0.signals.bit: unknown key; did you mean 'bits'"),
        (
            "algorithm.0.signals.differential",
            True,
            "algorithm.0.signals: differential coding needs",
        ),
        ("algorithm.0.options.adapt.clip", 1, "algorithm.0.options.adapt: .*unexpected keyword"),
        ("algorithm.0.name", "proposed", "more than one is called 'proposed'"),
        ("algorithm.9.step", 0.1, "none of the 5 entries"),
        ("graph.shift", "laplace", "did you mean 'laplacian'"),
        ("data.filters", [[1, 2], [3]], "differ in length"),
        ("data.filters", [[1, "x"]], 'data.filters.0.1: should be a number, not "x"'),
        ("data.forecast", 1, "there is no `input`"),
        ("fault", {"kind": "loss"}, r"written \[\[fault\]\]"),
        ("trace.nodes", [60], "trace.nodes: the graph has no node '60'"),
    ],
)
def test_a_mistake_is_named(key, value, complaint):
    with pytest.raises(InputError, match=f"^paper: .*{complaint}"):
        prepare(Scenario("paper").set({key: value}))


def test_broken_toml_names_the_line(tmp_path):
    (tmp_path / "a.toml").write_text('runs = 2\nfile = "C:\\data\\x.csv"\n')
    with pytest.raises(InputError, match=r"a\.toml: not valid TOML.*line 2.*single quotes"):
        Scenario(tmp_path / "a.toml")


def test_an_empty_file_is_no_scenario(tmp_path):
    (tmp_path / "a.toml").write_text("")
    with pytest.raises(InputError, match="sets no key"):
        Scenario(tmp_path / "a.toml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows(tmp_path, encoding):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "edges.csv").write_text("source,target\na,b\nb,c\n")
    (tmp_path / "a.toml").write_text(TEXT, encoding=encoding, newline="\r\n")
    setup = prepare(Scenario(tmp_path / "a.toml"))
    assert (setup.settings.description, setup.graph.labels) == ("été", ("a", "b", "c"))


def test_set_takes_toml_values_bare_words_names_and_stars():
    words = [
        "graph.nodes=12",
        "algorithm.*.step=0.02",
        "algorithm.proposed.trust=auto",
        "fault.0={kind='loss', rate=0.1}",
    ]
    settings = Scenario("paper").set(dict(map(parse_assignment, words))).settings
    assert (settings.graph.nodes, settings.fault[0].rate) == (12, 0.1)
    assert {algorithm.step for algorithm in settings.algorithm} == {0.02}
    assert settings.algorithm[1].trust == "auto"


@pytest.mark.parametrize(("filters", "distinct"), [([[0.2, 0.1]], 1), (4, 4), ("per-node", 9)])
def test_node_invariant_hybrid_and_node_variant_filters(inline, small, filters, distinct):
    data = {"filters": filters, "order": 2, "noise_variance": 0}
    algorithm = [{"trust": "oracle", "step": 0.1, "regularization": 0}]
    result = inline.run(small, iterations=500, runs=1, data=data, algorithm=algorithm)
    assert len(np.unique(result.arrays["filters"], axis=0)) == distinct
    assert result.estimates("oracle")[0] == pytest.approx(result.arrays["filters"], abs=0.01)


@pytest.mark.parametrize("shift", ["laplacian", "normalized-adjacency", "normalized-laplacian"])
def test_other_shifts_learn_the_filter(everywhere, small, shift):
    algorithm = [{"trust": "oracle", "step": 0.1}]
    changes = {"graph.shift": shift, "data.noise_variance": 0}
    assert (
        everywhere(small, iterations=600, algorithm=algorithm, set=changes).algorithms.msd_db.iloc[
            0
        ]
        < -30
    )


def test_correlated_inputs_and_heavy_tails(everywhere, small):
    data = {
        "input_variance": 1,
        "input_memory": 0.8,
        "input_coupling": 1.0,
        "noise_variance": 2,
        "noise_tails": 5,
    }
    scenario = Scenario(small, runs=2000, graph={"kind": "ring", "nodes": 5}, data=data)
    job = prepare(scenario).job
    world = RoundLoop(job.experiment, job.topology, job.problem).steppers[0].world
    world.plan(range(32))
    x, v = world._x.reshape(32, -1, 2000), world._v
    assert x.var() == pytest.approx(1, abs=0.03)
    assert (x[1:] * x[:-1]).mean() == pytest.approx(0.8, abs=0.03)
    assert (x[:, 0] * x[:, 1]).mean() == pytest.approx(2**-0.5, abs=0.04)
    assert v.var() == pytest.approx(2, rel=0.05)
    assert (v**4).mean() / v.var() ** 2 > 5
    stable = small | {"algorithm": [{"trust": "principal"}]}
    assert everywhere(stable, data=data).digest != everywhere(stable).digest


@pytest.mark.parametrize("edges", [[], [(0, 1), (2, 3)]], ids=["no edges", "pieces"])
def test_graphs_in_pieces_run(everywhere, small, edges):
    graph = nx.empty_graph(5)
    graph.add_edges_from(edges)
    faults = [{"kind": "sleep", "rate": 0.1}]
    result = everywhere(
        small,
        graph=graph,
        algorithm=[{}, {"trust": "everyone", "estimates": {"to": "random"}}],
        fault=faults,
    )
    assert np.isfinite(result.algorithms.msd_db).all()


def test_one_node_one_iteration(everywhere):
    result = everywhere(iterations=1, graph=np.zeros((1, 1)))
    assert result.algorithms.msd_db["auto"] == pytest.approx(10 * np.log10(0.25 + 0.16 + 0.81))


def test_nodes_are_packed_only_when_actors_would_not_fit():
    assert sizing.hosts_that_fit(60, 1e8, None, 8e9, 4) == 60
    assert sizing.hosts_that_fit(600, 1e8, None, 8e9, 4) == 4
    assert sizing.hosts_that_fit(3, 1e8, 8, 8e9, 4) == 3
    with pytest.raises(InputError, match="GB of memory"):
        sizing.hosts_that_fit(600, 1e8, 600, 8e9, 4)
