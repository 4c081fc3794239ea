"""No placement changes a bit, whatever the faults and the encodings."""

import pytest
from scenario_generator import random_scenario
from settings_to_try import ENCODINGS, FAULTS

RULE = {"trust": "principal", "step": 0.05, "threshold": 0.1}


def test_without_faults(everywhere, small):
    rules = ["auto", "principal", "distance", "oracle", "everyone", "nobody"]
    result = everywhere(small, algorithm=[{"trust": rule} for rule in rules])
    assert len({facts["digest"] for facts in result.summary["algorithms"].values()}) > 3


def test_when_nothing_is_sent_at_all(everywhere, small):
    result = everywhere(small, data={"order": 1}, algorithm=[{"trust": "nobody"}])
    assert result.algorithms["messages.sent"].tolist() == [0]


@pytest.mark.parametrize("fault", [[], [FAULTS["random delay"]]], ids=["clean", "late"])
def test_more_runs_than_a_byte_can_count(everywhere, small, fault):
    summary = everywhere(small, runs=300, iterations=40, fault=fault).summary
    messages = summary["algorithms"]["principal"]["messages"]
    assert messages["sent"] == summary["links"] * 40
    assert messages["delivered"] + messages["lost"] == pytest.approx(messages["sent"])


@pytest.mark.parametrize("name", FAULTS)
def test_each_fault_fires_and_repeats(everywhere, inline, small, name):
    """A screen alone would change the estimates, so there is one with and without the fault."""
    small["algorithm"][0]["screening"] = name.startswith(("noise", "corrupt", "lying"))
    result = everywhere(small, fault=[FAULTS[name]])
    assert result.summary["faults"][0]["fired"] > 0
    is_unchanged = (result.estimates("principal") == inline.run(small).estimates("principal")).all()
    assert is_unchanged == (name == "duplicate")


@pytest.mark.parametrize("faults", [[], [FAULTS["loss"]]], ids=["clean", "lossy"])
def test_each_way_of_sending_less(everywhere, small, faults):
    algorithms = [
        RULE | {"name": f"{name} {part}", part: encoding}
        for name, encoding in ENCODINGS.items()
        for part in ("signals", "estimates")
    ]
    full, *frugal = everywhere(
        small, algorithm=[RULE, *algorithms], fault=faults
    ).algorithms.payload_bytes
    assert all(0 < payload < full for payload in frugal)


def test_a_lone_lane_with_many_neighbours(everywhere, small):
    """One run of one node is where NumPy would switch to pairwise sums."""
    result = everywhere(
        small,
        runs=1,
        graph={"kind": "complete", "nodes": 9},
        data={"order": 9, "filters": 1},
        algorithm=[{"trust": "everyone"}, RULE | {"step": 0.01}],
    )
    assert result.algorithms.msd_db.notna().all()


def test_an_added_algorithm_changes_nothing_for_the_others(inline, small):
    faults = [FAULTS["loss"], FAULTS["corrupt"], FAULTS["lying noise"]]
    alone = inline.run(small, fault=faults)
    other = {"trust": "everyone", "signals": {"bits": 4}}
    together = inline.run(small, fault=faults, algorithm=[other, *small["algorithm"]])
    assert alone.algorithms.digest["principal"] == together.algorithms.digest["principal"]


def test_an_added_fault_changes_nothing_before_it_starts(inline, small):
    small["algorithm"][0]["screening"] = True
    before = inline.run(small, fault=[FAULTS["loss"]]).curves.msd_db
    late = {"kind": "corrupt", "rate": 0.5, "start": 60}
    after = inline.run(small, fault=[late, FAULTS["loss"]]).curves.msd_db
    assert before[:60].equals(after[:60])
    assert not before[60:].equals(after[60:])


@pytest.mark.parametrize("seed", range(40))
def test_generated_scenarios_give_the_same_inline_and_packed(inline, packed, seed):
    result = inline.run(random_scenario(seed))
    assert packed.run(random_scenario(seed)).digest == result.digest
    for facts in result.summary["algorithms"].values():
        # An attack may make an algorithm diverge, and it then has no counts.
        if not facts["diverged"] and (messages := facts["messages"])["sent"] is not None:
            assert messages["sent"] == pytest.approx(messages["delivered"] + messages["lost"])
