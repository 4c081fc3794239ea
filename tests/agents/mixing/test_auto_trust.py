"""`auto` against the oracle, liars and change, and the defaults for recordings."""

import numpy as np
import pytest
from scipy import stats

from graphlms.agents.mixing.auto_trust import chi_square_limit
from graphlms.network.errors import InputError

FILTERS = [[0.5, 0.4, 0.9], [0.9, 0.3, 0.7]]
LIAR = 2


@pytest.fixture
def cliques(inline):
    """Ten nodes that all hear each other, in two clusters. One degree makes it quick."""

    def run(*algorithms, **tables):
        defaults = {
            "iterations": 600,
            "runs": 16,
            "graph": np.ones((10, 10)) - np.eye(10),
            "data": {"filters": FILTERS},
            "report": {"fault_impact": False},
        }
        return inline.run(algorithm=list(algorithms or [{}]), **defaults | tables)

    return run


def msd_curve(result):
    return result.curves.msd_db.to_numpy()


@pytest.mark.parametrize("freedom", [1, 3, 20])
def test_the_limit_is_the_chi_square_quantile(freedom):
    exact = stats.chi2.ppf(stats.norm.cdf(2.33), freedom)
    assert chi_square_limit(freedom, 2.33) == pytest.approx(exact, rel=0.01)


def test_it_matches_the_oracle_in_the_papers_setting(inline):
    algorithms = [{"trust": "auto"}, {"trust": "oracle"}]
    auto, oracle = inline.run("paper", runs=4, algorithm=algorithms).summary["algorithms"].values()
    assert auto["msd_db"] - oracle["msd_db"] < 0.5
    assert auto["false_links"] == 0
    assert auto["missed_links"] < 0.05  # 0.027 over 100 runs
    assert 0 < auto["other_bytes"] < 0.05 * auto["payload_bytes"]


@pytest.mark.parametrize(
    ("settings", "tables"),
    [
        ({"adapt": "nlms"}, {}),
        ({"adapt": "rls"}, {}),
        ({"adapt": "lms", "step": 0.05}, {}),
        ({"estimates": {"every": 5}}, {}),
        ({"estimates": {"probe": 10, "bits": 8}}, {}),
        ({"estimates": {"entries": 1}}, {}),
        ({}, {"data": {"filters": [[0.5], [0.9]]}}),
        ({}, {"data": {"filters": [row * 3 for row in FILTERS]}}),
        ({}, {"data": {"filters": FILTERS, "noise_variance": 0}}),
        ({}, {"fault": [{"kind": "loss", "rate": 0.3}], "iterations": 1000}),
        ({}, {"fault": [{"kind": "delay", "rounds": [0, 3]}]}),
        ({}, {"fault": [{"kind": "sleep", "rate": 0.3, "period": 10}]}),
        ({}, {"fault": [{"kind": "sleep", "rate": 0.3, "period": 13}]}),
        ({}, {"fault": [{"kind": "delay", "rounds": 2, "ports": ["other"]}]}),
        ({}, {"data": {"filters": FILTERS, "problem": "regression"}}),
        ({}, {"fault": [{"kind": "crash", "nodes": [1, 7], "start": 100, "stop": 200}]}),
    ],
    ids=str,
)
def test_it_finds_the_clusters_in_any_setting(cliques, settings, tables):
    result = cliques(settings, settings | {"trust": "oracle"}, **tables)
    auto, oracle = result.summary["algorithms"].values()
    assert auto["msd_db"] - oracle["msd_db"] < 0.5
    assert auto["false_links"] == 0
    assert auto["missed_links"] < 0.15


def test_it_has_no_unit(cliques):
    """Powers of two scale every number exactly."""
    estimates = []
    for variance in (1.0, 2.0**-20, 2.0**20):
        data = {"filters": FILTERS, "input_variance": variance, "noise_variance": variance / 8}
        estimates.append(cliques({"adapt": "nlms"}, data=data, iterations=200).estimates("auto"))
    assert (estimates[0] == estimates[1]).all()
    assert (estimates[0] == estimates[2]).all()


def test_it_works_with_a_users_adaptation(cliques, tmp_path):
    (tmp_path / "sign.py").write_text(
        "import numpy as np\n"
        "from graphlms.agents import Adaptation\n"
        "class Sign(Adaptation):\n"
        "    def setup(self):\n"
        "        self.pace = self.state(self.node.order)\n"
        "    def adapt(self, now):\n"
        "        self.pace += (now.regressor * np.sign(now.error) - self.pace) / 2\n"
        "        return now.estimate + self.step * self.preconditioner() * self.pace\n"
    )
    adapt = {"adapt": f"{tmp_path}/sign.py:Sign"}
    msd = cliques(adapt, adapt | {"trust": "oracle"}).algorithms.msd_db
    assert msd["auto"] - msd["oracle"] < 0.5


@pytest.mark.parametrize("attack", ["noise", "constant", "flip"])
@pytest.mark.parametrize("forges", [["estimates"], ["estimates", "other"]], ids=str)
def test_a_trusted_neighbor_that_turns_liar_poisons_nothing(cliques, attack, forges):
    """It does no more harm than one whose lies are too wild to be believed for a moment."""
    fault = {"kind": "byzantine", "nodes": [LIAR], "start": 550, "forges": forges}
    lied_to = cliques(fault=[fault | {"attack": attack}])
    shunned = cliques(fault=[fault | {"attack": "constant", "size": 9}])
    assert (msd_curve(lied_to) - msd_curve(shunned)).max() < 0.3
    assert lied_to.summary["algorithms"]["auto"]["dishonest_links"] == 0


def test_a_liar_from_the_start_does_not_lock_in(cliques):
    """Its constant is near the filter of its cluster, so it is believed at first."""
    fault = {"kind": "byzantine", "nodes": [7], "attack": "constant"}
    lied_to, shunned = (
        cliques(fault=[fault | {"size": size}], iterations=1200).summary["algorithms"]["auto"]
        for size in (1, 9)
    )
    assert lied_to["msd_db"] - shunned["msd_db"] < 0.5
    assert lied_to["dishonest_links"] == 0


def test_a_small_lie_in_every_entry_does_not_add_up(cliques):
    fault = {"kind": "byzantine", "nodes": [LIAR, 7]}
    lied_to, shunned = (
        cliques(fault=[fault | attack], iterations=1200, runs=8).algorithms.msd_db["auto"]
        for attack in ({"attack": "drift"}, {"attack": "constant", "size": 9})
    )
    assert lied_to - shunned < 2


def test_a_small_lie_in_a_weak_entry_costs_what_cooperation_gains(inline):
    """The limit that the manual states."""
    fault = {"kind": "byzantine", "nodes": [3, 14, 25, 31, 44, 56], "attack": "offset"}
    fault |= {"size": [0, 0, 0.04]}
    quiet = {"fault_impact": False}
    result = inline.run("paper", runs=1, algorithm=[{}], fault=[fault], report=quiet)
    assert result.algorithms.msd_db["auto"] == pytest.approx(-11.2, abs=2)


def test_links_hold_while_filters_drift(cliques):
    drift = {"kind": "drift", "by": [0.4] * 3}
    table = cliques({}, {"trust": "oracle"}, fault=[drift], iterations=1500, runs=8).algorithms
    assert table.missed_links["auto"] < 0.1
    assert table.msd_db["auto"] - table.msd_db["oracle"] < 1


def test_a_node_that_moves_drops_its_links_and_finds_new_ones(cliques):
    move = {"kind": "move", "nodes": [0], "cluster": 1, "start": 500}
    links = cliques(fault=[move], iterations=800).links
    own = links.query("sender == '0' or receiver == '0'")
    assert own.same_cluster.sum() == 10
    assert ((own.trusted > 0.5) == own.same_cluster).all()


@pytest.mark.parametrize("options", [{"sigmas": 0}, {"every": 2.5}, {"memory": 1}])
def test_senseless_options_are_refused(cliques, options):
    with pytest.raises(InputError, match=next(iter(options))):
        cliques({"options": {"trust": options}})


def weather(rows=600, nodes=8):
    """Levels near 280, whose changes persist and are shared."""
    random = np.random.default_rng(0)
    changes = random.normal(size=(rows, nodes)) + random.normal(size=(rows, 1))
    for row in range(1, rows):
        changes[row] += 0.6 * changes[row - 1]
    return 280 + 0.1 * changes.cumsum(axis=0)


@pytest.fixture
def forecast(inline):
    def run(readings, graph=None, algorithm=None, **data):
        return inline.run(
            graph={"kind": "ring", "nodes": readings.shape[1]} if graph is None else graph,
            data={"input": readings, "forecast": 1, "regressor": "paper"} | data,
            algorithm=[{"adapt": "nlms"} | one for one in algorithm or [{}]],
        )

    return run


def share_of_baseline(result):
    return result.algorithms.mse.iloc[0] / result.algorithms.baseline_mse.iloc[0]


def test_a_forecast_beats_its_baseline_in_any_unit(forecast):
    shares = [share_of_baseline(forecast(weather() * scale)) for scale in (1, 1e-3, 1e3)]
    assert shares[0] < 0.75
    assert shares == pytest.approx([shares[0]] * 3, rel=1e-3)


@pytest.mark.parametrize("row", [1, 3, 100])
def test_spikes_and_gaps_leave_no_lasting_harm(forecast, row):
    readings = weather()
    readings[row, 3] = 1e9
    readings[150:250, :2] = np.nan
    readings[np.random.default_rng(1).random(readings.shape) < 0.02] = np.nan
    assert share_of_baseline(forecast(readings)) < 0.8


def test_collinear_levels_are_not_ruined_by_cooperation(forecast):
    """Each node needs its own sum of coefficients, to a precision that no single entry shows."""
    mse = forecast(
        weather(),
        graph={"kind": "path", "nodes": 8},
        algorithm=[{}, {"trust": "nobody"}],
        difference=False,
    ).algorithms.mse
    assert mse["auto"] < 1.1 * mse["nobody"]


@pytest.mark.parametrize("adapt", ["nlms", "newton", "rls"])
def test_flat_series_and_lone_nodes_give_finite_results(forecast, adapt):
    readings = weather(80, 5)
    readings[:, 0], readings[:, 1] = 0, 7
    graph = np.zeros((5, 5))
    graph[0, 1] = graph[1, 0] = graph[1, 2] = graph[2, 1] = graph[2, 3] = graph[3, 2] = 1
    for values, links in ((readings, graph), (0 * readings, graph), (readings[:, 4:], [[0]])):
        for difference in (True, False):
            result = forecast(values, np.array(links), [{"adapt": adapt}], difference=difference)
            assert np.isfinite(result.estimates("auto")).all()
            assert np.isfinite(result.algorithms.mse).all()
