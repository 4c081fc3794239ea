"""A host as a Ray actor."""

import os
import sys
from contextlib import suppress

from graphlms.network.runtime.checkpoint import Checkpoint
from graphlms.network.runtime.host import Host
from graphlms.network.runtime.task import News, Underway

_UNNEEDED = ("pyarrow", "pydantic")


class HostActor(Host):
    def __init__(self) -> None:
        """Ray imports these packages when it sets up its serializers, if it finds them. That is a
        quarter of an actor's memory, so it is made to do so now, with them out of sight."""
        import ray

        super().__init__()
        if sys.platform == "linux":  # a host that a frame wakes then lets its sender finish first
            with suppress(OSError):
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        hidden = [name for name in _UNNEEDED if name not in sys.modules]
        sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
        try:
            ray.util.deregister_serializer(HostActor)  # it has none, so this only sets them up
        finally:
            for name in hidden:
                del sys.modules[name]

    def take_on(
        self, work: bytes, saved: dict[str, Checkpoint], keep_bytes: float, seconds: float
    ) -> News:
        """Start a task."""
        self._task = Underway(work, saved, keep_bytes)
        return self.news(seconds)

    def news(self, seconds: float) -> News:
        news = self._task.news(seconds)
        if news.is_done:
            del self._task
        return news
