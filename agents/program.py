"""One algorithm at one node."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import Any, ClassVar, Protocol

import numpy as np

from graphlms.agents.algorithm import Algorithm, Encoding
from graphlms.agents.assumptions import KEPT_SUM, Assumption
from graphlms.agents.context import Context, Objection, rounded
from graphlms.agents.guard import is_users, mentions, passes_keyword
from graphlms.agents.measure import Measure
from graphlms.agents.memory import Array
from graphlms.agents.messages.port import CheckedPort, GuardedPort, Port
from graphlms.agents.node import Node
from graphlms.agents.part import Part
from graphlms.agents.plugins import Plugins, is_plugin
from graphlms.agents.round import Round
from graphlms.agents.rule import Rule
from graphlms.agents.schedule import Schedule

Exchanges = Generator[Port | tuple[Port, ...], Any, None]
BIASED_LOAD = 0.1
"""The default μL of a program whose error at a constant step grows with the step."""


class Mixing(Protocol):
    """The trust rule and the combination rule of an algorithm, working together."""

    node: Node
    rules: list[Rule]
    needs_estimates: bool

    def mix(self, now: Round, port: Port, *, judge: bool) -> Array: ...

    def weights(self) -> Array: ...

    def trusted(self) -> Array: ...

    def trust_levels(self) -> Array: ...


class Program(Part[Algorithm]):
    """`setup` declares state and ports, and `iterate` is one iteration.

    Each `yield` is an exchange with the neighbours. It hands over the ports that were just given a
    value, and gets them back with what was heard.

    The class attributes and class methods say all else that the emulator knows of a program, so a
    subclass inherits it. The class methods are called before the run, in the driver.
    """

    assumes: ClassVar[tuple[Assumption, ...]] = ()
    """What must hold for it to do what its theory says."""
    reports: ClassVar[tuple[Measure, ...]] = ()
    """Headings and units for its `measures`. One that is not listed goes by its key."""
    is_exact: ClassVar[bool] = False
    """Whether it reaches a common optimum at a constant step."""

    needs_symmetry: ClassVar[bool] = False
    """Whether it is right only with symmetric weights, and so refuses a directed graph."""
    needs_balance: ClassVar[bool] = False
    """Whether it refuses a directed graph only if the nodes seek a common optimum."""
    is_push: ClassVar[bool] = False
    """Whether it weighs all nodes alike on a directed graph too."""
    needs_cost: ClassVar[bool] = False
    """Whether it forgets where it started, so that it can average only by way of a cost."""
    needs_float64: ClassVar[bool] = False
    """Whether it sends float64 even for a model, whose unknowns are float32."""
    mixes: ClassVar[bool] = True
    """Whether it calls `mix`, so that trust and combination rules apply."""

    now: Round
    """The iteration under way."""
    step: Any
    """μ for this iteration: a number, or an array that broadcasts to order × lanes."""
    decay: Any = 1.0
    """The share of the first step that the schedule has left."""

    @classmethod
    def with_defaults(cls, given: Algorithm, context: Context) -> Algorithm:
        """A program runs as it was published: on the plain gradient, with every neighbour."""
        return replace(
            given,
            name=given.name or given.program.rpartition(":")[2],
            adapt=given.adapt or "lms",
            trust=given.trust or "everyone",
            combine=given.combine or ("uniform" if given.peers and cls.mixes else "metropolis"),
            sequence=given.sequence or "adapt-then-combine",
        )

    @classmethod
    def objections(cls, algorithm: Algorithm, context: Context) -> Iterator[Objection]:
        """The keys that it cannot run with, each with the cause."""
        name = algorithm.program.rpartition(":")[2]
        if algorithm.is_centralized:
            yield "combine", f"only diffusion can be centralised, not {name}"
        if algorithm.adapt not in ("lms", "plms"):
            yield "adapt", f"{name} follows the gradient, so it takes only lms or plms"
        if algorithm.sequence == "combine-then-adapt":
            yield "sequence", f"only diffusion has two sequences, not {name}"
        if not cls.mixes and algorithm.trust != "everyone":
            yield (
                "trust",
                f"{name} does not mix estimates, so no trust rule can leave a neighbour out",
            )
        if not cls.mixes and algorithm.combine != "metropolis":
            yield "combine", f"{name} does not mix estimates, so it uses no combination rule"

    @classmethod
    def objections_to_steps(cls, algorithm: Algorithm, context: Context) -> Iterator[Objection]:
        """The same for `momentum`, `local_steps` and `peers`, which the emulator adds to it."""
        name = algorithm.program.rpartition(":")[2]
        for key in ["momentum"] * bool(algorithm.momentum) + ["local_steps"] * (
            algorithm.local_steps > 1
        ):
            if not context.traits.has_gradient:
                yield key, f"the problem {context.problem} has no gradient to step along"
            if algorithm.adapt not in ("lms", "plms") and not is_plugin(str(algorithm.adapt)):
                yield key, f'it takes adapt = "lms" or "plms", not {algorithm.adapt}'
        if algorithm.local_steps > 1 and context.traits.has_regressors:
            yield "local_steps", "a stream has one sample an iteration; set `estimates.every`"
        if algorithm.local_steps > 1 and cls.is_exact:
            yield "local_steps", f"{name} would be no longer exact, since the nodes drift apart"
        if algorithm.peers and (
            cls.encoding(algorithm).cumulative or algorithm.estimates.differential
        ):
            yield "peers", "changes are sent, so every neighbour needs every message"
        if algorithm.peers and context.traits.has_signals:
            yield (
                "peers",
                'a graph filter needs every neighbour; estimates.to = "random" spares some',
            )

    @classmethod
    def encoding(cls, algorithm: Algorithm) -> Encoding:
        """What its ports are sent in, unless one of them says otherwise."""
        return algorithm.estimates

    @classmethod
    def assumptions(cls, context: Context) -> tuple[Assumption, ...]:
        """With no gradient, all that mixing can find is the sum that the nodes began with."""
        only_mixes = cls.mixes and not (context.traits.has_gradient or cls.needs_cost)
        return cls.assumes or (KEPT_SUM if only_mixes else ())

    @classmethod
    def stable_load(cls, algorithm: Algorithm, context: Context) -> float | None:
        """μL is stable below this on clean messages, where L is the largest curvature of a node's
        cost. None if that is not known."""
        return None

    @classmethod
    def default_step(cls, algorithm: Algorithm, context: Context) -> float:
        limit, curvature = cls.stable_load(algorithm, context) or 1.0, context.curvature
        if curvature is None:
            # On a stream, roughly tr R + 2 λmax(R) takes the place of L. Shifted signals fade.
            is_fading = algorithm.adapt == "lms" and context.traits.is_shifted
            curvature = (min(context.order, 3 if is_fading else np.inf) + 2) * context.peak_variance
            usual = context.rule("adapt", algorithm).usual_step(context)
            return min(usual, rounded(min(limit, 2) / 4 / curvature))
        is_exact = (cls.is_exact or algorithm.is_centralized) and not context.is_sampled
        load = (
            limit / 2
            if is_exact or algorithm.schedule != "constant"
            else min(BIASED_LOAD, limit / 2)
        )
        return rounded(load / curvature)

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
            self._first_step /= settings.regularized(node.power)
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

    def measures(self) -> dict[str, Array]:
        """Quantities of its own to report, each with a value for every lane."""
        return {}

    def neighbors_in_use(self) -> Array:
        """Whose values it would take now: degree × lanes. The results call them trusted."""
        return self.mixer.trusted()

    def neighbor_levels(self) -> Array:
        """How it rates each neighbour, from 0 to 1: degree × lanes."""
        return self.mixer.trust_levels()

    def port(
        self,
        entries: int,
        *,
        beside: Port | None = None,
        each: bool = False,
        mixed: bool = True,
        judged: bool = True,
        may_skip: bool | None = None,
        **encoding: Any,
    ) -> Port:
        """Declare a port of `entries` numbers. Ports are sent once an iteration, in this order.

        A port has an exchange of its own, unless it goes `beside` another. With `each`, every
        neighbour gets a value of its own. A port that is not `mixed` is read by the program itself.
        The trust rule goes by the first mixed port that is `judged`. Only a port that
        `may_skip` takes `send(when=)`; by default all do, if any method of the class passes `when`.
        Other keywords change the encoding, which is that of `[algorithm.estimates]`.
        """
        settings, mixed = self.settings, mixed and not each
        users = GuardedPort if mentions(self, "received", "heard") else CheckedPort
        port = (users if is_users(self) else Port)(
            self.node,
            "estimates",
            entries,
            replace(self.encoding(settings), **encoding),
            self.plugins,
            each=each,
            mixed=mixed,
            remember=mixed and settings.missing_estimate == "hold",
            use_late=settings.late_estimate == "use",
            may_skip=passes_keyword(type(self), "when") if may_skip is None else may_skip,
            silent=mixed and not self.mixer.needs_estimates,
        )
        port.exchange = beside.exchange if beside else len({p.exchange for p in self.ports})
        port.weights = self.mixer.weights
        self.ports.append(port)
        if mixed and judged and not self.judged:
            self.judged = port
        self._name_later(port, port.names.add)
        return port

    def mix(self, port: Port) -> Array:
        """W times the port's values: the node's own, combined with those of the neighbours that
        it trusts and has heard."""
        return self.mixer.mix(self.now, port, judge=port is self.judged)
