"""Forecasting, filtering and reconstructing recordings."""

from pathlib import Path

import dense
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphlms
from graphlms import InputError, Scenario
from graphlms.cli.terminal import print_result
from graphlms.scenarios.setup import prepare

RING = {"kind": "ring", "nodes": 8}


@pytest.fixture
def weather():
    """Levels near 280 whose changes persist in time and are shared along a ring."""
    random = np.random.default_rng(3)
    shocks = random.normal(size=(600, 8))
    shocks = sum(np.roll(shocks, hop, axis=1) for hop in range(-2, 3))
    for row in range(1, 600):
        shocks[row] += 0.6 * shocks[row - 1]
    return 280 + 0.1 * shocks.cumsum(axis=0)


def ratio(result):
    facts = result.algorithms.iloc[0]
    return facts.mse / facts.baseline_mse


def forecast(emulator, readings, ahead=1, **tables):
    return emulator.run(graph=RING, data={"input": readings, "forecast": ahead}, **tables)


def test_a_given_output_agrees_with_the_dense_transcription(inline):
    x, y = np.random.default_rng(0).normal(size=(2, 80, 8))
    algorithm = [{"adapt": "plms", "step": 0.01, "trust": "principal", "threshold": 0.5}]
    result = inline.run(graph=RING, data={"input": x, "output": y}, algorithm=algorithm)
    weights = nx.to_numpy_array(nx.cycle_graph(8))
    expected = dense.diffusion(weights, x, y, 3, "principal", threshold=0.5)
    assert np.abs(result.estimates("principal")[0] - expected).max() < 1e-9


def test_scores_are_of_the_second_half_in_the_recordings_units(everywhere, weather):
    result = everywhere(graph=RING, data={"input": weather, "forecast": 1})
    facts, predicted = result.summary["algorithms"]["auto"], result.arrays["auto/predictions"]
    assert facts["baseline_mse"] == pytest.approx((np.diff(weather, axis=0)[299:] ** 2).mean())
    assert facts["mse"] == pytest.approx(((predicted - weather)[300:] ** 2).mean())
    assert facts["msd_db"] is None
    assert ratio(result) < 0.8


@pytest.mark.parametrize("ahead", [1, 4])
def test_a_prediction_knows_nothing_of_the_rows_it_looks_past(inline, weather, ahead):
    changed = weather.copy()
    changed[400:] += np.random.default_rng(0).normal(size=(200, 8))
    one, other = (forecast(inline, r, ahead).arrays["auto/predictions"] for r in (weather, changed))
    assert np.array_equal(one[: 400 + ahead], other[: 400 + ahead], equal_nan=True)
    assert (one[400 + ahead] != other[400 + ahead]).all()


def test_an_empty_cell_is_neither_learnt_from_nor_scored(inline):
    x = np.random.default_rng(0).normal(size=(400, 8))
    y = 2 * x
    y[::3], x[1::7] = np.nan, np.nan
    result = inline.run(
        graph=RING, data={"input": x, "output": y, "order": 1}, set={"algorithm.0.step": 0.5}
    )
    assert result.estimates("auto") == pytest.approx(2)
    assert result.summary["algorithms"]["auto"]["mse"] < 1e-12
    assert ((result.curves.scored_nodes == 0) == np.isnan(x + y).all(axis=1)).all()


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_the_unit_does_not_matter(inline, weather, scale):
    assert ratio(forecast(inline, weather * scale)) == pytest.approx(
        ratio(forecast(inline, weather)), rel=0.01
    )


def test_spikes_and_gaps_do_no_lasting_harm(inline, weather):
    random, rough = np.random.default_rng(1), weather.copy()
    rough[:200][random.random((200, 8)) < 0.01] = 9999
    rough[random.random(rough.shape) < 0.05] = np.nan
    rough[100:180, 3] = np.nan
    assert ratio(forecast(inline, rough)) < 1


@pytest.mark.parametrize("level", [0.0, 7.5])
def test_a_constant_series_is_predicted_exactly(inline, level):
    assert forecast(inline, np.full((50, 8), level)).summary["algorithms"]["auto"]["mse"] == 0


def test_the_order_of_lines_and_columns_changes_nothing(tmp_path, inline, weather):
    labels = ["007", "7", "NA", "a#1", "x", "y", "10", "9"]
    edges = pd.DataFrame({"source": labels, "target": np.roll(labels, 1), "weight": range(1, 9)})
    digests = set()
    for seed in range(2):
        edges.sample(frac=1, random_state=seed).to_csv(tmp_path / "edges.csv", index=False)
        table = pd.DataFrame(weather[:100], columns=labels).sample(
            frac=1, axis=1, random_state=seed
        )
        table.to_csv(tmp_path / "readings.csv", index=False)
        data = {"input": tmp_path / "readings.csv", "forecast": 1}
        fault = [{"kind": "loss", "rate": 0.2, "nodes": [7]}]
        digests.add(inline.run(graph=tmp_path / "edges.csv", data=data, fault=fault).digest)
    assert len(digests) == 1


def test_hidden_stations_are_reconstructed_without_their_later_readings(inline, weather):
    offsets = weather + np.arange(8) ** 2
    changed = offsets.copy()
    changed[300:, 2] += 5
    one, other = (
        inline.run(graph=RING, data={"input": r, "hidden": [2, 5]}) for r in (offsets, changed)
    )
    predicted = one.arrays["auto/predictions"]
    assert np.array_equal(predicted, other.arrays["auto/predictions"], equal_nan=True)
    assert np.isnan(np.delete(predicted, [2, 5], axis=1)).all()
    centred = offsets[300:] - offsets[:300].mean(axis=0)
    between = (centred[:, [1, 4]] + centred[:, [3, 6]]) / 2
    assert one.algorithms.baseline_mse.iloc[0] == pytest.approx(
        ((between - centred[:, [2, 5]]) ** 2).mean()
    )
    # The stations wander apart, so whatever else fits the training rows is chance.
    assert ratio(one) < 1.1


def test_a_learnt_graph_sees_only_the_first_part(inline, weather):
    changed = weather.copy()
    changed[240:] = changed[240:, ::-1]
    graph = {"learn": 0.4, "degree": 2}
    one, other = (
        prepare(Scenario(graph=graph, data={"input": r, "forecast": 1})) for r in (weather, changed)
    )
    assert (one.graph.weights != other.graph.weights).nnz == 0
    assert ratio(inline.run(one.scenario)) < 0.8
    with pytest.raises(InputError, match="reaches into the part that is scored"):
        prepare(one.scenario.set({"graph.learn": 0.6}))


@pytest.mark.parametrize(
    ("tables", "complaint"),
    [
        ({"iterations": 601}, "has 600 rows"),
        ({"algorithm": [{"trust": "oracle"}]}, "no true clusters"),
        ({"fault": [{"kind": "jump", "by": [1, 0, 0]}]}, "no true filters"),
    ],
)
def test_what_a_recording_cannot_do(inline, weather, tables, complaint):
    with pytest.raises(InputError, match=complaint):
        forecast(inline, weather, **tables)


def test_a_scenario_stored_by_the_first_release_keeps_its_meaning(inline):
    folder = Path(__file__).parents[1] / "analysis/stored/format-1/recorded"
    stored, again = graphlms.load(folder), inline.run(folder / "scenario.toml")
    assert again.estimates("auto") == pytest.approx(stored.estimates("auto"))
    for key in ("mse", "baseline_mse", "payload_bytes"):
        assert again.algorithms[key]["auto"] == pytest.approx(stored.algorithms[key]["auto"])


def test_the_terminal_and_the_report_show_the_error_alone(inline, weather, tmp_path, capsys):
    result = forecast(inline, weather[:40], out=tmp_path / "out")
    print_result(result)
    alone = result.algorithms.alone_mse["auto"]
    assert alone == pytest.approx(result.curves.alone_mse[20:].mean())
    assert f"{alone:.4g}" in capsys.readouterr().out
    assert f">{alone:.4g}<" in (result.folder / "report.html").read_text()
