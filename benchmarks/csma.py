"""CSMA/CA against ns-3: the same delivery and delay, and frames a second side by side.

python benchmarks/csma.py agreement FOLDER     # results.csv of ns-3, and its edge lists
python benchmarks/csma.py speed FOLDER ROUNDS  # ROUNDS is the ns-3 program that made that table
python benchmarks/csma.py growth
"""

import argparse
import subprocess
import time
from pathlib import Path
from statistics import median

import pandas as pd

import graphlms

CSMA = {"radio": "802.15.4", "access": "csma"}
PERIODS = 12


def agreement(emulator, folder):
    """Each row is of 200 runs, or with random phases of 24 seeds with two runs each."""
    for row in pd.read_csv(folder / "results.csv").itertuples():
        results = [
            emulator.run(
                seed=seed,
                iterations=PERIODS * (10 if row.stagger else 1),
                runs=2 if row.stagger else 200,
                graph={"file": folder / f"{row.graph}.txt"},
                data={"problem": "regression", "filters": 1, "order": row.payload // 8},
                algorithm=[{"trust": "everyone"}],
                clock={"period": row.period, "stagger": row.stagger},
                links=CSMA | {"medium": row.medium, "retries": row.retries, "queue": 200},
            ).algorithms
            for seed in range(24 if row.stagger else 1)
        ]
        delivery, delay = pd.concat(results)[["delivery", "delay_s"]].mean()
        start = "at random" if row.stagger else "together"
        print(
            f"| {row.graph} | {row.payload} | {row.period:g} | {start} | {row.medium} "
            f"| {row.retries} | {row.delivery:.3f} | {delivery:.3f} "
            f"| {1e3 * row.delay_s:.1f} | {1e3 * delay:.1f} |"
        )


def frames_a_second(emulator, **tables):
    """Of a whole run of the paper's problem with `auto`, from its scenario to its tables."""
    began = time.perf_counter()
    result = emulator.run(clock={"period": 1.0}, **tables)
    seconds = time.perf_counter() - began
    return result.algorithms["messages.transmissions"].item() * tables["runs"] / seconds


def speed(emulator, folder, program, steps=500):
    graph = {"file": folder / "sensor60.txt"}
    emulator.run(graph=graph, links=CSMA, iterations=8)  # imports and compiles

    def ns3(retries):
        arguments = [program, graph["file"], 40, 1, 0, 0, retries or -1, steps // 5, 1]
        began = time.perf_counter()
        said = subprocess.run([*map(str, arguments)], capture_output=True, check=True).stdout
        return float(said.split()[2]) * 60 * (steps // 5) / (time.perf_counter() - began)

    for retries in (0, 3):
        tables = {"graph": graph, "links": CSMA | {"retries": retries}, "iterations": steps}
        turns = [
            [ns3(retries), *(frames_a_second(emulator, runs=runs, **tables) for runs in (1, 10))]
            for _ in range(3)
        ]
        theirs, one, ten = map(median, zip(*turns, strict=True))
        print(
            f"{retries} retries: ns-3 {theirs:,.0f} frames a second; graphlms {one:,.0f} with one "
            f"run ({one / theirs:.1f}x), {ten:,.0f} with ten ({ten / theirs:.1f}x)"
        )


def growth(emulator):
    emulator.run(links=CSMA, iterations=8)
    for nodes in (60, 200, 600, 2000):
        rate = frames_a_second(emulator, graph={"nodes": nodes}, links=CSMA, iterations=200, runs=1)
        print(f"{nodes:,} nodes: {1e6 / rate:.1f} µs a frame")


if __name__ == "__main__":
    parts = {"agreement": agreement, "speed": speed, "growth": growth}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("paths", type=Path, nargs="*")
    arguments = parser.parse_args()
    with graphlms.Emulator(inline=True) as inline:
        parts[arguments.part](inline, *arguments.paths)
