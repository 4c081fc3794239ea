"""The measures beside the headline: those that programs and problems declare for each node, and
those of the nodes' mean estimate."""

from typing import Any

import numpy as np

from graphlms.agents.measure import Measure, decibels
from graphlms.agents.memory import Array
from graphlms.analysis.results.statistics import ratio
from graphlms.analysis.results.track import Track
from graphlms.network.engine.marks import stride
from graphlms.network.engine.records import Measurements
from graphlms.scenarios.setup import Setup

MOST_COLUMNS = 64
"""Estimates that are measured at once."""


def declared(setup: Setup, tracks: list[Track]) -> dict[str, Measure]:
    """All that a run reports beside its headline. One that nobody describes goes by its name."""
    programs = [setup.program(track.algorithm) for track in tracks]
    known = [*setup.data.measures, setup.data.headline, *(m for p in programs for m in p.reports)]
    described = {measure.name: measure for measure in known}
    names = [name for track in tracks for name in _own(track).name.tolist()]
    own = {name: described.get(name, Measure(name)) for name in dict.fromkeys(names)}
    return {measure.name: measure for measure in setup.data.measures} | own


def progress(setup: Setup, track: Track, last: int = 0) -> dict[str, Array]:
    """The measures at each mark that is shown, or at the `last` few. Empty if there are none."""
    columns = _of_mean(setup, track, last) | _of_nodes(setup, track, last)
    marks, shown = _marks(track, last)
    return {"iteration": marks[shown]} | columns if columns else {}


def final_measures(setup: Setup, track: Track) -> dict[str, Any]:
    """The measures after the last iteration. The mean estimate may be better than any node's, so
    the held-out scores of the nodes' own estimates stand beside it."""
    facts: dict[str, Any] = {name: values[0] for name, values in _of_mean(setup, track, 1).items()}
    if any(name.startswith("held_out") for name in facts):
        is_scored, own = track.nodes.scored > 0, own_scores(setup, track)
        means = {k: ratio(own[k].sum(where=is_scored), is_scored.sum()) for k in own}
        facts |= {f"node_{k}": mean for k, mean in means.items() if k.startswith("held_out")}
    return facts | {"measures": {k: v[0] for k, v in _of_nodes(setup, track, 1).items()}}


def of_survivors(setup: Setup, track: Track) -> float:
    """The final value of the headline without the dead nodes, as it is stored."""
    if not track.experiment.scores_mean:
        sums = track.iterations[track.experiment.score_from :]
        return track.headline.stored(ratio(sums.survivors_error.sum(), sums.survivors.sum()))
    if not track.dead_nodes:
        return track.headline.stored(track.steady_error)
    lives = (track.nodes.scored > 0) & ~track.nodes.is_dead
    if not (runs := lives.any(axis=0)).any():
        return np.nan
    offsets = _own_offsets(track)[..., runs]
    mean = offsets.mean(axis=0, where=lives[:, None, runs], keepdims=True)
    return track.headline.stored(_measured(setup, mean)[track.headline.name].mean())


def own_scores(setup: Setup, track: Track) -> dict[str, Array]:
    """The measures of each node's own last estimate: nodes × runs."""
    if track.own_scores is None:
        track.own_scores = _measured(setup, _own_offsets(track))
    return track.own_scores


def _own_offsets(track: Track) -> Array:
    nodes = track.nodes
    offsets = nodes.estimates - nodes.truth[..., None].astype(nodes.estimates.dtype)
    return np.concatenate([offsets, nodes.buffers], axis=1) if nodes.buffers.size else offsets


def _marks(track: Track, last: int) -> tuple[Array, Array]:
    """The marks that the run has passed, and which of them are evenly spaced or the last."""
    marks = np.array(track.experiment.marks)
    marks = marks[marks < len(track.iterations)]
    is_even = (marks[:-1] + 1) % stride(int(marks[-1]) + 1) == 0
    is_even |= track.experiment.scores_mean
    return marks, np.flatnonzero(np.append(is_even, True))[-last:]


def _own(track: Track) -> Measurements:
    measurements = track.outcome.records.measurements
    return measurements[measurements.algorithm == track.position]


def _of_nodes(setup: Setup, track: Track, last: int) -> dict[str, Array]:
    """Means over the scored nodes and the runs. NaN at a mark where a name was left out."""
    own, (marks, shown), columns = _own(track), _marks(track, last), {}
    for name, measure in declared(setup, [track]).items():
        if len(rows := own[own.name.astype(str) == name]):
            means = np.full(len(marks), np.nan)
            means[marks.searchsorted(rows.iteration)] = ratio(rows.total, rows.count)
            columns[name] = measure.stored(means[shown])
    return columns


def _of_mean(setup: Setup, track: Track, last: int) -> dict[str, Array]:
    """Measures of the scored nodes' mean estimate, if they share an optimum; means over runs."""
    if track.experiment.scores_mean:
        return _as_scored(setup, track, last)
    if not len(recorded := track.outcome.records.offsets):
        return {}
    sums, at = recorded[_marks(track, last)[1]], track.position
    offsets, spread = sums.means()[:, at], sums.spread(track.experiment.order)[:, at]
    columns = {"disagreement_db": decibels(spread.mean(axis=1))}
    return columns | {name: v.mean(axis=1) for name, v in _measured(setup, offsets).items()}


def _as_scored(setup: Setup, track: Track, last: int) -> dict[str, Array]:
    """The same, where the driver has worked them out during the run."""
    scores, shown = track.outcome.records.mean_scores, _marks(track, last)[1]
    known = declared(setup, [track])
    return {
        name: known[name].stored(
            scores.values[scores.name == name][shown, track.position].mean(axis=1)
        )
        for name in dict.fromkeys(scores.name.tolist())
    }


def at_optimum(setup: Setup) -> dict[str, Any]:
    """For the summary: the held-out scores that a fusion centre would get."""
    if setup.data.scores_mean:
        return {}
    scores = _measured(setup, np.zeros((1, setup.job.experiment.order, 1)))
    held_out = {name: value.item() for name, value in scores.items() if name != "cost_gap"}
    return {"at_optimum": held_out} if held_out else {}


def _measured(setup: Setup, offsets: Array) -> dict[str, Array]:
    """The measures at those offsets, from anything × order × runs to anything × runs."""
    if setup.data.of_mean is None or not len(offsets):
        return {}
    columns = offsets.swapaxes(0, 1).reshape(offsets.shape[1], -1)
    blocks = np.array_split(columns, -(-columns.shape[1] // MOST_COLUMNS), axis=1)
    with np.errstate(all="ignore"):
        parts = [setup.data.of_mean(block) for block in blocks]
    return {
        name: np.concatenate([part[name] for part in parts]).reshape(len(offsets), -1)
        for name in parts[0]
    }
