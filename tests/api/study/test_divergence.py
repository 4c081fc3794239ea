"""An algorithm that diverges is marked, and the others finish."""

import pytest

import graphlms
from graphlms import RunError
from graphlms.agents import Program
from graphlms.analysis.report.reports import page_of
from graphlms.cli.terminal import print_result

RING = {
    "iterations": 100,
    "runs": 6,
    "graph": {"kind": "ring", "nodes": 4},
    "data": {"problem": "regression"},
}
CALM, WILD = (
    {"name": "calm", "trust": "everyone"},
    {"name": "wild", "trust": "everyone", "step": 9.0},
)


class Unlucky(Program):
    """Blows up at iteration 40, in the runs whose coin says so."""

    def iterate(self, now):
        is_unlucky = self.node.shared_uniform("luck", 0) < 0.4
        self.estimate = self.estimate + 1e200 * is_unlucky * (now.iteration >= 40)
        yield from ()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "tables", [{}, {"clock": {"period": 1.0}}, {"stop": {"target": 0.0}, "iterations": 900}]
)
def test_the_others_finish_and_are_stored(inline, tmp_path, capsys, tables):
    scenario = RING | {"fault": [{"kind": "loss", "rate": 0.1}]} | tables
    print_result(inline.run(scenario, algorithm=[WILD, CALM], out=tmp_path / "out"))
    result, alone = graphlms.load(tmp_path / "out"), inline.run(scenario, algorithm=[CALM])
    wild, calm = result.summary["algorithms"].values()
    assert calm == alone.summary["algorithms"]["calm"]
    assert (wild["msd_db"], wild["diverged"]["runs"]) == (None, [0, 1, 2, 3, 4, 5])
    assert f"iteration {wild['diverged']['iteration']}. Its step is 9" in capsys.readouterr().out
    assert set(result.curves.algorithm) == {"calm"}
    assert "leaves out “wild”, which diverged" in " ".join(page_of(result).section("In short"))


def test_the_runs_that_are_named_diverge_alone_and_the_rest_do_not(everywhere, inline):
    scenario = RING | {"algorithm": [{"program": Unlucky}]}
    result = everywhere(scenario, algorithm=[CALM, {"program": Unlucky}], first_run=10)
    mark = result.summary["algorithms"]["Unlucky"]["diverged"]
    assert mark["iteration"] == 40
    assert f"in {len(mark['runs'])} of 6 runs" in mark["problem"]
    for run in range(10, 16):
        if run in mark["runs"]:
            with pytest.raises(RunError, match="'Unlucky' diverged at node '0' in iteration 40"):
                inline.run(scenario, first_run=run, runs=1)
        else:
            assert inline.run(scenario, first_run=run, runs=1).runs.run.item() == run


def test_in_a_sweep_it_is_each_algorithm_of_a_cell(inline, tmp_path):
    sweep = {"algorithm.wild.step": [0.01, 9.0], "seed": [1, 2]}
    result = inline.run(RING, algorithm=[WILD, CALM], sweep=sweep, out=tmp_path / "out")
    for table, cells in ((result.sweep, 2), (result.means, 1)):
        assert table.status.tolist() == ["done"] * 2 * cells + ["diverged", "done"] * cells
        assert table.msd_db.isna().tolist() == (table.status == "diverged").tolist()
    lines = result.plot("sweep-0").axes[0].lines
    assert [len(line.get_xdata()) for line in lines if line.get_marker() == "x"] == [1, 0]


def test_it_can_be_extended(inline, tmp_path):
    scenario = RING | {"algorithm": [CALM, {"program": Unlucky}]}
    inline.run(scenario, out=tmp_path / "short", report=False)
    longer = inline.run(extend=tmp_path / "short", iterations=150)
    assert (
        longer.summary["algorithms"] == inline.run(scenario, iterations=150).summary["algorithms"]
    )
