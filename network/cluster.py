"""Choosing a Ray to run on, and making sure that its machines can do the work."""

import hashlib
import logging
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

from graphlms import agents, network
from graphlms.network.embedded import embedded_ray, keeping_sigterm
from graphlms.network.errors import InputError, RunError

_ANSWER_SECONDS = 30


@dataclass(frozen=True)
class Machine:
    id: str
    ip: str
    name: str
    cores: int
    memory: float


def is_cluster_at_hand(address: str | None) -> bool:
    """Whether the user has a Ray of their own, given or already joined."""
    return _is_joined() or (address or os.environ.get("RAY_ADDRESS") or "local") != "local"


def _is_joined() -> bool:
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()


@contextmanager
def joined_ray(address: str | None) -> Iterator[None]:
    """The user's Ray, with their settings untouched and left running; else a private one."""
    with ExitStack() as stack:
        if not is_cluster_at_hand(address):
            stack.enter_context(embedded_ray())
        else:
            if not _is_joined():
                stack.enter_context(_connection(address or os.environ["RAY_ADDRESS"]))
            _check_installations(living_machines())
        yield


@contextmanager
def _connection(address: str) -> Iterator[None]:
    import ray

    try:
        if address != "auto":  # Ray itself would retry for minutes
            where = urlsplit(address if "//" in address else f"//{address}")
            if not where.hostname or not where.port:
                raise ValueError("an address is HOST:PORT or auto")
            socket.create_connection((where.hostname, where.port), timeout=5).close()
        with keeping_sigterm():
            ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
    except ValueError as error:
        raise InputError(f"address {address!r}: {error}") from error
    except (OSError, RuntimeError, ray.exceptions.RayError) as error:
        raise RunError(f"cannot join the Ray cluster at {address}: {error}") from error
    try:
        yield
    finally:
        ray.shutdown()


def living_machines() -> list[Machine]:
    """Those that offer cores, in a fixed order."""
    import ray

    nodes = [node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
    if not nodes:
        raise RunError("no machine of the Ray cluster offers a CPU")
    addresses = [node["NodeManagerAddress"] for node in nodes]
    machines = [
        Machine(
            node["NodeID"],
            ip,
            ip if addresses.count(ip) == 1 else f"{ip} ({node['NodeID'][:8]})",
            max(1, int(node["Resources"]["CPU"])),
            node["Resources"].get("memory", 0),
        )
        for node, ip in zip(nodes, addresses, strict=True)
    ]
    return sorted(machines, key=lambda machine: machine.name)


@cache
def installation() -> str:
    """Names all that decides the bits of a result, and the layout of frames and checkpoints."""
    folders = [Path(str(package.__file__)).parent for package in (agents, network)]
    files = [file for folder in folders for file in sorted(folder.rglob("*.py"))]
    code = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:8]
    return (
        f"graphlms {sys.modules['graphlms'].__version__} (code {code}) with NumPy {np.__version__}"
    )


def _check_installations(machines: list[Machine]) -> None:
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    # Nested, so that Ray sends its code: the machine may not have this module.
    def ask() -> str:
        try:
            from graphlms.network import cluster

            return cluster.installation()
        except (ImportError, AttributeError):
            return "no graphlms"

    task = ray.remote(num_cpus=0, max_retries=0)(ask)
    answers = [
        task.options(scheduling_strategy=NodeAffinitySchedulingStrategy(m.id, soft=False)).remote()
        for m in machines
    ]
    ray.wait(answers, num_returns=len(answers), timeout=_ANSWER_SECONDS)
    ours, problems = installation(), []
    for machine, answer in zip(machines, answers, strict=True):
        try:
            if (theirs := ray.get(answer, timeout=0.1)) != ours:
                problems.append(f"machine {machine.name} has {theirs}, but this one has {ours}")
        except ray.exceptions.RayError:
            problems.append(f"machine {machine.name} cannot be reached through Ray")
    if problems:
        raise RunError("\n".join(problems))
