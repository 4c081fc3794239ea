"""What recording costs, and how large and quick explore.html is.

python benchmarks/explore.py cost
python benchmarks/explore.py page NODES ITERATIONS     # needs chromium on PATH
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import graphlms

CASES = {
    "quickstart": ("quickstart", {}, 21),
    "paper": ("paper", {"runs": 20}, 5),
    "12 nodes, one run, 20,000 iterations": ("quickstart", {"runs": 1, "iterations": 20_000}, 2),
    "2,000 nodes": ("quickstart", {"runs": 1, "iterations": 4000, "graph.nodes": 2000}, 3),
    "10,000 nodes": ("quickstart", {"runs": 1, "iterations": 256, "graph.nodes": 10_000}, 9),
}
FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


def cost() -> None:
    for name, (scenario, changes, repeats) in CASES.items():
        ways = [{"report.moments": 0}, {}, {"trace.nodes": [1]}]
        turns = [[_seconds(scenario, changes | way) for way in ways] for _ in range(repeats)]
        plain, *others = np.min(turns, axis=0)
        added = ", and with a traced node ".join(f"{other / plain - 1:+.1%}" for other in others)
        print(f"{name}: {plain:.2f} s, with moments {added}", flush=True)


def _seconds(scenario: str, changes: dict) -> float:
    began = time.perf_counter()
    graphlms.run(scenario, inline=True, set=changes)
    return time.perf_counter() - began


def page(nodes: int, iterations: int) -> None:
    start = iterations // 3
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        result = graphlms.run(
            inline=True,
            iterations=iterations,
            graph={"nodes": nodes},
            algorithm=[{"trust": "principal"}],
            fault=[
                {"kind": "sensor", "nodes": [3], "start": start},
                {"kind": "byzantine", "nodes": [7], "start": start},
            ],
            report={"fault_impact": False},
            out=Path(folder) / "run",
        )
        file = result.folder / "explore.html"
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        tab, began = browser.new_page(), time.perf_counter()
        tab.goto(file.as_uri())
        tab.wait_for_function("() => Bokeh.documents.every(document => document.is_idle)")
        print(f"{file.stat().st_size / 1e6:.1f} MB, drawn in {time.perf_counter() - began:.1f} s")
        print(tab.inner_text("#lists"), tab.inner_text("#note"), sep="\n")


if __name__ == "__main__":
    {"cost": cost, "page": page}[sys.argv[1]](*map(int, sys.argv[2:]))
