"""Batteries, which sending, listening and idling drain."""

import numpy as np

from graphlms.agents.memory import Array, Stateful
from graphlms.network.lanes.batch import Batch
from graphlms.network.links.columns import Column
from graphlms.network.links.cost_model import CostModel
from graphlms.network.links.settings import LinkSettings
from graphlms.network.links.timed.departures import Departures
from graphlms.network.links.timing import Timing


class Batteries(Stateful):
    """A node finishes the iteration that empties its battery, and then stops for good."""

    def __init__(self, batch: Batch, timing: Timing, links: LinkSettings) -> None:
        super().__init__(batch.memory)
        self._links, self._capacity = links, batch.in_lanes(timing.battery[batch.ids])
        self._hears = batch.in_lanes(batch.links_in.exists)
        self._reaches = batch.in_lanes(batch.links_out.exists)
        self.drained = self.state()
        self.died_at = self.state(fill=np.inf)

    def alive(self) -> Array:
        return self.died_at == np.inf

    def drain(
        self, iteration: int, messages: list[Departures], idling: Array, end: Array | float
    ) -> None:
        """Drain at the ledger's prices, though the ledger books a link at its receiver's host."""
        now, joules = range(iteration, iteration + 1), idling
        for departures in messages:
            message, is_broadcast = departures.message, departures.message.is_broadcast
            inwards = CostModel(self._links, message.fates, per_lane=True)
            outwards = CostModel(self._links, departures.fates, per_lane=True)
            heard = inwards.on_links(message.parts(now), after_broadcast=True)
            sent = outwards.on_links(
                message.parts(now, outgoing=True), after_broadcast=is_broadcast
            )
            on_links = heard[Column.RECEIVER_ENERGY] * self._hears
            on_links = on_links + sent[Column.SENDER_ENERGY] * self._reaches
            joules = joules + on_links[0].sum(axis=0)
            if is_broadcast:
                broadcasts = inwards.of_broadcasts(message.broadcast_parts(now))
                joules = joules + broadcasts[Column.SENDER_ENERGY][0, 0]
        self.drained += joules
        self.died_at = np.where(self.alive() & (self.drained >= self._capacity), end, self.died_at)
