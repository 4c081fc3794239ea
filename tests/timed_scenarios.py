"""The generated scenarios, with clocks, radios, batteries and measured links added at random."""

import random
from pathlib import Path

from scenario_generator import ITERATIONS, random_scenario

from graphlms.agents.catalog import PROGRAMS

PLUGIN = f"{Path(__file__).parents[1]}/examples/proxskip.py:ProxSkip"


def random_timed_scenario(seed):
    scenario, draw = random_scenario(seed), random.Random(-seed)
    is_recorded, has_edges = "input" in scenario["data"], "kind" in scenario["graph"]
    is_regression = not is_recorded and draw.random() < 0.6
    if is_regression:
        order = scenario["data"]["order"]
        scenario["data"] = {"problem": "regression", "filters": 2, "order": order}
        scenario["graph"].pop("shift")
        for algorithm in scenario["algorithm"]:
            algorithm.pop("signals"), algorithm.pop("missing_signal")
    scenario["algorithm"][0]["combine"] = "uniform"
    scenario["runs"] = min(scenario["runs"], 3)

    clocks = [
        {"compute": [0.001, 0.01]},
        {"compute": [0.001, 0.01], "timeout": 0.02},
        {"period": 0.02},
    ]
    if not is_recorded:
        clocks += [{"period": 0.02, "slot": 0.007}]
    if is_regression:
        clocks += [{"period": [0.01, 0.05], "slot": 0.008, "stagger": True}] * 2
        clocks += [{"period": {"default": 0.01, "1": 0.04}, "compute": 0.002}]
    links = scenario["links"] | draw.choice([{}, {"latency": [0.0, 0.03], "jitter": 0.01}])
    if draw.random() < 0.7:
        links |= {"rate": 5e4} | draw.choice([{}, {"queue": 2}, {"window": 0.004}])
    links |= draw.choice(
        [{}, {"idle_power": 0.001}, {"idle_power": 0.001, "battery": [0.001, 0.01]}]
    )
    if has_edges and scenario["graph"]["kind"] == "sensor":
        links["path_loss"] = {"exponent": 3.4}
    elif has_edges and scenario["graph"]["kind"] == "complete":
        moving = {"kind": "waypoints", "range": 60, "speed": 100, "horizon": ITERATIONS / 10}
        scenario["graph"] |= moving
    return scenario | {"clock": draw.choice(clocks), "links": links}


def random_shared_air(seed):
    """Those scenarios on radios that keep a schedule or contend, with frames of a few numbers."""
    scenario, draw = random_timed_scenario(seed), random.Random(f"air {seed}")
    links = {key: value for key, value in scenario["links"].items() if key != "window"}
    links |= {"radio": "802.15.4", "rate": 250e3, "access": "csma" if seed % 2 else "schedule"}
    links |= draw.choice([{}, {"frame_bytes": 10}])
    links |= {"battery": [0.01, 0.2]} if "battery" in links else {}
    clock = scenario["clock"] | draw.choice([{}, {"compute_power": 0.005}])
    if seed % 2 and ("period" not in clock or "problem" not in scenario["data"]):
        clock = {"period": 0.02, "compute": [0.0, 0.02]}
    return scenario | {"links": links, "clock": clock}


def random_mixture(seed):
    """Programs of every kind over clocks, radios, movement and faults. The values are round, and
    many are exact multiples of each other, since ties are where two formulas part."""
    draw = random.Random(f"mixture {seed}")
    graph = draw.choice(
        [
            {"kind": "ring", "nodes": 5},
            {"kind": "star", "nodes": 5},
            {"kind": "sensor", "nodes": 8, "neighbors": 2},
            *[{"kind": "waypoints", "nodes": 10, "range": 25, "speed": 20}] * 2,
        ]
    )
    moves = graph["kind"] == "waypoints"
    problem = draw.choice(["regression", "average", "table", *["graph-filter"] * 2 * (not moves)])
    data = {"problem": problem} | {
        "regression": {"filters": 1},
        "table": {"samples": 60, "order": 2, "batch": draw.choice([None, 2])},
    }.get(problem, {})
    has_one_period = problem == "graph-filter"
    links = draw.choice([{}, {"latency": 0.01}, {"latency": 0.02}, {"latency": [0.0, 0.02]}])
    links |= draw.choice([{}, {}, {"jitter": 0.01}])
    # At 32,000 bits a second, the paper's 40 bytes take 0.01 s.
    links |= draw.choice([{}, {"rate": 32e3}, {"rate": 64e3, "queue": 2}, {"radio": "802.15.4"}])
    links |= {"window": 0.005} if "radio" in links and not moves and draw.random() < 0.5 else {}
    links |= draw.choice([{}, {}, {"retries": 1}, {"medium": "broadcast"}])
    links |= draw.choice([{}, {}, {}, {"idle_power": 0.01, "battery": [0.005, 0.05]}])
    faults = [
        {"kind": "loss", "rate": 0.2},
        {"kind": "loss", "rate": 0.2, "burst": 2, "ports": ["estimates"]},
        {"kind": "delay", "rounds": draw.choice([1, 2, [0, 4]])},
        {"kind": "duplicate", "rate": 0.5},
        {"kind": "corrupt", "rate": 0.2},
        {"kind": "flap", "up": 8, "down": 2},
        {"kind": "sleep", "rate": 0.25, "period": 4},
        {"kind": "crash", "nodes": [1], "start": 10, "stop": 20},
        {"kind": "byzantine", "nodes": [2], "attack": "constant", "size": 1000.0, "start": 16},
    ]
    scenario = {
        "seed": seed,
        "iterations": ITERATIONS,
        "runs": draw.choice([1, 2]),
        "first_run": 7 * (seed % 5 == 0),
        "graph": graph,
        "data": data,
        "algorithm": [_program(draw, name, problem, has_one_period, moves) for name in "ab"],
        "links": links,
        "fault": draw.sample(faults, draw.choice([0, 1, 1, 2])),
        "report": {"fault_impact": False},
    }
    if "radio" in links and "window" not in links:
        _share_the_air(scenario, random.Random(f"air {seed}"), has_one_period, moves)
    if seed % 4 == 2:
        scenario["algorithm"][0] |= {"program": PLUGIN, "options": {"program": {"chance": 0.5}}}
    if seed % 3 == 0:
        _learn_otherwise(scenario, random.Random(f"steps {seed}"), moves)
    return scenario


def _share_the_air(scenario, draw, has_one_period, moves):
    access = draw.choice(["csma", "csma", "ideal" if moves else "schedule"])
    scenario["links"] |= {"access": access} | draw.choice([{}, {"frame_bytes": 8}])
    for algorithm in scenario["algorithm"] if access == "csma" else ():
        if has_one_period or "period" not in algorithm["clock"]:
            algorithm["clock"] = {"period": 0.02, "compute": [0.0, 0.01]}


def _learn_otherwise(scenario, draw, moves):
    """Momentum, local steps and peers, where the problem and the program take them."""
    problem = scenario["data"]["problem"]
    for algorithm in scenario["algorithm"]:
        if algorithm["program"] in ("diffusion", "consensus", "push-sum", "multitask"):
            algorithm["momentum"] = 0.5 * (problem != "average")
            algorithm["local_steps"] = 1 + (problem == "table")
            if problem != "graph-filter" and not moves:
                algorithm["peers"] = draw.choice([None, "matching"])


def _program(draw, name, problem, has_one_period, moves):
    clocks = [
        {"mode": "wait", "compute": 0.01},
        {"mode": "wait", "compute": [0.0, 0.01]},
        {"compute": 0.01, "timeout": draw.choice([0.01, 0.02, 0.1])},
        {"period": draw.choice([0.01, 0.02, 0.1])},
        {"period": 0.02, "compute": 0.01, "slot": 0.01},
    ]
    clocks += [] if has_one_period else [{"period": {"default": 0.01, "1": 0.04}}]
    clocks += [] if has_one_period else [{"period": 0.02, "slot": 0.01, "stagger": True}]
    program = draw.choice([*PROGRAMS, *["diffusion"] * (3 + 8 * has_one_period)])
    keys = {"name": name, "program": program, "clock": draw.choice(clocks)}
    if program in ("diffusion", "consensus"):
        sparing = [{"change": 0.02}, {"every": 2}, {"to": "random"}, {"bits": 8}]
        keys["estimates"] = draw.choice([{}, {}, *sparing])
    return keys


def everything_on(folder, mode, iterations):
    """Six nodes on a replayed ring, with clocks, queues, batteries and a trace of messages."""
    draw = random.Random(0)
    rows = [
        f"{second},{sender},{(sender + way) % 6},{draw.uniform(0.5, 1):.2f}"
        for second in range(0, iterations // 10, 5)
        for sender in range(6)
        for way in (1, -1)
    ]
    (folder / "ring.csv").write_text("\n".join(["time,source,target,delivery", *rows]))
    clock = {"period": [0.01, 0.03], "slot": 0.01} if mode == "free" else {"timeout": 0.01}
    radio = {"rate": 2e4, "queue": 2, "latency": [0.0, 0.02], "jitter": 0.005}
    return {
        "iterations": iterations,
        "runs": 2,
        "graph": {"trace": "ring.csv"},
        "data": {"problem": "regression"},
        "algorithm": [{"trust": "principal"}],
        "clock": clock | {"mode": mode, "compute": [0.001, 0.008]},
        "links": radio | {"idle_power": 0.1, "battery": {"default": 1e3, "2": iterations / 2e3}},
        "trace": {"nodes": ["0"]},
        "runtime": {"checkpoint_seconds": 0.03},
    }
