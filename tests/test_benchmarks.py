"""The comparison with other designs is fair, and its table can be checked by hand."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


@pytest.fixture
def processes(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    return runpy.run_path(BENCHMARKS / "processes.py")


def test_a_ratio_follows_from_the_printed_speeds(processes, capsys):
    processes["print_speeds"]({"graphlms": [160.4, 200, 100], "peer": [70, 90, 87.04]}, {})
    ours, peer = (line.split() for line in capsys.readouterr().out.splitlines()[1:])
    assert (ours[1], peer[1], peer[2]) == ("160", "87", "1.84x")


def test_a_design_is_shown_on_its_best_transport(processes):
    rates = {"a over ipc": [3], "a over tcp": [2], "b over ipc": [1], "b over tcp": [2], "c": [1]}
    assert list(processes["best_transports"](rates)) == ["a over ipc", "b over tcp", "c"]


def test_a_contender_waits_until_the_processes_of_the_last_have_ended():
    """In a process of its own, since this one may hold the actors of other tests."""
    script = """
import subprocess, threading, processes
child = subprocess.Popen(["sleep", "0.3"])
threading.Thread(target=child.wait).start()
assert processes.take_turns({"next": lambda: child.wait(0) + 1}, 1) == {"next": [1]}
"""
    subprocess.run([sys.executable, "-c", script], cwd=BENCHMARKS, check=True, timeout=60)
