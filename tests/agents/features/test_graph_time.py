"""The regressor over graph and time, on made-up recordings whose best error is known."""

import numpy as np
import pytest

from graphlms import InputError, Scenario
from graphlms.scenarios.setup import prepare

NODES = 6
RING = {"kind": "ring", "nodes": NODES}


def downwind(rows=300, seed=0):
    """A node reads what the one before it read a row earlier, and a little more. Knowing that
    leaves a tenth of the error of repeating the last value, and not knowing it a half."""
    readings = np.random.default_rng(seed).normal(size=(rows, NODES))
    for row in range(1, rows):
        readings[row] += 0.9 * np.roll(readings[row - 1], 1)
    return readings


def waves(rows=200):
    """A smooth field, so that neighbours read much the same."""
    field = np.random.default_rng(0).normal(size=(rows, NODES))
    for row in range(1, rows):
        field[row] += 0.7 * field[row - 1]
    return field + np.roll(field, 1, axis=1) + 3 * field.mean(axis=1, keepdims=True)


@pytest.fixture
def run(inline):
    def run(readings, graph=RING, algorithm=({},), fault=(), **data):
        data = ({} if "hidden" in data else {"forecast": 1}) | {"season": False} | data
        return inline.run(
            graph=graph,
            data={"input": readings} | data,
            algorithm=list(algorithm),
            fault=list(fault),
            report={"fault_impact": False},
        )

    return run


def shares(result):
    """Of the baseline's error: the first algorithm's, and the same alone."""
    facts = result.algorithms.iloc[0]
    return facts.mse / facts.baseline_mse, facts.alone_mse / facts.baseline_mse


def test_the_freshest_reading_of_the_neighbour_upwind_is_used(run):
    linked, alone = shares(run(downwind()))
    assert linked < 0.2
    assert alone > 0.35


def test_every_number_is_billed(run):
    result = run(downwind(20), hops=3)
    facts, order = result.summary["algorithms"]["auto"], len(result.arrays["entries"])
    assert facts["signal_bytes"] == 20 * 2 * NODES * 8 * 4
    assert facts["estimate_bytes"] == 20 * 2 * NODES * 8 * order
    assert result.estimates("auto").shape[-1] == order


@pytest.mark.parametrize("task", [{"forecast": 2}, {"hidden": [2]}])
def test_nothing_passes_a_link_that_loses_all(run, task):
    readings, cut = waves(60), [{"kind": "loss", "rate": 1.0}]
    others = np.where(np.arange(NODES) == 2, readings, readings[::-1])
    one, other = (run(r, fault=cut, **task).arrays["auto/predictions"] for r in (readings, others))
    assert np.array_equal(one[:, 2], other[:, 2], equal_nan=True)


@pytest.mark.parametrize("ahead", [1, 3])
def test_no_later_row_reaches_a_forecast_even_in_the_training_part(run, ahead):
    readings = waves(80)
    changed = np.where(np.arange(80)[:, None] < 25, readings, 50 * readings[::-1])
    one, other = (
        run(r, forecast=ahead, season=7).arrays["auto/predictions"] for r in (readings, changed)
    )
    assert np.array_equal(one[: 25 + ahead], other[: 25 + ahead], equal_nan=True)
    assert (one[25 + ahead] != other[25 + ahead]).all()


def test_each_node_may_have_a_unit_and_a_zero_of_its_own(run):
    readings, units = downwind(60), 10.0 ** np.arange(-9, 9, 3)
    one, other = (run(r).arrays["auto/predictions"][1:] for r in (readings, (readings + 9) * units))
    assert other / units - 9 == pytest.approx(one, abs=1e-6)


def test_a_level_that_is_zero_but_for_rounding_is_zero_in_every_unit(run):
    """Whole numbers often equal their own mean."""
    readings = 280 + np.rint(downwind(40) / 2)
    one, other = (shares(run(readings * unit)) for unit in (1, 1e-3))
    assert other == pytest.approx(one, rel=1e-8)


def test_a_sharp_season_is_learnt(run):
    """Each peak alone would pass for a spike."""
    peaks = 30 * (np.arange(480)[:, None] % 48 == 5) + downwind(480) / 4
    assert shares(run(peaks, season=48))[0] < 0.05


@pytest.mark.parametrize("rows", [[0], [1], [40, 41, 42]])
def test_spikes_are_forgotten(run, rows):
    readings = downwind()
    readings[rows, 3] = 1e9
    assert shares(run(readings))[0] < 0.25


def test_a_first_change_of_next_to_nothing_sets_no_lasting_unit(run):
    readings = downwind()
    readings[1:5] = readings[0] + 1e-14 * readings[1:5]
    assert shares(run(readings))[0] < 0.25


@pytest.mark.parametrize(
    "fault", [{"kind": "loss", "rate": 0.3}, {"kind": "delay", "rounds": [1, 2], "rate": 0.3}]
)
def test_neighbours_still_help_over_poor_links(run, fault):
    linked, alone = shares(run(downwind(), fault=[fault]))
    assert linked < 0.8 * alone


def test_a_silent_neighbour_is_inferred_and_not_taken_for_zero(run):
    algorithms = [{}, {"name": "zero", "missing_signal": "zero"}]
    random = np.random.default_rng(0)
    readings = random.normal(size=(200, 1)).cumsum(axis=0) + random.normal(size=(200, NODES))
    for task in ({"forecast": 1}, {"hidden": [2]}):
        mse = run(
            readings, RING, algorithms, [{"kind": "loss", "rate": 0.3}], **task
        ).algorithms.mse
        assert mse["auto"] < mse["zero"]


def test_a_hidden_node_finds_the_neighbour_that_is_like_it(run):
    readings = waves()
    readings[:, 2] = 5 + readings[:, 1] + np.random.default_rng(1).normal(0, 0.1, 200)
    linked, alone = shares(run(readings, hidden=[2]))
    assert linked < 0.1
    assert alone > 1


def test_a_node_that_is_down_makes_no_forecast(run):
    crash = {"kind": "crash", "nodes": [1], "start": 20, "stop": 25}
    predictions = run(downwind(40), fault=[crash], forecast=3).arrays["auto/predictions"]
    assert np.flatnonzero(np.isnan(predictions[:, 1])).tolist() == [0, 1, 2, *range(20, 28)]


@pytest.mark.parametrize("task", [{"forecast": 1}, {"hidden": [2]}, {"forecast": 2, "order": 2}])
def test_alone_is_untouched_by_the_links_and_by_the_other_nodes(run, task):
    readings, season = waves(60), {"season": None} if "order" in task else {}
    lossy = [{"kind": "loss", "rate": 0.5}]
    one, other = (run(readings, fault=fault, **task, **season) for fault in ([], lossy))
    assert shares(one)[0] != shares(other)[0]
    assert shares(one)[1] == shares(other)[1]


def test_alone_is_the_run_on_a_graph_without_edges(run):
    algorithms = [{"name": adapt, "adapt": adapt} for adapt in ("ridge", "nlms")]
    linked, apart = (
        run(waves(60), graph, algorithms, order=1, season=None).algorithms
        for graph in (RING, np.zeros((NODES, NODES)))
    )
    assert linked.alone_mse.tolist() == pytest.approx(apart.mse.tolist())
    assert linked.alone_mse.nunique() == 2


@pytest.mark.parametrize("rows", [2, 3, 7])
def test_very_short_recordings_with_flat_and_empty_nodes(run, rows):
    readings = downwind(rows)
    readings[:, 0], readings[:, 3] = 7, np.nan
    for task in ({"lags": 1, "hops": 1}, {"season": True}, {"hidden": [1]}):
        assert np.isfinite(run(readings, **task).algorithms[["mse", "alone_mse"]]).all(axis=None)


@pytest.mark.parametrize("task", [{"forecast": 2}, {"hidden": [0, 3]}])
def test_every_placement_gives_the_same_bits(everywhere, task):
    readings = np.hstack([waves(140), downwind(140)[:, :2]])
    readings[::7, 1] = np.nan
    everywhere(
        graph={"nodes": 8, "neighbors": 3},
        data={"input": readings, "season": 5.5} | task,
        fault=[
            {"kind": "loss", "rate": 0.2},
            {"kind": "delay", "rounds": [0, 2]},
            {"kind": "sleep", "rate": 0.2},
            {"kind": "crash", "nodes": [4], "start": 30, "stop": 40},
        ],
        report={"fault_impact": False},
    )


@pytest.mark.parametrize(
    ("data", "algorithm", "complaint"),
    [
        ({"order": 2, "season": 24}, {}, "`order` is for the paper's regressor, and `season`"),
        ({"regressor": "paper", "lags": 2}, {}, "leave one out"),
        ({"season": 1.5}, {}, "season"),
        ({"order": 2}, {"missing_signal": "infer"}, "only the regressor over graph and time"),
    ],
)
def test_keys_of_the_two_regressors_do_not_mix(data, algorithm, complaint):
    data = {"input": waves(9), "forecast": 1} | data
    with pytest.raises(InputError, match=complaint):
        prepare(Scenario(graph=RING, data=data, algorithm=[algorithm]))
