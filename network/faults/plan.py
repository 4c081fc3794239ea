"""All the faults of a run, as they act on one batch."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import TypeVar

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.faults import base
from graphlms.network.faults.base import Fault
from graphlms.network.faults.scope import Circumstances, Scope
from graphlms.network.lanes.batch import Batch

F = TypeVar("F", bound=Fault)


class FaultPlan:
    """A fault costs nothing in a span outside its period."""

    def __init__(
        self,
        batch: Batch,
        faults: Sequence[Fault],
        muted: frozenset[int],
        circumstances: Circumstances,
    ) -> None:
        """`muted` faults do nothing, while the same nodes are scored as if they did."""
        self.batch, self._faults, self._circumstances = batch, faults, circumstances
        self.iterations = circumstances.iterations
        self._columns, self._purposes = columns_of(faults), purposes_of(faults)
        self._copies: list[list[Fault]] = [[] for _ in faults]
        listed = [self._bound(index, batch) for index in range(len(faults))]
        self._crashes, self._liars = of(listed, base.Crashing), of(listed, base.Forging)
        active = {at: f for at, f in enumerate(listed) if not (f.is_inert or at in muted)}
        self.active = list(active.values())
        is_harmless = all(isinstance(fault, base.Changing) for fault in self.active)
        self.is_calm = is_harmless and circumstances.are_links_sure
        """Whether every node measures and hears what it would in a perfect network."""
        self.downing, self.sensing = of(self.active, base.Downing), of(self.active, base.Sensing)
        self.flipping = [fault for fault in of(self.active, base.Forging) if fault.flips_labels]
        self._by_exchange = [active]
        self._backwards: dict[tuple[int, int], Fault] = {}
        self._downing_now: list[base.Downing] = []

    def none(self) -> "FaultPlan":
        """The same batch with no fault."""
        return FaultPlan(self.batch, (), frozenset(), self._circumstances)

    def _bound(self, index: int, batch: Batch, exchange: int = 0) -> Fault:
        fault, purpose = self._faults[index], self._purposes[index]
        if exchange and not fault.lasts_the_round:
            purpose += f" exchange {exchange}"
        scope = Scope(
            batch,
            self._circumstances,
            on_links=fault.on_links,
            column=self._columns[index],
            period=fault.period_of_action,
            purpose=purpose,
        )
        self._copies[index].append(fault.bound(scope))
        return self._copies[index][-1]

    def retime(self, index: int, like: Fault) -> None:
        """Give that fault the period of another."""
        for fault in self._copies[index]:
            fault.start, fault.stop = like.start, like.stop
            fault.scope.period = like.period_of_action

    def on_port(self, exchange: int, names: set[str]) -> dict[int, Fault]:
        """The faults that act on the port with those names, by their place in the scenario. Each
        exchange has draws of its own."""
        first = {at: f for at, f in self._by_exchange[0].items() if f.acts_on_messages}
        for later in range(len(self._by_exchange), exchange + 1):
            self._by_exchange.append({at: self._bound(at, self.batch, later) for at in first})
        return {at: self._by_exchange[exchange][at] for at in first if first[at].acts_on(names)}

    def backwards(self, index: int, exchange: int) -> Fault:
        """That fault as acknowledgements meet it, on the links the other way round."""
        if (index, exchange) not in self._backwards:
            self._backwards[index, exchange] = self._bound(index, self.batch.reversed(), exchange)
        return self._backwards[index, exchange]

    def plan(self, span: range) -> None:
        self._span = span
        for faults in (*map(dict.values, self._by_exchange), self._backwards.values()):
            for fault in faults:
                if fault.scope.touches(span) and not isinstance(fault, base.Changing):
                    fault.scope.note(span, fault.scope.cut(span, fault.fires))
        if self.downing:
            since = range(max(0, span.start - 1), span.stop)
            self._downing_now = [fault for fault in self.downing if fault.scope.touches(since)]
            masks = [f.scope.fired for f in self._downing_now if f.scope.touches(span)]
            self.down = self._either(span, masks)
            """iterations × lanes."""
        self.resting = (
            self.down if self.downing else np.broadcast_to(False, (len(span), self.batch.lanes))
        )
        """The lanes that take no step. With clocks, there are more reasons than being down."""

    def resting_at(self, iteration: int) -> Array:
        return self.resting[iteration - self._span.start]

    def down_at(self, iteration: int) -> Array:
        return self.down[iteration - self._span.start]

    def down_during(self, span: range) -> Array:
        """The lanes that are down on any iterations, planned or not: iterations × lanes."""
        faults = [fault for fault in self.downing if fault.scope.touches(span)]
        return self._either(span, [fault.scope.cut(span, fault.fires) for fault in faults])

    def restarting_blank(self, iteration: int) -> list[Array]:
        """Masks of the lanes that come back now, with their state lost."""
        around = range(iteration - 1, iteration + 1)
        masks = [
            fault.scope.cut(around, fault.fires)
            for fault in self._downing_now
            if fault.loses_state and iteration and fault.scope.touches(around)
        ]
        return [back for before, now in masks if (back := before & ~now).any()]

    def sensed(self, iteration: int, x: Array, y: Array) -> tuple[Array, Array]:
        """What the nodes measure of the true input and output."""
        for fault in self.sensing:
            if fault.scope.fires_at(iteration):
                readings, faulty = np.stack([x, y]), fault.scope.mask_at(iteration)
                x, y = np.where(faulty, fault.sense(readings, iteration), readings)
        return x, y

    def honest(self, span: range) -> Array:
        """iterations × lanes: the nodes that never lie."""
        return ~self._either(span, [fault.scope.targets for fault in self._liars])

    def crashed(self, span: range) -> Array:
        """iterations × lanes."""
        crashes = [f for f in of(self.downing, base.Crashing) if f.scope.touches(span)]
        return self._either(span, [crash.scope.fired for crash in crashes])

    def crashed_senders(self, iteration: int) -> Array:
        return self.senders_among([f for f in self._crashes if iteration in f.scope.period])

    def lying_senders(self) -> Array:
        return self.senders_among(of(self.active, base.Forging))

    def times_fired(self, met: Iterable[tuple[int, Fault]], links: Array) -> Array:
        """How often each fault fired in the planned span, for an algorithm whose messages have
        `met` those faults. A fault on links fires only on the `links` that exist."""
        counts = np.zeros(len(self._faults))
        others = [(at, f) for at, f in self._by_exchange[0].items() if not f.acts_on_messages]
        for at, fault in {id(f): (at, f) for at, f in (*others, *met)}.values():
            if fault.scope.touches(self._span):
                fired = fault.scope.fired
                counts[at] += np.count_nonzero(
                    fired & links if fault.on_links and links.size > 1 else fired
                )
        return counts

    def senders_among(self, faults: Sequence[Fault]) -> Array:
        """The links in from the nodes of those faults: degree × lanes."""
        batch, columns = self.batch, [fault.scope.column for fault in faults]
        if not columns:
            return np.zeros((batch.width, batch.lanes), bool)
        targeted = np.logical_or.reduce(batch.neighbors.targeted[:, columns], axis=1)
        return batch.in_lanes(targeted[batch.rows_of(batch.neighbor_ids)] & batch.is_used)

    def _either(self, span: range, masks: list[Array]) -> Array:
        return reduce(np.logical_or, masks, np.zeros((len(span), self.batch.lanes), bool))


def of(faults: Sequence[Fault], effect: type[F]) -> list[F]:
    return [fault for fault in faults if isinstance(fault, effect)]


def columns_of(faults: Sequence[Fault]) -> list[int]:
    """Each fault's column in the `targeted` of the nodes, or of the links."""
    return _numbered([fault.on_links for fault in faults])


def purposes_of(faults: Sequence[Fault]) -> list[str]:
    """Keys for the faults' draws, numbered by kind so that other kinds leave them alone."""
    names = [type(fault).__name__ for fault in faults]
    return [f"{name} {number}" for name, number in zip(names, _numbered(names), strict=True)]


def _numbered(kinds: Sequence[object]) -> list[int]:
    seen: Counter[object] = Counter()
    numbers = []
    for kind in kinds:
        numbers.append(seen[kind])
        seen[kind] += 1
    return numbers
