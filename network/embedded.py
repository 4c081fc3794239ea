"""A private Ray that listens on loopback only, asks nothing of the outside, and leaves nothing.

A plain `ray.init()` listens on every interface, finds its address through a public resolver and
queries cloud metadata addresses. This is the only place that starts Ray.
"""

import logging
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from unittest import mock

import psutil

# Ray reads these once per process, so the token has to last as long.
_ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
    "RAY_max_io_workers": "1000",  # raises the limit of the "too many workers" warning
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",
    "OPENBLAS_NUM_THREADS": "1",
}
_LONGEST_TEMP_PARENT = 24  # Ray's socket paths must fit in 103 bytes
_OBJECT_STORE_BYTES = 500_000_000


@contextmanager
def embedded_ray() -> Iterator[None]:
    with ExitStack() as stack:
        stack.callback(_restore, {name: os.environ.get(name) for name in _ENVIRONMENT})
        os.environ.update(_ENVIRONMENT)
        import ray

        janitor = _Janitor()
        stack.callback(janitor.stop_ray)
        # The user's program may have imported Ray before the environment was set.
        stack.enter_context(mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False))
        with without_metadata_requests(), keeping_sigterm():
            ray.init(
                address="local",
                include_dashboard=False,
                num_gpus=0,
                resources={"TPU": 0},
                object_store_memory=_OBJECT_STORE_BYTES,
                log_to_driver=False,
                logging_level=logging.ERROR,
                _node_ip_address="127.0.0.1",
                _temp_dir=janitor.folder,
            )
        janitor.name_processes()
        yield


@contextmanager
def without_metadata_requests() -> Iterator[None]:
    """Ray's API server process sends them, and no setting stops it."""
    with mock.patch("ray._private.node.Node.start_api_server"):
        yield


@contextmanager
def keeping_sigterm() -> Iterator[None]:
    """`ray.init` replaces the handler."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)


class _Janitor:
    """The driver's end of network/janitor.py."""

    def __init__(self) -> None:
        fits = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_TEMP_PARENT
        self.folder = tempfile.mkdtemp(prefix="glms-", dir=None if fits else "/tmp")
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("janitor.py")), self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def name_processes(self) -> None:
        """Ray's are the children that mention the folder, and all that those have started."""
        assert self._process.stdin
        for child in psutil.Process().children():
            with suppress(psutil.Error, OSError):
                if child.pid != self._process.pid and self.folder in " ".join(child.cmdline()):
                    for process in (child, *child.children(recursive=True)):
                        self._process.stdin.write(b"%d\n" % process.pid)
                    self._process.stdin.flush()

    def stop_ray(self) -> None:
        """Ray's own shutdown leaves a hung worker running."""
        import ray

        try:
            self.name_processes()
            ray.shutdown()
        finally:
            self._process.communicate()


def _restore(values: dict[str, str | None]) -> None:
    for name, value in values.items():
        os.environ.pop(name, None)
        if value is not None:
            os.environ[name] = value
