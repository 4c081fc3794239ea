"""The estimate of memory covers what a run takes."""

import tracemalloc

import pytest
from memory_cases import cases

from graphlms.network.runtime import checkpoint_policy
from graphlms.scenarios import memory
from graphlms.scenarios.setup import prepare
from graphlms.scenarios.sizing import Sizing

SCALES = {
    "plain": 0.15,
    "random": 0.2,
    "delay": 0.05,
    "retries": 0.15,
    "timeouts": 0.05,
    "queues": 0.1,
    "a batch for each clock": 0.12,
    "csma": 0.1,
    "moving nodes": 0.2,
    "average": 0.2,
    "model": 0.05,
}


@pytest.mark.parametrize("name", SCALES)
def test_the_estimate_covers_the_peak(inline, monkeypatch, tmp_path, name):
    """It leaves out the report and the compiler, and so do the run and the tracing."""
    monkeypatch.setattr(memory, "REPORT_BYTES", 0)
    monkeypatch.setattr(memory, "NUMBA_BYTES", 0)
    monkeypatch.setattr(checkpoint_policy, "_SAVED_BYTES_PER_SECOND", float("inf"))
    scenario = cases(tmp_path, SCALES[name])[name]().set({"report.fault_impact": False})
    inline.run(scenario, iterations=2)  # its imports
    tracemalloc.start()
    try:
        inline.run(scenario, out=tmp_path / "out", report=False)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < Sizing(prepare(scenario).job).memory() < 3 * peak
