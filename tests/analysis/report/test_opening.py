"""What the report says first, and which nodes it points to."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pages import BASE, tables

from graphlms.analysis.report.reports import page_of
from graphlms.analysis.report.view import Run

pytestmark = pytest.mark.filterwarnings("error")
QUICK = BASE | {"runs": 1, "report": {"fault_impact": False}}


def opening(result):
    return " ".join(page_of(result).section("In short"))


def test_the_opening_holds_the_results_numbers(faulty, recorded, swept):
    errors, text = faulty.algorithms.msd_db, opening(faulty)
    assert f"final error is {errors.min():.2f} dB with “{errors.idxmin()}”" in text
    for added in faulty.faults.itertuples():
        told = text.partition(f"Fault {added.fault} ({added.kind}) changes")[2].split("Fault")[0]
        assert f"{added.added_db:+z.1f} dB with" in told
    is_beaten = (recorded.algorithms.mse < recorded.algorithms.baseline_mse).any()
    assert ("is beaten by" if is_beaten else "is not beaten") in opening(recorded)
    assert f"is from {swept.sweep.msd_db.min():.2f} dB" in opening(swept)
    assert "leaves out what diverged, in 2 cells" in opening(swept)


def test_a_ranking_comes_with_what_speaks_against_it(inline):
    twins = [{"name": str(step), "trust": "nobody", "step": step} for step in (0.01, 0.0102)]
    text = opening(inline.run(BASE, iterations=30, algorithm=twins))
    assert "“0.01” differs from the best by +0.0" in text
    assert "still moving with “0.0102” and “0.01”" in text
    assert "a single run" in opening(inline.run(QUICK, iterations=30, algorithm=twins))


def test_the_worst_nodes_are_named_with_their_faults(inline):
    result = inline.run(QUICK, fault=[{"kind": "sensor", "nodes": [5], "value": 9}])
    rows = tables(page_of(result), "Result")[-1]
    worst = result.nodes.query("algorithm == 'proposed'").nlargest(3, "msd_db")
    assert [row["Node"] for row in rows[:3]] == worst.node.tolist()
    assert (rows[0]["Node"], rows[0]["Faults at it"]) == ("5", "0: sensor")
    assert "The reading of node 5 stayed the same" in opening(result)


def test_many_like_faults_share_a_row(inline):
    crashes = [{"kind": "crash", "nodes": [at], "start": at, "stop": at + 2} for at in range(9)]
    result = inline.run(BASE, iterations=20, fault=[{"kind": "loss", "rate": 0.1}, *crashes])
    (loss, crash), impacts = tables(page_of(result), "Faults")
    assert loss["Fault"] == "0: loss"
    assert list(crash.values()) == ["9 × crash", "1 node each", "0 to 8", "2 to 10", "18"]
    peaks = result.faults.query("kind == 'crash' and algorithm == 'proposed'").peak_db
    assert (len(impacts), impacts[2]["Peak (dB)"]) == (4, f"{peaks.max():+.2f}")
    assert "changes the error" not in opening(result)


@pytest.mark.parametrize(
    ("fault", "stuck", "misheard"),
    [
        ({"kind": "sensor", "nodes": [0, 1, 2, 3, 4, 5], "start": 20}, [0, 1, 2, 3, 4, 5], []),
        ({"kind": "sensor", "nodes": [2], "reading": "input", "start": 80}, [2], []),
        ({"kind": "byzantine", "nodes": [4], "attack": "drift"}, [], [4]),
        ({"kind": "byzantine", "nodes": [0, 1, 2, 3, 4]}, [], [0, 1, 2, 3, 4]),
        ({"kind": "noise", "std": 0.1}, [], []),
        ({"kind": "delay", "rounds": 3}, [], []),
        ({"kind": "sleep"}, [], []),
    ],
)
def test_only_the_right_nodes_stand_out(inline, fault, stuck, misheard):
    seen = Run(inline.run(QUICK, fault=[fault])).behaviours["proposed"]
    assert sorted(found.node for found in seen.sensors.stuck(9)) == stuck
    assert sorted(seen.misheard(9)) == misheard


def test_a_sensor_that_sleeps_is_seen_to_be_stuck(inline):
    faults = [{"kind": "sensor", "nodes": [2]}, {"kind": "sleep", "period": 3, "rate": 0.34}]
    seen = Run(inline.run(QUICK, iterations=320, fault=faults)).behaviours["alone"]
    awake = seen.moments[np.isfinite(seen.sensors.readings["output"][:, 2])]
    assert len(awake) < len(seen.moments)
    assert seen.sensors.stuck(9) == [(2, "output", awake[0], awake[-1])]


def test_coarse_readings_are_not_taken_for_stuck(inline):
    table = pd.DataFrame(np.random.default_rng(0).integers(40, size=(640, 30)))
    fault = [{"kind": "sensor", "nodes": [3], "start": 400}]
    data = {"input": table, "forecast": 1}
    run = Run(inline.run(report=QUICK["report"], graph=nx.cycle_graph(30), data=data, fault=fault))
    (seen,) = run.behaviours.values()
    assert (seen.sensors.repeats.max(axis=(0, 1)) > 0).sum() > 5
    assert [found.node for found in seen.sensors.stuck(30)] == [3]
