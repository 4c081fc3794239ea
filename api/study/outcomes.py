"""From the outcomes of a scenario's jobs to its result."""

from typing import Any

from graphlms.analysis.results.differences import difference_tables
from graphlms.analysis.results.energy import objection_to_energy
from graphlms.analysis.results.entries import entries_of
from graphlms.analysis.results.result import Result
from graphlms.analysis.results.summary import Measured, Twins, summarize
from graphlms.analysis.results.tables import Tabulator
from graphlms.analysis.results.track import Track
from graphlms.analysis.theory import prediction as theory
from graphlms.network.errors import DivergenceError
from graphlms.network.runtime.job import Job, Outcome
from graphlms.scenarios.setup import Setup
from graphlms.scenarios.writing import scenario_files
from graphlms.study.divergence import Marks, marks_of


def bare_tracks(job: Job, outcome: Outcome) -> list[Track]:
    """Tracks with only what was measured, for the algorithms that did not diverge."""
    algorithms = enumerate(job.experiment.algorithms)
    diverged = outcome.records.divergences.algorithm
    return [Track(a, job.experiment, outcome, at) for at, a in algorithms if at not in diverged]


def measured_in(setup: Setup, ended: list[tuple[Job, Outcome]], diverged: Marks) -> Measured:
    """The tracks, in the scenario's order. `diverged` has marks that the outcomes lack."""
    for job, outcome in ended:
        diverged = diverged | marks_of(setup, job, outcome.records.divergences)
    by_name = {track.name: track for each in ended for track in bare_tracks(*each)}
    tracks = []
    for algorithm in setup.settings.algorithm:
        if algorithm.name not in diverged and (track := by_name.get(str(algorithm.name))):
            track.theory, track.theory_note = theory.predict(setup, algorithm)
            track.energy_note = objection_to_energy(setup)
            tracks.append(track)
    if not tracks:
        raise DivergenceError(diverged)
    return Measured(tracks, diverged, _joint_runtime([outcome for _, outcome in ended]))


def _joint_runtime(outcomes: list[Outcome]) -> dict[str, Any]:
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


def result_of(setup: Setup, measured: Measured, twins: Twins) -> Result:
    summary = summarize(setup, measured, twins)
    tabulator = Tabulator(setup, measured.tracks)
    result = Result(summary, tabulator.tables(summary), tabulator.arrays(), scenario_files(setup))
    if len({len(track.iterations) for track in measured.tracks}) == 1:  # else it was interrupted
        result.tables |= difference_tables(entries_of(result))
    summary["tables"] = list(result.tables)
    return result
