"""Training on Fashion-MNIST: a ring of 16, a 784–64–10 network, and batches of 32.

python benchmarks/models.py actors FOLDER CHECKOUT   # against a checkout of decentralizepy
python benchmarks/models.py inline FOLDER            # against a tuned NumPy script
python benchmarks/models.py accuracy FOLDER
python benchmarks/models.py growth FOLDER

FOLDER holds the four idx files. decentralizepy needs torch, pyzmq, matplotlib and smallworld.
"""

import argparse
import os
import tempfile
import tracemalloc
from pathlib import Path

from processes import print_speeds, take_turns

ITERATIONS, PEERS_ITERATIONS, TURNS = 2000, 150, 3
MODULE = """
from torch import nn


class Network(nn.Sequential):
    def __init__(self):
        super().__init__(nn.Flatten(), nn.Linear(784, 64), nn.ReLU(), nn.Linear(64, 10))
"""


def scenario(folder, **data):
    train, test = (
        [folder / f"{part}-{name}-ubyte.gz" for name in ("images-idx3", "labels-idx1")]
        for part in ("train", "t10k")
    )
    files = {"samples": train[0], "target": train[1], "held_out": test}
    return {
        "iterations": ITERATIONS,
        "runs": 1,
        "graph": {"kind": "ring", "nodes": 16},
        "data": {"problem": "table", "loss": "softmax", "layers": [64], "batch": 32} | files | data,
        "algorithm": [{"step": 0.1}],
    }


def speed(result):
    """The iterations' time includes scoring the mean model at its marks."""
    return result.summary["iterations"] / result.summary["runtime"]["iterate_s"]


def actors(folder, checkout):
    import model_peers
    import psutil

    import graphlms
    from graphlms.network.runtime.embedded import embedded_ray

    def ours(name, **data):
        with embedded_ray(), graphlms.Emulator() as emulator:
            result = emulator.run(scenario(folder, **data))
            ids = [int(p.split("/")[1]) for p in result.summary["runtime"]["process_ids"]]
            memory[name] = max(psutil.Process(i).memory_info().rss for i in ids)
        return speed(result)

    memory = {}
    with tempfile.TemporaryDirectory() as files:
        Path(files, "net.py").write_text(MODULE)
        module = {"layers": None, "model": f"{files}/net.py:Network"}
        contenders = {
            "graphlms": lambda: ours("NumPy"),
            "graphlms with a torch module": lambda: ours("torch", **module),
            "decentralizepy": lambda: (
                PEERS_ITERATIONS / model_peers.decentralizepy(checkout, folder, PEERS_ITERATIONS)
            ),
        }
        print_speeds(take_turns(contenders, TURNS), {})
    print(*(f"An actor with {name}: {size / 1e6:.0f} MB (RSS)." for name, size in memory.items()))


def inline(folder):
    import model_peers

    import graphlms

    contenders = {
        "graphlms": lambda: speed(graphlms.run(scenario(folder), inline=True)),
        "a NumPy script": lambda: ITERATIONS / model_peers.script(folder, ITERATIONS)[0],
    }
    print_speeds(take_turns(contenders, TURNS), {})


def accuracy(folder):
    import graphlms

    for split in ("even", "shards"):
        found = graphlms.run(
            scenario(folder, split=split), inline=True, sweep={"seed": [*range(8)]}
        )
        for key in ("held_out_accuracy", "node_held_out_accuracy"):
            print(f"{split}, {key}: {found.sweep[key].min():.3f} to {found.sweep[key].max():.3f}")


def growth(folder):
    import graphlms

    for width in (64, 128, 320, 640, 1280):
        tables = scenario(folder, layers=[width], held_out=0.01) | {"iterations": 96}
        result = graphlms.run(tables, inline=True)
        tracemalloc.start()
        graphlms.run(tables, inline=True)
        peak, order = tracemalloc.get_traced_memory()[1], result.summary["order"]
        tracemalloc.stop()
        each = 1e9 / speed(result) / order / 16
        print(f"{order:9,} unknowns: {each:.1f} ns for each and node, {peak / 1e6:,.0f} MB at most")


if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for the peers as for us
    parts = {"actors": actors, "inline": inline, "accuracy": accuracy, "growth": growth}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("paths", type=Path, nargs="+")
    arguments = parser.parse_args()
    parts[arguments.part](*(path.resolve() for path in arguments.paths))
