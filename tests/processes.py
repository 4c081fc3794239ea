"""Running the real command, and watching the processes that it starts."""

import json
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import tomli_w

COMMAND = [sys.executable, "-m", "graphlms"]


def graphlms(*words, cwd, **options):
    arguments = [*COMMAND, *map(str, words)]
    return subprocess.run(
        arguments, cwd=cwd, capture_output=True, text=True, timeout=180, **options
    )


def write(folder, scenario, name="scenario.toml"):
    (folder / name).write_text(tomli_w.dumps(scenario))
    return folder / name


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def wait_for(condition, seconds=90):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "waited in vain"
        time.sleep(0.02)


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


class Running:
    """`graphlms run` in the background, once its first checkpoint is on disk."""

    def __init__(self, scenario, out, *words, **options):
        arguments = [*COMMAND, "run", str(scenario), "--out", str(out), *map(str, words)]
        self.driver = subprocess.Popen(
            arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
        )
        checkpoint = Path(f"{out}.partial") / "checkpoint.npz"
        wait_for(lambda: checkpoint.exists() or self.driver.poll() is not None)
        assert self.driver.poll() is None, self.driver.stdout.read()
        self.family = psutil.Process(self.driver.pid).children(recursive=True)
        self.actors, self.temp_folders = [], set()
        for process in self.family:
            with suppress(psutil.Error):
                line = " ".join(process.cmdline())
                self.actors += [process] if line.startswith("ray::Host") else []
                self.temp_folders |= set(map(Path, re.findall(r"/[\w/]*/glms-\w+", line)))

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.driver.kill()
        self.driver.stdout.close()
        for process in filter(is_alive, self.family):
            process.kill()

    def ending(self, seconds=120):
        """Its status and output, once it has left no process and no temporary folder."""
        output = self.driver.communicate(timeout=seconds)[0]
        wait_for(lambda: not any(map(is_alive, self.family)), 20)
        assert not any(folder.exists() for folder in self.temp_folders)
        assert "Traceback" not in output
        return self.driver.returncode, output
