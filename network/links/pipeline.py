"""The way of one stream from a batch's nodes to their neighbours."""

from collections.abc import Iterator

import numpy as np

from graphlms.agents.counts import Count, some
from graphlms.agents.memory import Array
from graphlms.agents.messages.port import CheckedPort, Port
from graphlms.agents.messages.stream import Stream
from graphlms.network.faults.base import Distorting, Forging, Garbling
from graphlms.network.faults.plan import FaultPlan, of
from graphlms.network.links import stages
from graphlms.network.links.fates import ALWAYS, NEVER, Fates
from graphlms.network.links.informed import InformedLies
from graphlms.network.links.mailbox import new_mailbox
from graphlms.network.links.message_buffer import BufferView, RowSpec
from graphlms.network.links.stages import Stage

Heard = tuple[Array, Array, bool]
"""The values, zero where none came; where they came; and whether that is sure to be everywhere."""


class Pipeline:
    """Forge, encode and send; then lose, garble, screen, delay, decode and distort, in this order.

    It is put together once, from only the stages that this scenario can need. `iteration` is the
    run's, by which faults go. `count` is the node's own, by which its schedules go.
    """

    needs_step = True
    """Whether it receives only when the nodes step."""

    def __init__(
        self, port: Port, stream: Stream, plan: FaultPlan, fates: Fates, screen: float | None
    ) -> None:
        self.port, self.stream, self._fates = port, stream, fates
        forging = of(fates.faults, Forging)
        self._forging = [fault for fault in forging if not fault.is_informed(port.kind)]
        is_informed = len(self._forging) < len(forging)
        self._lies = InformedLies(port, stream, forging, plan) if is_informed else None
        self._presence = stages.Presence(stream) if self._needs_presence() else None
        self._screening = None if screen is None else self._new_screening(screen)
        self._on_codes: list[Stage] = [stage for stage in (self._presence, self._lies) if stage]
        self._on_codes += self._prepare_transit()
        self._on_codes += [stages.Garble(stream, f, fates) for f in of(fates.faults, Garbling)]
        self._on_codes += [self._screening] if self._screening else []
        self._on_values = [stages.Distort(port.kind, f) for f in of(fates.faults, Distorting)]

        self.row_specs = [RowSpec(stream.rows, stream.is_per_link, dtype=stream.dtype)]
        self.row_specs += [stage.row_spec for stage in (self._presence, self._lies) if stage]
        self._is_untouched = stream.is_plain and not (self._on_codes or self._on_values)
        self.is_regular = fates.is_certain and not (self._presence or self._screening)
        """Whether the schedule alone decides what the ledger books."""
        is_altered = forging or self._presence or self._screening
        self._sends_as_is = stream.is_verbatim and stream.period == 1 and not is_altered
        self.is_direct = self._sends_as_is and self._is_untouched and self._comes_at_once()
        """Whether the port hears just what was sent in every iteration, and so needs no opening."""
        self._shares_value = self.is_direct and stream.dtype == np.float32 and type(port) is Port
        """A model is mixed from the copy that the neighbours read too, which is in the cache."""

    def _comes_at_once(self) -> bool:
        return not (self.mailbox or self.port.remembers) and type(self.port) in (Port, CheckedPort)

    def _needs_presence(self) -> bool:
        return self.stream.may_stay_silent or self._fates.nodes_may_be_down

    def _new_screening(self, factor: float) -> stages.Screening:
        return stages.Screening(self.stream, factor)

    def _prepare_transit(self) -> list[Stage]:
        """Set up what holds messages back, and return the stages that lose them."""
        port, fates, self.mailbox = self.port, self._fates, None
        if port.buffer or (fates.longest_delay and (port.use_late or not self.stream.is_plain)):
            self.mailbox = new_mailbox(self.stream, fates, port, None)
        late_too = bool(fates.longest_delay) and not self.mailbox
        return [stages.Loss(fates, late_too=late_too)] if late_too or fates.may_lose else []

    def attach(self, views: Iterator[BufferView]) -> None:
        self.out, self._read = next(views)
        for stage in (self._presence, self._lies):
            if stage:
                stage.attach(next(views))
        if self.is_direct:
            self.port.take(self.stream, self._read(), self.stream.node.hears, hears_all=True)
        self.is_in_place = self.is_direct and np.may_share_memory(self.port.received, self.out.base)
        """Whether the port reads the frames where they arrive, and so needs no receiving either."""

    def plan(self, span: range) -> None:
        for stage in self._on_codes:
            stage.plan(span)

    def send(self, iteration: int, count: Count, ticking: Array | bool) -> None:
        if self._sends_as_is:
            self.out[...] = self.port.value
            if self._shares_value:
                self.port.value = self.out
            return
        stream, port = self.stream, self.port
        if not some(is_due := stream.is_due(count) & ticking):
            return
        values = port.value
        for fault in self._forging:
            if fault.scope.fires_at(iteration):
                forged = fault.forge(values, port.kind, iteration)
                values = np.where(fault.scope.mask_at(iteration), forged, values)
        codes = values = values if stream.period == 1 else values[..., stream.entries, :]
        sending: Array | np.bool = np.True_
        if not stream.is_verbatim:
            codes, sending = stream.encode(values, count, port.wanted, port.when)
        self.out[...] = codes
        if self._lies:
            self._lies.announce(iteration, count, values, sending, is_due)
        if self._presence:
            self._presence.announce(iteration, sending & self._fates.awake_at(iteration))
        if self._screening:
            self._screening.screen.note_own(codes, is_due)

    def receive(self, iteration: int, count: Count) -> None:
        """Hand the port what has come."""
        if self.is_direct:
            self.port.received = self._read()
        elif heard := self._arrived(iteration, count):
            self.port.take(self.stream, *heard)

    def _arrived(self, iteration: int, count: int) -> Heard | None:
        stream, mailbox = self.stream, self.mailbox
        if count % stream.period == stream.phase:
            numbers, heard = self._read(), stream.node.hears
            if self._is_untouched and not mailbox:
                return numbers, heard, True
            for stage in self._on_codes:
                numbers, heard = stage.apply(iteration, numbers, heard)
            if not mailbox:
                return self._distorted(iteration, *self._decoded(count, numbers, heard))
            mailbox.put(numbers, heard, count, self._fates.held_for(iteration), None)
        elif not mailbox:
            return None
        return self._distorted(iteration, *mailbox.release(count))

    def _decoded(self, count: int, numbers: Array, heard: Array) -> stages.Parcel:
        if not self.stream.is_plain:
            numbers, heard = self.stream.decode(numbers, count, heard)
        return numbers * heard[:, None], heard

    def _distorted(self, iteration: int, values: Array, heard: Array) -> Heard:
        for stage in self._on_values:
            values, heard = stage.apply(iteration, values, heard)
        return values, heard, False

    def flags(self, span: range, *, outgoing: bool) -> Array:
        """Where the sender chose to speak, on the links in or on the links out."""
        return self._presence.during(span, outgoing=outgoing) if self._presence else ALWAYS

    def rejected(self) -> Array:
        return self._screening.rejected if self._screening else NEVER
