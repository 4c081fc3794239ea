"""Work that one actor does alone: a whole cell of a sweep, or a twin.

It goes on in a thread, so that the actor can tell the driver how far it is, and hand it
checkpoints.
"""

import pickle
import threading
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Any

from graphlms.agents.plugins import Plugins
from graphlms.network.runtime.checkpoint import Checkpoint
from graphlms.network.runtime.progress import Progress, Stretch
from graphlms.network.runtime.store import Store


def packed(work: object, plugins: Plugins) -> bytes:
    """Pickle work for an actor, where users' code exists only once its source has been run."""
    from ray import cloudpickle

    return pickle.dumps((plugins, cloudpickle.dumps(work)))


def _unpacked(parcel: bytes) -> Any:
    plugins, work = pickle.loads(parcel)
    for path in plugins.sources:
        plugins.module(path)
    return pickle.loads(work)


@dataclass
class News:
    """What has happened since the driver last asked."""

    stretches: list[Stretch] = field(default_factory=list)
    saved: dict[str, Checkpoint] = field(default_factory=dict)
    is_stalled: bool = False
    """It should be iterating, and has finished no stretch."""
    is_done: bool = False
    result: Any = None


class Underway(Progress):
    def __init__(self, work: bytes, saved: dict[str, Checkpoint], keep_bytes: float) -> None:
        """`work` is a `packed` function of a `Progress` and a `Store`."""
        self._store = Store(lasts=True, keep_bytes=keep_bytes)
        for name, checkpoint in saved.items():
            self._store.save(name, checkpoint)
        self._told = saved
        self._stretches: list[Stretch] = []
        self._is_iterating = False
        self._result: Future[Any] = Future()
        threading.Thread(target=self._do, args=(work,), daemon=True).start()

    def _do(self, work: bytes) -> None:
        try:
            self._result.set_result(_unpacked(work)(self, self._store))
        except BaseException as error:
            self._result.set_exception(error)

    def update(self, task: str, done: int, total: int) -> None:
        self._is_iterating = done < total

    def measured(self, stretch: Stretch) -> None:
        self._stretches.append(stretch)

    def news(self, seconds: float) -> News:
        """Wait until the work is done, or for `seconds` at most. Raises what the work raised."""
        is_done = bool(wait([self._result], seconds).done)
        stretches = [self._stretches.pop(0) for _ in range(len(self._stretches))]
        told, self._told = self._told, self._store.contents()
        saved = {name: new for name, new in self._told.items() if new is not told.get(name)}
        if is_done:
            return News(stretches, saved, is_done=True, result=self._result.result())
        return News(stretches, saved, is_stalled=self._is_iterating and not stretches)
