"""The coverage of the 95% intervals, as docs/evidence.md gives it.

    python benchmarks/intervals.py

Many runs of a scenario stand for all that there could be, and small samples are drawn from them.
Sweeps over two seeds are made up, from log-normal effects with a known mean.
"""

import numpy as np

import graphlms
from graphlms.agents.measure import powers
from graphlms.analysis.results.statistics import interval, interval_across

SAMPLES = 10_000
RUNS = (2, 3, 5, 10, 20, 50)
TRUSTS = ("auto", "oracle", "principal", "nobody")
SETTINGS = {
    "12 nodes": {"graph": {"nodes": 12}},
    "a ring of 4": {"graph": {"kind": "ring", "nodes": 4}, "data": {"filters": 1}},
    "heavy tails": {"graph": {"nodes": 12}, "data": {"noise_tails": 4}},
}
GRIDS = ((2, 2), (3, 3), (5, 5), (3, 20), (10, 10), (20, 20))
DEVIATIONS = {
    "seed dominates": (0.3, 0.03, 0.05),
    "graph.seed dominates": (0.03, 0.3, 0.05),
    "both alike": (0.3, 0.3, 0.05),
    "both and the rest alike": (0.07, 0.07, 0.3),
    "neither": (0, 0, 0.3),
}
"""Of the logarithm of a cell's error: what is due to each seed, and the rest."""


def over_runs(random):
    print(f"{'runs':24}", *(f"{runs:6}" for runs in RUNS))
    for name, tables in SETTINGS.items():
        rules = [{"trust": trust, "step": 0.03} for trust in TRUSTS]
        result = graphlms.run(
            tables, inline=True, seed=7, iterations=800, runs=600, algorithm=rules
        )
        for trust, rows in result.runs.groupby("algorithm"):
            errors = powers(rows["msd_db"].to_numpy())
            bounds = (interval(random.choice(errors, (SAMPLES, runs))) for runs in RUNS)
            shares = (
                np.mean((low <= errors.mean()) & (errors.mean() <= high)) for low, high in bounds
            )
            print(f"{name:12}{trust:12}", *(f"{share:6.1%}" for share in shares))


def over_two_seeds(random):
    print(f"{'values of the two seeds':24}", *(f"{f'{a}×{b}':>6}" for a, b in GRIDS))
    for name, deviations in DEVIATIONS.items():
        shares = []
        for a, b in GRIDS:
            errors = np.ones((SAMPLES, a, b))
            for deviation, shape in zip(deviations, ((a, 1), (1, b), (a, b)), strict=True):
                errors *= random.lognormal(-(deviation**2) / 2, deviation, (SAMPLES, *shape))
            low, high = interval_across(errors.reshape(SAMPLES, -1), np.divmod(np.arange(a * b), b))
            shares.append(np.mean((low <= 1) & (high >= 1)))
        print(f"{name:24}", *(f"{share:6.1%}" for share in shares))


if __name__ == "__main__":
    for part in (over_runs, over_two_seeds):
        part(np.random.default_rng(0))
