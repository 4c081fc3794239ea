"""How near the nodes are to a common optimum, and to each other."""

from typing import Any

import numpy as np

from graphlms.agents.memory import Array
from graphlms.analysis.results.statistics import decibels, ratio
from graphlms.analysis.results.track import Track
from graphlms.problems.shared_optimum import Common, stride
from graphlms.scenarios.setup import Setup

MEASURES = (
    *("cost_gap", "disagreement_db", "held_out_loss", "held_out_accuracy"),
    *("node_held_out_loss", "node_held_out_accuracy"),
)
RESOLUTION = 1e-14
"""The disagreement is the MSD less that of the mean, so rounding hides less than this share."""
MOST_COLUMNS = 64
"""Estimates that are measured at once."""


def progress(setup: Setup, track: Track, last: int = 0) -> dict[str, Array]:
    """Of the scored nodes' mean estimate, at each mark or at the `last` few; means over runs."""
    problem = setup.data.problem
    assert isinstance(problem, Common)
    recorded, at = track.outcome.records.offsets, track.position
    marks = np.array(problem.marks[: len(recorded)])
    is_even = (marks[:-1] + 1) % stride(int(marks[-1]) + 1) == 0
    shown = np.flatnonzero(np.append(is_even, True))[-last:]
    sums = recorded[shown]
    offsets = ratio(sums.total[:, at], sums.nodes[:, None])
    squares = ratio(sums.square[:, at], sums.nodes)
    spread = np.maximum(squares - np.square(offsets).sum(axis=1), RESOLUTION * squares)
    columns = {
        "iteration": marks[shown],
        "disagreement_db": decibels(spread.mean(axis=1)),
    }
    return columns | {name: v.mean(axis=1) for name, v in _measured(setup, offsets).items()}


def final_measures(setup: Setup, track: Track) -> dict[str, Any]:
    """After the last iteration. The mean estimate may be better than any node's, so the held-out
    scores of the nodes' own estimates stand beside it."""
    problem = setup.data.problem
    if not isinstance(problem, Common):
        return {}
    facts = {name: values[0] for name, values in progress(setup, track, last=1).items()}
    del facts["iteration"]
    if "held_out_loss" in facts:
        estimates = track.nodes.estimates[track.nodes.scored.any(axis=1)]
        own = _measured(setup, estimates - problem.optimum[:, None])
        facts |= {f"node_{k}": v.mean() for k, v in own.items() if k.startswith("held_out")}
    return facts


def at_optimum(setup: Setup) -> dict[str, Any]:
    """For the summary: the held-out scores that a fusion centre would get."""
    scores = _measured(setup, np.zeros((1, setup.job.experiment.order, 1)))
    held_out = {name: value.item() for name, value in scores.items() if name != "cost_gap"}
    return {"at_optimum": held_out} if held_out else {}


def _measured(setup: Setup, offsets: Array) -> dict[str, Array]:
    """From anything × order × runs to anything × runs."""
    if setup.data.measure is None or not len(offsets):
        return {}
    columns = offsets.swapaxes(0, 1).reshape(offsets.shape[1], -1)
    blocks = np.array_split(columns, -(-columns.shape[1] // MOST_COLUMNS), axis=1)
    with np.errstate(all="ignore"):
        parts = [setup.data.measure(block) for block in blocks]
    return {
        name: np.concatenate([part[name] for part in parts]).reshape(len(offsets), -1)
        for name in parts[0]
    }
