"""One part of a node's message, and what the node knows of its neighbours' same part."""

from functools import partial
from typing import Any, Self

import numpy as np

from graphlms.agents.algorithm import Encoding
from graphlms.agents.counts import Count
from graphlms.agents.memory import Array, Stateful
from graphlms.agents.messages.codecs import builtin_codec
from graphlms.agents.messages.cumulative import Cumulative
from graphlms.agents.messages.stream import LinkStream, Stream
from graphlms.agents.node import Node
from graphlms.agents.plugins import Plugins, is_plugin


class Port:
    """Give it a `value` before the exchange; read `received` and `heard` right after it.

    If it `remembers`, `received` is the last that came of each entry and `age` says how many rounds
    ago (inf: never). If not, it is this round's values, and zero where none came.
    """

    def __init__(
        self,
        node: Node,
        kind: str,
        entries: int,
        encoding: Encoding,
        plugins: Plugins,
        *,
        each: bool = False,
        mixed: bool = False,
        remember: bool = False,
        use_late: bool = True,
        silent: bool = False,
        may_skip: bool = False,
        buffer: int = 0,
    ) -> None:
        """`kind` is `signals`, `estimates` or `other`. A `silent` port sends nothing. With a
        `buffer`, each message is handed over just so many iterations after it was sent, if it has
        come by then."""
        self.kind, self.names, self.encoding, self.use_late = kind, {kind}, encoding, use_late
        self.exchange, self.buffer = 0, buffer
        self.shape = (*[node.degree] * each, entries, node.lanes)
        self.value = np.zeros(self.shape)
        self.may_skip = may_skip
        self.when: Array | None = None
        """The lanes that send the value, unless all do."""
        self.wanted = node.reaches
        """With `probe`: the neighbours that get every message."""
        self.weights = lambda: node.hears / (1 + node.hears.sum(axis=0))
        """What each neighbour's value counts for if all are trusted. Only attacks ask."""
        self.streams = (
            []
            if silent
            else _streams(node, kind, entries, encoding, plugins, each, mixed, may_skip)
        )

        self._nothing = np.zeros(
            (node.degree, entries, node.lanes), np.float32 if node.memory.model_size else float
        )
        self._nobody = np.zeros((node.degree, node.lanes), bool)
        self.received, self.heard = self._nothing, self._nobody
        self.hears_all = False
        """True only if every neighbour was heard."""
        self._latest = _Latest(node, entries) if remember or len(self.streams) > 1 else None
        self.remembers, self._iteration = self._latest is not None, 0

    @property
    def name(self) -> str:
        return min(self.names - {self.kind}, default=self.kind)

    @property
    def age(self) -> Array:
        """degree × entries × lanes."""
        if self._latest is None:
            return np.where(self.heard[:, None], self._nothing, np.inf)
        return self._iteration - self._latest.arrived_at

    def send(self, value: Array, *, when: Array | None = None) -> Self:
        self.value, self.when = value, when
        return self

    def open(self, iteration: Count) -> None:
        """Begin an iteration, in which nothing has been heard yet."""
        self._iteration, self.heard, self.hears_all = iteration, self._nobody, False
        self.received = self._nothing if self._latest is None else self._latest.values

    def take(self, stream: Stream, values: Array, heard: Array, hears_all: bool = False) -> None:
        """Take in what one of its streams has brought."""
        if self._latest is None:
            self.received, self.heard, self.hears_all = values, heard, hears_all
        else:
            self._latest.note(stream.entries, values, heard, self._iteration)
            self.heard = self.heard | heard


class CheckedPort(Port):
    """A port that checks and copies what a user's program sends."""

    def send(self, value: Any, *, when: Any = None) -> Self:
        value = np.array(
            value, np.float32 if getattr(value, "dtype", None) == np.float32 else float
        )
        if value.shape != self.shape:
            words = "degree × " * (len(self.shape) == 3) + "entries × lanes"
            raise TypeError(
                f"port {self.name} was given the shape {value.shape}, not {words}: {self.shape}"
            )
        self.value, self.when = value, None if when is None else self._mask(when)
        return self

    def _mask(self, when: Any) -> Array:
        if not self.may_skip:
            raise TypeError(f"port {self.name} must be declared with may_skip=True to take `when`")
        mask, lanes = np.array(when), self.shape[-1:]
        if mask.dtype != bool or mask.shape not in ((), lanes):
            raise TypeError(
                f"`when` of port {self.name} should be true or false for each lane, {lanes}, "
                f"but is {mask.dtype} of the shape {mask.shape}"
            )
        return np.broadcast_to(mask, lanes)


class GuardedPort(CheckedPort):
    """It also copies what was heard, for a program that reads that itself and may write to it."""

    def open(self, iteration: Count) -> None:
        super().open(iteration)
        self.received, self.heard = self.received.copy(), self.heard.copy()

    def take(self, stream: Stream, values: Array, heard: Array, hears_all: bool = False) -> None:
        super().take(stream, values, heard, hears_all)
        received = self.received if self._latest is None else self._latest.values
        self.received, self.heard = received.copy(), self.heard.copy()


class StandingPort(Port):
    """Numbers that a rule adds to the message. What it sets stays until it sets something else."""

    def __init__(self, node: Node, entries: int, encoding: Encoding) -> None:
        self.standing = _Standing(node, entries)
        super().__init__(node, "other", entries, encoding, Plugins(), remember=True)
        self.open(0)

    @property
    def value(self) -> Array:
        return self.standing.value

    @value.setter
    def value(self, value: Array) -> None:
        self.standing.value[...] = value

    def open(self, iteration: Count) -> None:
        super().open(iteration)
        self.heard = self._nobody.copy()


class _Standing(Stateful):
    def __init__(self, node: Node, entries: int) -> None:
        super().__init__(node.memory)
        self.value = self.state(entries)


class _Latest(Stateful):
    def __init__(self, node: Node, entries: int) -> None:
        super().__init__(node.memory)
        self.values = self.state(node.degree, entries)
        self.arrived_at = self.state(node.degree, entries, fill=-np.inf)

    def note(self, entries: slice, values: Array, heard: Array, iteration: Count) -> None:
        np.copyto(self.values[:, entries], values, where=heard[:, None])
        np.copyto(self.arrived_at[:, entries], iteration, where=heard[:, None])


def _streams(
    node: Node,
    kind: str,
    entries: int,
    encoding: Encoding,
    plugins: Plugins,
    each: bool,
    mixed: bool,
    may_skip: bool,
) -> list[Stream]:
    """A port's streams: one for all the entries, or several that take turns."""
    is_own = is_plugin(encoding.format)
    codec = plugins.find(encoding.format, {}) if is_own else builtin_codec(encoding, kind)
    make = partial(Cumulative, codec) if encoding.cumulative else codec
    width = encoding.entries or max(entries, 1)
    groups = [slice(first, min(first + width, entries)) for first in range(0, entries, width)]
    return [
        (LinkStream if each else Stream)(
            node,
            make(node.by_link() if each else node, encoding, group.stop - group.start),
            group,
            period=encoding.every * len(groups),
            phase=encoding.every * position,
            compensates=mixed,
            may_skip=may_skip,
        )
        for position, group in enumerate(groups)
    ]
