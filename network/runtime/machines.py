"""The machines of a Ray cluster: asking for them, and making sure that they can do the work."""

import hashlib
import platform
import socket
import sys
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from graphlms.network.errors import RunError
from graphlms.network.runtime.deadline import GLANCE, Deadline
from graphlms.network.runtime.progress import Progress

KNOCK_SECONDS = 5
_ANSWER_SECONDS = 30
_BOOT_MINUTES = 10


@dataclass(frozen=True)
class Machine:
    id: str
    ip: str
    port: int
    """The port of Ray's node manager."""
    name: str
    cores: int
    memory: float


def living_machines() -> list[Machine]:
    """The living machines that offer cores, in a fixed order."""
    import ray

    nodes = [node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
    addresses = [node["NodeManagerAddress"] for node in nodes]
    machines = [
        Machine(
            node["NodeID"],
            ip,
            node["NodeManagerPort"],
            ip if addresses.count(ip) == 1 else f"{ip} ({node['NodeID'][:8]})",
            max(1, int(node["Resources"]["CPU"])),
            node["Resources"].get("memory", 0),
        )
        for node, ip in zip(nodes, addresses, strict=True)
    ]
    return sorted(machines, key=lambda machine: machine.name)


@contextmanager
def asking_for(cores: int) -> Iterator[None]:
    """Tell an autoscaler, which does not see our actors, as they claim no CPU.

    A group for each core lets it meet a part of the demand. Unlike `request_resources`, groups
    leave the user's own request alone, and go when the driver dies.
    """
    import ray

    groups = [ray.util.placement_group([{"CPU": 1}]) for _ in range(cores)]
    try:
        yield
    finally:
        with suppress(Exception):  # the cluster may be gone
            for group in groups:
                ray.util.remove_placement_group(group)


def wait_for_a_machine(cores: int, progress: Progress) -> None:
    """An autoscaling cluster may have shrunk to a head that offers no CPU."""
    if living_machines():
        return
    problem = "machine of the Ray cluster offers a CPU"
    progress.note(f"No {problem}. Waiting up to {_BOOT_MINUTES} minutes for one to start.")
    deadline = Deadline(60 * _BOOT_MINUTES)
    with asking_for(cores):
        while not living_machines():
            if not deadline.lasts():
                raise RunError(f"no {problem}")
            time.sleep(GLANCE)


def unreachable(machines: Iterable[Machine]) -> set[Machine]:
    """The machines where Ray takes no connection. Ray itself needs up to a minute to notice."""

    def knock(machine: Machine) -> Machine | None:
        try:
            socket.create_connection((machine.ip, machine.port), KNOCK_SECONDS).close()
        except OSError:
            return machine
        return None

    with ThreadPoolExecutor(64) as pool:
        return set(filter(None, pool.map(knock, machines)))


@cache
def installation() -> str:
    """Names all that decides the bits of a result, and the layout of frames and checkpoints."""
    package = sys.modules["graphlms"]  # all of it, since an actor may run a whole cell
    files = sorted(Path(str(package.__file__)).parent.rglob("*.py"))
    code = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:8]
    version = package.__version__
    # On ARM, NumPy fuses the multiplications and additions of a sum of products.
    return f"graphlms {version} (code {code}) with NumPy {np.__version__} on {platform.machine()}"


def check_machines(machines: list[Machine]) -> None:
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    if silent := sorted(machine.name for machine in unreachable(machines)):
        raise RunError("\n".join(f"machine {name} cannot be reached" for name in silent))

    # Nested, so that Ray sends its code: the machine may not have this module.
    def ask() -> str:
        try:
            from graphlms.network.runtime.machines import installation

            return installation()
        except (ImportError, AttributeError):
            return "no graphlms"

    task = ray.remote(num_cpus=0, max_retries=0)(ask)
    answers = [
        task.options(scheduling_strategy=NodeAffinitySchedulingStrategy(m.id, soft=False)).remote()
        for m in machines
    ]
    waiting, deadline = answers, Deadline(_ANSWER_SECONDS)
    while waiting and deadline.lasts():
        _, waiting = ray.wait(waiting, num_returns=len(waiting), timeout=GLANCE)
    ours, problems = installation(), []
    for machine, answer in zip(machines, answers, strict=True):
        try:
            if (theirs := ray.get(answer, timeout=0.1)) != ours:
                problems.append(f"machine {machine.name} has {theirs}, but this one has {ours}")
        except ray.exceptions.RayTaskError as error:
            problems.append(f"machine {machine.name} cannot load graphlms: {error.cause!r}")
        except ray.exceptions.RayError:
            problems.append(f"machine {machine.name} cannot be reached through Ray")
    if problems:
        raise RunError("\n".join(problems))
