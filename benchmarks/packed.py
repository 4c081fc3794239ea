"""`--inline`, ledger and metrics on, against a tuned script that has neither, in ten shapes.

graphlms's time is that of the whole call, from the scenario to the tables. The script's is that of
its loop alone. Both are processor time, and the contenders take turns.
"""

import argparse
import time
from statistics import geometric_mean, median

import plain
from fairness import printed, wait_until_alone

import graphlms

SENSOR = {"kind": "sensor", "nodes": 60}
CASES = [
    (SENSOR, 200),
    (SENSOR, 20),
    (SENSOR, 1),
    ({"kind": "ring", "nodes": 60}, 200),
    ({"kind": "erdos-renyi", "nodes": 200}, 10),
    ({"kind": "geometric", "nodes": 500}, 1),
    ({"kind": "barabasi-albert", "nodes": 1000, "neighbors": 3}, 1),
    ({"kind": "barabasi-albert", "nodes": 200, "neighbors": 2}, 30),
    ({"kind": "ring", "nodes": 2000}, 1),
    ({"kind": "complete", "nodes": 20}, 50),
]


def compare(graph, runs, turns):
    """Prints the median seconds of the script and of graphlms, their ratio, and both MSDs."""
    scenario = plain.paper_with_one_algorithm(graph=graph, runs=runs)
    problem, iterations = plain.Problem.of(scenario), scenario.settings.iterations
    clock = time.process_time
    theirs, ours = [], []
    for _ in range(turns):
        wait_until_alone()
        began = clock()
        their_msd = plain.steady_db(plain.whole_network(problem, iterations))
        theirs.append(clock() - began)
        with graphlms.Emulator(inline=True) as emulator:
            emulator.run(scenario, iterations=10)
            began = clock()
            our_msd = emulator.run(scenario).algorithms.msd_db.iloc[0]
            ours.append(clock() - began)
    theirs, ours = printed(median(theirs)), printed(median(ours))
    speed = theirs / ours
    print(
        f"{graph['kind']:>16} {graph['nodes']:5} {runs:5}{theirs:9g}{ours:9g}"
        f"{speed:7.2f}x{their_msd:9.1f}{our_msd:7.1f} dB"
    )
    return speed


def actors_against_inline(actors, turns):
    """The paper's shape on warm actors, by the clock."""
    scenario, seconds = plain.paper_with_one_algorithm(), ([], [])
    for _ in range(turns):
        for times, placement in zip(seconds, ({"inline": True}, {"actors": actors}), strict=True):
            wait_until_alone()
            with graphlms.Emulator(**placement) as emulator:
                emulator.run(scenario, iterations=200)
                began = time.perf_counter()
                emulator.run(scenario)
                times.append(time.perf_counter() - began)
    inline, shared = (printed(median(times)) for times in seconds)
    print(f"inline {inline:g} s, {actors} actors {shared:g} s: {inline / shared:.2f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--actors", type=int, help="so many warm actors against inline instead")
    arguments = parser.parse_args()
    if arguments.actors:
        actors_against_inline(arguments.actors, arguments.turns)
    else:
        print(f"{'graph':>16} nodes  runs   script graphlms   speed   MSD of both")
        speeds = [compare(*case, arguments.turns) for case in CASES]
        print(f"geometric mean: {geometric_mean(speeds):.2f}x")
