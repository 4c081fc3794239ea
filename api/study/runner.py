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
from graphlms.network.runtime.dispatcher import Dispatcher, Task
from graphlms.network.runtime.job import Job, Outcome
from graphlms.network.runtime.limits import available_memory
from graphlms.network.runtime.progress import Progress, TwinProgress
from graphlms.network.runtime.ray_pool import RayPool
from graphlms.network.runtime.store import Store
from graphlms.network.runtime.supervisor import NothingLeftError, Supervisor, run_twin
from graphlms.network.runtime.worker_pool import WorkerPool
from graphlms.scenarios import sizing
from graphlms.scenarios.setup import Setup
from graphlms.study.divergence import Marks, marks_of
from graphlms.study.outcomes import bare_tracks, measured_in
from graphlms.study.workload import Workload, twins_of, whole_ones, workload_of


class Runner:
    def __init__(
        self, actors: int | None, inline: bool, address: str | None, progress: Progress
    ) -> None:
        if inline and (actors is not None or address):
            raise InputError("an inline run has no actors and no address")
        if actors is not None and actors < 1:
            raise InputError(f"actors: should be at least 1, not {actors}")
        self.actors, self.inline, self.address, self.progress = actors, inline, address, progress
        self._pool: WorkerPool | None = None
        self._cell_pool: RayPool | None = None
        """A pool for whole cells. Its actors import the analysis, so are too large for nodes."""
        self._memory = 0.0
        """What was free before any actor of ours started."""
        self._waited = 0.0

    def close(self) -> None:
        pools, self._pool, self._cell_pool = (self._cell_pool, self._pool), None, None
        atexit.unregister(self.close)
        for pool in filter(None, pools):
            pool.close()

    def check(self, setup: Setup, *, has_twins: bool) -> Workload:
        """Refuse what cannot fit, before Ray starts. A cluster's memory is known only later."""
        with setup.scenario.blamed():
            load = workload_of(setup, has_twins=has_twins)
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
        tasks = [
            Task(
                number,
                twin.description,
                partial(run_twin, twin.job),
                twin.job,
                TwinProgress(progress, twin.name),
                store.part(twin.name),
            )
            for number, twin in enumerate(planned)
        ]
        if tasks:
            progress.update("Measuring the faults", 0, len(tasks))
        with closing(self._twin_outcomes(setup, tasks)) as ended:
            for done, (task, outcome) in enumerate(ended, 1):
                # If the twin diverges, the fault kept the run stable, and there is no gap to give.
                for track in bare_tracks(task.job, outcome) if outcome else []:
                    for fault in planned[task.number].faults:
                        twins.setdefault(fault, {})[track.name] = track.curve
                if outcome and done < len(tasks):
                    task.store.save_outcome(task.job, outcome)
                progress.update("Measuring the faults", done, len(tasks))
        return twins

    def spreads_cells(self) -> bool:
        """Whether cells run side by side, as they do with `actors` and on a cluster."""
        if self.inline or self.actors or self.address not in (None, "local"):
            return not self.inline
        pool = self._started() if is_cluster_at_hand(self.address) else None
        return isinstance(pool, RayPool) and len(pool.machines()) > 1

    def share_out(self, loads: dict[int, Workload]) -> tuple[int, set[int]]:
        """How many actors run whole cells, and which cells."""
        if not (loads and self.spreads_cells()):
            return 0, set()
        pool = self._started()
        assert isinstance(pool, RayPool)
        actors = self.actors or pool.cores()
        whole = whole_ones(loads, actors, self._free_memory(pool))
        return min(actors, len(whole)), whole

    def dispatcher(self, actors: int) -> Dispatcher:
        """A dispatcher over actors that hold no nodes."""
        self._cell_pool = self._cell_pool or RayPool(self.address, self.actors, self.progress)
        return Dispatcher(self._cell_pool, actors, self.progress)

    def _started(self) -> WorkerPool:
        if self._pool is None:
            began, self._memory = time.perf_counter(), available_memory()
            self._pool = (
                WorkerPool() if self.inline else RayPool(self.address, self.actors, self.progress)
            )
            self._waited = time.perf_counter() - began
            atexit.register(self.close)
        return self._pool

    def _free_memory(self, pool: RayPool) -> float:
        return self._memory if pool.is_private else pool.memory()

    def _supervisor(self, setup: Setup, job: Job, store: Store, progress: Progress) -> Supervisor:
        pool = self._started()
        hosts = 1 if job.is_centralized else self._hosts(setup, pool)
        return Supervisor(pool, job, hosts, progress, store)

    def _hosts(self, setup: Setup, pool: WorkerPool) -> int:
        if not isinstance(pool, RayPool):
            return 1
        nodes, memory = setup.graph.nodes, self._free_memory(pool)
        with setup.scenario.blamed():
            needed = sizing.Sizing(setup.job).memory()
            hosts = sizing.hosts_that_fit(nodes, needed, self.actors, memory, pool.cores())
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
        self, setup: Setup, tasks: list[Task]
    ) -> Generator[tuple[Task, Outcome | None], None, None]:
        """Run the twins, side by side where cells would be. Actors that hold one node each must
        stay small, so only those of a packed run take twins themselves."""
        if len(tasks) > 1 and self.spreads_cells():
            loads = dict.fromkeys(range(len(tasks)), workload_of(setup, has_twins=False))
            (actors, whole), pool = self.share_out(loads), self._started()
            assert isinstance(pool, RayPool)
            if whole and actors > 1:
                own = Dispatcher(pool, actors, self.progress)
                yield from (own if self.actors else self.dispatcher(actors)).run(tasks)
                return
        for task in tasks:
            yield task, self._packed_twin(task.job, task.progress, task.store)

    def _packed_twin(self, job: Job, progress: Progress, store: Store) -> Outcome | None:
        """Run a twin on the quickest placement, since placement changes no bit."""
        pool = self._started()
        most = 1 if job.is_centralized else len(job.labels) // 8
        return run_twin(job, progress, store, pool, max(1, min(pool.cores(), pool.running(), most)))
