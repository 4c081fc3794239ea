"""A scenario for each feature that takes memory. At `scale` 1, most take hundreds of MB."""

from functools import partial

import numpy as np
from settings_to_try import ENCODINGS, FAULTS

from graphlms import Scenario

PLUGINS = """
import numpy as np
from graphlms.agents import Combination, Trust

class ReadsCount(Trust):
    def test(self, now):
        return now.heard & (now.iteration % 2 == 0)

class NeedsNoSpareSlot(Combination):
    def combine(self, now, use):
        return (now.own + np.where(use[:, None], now.theirs, now.own).mean(axis=0)) / 2
"""


def cases(folder, scale=1.0):
    """Each name has a function that makes its scenario, and writes what it needs into `folder`."""

    def scaled(count):
        return max(1, round(count * scale))

    def case(nodes=500, runs=100, algorithm=(), graph=(), **keys):
        """Runs are scaled, or nodes if there is one run."""
        nodes, runs = (nodes, scaled(runs)) if runs > 1 else (scaled(nodes), 1)
        algorithms = algorithm if isinstance(algorithm, list) else [algorithm]
        tables = {
            "iterations": 100,
            "runs": runs,
            "graph": {"nodes": nodes, **dict(graph)},
            "algorithm": [{"trust": "everyone", **dict(each)} for each in algorithms],
        }
        return partial(made, tables | keys)

    def made(tables):
        (folder / "own.py").write_text(PLUGINS)
        return Scenario({"runtime": {"checkpoint_seconds": 1e-9}} | tables)

    def recording():
        walks = np.random.default_rng(0).normal(size=(2000, scaled(500))).cumsum(axis=0)
        np.save(folder / "walks.npy", walks)
        data = {"input": str(folder / "walks.npy"), "forecast": 1, "season": False}
        return made({"graph": {"kind": "ring", "nodes": walks.shape[1]}, "data": data})

    def model():
        random, rows = np.random.default_rng(0), 2000
        np.save(folder / "x.npy", random.normal(size=(rows, 200)))
        np.save(folder / "y.npy", random.integers(10, size=rows))
        data = {"problem": "table", "loss": "softmax", "layers": [scaled(1000)], "batch": 8}
        data |= {"samples": str(folder / "x.npy"), "target": str(folder / "y.npy")}
        return made({"iterations": 100, "graph": {"kind": "ring", "nodes": 32}, "data": data})

    hubs, own = {"kind": "barabasi-albert"}, folder / "own.py"
    stream, periods = {"problem": "regression"}, {"period": [0.1, 0.3]}
    loss, radio = [FAULTS["loss"]], {"radio": "802.15.4"}
    many = ["loss", "bursts", "duplicate", "noise", "corrupt", "flap", "random sleep", "jump"]
    three = [{"adapt": name, "name": name} for name in ("lms", "rls", "nlms")]
    liars = {"kind": "byzantine", "nodes": 0.1}
    table = {"problem": "table", "samples": scaled(100_000), "order": 50}
    encoded = {
        name: case(algorithm={"signals": encoding, "estimates": encoding})
        for name, encoding in ENCODINGS.items()
        if name not in ("float32", "bfloat16")
    }
    return {
        "plain": case(30_000, 1),
        "many runs": case(20, 5000),
        "high order": case(runs=20, data=stream | {"order": 50}),
        "dense": case(300, 5, graph={"kind": "complete"}),
        "long": case(
            9, 1, runtime={}, iterations=scaled(100_000), graph={"kind": "ring", "nodes": 9}
        ),
        "hubs": case(5000, 10, graph=hubs),
        "auto": case(algorithm={"trust": "auto"}),
        "three algorithms": case(algorithm=three),
        **encoded,
        "top": case(algorithm={"program": "choco", "estimates": {"top": 1}}, data=stream),
        "loss": case(fault=loss),
        "delay": case(fault=[{"kind": "delay", "rounds": [0, 8]}]),
        "retries": case(fault=loss, links={"retries": 3}),
        "many faults": case(runs=50, fault=[FAULTS[name] for name in many]),
        "alie": case(fault=[liars | {"attack": "alie"}]),
        "dissensus": case(
            fault=[liars | {"attack": "dissensus", "size": 0.1}], algorithm={"combine": "ios"}
        ),
        "waiting clocks": case(runs=40, clock={"compute": [0.01, 0.02]}, links={"jitter": 0.01}),
        "timeouts": case(runs=40, clock={"timeout": 0.02}, links={"jitter": 0.03}, fault=loss),
        "one period": case(runs=40, clock={"period": 0.1}, links={"latency": 0.01}),
        "own periods": case(runs=40, clock=periods, data=stream),
        "drift": case(600, 1, clock={"drift": 40e-6}, data=stream, iterations=640),
        "a batch for each clock": case(
            1000, 1, {"trust": f"{own}:ReadsCount"}, clock=periods, data=stream
        ),
        "unpadded plug-in": case(5000, 10, {"combine": f"{own}:NeedsNoSpareSlot"}, hubs),
        "queues": case(runs=20, clock={"period": 0.01}, links={"rate": 1e5}, data=stream),
        "batteries": case(runs=40, links={"battery": [0.005, 0.05], "rate": 1e6}),
        "schedule": case(runs=40, links=radio),
        "csma": case(runs=10, links=radio | {"access": "csma"}, data=stream),
        "csma, broadcast": case(
            runs=10, links=radio | {"access": "csma", "medium": "broadcast"}, clock={"period": 0.05}
        ),
        "moving radios": case(100, 10, graph={"kind": "waypoints"}, data=stream, links=radio),
        "three with clocks": case(runs=40, algorithm=three, clock={"period": 0.1}),
        "moving nodes": case(200, 10, graph={"kind": "waypoints"}, data=stream, iterations=128),
        "trace": case(60, 2, trace={"nodes": list(range(60))}, iterations=scaled(1000)),
        "recording": recording,
        "table": case(100, 4, data=table),
        "table in batches": case(100, 20, data=table | {"batch": 16}),
        "average": case(runs=10, data={"problem": "average", "order": 100}),
        "model": model,
    }
