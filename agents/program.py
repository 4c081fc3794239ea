"""One algorithm at one node."""

from collections.abc import Generator
from dataclasses import replace
from typing import Any, ClassVar, Protocol

import numpy as np

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.guard import is_users
from graphlms.agents.memory import Array
from graphlms.agents.messages.port import GuardedPort, Port
from graphlms.agents.node import Node
from graphlms.agents.part import Part
from graphlms.agents.plugins import Plugins
from graphlms.agents.round import Round
from graphlms.agents.rule import Rule
from graphlms.agents.schedule import Schedule

Exchanges = Generator[Port | tuple[Port, ...], Any, None]


class Mixing(Protocol):
    """The trust rule and the combination rule of an algorithm, working together."""

    rules: list[Rule]
    needs_estimates: bool

    def mix(self, now: Round, port: Port, *, judge: bool) -> Array: ...

    def trusted(self) -> Array: ...

    def trust_levels(self) -> Array: ...


class Program(Part[Algorithm]):
    """`setup` declares state and ports, and `iterate` is one iteration.

    Each `yield` is an exchange with the neighbours. It hands over the ports that were just given a
    value, and gets them back with what was heard.
    """

    needs_symmetry: ClassVar[bool] = False
    """Whether it is right only with symmetric weights, and so refuses a directed graph."""
    is_push: ClassVar[bool] = False
    """Whether it weighs all nodes alike on a directed graph too."""
    needs_cost: ClassVar[bool] = False
    """Whether it forgets where it started, so that it can average only by way of a cost."""
    mixes: ClassVar[bool] = True
    """Whether it calls `mix`, so that trust and combination rules apply."""

    now: Round
    """The iteration under way."""
    step: Any
    """μ for this iteration: a number, or an array that broadcasts to order × lanes."""
    decay: Any = 1.0
    """The share of the first step that the schedule has left."""

    def __init__(
        self, node: Node, settings: Algorithm, plugins: Plugins, mixer: Mixing, start: Array | float
    ) -> None:
        self._start = start
        self.plugins, self.mixer, self.rules = plugins, mixer, list(mixer.rules)
        self.ports: list[Port] = []
        self.judged: Port | None = None
        """The first port for mixing, whose values the trust rule judges."""
        super().__init__(node, settings, settings.options.get("program", {}))

    def _prepare(self) -> None:
        node, settings = self.node, self.settings
        self.estimate = self.state(node.order, fill=np.copy(self._start))
        self._first_step: Any = settings.step
        if settings.adapt == "plms":
            total = settings.regularization + node.power
            self._first_step /= np.where(total > 0, total, np.inf)
        self._schedule = None if settings.schedule == "constant" else Schedule(node, settings)
        if self._schedule:
            self.decay, self.step = self.state(), self.state(*np.shape(self._first_step)[:1])
        else:
            self.step = self._first_step

    def begin(self, now: Round) -> None:
        self.now = now
        if self._schedule:
            self.decay = self._schedule.advance()
            self.step = self._first_step * self.decay

    def iterate(self, now: Round) -> Exchanges:
        raise NotImplementedError

    def result(self) -> Array:
        """The estimate that is scored and reported: order × lanes."""
        return self.estimate

    def port(
        self,
        entries: int,
        *,
        beside: Port | None = None,
        each: bool = False,
        mixed: bool = True,
        judged: bool = True,
        **encoding: Any,
    ) -> Port:
        """So many numbers, sent once an iteration, in the order in which the ports are declared.

        A port has an exchange of its own, unless it goes `beside` another. With `each`, every
        neighbour gets a value of its own. A port that is not `mixed` is read by the program itself.
        The trust rule goes by the first mixed port that is `judged`.
        Other keywords change the encoding, which is that of `[algorithm.estimates]`.
        """
        settings, mixed = self.settings, mixed and not each
        port = (GuardedPort if is_users(self) else Port)(
            self.node,
            "estimates",
            entries,
            replace(settings.estimates, **encoding),
            self.plugins,
            each=each,
            mixed=mixed,
            remember=mixed and settings.missing_estimate == "hold",
            use_late=settings.late_estimate == "use",
            silent=mixed and not self.mixer.needs_estimates,
        )
        port.exchange = beside.exchange if beside else len({p.exchange for p in self.ports})
        self.ports.append(port)
        if mixed and judged and not self.judged:
            self.judged = port
        self._name_later(port, port.names.add)
        return port

    def mix(self, port: Port) -> Array:
        """W times the port's values: the node's own, combined with those of the neighbours that
        it trusts and has heard."""
        return self.mixer.mix(self.now, port, judge=port is self.judged)
