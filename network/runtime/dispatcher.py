"""The driver's side of errands: each free actor takes the next, and a dead one's is done again."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, field
from typing import Any

from graphlms.network.errors import RunError
from graphlms.network.runtime.checkpoint_policy import Pace
from graphlms.network.runtime.deadline import GLANCE, Patience
from graphlms.network.runtime.diagnosis import recovery
from graphlms.network.runtime.job import Job
from graphlms.network.runtime.progress import Progress
from graphlms.network.runtime.ray_pool import QUIET_SECONDS, RayCrew
from graphlms.network.runtime.store import Store, is_kept
from graphlms.network.runtime.task import News, packed
from graphlms.network.runtime.worker_pool import CrewError

_SECONDS_PER_CALL = 0.01
"""With many actors, each is asked for news less often."""


@dataclass
class Errand:
    number: int
    name: str
    """For messages."""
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

    errand: Errand
    call: Any
    asked_at: float
    patience: Patience


class Dispatcher:
    def __init__(self, crew: RayCrew, hosts: int, progress: Progress) -> None:
        self.crew, self.hosts, self.progress = crew, hosts, progress
        self.startup_s = 0.0
        self._posts: dict[int, _Post] = {}
        self._waiting: deque[Errand] = deque()
        self._staffed: set[int] = set()
        self._seconds = max(GLANCE, _SECONDS_PER_CALL * hosts)

    def run(self, errands: Iterable[Errand]) -> Generator[tuple[Errand, Any], None, None]:
        """Each with its result, as they end. Closing it kills the actors that are still at work."""
        self._upcoming = iter(errands)
        with self.crew.engaged():
            self.crew.begin(self.hosts)
            try:
                while self._has_waiting() or self._posts:
                    ended = self._listen()
                    self._hand_out()  # before the caller takes its time over the results
                    yield from ended
            finally:
                for host in self._posts:
                    self.crew.dismiss(host)

    def _has_waiting(self) -> bool:
        """The next one is made ready while the actors work."""
        if not self._waiting and (errand := next(self._upcoming, None)):
            self._waiting.append(errand)
        return bool(self._waiting)

    def _hand_out(self) -> None:
        free = [host for host in range(self.hosts) if host not in self._posts]
        if not (free and self._has_waiting()):
            return
        self._staff(free)
        for host in free:
            if host in self._staffed and self._has_waiting():
                errand = self._waiting.popleft()
                errand.process, store = self.crew.process_of(host), errand.store
                parcel = packed(errand.work, errand.job.experiment.plugins)
                work = (parcel, store.contents(), store.keep_bytes, self._seconds)
                self._ask(host, errand, "take_on", work, _patience(errand))

    def _staff(self, free: list[int]) -> None:
        began, crew, runtime = time.perf_counter(), self.crew, self._waiting[0].job.runtime
        if crew.has_grown():
            for host in crew.away_from_home(free):
                self._dismiss(host)
        for tries_left in range(runtime.recoveries, -1, -1):
            if self._staffed.issuperset(free):
                break
            try:
                crew.staff(free, self.progress)
                self._staffed.update(free)
            except CrewError as failure:
                if not tries_left:
                    raise RunError("the actors could not be started") from failure
                self._replace(failure.dead)
                for host in free:
                    self._dismiss(host)
        self.startup_s += time.perf_counter() - began

    def _ask(self, host: int, errand: Errand, method: str, given: Any, patience: Patience) -> None:
        call = self.crew.submit(method, {host: given})
        self._posts[host] = _Post(errand, call, time.monotonic(), patience)

    def _listen(self) -> list[tuple[Errand, Any]]:
        """For a moment. Returns the errands that have ended."""
        ended = []
        try:
            for host in self.crew.answered([post.call for post in self._posts.values()]):
                errand = self._posts[host].errand
                news = self.crew.collect(self._posts[host].call, QUIET_SECONDS)[host]
                self._take(host, news)
                ended += [(errand, news.result)] * news.is_done
            overdue = time.monotonic() - self._seconds - QUIET_SECONDS
            if silent := [post for post in self._posts.values() if post.asked_at < overdue]:
                for post in silent:
                    post.asked_at = time.monotonic()
                self.crew.raise_if_machines_are_lost()
        except CrewError as failure:
            for host, error in failure.raised.items():
                cause = error if isinstance(error, RunError) else repr(error)
                raise RunError(f"{self._posts.pop(host).errand.name}: {cause}") from error
            self._replace(failure.dead)
        for post in self._posts.values():
            if not post.patience.lasts():
                raise RunError(
                    f"{_actor_of(post.errand)} hung after iteration {post.errand.reached}: no "
                    f"answer in {_patience(post.errand).left:.0f} s (runtime.deadline)"
                )
        return ended

    def _take(self, host: int, news: News) -> None:
        post = self._posts.pop(host)
        errand = post.errand
        if not news.is_done:
            patience = post.patience if news.is_stalled else _patience(errand)
            self._ask(host, errand, "news", (self._seconds,), patience)
        for name, checkpoint in news.saved.items():
            if not news.is_done or is_kept(name):
                errand.store.save(name, checkpoint)
        for stretch in news.stretches:
            errand.reached = stretch.stop
            errand.progress.measured(stretch)

    def _replace(self, dead: dict[int, str]) -> None:
        """Their errands are the next to be handed out, and go on from their checkpoints."""
        for host, fate in dead.items():
            self._dismiss(host)
            if not (post := self._posts.pop(host, None)):
                continue
            errand, count = post.errand, len(post.errand.recoveries)
            what = f"{_actor_of(errand)} {fate}"
            saved = [at.iteration for at in errand.store.contents().values() if not at.finals]
            record = recovery(
                what, errand.reached, max(saved, default=0), count, errand.job, self.progress
            )
            errand.recoveries.append(record)
            self._waiting.appendleft(errand)

    def _dismiss(self, host: int) -> None:
        self.crew.dismiss(host)
        self._staffed.discard(host)


def _patience(errand: Errand) -> Patience:
    return Patience(Pace(errand.job, 1, wants_checkpoints=False).patience() + 2)


def _actor_of(errand: Errand) -> str:
    return "the actor of {} (on {}, pid {})".format(errand.name, *errand.process)
