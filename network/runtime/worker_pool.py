"""The hosts of a run, as the supervisor sees them, and the one-host case that needs no Ray."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from graphlms.network.runtime.host import Host
from graphlms.network.runtime.progress import Progress


@dataclass
class WorkerError(Exception):
    """A call did not succeed on every host. The keys are host numbers."""

    dead: dict[int, str] = field(default_factory=dict)
    raised: dict[int, BaseException] = field(default_factory=dict)
    unanswered: list[int] = field(default_factory=list)


class WorkerPool:
    """Hosts are numbered from 0. This base is the inline pool: one host in the calling process."""

    has_actors = False

    def __init__(self) -> None:
        self._host = Host()

    def cores(self) -> int:
        return 1

    def running(self) -> int:
        return 1

    def shares(self, hosts: int) -> list[int]:
        """How many hosts each machine would get. Consecutive hosts share a machine."""
        return [hosts]

    @contextmanager
    def engaged(self) -> Iterator[None]:
        """Hold the pool's resources for the time of a job."""
        yield

    def begin(self, hosts: int) -> None:
        """Share this many hosts out anew between the machines."""

    def has_grown(self) -> bool:
        """Whether a machine has joined since `begin`."""
        return False

    def staff(self, numbers: list[int], progress: Progress) -> None:
        """See to it that these hosts are running."""

    def dismiss(self, number: int) -> None:
        """Kill that host's process."""

    def process_of(self, number: int) -> tuple[str, int]:
        """The address of that host's machine, and its process id there."""
        return "127.0.0.1", os.getpid()

    def listening_ip(self, number: int) -> str | None:
        """The address that the host listens on, or None if all hosts are on one machine."""
        return None

    def submit(self, method: str, arguments: dict[int, tuple[Any, ...]]) -> Any:
        """Start a call on some hosts. Each host takes its calls in order."""
        return method, arguments

    def collect(self, call: Any, seconds: float) -> dict[int, Any]:
        """Every host's result, or WorkerError."""
        method, arguments = call
        try:
            return {0: getattr(self._host, method)(*arguments[0])}
        except Exception as error:
            raise WorkerError(raised={0: error}) from error

    def close(self) -> None:
        pass
