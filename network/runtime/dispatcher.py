"""The driver's side of tasks: each free actor takes the next, and a dead one's is done again."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, field
from typing import Any

from graphlms.network.errors import RunError
from graphlms.network.runtime.checkpoint_policy import CheckpointPolicy
from graphlms.network.runtime.deadline import GLANCE, Deadline
from graphlms.network.runtime.diagnosis import recovery
from graphlms.network.runtime.job import Job
from graphlms.network.runtime.progress import Progress
from graphlms.network.runtime.ray_pool import QUIET_SECONDS, RayPool
from graphlms.network.runtime.store import Store, is_kept
from graphlms.network.runtime.task import News, packed
from graphlms.network.runtime.worker_pool import WorkerError

_SECONDS_PER_CALL = 0.01
"""With many actors, each is asked for news less often."""


@dataclass
class Task:
    number: int
    name: str
    """What error messages call it."""
    work: Callable[[Progress, Store], Any]
    job: Job
    """Says how long to wait, and how often to try."""
    progress: Progress
    store: Store
    recoveries: list[dict[str, Any]] = field(default_factory=list)
    reached: int = 0
    process: tuple[str, int] = ("", 0)
    """The machine and the process id of the actor that took it last."""


@dataclass
class _Post:
    """An actor at work."""

    task: Task
    call: Any
    asked_at: float
    deadline: Deadline


class Dispatcher:
    def __init__(self, pool: RayPool, hosts: int, progress: Progress) -> None:
        self.pool, self.hosts, self.progress = pool, hosts, progress
        self.startup_s = 0.0
        self._posts: dict[int, _Post] = {}
        self._waiting: deque[Task] = deque()
        self._staffed: set[int] = set()
        self._seconds = max(GLANCE, _SECONDS_PER_CALL * hosts)

    def run(self, tasks: Iterable[Task]) -> Generator[tuple[Task, Any], None, None]:
        """Yield each task and its result as it ends. Closing this kills the busy actors."""
        self._upcoming = iter(tasks)
        with self.pool.engaged():
            self.pool.begin(self.hosts)
            try:
                while self._has_waiting() or self._posts:
                    ended = self._listen()
                    self._hand_out()  # before the caller takes its time over the results
                    yield from ended
            finally:
                for host in self._posts:
                    self.pool.dismiss(host)

    def _has_waiting(self) -> bool:
        """Whether a task waits. The next one is prepared while the actors work."""
        if not self._waiting and (task := next(self._upcoming, None)):
            self._waiting.append(task)
        return bool(self._waiting)

    def _hand_out(self) -> None:
        free = [host for host in range(self.hosts) if host not in self._posts]
        if not (free and self._has_waiting()):
            return
        self._staff(free)
        for host in free:
            if host in self._staffed and self._has_waiting():
                task = self._waiting.popleft()
                task.process, store = self.pool.process_of(host), task.store
                parcel = packed(task.work, task.job.experiment.plugins)
                work = (parcel, store.contents(), store.keep_bytes, self._seconds)
                self._ask(host, task, "take_on", work, _deadline(task))

    def _staff(self, free: list[int]) -> None:
        began, pool, runtime = time.perf_counter(), self.pool, self._waiting[0].job.runtime
        if pool.has_grown():
            for host in pool.away_from_home(free):
                self._dismiss(host)
        for tries_left in range(runtime.recoveries, -1, -1):
            if self._staffed.issuperset(free):
                break
            try:
                pool.staff(free, self.progress)
                self._staffed.update(free)
            except WorkerError as failure:
                if not tries_left:
                    raise RunError("the actors could not be started") from failure
                self._replace(failure.dead)
                for host in free:
                    self._dismiss(host)
        self.startup_s += time.perf_counter() - began

    def _ask(self, host: int, task: Task, method: str, given: Any, deadline: Deadline) -> None:
        call = self.pool.submit(method, {host: given})
        self._posts[host] = _Post(task, call, time.monotonic(), deadline)

    def _listen(self) -> list[tuple[Task, Any]]:
        """Wait briefly for news, and return the tasks that have ended."""
        ended = []
        try:
            for host in self.pool.answered([post.call for post in self._posts.values()]):
                task = self._posts[host].task
                news = self.pool.collect(self._posts[host].call, QUIET_SECONDS)[host]
                self._take(host, news)
                ended += [(task, news.result)] * news.is_done
            overdue = time.monotonic() - self._seconds - QUIET_SECONDS
            if silent := [post for post in self._posts.values() if post.asked_at < overdue]:
                for post in silent:
                    post.asked_at = time.monotonic()
                self.pool.raise_if_machines_are_lost()
        except WorkerError as failure:
            for host, error in failure.raised.items():
                cause = error if isinstance(error, RunError) else repr(error)
                raise RunError(f"{self._posts.pop(host).task.name}: {cause}") from error
            self._replace(failure.dead)
        for post in self._posts.values():
            if not post.deadline.lasts():
                raise RunError(
                    f"{_actor_of(post.task)} hung after iteration {post.task.reached}: no "
                    f"answer in {_deadline(post.task).left:.0f} s (runtime.deadline)"
                )
        return ended

    def _take(self, host: int, news: News) -> None:
        post = self._posts.pop(host)
        task = post.task
        if not news.is_done:
            deadline = post.deadline if news.is_stalled else _deadline(task)
            self._ask(host, task, "news", (self._seconds,), deadline)
        for name, checkpoint in news.saved.items():
            if not news.is_done or is_kept(name):
                task.store.save(name, checkpoint)
        for stretch in news.stretches:
            task.reached = stretch.stop
            task.progress.measured(stretch)

    def _replace(self, dead: dict[int, str]) -> None:
        """Dismiss dead actors. Their tasks are handed out next, and go on from checkpoints."""
        for host, fate in dead.items():
            self._dismiss(host)
            if not (post := self._posts.pop(host, None)):
                continue
            task, count = post.task, len(post.task.recoveries)
            what = f"{_actor_of(task)} {fate}"
            saved = [at.iteration for at in task.store.contents().values() if not at.finals]
            record = recovery(
                what, task.reached, max(saved, default=0), count, task.job, self.progress
            )
            task.recoveries.append(record)
            self._waiting.appendleft(task)

    def _dismiss(self, host: int) -> None:
        self.pool.dismiss(host)
        self._staffed.discard(host)


def _deadline(task: Task) -> Deadline:
    return Deadline(CheckpointPolicy(task.job, 1, wants_checkpoints=False).deadline() + 2)


def _actor_of(task: Task) -> str:
    return "the actor of {} (on {}, pid {})".format(task.name, *task.process)
