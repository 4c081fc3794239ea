"""The stored scenario.toml runs again from anywhere, with the same digest and the same energy."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphlms

READINGS = np.random.default_rng(0).normal(size=(60, 6)).cumsum(axis=0)
NAMES = ["f", "007", "=b", "NA", "a", "c"]


def network(**attributes):
    graph = nx.cycle_graph(NAMES)
    for name, values in attributes.items():
        nx.set_node_attributes(graph, dict(zip(NAMES, values, strict=False)), name)
    for number, edge in enumerate(graph.edges):
        graph.edges[edge].update(weight=1 / (number + 3), other=number + 1)
    return graph


PLACES = np.random.default_rng(1).random((6, 2)) * 70
TEAMS = ["red", "red", "=1", "=1", "red", "=1"]
FORECAST = {"input": pd.DataFrame(READINGS, columns=NAMES), "forecast": 1}
CASES = {
    "positions": {"graph": network(pos=PLACES)},
    "some positions": {"graph": network(pos=PLACES[:4])},
    "degrees": {"graph": network(lon=PLACES[:, 0] / 1e5, lat=48 + PLACES[:, 1] / 1e5)},
    "no edges": {"graph": nx.empty_graph(3)},
    "clusters": {
        "graph": network(team=TEAMS, pos=PLACES),
        "data": {"filters": 2, "clusters": {"attribute": "team"}},
    },
    "swept clusters": {
        "graph": network(node=TEAMS, x=[1, 1, 1, 2, 2, 2], y=range(6)),
        "data": {"filters": 2},
        "sweep": {"data.clusters.attribute": ["node", "x"]},
    },
    "swept weights": {
        "graph": network(),
        "sweep": {"graph.weight": ["other", False], "seed": list(np.arange(2))},
    },
    "swept distances": {
        "graph": {"source": network(), "distance": "other"},
        "sweep": {"graph.neighbors": [1, 2]},
    },
    "swept files": {"graph": {}, "sweep": {"graph.file": ["a.csv", "b.csv"]}},
    "swept tables": {"sweep": {"graph": [{"file": "a.csv"}, {"kind": "ring", "nodes": 4}]}},
    "swept plug-ins": {"sweep": {"algorithm.0.trust": ["mine.py:Mine", "nobody"]}},
    "swept attack": {
        "algorithm": [{"trust": "everyone"}],
        "fault": [{"kind": "byzantine", "nodes": [0]}],
        "sweep": {"fault.0.attack": ["noise", "drift"]},
    },
    "swept rows": {"graph": network(), "data": FORECAST, "sweep": {"iterations": [20, 40]}},
    "unlabelled matrix": {"graph": {"file": "w.npy"}, "data": FORECAST},
}


@pytest.mark.parametrize("case", CASES)
def test_it_runs_again(case, inline, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("source,target\na,b\nb,c\n")
    (tmp_path / "b.csv").write_text("source,target\na,b\nb,c\nc,a\n")
    (tmp_path / "mine.py").write_text(
        "from graphlms.agents.mixing.trust import Distance\nclass Mine(Distance): pass"
    )
    np.save("w.npy", nx.to_numpy_array(network()))
    first = inline.run({"iterations": 20, "graph": {"nodes": 6}} | CASES[case])
    (out := tmp_path / "out").mkdir()
    first.write(out)
    monkeypatch.chdir(tmp_path.parent)
    again = inline.run(out / "scenario.toml")
    assert again.digest == first.digest
    assert graphlms.load(out).inputs == first.inputs
    table = "sweep" if "sweep" in first.summary else "nodes"
    assert again.tables[table].energy_j.tolist() == first.tables[table].energy_j.tolist()


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ({"sweep": {"algorithm.0.estimates.bits": [None, 4]}}, "cannot hold None"),
        ({"data": FORECAST, "sweep": {"data.missing": [[0], [1]]}}, "how a Python object is read"),
    ],
)
def test_a_sweep_that_cannot_be_stored_is_refused_before_it_runs(inline, tables, cause):
    with pytest.raises(graphlms.InputError, match=cause):
        inline.run(graph=network(), **tables)
