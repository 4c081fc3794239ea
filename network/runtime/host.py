"""What runs inside each Ray actor, or in the calling process: a round loop and its connections."""

import os
from collections import Counter
from typing import NamedTuple

from graphlms.network.engine.experiment import Experiment
from graphlms.network.engine.loop import RoundLoop, Swap
from graphlms.network.engine.records import Finals, Records
from graphlms.network.graphs.topology import Topology
from graphlms.network.lanes.snapshot import Snapshot
from graphlms.network.problems.base import Problem
from graphlms.network.runtime.centralized import FusionCenter
from graphlms.network.runtime.mesh import Address, Mesh


class Wiring(NamedTuple):
    """Where a host listens for its neighbours, and how long it waits for a frame."""

    ip: str | None
    ports: range | None
    deadline: float


class Host:
    """Calls come in the order load, connect, advance..., finish. A new load starts afresh."""

    def __init__(self) -> None:
        self._loop: RoundLoop | None = None
        self._mesh: Mesh | None = None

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
    ) -> Address | None:
        """Returns where it listens, if it has neighbouring hosts."""
        self._unload()
        self._loop = RoundLoop(experiment, topology, problem, number)
        if snapshots:
            self._loop.restore(snapshots)
        if any(buffer.outgoing for buffer in self._loop.buffers):
            self._mesh = Mesh(number, *wiring)
        return self._mesh.address if self._mesh else None

    def connect(self, addresses: dict[int, Address], secret: bytes) -> None:
        assert self._loop
        if self._mesh:
            frames = [(buffer.outgoing, buffer.incoming) for buffer in self._loop.buffers]
            self._mesh.connect(addresses, secret, *frames)

    def advance(self, start: int, stop: int, save: bool) -> tuple[Records, list[Snapshot]] | None:
        """Run those iterations. Returns None if the ones before them failed."""
        loop, mesh = self._loop, self._mesh
        if loop is None:
            return None
        swap: Swap = mesh.exchange if mesh else _nothing
        try:
            records = loop.advance(
                start,
                stop,
                FusionCenter(loop) if loop.experiment.algorithms[0].is_centralized else swap,
            )
        except BaseException:
            self._unload()
            raise
        records.wire_bytes = (stop - start) * sum(self._frame_bytes().values())
        return records, loop.save() if save else []

    def finish(self) -> tuple[list[Finals], Counter[int]]:
        """The end state, and the bytes of an iteration's frames to each peer."""
        assert self._loop
        finished = self._loop.finals(), self._frame_bytes()
        self._unload()
        return finished

    def _frame_bytes(self) -> Counter[int]:
        assert self._loop
        sizes: Counter[int] = Counter()
        for buffer in self._loop.buffers:
            sizes.update({peer: frame.nbytes for peer, frame in buffer.outgoing.items()})
        return sizes

    def _unload(self) -> None:
        if self._mesh:
            self._mesh.close()
        if self._loop:
            self._loop.close()
        self._loop = self._mesh = None


def _nothing(exchange: int) -> None:
    pass
