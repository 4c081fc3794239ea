"""What a stopped run leaves on the disk, and going on from it."""

import os
from pathlib import Path

import pytest

from graphlms import Emulator, InputError
from graphlms.analysis.report import reports
from graphlms.network.runtime.checkpoint import Checkpoint
from graphlms.network.runtime.progress import Progress

TINY = {
    "iterations": 200,
    "runs": 1,
    "graph": {"kind": "path", "nodes": 2},
    "algorithm": [{"trust": "everyone"}],
    "trace": {"nodes": [0], "stop": 3},
    "runtime": {"checkpoint_seconds": 1e-9},
}


class Watcher(Progress):
    """Interrupts once that much of a task is done."""

    def __init__(self, task=None, done=0):
        self.task, self.done, self.tasks, self.notes = task, done, set(), []

    def update(self, task, done, total):
        self.tasks.add(task)
        if task == self.task and done >= self.done:
            raise KeyboardInterrupt

    def note(self, line):
        self.notes.append(line)

    def run(self, out, **arguments):
        with Emulator(inline=True, progress=self) as emulator:
            return emulator.run(TINY, out=out, **arguments)


def interrupted(out, task="Iterating", done=100, **arguments):
    watcher = Watcher(task, done)
    with pytest.raises(KeyboardInterrupt):
        watcher.run(out, **arguments)
    assert "--resume" in watcher.notes[-1]


@pytest.fixture(autouse=True)
def out(tmp_path, monkeypatch):
    """A folder that is not there yet. Reports are empty files."""

    def write_report(result, folder):
        (folder / "report.html").touch()

    monkeypatch.setattr(reports, "write_report", write_report)
    monkeypatch.chdir(tmp_path)
    return Path("out")


def test_a_damaged_checkpoint_is_named_or_harmless(out, inline):
    interrupted(out)
    path = Path("out.partial/checkpoint.npz")
    whole, intact = path.read_bytes(), Checkpoint.read(path)
    for at in range(0, len(whole), len(whole) // 40):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1 :])
        try:
            read = Checkpoint.read(path)
        except InputError:
            continue
        assert repr(read) == repr(intact)
    for damaged in (b"", whole[:-100]):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match=r"checkpoint\.npz: is damaged; delete it"):
            Watcher().run(out, resume=True)
    path.unlink()
    assert Watcher().run(out, resume=True).digest == inline.run(TINY).digest


def test_a_damaged_cell_of_a_sweep_is_named(out):
    sweep = {"graph.nodes": [2, 3]}
    interrupted(out, "Sweeping", 1, sweep=sweep)
    Path("out.partial/cell-0.json").write_text('{"val')
    with pytest.raises(InputError, match=r"cell-0\.json: is damaged"):
        Watcher().run(out, resume=True, sweep=sweep)


def test_an_interrupted_report_publishes_nothing_and_costs_no_second_run(out, inline, monkeypatch):
    def interrupt(result, folder):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(reports, "write_report", interrupt)
        interrupted(out, task=None)
    assert not out.exists()
    watcher = Watcher()
    assert watcher.run(out, resume=True).digest == inline.run(TINY).digest
    assert watcher.tasks == {"Writing the report"}
    assert (os.listdir(), (out / "report.html").exists()) == (["out"], True)


def test_a_failed_report_keeps_the_numbers_and_resuming_draws_it(out, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(reports, "write_report", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            Watcher().run(out)
    assert (os.listdir(), (out / "summary.json").exists()) == (["out"], True)
    Watcher().run(out, resume=True)
    assert (out / "report.html").exists()


@pytest.mark.parametrize("where", ["out", True])
def test_resuming_nothing_says_so(where):
    watcher = Watcher()
    folder = watcher.run(where, resume=True).folder
    assert f"Nothing to resume for {folder}: starting anew." in watcher.notes


def test_results_are_on_the_disk_before_the_checkpoint_goes(out, monkeypatch):
    synced = set()

    def fsync(descriptor):
        if Path("out.partial/checkpoint.npz").exists():
            synced.add(os.fstat(descriptor).st_ino)

    monkeypatch.setattr(os, "fsync", fsync)
    Watcher().run(out)
    assert {path.stat().st_ino for path in (out.parent, out, *out.iterdir())} <= synced


@pytest.mark.parametrize("is_named", [True, False])
def test_a_folder_that_is_there_holds_its_own_checkpoint(is_named):
    """It may be a mount point, and then all that is beside it is on another volume."""
    volume = Path("results/scenario")
    (volume / "lost+found").mkdir(parents=True)
    interrupted(volume if is_named else True)
    assert os.listdir("results") == ["scenario"]
    watcher = Watcher()
    assert watcher.run(volume if is_named else True, resume=True).folder == volume
    assert not [note for note in watcher.notes if "anew" in note]
    assert not list(volume.glob("*.partial"))
