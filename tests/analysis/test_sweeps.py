"""Sweeps run their product on warm actors."""

import gc
import tracemalloc

import pytest

import graphlms
from graphlms.network.runtime.progress import Progress

SWEEP = {"fault.0.rate": [0.0, 0.3], "algorithm.0.step": [0.02, 0.05, 5.0]}


@pytest.fixture
def swept(small):
    return graphlms.Scenario(small, fault=[{"kind": "loss", "rate": 0.1}], sweep=SWEEP)


def test_each_cell_is_the_run_it_stands_for(inline, per_node, swept):
    result = per_node.run(swept)
    table = result.sweep
    assert table["fault.0.rate"].tolist() == [0, 0, 0, 0.3, 0.3, 0.3]
    assert table.status.tolist() == ["done", "done", "diverged"] * 2
    assert table.msd_db.isna().tolist() == [False, False, True] * 2
    assert result.summary["runtime"]["processes"] == 9
    alone = inline.run(swept, set={"sweep": None, "fault.0.rate": 0.3, "algorithm.0.step": 0.05})
    assert table.digest[4] == alone.algorithms.digest.iloc[0]
    assert table.msd_db[4] == alone.algorithms.msd_db.iloc[0]


@pytest.mark.parametrize("trust", ["auto", "mine.py:Mine"])
def test_a_cell_frees_its_memory_without_the_garbage_collector(small, trust, tmp_path, monkeypatch):
    class Watcher(Progress):
        def update(self, task, done, total):
            if task == "Sweeping":
                held.append(tracemalloc.get_traced_memory()[0])

    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(
        "from graphlms.agents.mixing.trust import Distance\nclass Mine(Distance): pass"
    )
    held = []
    faults = [
        {"kind": "loss", "rate": 0.1},
        {"kind": "delay", "rounds": [0, 2]},
        {"kind": "sleep", "rate": 0.1},
        {"kind": "corrupt"},
    ]
    rules = [{"trust": trust, "estimates": {"bits": 4, "differential": True}}]
    tables = {"iterations": 8, "runs": 1000, "algorithm": rules, "links": {"retries": 1}}
    gc.disable()
    tracemalloc.start()
    try:
        with graphlms.Emulator(inline=True, progress=Watcher()) as emulator:
            emulator.run(small, fault=faults, sweep={"seed": [1, 2, 3, 4]}, **tables)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        gc.enable()
    assert held[-1] - held[1] < 0.02 * peak


def test_a_bad_last_cell_is_found_before_the_first_runs(inline, swept):
    with pytest.raises(graphlms.InputError, match=r"sweep cell .*runs = 0: runs: should be"):
        inline.run(swept, sweep={"runs": [1, 0]})


def test_resume_skips_finished_cells(tmp_path, inline, swept, without_report):
    class Watcher(Progress):
        def __init__(self, stop_at):
            self.stop_at, self.started = stop_at, 0

        def update(self, task, done, total):
            self.started += (task, done) == ("Iterating", 0)
            if (task, done) == ("Sweeping", self.stop_at):
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        graphlms.Emulator(inline=True, progress=Watcher(4)).run(swept, out=tmp_path / "out")
    watcher = Watcher(None)
    graphlms.Emulator(inline=True, progress=watcher).run(swept, out=tmp_path / "out", resume=True)
    assert watcher.started == 2
    stored = graphlms.load(tmp_path / "out")
    assert stored.digest == inline.run(tmp_path / "out" / "scenario.toml").digest
    assert len(stored.sweep) == 6
