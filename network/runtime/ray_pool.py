"""Hosts as Ray actors. Ray starts, places, watches and kills them; no frame passes through it."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphlms.network.errors import RunError
from graphlms.network.runtime.actor import HostActor
from graphlms.network.runtime.cluster import session
from graphlms.network.runtime.deadline import GLANCE, Deadline
from graphlms.network.runtime.machines import (
    Machine,
    asking_for,
    check_machines,
    living_machines,
    unreachable,
    wait_for_a_machine,
)
from graphlms.network.runtime.progress import Progress
from graphlms.network.runtime.worker_pool import WorkerError, WorkerPool

_GRACE_SECONDS = 5
"""Once one host has failed, the others have this long to notice and answer."""
_START_SECONDS = 120
"""How long to wait while no actor comes up."""
QUIET_SECONDS = 3
"""A call that takes longer has the driver look whether the machines are still there."""


@dataclass
class _Actor:
    handle: Any
    machine: Machine
    process_id: int = 0


class RayPool(WorkerPool):
    """Actors stay warm from one job to the next."""

    has_actors = True

    def __init__(self, address: str | None, cores: int | None, progress: Progress) -> None:
        """An autoscaling cluster is asked to grow to so many `cores`."""
        self._session = ExitStack()
        self.is_private = self._session.enter_context(session.joined(address))
        self._wanted, self._progress = cores or 1, progress
        import ray

        self._ray = ray
        self._actor_class = ray.remote(HostActor)
        self._working: dict[int, _Actor] = {}
        self._idle: list[_Actor] = []
        self._hosts = 0
        self._lost: set[Machine] = set()
        self._checked: set[Machine] = set()
        self._begun_on: set[Machine] = set()

    def machines(self) -> list[Machine]:
        session.refuse_if_inherited()
        if not self._lost:
            wait_for_a_machine(self._wanted, self._progress)
        machines = [machine for machine in living_machines() if machine not in self._lost]
        if not self.is_private and (new := [m for m in machines if m not in self._checked]):
            check_machines(new)
            self._checked.update(new)
        if not machines:
            raise RunError("no machine of the Ray cluster can be reached any more")
        return machines

    def memory(self) -> float:
        """Work is shared out by cores, so the machine with least memory per core is full first."""
        return self.cores() * min(machine.memory / machine.cores for machine in self.machines())

    def cores(self) -> int:
        return sum(machine.cores for machine in self.machines())

    def running(self) -> int:
        return len(self._working) + len(self._idle)

    def shares(self, hosts: int) -> list[int]:
        return list(Counter(self._homes(hosts)).values())

    def _homes(self, hosts: int) -> list[Machine]:
        """Each host's machine. A machine gets hosts by its cores."""
        machines = self.machines()
        ends = np.cumsum([machine.cores for machine in machines])
        return [
            machines[at] for at in ends.searchsorted((np.arange(hosts) + 0.5) / hosts * ends[-1])
        ]

    @contextmanager
    def engaged(self) -> Iterator[None]:
        can_grow = not self.is_private and self._wanted > self.cores()
        with asking_for(self._wanted if can_grow else 0):
            yield

    def has_grown(self) -> bool:
        return not self.is_private and bool(set(living_machines()) - self._begun_on - self._lost)

    def begin(self, hosts: int) -> None:
        self._idle, self._working = [*self._working.values(), *self._idle], {}
        self._hosts = hosts
        self._lost = unreachable(self._lost.intersection(living_machines()))
        self._begun_on = set(self.machines())

    def away_from_home(self, numbers: list[int]) -> list[int]:
        """The hosts among `numbers` that would be started on another machine now."""
        homes, working = self._homes(self._hosts), self._working
        return [n for n in numbers if n in working and working[n].machine != homes[n]]

    def staff(self, numbers: list[int], progress: Progress) -> None:
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        homes = self._homes(self._hosts)
        for number in numbers:
            if number in self._working:
                continue
            machine = homes[min(number, len(homes) - 1)]  # a medium's host comes on top
            if warm := next((actor for actor in self._idle if actor.machine == machine), None):
                self._idle = [actor for actor in self._idle if actor is not warm]
                self._working[number] = warm
            else:
                strategy = NodeAffinitySchedulingStrategy(machine.id, soft=False)
                options = {"num_cpus": 0, "enable_task_events": False}
                handle = self._actor_class.options(scheduling_strategy=strategy, **options).remote()
                self._working[number] = _Actor(handle, machine)
        if new := [number for number in numbers if not self._working[number].process_id]:
            call = self.submit("process_id", dict.fromkeys(new, ()))
            for number, process_id in self._gather(call, _START_SECONDS, progress).items():
                self._working[number].process_id = process_id

    def dismiss(self, number: int) -> None:
        if actor := self._working.pop(number, None):
            self._ray.kill(actor.handle)

    def process_of(self, number: int) -> tuple[str, int]:
        actor = self._working[number]
        return actor.machine.name, actor.process_id

    def listening_ip(self, number: int) -> str | None:
        machines = {actor.machine for actor in self._working.values()}
        return None if len(machines) == 1 else self._working[number].machine.ip

    def submit(self, method: str, arguments: dict[int, tuple[Any, ...]]) -> Any:
        return {
            getattr(self._working[number].handle, method).remote(*values): number
            for number, values in arguments.items()
        }

    def answered(self, calls: list[Any]) -> list[int]:
        """The hosts whose part of these calls has ended, waiting at most `GLANCE` seconds."""
        hosts = {reference: number for call in calls for reference, number in call.items()}
        if not hosts or not self._ray.wait(list(hosts), timeout=GLANCE)[0]:
            return []
        ready, _ = self._ray.wait(list(hosts), num_returns=len(hosts), timeout=0)
        return [hosts[reference] for reference in ready]

    def collect(self, call: Any, seconds: float) -> dict[int, Any]:
        return self._gather(call, seconds, None)

    def _gather(self, call: Any, seconds: float, starting: Progress | None) -> dict[int, Any]:
        ray = self._ray
        results, failure, waiting = {}, WorkerError(), list(call)
        deadline, look_at = Deadline(seconds), time.monotonic() + QUIET_SECONDS
        while waiting and deadline.lasts():
            ready, waiting = ray.wait(waiting, num_returns=len(waiting), timeout=GLANCE)
            for reference in ready:
                try:
                    results[call[reference]] = ray.get(reference)
                except ray.exceptions.RayTaskError as error:
                    failure.raised[call[reference]] = error.cause
                except ray.exceptions.RayError as error:
                    is_memory = isinstance(error, ray.exceptions.OutOfMemoryError)
                    failure.dead[call[reference]] = "ran out of memory" if is_memory else "died"
            if starting:
                starting.update("Starting actors", len(results), len(call))
                deadline.left = seconds if ready else deadline.left
            elif failure.dead or failure.raised:
                deadline.left = min(deadline.left, _GRACE_SECONDS)
            if waiting and time.monotonic() > look_at:
                self.raise_if_machines_are_lost()
                look_at = time.monotonic() + QUIET_SECONDS
        if len(results) < len(call):
            self.raise_if_machines_are_lost()
            failure.unanswered = sorted(call[reference] for reference in waiting)
            raise failure
        return dict(sorted(results.items()))

    def raise_if_machines_are_lost(self) -> None:
        """The other hosts are given up too: they may wait on a connection that nobody will close,
        and starting them anew shares the load evenly again."""
        if lost := unreachable({actor.machine for actor in self._working.values()}):
            self._lost |= lost
            dead = [number for number, actor in self._working.items() if actor.machine in lost]
            raise WorkerError(
                dead=dict.fromkeys(dead, "was lost with its machine"),
                unanswered=sorted(self._working.keys() - dead),
            )

    def close(self) -> None:
        if session.is_inherited:  # the actors are the parent's
            return
        with self._session:
            for actor in [*self._working.values(), *self._idle]:
                with suppress(Exception):  # the cluster may be gone
                    self._ray.kill(actor.handle)
            self._working, self._idle = {}, []
