"""Finding a recording's seasons, and keeping them when a scenario is stored."""

import numpy as np
import pandas as pd
import pytest

from graphlms import Scenario
from graphlms.problems.recording.seasons import find_seasons
from graphlms.scenarios.setup import prepare
from graphlms.scenarios.writing import scenario_files

ROWS = np.arange(400)[:, None]


def wandering(seed=0, memory=0.7, nodes=5, rows=400):
    readings = np.random.default_rng(seed).normal(size=(rows, nodes))
    for row in range(1, rows):
        readings[row] += memory * readings[row - 1]
    return readings


def wave(period):
    return 3 * np.sin(2 * np.pi * ROWS / period)


def times(step):
    return pd.date_range("2020-01-01", periods=400, freq=step).to_numpy()


@pytest.mark.parametrize("memory", [0, 0.7, 1])
@pytest.mark.parametrize("nodes", [1, 5])
def test_noise_seldom_has_a_season(memory, nodes):
    assert sum(bool(find_seasons(wandering(seed, memory, nodes), None)) for seed in range(20)) <= 2


@pytest.mark.parametrize(
    ("signal", "expected"),
    [
        (wave(24), [24]),
        (wave(17.4), [pytest.approx(17.4, abs=0.05)]),
        (wave(12) + 2 * wave(84), [12, 84]),
        (wave(30) + 0.2 * ROWS, [30]),
        (10 * (ROWS % 20 == 3), [20]),
        (0.2 * ROWS, []),
    ],
)
def test_periods_are_found_in_the_rows(signal, expected):
    assert list(find_seasons(wandering() + signal, None)) == expected


@pytest.mark.parametrize("rows", [800, 900, 1100])
@pytest.mark.parametrize("width", [3, 6, 12])
@pytest.mark.parametrize("evening", [0, 0.7])
def test_a_sharp_season_is_found_to_the_row_from_a_few_cycles(rows, width, evening):
    clock = np.arange(rows)[:, None] % 288
    rush = sum(h * np.exp(-(((clock - at) / width) ** 2)) for at, h in ((96, 1), (207, evening)))
    assert find_seasons(wandering(rows=rows) + 30 * rush, None) == (288,)


def test_gaps_spikes_and_flat_nodes_hide_no_season():
    readings = wandering() + wave(24)
    readings[np.random.default_rng(0).random(readings.shape) < 0.1] = np.nan
    readings[50, 0], readings[:, 1], readings[:, 2] = 1e9, 7, np.nan
    assert find_seasons(readings, None) == (24,)


def test_the_calendar_gives_the_day_and_the_exact_length_of_a_year():
    assert find_seasons(wandering()[:30], times("h")) == (24,)
    assert find_seasons(wandering() + wave(52), times("7D")) == (52.1775,)
    assert find_seasons(wandering() + wave(12), times("MS")) == (12,)
    assert find_seasons(wandering(), times("D")) == ()


def test_the_scored_rows_have_no_say():
    readings = wandering() + 3 * wave(10) * (ROWS >= 200)
    scenario = Scenario(graph={"kind": "ring", "nodes": 5}, data={"input": readings, "forecast": 1})
    assert prepare(scenario).settings.data.season is False
    assert 10 in prepare(scenario.set({"data.train": 0.9})).settings.data.season


@pytest.mark.parametrize("sweep", [{}, {"data.forecast": [1, 2]}])
def test_a_stored_scenario_has_the_season_that_the_times_gave(tmp_path, sweep):
    data = {"input": pd.DataFrame(wandering(), index=times("h")), "forecast": 1}
    scenario = Scenario(graph={"kind": "ring", "nodes": 5}, data=data, sweep=sweep)
    setup = prepare(scenario.set({"sweep": None}))
    for name, contents in scenario_files(setup, scenario if sweep else None).items():
        (tmp_path / name).write_bytes(contents)
    stored = Scenario(tmp_path / "scenario.toml").set({"sweep": None})
    assert prepare(stored).settings.data.season == (24,)
