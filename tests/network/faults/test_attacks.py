"""Attacks and defences against plain transcriptions of their formulas, and with all else."""

import numpy as np
import pandas as pd
import pytest
from scenario_generator import attacked
from settings_to_try import ENCODINGS
from studying import assert_same
from timed_scenarios import random_timed_scenario

from graphlms import InputError, Scenario
from graphlms.agents.catalog import PROGRAMS
from graphlms.network.engine import loop

EDGES = [(0, 1), (0, 2), (0, 3), (0, 4), (1, 2), (2, 3), (3, 4), (4, 5), (1, 5), (2, 5), (1, 6)]
EDGES += [(2, 4)]
LINKED = np.zeros((7, 7), bool)
LINKED[*np.transpose(EDGES)] = True
LINKED |= LINKED.T
DEGREES = LINKED.sum(axis=1)
METROPOLIS = LINKED / (1 + np.maximum.outer(DEGREES, DEGREES))
UNIFORM = LINKED / (1 + DEGREES[:, None])
LIARS = [1, 3]
VALUES = np.random.default_rng(1).normal(size=(7, 3))
ATTACKS = {
    "offset": {"size": [0.1, 0, -0.3], "period": 4},
    "alie": {},
    "dissensus": {"size": 0.7},
}
RULES = {
    "uniform": {"combine": "uniform"},
    "metropolis": {"combine": "metropolis"},
    "clipped": {"combine": "clipped"},
    "radius": {"combine": "clipped", "options": {"combine": {"radius": 0.4}}},
    "ios": {"combine": "ios", "options": {"combine": {"liars": 2}}},
    "leaky": {"combine": "leaky", "options": {"combine": {"window": 5}}},
}
CLOCKS = {
    "rounds": {},
    "waiting": {"compute": [0.001, 0.01]},
    "free": {"period": [0.01, 0.03], "slot": 0.01, "stagger": True},
}
PLUGIN = """
from dataclasses import dataclass
import numpy as np
from graphlms.agents import Trust
from graphlms.network.faults import Forging
from graphlms.network.problems import Cost

class Truthful(Forging):
    def forge_for(self, receiver, kind, iteration):
        return receiver.theirs

class Silent(Forging):
    def forge(self, values, kind, iteration):
        return values

class Echo(Forging):
    def fires(self, span):
        return (np.array(span) % 2 == 0)[:, None]

    def forge_for(self, receiver, kind, iteration):
        return receiver.own + self.labels.astype(float)

class Careless(Forging):
    def forge_for(self, receiver, kind, iteration):
        return receiver.own * 0 + receiver.own.mean()

class Fitted(Trust):
    def test(self, now):
        return now.heard

    def own_fit(self):
        return np.full((3, self.node.lanes), 0.2), np.full((3, self.node.lanes), 0.04)

class Logistic(Cost):
    def gradient(self, at, sample):
        margins = (self.features * at).sum(axis=1)
        signs = 2 * self.targets - 1
        slopes = -signs / (1 + np.exp(signs * margins)) * self.shares
        return (self.features * slopes[:, None]).sum(axis=0) + 0.1 * at

    def flip_labels(self):
        self.targets = 1 - self.targets
"""


@pytest.fixture
def own(tmp_path):
    (tmp_path / "own.py").write_text(PLUGIN)
    return lambda name: f"{tmp_path}/own.py:{name}"


def averaging(algorithms, fault, **keys):
    return {
        "iterations": 8,
        "graph": {"source": LINKED * 1.0},
        "data": {"problem": "average", "values": VALUES.tolist()},
        "algorithm": [{"name": name, "screening": False} | a for name, a in algorithms.items()],
        "fault": [{"kind": "byzantine", "nodes": LIARS} | fault],
        "report": {"fault_impact": False},
    } | keys


def lie(attack, x, k, liar, w, age):
    honest = [n for n in np.flatnonzero(LINKED[k]) if n not in LIARS]
    if attack == "offset":
        return x[liar] + np.array([0.1, 0, -0.3]) * (1 if age % 4 < 2 else -1)
    if attack == "alie":
        return x[honest].mean(axis=0) - 1.5 * x[honest].std(axis=0) if honest else x[k]
    return x[k] - 0.7 * sum(w[k, n] * (x[n] - x[k]) for n in honest) / w[k, LIARS].sum()


def combined(rule, own, heard, w, means):
    """`heard` and `w` are by neighbour."""
    gaps = {n: value - own for n, value in heard.items()}
    if rule in ("clipped", "radius"):
        norms = {n: np.linalg.norm(gap) for n, gap in gaps.items()}
        radius = 0.4 if rule == "radius" else sorted(norms.values())[(len(norms) - 1) // 2]
        gaps = {n: gap * min(1, radius / (norms[n] or 1)) for n, gap in gaps.items()}
    if rule == "leaky":
        gaps = {n: gap - means[n] for n, gap in gaps.items()}
        for n, gap in gaps.items():
            means[n] += gap / 5
    if rule != "ios":
        return own + sum(w[n] * gap for n, gap in gaps.items())
    kept = dict(heard)
    for _ in range(3):
        mean = np.average([own, *kept.values()], 0, [1 - w.sum(), *w[list(kept)]])
        kept.pop(max(kept, key=lambda n: np.linalg.norm(kept[n] - mean), default=0), None)
    return mean


@pytest.mark.parametrize("attack", ATTACKS)
def test_each_attack_on_each_defence_equals_its_formula(inline, attack):
    fault = {"attack": attack, "start": 1, "stop": 7} | ATTACKS[attack]
    result = inline.run(averaging(RULES, fault))
    for rule in RULES:
        w = UNIFORM if rule in ("uniform", "leaky") else METROPOLIS
        x, means = VALUES, np.zeros((7, 7, 3))
        for i in range(8):
            heard = [
                {
                    n: lie(attack, x, k, n, w, i - 1) if n in LIARS and 1 <= i < 7 else x[n]
                    for n in np.flatnonzero(LINKED[k])
                }
                for k in range(7)
            ]
            x = np.array([combined(rule, x[k], heard[k], w[k], means[k]) for k in range(7)])
        np.testing.assert_allclose(result.estimates(rule)[0], x, rtol=0, atol=1e-12, err_msg=rule)


def test_leaky_keeps_near_the_trust_rules_fit_and_minds_only_the_judged_port(inline, own):
    rule = {"trust": own("Fitted"), "trust_level": 0, "combine": "leaky"}
    rule |= {"options": {"combine": {"window": 5, "sigmas": 1.5}}}
    algorithms = {"one port": rule, "two": RULES["leaky"] | {"program": "gradient-tracking"}}
    result = inline.run(averaging(algorithms | RULES, {"attack": "offset", "size": 0}))
    x, means = VALUES, np.zeros((7, 7, 3))
    for _ in range(8):
        heard = [{n: x[n] for n in np.flatnonzero(LINKED[k])} for k in range(7)]
        free = [combined("leaky", x[k], heard[k], UNIFORM[k], means[k]) for k in range(7)]
        x = np.clip(free, np.minimum(0.2 - 0.3, x), np.maximum(0.2 + 0.3, x))
    np.testing.assert_allclose(result.estimates("one port")[0], x, rtol=0, atol=1e-12)
    assert (result.estimates("two") == result.estimates("leaky")).all()


@pytest.mark.parametrize("problem", ["table", "Logistic"])
def test_label_flip_equals_its_formula(inline, own, problem):
    numbers = np.random.default_rng(2)
    a, node = numbers.normal(size=(35, 2)), np.arange(35) % 7
    y = (a.sum(axis=1) + numbers.normal(size=35) > 0) * 1
    data = {"samples": pd.DataFrame(a).assign(y=y, node=node), "target": "y", "node": "node"}
    data |= {"problem": own(problem)} if problem != "table" else {"problem": "table"}
    data |= {"loss": "logistic", "ridge": 0.1} if problem == "table" else {}
    fault = {"attack": "label-flip", "start": 2, "stop": 6}
    result = inline.run(averaging({"a": {"step": 0.5}}, fault, data=data))
    x, w = np.zeros((7, 2)), METROPOLIS + np.diag(1 - METROPOLIS.sum(axis=1))
    for i in range(8):
        learnt = np.where(np.isin(node, LIARS) & (2 <= i < 6), 1 - y, y)
        slopes = (1 / (1 + np.exp(-(a * x[node]).sum(axis=1))) - learnt)[:, None] * a
        gradient = np.array([slopes[node == k].mean(axis=0) for k in range(7)]) + 0.1 * x
        x = w @ (x - 0.5 * gradient)
    np.testing.assert_allclose(result.estimates("a")[0], x, rtol=0, atol=1e-12)


def test_a_users_fault_tells_each_receiver_another_lie(inline, own):
    fault = {"kind": own("Echo")}
    result = inline.run(averaging({"a": RULES["uniform"]}, fault, iterations=4))
    x = VALUES
    for i in range(4):
        heard = np.repeat(x[None], 7, axis=0)
        if i % 2 == 0:
            heard[:, LIARS] = (x + np.arange(7)[:, None])[:, None]
        x = x + np.einsum("kn,knm->km", UNIFORM, heard - x[:, None])
    np.testing.assert_allclose(result.estimates("a")[0], x, rtol=0, atol=1e-12)


def test_a_users_attack_that_mixes_lanes_is_refused(inline, own):
    scenario = averaging({"a": {}}, {"kind": own("Careless"), "nodes": [6]})
    with pytest.raises(InputError, match="Careless mixes lanes"):
        inline.run(scenario)


@pytest.mark.parametrize(
    ("clock", "access"), [*((c, None) for c in CLOCKS), ("waiting", "schedule"), ("free", "csma")]
)
def test_the_truth_told_at_the_receiver_is_encoded_as_at_the_sender(inline, own, clock, access):
    """Also where the encoder has a memory, which a crash wipes and sleep keeps."""
    algorithms = {name: {"estimates": encoding} for name, encoding in ENCODINGS.items()}
    algorithms["top"] = {"program": "choco", "estimates": {"top": 1, "bits": 4}}
    algorithms["each"] = {"program": "admm", "estimates": ENCODINGS["differential"]}
    others = [
        {"kind": "crash", "nodes": [1], "start": 9, "stop": 14},
        {"kind": "sleep", "nodes": [3], "rate": 0.3},
        {"kind": "loss", "rate": 0.1},
    ]
    if clock != "rounds":
        algorithms = {name: algorithms[name] for name in ("differential", "top")}
    digests = set()
    for kind in ("Truthful", "Silent"):
        scenario = averaging(algorithms, {"kind": own(kind)}, iterations=20, clock=CLOCKS[clock])
        scenario |= {"links": {"radio": "802.15.4", "access": access}} if access else {}
        digests.add(inline.run(scenario, fault=scenario["fault"] + others).digest)
    assert len(digests) == 1


def test_a_lie_is_rounded_like_any_message(inline):
    scenario = averaging({"a": {"estimates": {"format": "float16"}}}, {"attack": "alie"})
    heard = inline.run(scenario, iterations=1, trace={"nodes": [0]}).traced_links
    heard = heard.query("sender == '1' and receiver == '0'").filter(like="message_psi")
    expected = lie("alie", VALUES, 0, 1, None, 0).astype(np.float16)
    assert heard.to_numpy()[0].tolist() == expected.tolist()


def test_a_neighbour_that_is_down_does_not_count_as_honest(inline):
    scenario = averaging({"a": RULES["uniform"]}, {"attack": "alie"}, iterations=1)
    result = inline.run(scenario, fault=[*scenario["fault"], {"kind": "crash", "nodes": [2]}])
    np.testing.assert_allclose(result.estimates("a")[0, 0], (VALUES[0] + 3 * VALUES[4]) / 4)


def test_with_free_clocks_a_liar_knows_the_latest_of_a_slow_neighbour(inline):
    clock = {"period": {"default": 0.01, "2": 0.04}, "slot": 0.01}
    scenario = averaging({"a": {}}, {"attack": "alie", "size": 0}, clock=clock)
    result = inline.run(scenario, iterations=3, trace={"nodes": [0, 4]})
    heard = result.traced_links.query("sender == '1' and receiver == '0'").message_psi_0
    sent = result.traced_nodes.query("node == '4'").message_psi_0
    np.testing.assert_allclose(heard, (sent.to_numpy() + VALUES[2, 0]) / 2)


def test_an_offset_finds_its_entry_when_they_take_turns(inline):
    turns = {"a": {"estimates": {"entries": 1}}}
    lied, true = (
        inline.run(averaging(turns, {"attack": "offset", "size": [0, size, 0]})).estimates("a")
        for size in (1, 0)
    )
    assert (lied != true).any(axis=(0, 1)).tolist() == [False, True, False]


def test_leaky_links_stop_a_small_lie_whether_it_is_steady_or_not(inline):
    def errors(**attack):
        return inline.run(
            iterations=900,
            graph={"nodes": 12, "neighbors": 4},
            data={"filters": [[0.5, 0.4, 0.9]]},
            algorithm=[{"name": rule, "combine": rule} for rule in ("uniform", "leaky")],
            fault=[{"kind": "byzantine", "nodes": [2, 7], "attack": "offset"} | attack],
            report={"fault_impact": False},
        ).algorithms.msd_db

    for period in (None, 600):
        uniform, leaky = errors(size=[0, 0, 0.04], period=period)
        assert leaky < uniform - 6


@pytest.mark.parametrize("seed", [44, 48, 55])
def test_no_batch_or_extension_changes_a_bit(inline, monkeypatch, tmp_path, seed):
    scenario = attacked(random_timed_scenario(seed))
    scenario["fault"] = [fault for fault in scenario["fault"] if fault["kind"] != "drift"]
    together = inline.run(scenario)
    if "input" not in scenario["data"] and scenario["graph"].get("kind") != "waypoints":
        inline.run(scenario, iterations=60, out=tmp_path / "short", report=False)
        assert_same(inline.run(extend=tmp_path / "short", iterations=70), together)
    monkeypatch.setattr(loop, "grouped", lambda degrees, *_, **__: np.c_[: len(degrees)])
    assert inline.run(scenario).digest == together.digest


@pytest.mark.parametrize("clock", ["rounds", "free"])
def test_every_placement_gives_the_same(everywhere, clock):
    algorithms = {"clipped": RULES["clipped"] | {"estimates": {"bits": 6}}}
    if clock == "rounds":
        algorithms |= {name: {"program": name} for name in PROGRAMS}
        algorithms |= {name: RULES[name] for name in ("ios", "leaky")}
    data = {"problem": "table", "samples": 70, "loss": "logistic", "ridge": 0.1, "batch": 3}
    faults = [
        {"kind": "byzantine", "nodes": [node], "attack": attack, "size": 0.5}
        for node, attack in enumerate([*ATTACKS, "label-flip"])
    ]
    everywhere(averaging(algorithms, {}, data=data, clock=CLOCKS[clock]) | {"fault": faults})


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"attack": "offset"}, "an offset needs a `size`"),
        ({"attack": "offset", "size": [1, 2]}, "fault.0.size: has 2 entries, but .* has 3"),
        ({"attack": "alie", "size": [1, 2, 3]}, "a single number"),
        ({"attack": "alie", "period": 10}, "`period` goes only with"),
        ({"attack": "label-flip"}, "no labels to flip"),
    ],
)
def test_what_makes_no_sense_is_refused(inline, fault, cause):
    with pytest.raises(InputError, match=cause):
        inline.run(Scenario(averaging({"a": {}}, fault)))
