"""`search` finds what trying everything finds, and what it writes shows the find again."""

import json
import math
import tomllib
from itertools import combinations
from pathlib import Path

import pandas as pd
import pytest
import tomli_w
from typer.testing import CliRunner

import graphlms
from graphlms import Emulator, InputError
from graphlms.analysis.report.reports import page_of
from graphlms.cli.main import app
from graphlms.network.runtime.progress import Progress
from graphlms.scenarios.schema.search import Range, Subset
from graphlms.study import cells
from graphlms.study.search.sampler import Sampler

FLAWED = f"{Path(__file__).parents[3]}/benchmarks/flawed_push_sum.py:Flawed"
TABLE = {
    "iterations": 120,
    "graph": {"kind": "ring", "nodes": 5},
    "data": {"problem": "table", "samples": 100, "order": 2, "split": "dirichlet"},
    "algorithm": [{"program": "extra"}],
}
STEPS = {"algorithm.*.step": {"from": 0.01, "to": 10, "log": True}}
NOISY = TABLE | {
    "iterations": 30,
    "data": {"problem": "regression", "filters": 1},
    "algorithm": [{"name": "a/b", "trust": "everyone"}, {"name": "A-B", "trust": "nobody"}],
    "search": {"goal": "best", "trials": 11} | STEPS,
}


def least(space, score, trials, seed):
    sampler, tried = Sampler(space, trials, seed), {}
    while batch := sampler.ask(2):
        for values in batch:
            assert repr(values) not in tried
            tried[repr(values)] = score(*values.values())
            sampler.tell(values, tried[repr(values)])
    assert len(tried) == trials
    return min(tried.values())


@pytest.mark.parametrize("seed", range(5))
def test_it_closes_in_on_the_step_just_short_of_divergence(seed):
    limit = 0.05 * 2.3**seed
    space = {"step": Range(1e-3, 100, log=True)}
    assert least(space, lambda step: limit / step if step < limit else 1e9, 30, seed) < 1.1


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_the_heaviest_pair_in_a_third_of_the_trials(seed):
    space = {"pair": Subset(choose=2, among=list(range(20)))}
    assert least(space, lambda pair: -sum(7 * node % 20 for node in pair), 63, seed) <= -36


def test_best_stores_a_scenario_for_each_algorithm_that_shows_its_find(inline, tmp_path):
    result = inline.search(NOISY, out=tmp_path / "out", report=False)
    trials = pd.read_csv(tmp_path / "out" / "trials.csv")
    assert trials.groupby("algorithm").size().tolist() == [11, 11]
    assert set(trials.status) == {"done", "diverged"}
    files = []
    for name, find in result.summary["algorithms"].items():
        files.append(find["scenario"])
        best = trials.loc[trials[trials.algorithm == name].msd_db.idxmin()]
        assert find["found"] == {"algorithm.*.step": best["algorithm.*.step"]}
        again = inline.run(tmp_path / "out" / find["scenario"]).algorithms
        assert (again.digest[name], again.msd_db[name]) == (best.digest, find["value"])
        unseen = inline.run(tmp_path / "out" / find["scenario"], first_run=1).algorithms
        assert find["unseen"] == unseen.msd_db[name] != find["value"]
        assert find["sentence"] in page_of(result).section("In short")
    assert files == ["found/a-b.toml", "found/A-B-2.toml"]
    stored = graphlms.load(tmp_path / "out")
    assert (stored.inputs, set(stored.figures)) == (result.inputs, {"error", "trials", "trials-0"})
    assert tomllib.loads(stored.inputs["scenario.toml"].decode())["search"] == NOISY["search"]
    assert "algorithm.*" not in find["sentence"]
    figure = stored.plot("error")
    (legend,) = [*figure.legends, *filter(None, (axes.get_legend() for axes in figure.axes))]
    colors = {line.get_color() for axes in figure.axes for line in axes.lines}
    assert colors == {line.get_color() for line in legend.get_lines()}
    drawn = stored.plot("trials-0").axes[0].lines[0].get_ydata()
    assert min(filter(math.isfinite, drawn)) == stored.algorithms.value["a/b"]


def test_a_search_is_the_same_on_actors(inline, packed):
    one, other = (emulator.search(NOISY).trials for emulator in (inline, packed))
    pd.testing.assert_frame_equal(one, other)


def test_an_interrupted_search_goes_on_where_it_was(inline, tmp_path, monkeypatch):
    class Impatient(Progress):
        def update(self, task, done, total):
            if task == "Searching" and done == 19:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), Emulator(inline=True, progress=Impatient()) as emulator:
        emulator.search(NOISY, out=tmp_path / "out")
    whole, run, count = inline.search(NOISY), cells._cell, []
    monkeypatch.setattr(cells, "_cell", lambda *given: count.append(1) or run(*given))
    resumed = inline.search(NOISY, out=tmp_path / "out", resume=True, report=False)
    pd.testing.assert_frame_equal(resumed.trials, whole.trials)
    assert len(count) == 22 - 19 + 4


@pytest.mark.parametrize(
    ("key", "value", "file", "text"),
    [
        ("graph", {"file": "edges.csv"}, "edges.csv", "source,target\n0,1\n1,2\n2,3\n3,4\n"),
        (
            "algorithm.*.program",
            "mine.py:Mine",
            "mine.py",
            "from graphlms.agents.programs.nids import Nids\nclass Mine(Nids): pass\n",
        ),
    ],
)
def test_a_file_that_only_the_search_names_is_an_input(inline, tmp_path, key, value, file, text):
    (tmp_path / file).write_text(text)
    tables = TABLE | {"iterations": 5, "search": {key: [value]}}
    (scenario := tmp_path / "search.toml").write_text(tomli_w.dumps(tables))
    first = inline.search(scenario, out=tmp_path / "out", report=False)
    assert inline.search(scenario).summary["fingerprint"] == first.summary["fingerprint"]
    assert inline.search(tmp_path / "out/scenario.toml").digest == first.digest
    (tmp_path / file).write_text(text + ("4,0\n" if key == "graph" else "Mine.is_exact = False\n"))
    assert inline.search(scenario).summary["fingerprint"] != first.summary["fingerprint"]


def test_worst_tries_all_of_few_and_needs_no_value_for_a_key_that_it_moves(inline):
    scenario = TABLE | {"iterations": 30, "fault": [{"kind": "crash", "start": 3}]}
    found = inline.search(scenario, search={"goal": "worst", "fault.0.nodes": {"choose": 2}})
    pairs = list(map(list, combinations(range(5), 2)))
    every = inline.run(
        scenario, fault=[scenario["fault"][0] | {"nodes": [0]}], sweep={"fault.0.nodes": pairs}
    ).sweep
    assert found.trials.msd_db.tolist() == every.msd_db.tolist()
    find = found.summary["algorithms"]["extra"]
    assert find["found"] == {"fault.0.nodes": pairs[every.msd_db.argmax()]}
    assert "all 10 settings" in find["sentence"]


def test_a_target_that_is_not_reached_is_worse_than_any_time_and_divergence_worse_still(inline):
    def found(goal, steps):
        search = {"goal": goal, "measure": "to_target.seconds", "algorithm.extra.step": steps}
        result = inline.search(
            TABLE, iterations=40, clock={"compute": 0.01}, report={"target": -20.0}, search=search
        )
        return result.summary["algorithms"]["extra"]["found"]["algorithm.extra.step"]

    assert found("best", [1e-4, 50, 0.1, 0.2]) == 0.2
    assert found("best", [50, 1e-4, 1e-3]) == 1e-3
    assert found("worst", [0.1, 1e-3]) == 1e-3
    assert found("worst", [1e-3, 50]) == 50


def test_a_key_of_whole_numbers_gets_them_and_a_bad_combination_is_no_error(inline):
    search = {"trials": 8, "fault.0.rate": {"from": 0, "to": 1}}
    search |= {"fault": {"0": {"start": {"from": 0, "to": 19}}}}
    fault = {"kind": "loss", "rate": 0.5, "stop": 10}
    trials = inline.search(TABLE, iterations=20, fault=[fault], search=search).trials
    assert trials["fault.0.start"].dtype == int
    assert trials["fault.0.rate"].nunique() == 8
    assert ((trials.status == "refused") == (trials["fault.0.start"] >= 10)).all()
    assert set(trials.status) == {"refused", "done"}


def test_a_higher_accuracy_is_better(inline):
    data = TABLE["data"] | {"loss": "logistic", "ridge": 0.1, "held_out": 0.4}
    attack = {"kind": "byzantine", "nodes": [0], "attack": "label-flip"}
    search = {"goal": "worst", "measure": "held_out_accuracy", "fault.0.nodes": [[0], [0, 1, 2, 3]]}
    result = inline.search(TABLE, data=data, fault=[attack], search=search)
    assert result.summary["algorithms"]["extra"]["found"] == {"fault.0.nodes": [0, 1, 2, 3]}


def test_break_shrinks_to_one_lost_message_or_says_how_many_it_tried(inline, tmp_path):
    algorithms = [{"program": name} for name in ("gradient-tracking", "diffusion")]
    search = {"goal": "break", "trials": 8}
    result = inline.search(TABLE, algorithm=algorithms, search=search, out=tmp_path, report=False)
    broken, sound = result.summary["algorithms"].values()
    assert [file.name for file in (tmp_path / "found").iterdir()] == ["gradient-tracking.toml"]
    assert "in 8 trials" in sound["sentence"]
    assert broken["sentence"].startswith("Losing the one message from node")
    assert "on port y" in broken["sentence"]
    assert [row["Broken"] for row in page_of(result).section("Result")[0].rows] == [
        "yes",
        "not found",
    ]
    again = inline.run(tmp_path / broken["scenario"]).summary
    assert again["algorithms"]["gradient-tracking"]["messages"]["lost"] == 1
    assert again["faults"][0]["impact"]["gradient-tracking"]["steady_db"] > 10


def test_an_algorithm_that_is_only_set_back_is_not_broken(inline):
    """It is still converging at the end, and a crash leaves it behind its twin for good."""
    search = {"goal": "break", "trials": 8, "faults": ["crash"]}
    result = inline.search(TABLE, iterations=40, algorithm=[{"program": "admm"}], search=search)
    find = result.summary["algorithms"]["admm"]
    assert result.trials.msd_db.max() > find["twin"] + 3
    assert find["found"] is None


def test_break_finds_a_mistake_that_takes_overtaking(inline):
    result = inline.search(
        TABLE,
        iterations=80,
        graph={"kind": "complete", "nodes": 3},
        data={"problem": "average"},
        algorithm=[{"program": FLAWED}],
        search={"goal": "break", "faults": ["delay"]},
    )
    (find,) = result.summary["algorithms"].values()
    assert all(len(fault["links"]) == 1 for fault in find["found"])
    assert json.loads(result.trials.faults[find["trial"]]) == find["found"]
    sound = inline.run(
        {"iterations": 80, "graph": {"kind": "complete", "nodes": 3}, "fault": find["found"]},
        data={"problem": "average"},
        algorithm=[{"program": "push-sum"}],
    )
    assert sound.algorithms.msd_db.item() < -100 < find["value"]
    stored = tomllib.loads(result.inputs[find["scenario"]].decode())
    assert f"found/{stored['algorithm'][0]['program'].partition(':')[0]}" in result.inputs


def test_swept_faults_are_named_by_what_sets_them_apart(inline):
    faults = [{"kind": "byzantine", "nodes": [0], "attack": name} for name in ("alie", "flip")]
    sweep = {"fault.0": [faults[0], faults[1] | {"size": 2}]}
    result = inline.run(TABLE, iterations=5, fault=faults[:1], sweep=sweep)
    rows = page_of(result).section("All cells")[0].rows
    assert [row["fault.0"] for row in rows] == ["alie", "flip, size = 2"]
    assert list(map(json.loads, result.sweep["fault.0"])) == sweep["fault.0"]


def test_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    keys = ["iterations=20", "runs=1", "search.algorithm.oracle.step=[0.01, 0.1]"]
    command = ["search", "quickstart", "--inline", "--no-report", *(f"--set={key}" for key in keys)]
    printed = CliRunner().invoke(app, command).output
    assert "“oracle” is step = 0.1." in printed
    assert "graphlms run results/quickstart/found/oracle.toml" in printed


@pytest.mark.parametrize(
    ("search", "cause"),
    [
        ({}, "name the keys to move"),
        ({"trails": 5}, "search.trails: unknown key; did you mean 'trials'"),
        ({"graph.nodes": 5}, "should be a list of values"),
        ({"graph.nodes": {"from": 9, "to": 5}}, "the first the smaller"),
        ({"graph.nodes": {"from": 0, "to": 5, "log": True}}, "above 0"),
        ({"graph.nodes": {"choose": 2}}, "needs `among`"),
        ({"trace.nodes": {"choose": 6}}, "cannot choose 6 of 5"),
        ({"algorithm.etxra.step": [1]}, "did you mean 'extra'"),
        ({"algorithm.*.stpe": [1]}, "every trial was refused: .*did you mean 'step'"),
        ({"goal": "break"} | STEPS, "takes no `algorithm.\\*.step`"),
        ({"faults": ["loss"]} | STEPS, "goes only with"),
        ({"measure": "to_target.seconds"} | STEPS, "needs a `report.target`"),
        ({"measure": "total_byte", "algorithm.*.step": [0.1]}, "did you mean 'total_bytes'"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing_behind(inline, tmp_path, search, cause):
    with pytest.raises(InputError, match=f"^scenario: .*{cause}"):
        inline.search(TABLE, search=search, out=tmp_path / "out")
    assert not list(tmp_path.iterdir())
