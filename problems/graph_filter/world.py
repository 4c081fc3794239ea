"""The paper's problem: each node's output is a filter of shifted signals, equation (6)."""

from dataclasses import dataclass

import numpy as np

from graphlms.agents.algorithm import Encoding
from graphlms.agents.arithmetic import einsum
from graphlms.agents.memory import Array
from graphlms.agents.messages.port import Port
from graphlms.agents.program import Program
from graphlms.agents.round import Round
from graphlms.agents.signals.shift import ShiftRegister
from graphlms.network.lanes import draws
from graphlms.network.problems.base import Environment, World
from graphlms.problems.filters import Synthetic, TrueFilters
from graphlms.problems.registers import Registers


@dataclass(frozen=True, kw_only=True)
class GraphFilter(Synthetic):
    has_one_period = True

    def world(self, environment: Environment) -> World:
        return GraphFilterWorld(self, environment)


class GraphFilterWorld(World):
    """y_k(i) = z_k(i)ᵀ h°_k + v_k(i).

    This z comes from signals that no fault or encoding touches. Taking it from what the node
    received would make loss and quantisation look harmless.
    """

    def __init__(self, problem: GraphFilter, environment: Environment) -> None:
        super().__init__(environment)
        self.problem, batch = problem, environment.batch
        self._registers = Registers(environment)
        self._true = self._true_register(environment)
        self._sensing = [r for r in self._registers.distinct if r is not self._true]
        self._filters = TrueFilters(environment, problem.filters, problem.sensors.of)
        self.truth, self.alike = self._filters.at(0)
        self._everywhere, self._count = np.ones(batch.lanes, bool), environment.count

        sensors = problem.sensors.of(batch.ids)
        loudness, noisiness = np.sqrt([sensors.input_variance, sensors.noise_variance])
        self._inputs, self._neighbor_inputs = (
            batch.draws("input", keys, draws.normal, scale=loudness)
            for keys in (batch.ids, batch.neighbor_ids)
        )
        self._noises = batch.draws("noise", batch.ids, problem.noise(), scale=noisiness)
        if problem.input_memory:
            self.last_input = self.state()

    def _true_register(self, environment: Environment) -> ShiftRegister:
        """A register of the true signals: a node's if that is sure to be exact, else a new one."""
        for algorithm, register in zip(
            environment.algorithms, self._registers.by_algorithm, strict=True
        ):
            is_exact = algorithm.signals == Encoding() and not algorithm.screening
            if self.faults.is_calm and is_exact and not register.lag:
                return register
        node = self.batch.node(self.node.order, self.batch.memory)
        register = ShiftRegister(node, Encoding(), environment.plugins, hold=False)
        self.own_ports.append(register.port)
        return register

    def ports_of(self, algorithm: int) -> list[Port]:
        return [self._registers.by_algorithm[algorithm].port]

    def plan(self, span: range) -> None:
        super().plan(span)
        self._x, self._v = self._correlated_inputs(span), self._noises[span]
        self._filters.plan(span)

    def begin(self, iteration: int, programs: list[Program]) -> list[Round]:
        step = iteration - self._start
        if self._filters.may_change:
            self.truth, self.alike = self._filters.at(step)
        x = self._x[step]
        self._true.push(x)
        y = einsum("ml,ml->l", self._true.regressor, self.truth)
        y += self._v[step]
        if self._sensing:
            x, y = self.faults.sensed(iteration, x, y)
            for register in self._sensing:
                register.push(x)
        self.readings = x, y
        return self._registers.rounds(
            self._count(iteration), programs, y, self._everywhere, has_gaps=False
        )

    def end(self, iteration: int, programs: list[Program]) -> None:
        if self._filters.may_change:  # also between two samples
            self.truth, self.alike = self._filters.at(iteration - self._start)
        super().end(iteration, programs)

    def after_first_exchange(self) -> None:
        self._true.shift()
        for register in self._sensing:
            register.shift()

    def _correlated_inputs(self, span: range) -> Array:
        memory, coupling = self.problem.input_memory, self.problem.input_coupling
        inputs = self._inputs[span]
        if coupling:
            hears = self.batch.in_lanes(self.batch.links_in.exists)
            degree = hears.sum(axis=0)
            shared = (self._neighbor_inputs[span] * hears).sum(axis=1) / np.sqrt(degree.clip(1))
            coupled = (inputs + coupling * shared) / np.sqrt(1 + coupling * coupling)
            inputs = np.where(degree > 0, coupled, inputs)
        if memory:
            inputs, last, fresh = inputs.copy(), self.last_input, np.sqrt(1 - memory * memory)
            for step, iteration in enumerate(span):
                if count := self._count(iteration):
                    inputs[step] = memory * last + fresh * inputs[step]
                if self._count(iteration + 1) > count:
                    last = inputs[step]
            self.last_input = last
        return inputs
