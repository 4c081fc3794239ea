"""A medium in an actor of its own, and the way to it from the hosts of the nodes."""

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.engine.contention import new_medium
from graphlms.network.engine.experiment import Experiment
from graphlms.network.graphs.topology import Topology
from graphlms.network.links.csma.rows import USE, Answer, named, no_rows
from graphlms.network.links.csma.station import owners
from graphlms.network.runtime.mesh import Mesh


class RemoteMedium:
    def __init__(self, mesh: Mesh, host: int) -> None:
        self._mesh, self._host = mesh, host

    def advance(self, iteration: int, exchange: int, rows: Array, is_down: Array) -> Answer:
        self._mesh.send(self._host, np.concatenate([is_down.ravel(), rows.ravel()]))
        use, rows = _split(self._mesh.receive(self._host), (len(USE), *is_down.shape))
        return Answer(rows, use)


class MediumServer:
    """In each exchange it hears from every host, runs the medium, and answers every host."""

    def __init__(self, experiment: Experiment, topology: Topology) -> None:
        self.medium = new_medium(experiment, topology)
        self._exchanges, self._host_of = experiment.timings[0].exchanges, topology.nodes.host
        self.nodes_of = {
            host: np.flatnonzero(self._host_of == host)
            for host in np.unique(self._host_of).tolist()
        }
        self._is_down = np.zeros((len(self._host_of), experiment.runs), bool)

    def serve(self, start: int, stop: int, mesh: Mesh) -> None:
        for iteration in range(start, stop):
            for exchange in range(self._exchanges):
                self._serve(iteration, exchange, mesh)

    def _serve(self, iteration: int, exchange: int, mesh: Mesh) -> None:
        is_down, handed_over = self._is_down, []
        for host, nodes in self.nodes_of.items():
            is_down[nodes], rows = _split(mesh.receive(host), (len(nodes), is_down.shape[1]))
            handed_over.append(rows)
        rows, use = self.medium.advance(iteration, exchange, np.concatenate(handed_over), is_down)
        hosts = self._host_of[owners(named(rows))]
        order = hosts.argsort(kind="stable")
        shares = np.split(rows.take(order, 0), hosts[order].searchsorted([*self.nodes_of][1:]))
        for (host, nodes), share in zip(self.nodes_of.items(), shares, strict=True):
            mesh.send(host, np.concatenate([use[:, nodes].ravel(), share.ravel()]))


def _split(numbers: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """An array of that shape, and the rows behind it."""
    size = int(np.prod(shape))
    return numbers[:size].reshape(shape), numbers[size:].reshape(-1, no_rows().shape[1])
