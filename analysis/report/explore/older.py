"""Results that were stored without the deaths, positions and links of each moment."""

from dataclasses import replace

import numpy as np

from graphlms.agents.memory import Array
from graphlms.analysis.report.explore.lists import crashes
from graphlms.analysis.report.view import Run
from graphlms.analysis.results.entries import rows_of
from graphlms.analysis.results.wording import sentences


def completed(run: Run) -> tuple[Run, str]:
    """The run with what its tables tell of those, and a warning of what they cannot tell."""
    arrays = dict(run.result.arrays)
    if all(f"{name}/moments/dead" in arrays for name in run.behaviours):
        return run, ""
    for name, seen in run.behaviours.items():
        empty = _empty(run, name, seen.moments)
        dead = np.maximum(empty, _crashed(run, name, seen.moments))
        is_gone = (dead[:, run.ends[1]] == 1) | (links_vary(run) & (seen.received_bytes == 0))
        was_empty = np.vstack([0 * empty[:1], empty[:-1]]) == 1
        arrays[f"{name}/moments/dead"] = dead
        arrays[f"{name}/moments/error"] = np.where(was_empty, np.nan, seen.error)
        arrays[f"{name}/moments/trusted"] = np.where(is_gone, np.nan, seen.trusted)
    guesses = sentences(
        run.moves and "The nodes move, but are drawn at their starting places.",
        links_vary(run) and "A neighbour counts while something arrives from it.",
        "death_s" in run.result.nodes and "A battery is drawn empty from its mean time of death.",
    )
    warning = f"An earlier version stored this result. {guesses} Run it again to see it exactly."
    return Run(replace(run.result, arrays=arrays)), warning * bool(guesses)


def links_vary(run: Run) -> bool:
    return run.moves or "trace" in run.scenario.get("graph", {})


def _empty(run: Run, name: str, moments: Array) -> Array:
    if "death_s" not in run.result.nodes:
        return np.zeros((len(moments), len(run.labels)))
    seconds = rows_of(run.result.curves, name, "seconds").to_numpy()[moments]
    share = run.nodes("runs_died", name) / run.summary["runs"]
    return np.where(run.nodes("death_s", name) <= seconds * (1 + 1e-9), share, 0)


def _crashed(run: Run, name: str, moments: Array) -> Array:
    crashed = np.zeros((len(moments), len(run.labels)), bool)
    for nodes, start, stop in crashes(run, name):
        crashed[np.ix_((start <= moments) & (moments < stop), nodes)] = True
    return crashed
