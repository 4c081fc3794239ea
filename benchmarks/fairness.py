"""What a fair comparison needs: the machine to each contender, and ratios that can be checked."""

import time
from contextlib import suppress

import psutil


def wait_until_alone(seconds=30):
    """Even idle actors take a share of a core, so all that the last contender started must end."""
    deadline = time.monotonic() + seconds
    while left := _children():
        if time.monotonic() > deadline:
            raise RuntimeError(f"processes of an earlier contender are still there: {left}")
        time.sleep(0.1)


def _children():
    """Without the resource tracker of `multiprocessing`, which sleeps on a pipe until we end."""
    found = []
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if "multiprocessing.resource_tracker" not in " ".join(child.cmdline()):
                found.append(child.pid)
    return found


def printed(value, digits=3):
    """Rounded to the significant digits that are shown. Ratios are taken of these, so that they
    follow from the table by division."""
    return float(f"{value:.{digits}g}")
