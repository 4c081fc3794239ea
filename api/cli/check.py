"""`graphlms check`: what a scenario would take, without running it."""

from graphlms.analysis.results.units import amount, number, size
from graphlms.analysis.theory.stability import stable_step
from graphlms.cli.check_time import MOST_DRY_RUNS, Cell, print_times, unmet_warnings
from graphlms.cli.readout import print_readout
from graphlms.cli.terminal import console, print_table
from graphlms.network.runtime.limits import available_memory, usable_cores
from graphlms.readers.labels import counted
from graphlms.scenarios import sizing
from graphlms.scenarios.schema.scenario import Scenario
from graphlms.scenarios.schema.sweep import cells
from graphlms.scenarios.setup import Setup, prepare


def print_check(scenario: Scenario) -> None:
    """A sweep is checked in every cell, and described by the one that needs most memory."""
    count, most, largest, timed = 0, -1.0, None, list[Cell]()
    unmet: list[str] = []
    for values, cell in cells(scenario):
        setup = prepare(cell)
        with cell.blamed():
            needed = sizing.Sizing(setup.job).memory()
        count += 1
        if setup.job.experiment.timings and len(timed) < MOST_DRY_RUNS:
            timed.append((values, setup))
        elif not setup.job.experiment.timings and count <= MOST_DRY_RUNS:
            for algorithm in setup.settings.algorithm:
                unmet += unmet_warnings(setup, algorithm, None, repr(algorithm.name))
        if needed > most:
            most, largest = needed, setup
    assert largest
    screen, experiment, graph = console(), largest.job.experiment, largest.graph
    if scenario.settings.sweep:
        screen.print(f"A sweep of {count:,} cells. The largest is {largest.scenario.origin}.")
    print_readout(largest)
    screen.print(
        f"{counted(graph.nodes, 'node')}, {counted(graph.links, 'link')}, "
        f"order {experiment.order}, {counted(experiment.iterations, 'iteration')}, "
        f"{counted(experiment.runs, 'run')}, {counted(len(experiment.faults), 'fault')}"
    )
    _print_algorithms(largest)
    for line in dict.fromkeys(unmet):
        screen.print(line)
    memory, cores = available_memory(), usable_cores()
    with scenario.blamed():
        hosts = sizing.hosts_that_fit(graph.nodes, most, None, memory, cores)
    screen.print(
        f"Memory: about {size(most)} inline, and "
        f"{size(most + sizing.RAY_BYTES + hosts * sizing.ACTOR_BYTES)} with "
        f"{counted(hosts, 'actor')}, of {size(memory)} free."
    )
    if timed:
        print_times(timed, count)


def _print_algorithms(setup: Setup) -> None:
    rows, warnings = [], []
    for algorithm, traffic in zip(
        setup.settings.algorithm, sizing.Sizing(setup.job).traffic(), strict=True
    ):
        limit, step = stable_step(setup, algorithm), algorithm.step or 0
        bound = "" if traffic.is_exact else "≤ "
        sends = [bound + amount(traffic.messages), bound + amount(traffic.payload_bytes)]
        stable = "–" if limit is None else f"0 to {number(limit, '.3g')}".replace("inf", "∞")
        rows.append(
            [
                algorithm.name,
                f"{step:g}",
                stable,
                *(["–"] * 2 if algorithm.is_centralized else sends),
            ]
        )
        if limit is not None and step >= limit:
            warnings.append(f"Warning: {algorithm.name!r} may diverge with a step of {step:g}.")
    print_table(
        ["algorithm", "step", "stable steps", "messages a run", "payload bytes a run"], rows
    )
    if setup.settings.links.retries:
        warnings.append("Resends and acknowledgements come on top.")
    for line in warnings:
        console().print(line)
