"""What the engine asks of every problem."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self, TypeVar

import numpy as np

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.arithmetic import einsum
from graphlms.agents.memory import Array, Stateful
from graphlms.agents.messages.port import Port
from graphlms.agents.node import Node
from graphlms.agents.plugins import Plugins
from graphlms.agents.program import Program
from graphlms.agents.round import Round
from graphlms.network.faults.plan import FaultPlan
from graphlms.network.graphs.topology import Topology
from graphlms.network.lanes.batch import Batch
from graphlms.network.problems.offsets import NO_OFFSETS, Offsets

P = TypeVar("P", bound="Problem")
Gradient = Callable[[Array], Array]
Gradients = Callable[[int, int], Gradient]
"""The gradient on the samples of each iteration and local step."""
Scorer = Callable[[Array], dict[str, Array]]
"""Measures of estimates, from order × any number of them to one value for each."""


@dataclass(frozen=True)
class Environment:
    """All that a problem needs to make its world for one batch."""

    batch: Batch
    node: Node
    faults: FaultPlan
    algorithms: Sequence[Algorithm]
    plugins: Plugins
    marks: frozenset[int]
    """The iterations after which the measures beside the headline are taken."""
    count: Callable[[int], int] = int
    """Where all nodes have one period: the samples that they took before an iteration."""


class Problem:
    """What the nodes are to learn: plain data, which travels to the hosts."""

    has_one_period: ClassVar[bool] = False
    """Whether all nodes must sample at the same moments."""
    has_rows: ClassVar[bool] = False
    """Whether each iteration has samples of its own, which none may pass over."""
    is_model: ClassVar[bool] = False
    """Whether its unknowns are float32, and so many that each node is computed alone."""

    def part(self, topology: Topology) -> Self:
        """Only what the host of those nodes needs."""
        raise NotImplementedError

    def world(self, environment: Environment) -> "World":
        raise NotImplementedError

    def beginning(self, until: int) -> Self:
        """Only what decides the iterations before that one."""
        return self

    def computing(self) -> AbstractContextManager[None]:
        """What must hold of the process while its nodes compute."""
        return nullcontext()

    def scorer(self, plugins: Plugins) -> Scorer:
        """How the driver scores an estimate, where no optimum is known."""
        raise NotImplementedError

    def flipped(self) -> Self | None:
        """The same with class C − 1 − y in the place of each y, or None if it has no classes."""
        return None

    def memory(self, runs: int, algorithms: int) -> float:
        """Bytes for its samples and records, where those are many."""
        return 0


class Flipping:
    """The gradients of a batch, some of whose nodes may learn from flipped labels."""

    def __init__(self, problem: P, faults: FaultPlan, gradients: Callable[[P], Gradients]) -> None:
        self._faults, self._true = faults, gradients(problem)
        flipped = problem.flipped() if faults.flipping else None
        self._flipped = gradients(flipped) if flipped else self._true

    def gradient_at(self, iteration: int, turn: int = 0) -> Gradient:
        true = self._true(iteration, turn)
        if not any(iteration in fault.scope.period for fault in self._faults.flipping):
            return true
        flipped, lanes = self._flipped(iteration, turn), flipped_lanes(self._faults, iteration)
        return true if lanes is None else lambda at: np.where(lanes, flipped(at), true(at))


def flipped_lanes(faults: FaultPlan, iteration: int) -> Array | None:
    """The lanes that learn from flipped labels now, if there are any."""
    masks = [f.scope.mask_at(iteration) for f in faults.flipping if f.scope.fires_at(iteration)]
    return np.logical_or.reduce(masks) if masks else None


class Errors(NamedTuple):
    """The errors of one span."""

    squares: Array
    """algorithms × iterations × lanes."""
    scored: Array
    """Where they count: iterations × lanes."""
    baseline: Array
    """The squared errors of a simple method, where there is one: iterations × lanes."""
    predictions: Array
    """Of the first run: nodes × iterations × algorithms. No nodes if nothing is predicted."""
    alone: Array = np.zeros((0, 0, 0))
    """The squared errors had the nodes no links, like `squares`. Empty if not measured."""


class World(Stateful):
    """A problem at work around one batch. It gives each program its samples, and measures it from
    outside. By default the error is ‖truth − estimate‖², whose mean is the MSD."""

    truth: Array
    """What the estimates should be now: order × lanes."""
    start: Array | float = 0.0
    """What the estimates are at first, and after a crash."""
    readings: tuple[Array, Array] | None = None
    """The input and the output that the sensors gave in this iteration, if there are sensors."""

    def __init__(self, environment: Environment) -> None:
        super().__init__(environment.batch.memory)
        self.batch, self.node, self.faults = environment.batch, environment.node, environment.faults
        self.alike = np.ones((self.batch.width, self.batch.lanes), bool)
        """Which neighbours have the same truth now."""
        self.own_ports: list[Port] = []
        """What the world itself passes between the nodes' places, out of the faults' reach."""
        self._algorithms = len(environment.algorithms)

    @property
    def buffers(self) -> Array:
        """What a model keeps beside its unknowns: algorithms × their number × lanes."""
        return np.empty((self._algorithms, 0, self.batch.lanes))

    def ports_of(self, algorithm: int) -> list[Port]:
        """What the nodes must send each other to have their samples."""
        return []

    def plan(self, span: range) -> None:
        self._start = span.start
        self._squares = np.empty((self._algorithms, len(span), self.batch.lanes))

    def begin(self, iteration: int, programs: list[Program]) -> list[Round]:
        """What each program is given."""
        raise NotImplementedError

    def after_first_exchange(self) -> None:
        pass

    def end(self, iteration: int, programs: list[Program]) -> None:
        step, squares = iteration - self._start, self._squares
        for index, program in enumerate(programs):
            gap = program.result() - self.truth
            einsum("ml,ml->l", gap, gap, out=squares[index, step])

    def measures(self, program: Program) -> dict[str, Array]:
        """The measures beside the headline that have a value for each lane."""
        return {}

    def errors(self, scored: Array, dead: Array) -> Errors:
        """The span's errors. `scored` marks the honest lanes. One that is `dead` counts too, with
        the estimate that it held last."""
        no_predictions = np.empty((0, len(scored), self._algorithms))
        return Errors(self._squares, scored, np.zeros((len(scored), 1)), no_predictions)

    def offsets(self, scored: Array) -> Offsets:
        """The span's offsets from the common optimum, if there is one."""
        return NO_OFFSETS
