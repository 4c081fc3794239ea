"""Valid scenarios from a seed. Small, but they reach the extremes: order 1, 300 runs, no edges."""

import random

import numpy as np
from settings_to_try import ENCODINGS

ITERATIONS = 70
PINNED = 24
"""The results of the seeds below this are pinned, so new features go into the later ones."""


def random_scenario(seed):
    draw = random.Random(seed)
    graph, nodes = _graph(draw)
    has_edges = "kind" in graph
    order = draw.choice([1, 1, 2, 3, 3, 3, 5])
    is_recorded = draw.random() < 0.2
    faults = _faults(draw, nodes, order, has_edges, is_recorded)
    scenario = {
        "seed": seed,
        "iterations": ITERATIONS,
        "runs": draw.choice([1, 1, 2, 3, 17, 300 if nodes <= 6 else 4]),
        "graph": graph,
        "data": (_recording if is_recorded else _synthetic)(draw, nodes) | {"order": order},
        "algorithm": [_algorithm(draw, str(n), is_recorded) for n in range(draw.randint(1, 3))],
        "fault": draw.sample(faults, draw.choice([0, 1, 1, 2, 3])),
        "links": {
            "retries": draw.choice([0, 0, 1, 2]),
            "medium": draw.choice(["unicast", "broadcast"]),
            "header_bytes": draw.choice([0, 11]),
        },
        "report": {"fault_impact": False},
    }
    scenario |= {"trace": {"nodes": [1]}} if has_edges and draw.random() < 0.3 else {}
    return attacked(scenario) if seed >= PINNED and seed % 2 else scenario


def attacked(scenario):
    """The scenario with one more attack, and with defences in some of the algorithms."""
    draw = random.Random(f"attack {scenario['seed']}")
    sizes = [0.05 * entry for entry in range(scenario["data"]["order"])]
    attack = draw.choice(
        [
            *[{"attack": "alie"}, {"attack": "dissensus"}] * 2,
            {"attack": "offset", "size": sizes, "period": 20},
        ]
    )
    attack |= draw.choice([{}, {"start": 11, "stop": 50}])
    attack |= draw.choice([{}, {"forges": ["estimates", "signals", "other"]}])
    algorithms = [
        algorithm | {"combine": draw.choice(["clipped", "ios", "leaky", algorithm["combine"]])}
        for algorithm in scenario["algorithm"]
    ]
    fault = {"kind": "byzantine", "nodes": draw.sample(range(3), draw.randint(1, 2))} | attack
    return scenario | {"algorithm": algorithms, "fault": [*scenario["fault"], fault]}


def _graph(draw):
    graph = draw.choice(
        [
            {"kind": "sensor", "nodes": 12, "neighbors": 3},
            {"kind": "barabasi-albert", "nodes": 14},
            {"kind": "star", "nodes": 11},
            {"kind": "complete", "nodes": 6},
            {"kind": "path", "nodes": 3},
            {"kind": "ring", "nodes": 5},
            {"source": np.zeros((3, 3))},
        ]
    )
    shift = draw.choice(["adjacency", "adjacency", "laplacian", "normalized-adjacency"])
    return graph | {"shift": shift}, graph.get("nodes", 3)


def _synthetic(draw, nodes):
    extras = [{}, {}, {"input_memory": 0.5}, {"input_coupling": 0.5}, {"noise_tails": 4}]
    return {"filters": 2} | draw.choice(extras)


def _recording(draw, nodes):
    numbers = np.random.default_rng(draw.randrange(1000))
    inputs, outputs = numbers.normal(size=(2, ITERATIONS, nodes))
    outputs[numbers.random(outputs.shape) < 0.05] = np.nan
    return {"input": inputs, "output": outputs + inputs}


def _algorithm(draw, name, is_recorded):
    trusts = [
        "auto",
        "principal",
        "distance",
        "everyone",
        "nobody",
        *["oracle"] * (not is_recorded),
    ]
    combinations = ["uniform", "uniform", "metropolis", "relative-variance", "trimmed-mean"]
    encodings = [{}] * 6 + list(ENCODINGS.values())
    return {
        "name": name,
        "adapt": draw.choice(["plms", "plms", "lms", "nlms", "newton", "rls"]),
        "step": 0.02,
        "trust": draw.choice(trusts),
        "threshold": 0.3,
        "forgetting": 0.8,
        "combine": draw.choice(combinations + ["centralized"] * (not is_recorded)),
        "sequence": draw.choice(["adapt-then-combine"] * 3 + ["combine-then-adapt"]),
        "signals": draw.choice(encodings),
        "estimates": draw.choice(encodings),
        "missing_signal": draw.choice(["zero", "zero", "hold"]),
        "missing_estimate": draw.choice(["skip", "skip", "hold"]),
        "late_estimate": draw.choice(["use", "use", "drop"]),
    }


def _faults(draw, nodes, order, has_edges, is_recorded):
    def period():
        start = draw.randrange(ITERATIONS - 10)
        return draw.choice([{}, {"start": start}, {"start": start, "stop": start + 9}])

    def one():
        return {"nodes": [draw.randrange(nodes)]}

    faults = [
        {"kind": "crash", "state_after": draw.choice(["lost", "kept"])} | one(),
        {"kind": "sleep", "rate": 0.3} | draw.choice([{}, {"period": 7}]),
        {"kind": "sensor", "mode": draw.choice(["stuck", "noisy"]), "reading": "both"} | one(),
        {
            "kind": "byzantine",
            "attack": draw.choice(["noise", "constant", "flip", "drift"]),
            "forges": draw.choice([["estimates"], ["estimates", "signals", "other"]]),
        }
        | one(),
    ]
    if has_edges:
        faults += [
            {"kind": "loss", "rate": 0.2},
            {"kind": "loss", "rate": 0.2, "burst": 3, "links": 0.5},
            {"kind": "delay", "rounds": draw.choice([2, [0, 3], [0, 40]])},
            {"kind": "delay", "rounds": [1, 2], "rate": 0.3} | one(),
            {"kind": "partition", "one_way": draw.random() < 0.5} | one(),
            {"kind": "flap", "up": 6, "down": 3},
            {"kind": "duplicate"},
            {"kind": "noise", "std": 0.05},
            {"kind": "corrupt", "rate": 0.05},
        ]
    if not is_recorded:
        faults += [
            {"kind": "jump", "cluster": 1, "by": [0.3] * order},
            {"kind": "drift", "to": [0.1] * order} | one(),
            {"kind": "move", "cluster": 1, "nodes": [0]},
        ]
    return [fault | period() for fault in faults]
