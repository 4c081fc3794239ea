"""Large graphs on two actors, a long sweep on warm actors, and a model for a million nodes.

python benchmarks/scale.py nodes | sweep | model
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

import graphlms
from graphlms.network.runtime.placement import place
from graphlms.network.runtime.progress import Progress
from graphlms.scenarios.setup import prepare


def family_memory(process):
    total = 0
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            total += member.memory_full_info().pss
    return total


def command(nodes, iterations, trust):
    """Runs the command line, and watches the memory of all its processes together."""
    settings = {
        "graph.nodes": nodes,
        "runs": 1,
        "iterations": iterations,
        "algorithm": f"[{{trust='{trust}'}}]",
    }
    with tempfile.TemporaryDirectory() as folder:
        words = [
            sys.executable,
            "-m",
            "graphlms",
            "run",
            "paper",
            "--actors",
            "2",
            "--out",
            f"{folder}/out",
        ]
        words += [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
        began, peak = time.perf_counter(), 0
        driver = subprocess.Popen(words, stdout=subprocess.DEVNULL)
        while driver.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, family_memory(psutil.Process(driver.pid)))
            time.sleep(0.5)
        whole, out = time.perf_counter() - began, Path(folder) / "out"
        summary = json.loads((out / "summary.json").read_text())
        page = (out / "report.html").stat().st_size
    seconds = summary["runtime"]["iterate_s"]
    print(
        f"{trust:10}{nodes:8,} nodes {iterations:5} iterations: {seconds:6.1f} s iterating, "
        f"{whole:6.1f} s in all, "
        f"{summary['links'] * iterations / seconds / 1e6:5.1f} M messages/s, {peak / 1e9:.2f} GB, "
        f"report {page / 1e6:.1f} MB",
        flush=True,
    )


def nodes():
    for trust in ("principal", "auto"):
        command(10_000, 200, trust)
        command(100_000, 200, trust)
    for size, iterations in ((100_000, 2000), (10_000, 1000), (10_000, 10_000)):
        command(size, iterations, "principal")


def sweep():
    class Watcher(Progress):
        def update(self, task, done, total):
            if task == "Sweeping" and done in (5, 25, 50):
                memory[done] = family_memory(psutil.Process()) / 1e6

    memory, began = {}, time.perf_counter()
    scenario = graphlms.Scenario("quickstart", algorithm=[{"trust": "principal"}], runs=200)
    keys = {
        "algorithm.0.step": [0.005, 0.01, 0.02, 0.04, 0.08],
        "algorithm.0.estimates.every": list(range(1, 11)),
    }
    with graphlms.Emulator(progress=Watcher()) as emulator:
        summary = emulator.run(scenario, sweep=keys).summary
        whole = time.perf_counter() - began
    cells = [cell["summary"]["runtime"] for cell in summary["cells"]]
    least = sum(cell["iterate_s"] for cell in cells) + cells[0]["startup_s"]
    print(f"50 cells: {whole:.1f} s, {whole / least:.2f}x the iterations plus one start-up")
    print(f"{summary['runtime']['processes']} processes for {summary['nodes']} nodes")
    print("memory:", ", ".join(f"{size:.0f} MB after cell {cell}" for cell, size in memory.items()))


def model(machines=100, cores=2, latency=2e-4, bandwidth=1.25e8):
    """A round takes a host's computing, fitted here, plus an exchange over an assumed network."""

    def scenario(count):
        return graphlms.Scenario(
            iterations=320, graph={"nodes": count}, algorithm=[{"trust": "principal"}]
        )

    links, seconds = [], []
    with graphlms.Emulator(actors=2) as emulator:
        for count in (2500, 5000, 10_000, 20_000, 40_000):
            summary = emulator.run(scenario(count)).summary
            links.append(summary["links"] / 2)
            seconds.append(summary["runtime"]["iterate_s"] / 320)
    per_link, fixed = np.polyfit(links, seconds, 1)
    misfit = np.abs(np.polyval([per_link, fixed], links) / seconds - 1).max()
    print(
        f"fit: {fixed * 1e3:.2f} ms + {per_link * 1e9:.0f} ns per link of a host, within "
        f"{misfit:.0%}"
    )

    topology, hosts = prepare(scenario(1_000_000)).job.topology, machines * cores
    owner = place(topology, hosts)
    senders, hosts_in = topology.links_in.sender, owner[topology.links_in.receiver]
    crossing = owner[senders] // cores != hosts_in // cores
    pairs = np.unique(np.stack([senders[crossing], hosts_in[crossing]]), axis=1)
    busiest = 40 * np.bincount(pairs[1] // cores).max()
    round_time = fixed + per_link * np.bincount(hosts_in).max() + latency + busiest / bandwidth
    print(
        f"10^6 nodes: {crossing.mean():.1%} of links cross machines, at most {busiest / 1e3:.0f} "
        f"kB into one"
    )
    print(f"MODEL: {1 / round_time:.0f} rounds/s on {machines} machines of {cores} cores")


{"nodes": nodes, "sweep": sweep, "model": model}[sys.argv[1]]()
