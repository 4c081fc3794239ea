"""The figures of docs/evidence.md: `auto` against the oracle, and theory against runs.

    python benchmarks/trust.py [PART ...]

`auto` was tuned on the graph seeds 1 to 4, and is measured here on ten others.
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import graphlms

GRAPH_SEEDS = range(301, 311)
RUNS = 5
RULE_SEEDS, RULE_RUNS = range(101, 111), 10
SETTINGS: dict[str, dict[str, Any]] = {
    "paper": {},
    "order-5": {"data": {"order": 5}},
    "scaled": {
        "adapt": "nlms",
        "data": {"input_variance": [1e4, 1.5e4], "noise_variance": [1e3, 1.5e3]},
    },
    "noisy": {"data": {"noise_variance": [1.0, 1.5]}},
    "drifting": {"fault": [{"kind": "drift", "by": [0.5, 0.5, 0.5]}]},
    "creeping": {"fault": [{"kind": "drift", "by": [0.15, 0.15, 0.15]}]},
    "regression": {"adapt": "lms", "data": {"problem": "regression"}},
    **{
        f"asleep-{period}": {"fault": [{"kind": "sleep", "rate": rate, "period": period}]}
        for rate, period in ((0.3, 13), (0.5, 26), (0.5, 100))
    },
    "one-cluster": {"data": {"filters": [[0.5, 0.4, 0.9]]}},
}
RULES = [
    *({"adapt": name} for name in ("plms", "lms", "nlms", "newton", "rls")),
    *({"combine": name} for name in ("metropolis", "relative-variance", "trimmed-mean")),
    {"sequence": "combine-then-adapt"},
    {"combine": "centralized"},
]


def run(seed: int, algorithms: list[dict[str, Any]], runs: int = RUNS, **tables: Any) -> Any:
    named = [{"name": str(at)} | algorithm for at, algorithm in enumerate(algorithms)]
    return graphlms.run(
        "paper",
        inline=True,
        runs=runs,
        algorithm=named,
        set={"graph.seed": seed},
        report={"fault_impact": False},
        **tables,
    )


def msd(seed: int, algorithms: list[dict[str, Any]], **tables: Any) -> np.ndarray:
    return np.array(run(seed, algorithms, **tables).algorithms["msd_db"])


def show(label: str, gaps: np.ndarray) -> None:
    each = " ".join(f"{gap:+.2f}" for gap in gaps)
    print(f"{label:32} median {np.median(gaps):+6.2f}  worst {gaps.max():+6.2f} dB   {each}")


def against_oracle(name: str) -> None:
    tables = dict(SETTINGS[name])
    adapt = tables.pop("adapt", "plms")
    trusts = ("auto", "principal", "oracle", "nobody")
    algorithms = [{"adapt": adapt, "trust": trust} for trust in trusts]
    auto, principal, oracle, nobody = np.transpose(
        [msd(seed, algorithms, **tables) for seed in GRAPH_SEEDS]
    )
    show(f"{name}: auto - oracle", auto - oracle)
    show(f"{name}: auto - nobody", auto - nobody)
    show(f"{name}: principal - oracle", principal - oracle)


def move() -> None:
    """The node of the second cluster with most links to the third joins that."""
    start = 1000
    shares: dict[int, list[Any]] = {150: [], 300: []}
    for seed in GRAPH_SEEDS:
        links = run(seed, [{}], iterations=1).links.astype({"sender": int, "receiver": int})
        node = links.query("sender >= 40 and 20 <= receiver < 40").receiver.mode()[0]
        fault = [{"kind": "move", "nodes": [int(node)], "cluster": 2, "start": start}]
        for later, found in shares.items():
            links = run(seed, [{}], iterations=start + later, fault=fault).links
            own = links.query(f"sender == '{node}' or receiver == '{node}'")
            found.append(own.groupby("same_cluster").trusted.mean().reindex([0, 1]))
    for later, found in shares.items():
        old, new = np.nanmean(found, axis=0)
        print(f"move: after {later} iterations, {old:.0%} of old links and {new:.0%} of new ones")


def rules() -> None:
    algorithms = [{"trust": "oracle"} | rule for rule in RULES]
    _show_rules(algorithms, runs=RULE_RUNS)


def patience() -> None:
    _show_rules([{"trust": "oracle"} | rule for rule in RULES[:2]], iterations=40_000, runs=2)


def _show_rules(algorithms: list[dict[str, Any]], **tables: Any) -> None:
    results = [run(seed, algorithms, **tables).algorithms for seed in RULE_SEEDS]
    for at, algorithm in enumerate(algorithms):
        settled = sum(result["settled"].iloc[at] for result in results)
        errors = np.array([result["msd_db"].iloc[at] for result in results])
        show(f"{list(algorithm.values())[-1]}, {settled} settled", errors)


def theory() -> None:
    trusts = ("oracle", "everyone", "nobody")
    algorithms = [{"trust": trust, "step": step} for step in (0.01, 0.1) for trust in trusts]
    for shift in ("adjacency", "laplacian"):
        graph = {"kind": "sensor", "nodes": 60, "shift": shift}
        table = run(RULE_SEEDS[0], algorithms, runs=200, graph=graph).algorithms
        gaps = table["theory_msd_db"] - table["msd_db"]
        for algorithm, gap in zip(algorithms, gaps, strict=True):
            print(f"theory - measured: {shift} {algorithm} {gap:+.2f} dB")


def cost() -> None:
    for trust in ("principal", "auto"):
        facts = run(GRAPH_SEEDS[0], [{"trust": trust}], 1).summary["algorithms"]["0"]
        print(f"cost: {trust} sends {facts['payload_bytes']:,} bytes")


PARTS: dict[str, Callable[[], None]] = {
    **{name: partial(against_oracle, name) for name in SETTINGS},
    **{part.__name__: part for part in (move, rules, patience, theory, cost)},
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; default: all")
    chosen = parser.parse_args().parts or PARTS
    if unknown := set(chosen) - set(PARTS):
        parser.error(f"unknown parts: {', '.join(sorted(unknown))}")
    for part in chosen:
        PARTS[part]()
