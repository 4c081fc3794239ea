"""EXTRA on 60 nodes and 130 edges, inline: beside tvopt if that is installed, and as the unknowns
grow. Our times are of the whole `run`, from reading the table to the results."""

import importlib.util
import time
import tracemalloc

import networkx as nx
import numpy as np
from fairness import printed

import graphlms

NODES, EDGES, ROWS, ITERATIONS = 60, 130, 20, 2000
GRAPH = nx.to_numpy_array(nx.gnm_random_graph(NODES, EDGES, seed=1))


def samples(order):
    drawn = np.random.default_rng(0).normal(size=(NODES, ROWS, order + 1))
    return drawn[..., :-1] / np.sqrt(order), drawn[..., -1]


def ours(emulator, a, b, iterations):
    node = np.repeat(np.arange(NODES), ROWS)
    data = {"problem": "table", "samples": np.vstack(a), "target": b.ravel(), "node": node}
    algorithm = [{"program": "extra", "step": 0.5}]
    result = emulator.run(graph=GRAPH, data=data, algorithm=algorithm, iterations=iterations)
    return result.estimates("extra")[0]


def tvopt(a, b, iterations):
    from tvopt import costs, distributed_solvers, networks

    own = [
        costs.Quadratic(x.T @ x / ROWS, -(y @ x)[:, None] / ROWS) for x, y in zip(a, b, strict=True)
    ]
    problem = {"f": costs.SeparableCost(own), "network": networks.Network(GRAPH)}
    return distributed_solvers.pg_extra(problem, 0.5, num_iter=iterations).squeeze().T


def timed(function, *arguments, repeats=3):
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = function(*arguments)
        seconds.append(time.perf_counter() - began)
    return min(seconds), result


def beside_tvopt(emulator):
    seconds, estimates = timed(ours, emulator, *samples(10), ITERATIONS)
    speed = printed(ITERATIONS / seconds)
    print(f"graphlms: {speed:,g} iterations a second")
    if importlib.util.find_spec("tvopt"):
        slower, theirs = timed(tvopt, *samples(10), ITERATIONS)
        its_speed = printed(ITERATIONS / slower)
        print(f"tvopt: {its_speed:,g}, a ratio of {speed / its_speed:.1f}")
        print(f"the estimates differ by {abs(estimates - theirs).max():.0e}")


def growth(emulator):
    for order in (100, 300, 1000, 3000):
        table = samples(order)
        start, whole = (timed(ours, emulator, *table, n, repeats=1)[0] for n in (1, 301))
        tracemalloc.start()
        ours(emulator, *table, 32)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        each = (whole - start) / 300 * 1e3
        print(f"{order} unknowns: {start:.2f} s to start, {each:.2f} ms each, {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    with graphlms.Emulator(inline=True) as inline:
        beside_tvopt(inline)
        growth(inline)
