"""From a prepared scenario to measurements: choosing hosts, and the jobs that a scenario takes."""

import atexit
import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np

from graphlms.analysis.results.summary import Measured, Twins
from graphlms.analysis.theory.runaway import runaway, runaway_runs
from graphlms.network.engine.records import NO_DIVERGENCES, Divergences
from graphlms.network.errors import InputError
from graphlms.network.runtime.checkpoint import Checkpoint
from graphlms.network.runtime.cluster import is_cluster_at_hand
from graphlms.network.runtime.dispatcher import Dispatcher, Errand
from graphlms.network.runtime.job import Job, Outcome
from graphlms.network.runtime.limits import available_memory
from graphlms.network.runtime.progress import Progress, TwinProgress
from graphlms.network.runtime.ray_pool import RayCrew
from graphlms.network.runtime.store import Store
from graphlms.network.runtime.supervisor import NothingLeftError, Supervisor, run_twin
from graphlms.network.runtime.worker_pool import Crew
from graphlms.scenarios import sizing
from graphlms.scenarios.setup import Setup
from graphlms.study.divergence import Marks, marks_of
from graphlms.study.outcomes import bare_tracks, measured_in
from graphlms.study.workload import Load, load_of, twins_of, whole_ones


class Runner:
    def __init__(
        self, actors: int | None, inline: bool, address: str | None, progress: Progress
    ) -> None:
        if inline and (actors is not None or address):
            raise InputError("an inline run has no actors and no address")
        if actors is not None and actors < 1:
            raise InputError(f"actors: should be at least 1, not {actors}")
        self.actors, self.inline, self.address, self.progress = actors, inline, address, progress
        self._crew: Crew | None = None
        self._cell_crew: RayCrew | None = None
        """Its actors import what sums a cell up, so they are too large to hold nodes."""
        self._memory = 0.0
        """What was free before any actor of ours started."""
        self._waited = 0.0

    def close(self) -> None:
        crews, self._crew, self._cell_crew = (self._cell_crew, self._crew), None, None
        atexit.unregister(self.close)
        for crew in filter(None, crews):
            crew.close()

    def check(self, setup: Setup, *, has_twins: bool) -> Load:
        """Refuse what cannot fit, before Ray starts. A cluster's memory is known only later."""
        with setup.scenario.blamed():
            load = load_of(setup, has_twins=has_twins)
            if self.inline:
                sizing.check_fits(load.memory, available_memory())
            elif not is_cluster_at_hand(self.address):
                sizing.hosts_that_fit(load.nodes, load.memory, self.actors, available_memory(), 1)
        return load

    def waited(self) -> float:
        """The seconds spent on starting Ray, if nobody has been told yet."""
        waited, self._waited = self._waited, 0.0
        return waited

    def measure(
        self, setup: Setup, store: Store, progress: Progress, *, is_last: bool = True
    ) -> Measured:
        """Each job's outcome is stored, unless it is the last of the work."""
        jobs, ended, diverged = setup.job.split(), [], Marks()
        for number, job in enumerate(jobs):
            try:
                outcome = self._supervisor(setup, job, store.of_job(number), progress).run()
            except NothingLeftError as error:
                diverged |= marks_of(setup, job, error.divergences)
                continue
            diverged |= marks_of(setup, job, self._runaways(setup, job, outcome))
            if not is_last or job is not jobs[-1]:
                store.of_job(number).save_outcome(job, outcome)
            ended.append((job, outcome))
        measured = measured_in(setup, ended, diverged)
        measured.runtime["startup_s"] += self.waited()
        return measured

    def run_until(
        self,
        setup: Setup,
        job: Job,
        is_enough: Callable[[Checkpoint], bool],
        marks: list[int],
        store: Store,
        progress: Progress,
    ) -> Checkpoint:
        return self._supervisor(setup, job, store, progress).run_until(is_enough, marks)

    def twins(self, setup: Setup, store: Store, progress: Progress) -> Twins:
        """Error curves without each fault."""
        twins: Twins = {}
        planned = twins_of(setup)
        errands = [
            Errand(
                number,
                twin.description,
                partial(run_twin, twin.job),
                twin.job,
                TwinProgress(progress, twin.name),
                store.part(twin.name),
            )
            for number, twin in enumerate(planned)
        ]
        if errands:
            progress.update("Measuring the faults", 0, len(errands))
        with closing(self._twin_outcomes(setup, errands)) as ended:
            for done, (errand, outcome) in enumerate(ended, 1):
                # If the twin diverges, the fault kept the run stable, and there is no gap to give.
                for track in bare_tracks(errand.job, outcome) if outcome else []:
                    for fault in planned[errand.number].faults:
                        twins.setdefault(fault, {})[track.name] = track.curve
                if outcome and done < len(errands):
                    errand.store.save_outcome(errand.job, outcome)
                progress.update("Measuring the faults", done, len(errands))
        return twins

    def spreads_cells(self) -> bool:
        """With `actors`, and on a cluster. Otherwise each node has an actor, in a sweep too."""
        if self.inline or self.actors or self.address not in (None, "local"):
            return not self.inline
        crew = self._started() if is_cluster_at_hand(self.address) else None
        return isinstance(crew, RayCrew) and len(crew.machines()) > 1

    def share_out(self, loads: dict[int, Load]) -> tuple[int, set[int]]:
        """How many actors run whole cells, and which cells."""
        if not (loads and self.spreads_cells()):
            return 0, set()
        crew = self._started()
        assert isinstance(crew, RayCrew)
        actors = self.actors or crew.cores()
        whole = whole_ones(loads, actors, self._free_memory(crew))
        return min(actors, len(whole)), whole

    def dispatcher(self, actors: int) -> Dispatcher:
        """Over actors that hold no nodes."""
        self._cell_crew = self._cell_crew or RayCrew(self.address, self.actors, self.progress)
        return Dispatcher(self._cell_crew, actors, self.progress)

    def _started(self) -> Crew:
        if self._crew is None:
            began, self._memory = time.perf_counter(), available_memory()
            self._crew = (
                Crew() if self.inline else RayCrew(self.address, self.actors, self.progress)
            )
            self._waited = time.perf_counter() - began
            atexit.register(self.close)
        return self._crew

    def _free_memory(self, crew: RayCrew) -> float:
        return self._memory if crew.is_private else crew.memory()

    def _supervisor(self, setup: Setup, job: Job, store: Store, progress: Progress) -> Supervisor:
        crew = self._started()
        hosts = 1 if job.is_centralized else self._hosts(setup, crew)
        return Supervisor(crew, job, hosts, progress, store)

    def _hosts(self, setup: Setup, crew: Crew) -> int:
        if not isinstance(crew, RayCrew):
            return 1
        nodes, memory = setup.graph.nodes, self._free_memory(crew)
        with setup.scenario.blamed():
            needed = sizing.Sizing(setup.job).memory()
            hosts = sizing.hosts_that_fit(nodes, needed, self.actors, memory, crew.cores())
        if self.actors is None and hosts < nodes:
            self.progress.note(
                f"{nodes:,} actors would not fit in {memory / 1e9:.0f} GB of memory, "
                f"so the nodes are packed into {hosts}."
            )
        return hosts

    def _runaways(self, setup: Setup, job: Job, outcome: Outcome) -> Divergences:
        """An error that has run away is divergence, unless it does so only under the faults."""
        faults, found = frozenset(range(len(job.experiment.faults))), [NO_DIVERGENCES]
        for track in bare_tracks(job, outcome):
            iteration = runaway(setup, track.algorithm, track.curve)
            if iteration is None:
                continue
            if faults != job.experiment.muted:
                experiment = replace(job.experiment, algorithms=(track.algorithm,))
                alone = replace(job, experiment=experiment).without(faults)
                twin = self._packed_twin(alone, Progress(), Store())
                calm = bare_tracks(alone, twin) if twin else []
                if calm and runaway(setup, track.algorithm, calm[0].curve) is None:
                    continue
            runs = runaway_runs(setup, track.curve, track.spans.run_error, track.spans.run_scored)
            columns = iteration, track.position, runs + job.experiment.first_run, track.worst_node
            found.append(Divergences(*np.broadcast_arrays(*columns)))
        return Divergences.joined(found)

    def _twin_outcomes(
        self, setup: Setup, errands: list[Errand]
    ) -> Generator[tuple[Errand, Outcome | None], None, None]:
        """Side by side where cells would be. Actors that hold one node each must stay small, so
        only those of a packed run take twins themselves."""
        if len(errands) > 1 and self.spreads_cells():
            loads = dict.fromkeys(range(len(errands)), load_of(setup, has_twins=False))
            (actors, whole), crew = self.share_out(loads), self._started()
            assert isinstance(crew, RayCrew)
            if whole and actors > 1:
                own = Dispatcher(crew, actors, self.progress)
                yield from (own if self.actors else self.dispatcher(actors)).run(errands)
                return
        for errand in errands:
            yield errand, self._packed_twin(errand.job, errand.progress, errand.store)

    def _packed_twin(self, job: Job, progress: Progress, store: Store) -> Outcome | None:
        """Placement changes no bit, so a twin takes the quickest."""
        crew = self._started()
        most = 1 if job.is_centralized else len(job.labels) // 8
        return run_twin(job, progress, store, crew, max(1, min(crew.cores(), crew.running(), most)))
