"""What a run with clocks adds to the summary and the tables. Each is empty for a run without."""

from typing import Any

import numpy as np

from graphlms.agents.memory import Array
from graphlms.analysis.results.impact import recovery_origin
from graphlms.analysis.results.statistics import STRETCHES, is_settled, ratio
from graphlms.analysis.results.track import Track
from graphlms.analysis.results.units import duration
from graphlms.network.graphs.timetable import Timetable
from graphlms.network.links.timing import Timing

TIME_FACTS = ("clock", "seconds", "delay_s", "first_death_s", "runs_with_a_death", "living_nodes")
_MOST_LOOKUPS, _BLOCKS = 4_000_000, 16
"""Beyond so many links × iterations, evenly spaced iterations stand for all."""


def time_facts(track: Track, timetable: Timetable | None) -> dict[str, Any]:
    """A first death is the mean over the runs that saw one."""
    if not track.is_timed:
        return {}
    (timing,), deaths = track.experiment.timings, track.outcome.finals.node_times.died_at
    firsts, traffic = deaths.min(axis=0), track.traffic
    transit = track.outcome.finals.link_times.transit.sum() / track.experiment.runs
    of_messages = traffic["sender_energy"] + traffic["receiver_energy"]
    return {
        "clock": "free" if timing.is_free else "wait",
        "seconds": track.seconds[-1],
        "first_death_s": _mean_of_finite(firsts),
        "runs_with_a_death": np.isfinite(firsts).sum() if timing.has_batteries else None,
        "living_nodes": np.isinf(deaths).sum(axis=0).mean() if timing.has_batteries else None,
        "delay_s": ratio(transit, traffic["arrived"]),
        "sending_energy_j": traffic["sending_energy"],
        "receiving_energy_j": of_messages - traffic["sending_energy"],
        "listening_energy_j": traffic["listen_energy"],
        "sleep_energy_j": traffic["sleep_energy"],
        "compute_energy_j": traffic["compute_energy"],
        "idle_energy_j": traffic["idle_energy"],
        **_schedule_facts(timing),
        "time_note": outlasting(timetable, track.seconds[-1]),
    } | ({"settled": _is_settled(track)} if track.headline.can_settle else {})


def _schedule_facts(timing: Timing) -> dict[str, Any]:
    windows = timing.windows
    if not (windows and windows.is_slotted):
        return {}
    return {"timeslots": windows.turns, "timeslot_s": windows.length}


def outlasting(timetable: Timetable | None, seconds: float) -> str | None:
    """What becomes of the links, if a run of that length goes on beyond what is known of them."""
    if not timetable or timetable.repeats or seconds <= timetable.duration * (1 + 1e-9):
        return None
    end = duration(timetable.duration)
    if timetable.moves:
        return f"the run outlasts the movement, and from {end} on the nodes stand still"
    after = "no link is left" if timetable.may_vanish else "its last values hold"
    return f"the run outlasts the trace, and from {end} on {after}; graph.repeat starts it again"


def _is_settled(track: Track) -> bool | None:
    """Between a node's steps its error stands still, so slots are judged a period at a time."""
    (timing,), sums = track.experiment.timings, track.iterations
    if not timing.is_free:
        return is_settled(track.curve)
    steps = min(len(sums), int(len(sums) * timing.slot / timing.period.max() + 1e-6))
    if steps < STRETCHES:
        return False
    starts = np.arange(steps) * len(sums) // steps
    return is_settled(ratio(*(np.add.reduceat(s, starts) for s in (sums.error, sums.scored))))


def curve_columns(track: Track) -> dict[str, Array]:
    if not track.is_timed:
        return {}
    times, runs = track.outcome.records.times, track.experiment.runs
    living, backlog = times.living / runs, times.backlog / runs
    return {"seconds": track.seconds, "living_nodes": living, "backlog": backlog}


def node_columns(track: Track, senders: Array, exists: Array) -> dict[str, Array]:
    """Means over the runs, but for the longest queue, and `held_up_s`, which is the first run's."""
    if not track.is_timed:
        return {}
    nodes, waited = track.outcome.finals.node_times, track.outcome.finals.link_times.waited
    # A node that itself waits only passes a delay on, and is not its cause.
    own_doing = (waited - nodes.waiting[senders, 0]).clip(0) * exists
    listeners = np.bincount(senders, exists, len(nodes))
    columns = {
        "steps": nodes.steps.mean(axis=1),
        "computing_s": nodes.computing.mean(axis=1),
        "sending_s": nodes.sending.mean(axis=1),
        "waiting_s": nodes.waiting.mean(axis=1),
        "held_up_s": np.bincount(senders, own_doing, len(nodes)) / listeners.clip(1),
        "longest_queue": nodes.longest_queue.max(axis=1),
    }
    if track.experiment.timings[0].has_batteries:
        columns["battery_j"] = track.experiment.timings[0].battery
        columns["drained_j"] = nodes.drained.mean(axis=1)
        columns["death_s"] = _mean_of_finite(nodes.died_at)
        columns["runs_died"] = np.isfinite(nodes.died_at).sum(axis=1)
    return columns


def link_columns(track: Track, timetable: Timetable | None) -> dict[str, Array]:
    """Where links come and go: the share of the iterations at whose start each one exists."""
    if not (timetable and timetable.may_vanish and track.is_timed):
        return {}
    links, starts = np.arange(len(track.links)), np.append(0, track.seconds[:-1])
    starts = starts[:: 1 + len(links) * len(starts) // _MOST_LOOKUPS]
    blocks = np.array_split(starts, min(len(starts), _BLOCKS))
    counts = sum(timetable.exists(links, block[:, None]).sum(axis=0) for block in blocks)
    return {"present": np.divide(counts, len(starts))}


def fault_times(tracks: list[Track], index: int) -> dict[str, Any]:
    """A period in seconds may fall on other iterations for each algorithm."""
    faults = {track.name: track.experiment.faults[index] for track in tracks}
    if not (fault := faults[tracks[0].name]).is_in_seconds:
        return {}
    periods = {name: (own.start, own.stop) for name, own in faults.items()}
    times = {"start_s": fault.start_s, "stop_s": fault.stop_s}
    return times | ({"periods": periods} if len(set(periods.values())) > 1 else {})


def recovery_time(track: Track, index: int, impact: dict[str, float]) -> dict[str, float]:
    if not track.is_timed:
        return {}
    fault, begins = track.experiment.faults[index], np.append(0, track.seconds)
    origin, iterations = recovery_origin(fault, len(track.seconds)), impact["recovery_iterations"]
    if np.isnan(iterations):
        return {"recovery_s": np.nan}
    return {"recovery_s": begins[origin + int(iterations)] - begins[origin]}


def _mean_of_finite(values: Array) -> Array:
    is_finite = np.isfinite(values)
    return ratio(np.where(is_finite, values, 0).sum(axis=-1), is_finite.sum(axis=-1))
