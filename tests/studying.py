"""What the tests of stopping, extending and watching share."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from graphlms import Emulator
from graphlms.network.engine.marks import marks
from graphlms.network.runtime import checkpoint_policy as pace
from graphlms.network.runtime.job import Job
from graphlms.network.runtime.progress import Progress
from graphlms.study import watch

FAULTY = {
    "iterations": 200,
    "runs": 2,
    "graph": {"kind": "ring", "nodes": 4},
    "data": {"filters": [[0.5, 0.4, 0.9], [0.9, 0.3, 0.7]]},
    "algorithm": [
        {"trust": "auto", "step": 0.05, "estimates": {"bits": 4, "differential": True}},
        {"trust": "everyone", "step": 0.05},
    ],
    "fault": [
        {"kind": "delay", "rounds": [0, 3]},
        {"kind": "crash", "nodes": [1], "start": 50, "stop": 170},
    ],
    "trace": {"nodes": [0]},
}
CENTRALIZED = {"combine": "centralized", "step": 0.05}


class Onlooker(Progress):
    """Counts the iterations that are computed, and interrupts after so many."""

    def __init__(self, interrupt_after=None):
        self.interrupt_after, self.computed = interrupt_after, 0
        self.notes, self.outlooks = [], []

    def note(self, line):
        self.notes.append(line)

    def show(self, outlook):
        self.outlooks.append(outlook)

    def run(self, *scenario, **arguments):

        measured = watch._Cell.measured

        def counted(cell, stretch):
            measured(cell, stretch)
            self.computed += 0 if stretch.is_earlier else len(stretch.error)
            if self.interrupt_after and self.computed >= self.interrupt_after:
                raise KeyboardInterrupt

        with (
            pytest.MonkeyPatch.context() as patch,
            Emulator(inline=True, progress=self) as emulator,
        ):
            patch.setattr(watch._Cell, "measured", counted)
            return emulator.run(*scenario, **{"report": False} | arguments)

    def interrupted(self, *scenario, **arguments):
        """With a checkpoint after every span but a job's first."""
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(pace, "_SAVED_BYTES_PER_SECOND", float("inf"))
            with pytest.raises(KeyboardInterrupt):
                self.run(*scenario, runtime={"checkpoint_seconds": 1e-9}, **arguments)
        return self


def split_by_algorithm(monkeypatch, slots=1):
    """Each algorithm becomes a job, and the later ones have `slots` times the iterations."""

    def split(job):
        jobs = []
        for at, algorithm in enumerate(job.experiment.algorithms):
            whole, factor = job.experiment, slots if at else 1
            lengths = {key: factor * getattr(whole, key) for key in ("iterations", "score_from")}
            lengths["marks"] = marks(lengths["iterations"])
            lengths["trace"] = range(factor * whole.trace.stop)
            jobs.append(replace(job, experiment=replace(whole, algorithms=(algorithm,), **lengths)))
        return jobs

    monkeypatch.setattr(Job, "split", split)


def assert_same(result, expected):
    assert result.digest == expected.digest
    for key in ("iterations", "score_from", "algorithms", "faults"):
        assert result.summary[key] == expected.summary[key]
    assert list(result.tables) == list(expected.tables)
    assert list(result.arrays) == list(expected.arrays)
    for name, array in expected.arrays.items():
        if array.dtype.kind == "f":
            np.testing.assert_allclose(result.arrays[name], array, rtol=1e-6, err_msg=name)
    for name, table in expected.tables.items():
        pd.testing.assert_frame_equal(result.tables[name], table, rtol=1e-9, obj=name)
