"""`summary.json`: the headline numbers of a run."""

import hashlib
import math
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from graphlms.agents.measure import decibels
from graphlms.agents.memory import Array
from graphlms.analysis.measures import survivors_key
from graphlms.analysis.results.assumptions import unmet
from graphlms.analysis.results.impact import impact
from graphlms.analysis.results.progress import at_optimum, declared, final_measures, of_survivors
from graphlms.analysis.results.seconds import fault_times, recovery_time, time_facts
from graphlms.analysis.results.statistics import by_run, interval_of, is_settled, ratio
from graphlms.analysis.results.target import default_target, descent_of, set_target
from graphlms.analysis.results.track import Track
from graphlms.network.engine.records import LINK_CLASSES
from graphlms.network.faults.world import Drift, Jump
from graphlms.scenarios.setup import Setup
from graphlms.scenarios.signals import learns_nothing

FORMAT = 1
SCORES = (
    *("msd_db", "theory_msd_db", "mse", "baseline_mse", "alone_mse"),
    *("false_links", "missed_links"),
)
MESSAGE_COUNTS = (
    *("sent", "delivered", "lost", "dropped", "collided", "unheard", "unfinished"),
    *("resends", "acks", "late", "duplicated", "rejected", "overflowed", "given_up"),
    "transmissions",
)
BYTE_COUNTS = (
    *("payload_bytes", "signal_bytes", "estimate_bytes", "other_bytes", "resent_bytes"),
    *("header_bytes", "ack_bytes", "total_bytes"),
)

Twins = dict[int, dict[str, Array]]
"""By fault and algorithm: the error curve without that fault."""


class Measured(NamedTuple):
    tracks: list[Track]
    """The tracks of the algorithms that did not diverge."""
    diverged: dict[str, dict[str, Any]]
    runtime: dict[str, Any]


def summarize(setup: Setup, measured: Measured, twins: Twins) -> dict[str, Any]:
    tracks, diverged, runtime = measured
    experiment, headline = setup.job.experiment, setup.data.headline
    facts = {
        track.name: _algorithm(setup, track) | final_measures(setup, track) for track in tracks
    }
    facts |= {name: {headline.name: None, "diverged": mark} for name, mark in diverged.items()}
    summary: dict[str, Any] = {
        "format": FORMAT,
        "name": setup.scenario.name,
        "description": setup.settings.description,
        **setup.data.labels,
        "problem": setup.settings.data.problem.rpartition(":")[2],
        "headline": asdict(headline),
        "measures": [asdict(measure) for measure in declared(setup, tracks).values()],
        "nodes": setup.graph.nodes,
        "links": setup.graph.links,
        "geographic": setup.graph.geographic,
        "order": experiment.order,
        "iterations": experiment.iterations,
        "runs": experiment.runs,
        "first_run": experiment.first_run,
        "score_from": experiment.score_from,
        "scores_mean": experiment.scores_mean,
        "medium": experiment.links.medium,
        "access": experiment.links.access,
        "digest": joint_digest([track.digest for track in tracks]),
        "notes": list(setup.notes),
        "runtime": runtime,
        "algorithms": {a.name: facts[a.name] for a in setup.settings.algorithm if a.name in facts},
        "faults": _faults(setup, tracks, twins),
        **at_optimum(setup),
    }
    if (target := setup.settings.report.target) is None:
        finals = [own[headline.name] for own in facts.values()]
        target = default_target(headline, finals, (headline.stored(t.curve) for t in tracks))
    set_target(summary, target, {track.name: descent_of(track) for track in tracks})
    return for_json(summary)


def joint_digest(digests: list[str]) -> str:
    return hashlib.sha256(" ".join(digests).encode()).hexdigest()


def _algorithm(setup: Setup, track: Track) -> dict[str, Any]:
    traffic = track.traffic
    shares = ratio(track.spans.in_use[-1], track.spans.links[-1])
    trusted = dict(zip(LINK_CLASSES, shares, strict=True))
    headline, facts = track.headline, dict[str, Any].fromkeys(SCORES)
    facts[headline.name] = headline.stored(track.steady_error)
    facts["interval"] = interval_of(headline, track.error_by_run)
    numbers = np.array(track.experiment.run_numbers)
    facts["by_run"] = by_run(headline, headline.stored(track.error_by_run), numbers)
    facts["dead_nodes"] = track.dead_nodes
    facts[survivors_key(headline)] = of_survivors(setup, track)
    if setup.data.labels["baseline"]:
        facts["baseline_mse"] = ratio(track.nodes.baseline.sum(), track.nodes.scored.sum())
        alone = track.iterations.alone[track.experiment.score_from :]
        facts["alone_mse"] = ratio(alone.sum(), track.nodes.scored.sum())
    if track.theory is not None:
        facts["theory_msd_db"] = decibels(track.theory[track.experiment.score_from :].mean())
    is_moot = track.algorithm.trust == "everyone" and trusted["same"] == 1
    is_moot = is_moot and np.isnan(trusted["cross"])  # no rule, and no link that one should cut
    if setup.data.has_truth and not (track.algorithm.is_centralized or is_moot):
        facts["false_links"], facts["missed_links"] = trusted["cross"], 1 - trusted["same"]
    is_waiting = learns_nothing(track.algorithm, setup.data, track.experiment.score_from)
    return facts | {
        "settled": is_settled(track.curve) if headline.can_settle else None,
        "diverged": None,
        "unmet": unmet(setup, track),
        "theory_note": track.theory_note,
        "dishonest_links": trusted["dishonest"],
        "messages": {name: traffic[name] for name in MESSAGE_COUNTS},
        "delivery": ratio(traffic["arrived"], traffic["offered"]),
        **{name: traffic[name] for name in BYTE_COUNTS},
        "energy_j": traffic["energy"],
        "energy_note": track.energy_note,
        **time_facts(track, setup.job.topology.timetable),
        **({"settled": False} if is_waiting else {}),
        **({} if track.has_survivors else {"settled": None}),
        "digest": track.digest,
    }


def fault_targets(setup: Setup, index: int) -> Array:
    """A mask of the nodes or links on which that fault may act."""
    fault = setup.job.experiment.faults[index]
    targets, model = setup.job.targets_of(index), setup.data.model
    if model and isinstance(fault, Jump | Drift) and fault.cluster is not None:
        targets = targets & (model.sensors.cluster == fault.cluster)
    return targets


def _faults(setup: Setup, tracks: list[Track], twins: Twins) -> list[dict[str, Any]]:
    rows, passing = [], [track for track in tracks if not track.algorithm.is_centralized]
    for index, fault in enumerate(tracks[0].experiment.faults):
        targets = fault_targets(setup, index)
        without = twins.get(index, {})
        fired = {track.name: track.times_fired[index] for track in passing or tracks}
        rows.append(
            {
                "kind": fault.kind.rpartition(":")[2],
                "start": fault.start,
                "stop": fault.stop,
                **fault_times(tracks, index),
                "links" if fault.on_links else "nodes": int(targets.sum()),
                "fired": max(fired.values()),
                **({"fired_by": fired} if len(set(fired.values())) > 1 else {}),
                "impact": {
                    track.name: _impact(track, index, without[track.name])
                    for track in tracks
                    if track.name in without
                    and track.experiment.faults[index].start < track.experiment.iterations
                },
            }
        )
    return rows


def _impact(track: Track, index: int, twin: Array) -> dict[str, float]:
    faults, score_from = track.experiment.faults, track.experiment.score_from
    score_from = len(twin) - 1 if track.experiment.scores_mean else score_from
    gaps = impact(faults[index], track.curve, twin, score_from, len(faults), track.headline)
    return gaps | recovery_time(track, index, gaps)


def for_json(value: Any) -> Any:
    """Plain values: NaN is null, whole numbers are integers, and others keep 12 digits, which
    hides the order in which hosts' sums were added."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: for_json(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [for_json(entry) for entry in value]
    if not isinstance(value, float):
        return value
    if not math.isfinite(value):
        return None
    rounded = value if value.is_integer() else float(f"{value:.12g}")
    return int(rounded) if rounded.is_integer() and abs(rounded) < 2**53 else rounded
