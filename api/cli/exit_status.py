"""How the command ends: with its status and one clear line, whatever stops it."""

import io
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from graphlms.network.errors import InputError, RunError

_RETRY_SECONDS = 0.05


@contextmanager
def clean_ending() -> Iterator[None]:
    """Exit status: 0 done, 2 bad input, 1 the run failed or was stopped."""
    sys.stdout, sys.stderr = _outliving_its_reader(sys.stdout), _outliving_its_reader(sys.stderr)
    stop = _Stop()
    try:
        yield
    except BaseException as error:
        # Libraries turn an interruption into errors of their own, so the signal decides.
        if stop.cause:
            _fail(f"interrupted by {stop.cause.name}", 1)
        if isinstance(error, InputError):
            _fail(error, 2)
        if isinstance(error, RunError | OSError | MemoryError):
            _fail(str(error) or "out of memory", 1)
        raise


class _Stop:
    """Unwinds once. A second signal must not cut the clean-up short."""

    def __init__(self) -> None:
        self.cause: signal.Signals | None = None
        self._is_unwinding = False
        sys.unraisablehook = self._try_again
        signal.signal(signal.SIGINT, self._unwind)
        signal.signal(signal.SIGTERM, self._unwind)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
            signal.signal(signal.SIGHUP, self._unwind)

    def _unwind(self, number: int, frame: object) -> None:
        if not self._is_unwinding:
            self.cause, self._is_unwinding = signal.Signals(number), True
            raise KeyboardInterrupt  # any other kind would leave `ray.wait` as a SystemError

    def _try_again(self, dropped: Any) -> None:
        """Python drops what is raised while a finalizer runs."""
        if self.cause and dropped.exc_type is KeyboardInterrupt:
            self._is_unwinding = False
            threading.Timer(_RETRY_SECONDS, os.kill, (os.getpid(), self.cause)).start()
        else:
            sys.__unraisablehook__(dropped)


class _Output(io.FileIO):
    _has_failed = False
    """An error is raised only once, or the last flush would raise it again, with a traceback."""

    def write(self, data: Any) -> int:
        try:
            return len(data) if self._has_failed else super().write(data)
        except BrokenPipeError:
            return len(data)
        except OSError as error:
            self._has_failed = True
            error.filename = "the command's output"  # so that it is not blamed on --out
            raise


def _outliving_its_reader(stream: Any) -> Any:
    """`| head` ends the output, not the run. And a label may not exist in the locale."""
    if stream is None:
        return None
    raw = io.BufferedWriter(_Output(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(raw, stream.encoding, "backslashreplace", line_buffering=True)


def _fail(problem: object, status: int) -> NoReturn:
    print(f"error: {problem}", file=sys.stderr)
    sys.exit(status)
