"""Between the batches of one host and the medium that their radios contend for."""

from typing import TYPE_CHECKING, Protocol

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.engine.experiment import Experiment
from graphlms.network.graphs.topology import Topology
from graphlms.network.links.csma.rows import Answer, named, no_rows
from graphlms.network.links.csma.station import CsmaRadio, owners

if TYPE_CHECKING:
    from graphlms.network.links.csma.medium import Medium


class Air(Protocol):
    """The medium, or the way to it. Nodes are those of one host, in the order of their ids."""

    def advance(self, iteration: int, exchange: int, rows: Array, is_down: Array) -> Answer: ...


def new_medium(experiment: Experiment, topology: Topology) -> "Medium":
    from graphlms.network.links.csma.medium import Medium  # Numba is too large for a node's actor

    links, (timing,), runs = experiment.links, experiment.timings, experiment.run_numbers
    return Medium(topology, links, timing, experiment.seed, runs, experiment.iterations)


class Contention:
    def __init__(self, radios: list[CsmaRadio], ids: Array, air: Air) -> None:
        self._radios, self._ids, self._air = radios, ids, air
        self._places = [ids.searchsorted(radio.batch.ids) for radio in radios]
        self._batch_of = np.zeros(len(ids), int)
        for number, places in enumerate(self._places):
            self._batch_of[places] = number
        self._is_down = np.zeros((len(ids), radios[0].batch.runs), bool)

    def exchange(self, iteration: int, exchange: int) -> None:
        """Hand over what the batches have sent, and tell each what the medium answers."""
        handed_over = [no_rows()]
        for radio, places in zip(self._radios, self._places, strict=True):
            self._is_down[places] = radio.is_down.reshape(len(places), -1)
            handed_over += radio.handed_over
            radio.handed_over.clear()
        rows, use = self._air.advance(
            iteration, exchange, np.concatenate(handed_over), self._is_down
        )
        batches = self._batch_of[self._ids.searchsorted(owners(named(rows)))]
        for number, (radio, places) in enumerate(zip(self._radios, self._places, strict=True)):
            own = rows.compress(batches == number, 0) if len(self._radios) > 1 else rows
            radio.learn(iteration, exchange, Answer(own, use[:, places].reshape(len(use), -1)))
