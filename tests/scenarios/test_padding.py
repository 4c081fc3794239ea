"""Users' classes share padded batches only where that changes none of their numbers."""

import re
from pathlib import Path

import pytest

from graphlms import Scenario
from graphlms.agents.catalog import PROGRAMS
from graphlms.scenarios import trials
from graphlms.scenarios.setup import prepare

UNEVEN = {
    "iterations": 150,
    "graph": {"kind": "barabasi-albert", "nodes": 14, "neighbors": 2},
    "data": {"problem": "regression", "filters": [[-0.5, -0.4]]},
    "report": {"fault_impact": False},
}
RULE = """
import numpy as np
from graphlms.agents import Combination

class Mine(Combination):
    def setup(self, gently=False):
        self.seen, self.gently = self.state(), gently
        degree = self.node.degree
        self.last, self.age = self.state(1 + degree), self.state(degree)

    def combine(self, now, use):
        self.seen += 1
        masked = (now.own + (now.theirs * use[:, None]).sum(axis=0)) / (1 + use.sum(axis=0))
        {}
        return masked
"""
HARMLESS = [
    "pass",
    "masked = (masked + now.own) / 2 if self.gently else masked",
    "masked = now.own if now.iteration % 10 == 0 else masked",
    "now.theirs[...] = use[...] = 7",
    "masked = masked + 0.01 * now.theirs.sum(axis=0)",
    "self.age += 1; masked = masked + 1e-4 * (self.age * use).sum(axis=0)",
]
HARMFUL = [
    "masked = (now.own + now.theirs.sum(axis=0)) / (1 + self.node.degree)",
    "masked = np.where(self.seen > 100, now.theirs.mean(axis=0), masked)",
    "masked = now.theirs.mean(axis=0) if now.iteration > 100 else masked",
    "masked = 0.9 * masked + 0.1 * now.theirs.max(axis=0)",
    "masked = masked * (1 - 0.01 * min(self.node.degree, 3))",
    "masked = masked * (1 - 0.01 * max(self.node.degree, 4))",
    "masked = (masked + now.theirs[-1]) / 2",
    "masked = np.where(self.seen < 30 * self.node.degree, now.own, masked)",
    "masked = masked + (now.iteration > 100) * 0.01 * len(now.theirs)",
    "for _ in range(now.iteration // 100 % 2 * (now.iteration < 120)): masked = now.theirs.mean(0)",
    "masked = [lambda: masked, lambda: now.theirs.mean(axis=0)][now.iteration == 100]()",
    "self.age = np.where(use, 0, self.age + 1); masked = masked * (self.age < 90).all(axis=0)",
    "self.age = np.where(use, self.seen, self.age); masked *= (self.seen - self.age < 90).all(0)",
    "self.age += now.iteration > 60; masked *= ((self.age * ~use).sum(axis=0) < 30)",
]


def may_pad(scenario):
    return prepare(Scenario(scenario)).job.experiment.may_pad


def with_rule(tmp_path, line):
    (tmp_path / "mine.py").write_text(RULE.format(line))
    return UNEVEN | {"algorithm": [{"trust": "everyone", "combine": f"{tmp_path}/mine.py:Mine"}]}


@pytest.mark.parametrize("line", HARMLESS + HARMFUL)
def test_a_rule_is_padded_just_where_that_changes_no_bit(inline, tmp_path, monkeypatch, line):
    scenario = with_rule(tmp_path, line)
    assert may_pad(scenario) == (line in HARMLESS)
    digests = set()
    for verdict in ("", "may pad"):
        monkeypatch.setattr(trials, "_verdicts", dict.fromkeys(trials._verdicts, verdict))
        digests.add(inline.run(scenario).digest)
    assert len(digests) == 1 + (line in HARMFUL)


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_copy_of_a_program_is_padded(tmp_path, program):
    kind = PROGRAMS[program]
    source = Path(__import__(kind.__module__, fromlist="_").__file__).read_text()
    (tmp_path / "copied.py").write_text(source)
    assert may_pad(UNEVEN | {"algorithm": [{"program": f"{tmp_path}/copied.py:{kind.__name__}"}]})


def test_the_manuals_classes_are_padded(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/extending.md").read_text()
    blocks = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    (tmp_path / "m.py").write_text("\n".join(block for block in blocks if "\nclass " in block))
    algorithms = [
        {"trust": f"{tmp_path}/m.py:PredictsWell"},
        {"program": f"{tmp_path}/m.py:GradientTracking"},
        {"name": "signs", "estimates": {"format": f"{tmp_path}/m.py:SignAndSize"}},
    ]
    faults = [{"kind": f"{tmp_path}/m.py:Jammer"}]
    faults += [{"kind": f"{tmp_path}/m.py:Contrary", "nodes": [1]}]
    assert may_pad(UNEVEN | {"algorithm": algorithms, "fault": faults})


def test_a_fault_that_looks_at_all_links_is_not_padded(tmp_path):
    (tmp_path / "f.py").write_text(
        "from graphlms.network.faults import Distorting\n"
        "class Echo(Distorting):\n"
        "    def distort(self, values, kind, iteration):\n"
        "        return values + 0.1 * values.mean(axis=0)\n"
    )
    assert not may_pad(UNEVEN | {"fault": [{"kind": f"{tmp_path}/f.py:Echo", "start": 100}]})
