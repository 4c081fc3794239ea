"""PyTorch modules as models. `make test-torch` runs these."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import graphlms
from graphlms import InputError
from graphlms.problems.table.network import Network, slopes

EXAMPLES = Path(__file__).parents[2] / "examples"


class Plain(nn.Sequential):
    def __init__(self, width=16):
        super().__init__(nn.Flatten(), nn.Linear(64, width), nn.ReLU(), nn.Linear(width, 10))


class Normalized(nn.Sequential):
    def __init__(self):
        layers = [nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.Flatten(), nn.Dropout(0.2)]
        super().__init__(*layers, nn.Linear(144, 10))


def training(model, algorithm=None, **tables):
    data = {"problem": "table", "dataset": "digits", "loss": "softmax", "batch": 16, "model": model}
    return {
        "iterations": 70,
        "runs": 2,
        "graph": {"kind": "ring", "nodes": 3},
        "data": data | tables.pop("data", {}),
        "algorithm": [{"name": "a"} | (algorithm or {})],
        "report": {"fault_impact": False},
    } | tables


def test_the_numpy_networks_gradient_is_torchs():
    torch.manual_seed(0)
    module, inputs, labels = Plain(), torch.rand(32, 64), torch.randint(10, (32,))
    nn.functional.cross_entropy(module(inputs), labels).backward()
    at = nn.utils.parameters_to_vector(module.parameters()).detach().numpy()
    ours = np.empty_like(at)
    Network((64, 16, 10)).gradient(
        at, None, inputs.numpy(), lambda z: slopes("softmax", labels.numpy(), 1 / 32, z), 0, ours
    )
    theirs = torch.cat([parameter.grad.ravel() for parameter in module.parameters()])
    np.testing.assert_allclose(ours, theirs, atol=1e-7)


def test_a_lone_node_learns_as_torchs_own_optimiser_does(inline):
    inputs, labels = torch.rand(41, 1, 8, 8), torch.arange(41) % 10
    data = {"dataset": None, "samples": inputs.numpy(), "target": labels.numpy(), "batch": None}
    data |= {"held_out": 0.01, "options": {"width": 5}}
    tables = {"data": data, "runs": 1, "graph": {"kind": "path", "nodes": 1}}
    start = inline.run(training(Plain, {"step": 1e-30}, **tables), iterations=1)
    result = inline.run(training(Plain, {"step": 0.1, "momentum": 0.9}, **tables), iterations=10)
    ends = []
    for held_out in range(41):
        module, kept = Plain(5), torch.arange(41) != held_out
        nn.utils.vector_to_parameters(torch.tensor(start.estimates("a")[0, 0]), module.parameters())
        optimiser = torch.optim.SGD(module.parameters(), lr=0.1, momentum=0.9)
        for _ in range(10):
            optimiser.zero_grad()
            nn.functional.cross_entropy(module(inputs[kept]), labels[kept]).backward()
            optimiser.step()
        ends.append(nn.utils.parameters_to_vector(module.parameters()).detach().numpy())
    assert np.abs(ends - result.estimates("a")[0, 0]).max(axis=1).min() < 1e-6


def test_dropout_and_batch_statistics_are_the_same_everywhere(everywhere, inline, tmp_path):
    scenario = training(
        Normalized, fault=[{"kind": "crash", "nodes": [1], "start": 20, "stop": 40}]
    )
    before = torch.get_rng_state(), torch.get_num_threads()
    result = everywhere(scenario)
    assert torch.equal(before[0], torch.get_rng_state())
    assert before[1] == torch.get_num_threads()
    facts = result.summary["algorithms"]["a"]
    assert min(facts["held_out_accuracy"], facts["node_held_out_accuracy"]) > 0.85
    short = inline.run(scenario, iterations=50, out=tmp_path / "short", report=False)
    extended = inline.run(extend=short.folder, iterations=70)
    assert extended.summary["algorithms"]["a"] == facts


class Unruly(Plain):
    def forward(self, inputs):
        return super().forward(inputs * float(np.random.default_rng().random()))


class Narrow(nn.Linear):
    def __init__(self, inputs=64):
        super().__init__(inputs, 3)

    def forward(self, inputs):
        return super().forward(inputs.flatten(1))


@pytest.mark.parametrize(
    ("model", "data", "said"),
    [
        (Unruly, {}, "no run could be repeated"),
        (Narrow, {}, "gives 3 outputs, but the loss needs one for each of the 10 classes"),
        (Narrow, {"options": {"inputs": 5}}, r"failed on a batch of the shape \(8, 1, 8, 8\)"),
        (Plain, {"options": {"depth": 2}}, "failed while setting up"),
        (Plain, {"layers": [3]}, "not both"),
        (f"{EXAMPLES}/fashion.py:LeNet", {}, "has no Module class 'LeNet'"),
    ],
)
def test_refusals(inline, model, data, said):
    with pytest.raises(InputError, match=said):
        inline.run(training(model, data=data))


def test_the_example_runs_on_images_of_its_size(inline):
    images = np.random.default_rng(0).integers(256, size=(400, 28, 28), dtype=np.uint8)
    data = {"data.samples": images, "data.target": np.arange(400) % 10, "data.held_out": 0.1}
    result = inline.run(graphlms.Scenario(EXAMPLES / "fashion.toml").set(data), iterations=3)
    assert result.summary["order"] == 5402


def test_a_run_without_a_module_never_imports_torch():
    script = (
        "import sys, graphlms; graphlms.run('digits', inline=True, iterations=2);"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)
