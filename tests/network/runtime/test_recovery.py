"""Real deaths: scheduled, unplanned, and the driver's own."""

import os
import signal
import time

import psutil
import pytest
from processes import Running, is_alive, summary, write
from timed_scenarios import everything_on

from graphlms import InputError, RunError, load
from graphlms.emulator import Emulator
from graphlms.network.runtime.host import Host
from graphlms.network.runtime.progress import Progress

pytestmark = pytest.mark.ray

LONG = {
    "iterations": 3000,
    "runs": 2,
    "graph": {"kind": "ring", "nodes": 4},
    "algorithm": [{"trust": "auto", "estimates": {"bits": 4, "differential": True}}],
    "fault": [{"kind": "loss", "rate": 0.1, "burst": 3}, {"kind": "delay", "rounds": [0, 2]}],
    "trace": {"nodes": [0], "stop": 1500},
    "report": {"fault_impact": False},
    "runtime": {"checkpoint_seconds": 0.03},
}
IMPATIENT = {"deadline": 1, "checkpoint_seconds": 0.03}


@pytest.fixture(autouse=True)
def _no_figures(monkeypatch):
    monkeypatch.setattr(
        "graphlms.analysis.report.reports.write_report",
        lambda _, folder: (folder / "report.html").touch(),
    )


@pytest.fixture(scope="module")
def undisturbed(inline):
    return inline.run(LONG)


class Meddler(Progress):
    """Calls `action` in mid-run, once for each of the iterations `moments`."""

    def __init__(self, action, *moments):
        self.action, self.moments = action, list(moments)

    def update(self, task, done, total):
        if task == "Iterating" and self.moments and done >= self.moments[0]:
            self.moments.pop(0)
            self.action()


def an_actor_of(emulator):
    return psutil.Process(emulator._runner._pool.process_of(1)[1])


def test_a_scheduled_crash_kills_a_process_and_a_restart_is_a_new_one(inline, per_node, small):
    fault = [{"kind": "crash", "nodes": [7], "start": 30, "stop": 60}]
    result = per_node.run(small, fault=fault)
    runtime = result.summary["runtime"]
    assert (runtime["actors"], runtime["processes"], runtime["recoveries"]) == (9, 10, [])
    assert result.digest == inline.run(small, fault=fault).digest
    processes = [int(name.partition("/")[2]) for name in runtime["process_ids"]]
    living = [
        p for p in processes if psutil.pid_exists(p) and psutil.Process(p).status() != "zombie"
    ]
    assert len(living) == 9


def test_a_crash_that_kills_no_process_stops_no_host(inline, small, monkeypatch):
    loads, load_host = [], Host.load
    monkeypatch.setattr(Host, "load", lambda *arguments: loads.append(load_host(*arguments)))
    faults = [{"kind": "crash", "nodes": [n], "start": 9 * n, "stop": 9 * n + 5} for n in range(9)]
    inline.run(small, fault=faults)
    assert len(loads) == 1


def test_all_nodes_may_crash(everywhere, small):
    fault = [{"kind": "crash", "nodes": 1.0, "start": 30, "stop": 60}]
    curve = everywhere(small, graph={"kind": "path", "nodes": 2}, fault=fault).curves.msd_db
    assert curve[29:60].nunique() == 1
    assert curve[60:].nunique() == 40


def test_killed_actors_are_replaced(private_ray, undisturbed):
    victims = []
    meddler = Meddler(
        lambda: (victims.append(an_actor_of(emulator)), victims[-1].kill()), 300, 1200
    )
    with Emulator(actors=2, progress=meddler) as emulator:
        result = emulator.run(LONG)
    runtime = result.summary["runtime"]
    assert result.digest == undisturbed.digest
    assert runtime["processes"] == 2 + 2
    causes = zip(victims, runtime["recoveries"], strict=True)
    assert [f"pid {victim.pid})" in r["cause"] for victim, r in causes] == [True, True]
    assert result.trace.equals(undisturbed.trace)
    assert result.curves.msd_db.tolist() == pytest.approx(undisturbed.curves.msd_db.tolist())


@pytest.mark.parametrize("mode", ["wait", "free"])
def test_a_killed_actor_changes_no_second_and_no_joule(inline, packed, tmp_path, mode):
    scenario = write(tmp_path, everything_on(tmp_path, mode, 1000))
    alone = inline.run(scenario)
    assert alone.nodes.death_s.notna().sum() == 1
    assert alone.traffic.overflowed.sum() > 0
    meddler = Meddler(lambda: an_actor_of(emulator).kill(), 300)
    with Emulator(progress=meddler) as emulator:
        disturbed = emulator.run(scenario)
    assert len(disturbed.summary["runtime"]["recoveries"]) == 1
    assert disturbed.digest == packed.run(scenario).digest == alone.digest
    assert disturbed.trace.equals(alone.trace)
    assert disturbed.nodes.drained_j.tolist() == pytest.approx(alone.nodes.drained_j.tolist())


def test_recoveries_are_bounded(private_ray):
    meddler = Meddler(lambda: an_actor_of(emulator).kill(), 0, 0)
    with (
        Emulator(actors=2, progress=meddler) as emulator,
        pytest.raises(RunError, match="gave up after 1"),
    ):
        emulator.run(LONG, runtime={"recoveries": 1})


@pytest.mark.parametrize("host", [1, 2], ids=["a node's", "the medium's"])
def test_a_model_over_csma_survives_the_death_of_an_actor(inline, private_ray, host):
    scenario = {
        "iterations": 400,
        "runs": 1,
        "graph": {"kind": "ring", "nodes": 4},
        "data": {"problem": "table", "dataset": "digits", "loss": "softmax", "batch": 8},
        "algorithm": [{"momentum": 0.5}],
        "clock": {"period": 0.5},
        "links": {"radio": "802.15.4", "access": "csma", "retries": 3},
        "runtime": {"checkpoint_seconds": 0.03},
    }
    meddler = Meddler(lambda: psutil.Process(emulator._runner._pool.process_of(host)[1]).kill(), 64)
    with Emulator(actors=2, progress=meddler) as emulator:
        result = emulator.run(scenario)
    (recovery,) = result.summary["runtime"]["recoveries"]
    assert ("the medium" in recovery["cause"]) == (host == 2)
    assert result.digest == inline.run(scenario).digest


def test_a_hung_actor_is_named_and_killed(private_ray):
    stopped = []
    meddler = Meddler(lambda: (stopped.append(an_actor_of(emulator)), stopped[0].suspend()), 100)
    with (
        Emulator(progress=meddler) as emulator,
        pytest.raises(RunError, match=r"node '1' \(.*\) hung"),
    ):
        emulator.run(LONG, graph={"kind": "path", "nodes": 2}, iterations=10**5, runtime=IMPATIENT)
    assert not psutil.wait_procs(stopped, timeout=15)[1]


def test_resuming_on_another_placement(tmp_path, packed, undisturbed):
    def interrupt():
        raise KeyboardInterrupt

    out = tmp_path / "out"
    with pytest.raises(KeyboardInterrupt):
        Emulator(inline=True, progress=Meddler(interrupt, 2000)).run(LONG, out=out)
    assert not out.exists()
    with pytest.raises(InputError, match="--resume"):
        packed.run(LONG, out=out)
    with pytest.raises(InputError, match="has changed"):
        packed.run(LONG, out=out, resume=True, seed=2)
    result = packed.run(LONG, out=out, resume=True)
    assert result.digest == undisturbed.digest
    assert result.summary["runtime"]["processes"] == 1 + 3
    assert result.trace.equals(undisturbed.trace)
    assert os.listdir(tmp_path) == ["out"]
    assert packed.run(LONG, out=out, resume=True).summary == result.summary


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_stopped_driver_leaves_nothing_and_can_resume(tmp_path, inline, undisturbed, number):
    scenario, out = write(tmp_path, LONG), tmp_path / "out"
    with Running(scenario, out, "--actors", 2, start_new_session=True) as running:
        assert running.temp_folders
        assert {actor.nice() for actor in running.actors} == {os.nice(0)}
        sockets = [c for p in running.family if p.is_running() for c in p.net_connections()]
        hosts = {end.ip for c in sockets for end in (c.laddr, c.raddr) if end}
        assert hosts <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
        # A terminal sends Ctrl-C to the whole group.
        (os.killpg if number == signal.SIGINT else os.kill)(running.driver.pid, number)
        status, output = running.ending(15)
    if number != signal.SIGKILL:
        assert status == 1
        assert output.endswith(f"go on with --resume.\nerror: interrupted by {number.name}\n")
        so_far = load(f"{out}.partial").curves.msd_db.tolist()
        assert so_far == pytest.approx(undisturbed.curves.msd_db.tolist()[: len(so_far)])
    resumed = inline.run(scenario, out=out, resume=True)
    assert resumed.digest == undisturbed.digest
    assert resumed.summary["runtime"]["processes"] == 2 + 1


def test_time_spent_stopped_counts_against_no_deadline(tmp_path, undisturbed):
    scenario, out = write(tmp_path, LONG | {"runtime": IMPATIENT}), tmp_path / "out"
    with Running(scenario, out, "--actors", 2) as running:
        rest = {psutil.Process(running.driver.pid), *filter(is_alive, running.family)}
        rest -= set(running.actors)
        # The actors stop first and go on last, so that the driver wakes to no answer.
        for processes, number, seconds in (
            (running.actors, signal.SIGSTOP, 0.3),
            (rest, signal.SIGSTOP, 4.2),
            (rest, signal.SIGCONT, 0.3),
            (running.actors, signal.SIGCONT, 0),
        ):
            for process in processes:
                process.send_signal(number)
            time.sleep(seconds)
        assert running.ending()[0] == 0
    assert (summary(out)["digest"], summary(out)["runtime"]["recoveries"]) == (
        undisturbed.digest,
        [],
    )
