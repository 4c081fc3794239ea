"""The driver's side of a run: hand out stretches of iterations, keep checkpoints, recover.

The driver relays nothing and holds no barrier. It keeps two stretches queued at every host, so a
host waits only for its neighbours. All hosts come to a stop only for the nodes to be placed anew:
when a scheduled crash or restart kills or starts a process, and when a machine joins.
"""

import secrets
import time
from bisect import bisect_right
from collections import Counter, deque
from collections.abc import Callable, Collection
from copy import deepcopy
from itertools import chain
from typing import Any

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.engine.records import Divergences, Finals, Records
from graphlms.network.lanes.snapshot import MEDIUM, restricted
from graphlms.network.links.columns import COLUMNS, Column
from graphlms.network.runtime.checkpoint import Checkpoint
from graphlms.network.runtime.checkpoint_policy import CheckpointPolicy
from graphlms.network.runtime.diagnosis import raise_unless_lost, recovery
from graphlms.network.runtime.host import Report, Wiring
from graphlms.network.runtime.job import Job, Outcome
from graphlms.network.runtime.mean_scores import MeanScoring
from graphlms.network.runtime.placement import place, without
from graphlms.network.runtime.progress import Progress, Stretch
from graphlms.network.runtime.run_shares import RunShares, shares_runs
from graphlms.network.runtime.store import KEPT, LATEST, START, Store
from graphlms.network.runtime.worker_pool import WorkerError, WorkerPool


class NothingLeftError(Exception):
    """Every run of every algorithm of a job has diverged, so going on would tell nothing more."""

    def __init__(self, divergences: Divergences) -> None:
        self.divergences = divergences


class Supervisor:
    def __init__(
        self, pool: WorkerPool, job: Job, hosts: int, progress: Progress, store: Store | None = None
    ) -> None:
        """It starts from the latest checkpoint in `store`, and puts new ones there."""
        self.pool, self.job, self.hosts, self.progress = pool, job, hosts, progress
        self.store = store or Store()
        self._turning_points = job.turning_points()
        self._crashes_are_real = pool.has_actors and hosts == len(job.labels)
        self._policy = CheckpointPolicy(
            job, hosts, wants_checkpoints=pool.has_actors or self.store.lasts
        )
        self._shares = RunShares(job, hosts) if shares_runs(job, hosts) else None
        self._scoring = MeanScoring(job)
        self._nodes_of: dict[int, Array] = {}
        self._medium = hosts if pool.has_actors and job.experiment.contends else None
        """The number of a further host, which runs the medium and no node."""
        self._marks: list[int] = []
        """Iterations at which a checkpoint is taken for `_is_enough`, which may end the job."""
        self._is_enough: Callable[[Checkpoint], bool] = lambda checkpoint: False

    def run(self) -> Outcome:
        self._begin(self.store.latest(), LATEST)
        if finals := self.checkpoint.finals:
            return Outcome(Records.chained(self.checkpoint.records), finals, self.runtime)
        parting = self.job.parting() if self.store.keep_bytes else 0
        self._marks, self._is_enough = [parting] if parting else [], self._keep
        outcome = self._supervise()
        assert outcome
        return outcome

    def run_until(self, is_enough: Callable[[Checkpoint], bool], marks: list[int]) -> Checkpoint:
        """Run to the first of `marks` at which `is_enough` holds, or else to the last of them. That
        checkpoint is stored as the `START` of a run of any length."""
        self._begin(self.store.load(START) or Checkpoint(), START)
        if marks and self.checkpoint.iteration < marks[-1]:
            self._marks = marks
            self._is_enough = lambda at: at.iteration == marks[-1] or is_enough(at)
            self._supervise()
            self.store.save(START, self.checkpoint)
        return self.checkpoint

    def _begin(self, checkpoint: Checkpoint, stored_as: str) -> None:
        self.checkpoint, self._stored_as = checkpoint, stored_as
        fresh: dict[str, Any] = {
            "process_ids": [],
            "startup_s": 0.0,
            "iterate_s": 0.0,
            "checkpoints": 0,
            "recoveries": [],
        }
        self.runtime = fresh | deepcopy(checkpoint.runtime)
        self._earlier_recoveries = len(self.runtime["recoveries"])
        if checkpoint.records:
            self._tell(Records.chained(checkpoint.records), 0, is_earlier=True)

    def _keep(self, checkpoint: Checkpoint) -> bool:
        """Store it for a longer run, unless it is too large or the run's end has affected it."""
        at = COLUMNS.index(Column.UNFINISHED)
        saw_end = any(part.iterations.traffic[..., at].any() for part in checkpoint.records)
        if checkpoint.state_bytes() <= self.store.keep_bytes and not saw_end:
            self.store.save(KEPT, checkpoint)
        return False

    def _supervise(self) -> Outcome | None:
        """Run the job, recovering from failures. Returns None if it stopped early at a mark."""
        with self.pool.engaged():
            self._place()
            while True:
                try:
                    return self._attempt()
                except WorkerError as failure:
                    self._recover(failure)

    def _place(self) -> None:
        self.pool.begin(self.hosts)
        shares = [1] if self._shares else self.pool.shares(self.hosts)
        self._placement = place(self.job.topology, *shares)

    def _attempt(self) -> Outcome | None:
        if self.checkpoint.iteration in self._marks and self._is_enough(self.checkpoint):
            return None
        self._at, self._records = self.checkpoint.iteration, list(self.checkpoint.records)
        for stop in self._turning_points if self._crashes_are_real else self._turning_points[-1:]:
            while self._at < stop:
                self._deploy()
                if self._advance(stop):
                    return None
        finished = self._call("finish", dict.fromkeys(self._nodes_of, ()))
        finals = [part for parts, _ in finished.values() for part in parts]
        if self._shares:
            finals = [self._shares.finals([Finals.joined(each) for each, _ in finished.values()])]
        records = Records.chained(self._records)
        self.runtime |= self._placement_facts(
            {host: sizes for host, (_, sizes) in finished.items()}
        )
        return Outcome(
            records, Finals.joined(finals), self.runtime | {"wire_bytes": records.wire_bytes}
        )

    def _deploy(self) -> None:
        """Start the hosts from the checkpoint, and connect them."""
        began, pool, job = time.perf_counter(), self.pool, self.job
        owner = self._placement
        if self._crashes_are_real:
            owner = without(owner, job.crashed_at(self._at), job.topology)
        order = owner.argsort(kind="stable")
        numbers, firsts = np.unique(owner[order], return_index=True)
        if self._at:
            for number in self._nodes_of.keys() - {*numbers.tolist(), self._medium}:
                pool.dismiss(number)
        self._nodes_of = dict(zip(numbers.tolist(), np.split(order, firsts[1:]), strict=True))
        whole = job.topology.placed(owner)
        self._parts = {number: whole.part(ids) for number, ids in self._nodes_of.items()}
        if self._shares:
            self._nodes_of = dict.fromkeys(range(self.hosts), order)
            self._parts = {
                number: job.topology.placed(owner + number).part(order) for number in self._nodes_of
            }
        if self._medium is not None:
            self._nodes_of[self._medium] = np.array([MEDIUM])
        pool.staff(list(self._nodes_of), self.progress)
        hosting = {"{}/{}".format(*pool.process_of(number)) for number in self._parts}
        processes = sorted(hosting.union(self.runtime["process_ids"]))
        self.runtime |= {
            "process_ids": processes,
            "actors": self.hosts if pool.has_actors else 0,
            "shared_out": "runs" if self._shares else "nodes",
            "processes": len(processes),
            "machines": len({process.partition("/")[0] for process in processes}),
        }

        ports = job.runtime.ports and range(job.runtime.ports[0], job.runtime.ports[1] + 1)
        deadline, parts, shares = self._policy.deadline(), self._parts, self._shares
        saved = self.checkpoint.snapshots
        addresses = self._call(
            "load",
            {
                number: (
                    shares.experiment(number) if shares else job.experiment,
                    parts.get(number, whole),
                    job.problem.part(parts[number]) if number in parts else None,
                    number,
                    shares.snapshots(number, saved) if shares else restricted(saved, ids),
                    Wiring(pool.listening_ip(number), ports or None, deadline, self._medium),
                    shares and shares.groups,
                )
                for number, ids in self._nodes_of.items()
            },
        )
        secret, medium = secrets.token_bytes(32), [] if self._medium is None else [self._medium]
        peers = {number: np.unique(part.sender_hosts()).tolist() for number, part in parts.items()}
        self._call(
            "connect",
            {
                number: ({p: addresses[p] for p in peers.get(number, []) + medium}, secret)
                for number in self._nodes_of
            },
        )
        self.runtime["startup_s"] += time.perf_counter() - began

    def _advance(self, stop: int) -> bool:
        """Run to `stop`, or to an earlier checkpoint where the nodes were placed anew or the run
        was long enough. Returns whether it was long enough."""
        end, policy = self.job.experiment.iterations, self._policy
        limits = sorted({*self._turning_points, *self._marks})
        queue: deque[tuple[int, bool, Any]] = deque()
        queued_to = self._at
        policy.start()
        self.progress.update("Iterating", self._at, end)
        while self._at < stop:
            while queued_to < stop and len(queue) < 1 + self.pool.has_actors:
                limit = limits[bisect_right(limits, queued_to)]
                start, (queued_to, is_due) = queued_to, policy.next_stretch(queued_to, limit)
                is_due = queued_to < end and (is_due or queued_to == stop)
                save = is_due or queued_to in self._marks
                arguments = dict.fromkeys(self._nodes_of, (start, queued_to, save))
                queue.append((queued_to, is_due, self.pool.submit("advance", arguments)))
            reached, is_due, call = queue.popleft()
            self._take(self._collect(call).values(), reached, is_due)
            is_enough = reached in self._marks and self._is_enough(self.checkpoint)
            if is_enough or (is_due and self.pool.has_grown()):
                for *_, call in queue:  # no actor may stay behind, waiting for a frame
                    self._collect(call)
                self._place()
                return is_enough
        return False

    def _take(self, reports: Collection[Report], reached: int, is_due: bool) -> None:
        measured, saved = [records for records, _ in reports if records], [s for _, s in reports]
        records = self._shares.records(measured) if self._shares else Records.of_all_nodes(measured)
        records = self._scoring.scored(records, self._records)
        self._records.append(records)
        if len(records.divergences):
            experiment = self.job.experiment
            found = Divergences.joined([r.divergences for r in self._records])
            pairs = {*zip(found.algorithm, found.run, strict=True)}
            if len(pairs) == len(experiment.algorithms) * experiment.runs:
                raise NothingLeftError(found)
        start, self._at = self._at, reached
        if snapshots := self._shares.joined_snapshots(saved) if self._shares else [*chain(*saved)]:
            self.runtime["checkpoints"] += is_due
            runtime = deepcopy(self.runtime)
            self.checkpoint = Checkpoint(reached, snapshots, list(self._records), runtime)
        if is_due:
            self._policy.saved(self.checkpoint)
            if self.store.lasts:
                self.store.save(self._stored_as, self.checkpoint)
        self.runtime["iterate_s"] += self._policy.finished(reached - start)
        self._tell(records, start, is_earlier=False)
        self.progress.update("Iterating", reached, self.job.experiment.iterations)

    def _tell(self, records: Records, start: int, *, is_earlier: bool) -> None:
        names = tuple(str(algorithm.name) for algorithm in self.job.experiment.algorithms)
        sums = records.iterations
        self.progress.measured(Stretch(names, start, sums.error, sums.scored, is_earlier))

    def _call(self, method: str, arguments: dict[int, tuple[Any, ...]]) -> dict[int, Any]:
        return self._collect(self.pool.submit(method, arguments))

    def _collect(self, call: Any) -> dict[int, Any]:
        """Waits longer than the hosts wait for each other, so that they can name a silent one."""
        return self.pool.collect(call, self._policy.deadline() * 1.25 + 2)

    def _recover(self, failure: WorkerError) -> None:
        """Replace the dead actors, or raise if that is not the trouble or has not helped."""
        lost = failure.dead or dict.fromkeys(failure.unanswered, "was lost")
        names = {number: self._name(number) for number in self._nodes_of}
        for number in [*failure.dead, *failure.unanswered]:
            self.pool.dismiss(number)
        if not failure.dead:
            raise_unless_lost(failure, names, self.job, self._at, self._policy.deadline())
        first = min(lost, default=None)
        what = "a connection broke" if first is None else f"{names[first]} {lost[first]}"
        what += f", as well as {len(lost) - 1} more" if len(lost) > 1 else ""
        count = len(self.runtime["recoveries"]) - self._earlier_recoveries
        back_to = self.checkpoint.iteration
        self.runtime["recoveries"].append(
            recovery(what, self._at, back_to, count, self.job, self.progress)
        )

    def _name(self, number: int) -> str:
        is_medium = number == self._medium
        nodes = "the medium" if is_medium else self.job.name_nodes(self._nodes_of[number])
        if self._shares:
            runs = self._shares.experiment(number).run_numbers
            nodes = f"runs {runs[0]:,} to {runs[-1]:,}"
        if not self.pool.has_actors:
            return nodes
        return "the actor of {} (on {}, pid {})".format(nodes, *self.pool.process_of(number))

    def _placement_facts(self, frame_sizes: dict[int, dict[int, int]]) -> dict[str, Any]:
        """Nodes and actors by machine, and the traffic between machines, at the end of the run."""
        machine = {number: self.pool.process_of(number)[0] for number in self._parts}
        nodes: Counter[str] = Counter()
        links_across = bytes_across = 0
        for number, part in self._parts.items():
            nodes[machine[number]] = len(part.nodes) + nodes[machine[number]] * (not self._shares)
            peers, counts = np.unique(part.sender_hosts(), return_counts=True)
            for peer, count in zip(peers.tolist(), counts.tolist(), strict=True):
                if machine[peer] != machine[number]:
                    links_across += count
                    bytes_across += frame_sizes[number].get(peer, 0)
        actors = Counter(machine.values()) if self.pool.has_actors else Counter()
        return {
            "placement": [
                {"machine": name, "actors": actors[name], "nodes": count}
                for name, count in sorted(nodes.items())
            ],
            "links_between_machines": links_across,
            "bytes_between_machines_per_iteration": bytes_across,
        }


def run_twin(
    job: Job, progress: Progress, store: Store, pool: WorkerPool | None = None, hosts: int = 1
) -> Outcome | None:
    """Run a twin, by default in this process. Returns None if all of it diverges."""
    try:
        return Supervisor(pool or WorkerPool(), job, hosts, progress, store).run()
    except NothingLeftError:
        return None
