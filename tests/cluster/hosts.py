"""Test hosts, each with its own network, processes and disk, on a bridge with no route out.

No namespace has a name. Each lasts as long as its first process, which ends when its input closes,
so the kernel removes hosts, links and bridge even if the tests are killed.
"""

import os
import secrets
import shutil
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

import graphlms

PACKAGE = Path(graphlms.__file__).parent
HEAD = "10.77.0.1:6379"
_UNSHARE = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
_PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}


def obstacle():
    """Why there can be no test hosts here, if so."""
    for tool in ("ip", "unshare", "nsenter", "mount"):
        if not shutil.which(tool):
            return f"the `{tool}` command is not installed"
    trial = subprocess.run([*_UNSHARE, "ip", "link", "add", "type", "bridge"], **_PIPES)
    if trial.returncode:
        return f"making network namespaces takes root's rights ({trial.stdout.strip()})"
    return None


class Namespace:
    def __init__(self):
        # As process 1 it inherits orphans, which vanish because it ignores their ending.
        first = ["env", "--ignore-signal=CHLD", "sh", "-c", "echo; exec cat"]
        self._keeper = subprocess.Popen(
            [*_UNSHARE, *first], stdin=subprocess.PIPE, start_new_session=True, **_PIPES
        )
        assert self._keeper.stdout.readline() == "\n"
        (self.first,) = psutil.Process(self._keeper.pid).children()
        self.enter = ["nsenter", "--target", str(self.first.pid), "--net", "--mount", "--pid"]
        self.configure("ip link set lo up")

    def configure(self, *lines):
        subprocess.run([*self.enter, "sh", "-ec", "\n".join(lines)], check=True, timeout=30)

    def processes(self):
        ours, found = os.readlink(f"/proc/{self.first.pid}/ns/pid"), []
        for process in psutil.process_iter(["cmdline"]):
            with suppress(OSError):
                if os.readlink(f"/proc/{process.pid}/ns/pid") == ours:
                    found.append(process)
        return found

    def kill(self):
        """Every process in it dies at once, as by SIGKILL."""
        self._keeper.stdin.close()

    def wait(self):
        self._keeper.wait(30)
        self._keeper.stdout.close()


class Host(Namespace):
    """Every host sees its own `disk` at the path `root`, with its own copy of the package."""

    def __init__(self, root, number, token):
        super().__init__()
        self.ip, self.port, self.disk = f"10.77.0.{number}", f"port{number}", root / str(number)
        self.package = self.disk / "site" / "graphlms"
        shutil.copytree(root / "graphlms", self.package)
        (self.disk / "work").mkdir()
        self.configure(
            f"mount --bind '{self.disk}' '{root}'",
            f"mount -t tmpfs none '{PACKAGE}'",
            "mount -t tmpfs none /dev/shm",
        )
        self.enter += ["env", "--chdir", str(root / "work")]
        self.environment = {
            "PATH": os.environ["PATH"],
            "PYTHONPATH": str(root / "site"),
            "HOME": str(root),
            "TMPDIR": str(root),
            "OPENBLAS_NUM_THREADS": "1",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": token,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # or Ray looks for a route to a resolver
        } | {name: value for name, value in os.environ.items() if name.startswith("OPENBLAS")}

    def python(self, *words, **variables):
        command = [*self.enter, sys.executable, *map(str, words)]
        return subprocess.Popen(
            command, env=self.environment | variables, stdin=subprocess.DEVNULL, **_PIPES
        )

    def start_ray(self, cores, memory):
        source = Path(__file__).with_name("ray_node.py").read_text()
        return self.python("-c", source, self.ip, HEAD, cores, memory)

    def actors(self):
        titles = [(process, "".join(process.info["cmdline"] or [])) for process in self.processes()]
        return [process for process, title in titles if title.startswith("ray::Host")]


class Network(ExitStack):
    """The bridge, and the hosts on it. The first host is Ray's head."""

    def __init__(self, root):
        super().__init__()
        self._root, self._token, self._count = root, secrets.token_hex(32), 0
        shutil.copytree(PACKAGE, root / "graphlms")
        self.switch = Namespace()
        self.callback(self._remove, self.switch)
        self.switch.configure("ip link add name switch type bridge", "ip link set switch up")

    def add_host(self):
        self._count += 1
        host = Host(self._root, self._count, self._token)
        self.callback(self._remove, host)
        # Only the network namespace is entered, so that the host's process id keeps its meaning.
        pair = f"link add {host.port} type veth peer name eth0 netns {host.first.pid}"
        subprocess.run([*self.switch.enter[:4], "ip", *pair.split()], check=True)
        self.switch.configure(f"ip link set {host.port} master switch up")
        host.configure(f"ip address add {host.ip}/24 dev eth0", "ip link set eth0 up")
        return host

    @staticmethod
    def _remove(namespace):
        namespace.kill()
        namespace.wait()
