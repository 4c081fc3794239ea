"""A user's code is refused if its numbers depend on what is computed beside it."""

import time
from dataclasses import dataclass

import numpy as np
import pytest

from graphlms import InputError, RunError, Scenario
from graphlms.agents import Combination, Program, Trust
from graphlms.cli.check import print_check
from graphlms.network.faults import Distorting
from graphlms.network.problems import Cost
from graphlms.scenarios import trials
from graphlms.scenarios.setup import prepare

RING = {"iterations": 60, "graph": {"kind": "ring", "nodes": 6}, "data": {"problem": "regression"}}
TABLE = {"problem": "table", "samples": 30, "order": 3}


class Clips(Program):
    def setup(self, how):
        self.how, self.x = how, self.port(self.node.order)
        self.generator = np.random.default_rng(0)

    def iterate(self, now):
        slope = now.gradient(self.estimate)
        slope = {
            "rightly": lambda: slope / np.maximum(np.linalg.norm(slope, axis=0), 0.1),
            "by BLAS": lambda: np.tanh(np.eye(len(slope)) @ slope),
            "all lanes": lambda: slope / max(np.linalg.norm(slope), 0.1),
            "mean": lambda: slope - slope.mean(axis=1, keepdims=True),
            "own generator": lambda: slope + self.generator.normal(size=slope.shape),
            "np.random": lambda: slope + np.random.normal(size=slope.shape),  # noqa: NPY002
            "if": lambda: slope if slope[0] > 0 else -slope,
            "shapes": lambda: slope * np.ones(len(slope)),
            "hangs": lambda: time.sleep(60),
        }[self.how]()
        self.estimate = self.mix((yield self.x.send(self.estimate - self.step * slope)))


def clipping(how, **tables):
    return RING | {"algorithm": [{"program": Clips, "options": {"program": {"how": how}}}]} | tables


@pytest.mark.parametrize("how", ["rightly", "by BLAS"])
def test_code_that_keeps_lanes_apart_runs(inline, how):
    one, five = (inline.run(clipping(how), runs=runs).estimates("Clips")[0] for runs in (1, 5))
    assert one == pytest.approx(five)


@pytest.mark.parametrize("data", [RING["data"], TABLE])
@pytest.mark.parametrize("how", ["all lanes", "mean", "own generator"])
def test_a_program_that_mixes_lanes(inline, how, data):
    with pytest.raises(InputError, match=r"algorithm\.0: Clips mixes lanes.*axis=0"):
        inline.run(clipping(how, data=data))


def test_unkeyed_draws_are_refused_by_check_too():
    with pytest.raises(
        InputError, match=r"Clips gave other numbers when it was tried again.*np\.random"
    ):
        print_check(Scenario(clipping("np.random")))


class Outliers(Trust):
    def test(self, now):
        gap = np.square(now.theirs - now.estimate).sum(axis=1)
        return gap <= gap.mean()


class Scaled(Combination):
    def combine(self, now, use):
        return now.own / max(1e-3, np.abs(now.own).max())


@dataclass(kw_only=True)
class Hum(Distorting):
    def distort(self, values, kind, iteration):
        return values + values.std()


class Centred(Cost):
    def sample(self, random):
        noise = random.normal(self.order)
        return noise - noise.mean()

    def gradient(self, at, sample):
        return at - sample

    def optimum(self):
        return np.zeros(self.order)


@pytest.mark.parametrize(
    ("tables", "name"),
    [
        ({"algorithm": [{"trust": Outliers}]}, "Outliers"),
        ({"algorithm": [{}, {"name": "b", "combine": Scaled}]}, "1: Scaled"),
        ({"fault": [{"kind": Hum, "start": 55}], "algorithm": [{"trust": "everyone"}]}, "Hum"),
        ({"data": {"problem": Centred, "order": 2}}, "Centred"),
    ],
)
def test_rules_faults_and_problems_are_tried_too(inline, tables, name):
    with pytest.raises(InputError, match=f"{name} mixes lanes"):
        inline.run(RING | tables)


@pytest.mark.parametrize("how", ["if", "shapes"])
def test_an_error_of_shapes_explains_the_lanes(inline, how):
    with pytest.raises(RunError, match="one more axis at its end"):
        inline.run(clipping(how))


def test_code_that_hangs_is_left_to_the_run(monkeypatch):
    monkeypatch.setattr(trials, "MOST_SECONDS", 1)
    began = time.monotonic()
    assert not prepare(Scenario(clipping("hangs"))).job.experiment.may_pad
    assert time.monotonic() - began < 30
