"""Whole cells and twins on actors of their own."""

import psutil
import pytest
from studying import FAULTY, Onlooker, assert_same, split_by_algorithm

from graphlms import Emulator, RunError
from graphlms.agents.plugins import Plugins
from graphlms.network.runtime import dispatcher
from graphlms.network.runtime.progress import Progress
from graphlms.study import workload as loads
from graphlms.study.workload import Workload, whole_ones

SWEPT = FAULTY | {"iterations": 60, "sweep": {"algorithm.1.step": [0.02, 5.0], "seed": [1, 2]}}
LONG = FAULTY | {
    "iterations": 2500,
    "algorithm": FAULTY["algorithm"][:1],
    "trace": {},
    "runtime": {"checkpoint_seconds": 0.02},
    "sweep": {"seed": [1, 2, 3]},
}


@pytest.fixture(scope="module")
def pair(private_ray):
    with Emulator(actors=2) as emulator:
        yield emulator


@pytest.fixture(scope="module")
def undisturbed(inline):
    return inline.run(LONG)


@pytest.fixture
def meddle(monkeypatch):
    """Calls `action` with the process of a task, once, when that has a checkpoint."""
    monkeypatch.setattr(dispatcher, "GLANCE", 0.03)
    take = dispatcher.Dispatcher._take

    def arrange(action, is_due=lambda task: True):
        meddled = []

        def taken(self, host, news):
            task = self._posts[host].task
            take(self, host, news)
            if not meddled and news.saved and not news.is_done and is_due(task):
                meddled.append(psutil.Process(task.process[1]))
                action(meddled[0])

        monkeypatch.setattr(dispatcher.Dispatcher, "_take", taken)
        return meddled

    return arrange


def process_ids(result):
    cells = [cell for cell in result.summary["cells"] if "summary" in cell]
    return [cell["summary"]["runtime"]["process_ids"] for cell in cells]


def test_each_cell_runs_whole_on_one_actor_and_gives_what_it_gives_inline(inline, pair):
    result, expected = pair.run(SWEPT), inline.run(SWEPT)
    assert result.digest == expected.digest
    for name, table in expected.tables.items():
        assert result.tables[name].equals(table)
    assert result.sweep.status.tolist() == ["done"] * 4 + ["done", "diverged"] * 2
    first, second, *others = process_ids(result)
    assert len(first) == len(second) == 1
    assert first != second
    assert all(other in (first, second) for other in others)
    assert (result.summary["runtime"]["actors"], result.summary["runtime"]["processes"]) == (2, 2)


def test_a_cell_that_is_too_large_is_split_as_a_single_run_is(inline, pair, monkeypatch):
    scenario = SWEPT | {"sweep": {"runs": [1, 2, 50]}}
    workload_of, digest = loads.workload_of, inline.run(scenario).digest

    def heavy(setup, **keywords):
        load = workload_of(setup, **keywords)
        return load._replace(memory=1e15) if setup.settings.runs == 50 else load

    monkeypatch.setattr("graphlms.study.runner.workload_of", heavy)
    result = pair.run(scenario)
    assert [len(processes) for processes in process_ids(result)] == [1, 1, 2]
    assert result.digest == digest


def test_few_large_cells_are_split_and_small_ones_are_not():
    small, large = (Workload(10, 1e6, 1, 1, seconds) for seconds in (1e-4, 0.1))
    assert whole_ones({0: small, 1: large}, actors=2, memory=8e9) == {0, 1}
    assert whole_ones({0: small, 1: large}, actors=8, memory=8e9) == {0}
    assert whole_ones({0: small, 1: small._replace(memory=4e9)}, actors=2, memory=8e9) == {0}


def test_twins_run_side_by_side_for_every_job_and_can_be_extended(
    inline, pair, monkeypatch, tmp_path, meddle
):
    split_by_algorithm(monkeypatch)
    taken, take = set(), dispatcher.Dispatcher._take

    def noted(self, host, news):
        taken.add((self._posts[host].task.number, host))
        take(self, host, news)

    monkeypatch.setattr(dispatcher.Dispatcher, "_take", noted)
    assert_same(pair.run(FAULTY, out=tmp_path / "short", report=False), inline.run(FAULTY))
    assert ({twin for twin, _ in taken}, {host for _, host in taken}) == ({0, 1, 2, 3}, {0, 1})
    onlooker = Onlooker()
    longer = onlooker.run(extend=tmp_path / "short", iterations=210)
    assert onlooker.computed == 6 * (210 - 160)
    assert_same(pair.run(extend=tmp_path / "short", iterations=210), longer)
    for actor in pair._runner._pool._working.values():
        with open(f"/proc/{actor.process_id}/maps") as libraries:
            assert not {"scipy", "pandas"} & set(libraries.read().split("/"))


def test_a_problem_of_ones_own_travels_to_the_actors(inline, pair, tmp_path):
    (tmp_path / "own.py").write_text(
        "from graphlms.network.problems import Cost\nclass Bowl(Cost):\n"
        "    def gradient(self, at, sample):\n        return at - 1\n"
        "    def value(self, at):\n        return ((at - 1) ** 2).sum(axis=0) / 2\n"
    )
    Plugins({"earlier.py": ""}).module("earlier.py")  # which no actor will ever load
    data = {"problem": f"{tmp_path}/own.py:Bowl", "order": 2}
    scenario = {"graph": FAULTY["graph"], "data": data, "sweep": {"iterations": [5, 9]}}
    table = pair.run(scenario).sweep
    assert table.equals(inline.run(scenario).sweep)
    assert table.cost_gap.notna().all()


def test_a_failing_plug_in_is_named_with_its_cell(pair, tmp_path):
    (tmp_path / "odd.py").write_text(
        "from graphlms.agents import Trust\nclass Odd(Trust):\n"
        "    def test(self, now):\n        return 1 / 0\n"
    )
    algorithm = [{"trust": f"{tmp_path}/odd.py:Odd"}]
    with pytest.raises(RunError, match=r'(?s)^cell 0: nodes .*odd\.py", line 4.*ZeroDivision'):
        pair.run(SWEPT, algorithm=algorithm, sweep={"seed": [1]})


def test_a_killed_actor_loses_no_cell(pair, undisturbed, meddle):
    killed = meddle(psutil.Process.kill)
    result = pair.run(LONG)
    assert result.digest == undisturbed.digest
    (recovery,) = result.summary["runtime"]["recoveries"]
    assert f"pid {killed[0].pid}) died" in recovery["cause"]
    assert recovery["back_to"] > 0


def test_an_interrupted_cell_goes_on_from_its_checkpoint_anywhere(
    pair, undisturbed, meddle, tmp_path
):
    def interrupt(process):
        raise KeyboardInterrupt

    busy = meddle(interrupt, lambda task: task.number == 2)
    with pytest.raises(KeyboardInterrupt):
        pair.run(LONG, out=tmp_path / "out")
    assert not psutil.wait_procs(busy, timeout=15)[1]
    onlooker = Onlooker()
    assert onlooker.run(LONG, out=tmp_path / "out", resume=True).digest == undisturbed.digest
    assert onlooker.computed < 2 * 2500
    assert onlooker.computed % 2500


def test_a_hung_actor_is_named_and_killed(pair, meddle):
    stopped = meddle(psutil.Process.suspend)
    with pytest.raises(RunError, match=r"the actor of cell 0 \(.*\) hung"):
        pair.run(
            LONG, sweep={"iterations": [10**5]}, runtime={"deadline": 1, "checkpoint_seconds": 0.02}
        )
    assert not psutil.wait_procs(stopped, timeout=15)[1]


@pytest.mark.parametrize(("iterations", "is_slow"), [(60, False), (10**5, True)])
def test_a_slow_default_is_pointed_out_before_ray_starts(monkeypatch, iterations, is_slow):
    class Advised(Progress):
        def note(self, line):
            notes.append(line)

        def update(self, task, done, total):
            raise KeyboardInterrupt

    notes = []
    monkeypatch.setattr("graphlms.study.study.usable_cores", lambda: 2)
    with Emulator(progress=Advised()) as emulator, pytest.raises(KeyboardInterrupt):
        emulator.run(
            SWEPT, iterations=iterations, runs=1, trace={}, algorithm=[{}], sweep={"seed": [1, 2]}
        )
    assert notes[-1].endswith("sooner: actors=2") == is_slow
