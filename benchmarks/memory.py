"""The estimate of memory that `graphlms check` prints, beside the peak of an inline run.

python benchmarks/memory.py [CASE ...]

Each case runs in a fresh process, takes checkpoints as a long run would, and writes its folder and
report. The peak is the growth of the resident memory over what the process held after a tiny run,
which does the imports. It needs Linux.
"""

import multiprocessing
import re
import sys
import tempfile
from pathlib import Path

import numpy as np

import graphlms
from graphlms.network.runtime import checkpoint_policy
from graphlms.scenarios.setup import prepare
from graphlms.scenarios.sizing import Sizing

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from memory_cases import cases


def resident(key):
    return 1024 * int(re.search(rf"{key}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


def measure(name):
    checkpoint_policy._SAVED_BYTES_PER_SECOND = float("inf")
    with tempfile.TemporaryDirectory() as folder:
        scenario = cases(Path(folder))[name]()
        graphlms.run({"iterations": 2, "graph": {"nodes": 9}}, inline=True, out=f"{folder}/tiny")
        Path("/proc/self/clear_refs").write_text("5")  # the peak starts afresh
        before = resident("VmRSS")
        graphlms.run(scenario, inline=True, out=f"{folder}/out")
        peak = resident("VmHWM") - before
        return Sizing(prepare(scenario).job).memory(), peak


if __name__ == "__main__":
    print(f"{'case':28}{'estimate':>10}{'peak':>10}{'ratio':>7}")
    ratios = []
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for name in sys.argv[1:] or cases(Path()):
            estimate, peak = pool.apply(measure, (name,))
            ratios.append(estimate / peak)
            sizes = f"{estimate / 1e6:7,.0f} MB{peak / 1e6:7,.0f} MB"
            print(f"{name:28}{sizes}{ratios[-1]:7.2f}", flush=True)
    print(f"The estimate is {np.min(ratios):.2f} to {np.max(ratios):.2f} times the peak.")
