"""What whole cells on actors gain, and what watching costs. The contenders take turns.

--part cells     a sweep of 40 cells, inline and on two warm actors
--part watching  inline runs with and without the terminal and the page, and what else they keep
"""

import argparse
import io
import tempfile
import time
from contextlib import ExitStack
from unittest.mock import patch

from fairness import printed, wait_until_alone
from rich.console import Console

import graphlms
from graphlms.cli import terminal
from graphlms.study.watch import Curves, Watch

STEPS = [0.005, 0.01, 0.02, 0.04]
SWITCHES = {"moments": "report.moments", "kept state": "runtime.keep_megabytes"}
WATCHED_CASES = {
    "quickstart, 20,000 iterations": ("quickstart", {"iterations": 20_000}),
    "paper, 1,000 iterations": ("paper", {"iterations": 1000}),
    "2,000 nodes": ("quickstart", {"graph.nodes": 2000, "runs": 1, "iterations": 4000}),
}


def timed(emulator, scenario, **arguments):
    """The whole call, with its results stored but no report."""
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        result = emulator.run(scenario, out=folder, report=False, **arguments)
        return time.perf_counter() - began, result


def cells(iterations, turns):
    sweep = {"algorithm.*.step": STEPS, "seed": list(range(10))}
    scenario = graphlms.Scenario("quickstart", iterations=iterations, sweep=sweep)

    def warm(**placement):
        wait_until_alone()
        with graphlms.Emulator(**placement) as emulator:
            emulator.run(scenario, iterations=10, sweep={"seed": [1, 2]})
            seconds, result = timed(emulator, scenario)
        return printed(seconds), result.digest

    for _ in range(turns):
        (alone, first), (together, second) = warm(inline=True), warm(actors=2)
        print(
            f"40 cells: {alone:g} s inline, {together:g} s on two actors: "
            f"{alone / together:.2f}x. Same digests: {first == second}"
        )


def seconds_of(scenario, changes, extras):
    changes = changes | {key: 0 for name, key in SWITCHES.items() if name not in extras}
    with ExitStack() as stack:
        progress = None
        if "watching" in extras:
            screen = Console(file=io.StringIO(), force_terminal=True, width=100)
            stack.enter_context(patch.object(terminal, "console", lambda: screen))
            progress = stack.enter_context(terminal.TerminalProgress())
        else:
            stack.enter_context(patch.object(Watch, "_refresh", lambda self: None))
            stack.enter_context(patch.object(Curves, "add", lambda self, stretch: None))
        emulator = stack.enter_context(graphlms.Emulator(inline=True, progress=progress))
        return timed(emulator, scenario, set=changes)[0]


def watching(turns):
    choices = [(), ("watching",), *((name,) for name in SWITCHES), ("watching", *SWITCHES)]
    seconds_of("quickstart", {"iterations": 12_000}, choices[-1])
    for name, case in WATCHED_CASES.items():
        rounds = [[seconds_of(*case, extras) for extras in choices] for _ in range(turns)]
        bare, *others = map(min, zip(*rounds, strict=True))
        costs = zip([*choices[1:-1], ("all",)], others, strict=True)
        shown = ", ".join(f"{extra} {seconds / bare - 1:+.1%}" for (extra,), seconds in costs)
        print(f"{name}: {bare:.2f} s bare; {shown}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=["cells", "watching"], required=True)
    parser.add_argument("--iterations", type=int, default=9000, help="of a cell")
    parser.add_argument("--turns", type=int, default=3)
    options = parser.parse_args()
    if options.part == "cells":
        cells(options.iterations, options.turns)
    else:
        watching(options.turns)
