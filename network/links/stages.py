"""What can happen to a stream on its way. A stage takes what is under way and returns what goes
on: numbers, degree × rows × lanes, and where there is a message, degree × lanes."""

import numpy as np

from graphlms.agents.memory import Array
from graphlms.agents.messages.screen import Screen
from graphlms.agents.messages.stream import Stream
from graphlms.network.faults.base import Distorting, Garbling
from graphlms.network.links.fates import Fates
from graphlms.network.links.message_buffer import BufferView, RowSpec

Parcel = tuple[Array, Array]


class Stage:
    def plan(self, span: range) -> None:
        self._start = span.start

    def apply(self, iteration: int, numbers: Array, heard: Array) -> Parcel:
        raise NotImplementedError


class Presence(Stage):
    """Whether the sender spoke at all. Its rows travel anyway, so no silence needs a time-out."""

    def __init__(self, stream: Stream) -> None:
        self.row_spec = RowSpec(1, stream.chooses_neighbors or stream.is_per_link)
        self._shape = stream.node.hears.shape

    def attach(self, view: BufferView) -> None:
        self._out, self._read = view.out[..., 0, :], view.read

    def plan(self, span: range) -> None:
        super().plan(span)
        self.sent, self.addressed = np.zeros((2, len(span), *self._shape), bool)
        """Over the span: the links that carried a message in, and those that carried one out."""

    def announce(self, iteration: int, sending: Array | np.bool) -> None:
        self._out[...] = self.addressed[iteration - self._start] = sending

    def apply(self, iteration: int, numbers: Array, heard: Array) -> Parcel:
        sent = np.greater(self._read()[:, 0], 0, out=self.sent[iteration - self._start])
        return numbers, heard & sent

    def during(self, span: range, *, outgoing: bool) -> Array:
        return (self.addressed if outgoing else self.sent)[span.start - self._start :][: len(span)]


class Loss(Stage):
    def __init__(self, fates: Fates, *, late_too: bool) -> None:
        self._fates, self._late_too = fates, late_too

    def plan(self, span: range) -> None:
        super().plan(span)
        self._passes = self._fates.on_time() if self._late_too else self._fates.arrives

    def apply(self, iteration: int, numbers: Array, heard: Array) -> Parcel:
        return numbers, heard & self._passes[iteration - self._start]


class Garble(Stage):
    def __init__(self, stream: Stream, fault: Garbling, fates: Fates) -> None:
        self._stream, self._fault, self._fates = stream, fault, fates

    def apply(self, iteration: int, numbers: Array, heard: Array) -> Parcel:
        if not self._fault.scope.fires_at(iteration):
            return numbers, heard
        hit = self._fault.scope.mask_at(iteration) & heard
        counts = self._fates.counts_of_senders(iteration)
        if self._stream.is_steady:
            counts = np.zeros((1, 1), int)
        for count in (
            counts.ravel()
            if counts.size == 1
            else np.unique(np.broadcast_to(counts, hit.shape)[hit])
        ):
            garbled = self._fault.garble(numbers, self._stream.layout_at(int(count)), iteration)
            numbers = np.where((hit & (counts == count))[:, None], garbled, numbers)
        return numbers, heard


class Screening(Stage):
    def __init__(self, stream: Stream, factor: float, *, between_steps: bool = False) -> None:
        self.screen = Screen(stream, factor, between_steps=between_steps)
        self._shape = stream.node.hears.shape

    def plan(self, span: range) -> None:
        super().plan(span)
        self.rejected = np.zeros((len(span), *self._shape), bool)

    def apply(self, iteration: int, numbers: Array, heard: Array) -> Parcel:
        rejected = self.screen.rejects(numbers, heard)
        self.rejected[iteration - self._start] = rejected
        heard = heard & ~rejected
        return np.where(heard[:, None], numbers, 0), heard


class Distort(Stage):
    def __init__(self, kind: str, fault: Distorting) -> None:
        self._kind, self._fault = kind, fault

    def apply(self, iteration: int, numbers: Array, heard: Array) -> Parcel:
        if not self._fault.scope.fires_at(iteration):
            return numbers, heard
        hit = self._fault.scope.mask_at(iteration)
        distorted = self._fault.distort(numbers, self._kind, iteration)
        heard = heard & (~hit | np.isfinite(distorted).all(axis=1))
        numbers = np.where(hit[:, None], distorted, numbers)
        return np.where(heard[:, None], numbers, 0), heard
