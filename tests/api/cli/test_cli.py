"""The command line, as a user meets it."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from processes import COMMAND, summary, write

from graphlms import Scenario
from graphlms.cli.main import main
from graphlms.scenarios.bundled import bundled


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    """`main` in this process, with all that it sets up put back afterwards."""
    monkeypatch.chdir(tmp_path)

    def call(*words):
        with monkeypatch.context() as patch:
            patch.setattr(signal, "signal", lambda *_: None)
            for name in ("stdout", "stderr", "unraisablehook"):
                patch.setattr(sys, name, getattr(sys, name))
            patch.setattr(sys, "argv", ["graphlms", *map(str, words)])
            with pytest.raises(SystemExit) as ending:
                main()
        return subprocess.CompletedProcess(words, ending.value.code, *capfd.readouterr())

    return call


@pytest.mark.ray
def test_two_first_runs_at_once_in_an_awkward_place(tmp_path, inline):
    """A very long TMPDIR, and modules of the user's own that are named like our folders."""
    for name in ("agents", "network", "scenarios"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    temp = tmp_path / ("long" * 40)
    temp.mkdir()
    environment = {k: v for k, v in os.environ.items() if "RAY" not in k} | {"TMPDIR": str(temp)}
    words = [*COMMAND, "run", "quickstart", "--set", "graph.nodes=2", "--set", "iterations=50"]
    runs = [
        subprocess.Popen(
            words,
            cwd=tmp_path,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        for _ in range(2)
    ]
    for run in runs:
        output, errors = run.communicate(timeout=180)
        assert (run.returncode, errors) == (0, "")
        assert "non-cooperative" in output
        assert "\x1b" not in output
    assert sorted(os.listdir(tmp_path / "results")) == ["quickstart", "quickstart-2"]
    assert not os.listdir(temp)

    folder = tmp_path / "results" / "quickstart"
    facts = summary(folder)
    assert (facts["format"], facts["nodes"], facts["runtime"]["actors"]) == (1, 2, 2)
    assert facts["digest"] == inline.run(folder / "scenario.toml").digest
    with np.load(folder / "arrays.npz") as arrays:
        assert arrays["labels"].tolist() == ["0", "1"]
        assert arrays["oracle/estimates"].shape == (20, 2, 3)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["run", "papr"], "did you mean 'paper'"),
        (
            ["run", "paper", "--set", "graph.node=3"],
            "graph.node: unknown key; did you mean 'nodes'",
        ),
        (["check", "paper", "--set", "graph.nodes=1000000000"], "over the limit"),
        (["run", "paper", "--set", "runs=100000", "--set", "graph.nodes=5000"], "GB of memory"),
        (["run", "paper", "--inline", "--actors", "2"], "no actors"),
        (["run", "paper", "--out", "taken"], "is there already"),
        (["run"], "give a SCENARIO"),
        (["run", "--extend", "taken"], "holds no finished run"),
        (["report", "taken"], "not a results folder"),
    ],
)
def test_bad_input_is_one_clear_line(tmp_path, command, words, complaint):
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken" / "notes.txt").write_text("mine")
    done = command(*words)
    assert done.returncode == 2
    assert complaint in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert [path.name for path in tmp_path.rglob("*")] == ["taken", "notes.txt"]


def test_divergence_is_named_with_a_stable_step(tmp_path, command, small):
    scenario = write(
        tmp_path, small | {"algorithm": [{"name": "rash", "trust": "nobody", "step": 2.0}]}
    )
    done = command("run", scenario, "--inline", "--out", "out")
    assert done.returncode == 1
    assert "algorithm 'rash' diverged at node '" in done.stderr
    assert "in iteration" in done.stderr
    assert "steps below 0." in done.stderr
    assert set(os.listdir(tmp_path)) <= {"scenario.toml", "out.partial"}  # a slow run's watch.html
    assert not list(tmp_path.rglob("*.npz"))


@pytest.mark.parametrize(
    "code",
    [
        "sys.exit()",
        "class Odd(Dropping):\n    def check(self): sys.exit()",
        "class Odd(Dropping):\n    def setup(self): sys.exit()",
    ],
    ids=["loading", "checking", "setting up"],
)
def test_a_plug_in_that_exits_is_an_error(tmp_path, command, small, code):
    fires = "\n    def fires(self, span): return self.dice().chance(span, 0.5)" * ("Odd" in code)
    imports = "import sys\nfrom graphlms.network.faults import Dropping\n"
    (tmp_path / "odd.py").write_text(imports + code + fires)
    done = command("run", write(tmp_path, small | {"fault": [{"kind": "odd.py:Odd"}]}), "--inline")
    assert done.returncode == 2
    assert 'odd.py", line' in done.stderr
    assert "SystemExit" in done.stderr


@pytest.mark.ray
def test_the_run_outlives_the_reader_of_its_output(tmp_path, small):
    reader, writer = os.pipe()
    os.close(reader)
    words = [*COMMAND, "run", write(tmp_path, small), "--inline", "--out", tmp_path / "out"]
    assert subprocess.run(words, stdout=writer, stderr=writer).returncode == 0
    os.close(writer)
    assert (tmp_path / "out" / "report.html").exists()


@pytest.mark.ray
@pytest.mark.parametrize("victim", ["Finalized()", "converted()"])
def test_a_signal_that_is_dropped_or_disguised_still_ends_with_one_line(victim):
    code = f"""
import signal, time
from graphlms.cli.exit_status import clean_ending

class Finalized:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)

def converted():
    try:
        signal.raise_signal(signal.SIGTERM)
    finally:
        raise ImportError

with clean_ending():
    {victim}
    time.sleep(20)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "error: interrupted by SIGTERM\n")


def test_a_run_without_a_report_is_extended(tmp_path, command, small, inline):
    first = command("run", write(tmp_path, small, "mine.toml"), "--inline", "--no-report")
    assert first.stdout.endswith("Results: results/mine\n")
    assert not list(tmp_path.rglob("*.html"))
    words = ["--extend", "results/mine", "--set", "iterations=120", "--inline", "--no-report"]
    assert command("run", *words).returncode == 0
    assert (
        summary(tmp_path / "results/mine-2")["digest"] == inline.run(small, iterations=120).digest
    )


def test_list_init_and_check(tmp_path, command):
    listed = [line.split()[0] for line in command("list").stdout.splitlines()]
    assert listed == list(bundled())
    assert command("init", "paper").returncode == 0
    assert Scenario(tmp_path / "paper.toml").settings == Scenario("paper").settings
    assert command("init", "paper").returncode == 2
    checked = command("check", "paper.toml").stdout
    for fact in ("60 nodes, 380 links", "30,400,000", "0 to 0.", "Memory"):
        assert fact in checked


@pytest.mark.ray
@pytest.mark.parametrize("module", ["graphlms.cli.main", "graphlms.network.runtime.host"])
def test_actors_and_the_front_door_import_little(module):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"scipy", "pandas", "pydantic", "matplotlib", "ray"} & set(loaded.stdout.split())


def test_output_that_cannot_be_written_ends_with_one_line():
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "graphlms", "list"]
        ended = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, timeout=60)
    assert ended.returncode == 1
    (line,) = ended.stderr.splitlines()
    assert "No space left" in line
