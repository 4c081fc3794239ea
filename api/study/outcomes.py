"""From the outcomes of a scenario's jobs to its result."""

from typing import Any

from graphlms.analysis.results.energy import objection_to_energy
from graphlms.analysis.results.result import Result
from graphlms.analysis.results.summary import Twins, summarize
from graphlms.analysis.results.tables import Tabulator
from graphlms.analysis.results.track import Track
from graphlms.analysis.theory import prediction as theory
from graphlms.network.runtime.job import Job, Outcome
from graphlms.scenarios.setup import Setup
from graphlms.scenarios.writing import scenario_files


def bare_tracks(job: Job, outcome: Outcome) -> list[Track]:
    """Only what was measured."""
    algorithms = enumerate(job.experiment.algorithms)
    return [Track(algorithm, job.experiment, outcome, at) for at, algorithm in algorithms]


def tracks_of(setup: Setup, outcomes: list[tuple[Job, Outcome]]) -> list[Track]:
    """In the scenario's order, each with its theory."""
    by_name = {track.name: track for ended in outcomes for track in bare_tracks(*ended)}
    tracks = []
    for algorithm in setup.settings.algorithm:
        if track := by_name.get(str(algorithm.name)):
            track.theory, track.theory_note = theory.predict(setup, algorithm)
            track.energy_note = objection_to_energy(setup)
            tracks.append(track)
    return tracks


def joint_runtime(outcomes: list[Outcome]) -> dict[str, Any]:
    """The placement is that of the first job. What can be added up is that of all."""
    each = [outcome.runtime for outcome in outcomes]
    added = ("startup_s", "iterate_s", "checkpoints", "wire_bytes")
    processes = sorted({process for runtime in each for process in runtime["process_ids"]})
    return each[0] | {
        **{key: sum(runtime[key] for runtime in each) for key in added},
        "recoveries": [recovery for runtime in each for recovery in runtime["recoveries"]],
        "process_ids": processes,
        "processes": len(processes),
    }


def result_of(setup: Setup, tracks: list[Track], twins: Twins, runtime: dict[str, Any]) -> Result:
    summary = summarize(setup, tracks, twins, runtime)
    tabulator = Tabulator(setup, tracks)
    tables = tabulator.tables(summary)
    summary["tables"] = list(tables)
    return Result(summary, tables, tabulator.arrays(), scenario_files(setup))
