"""A process of its own that clears up after a private Ray, even if the driver was killed.

It reads the ids of Ray's processes from its input. When that closes, which the driver's death
brings about too, it kills those that are left and removes the folder named in its argument.
"""

import shutil
import signal
import sys
import time
from contextlib import suppress

import psutil


def clear_up(folder: str) -> None:
    processes = set()
    for line in sys.stdin:
        with suppress(psutil.Error):
            # A Process knows its start time, so an id that is used again is left alone.
            processes.add(psutil.Process(int(line)))
    for process in list(processes):
        with suppress(psutil.Error):
            processes.update(process.children(recursive=True))
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
    end = time.monotonic() + 5
    while any(map(_is_alive, processes)) and time.monotonic() < end:
        time.sleep(0.01)
    shutil.rmtree(folder, ignore_errors=True)


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    clear_up(sys.argv[1])
