"""The figures of docs/evidence.md on liars: the worst attack that a search finds on each rule.

    python benchmarks/liars.py [table | published | each | costs | uneven] [RULE ...]

But for `uneven`, six of the paper's 60 nodes lie, and all use `auto`. The constants of `leaky`
were chosen on the graph seeds 1 to 4, and it is measured here on ten others.
"""

import sys
from typing import Any

import numpy as np
from trust import GRAPH_SEEDS, SETTINGS

import graphlms

SEARCHED_GRAPH, TRIALS, RUNS = 1, 20, 2
RULES = ("uniform", "trimmed-mean", "clipped", "ios", "leaky")
START = {"start": {"from": 0, "to": 1800}}
ATTACKS: dict[str, tuple[str, dict[str, Any]]] = {
    "offset": ("offset", {"size.2": {"from": -0.3, "to": 0.3}} | START),
    "alternating": (
        "offset",
        {"size.2": {"from": 0.005, "to": 0.5, "log": True}, "period": {"from": 200, "to": 3600}},
    ),
    "alie": ("alie", {"size": {"from": 0.3, "to": 30, "log": True}} | START),
    "dissensus": ("dissensus", {"size": {"from": 0.3, "to": 30, "log": True}} | START),
}


def scenario(rule: str, graph: int, attack: str = "offset", runs: int = RUNS) -> graphlms.Scenario:
    """The liars tell the truth until a search gives them a size."""
    size = [0.0] * 3 if attack == "offset" else 0.0
    return graphlms.Scenario(
        "paper",
        runs=runs,
        algorithm=[{"name": rule, "trust": "auto", "combine": rule}],
        fault=[{"kind": "byzantine", "nodes": 0.1, "attack": attack, "size": size}],
        report={"fault_impact": False},
    ).set({"graph.seed": graph})


def msd(given: graphlms.Scenario) -> float:
    return graphlms.run(given, inline=True).algorithms["msd_db"].item()


def worst(rule: str, graph: int, name: str) -> dict[str, Any]:
    attack, keys = ATTACKS[name]
    search = {"goal": "worst", "trials": TRIALS} | {f"fault.0.{key}": keys[key] for key in keys}
    result = graphlms.search(scenario(rule, graph, attack, runs=1), inline=True, search=search)
    return result.summary["algorithms"][rule]


def show(label: str, errors: list[float], note: object = "") -> None:
    median, most = np.median(errors), max(errors)
    print(f"{label:28} median {median:6.1f}  worst {most:6.1f} dB  {note}", flush=True)


def table(rule: str) -> None:
    """Each attack is searched on one graph, and then measured on the ten."""
    show(f"{rule}: no lie", [msd(scenario(rule, graph)) for graph in GRAPH_SEEDS])
    for name, (attack, _) in ATTACKS.items():
        found = worst(rule, SEARCHED_GRAPH, name)["found"]
        errors = [msd(scenario(rule, graph, attack).set(found)) for graph in GRAPH_SEEDS]
        show(f"{rule}: {name}", errors, found)


def published(rule: str) -> None:
    """The informed attacks at their default size and from the start, which a search may miss."""
    for attack in ("alie", "dissensus"):
        given = (scenario(rule, graph, attack).set({"fault.0.size": None}) for graph in GRAPH_SEEDS)
        show(f"{rule}: {attack} as published", list(map(msd, given)))


def each(rule: str) -> None:
    """The offsets are searched on each of the ten graphs, and measured on a run not seen."""
    for name in ("offset", "alternating"):
        finds = [worst(rule, graph, name) for graph in GRAPH_SEEDS]
        seen = np.median([find["value"] for find in finds])
        show(f"{rule}: {name}", [find["unseen"] for find in finds], f"in the search: {seen:.1f}")


def costs(rule: str) -> None:
    """dB above `uniform` where nobody lies and the filters drift."""
    for name in ("drifting", "creeping"):
        gaps = [
            msd(graphlms.Scenario(scenario(rule, graph), **SETTINGS[name]))
            - msd(graphlms.Scenario(scenario("uniform", graph), **SETTINGS[name]))
            for graph in GRAPH_SEEDS
        ]
        show(f"{rule} - uniform: {name}", gaps)


def uneven(rule: str) -> None:
    """The bundled `logistic` without its loss, where one node of 16 sends 3 in every entry."""
    for split in ("even", "dirichlet"):
        for name, attack in {"no lie": {"attack": "offset", "size": 0}, "a lie": {}}.items():
            fault = {"kind": "byzantine", "nodes": [2], "attack": "constant", "size": 3} | attack
            given = graphlms.Scenario("logistic", sweep={}, algorithm=[{"combine": rule}])
            given = given.set({"fault": [fault], "data.split": split})
            errors = [msd(given.set({"seed": seed})) for seed in GRAPH_SEEDS]
            show(f"{rule}: {split}, {name}", errors)


if __name__ == "__main__":
    parts = {"table": (table, RULES), "each": (each, ["leaky"]), "costs": (costs, ["leaky"])}
    parts["published"] = (published, RULES)
    parts["uneven"] = (uneven, ["metropolis", "trimmed-mean", "clipped", "ios"])
    for part in sys.argv[1:2] or parts:
        if part not in parts:
            sys.exit(__doc__)
        for rule in sys.argv[2:] or parts[part][1]:
            parts[part][0](rule)
