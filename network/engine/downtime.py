"""Nodes that are down. Their lanes compute along with the rest, and the round is then undone."""

from graphlms.agents.counts import some
from graphlms.agents.memory import Array, Memory
from graphlms.network.faults.plan import FaultPlan


class Downtime:
    def __init__(self, faults: FaultPlan, memory: Memory) -> None:
        self._faults, self._memory = faults, memory

    def restart(self, iteration: int) -> None:
        """Wipe the nodes that come back now without their state."""
        for lanes in self._faults.restarting_blank(iteration):
            self._memory.wipe(lanes)

    def freeze(self, lanes: Array) -> None:
        self._frozen, self._is_any_frozen = lanes, some(lanes)
        if self._is_any_frozen:
            self._earlier = self._memory.read()

    def thaw(self) -> None:
        if self._is_any_frozen:
            self._memory.roll_back(self._frozen, self._earlier)
            self._memory.wipe(self._frozen, only_volatile=True)
