"""Regressors survive lost and late signals."""

import numpy as np
import pytest
from scenario_generator import random_scenario

from graphlms import InputError, Scenario
from graphlms.scenarios.setup import prepare

FILTER = [0.5, 0.4, 0.9, 0.7]
LOSS = {"kind": "loss", "rate": 0.3}


def resolved(scenario, *faults, **keys):
    return prepare(Scenario(scenario, fault=list(faults), algorithm=[keys])).settings.algorithm[0]


@pytest.fixture
def alone(inline, small):
    """Estimates of nodes that share none, so that only the signals meet the faults."""

    def run(*faults, keys=None, **tables):
        algorithm = [{"trust": "nobody"} | (keys or {})]
        result = inline.run(small, algorithm=algorithm, fault=list(faults), **tables)
        return result.estimates("nobody")

    return run


@pytest.mark.parametrize(
    ("graph", "data"),
    [
        ({}, {}),
        ({}, {"input_coupling": 1.0}),
        ({}, {"filters": [FILTER]}),
        ({"shift": "laplacian"}, {}),
    ],
    ids=str,
)
def test_scaling_takes_the_bias_out_of_the_coefficients(inline, small, graph, data):
    data = {"filters": [FILTER[:3]], "noise_variance": 0.001} | data
    keys = {"trust": "everyone", "adapt": "rls", "step": 0.004, "regularization": 0}
    result = inline.run(
        small,
        iterations=400,
        runs=12,
        graph=small["graph"] | graph,
        data=data,
        algorithm=[keys | {"name": way, "missing_signal": way} for way in ("scale", "zero")],
        fault=[LOSS],
    )
    scaled, unscaled = (
        np.abs(result.estimates(way).mean(axis=(0, 1)) - data["filters"][0]).max()
        for way in ("scale", "zero")
    )
    assert scaled < unscaled / 2


@pytest.mark.parametrize("shift", ["adjacency", "laplacian"])
@pytest.mark.parametrize(
    ("order", "signals"),
    [(4, {}), (3, {"format": "float16"}), (2, {"bits": 6}), (2, {"bits": 4, "differential": True})],
    ids=str,
)
def test_a_buffer_gives_the_fault_free_bits_later(alone, small, shift, order, signals):
    tables = {"graph": small["graph"] | {"shift": shift}, "data": {"filters": [FILTER[:order]]}}
    keys, lag = {"signals": signals}, 3 * (order - 1)
    late = alone({"kind": "delay", "rounds": [0, 3]}, keys=keys, iterations=50 + lag, **tables)
    assert (late == alone(keys=keys, iterations=50, **tables)).all()


def test_what_misses_the_buffer_is_lost(alone):
    keys = {"signal_buffer": 2}
    too_late = alone({"kind": "delay", "rounds": 3, "nodes": [4]}, keys=keys)
    assert (too_late == alone({"kind": "partition", "nodes": [4]}, keys=keys)).all()
    assert (too_late != alone(keys=keys)).any()


@pytest.mark.parametrize("buffer", [0, 1])
def test_copies_bridge_a_gap_shorter_than_their_number(alone, buffer):
    def after_gap(rounds):
        faults = [{"kind": "loss", "rate": 1.0, "start": 20, "stop": 20 + rounds}]
        faults += [{"kind": "delay", "rounds": [0, 1]}] * buffer
        return alone(*faults, keys={"signal_copies": 3}, iterations=40 + 2 * (2 + buffer))

    assert (after_gap(2) == alone(iterations=40)).all()
    assert (after_gap(3) != alone(iterations=40)).any()


def test_copies_are_billed_and_scaling_is_free(inline, small):
    ways = [{"missing_signal": "zero"}, {}, {"signal_copies": 3}]
    algorithm = [way | {"name": str(at), "trust": "nobody"} for at, way in enumerate(ways)]
    table = inline.run(small, iterations=20, algorithm=algorithm, fault=[LOSS]).algorithms
    assert (table.payload_bytes / table.payload_bytes["0"]).tolist() == [1, 1, 3]


def test_a_sleeper_pairs_no_output_with_another_samples_regressor(alone):
    """Without noise, the first coefficient would show it. Sleep only thins the other entries."""
    estimates = alone(
        {"kind": "sleep", "rate": 0.3},
        keys={"signal_buffer": 2, "step": 0.05},
        data={"filters": [[1.0, 0, 0]], "noise_variance": 0},
        iterations=500,
    )
    assert estimates[..., 0] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("delays", "keys", "buffer"),
    [
        ([], {}, 0),
        ([{"rounds": [0, 3]}, {"rounds": 2, "start": 50}], {}, 5),
        ([{"rounds": 3, "ports": ["estimates"]}], {}, 0),
        ([{"rounds": 90, "rate": 0.01}], {}, 10),
        ([{"rounds": [0, 90]}], {}, 90),
        ([{"rounds": 3}], {"missing_signal": "zero"}, 0),
        ([{"rounds": 3}], {"missing_signal": "hold"}, 0),
        ([{"rounds": 3}], {"combine": "centralized"}, 0),
        ([{"rounds": 3}], {"signal_buffer": 1}, 1),
    ],
    ids=str,
)
def test_the_default_buffer(small, delays, keys, buffer):
    faults = [delay | {"kind": "delay"} for delay in delays]
    assert resolved(small, *faults, **keys).signal_buffer == buffer


def test_the_twin_run_buffers_too(inline, small):
    delay = {"kind": "delay", "rounds": 2, "ports": ["signals"], "start": 50}
    assert inline.run(small, fault=[delay], report={}).faults.peak_db[0] == 0


def test_the_theory_does_not_pass_over_a_buffer(inline, small):
    result = inline.run(small, iterations=20, algorithm=[{"trust": "oracle", "signal_copies": 2}])
    assert "wait" in result.summary["algorithms"]["oracle"]["theory_note"]


def test_waits_that_make_no_sense_are_refused(small):
    with pytest.raises(InputError, match="nothing is learnt"):
        resolved(small, signal_buffer=49)
    with pytest.raises(InputError, match="signal_copies"):
        resolved(small, signal_copies=2, missing_signal="hold")
    readings = np.random.default_rng(0).normal(size=(100, 9))
    recording = small | {"data": {"input": readings, "forecast": 1}}
    assert resolved(recording, {"kind": "delay"}).signal_buffer == 0
    with pytest.raises(InputError, match="signal_buffer: a recording is predicted on time"):
        resolved(recording, signal_buffer=1)


@pytest.mark.parametrize("seed", range(5))
def test_placement_changes_no_bit(inline, packed, seed):
    scenario = random_scenario(seed)
    scenario["graph"] = {"kind": "barabasi-albert", "nodes": 14, "shift": "laplacian"}
    scenario["data"] = {"filters": 2, "order": 3 + seed % 2}
    scenario["fault"] = [LOSS, {"kind": "delay", "rounds": [0, 2]}, {"kind": "sleep", "rate": 0.1}]
    scenario["runs"] = 1 + seed % 2
    for algorithm in scenario["algorithm"]:
        algorithm |= {"missing_signal": "scale", "signal_copies": 1 + seed % 3}
    assert packed.run(scenario).digest == inline.run(scenario).digest
