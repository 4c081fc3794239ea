"""What plug-ins and clocks cost, and how the time grows with moving nodes and faults.

Each figure is the processor time of a whole inline call, as a multiple of a plainer one's. The two
take turns, and the median of the ratios is shown.
"""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import median

import graphlms

SENSOR = {"kind": "sensor", "nodes": 60}
HUBS = {"kind": "barabasi-albert", "nodes": 500, "neighbors": 3}
SHAPES = {
    "60 × 1": {"graph": SENSOR, "runs": 1, "iterations": 2000},
    "60 × 100": {"graph": SENSOR, "runs": 100, "iterations": 500},
    "300 × 1": {"graph": SENSOR | {"nodes": 300}, "runs": 1, "iterations": 1000},
    "hubs × 1": {"graph": HUBS, "runs": 1, "iterations": 1000},
    "hubs × 20": {"graph": HUBS, "runs": 20, "iterations": 300},
}
REGRESSION = {"data": {"problem": "regression", "filters": 1}, "report": {"fault_impact": False}}
PRINCIPAL = {"trust": "principal"}
RADIO = {"rate": 250e3, "latency": 0.02, "jitter": 0.005}
PLUGINS = """
from dataclasses import replace

from graphlms.agents.messages.codecs import DitheredQuantizer
from graphlms.agents.mixing.trust import Principal
from graphlms.agents.programs.gradient_tracking import GradientTracking
from graphlms.network.faults.links import Loss

class Program(GradientTracking): ...
class Rule(Principal): ...
class Codec(DitheredQuantizer):
    def setup(self):
        self.settings = replace(self.settings, format="float64", bits=6)
        super().setup()
class Fault(Loss): ...
"""


def plugins(file):
    """A subclass in a user's file runs the same lines as the built-in, behind the same guards as
    any other class of a user's."""
    file.write_text(PLUGINS)

    def cases(program, rule, codec, fault):
        return {
            "a program": {"algorithm": [{"program": program}]},
            "a trust rule": {"algorithm": [{"trust": rule}]},
            "a codec": {"algorithm": [PRINCIPAL | {"estimates": codec}]},
            "a fault": {"algorithm": [PRINCIPAL], "fault": [{"kind": fault, "rate": 0.1}]},
        }

    ours = cases("gradient-tracking", "principal", {"bits": 6}, "loss")
    theirs = cases(f"{file}:Program", f"{file}:Rule", {"format": f"{file}:Codec"}, f"{file}:Fault")
    return {name: (ours[name], theirs[name]) for name in ours}


def clocks(file):
    """A slot of free clocks counts as an iteration."""
    own, wait = {"period": [0.01, 0.02]}, {"mode": "wait", "compute": [0.002, 0.01]}
    algorithms = {
        "principal": PRINCIPAL,
        "auto": {"trust": "auto"},
        "gradient-tracking": {"program": "gradient-tracking"},
        "bits": PRINCIPAL | {"estimates": {"bits": 6}},
        "differential": PRINCIPAL | {"estimates": {"bits": 3, "differential": True}},
        "every, change": PRINCIPAL | {"estimates": {"every": 2, "change": 0.02}},
    }
    cases = {
        f"own periods, {name}": ({"algorithm": [keys]}, {"algorithm": [keys], "clock": own})
        for name, keys in algorithms.items()
    }
    plain, radios = {"algorithm": [PRINCIPAL]}, {"clock": wait, "links": RADIO}
    return cases | {
        "wait, on radios": (plain, plain | radios),
        "the same, with queues of 16": (plain, plain | radios | {"links": RADIO | {"queue": 16}}),
        "batteries": (plain, plain | {"links": {"battery": 100.0}}),
        "batteries, on radios": (plain, plain | radios | {"links": RADIO | {"battery": 100.0}}),
    }


def growth(file):
    """Ten times the nodes at the same density, and ten times the faults."""

    def moving(nodes):
        graph = {"kind": "waypoints", "nodes": nodes, "area": 10 * nodes**0.5, "range": 15}
        return {"graph": graph, "iterations": 300}

    def crashes(count, **clock):
        times = [(k % 60, 1.5 * (k + 1) / (count + 1)) for k in range(count)]
        faults = [
            {"kind": "crash", "nodes": [node], "start_s": at, "stop_s": at + 0.01}
            for node, at in times
        ]
        return {"fault": faults, "clock": {"compute": [0.001, 0.002]} | clock, "iterations": 1000}

    plain = {"algorithm": [PRINCIPAL]}
    return {
        "1,000 moving nodes against 100": (plain | moving(100), plain | moving(1000)),
        "300 crashes against 30": (plain | crashes(30), plain | crashes(300)),
        "the same, with a timeout": [plain | crashes(n, timeout=0.001) for n in (30, 300)],
    }


def table(cases, shapes, turns):
    def seconds(scenario):
        began = time.process_time()
        graphlms.run(scenario, inline=True)
        return time.process_time() - began

    print(f"{'nodes × runs':32}" + "".join(f"{shape:>11}" for shape in shapes))
    for name, (plain, other) in cases.items():
        print(f"{name:32}", end="")
        for shape in shapes.values():
            one, two = (REGRESSION | shape | tables for tables in (plain, other))
            print(f"{median(seconds(two) / seconds(one) for _ in range(turns)):10.2f}x", end="")
        print(flush=True)


if __name__ == "__main__":
    parts = {"plugins": plugins, "clocks": clocks, "growth": growth}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--turns", type=int, default=5)
    arguments = parser.parse_args()
    runs = {f"… × {runs}": {"graph": SENSOR, "runs": runs} for runs in (1, 10)}
    graphlms.run(REGRESSION, inline=True, iterations=10)  # the imports are not timed
    with tempfile.TemporaryDirectory() as folder:
        cases = parts[arguments.part](Path(folder, "mine.py"))
        table(cases, runs if arguments.part == "growth" else SHAPES, arguments.turns)
