"""A shift register that waits for late signals, and for copies of lost ones."""

import numpy as np

from graphlms.agents.algorithm import Encoding
from graphlms.agents.memory import Array, Stateful
from graphlms.agents.messages.port import Port
from graphlms.agents.node import Node
from graphlms.agents.plugins import Plugins
from graphlms.agents.signals.shift import ShiftRegister


class BufferedRegister(ShiftRegister):
    """Each hop waits w iterations more, so entry m of sample i is there at i + mw. The node holds
    the earlier entries and the output back until the last has come.

    A message also carries the signals of the `copies` − 1 iterations before it, and the last of
    those messages may be `buffer` iterations late. So w = `buffer` + `copies` − 1.
    """

    def __init__(
        self,
        node: Node,
        encoding: Encoding,
        plugins: Plugins,
        *,
        hold: bool,
        scale: bool,
        buffer: int,
        copies: int,
    ) -> None:
        self._buffer, self._copies = buffer, copies
        super().__init__(node, encoding, plugins, hold=hold, scale=scale)
        hops, wait = node.order - 1, buffer + copies - 1
        self.lag = hops * wait
        entry_lags = [(hops - entry) * wait for entry in range(node.order)]
        self._samples = _Holdback(node, [*entry_lags, self.lag, self.lag])
        self._signals = _Holdback(node, [wait] * hops)
        self.earlier = self.state((copies - 1) * hops, volatile=True)
        """The node's own signals that are to be sent again, the newest first."""
        self.waiting = self.state(node.degree, (copies - 1) * hops, volatile=True)
        """The neighbours' signals of which copies are still to come, the newest first."""
        self.has_come = self.state(node.degree, (copies - 1) * hops, dtype=bool, volatile=True)

    def push(self, sample: Array) -> None:
        super().push(sample)
        self.port.value = np.concatenate([self.port.value, self.earlier])
        self.earlier = self.port.value[: len(self.earlier)].copy()

    def sample(self, iteration: int, output: Array, sampled: Array) -> tuple[Array, Array, Array]:
        super().sample(iteration, output, sampled)
        held = self._samples.swap(iteration, np.vstack([self.regressor, output, sampled]))
        is_there = held[-1] > 0
        return held[:-2] * is_there, held[-2], is_there

    def _new_port(self, encoding: Encoding, plugins: Plugins) -> Port:
        return Port(
            self.node,
            "signals",
            self._copies * (self.node.order - 1),
            encoding,
            plugins,
            remember=self.hold,
            use_late=False,
            buffer=self._buffer,
        )

    def _theirs(self) -> tuple[Array, Array]:
        signals, heard = super()._theirs()
        if self._copies == 1:
            return signals, heard
        hops, signals = self.node.order - 1, signals.copy()
        heard = np.broadcast_to(heard, signals.shape).copy()
        np.copyto(signals[:, hops:], self.waiting, where=self.has_come)
        heard[:, hops:] |= self.has_come
        self.waiting, self.has_come = signals[:, :-hops], heard[:, :-hops]
        return signals[:, -hops:], heard[:, -hops:]

    def _own(self) -> Array:
        return self._signals.swap(self._iteration, self.port.value[: self.node.order - 1])


class _Holdback(Stateful):
    """Gives each row back after a lag of its own, or zero if the node was down at the time."""

    def __init__(self, node: Node, lags: list[int]) -> None:
        super().__init__(node.memory)
        self._lags, self._rows, self._depth = np.array(lags), np.arange(len(lags)), max(lags) + 1
        self.values = self.state(self._depth, len(lags))
        self.written_at = self.state(self._depth, fill=-np.inf)

    def swap(self, iteration: int, values: Array) -> Array:
        slot, wanted = iteration % self._depth, iteration - self._lags
        self.values[slot], self.written_at[slot] = values, iteration
        slots = wanted % self._depth
        is_there = self.written_at[slots] == wanted[:, None]
        return np.where(is_there, self.values[slots, self._rows], 0)
