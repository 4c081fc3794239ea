"""What docs/programs.md says of each program under faults, and what is refused."""

import pytest

from graphlms import InputError, Scenario
from graphlms.agents.catalog import PROGRAMS
from graphlms.scenarios.setup import prepare

LOSS = {"kind": "loss", "rate": 0.3}
FAULTS = {
    "loss": LOSS,
    "overtaking": {"kind": "delay", "rounds": [0, 4]},
    "partition": {"kind": "partition", "groups": [[0]], "start": 3, "stop": 120},
    "sleep": {"kind": "sleep", "rate": 0.3},
    "crash": {"kind": "crash", "nodes": [2], "start": 20, "stop": 40},
}
TRACKING = ["exact-diffusion", "nids", "extra", "gradient-tracking", "push-pull"]


def errors(result):
    return result.algorithms["msd_db"]


@pytest.mark.parametrize("directed", [None, True])
@pytest.mark.parametrize("fault", FAULTS)
def test_push_sum_finds_the_average_in_spite_of(inline, fault, directed):
    result = inline.run(
        iterations=350,
        graph={"kind": "ring", "nodes": 4, "directed": directed},
        data={"problem": "average", "order": 2},
        algorithm=[{"program": "push-sum"}],
        fault=[FAULTS[fault]],
        report={"fault_impact": False},
    )
    assert errors(result).item() < -100


def test_an_overtaken_sum_takes_no_mass_back(inline):
    """So every estimate stays a weighted mean of the values."""
    result = inline.run(
        iterations=8,
        runs=100,
        graph={"kind": "ring", "nodes": 4},
        data={"problem": "average", "values": [0, 0, 0, 1]},
        algorithm=[{"program": "push-sum"}],
        fault=[FAULTS["overtaking"]],
        report={"fault_impact": False},
    )
    assert 0 <= result.estimates("push-sum").min() < result.estimates("push-sum").max() <= 1


def test_a_node_that_is_cut_off_keeps_its_weight_and_so_its_step(inline, on_table):
    cut = {"kind": "partition", "groups": [[0]], "start": 10}
    assert errors(inline.run(on_table("push-sum", fault=[cut], iterations=100))).item() < 0


@pytest.mark.parametrize("fault", FAULTS)
def test_admm_is_exact_in_spite_of(inline, on_table, fault):
    algorithm = {"program": "admm", "step": 1}
    scenario = on_table(
        algorithm, fault=[FAULTS[fault]], iterations=240 if fault != "loss" else 160
    )
    assert errors(inline.run(scenario)).item() < -100


def test_loss_breaks_the_methods_that_keep_a_sum(inline, on_table):
    passing = LOSS | {"stop": 50}
    result = inline.run(on_table(*TRACKING, "choco", "diffusion", fault=[passing], iterations=500))
    clean = inline.run(on_table(*TRACKING, "choco", "diffusion", iterations=500))
    harm = errors(result) - errors(clean)
    assert harm[TRACKING].min() > 60
    assert harm["choco"] > 3
    assert harm["diffusion"] == pytest.approx(0, abs=0.1)


def test_tracking_survives_the_loss_of_its_estimates_alone(inline, on_table):
    scenario = on_table(*TRACKING[-2:], fault=[LOSS | {"ports": ["x"]}], iterations=300)
    assert errors(inline.run(scenario)).max() < -100


def test_a_goal_out_of_reach_is_remarked_on():
    graph = {"kind": "path", "nodes": 3}
    for keys, remark in (
        ({"graph": graph | {"directed": True}, "algorithm": [{"program": "push-sum"}]}, "3 parts"),
        ({"graph": graph, "algorithm": [{"combine": "uniform"}]}, "by its degree"),
    ):
        assert remark in prepare(Scenario(data={"problem": "average"}, **keys)).notes[-1]


@pytest.mark.parametrize(
    "data",
    [
        {"problem": "table", "samples": 200, "order": 3, "split": "dirichlet"},
        {"problem": "table", "samples": 60, "loss": "logistic", "ridge": 0.1},
        {"problem": "table", "samples": 60, "batch": 9},
        {"problem": "average"},
        {"problem": "regression"},
    ],
    ids=["tall", "logistic", "sampled", "average", "regression"],
)
def test_every_program_gives_the_same_on_every_placement(everywhere, small, data):
    algorithms = [{"program": name} for name in PROGRAMS]
    algorithms += [{"program": "choco", "name": "top", "estimates": {"top": 1, "bits": 4}}]
    algorithms += [{"program": "extra", "name": "slowing", "schedule": "inverse-sqrt"}]
    faults = [LOSS, FAULTS["overtaking"], FAULTS["sleep"]]
    runs = 2 if "batch" in data else 1
    everywhere(small, data=data, algorithm=algorithms, fault=faults, iterations=12, runs=runs)


@pytest.mark.parametrize(
    ("algorithm", "keys", "complaint"),
    [
        ("extra", {"directed": True}, "symmetric weights.*these do not: push-sum, push-pull$"),
        ("consensus", {"directed": True}, "to find a common optimum"),
        ({"trust": "auto"}, {}, "algorithm.0.trust: auto needs a stream of regressors"),
        ({"adapt": "rls"}, {}, "rls needs a stream"),
        ({"program": "extra", "adapt": "nlms"}, {}, "only lms or plms"),
        ({"program": "admm", "trust": "distance"}, {}, "admm does not mix"),
        ({"program": "push-sum", "combine": "trimmed-mean"}, {}, "no combination rule"),
        ({"program": "nids", "combine": "centralized"}, {}, "only diffusion can be centralised"),
        ({"program": "extra", "estimates": {"top": 1}}, {}, "estimates.top: needs"),
        ({"program": "choco", "estimates": {"bits": 1}}, {}, "at least 2 `bits`"),
        ({"signals": {"bits": 4}}, {}, "no signals travel"),
        ("extra", {"fault": [{"kind": "sensor", "nodes": [1]}]}, "has no sensors"),
        ("extra", {"fault": [LOSS | {"ports": ["x", "y"]}]}, "no algorithm has a port 'y'"),
        ("extra", {"fault": [LOSS | {"ports": ["signals"]}]}, "no algorithm has a port 'signals'"),
    ],
)
def test_what_makes_no_sense_is_refused(on_table, algorithm, keys, complaint):
    with pytest.raises(InputError, match=complaint):
        prepare(Scenario(on_table(algorithm, **keys)))
