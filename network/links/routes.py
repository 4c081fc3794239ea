"""All the pipelines of a batch, sorted into exchanges and messages."""

from collections import defaultdict
from collections.abc import Sequence

from graphlms.agents.messages.port import Port
from graphlms.network.faults.base import Fault
from graphlms.network.faults.plan import FaultPlan
from graphlms.network.links.csma.station import CsmaArrivals
from graphlms.network.links.fates import Fates
from graphlms.network.links.message import Message
from graphlms.network.links.pipeline import Pipeline
from graphlms.network.links.settings import LinkSettings
from graphlms.network.links.timed.arrivals import Arrivals
from graphlms.network.links.timed.clocks import Clock
from graphlms.network.links.timed.pipeline import TimedPipeline


class Routes:
    """A port that several algorithms share travels once, and is in a message of each."""

    def __init__(
        self, faults: FaultPlan, links: LinkSettings, clock: Clock | None, is_traced: bool
    ) -> None:
        self._faults, self._links, self._clock, self._is_traced = faults, links, clock, is_traced
        self._fates: dict[tuple[int, ...], Fates] = {}
        self.by_port: dict[Port, list[Pipeline]] = {}

    def add(self, ports: Sequence[Port], screen: float | None) -> list[Message]:
        """Lay out one algorithm's traffic. `screen` is the factor of its screen, if it has one."""
        parts: dict[Fates, list[Pipeline]] = defaultdict(list)
        for port in ports:
            if port.streams:
                fates = self._fates_of(port)
                if port not in self.by_port:
                    kind = TimedPipeline if self._clock else Pipeline
                    self.by_port[port] = [
                        kind(port, stream, self._faults, fates, screen) for stream in port.streams
                    ]
                parts[fates] += self.by_port[port]
        return [Message(fates, group, self._is_broadcast(group)) for fates, group in parts.items()]

    def add_untouched(self, port: Port) -> None:
        """Add a port of the world's, which no fault reaches and no ledger books."""
        plan = self._faults.none()
        fates = Fates(plan, 0, {}, retries=0)
        if port.streams:
            self.by_port[port] = [Pipeline(port, each, plan, fates, None) for each in port.streams]

    def ports_to_open(self) -> list[Port]:
        return [port for port, (first, *_) in self.by_port.items() if not first.is_direct]

    def in_exchange(self, exchange: int) -> list[Pipeline]:
        ports = [port for port in self.by_port if port.exchange == exchange]
        return [pipeline for port in ports for pipeline in self.by_port[port]]

    def plan(self, span: range) -> None:
        for fates in self._fates.values():
            fates.plan(span)
        for pipelines in self.by_port.values():
            for pipeline in pipelines:
                pipeline.plan(span)

    def _fates_of(self, port: Port) -> Fates:
        met = self._faults.on_port(port.exchange, port.names)
        key = (port.exchange, *met)
        if key not in self._fates:
            self._fates[key] = self._new_fates(port.exchange, met)
        return self._fates[key]

    def _is_broadcast(self, pipelines: list[Pipeline]) -> bool:
        """What differs by neighbour goes to each alone, on any medium."""
        is_per_link = any(pipeline.stream.is_per_link for pipeline in pipelines)
        return self._links.medium == "broadcast" and not is_per_link

    def _new_fates(self, exchange: int, faults: dict[int, Fault]) -> Fates:
        plan, retries = self._faults, self._links.retries
        if self._clock:
            kind = CsmaArrivals if self._links.is_csma else Arrivals
            return kind(plan, exchange, faults, retries, self._clock, is_traced=self._is_traced)
        return Fates(plan, exchange, faults, retries)
