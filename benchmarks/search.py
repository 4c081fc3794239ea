"""The figures of docs/evidence.md on `graphlms search`: what it finds, and how long that takes.

    python benchmarks/search.py [breaks | planted | steps | pairs]... [--inline]

The seconds are those of a whole search on an actor for each core, with the start of Ray.
"""

import sys
import time
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

import graphlms

INLINE = "--inline" in sys.argv
TABLE = {
    "iterations": 400,
    "graph": {"nodes": 12, "neighbors": 3},
    "data": {"problem": "table", "samples": 240, "order": 4, "split": "dirichlet"},
}
FLAWED = f"{Path(__file__).with_name('flawed_push_sum.py')}:Flawed"
TUNED = ("extra", "exact-diffusion", "gradient-tracking", "push-pull", "admm")
STEPS, GRID_POINTS = (0.01, 10.0), 140
PAIR_SEEDS, SEARCH_SEEDS = (11, 12, 13), range(3)


def searched(scenario: dict[str, Any], **search: Any) -> dict[str, Any]:
    began = time.perf_counter()
    finds = graphlms.search(scenario, inline=INLINE, search=search).summary["algorithms"]
    seconds = time.perf_counter() - began
    for find in finds.values():
        trials = find["trials"] + find.get("shrinking_trials", 0)
        print(f"{seconds:5.1f} s {trials:4} trials  {find['sentence']}", flush=True)
    return finds


def swept(scenario: dict[str, Any], sweep: dict[str, Any]) -> Any:
    return graphlms.run(
        scenario, sweep=sweep, **{"inline": True} if INLINE else {"actors": 2}
    ).sweep


def breaks() -> None:
    for program in ("extra", "gradient-tracking", "choco", "admm"):
        searched(TABLE | {"algorithm": [{"program": program}]}, goal="break", trials=500, batch=4)


def planted() -> None:
    """The mistake shows under no loss or crash, and push-sum itself bears the delays."""
    average = TABLE | {"data": {"problem": "average"}, "iterations": 600}
    searched(
        average | {"algorithm": [{"program": FLAWED}]},
        goal="break",
        faults=["loss", "crash"],
        trials=50,
    )
    for program in (FLAWED, "push-sum"):
        searched(average | {"algorithm": [{"program": program}]}, goal="break")


def steps() -> None:
    """The grid's points lie 5% apart."""
    scenario = TABLE | {
        "iterations": 150,
        "algorithm": [{"program": program} for program in TUNED],
        "clock": {"compute": 0.002},
        "links": {"rate": 250e3, "latency": 0.005},
        "report": {"target": -40.0},
    }
    moved = {"algorithm.*.step": {"from": STEPS[0], "to": STEPS[1], "log": True}}
    finds = searched(scenario, goal="best", trials=30, measure="to_target.seconds", **moved)
    grid = swept(scenario, {"algorithm.*.step": np.geomspace(*STEPS, GRID_POINTS).tolist()})
    for name, best in grid.groupby("algorithm")["seconds_to_target"].min().items():
        find = finds[name]
        print(f"{name:18} {find['value'] / best:.3f} of the grid's {best:.3f} s;", end=" ")
        print(f"at the default step {find['as_given']}")


def pairs() -> None:
    """There are 190 pairs, and a search has 63 trials."""
    for seed in PAIR_SEEDS:
        scenario = TABLE | {"seed": seed, "iterations": 100, "graph": {"nodes": 20, "neighbors": 3}}
        scenario["fault"] = [{"kind": "crash", "nodes": [0, 1], "start": 10}]
        errors = swept(scenario, {"fault.0.nodes": list(map(list, combinations(range(20), 2)))})
        for own in SEARCH_SEEDS:
            moved = {"fault.0.nodes": {"choose": 2}}
            (find,) = searched(scenario, goal="worst", trials=63, seed=own, **moved).values()
            print(f"graph {seed}: it is number {1 + (errors['msd_db'] > find['value']).sum()}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (breaks, planted, steps, pairs)}
    chosen = [word for word in sys.argv[1:] if word != "--inline"] or parts
    if set(chosen) - set(parts):
        sys.exit(__doc__)
    for name in chosen:
        parts[name]()
