"""An actor per node against other designs for a process per node: 60 processes, 200 runs.

The contenders take turns, because a machine's speed drifts, and each has the machine to itself. A
speed is the median over the turns, on the design's best transport. A ratio is that of two speeds.
"""

import argparse
import os
import sys
import time
from collections import defaultdict
from functools import partial
from itertools import product
from statistics import median

from fairness import printed, wait_until_alone

RAY_CALL_ITERATIONS = 30
LOSS_AND_DELAY = [{"kind": "loss", "rate": 0.1}, {"kind": "delay", "rounds": [0, 3]}]


def empty_actors_start(count):
    import ray

    class Empty:
        def ready(self):
            pass

    began = time.perf_counter()
    actors = [ray.remote(Empty).options(num_cpus=0).remote() for _ in range(count)]
    ray.get([actor.ready.remote() for actor in actors], timeout=300)
    seconds = time.perf_counter() - began
    for actor in actors:
        ray.kill(actor)
    return seconds


def start_up(scenario, turns):
    """Each on a Ray of its own that has just started."""
    import graphlms
    from graphlms.network.runtime.embedded import embedded_ray

    ours, empty = [], []
    for _ in range(turns):
        with embedded_ray():
            empty.append(empty_actors_start(60))
        with embedded_ray():
            ours.append(graphlms.run(scenario, iterations=1).summary["runtime"]["startup_s"])
    ours, empty = printed(median(ours)), printed(median(empty))
    print(f"start-up: {ours:g} s against {empty:g} s for 60 empty actors, {ours / empty:.2f}x")


def print_speeds(rates, errors):
    speeds = {name: printed(median(values)) for name, values in rates.items()}
    print(f"{'':34}{'iterations/s':>13}{'graphlms is':>13}{'MSD':>10}   turns")
    for name, speed in speeds.items():
        ratio, turns = speeds["graphlms"] / speed, " ".join(f"{printed(v):g}" for v in rates[name])
        print(f"{name:34}{speed:13g}{ratio:12.2f}x{errors.get(name, ''):>10}   {turns}")


def take_turns(contenders, turns):
    """Each is a function that starts its processes, ends them, and returns its speed. The order
    rotates, so that none always follows the same one."""
    rates, order = {name: [] for name in contenders}, list(contenders)
    for turn in range(turns):
        for name in order:
            wait_until_alone()
            rates[name].append(contenders[name]())
            print(f"turn {turn + 1}, {name}: {printed(rates[name][-1]):g}", file=sys.stderr)
        order.append(order.pop(0))
    return rates


def best_transports(rates):
    """Of the rows `DESIGN over TRANSPORT`, only each design's fastest."""
    designs = defaultdict(list)
    for name in rates:
        designs[name.partition(" over ")[0]].append(name)
    best = (max(names, key=lambda name: median(rates[name])) for names in designs.values())
    return {name: rates[name] for name in best}


def against_peers(scenario, turns, kept=None):
    """`kept` is how many of the contenders take part, from the fastest on."""
    import peers
    import plain
    import psutil

    import graphlms
    from graphlms.network.runtime.embedded import embedded_ray

    problem, iterations = plain.Problem.of(scenario), scenario.settings.iterations
    nodes = [problem.node(k) for k in range(len(problem.truth))]
    errors, memory = {}, []

    def ours():
        with embedded_ray(), graphlms.Emulator() as emulator:
            result = emulator.run(scenario)
            runtime = result.summary["runtime"]
            actors = [psutil.Process(int(p.split("/")[1])) for p in runtime["process_ids"]]
            memory.append(sum(a.memory_full_info().pss for a in actors) / len(actors))
        errors["graphlms"] = f"{result.algorithms.msd_db.iloc[0]:.1f} dB"
        return iterations / runtime["iterate_s"]

    def theirs(name, peer, count):
        seconds, curve = peer(nodes, count)
        if count == iterations:
            errors[name] = f"{plain.steady_db(curve):.1f} dB"
        return count / seconds

    def ray_calls():
        count = min(iterations, RAY_CALL_ITERATIONS)
        with embedded_ray():
            return count / peers.ray_calls(nodes, count)[0]

    contenders = {"graphlms": ours}
    designs = {"PUSH and PULL": peers.lean_zeromq, "ROUTER, pickle": peers.zeromq}
    for (design, peer), transport in product(designs.items(), peers.TRANSPORTS):
        name = f"ZeroMQ, {design} over {transport}"
        contenders[name] = partial(theirs, name, partial(peer, transport=transport), iterations)
    if peers.has_disropt():
        name = "DISROPT (MPI)"
        contenders[name] = partial(theirs, name, peers.disropt, iterations // 4)
    contenders["a Ray call per message"] = ray_calls
    contenders = dict(list(contenders.items())[:kept])
    print_speeds(best_transports(take_turns(contenders, turns)), errors)
    print(f"memory: at most {max(memory) / 1e6:.0f} MB (PSS) an actor")


def own_costs(scenario, turns):
    """These differences are small, so there are twice the turns, and the order rotates."""
    import graphlms

    variants = [
        ("graphlms", {}),
        ("graphlms, no checkpoints", {"runtime": {"checkpoint_seconds": 0}}),
        ("graphlms, loss and delay", {"fault": LOSS_AND_DELAY}),
    ]
    rates = defaultdict(list)
    with graphlms.Emulator() as emulator:
        emulator.run(scenario, iterations=100)
        for _ in range(2 * turns):
            for name, tables in variants:
                seconds = emulator.run(scenario, **tables).summary["runtime"]["iterate_s"]
                rates[name].append(scenario.settings.iterations / seconds)
            variants.append(variants.pop(0))
    print_speeds(rates, {})


if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for the peers' processes as for ours
    # Imported here and not above, since the peers' processes import this file too.
    import plain

    parts = {"peers": against_peers, "costs": own_costs, "start-up": start_up}
    parts["fastest"] = partial(against_peers, kept=2)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--iterations", type=int, default=2000)
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    for name, part in parts.items():
        if arguments.only == name or not (arguments.only or name == "fastest"):
            part(plain.paper_with_one_algorithm(iterations=arguments.iterations), arguments.turns)
