"""Marking an algorithm that diverged: where, when, in which runs, and what to try."""

from dataclasses import replace
from typing import Any

import numpy as np

from graphlms.agents.algorithm import Algorithm
from graphlms.analysis.theory.stability import stable_step
from graphlms.network.engine.records import Divergences
from graphlms.network.runtime.job import Job
from graphlms.scenarios.setup import Setup

_MOST_RUNS = 8

Marks = dict[str, dict[str, Any]]
"""Where and when each algorithm diverged, by its name."""


def marks_of(setup: Setup, job: Job, found: Divergences) -> Marks:
    marks = {}
    for position in np.unique(found.algorithm).tolist():
        algorithm, own = job.experiment.algorithms[position], found[found.algorithm == position]
        first = np.lexsort([own.node, own.iteration])[0]
        iteration, node = int(own.iteration[first]), own.node[first]
        runs = np.unique(own.run).tolist()
        shown = ", ".join(map(str, runs[:_MOST_RUNS])) + ", …" * (len(runs) > _MOST_RUNS)
        some = f", in {len(runs):,} of {job.experiment.runs:,} runs: {shown}"
        when = f"in iteration {iteration}" + some * (len(runs) < job.experiment.runs)
        marks[str(algorithm.name)] = {
            "iteration": iteration,
            "node": job.labels[node],
            "runs": runs,
            "problem": f"algorithm {algorithm.name!r} diverged at {job.name_nodes([node])} "
            f"{when}. {_advice(setup, algorithm)}",
        }
    return marks


def _advice(setup: Setup, algorithm: Algorithm) -> str:
    limit, step = stable_step(setup, algorithm), algorithm.step or 0
    if limit is None:
        return f"Its step is {step:g}; try a smaller one."
    if step < limit:
        normalized = replace(algorithm, adapt="nlms")
        refusals = setup.program(algorithm).objections(normalized, setup.context)
        may_normalize = setup.data.traits.has_regressors and not any(refusals)
        cure = ', or try adapt = "nlms"' if may_normalize else ""
        return (
            f"Its step of {step:g} is stable on clean messages (up to {limit:.2g}), so look to "
            f"the faults or the encoding{cure}."
        )
    return f"Its step is {step:g}; steps below {limit:.2g} are stable. Try step = {limit / 10:.1g}."
