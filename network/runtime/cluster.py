"""Choosing a Ray to run on: the user's, or a private one."""

import logging
import os
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import psutil

from graphlms.network.errors import InputError, RunError
from graphlms.network.runtime.embedded import (
    embedded_ray,
    environment,
    keeping_sigterm,
    leave_to_parent,
    reread_settings,
)
from graphlms.network.runtime.machines import KNOCK_SECONDS


def is_cluster_at_hand(address: str | None) -> bool:
    """Whether the user has a Ray of their own, given or already joined."""
    return _is_joined() or (address or os.environ.get("RAY_ADDRESS") or "local") != "local"


def _is_joined() -> bool:
    if "ray" not in sys.modules:
        return False
    import ray  # waits, if another thread is still importing it

    return ray.is_initialized()


class _Session:
    """A process can join one Ray only, so its emulators share that, and the last one leaves it."""

    def __init__(self) -> None:
        self._lock, self._stack, self._users = threading.Lock(), ExitStack(), 0
        self._is_private = self._was_used = False
        self.is_inherited = False
        """This process is a fork of one that has used Ray, and has none of Ray's threads."""
        os.register_at_fork(after_in_child=self._disown)

    def _disown(self) -> None:
        ray = sys.modules.get("ray")
        if ray and hasattr(ray, "shutdown") and (self._was_used or ray.is_initialized()):
            self.is_inherited = True
            leave_to_parent()

    def refuse_if_inherited(self) -> None:
        if self.is_inherited:
            raise RunError(
                "this process was forked from one that has used Ray, so it cannot have actors; "
                'run with inline=True, or use multiprocessing.get_context("spawn")'
            )

    @contextmanager
    def joined(self, address: str | None) -> Iterator[bool]:
        """The user's Ray, with their settings untouched and left running; else a private one.

        Gives whether it is private.
        """
        self.refuse_if_inherited()
        with self._lock:
            self._was_used = True
            if not is_cluster_at_hand(address):
                self._stack.enter_context(embedded_ray())
                self._is_private = True
            elif not _is_joined():
                self._stack.enter_context(_connection(address or os.environ["RAY_ADDRESS"]))
            elif self._is_private and address not in (None, "local"):
                raise InputError(f"address {address!r}: close the Emulator that runs without one")
            self._users += 1
        try:
            yield self._is_private
        finally:
            if not self.is_inherited:
                self._leave()

    def _leave(self) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._is_private = False
                self._stack.close()


session = _Session()


@contextmanager
def _connection(address: str) -> Iterator[None]:
    import ray

    with ExitStack() as stack:
        stack.callback(lambda: session.is_inherited or ray.shutdown())
        try:
            _check_address(address)
            # One attempt instead of twenty: something listens there, and it is Ray's or it is not.
            with environment({"RAY_gcs_server_port_wait_time_s": "1"}), keeping_sigterm():
                reread_settings()
                ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
        except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            if isinstance(error, InputError):
                raise
            cause = " ".join(str(error).split())
            raise RunError(f"cannot join the Ray cluster at {address}: {cause}") from error
        yield


def _check_address(address: str) -> None:
    """Fail at once if no Ray can be there. Ray itself would try for a minute or more."""
    if address != "auto":
        try:
            where = urlsplit(f"//{address}")
            host, port = where.hostname, where.port
        except ValueError:
            host = port = None
        if not host or not port:
            raise InputError(f"address {address!r}: should be the head's HOST:PORT, or auto")
        socket.create_connection((host, port), KNOCK_SECONDS).close()
    if not any(process.info["name"] == "raylet" for process in psutil.process_iter(["name"])):
        raise ConnectionError("Ray is not running on this machine; run on one of the cluster's")
