"""Own measures, skipped messages and shared draws, by way of the two examples that use them."""

import re
from pathlib import Path

import numpy as np
import pytest

import graphlms
from graphlms import InputError, RunError, Scenario
from graphlms.agents import Measure, Program
from graphlms.agents.measure import TAKEN
from graphlms.analysis.report.reports import page_of

EXAMPLES = Path(__file__).parents[2] / "examples"
PROXSKIP = Scenario(EXAMPLES / "proxskip.toml").set({"runs": 3, "graph.nodes": 6, "data.order": 5})
SOCIAL = Scenario(EXAMPLES / "social_learning.toml").set({"runs": 4, "iterations": 150})
PAIR = {"graph": {"kind": "path", "nodes": 2}, "data": {"problem": "average"}, "iterations": 10}


def test_proxskip_is_exact_and_billed_only_when_its_coin_falls(inline):
    result = inline.run(PROXSKIP, iterations=800)
    facts, links = result.summary["algorithms"]["ProxSkip"], result.summary["links"]
    assert facts["msd_db"] < -150
    assert facts["unmet"] == []
    assert facts["measures"]["exchanges"] == pytest.approx(0.2 * 800, rel=0.2)
    assert facts["messages"]["sent"] == pytest.approx(links * facts["measures"]["exchanges"])
    assert facts["payload_bytes"] == pytest.approx(5 * 8 * facts["messages"]["sent"])
    sent = result.traffic.query("algorithm == 'ProxSkip'").sent * 3 / links
    assert set(sent.round(9)) == {0, 1, 2, 3}  # all nodes of a run agree, and the runs do not
    assert result.progress.query("algorithm == 'ProxSkip'").exchanges.is_monotonic_increasing
    assert result.plot("measures").axes[0].get_ylabel() == "Rounds with messages"


HARSH = {
    "iterations": 70,
    "links": {"radio": "802.15.4", "medium": "broadcast", "retries": 1},
    "fault": [
        {"kind": "loss", "rate": 0.1},
        {"kind": "crash", "nodes": [1], "start": 9, "stop": 40},
    ],
}


@pytest.mark.parametrize(
    "example", [PROXSKIP, SOCIAL.set({"graph.nodes": 6})], ids=["skip", "social"]
)
def test_with_clocks_faults_actors_and_an_extension(everywhere, inline, tmp_path, example):
    whole = everywhere(example, **HARSH)
    inline.run(example, **HARSH | {"iterations": 50}, out=tmp_path / "short", report=False)
    longer = inline.run(extend=tmp_path / "short", iterations=70)
    assert longer.digest == whole.digest
    assert longer.progress.iloc[:, 1:].to_numpy() == pytest.approx(
        whole.progress.iloc[:, 1:].to_numpy(), nan_ok=True
    )


def test_social_learning_goes_by_the_share_that_decides_rightly(inline, tmp_path):
    result = inline.run(SOCIAL, out=tmp_path / "out")
    facts, beliefs = result.summary["algorithms"], result.estimates("together")
    assert (facts["together"]["right"], facts["alone"]["right"]) == (pytest.approx(1, abs=0.02), 0)
    assert facts["together"]["measures"]["right"] == (beliefs.argmax(axis=2) == 0).mean()
    assert facts["together"]["msd_db"] is facts["alone"]["to_target"] is None
    curve = result.curves.query("algorithm == 'together'").right.to_numpy()
    assert facts["together"]["to_target"]["iterations"] == 1 + np.argmax(curve >= 0.95)
    opening = page_of(graphlms.load(tmp_path / "out")).section("In short")[1]
    assert opening.startswith("The final “Nodes that decide rightly” is")
    assert "with “together” and 0.0% with “alone”" in opening
    page = (tmp_path / "out" / "report.html").read_text()
    prose = re.sub(r"<(style|svg).*?</\1>|<[^>]*>|figures/\S*", "", page, flags=re.S)
    assert "To reach 95.0% in “Nodes that decide rightly”" in prose
    assert not re.findall(".{0,40}(?:[Ee]rror|MSD).{0,40}", prose)


def test_stopping_and_sweeps_go_by_that_headline(inline):
    together = SOCIAL.set({"algorithm": SOCIAL.tables["algorithm"][:1]})
    stopped = inline.run(together, iterations=5000, stop={"target": 0.9})
    assert stopped.summary["iterations"] < 400
    assert stopped.algorithms.right.item() > 0.9
    assert not inline.run(SOCIAL, stop={"target": 0.9}).summary["stop"]["met"]
    sweep = inline.run(
        together, iterations=30, sweep={"seed": [1, 2, 3], "data.options.noise": [1, 9]}
    )
    means = sweep.sweep.groupby("data.options.noise")[["right", "measures.right"]].mean()
    assert sweep.means[["right", "measures.right"]].to_numpy() == pytest.approx(means.to_numpy())
    assert ((sweep.means.low <= sweep.means.right) & (sweep.means.high <= 1)).iloc[1]
    assert "% with “data.options.noise = 1” and " in page_of(sweep).section("In short")[1]
    assert sweep.plot("sweep-1").axes[0].get_ylabel() == "Nodes that decide rightly"


class Counts(Program):
    reports = (Measure("power", unit="dB"),)

    def setup(self):
        self.steps = self.state()

    def iterate(self, now):
        self.steps += 1
        yield from ()

    def measures(self):
        return {"count": self.steps, "power": 10.0**self.steps}


def test_a_measure_is_a_mean_over_the_scored_nodes(inline):
    """Node 0 crashes for good and keeps its count, and node 1 sleeps for four iterations."""
    faults = [
        {"kind": "crash", "nodes": [0], "start": 3},
        {"kind": "sleep", "nodes": [1], "rate": 1.0, "stop": 4},
    ]
    result = inline.run(
        PAIR, graph={"kind": "path", "nodes": 3}, algorithm=[{"program": Counts}], fault=faults
    )
    assert result.progress["count"].tolist()[2:4] == pytest.approx([6 / 3, 7 / 3])
    assert result.algorithms["measures.count"].item() == pytest.approx((3 + 6 + 10) / 3)
    assert result.algorithms["measures.power"].item() == pytest.approx(
        10 * np.log10((1e3 + 1e6 + 1e10) / 3)
    )


class Mistaken(Program):
    def setup(self, name="size", entries=(), when=None, may_skip=None):
        self.name, self.entries, self.when = name, entries, when
        self.x = self.port(1, may_skip=may_skip)

    def iterate(self, now):
        yield self.x.send(self.estimate, when=self.when)

    def measures(self):
        return {self.name: np.ones((*self.entries, self.node.lanes))}


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"name": "iteration"}, "the name 'iteration', which is taken"),
        ({"entries": [3]}, "measures gave the shape .3, 2., but should give lanes"),
        ({"when": 0.5}, "`when` of port x should be true or false for each lane"),
        ({"when": True, "may_skip": False}, "must be declared with may_skip=True"),
    ],
)
def test_mistakes_are_named(inline, options, complaint):
    with pytest.raises((RunError, InputError), match=complaint):
        inline.run(PAIR, algorithm=[{"program": Mistaken, "options": {"program": options}}])


def test_no_measure_can_take_the_place_of_a_result(inline):
    data = {"problem": "table", "samples": 20, "loss": "logistic", "ridge": 0.1, "held_out": 0.2}
    result = inline.run(PAIR, data=data, links={"battery": 1.0})
    tables = [result.algorithms, result.curves, result.nodes, result.runs, result.progress]
    assert {column.partition(".")[0] for table in tables for column in table} <= TAKEN
