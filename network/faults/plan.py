"""The faults of one site, and the one place that decides each message's fate."""

from dataclasses import dataclass
from functools import reduce
from typing import TypeVar

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.faults import base
from graphlms.network.faults.nodes import Crash
from graphlms.network.site import Site

F = TypeVar("F", bound=base.Fault)


@dataclass
class Fates:
    """What becomes of a message on each link, if one is sent: iterations × degree × lanes."""

    arrives: Array | None
    """None: always."""
    delay: Array | None
    counts: dict[str, Array]
    """Transmissions by the ledger's columns. An axis of length one stands for all."""


class FaultPlan:
    def __init__(self, site: Site) -> None:
        experiment = site.experiment
        self.site, self.retries = site, experiment.links.retries
        self._listed = [fault.bound(site, index) for index, fault in enumerate(experiment.faults)]
        self.active = [fault for fault in self._listed if fault.index not in experiment.muted]
        self.dropping, self.delaying = self.of(base.Dropping), self.of(base.Delaying)
        self.garbling, self.distorting = self.of(base.Garbling), self.of(base.Distorting)
        self.downing, self.forging = self.of(base.Downing), self.of(base.Forging)
        self.sensing, self.repeating = self.of(base.Sensing), self.of(base.Repeating)
        self.longest_delay = sum(fault.longest for fault in self.delaying)
        altering: list[base.Fault] = [*self.garbling, *self.distorting, *self.forging]
        self.alters_from = min((fault.start for fault in altering), default=None)
        """The first iteration on which a message's values may be false."""
        self._dropping_acks = [
            fault.bound(site.reversed("id", f"fault {fault.index}"), fault.index)
            for fault in (self.dropping if self.retries else [])
        ]
        self.down: Array | None = None

    def of(self, effect: type[F]) -> list[F]:
        return [fault for fault in self.active if isinstance(fault, effect)]

    def plan(self, span: range) -> Fates:
        for fault in [*self.active, *self._dropping_acks]:
            fault.plan(span)
        if self.downing:
            self.down = _either([fault.fired for fault in self.downing])
        return self._fates(span)

    def restarting_blank(self, iteration: int) -> Array | None:
        """The lanes that come back from a crash now, with their state lost."""
        ending = [
            fault.firing(range(iteration - 1, iteration))[0]
            for fault in self.downing
            if fault.stop == iteration and isinstance(fault, Crash) and fault.state_after == "lost"
        ]
        return _either(ending) if ending else None

    def scored(self, span: range) -> Array:
        """iterations × lanes: the honest nodes that have not crashed."""
        scored = np.ones((len(span), self.site.lanes), bool)
        for fault in self._listed:
            if isinstance(fault, Crash):
                scored &= ~fault.firing(span)
            elif isinstance(fault, base.Forging):
                scored &= ~self.site.in_lanes(self.site.by_node(f"fault {fault.index}"))
        return scored

    def crashed_senders(self, iteration: int) -> Array:
        """degree × lanes."""
        crashed = np.zeros((self.site.degree, self.site.nodes), bool)
        for fault in self._listed:
            if isinstance(fault, Crash) and fault.is_on(range(iteration, iteration + 1))[0]:
                crashed |= self.site.by_link(f"sender fault {fault.index}")
        return self.site.in_lanes(crashed)

    def _fates(self, span: range) -> Fates:
        yes = np.ones((1, 1, 1), bool)
        delay = None
        if self.delaying:
            delay = reduce(np.add, [f.fired * f.delays(span) for f in self.delaying])
        awake = self._awake_on_arrival(span, delay) if self.downing else yes

        tries = dropped = unheard = received = np.zeros((1, 1, 1), np.uint8)
        pending = yes
        for attempt in range(self.retries + 1):
            through = pending & ~self._drops(self.dropping, span, attempt and f"resend {attempt}")
            tries, dropped = tries + pending, dropped + (pending ^ through)
            if self.downing:
                unheard = unheard + (through & ~awake)
                through = through & awake
            received = received + through
            if attempt < self.retries:
                acknowledged = through & ~self._drops(self._dropping_acks, span, f"ack {attempt}")
                pending = pending & ~acknowledged

        counts = {"sent": tries, "delivered": received}
        if self.dropping:
            counts["dropped"] = dropped
        if self.downing:
            counts["unheard"] = unheard
        if self.retries:
            counts |= {"resends": tries - 1, "acks": received}
        if delay is not None:
            left = (self.site.experiment.iterations - np.arange(span.start, span.stop)).clip(
                0, 2**15 - 1
            )
            in_time = delay < left.astype(np.int16)[:, None, None]
            counts["delivered"] = received * in_time
            counts["unfinished"] = received - counts["delivered"]
            counts["late"] = counts["delivered"] * (delay > 0)
        if self.repeating:
            copies = reduce(np.add, [fault.fired.view(np.uint8) for fault in self.repeating])
            counts["duplicated"] = copies * (counts["delivered"] > 0)
        if not (self.dropping or self.downing):
            return Fates(None, delay, counts)
        arrives = np.broadcast_to(received > 0, (len(span), self.site.degree, self.site.lanes))
        return Fates(arrives, delay, counts)

    @staticmethod
    def _drops(faults: list[base.Dropping], span: range, repeat: str | int) -> Array:
        masks = [
            f.within_scope(span, f.fires_again(span, str(repeat))) if repeat else f.fired
            for f in faults
        ]
        return _either(masks) if masks else np.zeros((1, 1, 1), bool)

    def _awake_on_arrival(self, span: range, delay: Array | None) -> Array:
        assert self.down is not None
        if delay is None:
            return ~self.down[:, None]
        ahead = range(span.start, span.stop + self.longest_delay)
        down = _either([fault.firing(ahead) for fault in self.downing])
        return ~down[np.arange(len(span))[:, None, None] + delay, np.arange(self.site.lanes)]


def _either(masks: list[Array]) -> Array:
    return reduce(np.logical_or, masks)
