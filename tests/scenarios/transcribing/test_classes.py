"""Classes in place of `file.py:Class`, from modules, functions and a notebook's cells."""

import gzip
import importlib
import linecache
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
from scipy.special import expit

import graphlms
from graphlms import InputError, RunError, Scenario
from graphlms.agents import Codec, Field, Program, Trust
from graphlms.agents.memory import Array
from graphlms.agents.mixing.trust import Distance
from graphlms.network.faults import Dropping
from graphlms.network.problems import Cost

GOAL = np.array([0.1, -1 / 3])
TINY = {"iterations": 20, "graph": {"nodes": 5}, "report": {"fault_impact": False}}


@cache
def half() -> float:
    return float(expit(0))


class Pull(Cost):
    def gradient(self, at: Array, sample):
        return at - GOAL[:, None]


class Descends(Program):
    def setup(self):
        self.x = self.port(self.node.order)

    def iterate(self, now):
        # This comment is kept.
        moved = self.estimate - half() * now.gradient(self.estimate)
        self.estimate = self.mix((yield self.x.send(moved)))


class Doubles(Codec):
    def setup(self):
        self.fields = (Field(self.entries, "float64"),)

    def encode(self, values, turn, sending):
        return 2 * values

    def decode(self, codes, turn, heard):
        return codes / 2


@dataclass(kw_only=True)
class Listed(Dropping):
    file: Path

    def fires(self, span):
        return np.isin(span, [*map(int, self.read(self.file).split())])[:, None, None]


def within(limit):
    class Near(Trust):
        def test(self, now):
            return np.abs(now.theirs - now.own).max(axis=1) < limit

    return Near


@pytest.fixture
def every_kind(tmp_path):
    (tmp_path / "rounds.txt.gz").write_bytes(gzip.compress(b"3 4 5"))
    return TINY | {
        "iterations": 60,
        "data": {"problem": Pull, "order": 2},
        "algorithm": [{"program": Descends, "trust": within(9), "estimates": {"format": Doubles}}],
        "fault": [{"kind": Listed, "file": tmp_path / "rounds.txt.gz"}],
    }


def test_every_kind_runs_and_runs_again_from_the_folder_alone(inline, every_kind, tmp_path):
    result = inline.run(every_kind)
    np.testing.assert_allclose(result.estimates("Descends")[0], [GOAL] * 5, rtol=1e-12)
    assert result.summary["faults"][0]["fired"] == 3 * result.summary["links"]
    assert b"# This comment is kept." in result.inputs["plugin-Descends.py"]
    assert b"from graphlms.agents import Program" in result.inputs["plugin-Descends.py"]
    result.save(tmp_path / "out", report=False)
    (tmp_path / "rounds.txt.gz").unlink()
    moved = (tmp_path / "out").rename(tmp_path / "moved")
    again = inline.run(moved / "scenario.toml")
    assert again.digest == result.digest
    assert again.inputs == result.inputs == graphlms.load(moved).inputs


def test_classes_reach_the_actors(everywhere, every_kind):
    assert everywhere(every_kind).summary["faults"][0]["kind"] == "Listed"


def test_files_of_one_name_are_stored_apart_and_as_they_ran(inline, tmp_path):
    files = [tmp_path / folder / "mine.py" for folder in "ab"]
    for file, base in zip(files, ("Everyone", "Nobody"), strict=True):
        file.parent.mkdir()
        file.write_text(f"from graphlms.agents.mixing.trust import *\nclass Mine({base}): pass")
    first = inline.run(TINY, sweep={"algorithm.0.trust": [f"{file}:Mine" for file in files]})
    first.save(tmp_path / "out", report=False)
    for file in files:
        file.unlink()
    assert b"Nobody" in first.inputs["plugin-mine-2.py"]
    assert inline.run(tmp_path / "out" / "scenario.toml").digest == first.digest


def test_a_sweep_tells_classes_of_one_name_apart(inline, tmp_path):
    first = inline.run(TINY, sweep={"algorithm.0.trust": [within(0), within(np.inf), Distance]})
    assert first.sweep.digest.nunique() == 3
    first.save(tmp_path / "out", report=False)
    assert inline.run(tmp_path / "out" / "scenario.toml").digest == first.digest


def test_a_built_in_class_is_its_name():
    assert Scenario(algorithm=[{"trust": Distance}]).settings.algorithm[0].trust == "distance"


@pytest.fixture
def notebook(monkeypatch):
    """Runs cells as IPython does, and gives their namespace."""
    main = ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", main)

    def run(*cells):
        for cell in cells:
            name = f"<cell {len(linecache.cache)}>"
            monkeypatch.setitem(linecache.cache, name, (0, None, cell.splitlines(True), name))
            exec(compile(cell, name, "exec"), vars(main))
        return main

    run("import numpy as np\nfrom graphlms.agents import Trust")
    return run


def rebuilt(kind):
    scenario = Scenario(algorithm=[{"trust": kind}])
    return scenario.plugins.find(scenario.settings.algorithm[0].trust, {})


def test_a_class_takes_along_what_it_needs_from_other_cells(notebook):
    cells = notebook(
        "import scipy.linalg\nfrom math import tau as turn\nfrom os import path",
        "scale = 1\nTABLE = {'a': (np.float32(0.1), float('inf')), 'b': np.arange(2000.0)}",
        "twice = lambda x: 2 * x\ndef size(x, by=3):\n    return by * twice(scipy.linalg.norm(x))",
        "class Base(Trust):\n    def facts(self):\n        return Mine.level, size([scale]), TABLE",
        "class Mine(Base):\n    level = 0",
        "class Mine(Base):\n    level = [turn, path.sep]",
        "scale = 5\nunused = open",
    )
    level, size, table = rebuilt(cells.Mine).facts(None)
    assert (level, size) == ([2 * np.pi, "/"], 30)
    assert table["a"] == (np.float32(0.1), np.inf)
    assert table["b"].tolist() == list(range(2000))


def test_a_scenario_keeps_the_class_as_it_was(notebook):
    cells = notebook("limit = 1\nclass Mine(Trust):\n    def test(self, now): return limit")
    scenario = Scenario(algorithm=[{"trust": cells.Mine}])
    notebook("limit = 2")
    (source,) = Scenario(scenario).set({"seed": 2}).plugins.sources.values()
    assert "limit = 1" in source


def test_an_exception_shows_the_users_line(inline, notebook):
    cells = notebook("class Mine(Trust):\n    def test(self, now):\n        return now.thiers")
    with pytest.raises(RunError, match=r"return now\.thiers"):
        inline.run(TINY, algorithm=[{"trust": cells.Mine}])


USES_X = "class Mine(Trust):\n    def test(self, now): return x"


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["x = np.random.default_rng()", USES_X], "it uses x, which holds a Generator"),
        (["x = np.zeros(2**23 + 1)", USES_X], "over the limit of 64 MiB"),
        (["x = 1", USES_X, "Mine.level = 2"], "Mine.level is not what its source gives"),
        ([USES_X, "def test(self, now): pass\nMine.test = test"], "Mine.test is not what"),
        (["x = 1\nclass Mine(Trust):\n    def setup(self, a=x): pass", "x = 2"], "Mine.setup is"),
        (
            ["def f(x):\n  class Mine(Trust):\n    a = x\n  return Mine\nMine = f(1)"],
            "'x', which is gone",
        ),
        ([USES_X, "class Mine(Mine):\n    def setup(self): pass"], "both called 'Mine'"),
        (["class Mine(Trust):\n    def setup(self): import my_tools"], "imports my_tools"),
        (["Mine = type('Mine', (Trust,), {})"], "Python has no source for Mine"),
        (["from graphlms.agents import Codec\nclass Mine(Codec): pass"], "Mine is no Trust"),
        (["Mine = Trust"], "no subclass of your own"),
    ],
)
def test_what_cannot_be_reproduced_is_refused(notebook, cells, cause):
    with pytest.raises(InputError, match=f"algorithm.0.trust: .*{cause}"):
        rebuilt(notebook(*cells).Mine)


def test_an_instance_is_refused():
    with pytest.raises(InputError, match=r'fault.0: .* pass \{"kind": Listed'):
        Scenario(fault=[Listed(kind="", file=Path())])


def test_own_modules_are_taken_along_until_their_files_change(tmp_path, monkeypatch):
    (tmp_path / "my_sizes.py").write_text("BY = 3\ndef scaled(x):\n    return BY * x\n")
    text = (
        "from __future__ import annotations\nimport my_sizes as sizes\nimport graphlms.agents\n"
        "class Mine(graphlms.agents.Trust):\n"
        "    def size(self) -> Unknown:\n        return sizes.scaled(2) + sizes.BY\n"
    )
    (tmp_path / "my_rules.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    mine = importlib.import_module("my_rules").Mine
    copy = rebuilt(mine)
    assert copy.size(None) == 9
    assert "my_sizes" not in sys.modules[copy.__module__].__plugin__[1]
    (tmp_path / "my_rules.py").write_text(text.replace("+", "//"))
    with pytest.raises(InputError, match=r"my_rules\.py has changed since Mine was imported"):
        rebuilt(mine)
    del sys.modules["my_rules"], sys.modules["my_sizes"]


def test_the_example_of_the_manual(notebook, capsys):
    page = (Path(__file__).parents[3] / "docs" / "usage.md").read_text()
    example = page.split("### Classes in place of files")[1].split("```")[1]
    notebook(example.removeprefix("python"))
    assert "LIMIT = 0.1" in capsys.readouterr().out
