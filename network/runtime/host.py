"""What runs inside each Ray actor, or in the calling process: a round loop and its connections."""

import os
from collections import Counter
from functools import partial
from typing import NamedTuple

from graphlms.agents.memory import Array
from graphlms.network.engine.experiment import Experiment
from graphlms.network.engine.loop import RoundLoop, Swap
from graphlms.network.engine.records import Finals, Records
from graphlms.network.graphs.topology import Topology
from graphlms.network.lanes.snapshot import Snapshot
from graphlms.network.problems.base import Problem
from graphlms.network.runtime.centralized import FusionCenter
from graphlms.network.runtime.medium import MediumServer, RemoteMedium
from graphlms.network.runtime.mesh import Address, Mesh

Report = tuple[Records | None, list[Snapshot]]
"""What a host measured, unless it runs the medium, and its state if that was asked for."""


class Wiring(NamedTuple):
    """Where a host listens for its neighbours, and how long it waits for a frame."""

    ip: str | None
    ports: range | None
    deadline: float
    medium: int | None = None
    """The host that runs the medium, if there is one apart from the nodes."""


class Host:
    """Calls come in the order load, connect, advance..., finish. A new load starts afresh."""

    def __init__(self) -> None:
        self._loop: RoundLoop | None = None
        self._mesh: Mesh | None = None
        self._server: MediumServer | None = None

    def process_id(self) -> int:
        return os.getpid()

    def load(
        self,
        experiment: Experiment,
        topology: Topology,
        problem: Problem,
        number: int,
        snapshots: list[Snapshot],
        wiring: Wiring,
        groups: list[Array] | None = None,
    ) -> Address | None:
        """Returns where it listens, if it has neighbouring hosts."""
        self._unload()
        if number == wiring.medium:
            return self._load_medium(experiment, topology, snapshots, wiring)
        mesh = partial(Mesh, number, wiring.ip, wiring.ports, wiring.deadline)
        self._others, air = [], None
        if wiring.medium is not None:
            self._mesh, self._others = mesh(), [wiring.medium]
            air = RemoteMedium(self._mesh, wiring.medium)
        self._loop = RoundLoop(experiment, topology, problem, number, groups, air)
        if snapshots:
            self._loop.restore(snapshots)
        if any(buffer.outgoing for buffer in self._loop.buffers):
            self._mesh = self._mesh or mesh()
        return self._mesh.address if self._mesh else None

    def _load_medium(
        self, experiment: Experiment, topology: Topology, snapshots: list[Snapshot], wiring: Wiring
    ) -> Address:
        assert wiring.medium is not None
        self._server = MediumServer(experiment, topology)
        if snapshots:
            self._server.medium.restore(snapshots)
        self._others = [*self._server.nodes_of]
        self._mesh = Mesh(wiring.medium, wiring.ip, wiring.ports, wiring.deadline)
        return self._mesh.address

    def connect(self, addresses: dict[int, Address], secret: bytes) -> None:
        if self._mesh:
            buffers = self._loop.buffers if self._loop else []
            frames = [(buffer.outgoing, buffer.incoming) for buffer in buffers]
            self._mesh.connect(addresses, secret, *frames, others=self._others)

    def advance(self, start: int, stop: int, save: bool) -> Report | None:
        """Run those iterations. Returns None if the ones before them failed."""
        try:
            if self._server and self._mesh:
                self._server.serve(start, stop, self._mesh)
                return None, [self._server.medium.save()] if save else []
            return self._advance(self._loop, start, stop, save) if self._loop else None
        except BaseException:
            self._unload()
            raise

    def _advance(self, loop: RoundLoop, start: int, stop: int, save: bool) -> Report:
        swap: Swap = self._mesh.exchange if self._mesh else _nothing
        is_centralized = loop.experiment.algorithms[0].is_centralized
        records = loop.advance(start, stop, FusionCenter(loop) if is_centralized else swap)
        records.wire_bytes = (stop - start) * sum(self._frame_bytes().values())
        return records, loop.save() if save else []

    def finish(self) -> tuple[list[Finals], Counter[int]]:
        """The end state, and the bytes of an iteration's frames to each peer."""
        finished = self._loop.finals() if self._loop else [], self._frame_bytes()
        self._unload()
        return finished

    def _frame_bytes(self) -> Counter[int]:
        sizes: Counter[int] = Counter()
        for buffer in self._loop.buffers if self._loop else ():
            sizes.update({peer: frame.nbytes for peer, frame in buffer.outgoing.items()})
        return sizes

    def _unload(self) -> None:
        if self._mesh:
            self._mesh.close()
        if self._loop:
            self._loop.close()
        self._loop = self._mesh = self._server = None


def _nothing(exchange: int) -> None:
    pass
