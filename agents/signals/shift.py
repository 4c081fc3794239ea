"""The regressor z_k(i) of equation (4), one hop per iteration."""

import numpy as np

from graphlms.agents.algorithm import Encoding
from graphlms.agents.arithmetic import einsum
from graphlms.agents.memory import Array, Stateful
from graphlms.agents.messages.port import Port
from graphlms.agents.node import Node
from graphlms.agents.plugins import Plugins
from graphlms.agents.signals.shares import Shares


class ShiftRegister(Stateful):
    """z_k(i) = [x_k(i), (S x(i−1))_k, ..., (S^(M−1) x(i−M+1))_k].

    Entry m at i+1 is row k of S times everyone's entry m−1 at i, so a node sends all entries but
    the last. An iteration is `push`, `sample`, the exchange, and `shift`.
    """

    lag = 0
    """Iterations from a sample until the node learns from it."""

    def __init__(
        self, node: Node, encoding: Encoding, plugins: Plugins, *, hold: bool, scale: bool = False
    ) -> None:
        """A missing signal counts as zero, unless the register is to `hold` the last one or to
        `scale` those that came."""
        super().__init__(node.memory)
        self.node, self.hold = node, hold
        self.port = self._new_port(encoding, plugins)
        # When a node wakes, its shifted signals are out of date.
        self.regressor = self.state(node.order, volatile=not hold)
        self._shares = Shares(node) if scale else None
        if scale:
            self.onward = self.state(node.order - 2, volatile=True)
            """The shifted signals as they are passed on."""
        self._has_diagonal = bool(node.shift_diagonal.any())
        self._iteration = 0
        self.is_simple = type(self) is ShiftRegister and not (scale or self.port.remembers)
        """Whether it sums the signals as they come, and learns from each sample at once."""

    def push(self, sample: Array) -> None:
        """Complete z_k(i) with x_k(i)."""
        self.regressor[0] = sample
        self.port.value = (
            np.concatenate([sample[None], self.onward]) if self._shares else self.regressor[:-1]
        )

    def sample(self, iteration: int, output: Array, sampled: Array) -> tuple[Array, Array, Array]:
        """Given y_k(i) and where it exists: the regressor to learn from now, its output, and
        where there is one."""
        self._iteration = iteration
        return self.regressor, output, sampled

    def shift(self) -> None:
        """Start z_k(i+1) from the neighbours' signals. Its first entry awaits `push`."""
        signals = self.port.received
        if not self.is_simple:
            signals, heard = self._theirs()
        following = np.empty(self.regressor.shape)
        sums = following[1:]
        einsum("dl,dml->ml", self.node.shift_row, signals, out=sums)
        if self._has_diagonal:
            sums += self.node.shift_diagonal * self._own()
        if self._shares:
            self._shares.learn(self._iteration, signals, heard, sums)
            factors, onward_factors = self._shares.factors(heard)
            self.onward = sums[:-1] * onward_factors
            sums *= factors
        self.regressor = following

    def _new_port(self, encoding: Encoding, plugins: Plugins) -> Port:
        node, hold = self.node, self.hold
        return Port(
            node, "signals", node.order - 1, encoding, plugins, remember=hold, use_late=hold
        )

    def _theirs(self) -> tuple[Array, Array]:
        """The neighbours' signals for this hop, and which came: degree × entries × lanes."""
        port = self.port
        if port.remembers and not self.hold:
            is_fresh = port.age == 0
            return port.received * is_fresh, is_fresh
        return port.received, port.heard[:, None]

    def _own(self) -> Array:
        """The node's own signals of the same iteration."""
        return self.port.value
