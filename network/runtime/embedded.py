"""A private Ray that listens on loopback only, asks nothing of the outside, and leaves nothing.

A plain `ray.init()` listens on every interface, finds its address through a public resolver and
queries cloud metadata addresses. This is the only place that starts Ray.
"""

import atexit
import ctypes
import logging
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from unittest import mock

import psutil

from graphlms.network.runtime.limits import available_memory, usable_cores

_ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
    "RAY_worker_niceness": "0",  # at Ray's 15, any busy process starves the actors
    "RAY_max_io_workers": "1000",  # raises the limit of the "too many workers" warning
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",
    # Nothing reads Ray's statistics, and its schedule of resources hardly changes.
    "RAY_enable_metrics_collection": "0",
    "RAY_event_stats": "0",
    "RAY_task_events_report_interval_ms": "0",
    "RAY_raylet_report_resources_period_milliseconds": "1000",
    "OPENBLAS_NUM_THREADS": "1",
}
_LONGEST_TEMP_PARENT = 24  # Ray's socket paths must fit in 103 bytes
_OBJECT_STORE_BYTES = 500_000_000


@contextmanager
def embedded_ray() -> Iterator[None]:
    with ExitStack() as stack:
        stack.callback(reread_settings)
        stack.enter_context(environment(_ENVIRONMENT))
        import ray

        reread_settings()
        cleanup, stopped = _Cleanup(), threading.Event()
        stack.callback(stopped.set)
        stack.callback(cleanup.stop_ray)
        start = partial(
            ray.init,
            address="local",
            include_dashboard=False,
            num_cpus=usable_cores(),
            num_gpus=0,
            resources={"TPU": 0},
            object_store_memory=_OBJECT_STORE_BYTES,
            log_to_driver=False,
            logging_level=logging.ERROR,
            _memory=int(available_memory()),
            _node_ip_address="127.0.0.1",
            _temp_dir=cleanup.folder,
        )
        with without_metadata_requests(), keeping_sigterm():
            _call_in_lasting_thread(start, stopped)
        cleanup.name_processes()
        yield


def reread_settings() -> None:
    """Ray reads the environment once, and so would keep one cluster's settings for the next."""
    if "ray" not in sys.modules:  # its import was interrupted
        return
    from ray._private import ray_constants as constants
    from ray._raylet import AuthenticationTokenLoader, Config  # type: ignore[attr-defined]

    constants.ENABLE_RAY_CLUSTER = constants.env_bool(
        constants.ENABLE_RAY_CLUSTERS_ENV_VAR, not constants.IS_WINDOWS_OR_OSX
    )
    constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = constants.env_bool(
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV", True
    )
    Config.initialize("")
    AuthenticationTokenLoader.instance().reset_cache()


def leave_to_parent() -> None:
    """In a fork, Ray's hooks and destructors would hang, or end the parent's session."""
    from ray._private import state, worker

    atexit.unregister(worker.shutdown)
    if sys.excepthook is worker.custom_excepthook:
        sys.excepthook = worker.normal_excepthook
    never_freed = [worker._global_node, dict(vars(worker.global_worker)), dict(vars(state.state))]
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(never_freed))
    vars(worker.global_worker).pop("core_worker", None)  # through which handles say farewell
    if hasattr(libc := ctypes.CDLL(None), "on_exit"):
        libc.on_exit(libc._exit, None)  # the last handler runs first, and so skips Ray's in C++


def _call_in_lasting_thread(start: Callable[[], object], stopped: threading.Event) -> None:
    """Linux kills Ray's processes when the thread that started them ends, as the caller's might."""
    started: Future[object] = Future()

    def keep() -> None:
        try:
            started.set_result(start())
        except BaseException as error:
            started.set_exception(error)
        stopped.wait()

    threading.Thread(target=keep, name="graphlms-ray", daemon=True).start()
    try:
        started.result()
    finally:
        wait([started])  # after Ctrl-C too: half a Ray cannot be shut down


@contextmanager
def without_metadata_requests() -> Iterator[None]:
    """Ray's API server process sends them, and no setting stops it."""
    with mock.patch("ray._private.node.Node.start_api_server"):
        yield


@contextmanager
def environment(values: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)


@contextmanager
def keeping_sigterm() -> Iterator[None]:
    """Restore the SIGTERM handler, which `ray.init` replaces."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)


class _Cleanup:
    """The driver's end of network/runtime/cleanup.py."""

    def __init__(self) -> None:
        fits = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_TEMP_PARENT
        self.folder = tempfile.mkdtemp(prefix="glms-", dir=None if fits else "/tmp")
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("cleanup.py")), self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._is_ours = True
        os.register_at_fork(after_in_child=self._disown)

    def _disown(self) -> None:
        """Close a forked child's copy of the pipe: the cleanup process waits for it to close."""
        assert self._process.stdin
        self._is_ours = False
        self._process.stdin.close()

    def name_processes(self) -> None:
        """Send the ids of Ray's processes: children that name the folder, and their descendants."""
        assert self._process.stdin
        for child in psutil.Process().children():
            with suppress(psutil.Error, OSError):
                if child.pid != self._process.pid and self.folder in " ".join(child.cmdline()):
                    for process in (child, *child.children(recursive=True)):
                        self._process.stdin.write(b"%d\n" % process.pid)
                    self._process.stdin.flush()

    def stop_ray(self) -> None:
        """Ray's own shutdown leaves a hung worker running."""
        if not self._is_ours:
            return
        import ray

        try:
            self.name_processes()
            ray.shutdown()
        finally:
            self._process.communicate()
