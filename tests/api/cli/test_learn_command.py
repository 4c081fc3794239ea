"""`graphlms learn`: from a file of signals to edge lists that a scenario takes."""

import shlex
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score
from typer.testing import CliRunner

import graphlms
from graphlms.analysis.report.reports import report_on
from graphlms.cli.main import app

pytestmark = pytest.mark.filterwarnings("error")

NODES = ["007", "7", "NA", "=1+1", "<b>", "$x_$", "../a", "z"]
GRAPHS = [nx.path_graph(NODES), nx.path_graph([NODES[3 * at % 8] for at in range(8)])]


def signals_on(graph, seed):
    covariance = np.linalg.pinv(nx.laplacian_matrix(graph, NODES).toarray())
    values = np.random.default_rng(seed).multivariate_normal(np.zeros(8), covariance, 400)
    return pd.DataFrame(values, columns=NODES)


def learn(table, folder, *options, name="out"):
    table.to_csv(folder / "signals.csv", index=False)
    arguments = ["learn", str(folder / "signals.csv"), "--out", str(folder / name), *options]
    outcome = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output
    return graphlms.load(folder / name), outcome.output


def edges_of(result, cluster=0):
    edges = result.arrays["edges"]
    return {frozenset(ends) for ends in result.arrays["labels"][edges[edges[:, 0] == cluster, 1:]]}


@pytest.fixture
def no_report(monkeypatch):
    monkeypatch.setattr("graphlms.analysis.report.reports.write_report", lambda *_: None)


def test_two_regimes_give_their_labels_and_graphs_that_run(tmp_path, inline):
    table = pd.concat([signals_on(graph, seed) for seed, graph in enumerate(GRAPHS)])
    result, output = learn(table, tmp_path, "--degree", "1.75")
    assert "Learning" in output
    assert "Chose 2 clusters, as more do not" in output
    scores = [row["score"] for row in result.summary["evidence"]]
    assert all(f"{score:.3f}" in output for score in scores)
    assert result.plot("evidence").axes[0].lines[0].get_ydata().tolist() == scores
    panels = result.plot("graphs").axes
    places = [{text.get_text(): text.xy for text in axes.texts} for axes in panels]
    assert places[0] == places[1]
    assert sorted(places[0]) == sorted(NODES)
    assert adjusted_rand_score(np.repeat([0, 1], 400), result.labels.cluster) > 0.5
    for half, graph in enumerate(GRAPHS):
        cluster = result.labels.cluster[400 * half :][:400].mode()[0]
        assert edges_of(result, cluster) == set(map(frozenset, graph.edges))
        file = result.folder / result.summary["clusters"][cluster]["file"]
        run = inline.run(graph={"file": file}, iterations=5, algorithm=[{"trust": "everyone"}])
        linked = zip(run.links.sender, run.links.receiver, strict=True)
        assert set(map(frozenset, linked)) == edges_of(result, cluster)
    page = (result.folder / "report.html").read_bytes()
    assert page.count(b"<img") == 5
    assert report_on([result.folder], tmp_path / "again").read_bytes() == page


def test_graphs_are_drawn_at_the_nodes_coordinates(tmp_path, no_report):
    places = pd.DataFrame({"id": NODES, "a": np.arange(8) + 40.5, "b": np.arange(8) ** 2 / 7})
    places[::-1].to_csv(tmp_path / "places.csv", index=False)
    table = signals_on(GRAPHS[0], 0)
    options = ["--clusters", "1", "--coordinates", str(tmp_path / "places.csv")]
    with pytest.raises(graphlms.InputError, match="latitude and longitude") as refusal:
        learn(table, tmp_path, *options)
    advice = shlex.split(str(refusal.value).splitlines()[2])
    result, output = learn(table, tmp_path, *options, *advice)
    assert "Chose" not in output
    (axes,) = result.plot("layout").axes
    drawn = {text.get_text(): text.xy for text in axes.texts}
    np.testing.assert_allclose([drawn[node] for node in NODES], places[["b", "a"]])
    assert len(axes.collections[0].get_segments()) == result.summary["clusters"][0]["edges"]
    assert axes.get_aspect() > 1.3

    places.assign(id=list("abcdefgh")).to_csv(tmp_path / "places.csv", index=False)
    with pytest.raises(graphlms.InputError, match=r"places\.csv"):
        learn(
            table,
            tmp_path,
            *options,
            "--set",
            "coordinates.x=a",
            "--set",
            "coordinates.y=b",
            name="other",
        )


def test_gaps_are_filled_and_said(tmp_path, no_report):
    table = signals_on(GRAPHS[0], 0) + np.arange(400)[:, None] + 100 * np.arange(8)
    table = table.assign(blank=np.nan, still=5.0)
    table.iloc[::40, 2] = table.iloc[3, -1] = -999
    table.iloc[5] = np.nan
    table.insert(0, "time", pd.date_range("2020-01-01", periods=400))
    options = ["--clusters", "1", "--center", "--set", "missing=[-999]", "--degree", "1.75"]
    result, output = learn(table, tmp_path, *options)
    for note in ("Filled 11 missing cells", "Left out 1 signal", "no edges: 'blank'"):
        assert note in output
        assert note in " ".join(result.summary["notes"])
    assert result.labels.signal.tolist() == [row for row in range(400) if row != 5]
    assert edges_of(result) >= set(map(frozenset, GRAPHS[0].edges))
    assert result.summary["clusters"][0]["isolated"] == 2


def test_a_marker_is_asked_about_with_the_option_that_settles_it(tmp_path, no_report):
    table = signals_on(GRAPHS[0], 0)[:60]
    table.iloc[7, 2] = -9999
    with pytest.raises(graphlms.InputError, match=r"(?s)line 9, column 'NA'.*--set") as refusal:
        learn(table, tmp_path, "--clusters", "1")
    advice = shlex.split(str(refusal.value).splitlines()[2])
    assert "Filled 1 missing cell" in learn(table, tmp_path, "--clusters", "1", *advice)[1]


def test_the_order_of_the_columns_changes_nothing(tmp_path, no_report):
    table = signals_on(GRAPHS[0], 0)
    first, _ = learn(table, tmp_path, "--clusters", "2", "--no-refine")
    second, _ = learn(table[NODES[::-1]], tmp_path, "--clusters", "2", "--no-refine", name="other")
    assert first.digest == second.digest
    assert not first.summary["refined"]


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        (NODES, ["--clusters", "9"], r"signals.csv: 5 signals \(rows\) cannot fill 9 clusters"),
        (NODES, ["--clusters", "two"], "--clusters: should be auto or a whole number"),
        (NODES[-1:], ["--clusters", "1"], "5 signals on 1 node"),
        (NODES, ["--clusters", "1", "--degree", "0"], "--degree: should be a number above 0"),
        (NODES, ["--clusters", "1", "--set", "layuot=wide"], "did you mean 'layout'"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(tmp_path, columns, options, cause):
    with pytest.raises(graphlms.InputError, match=cause):
        learn(signals_on(GRAPHS[0], 0)[columns][:5], tmp_path, *options)
    assert [path.name for path in tmp_path.iterdir()] == ["signals.csv"]


@pytest.mark.ray
def test_the_command_line_loads_no_heavy_library():
    code = "import sys, graphlms.cli.main\n"
    code += "print({'numpy', 'matplotlib', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
