"""From a recording's rows to the samples of some programs, and on to their predictions."""

from collections.abc import Sequence

import numpy as np

from graphlms.agents.arithmetic import einsum
from graphlms.agents.features.design import Design
from graphlms.agents.features.regressors import Regressor, build_regressor
from graphlms.agents.memory import Array, Stateful
from graphlms.agents.messages.port import Port
from graphlms.agents.program import Program
from graphlms.agents.round import LinearRound, Round
from graphlms.network.portable import cos_sin
from graphlms.network.problems.base import Environment
from graphlms.problems.registers import Registers, signal_treatment


class Predictors(Stateful):
    """Iteration i is scored on row i, by a prediction that has seen no output unknown at its
    time."""

    ports: Sequence[Port]
    """The port that carries each algorithm's signals."""

    def __init__(self, environment: Environment, learn_until: int) -> None:
        super().__init__(environment.batch.memory)
        self.environment, self._learn_until = environment, learn_until

    def plan(self, span: range, inputs: Array, outputs: Array) -> None:
        """Begin a span, given its true inputs and outputs, each iterations × lanes."""
        self._start, self._inputs, self._outputs = span.start, inputs, outputs
        self.predictions = np.empty((len(self.environment.algorithms), *inputs.shape))
        self.made = np.ones(inputs.shape, bool)
        """Where the nodes were in a state to predict."""

    def readings(self, step: int) -> tuple[Array, Array]:
        """What sound sensors would give as the input and as the output."""
        return self._inputs[step], self._outputs[step]

    def begin(self, iteration: int, x: Array, y: Array, programs: list[Program]) -> list[Round]:
        raise NotImplementedError

    def after_first_exchange(self) -> None:
        raise NotImplementedError

    def end(self, iteration: int, programs: list[Program]) -> None:
        pass

    def _is_up(self, iteration: int) -> Array | np.bool:
        faults = self.environment.faults
        return ~faults.down_at(iteration) if faults.downing else np.True_


class PaperPredictors(Predictors):
    """Predicts with the regressor of equation (4). The inputs come shifted by the `horizon`."""

    def __init__(self, environment: Environment, learn_until: int, horizon: int) -> None:
        super().__init__(environment, learn_until)
        self._registers, self._horizon = Registers(environment), horizon
        self.ports = [register.port for register in self._registers.by_algorithm]
        self.earlier = self.state(horizon, len(environment.algorithms), environment.node.order)

    def begin(self, iteration: int, x: Array, y: Array, programs: list[Program]) -> list[Round]:
        step, horizon, registers = iteration - self._start, self._horizon, self._registers
        for register in registers.distinct:
            register.push(x)
        for index, program in enumerate(programs):
            self.earlier[iteration % horizon, index] = program.result()
            estimate = self.earlier[(iteration + 1) % horizon, index]
            regressor = registers.by_algorithm[index].regressor
            einsum("ml,ml->l", regressor, estimate, out=self.predictions[index, step])
        self.made[step] = self._is_up(iteration)
        sampled = ~np.isnan(y) & (iteration < self._learn_until)
        return registers.rounds(iteration, programs, y, sampled, has_gaps=True)

    def after_first_exchange(self) -> None:
        for register in self._registers.distinct:
            register.shift()


class GraphTimePredictors(Predictors):
    """Predicts with the regressor over graph and time. Iteration i reads row i, and ends with a
    prediction of row i + `ahead`, which waits here until it is scored."""

    def __init__(self, environment: Environment, learn_until: int, design: Design) -> None:
        super().__init__(environment, learn_until)
        self._design, node, algorithms = design, environment.node, environment.algorithms
        treatments = [signal_treatment(algorithm) for algorithm in algorithms]
        self._firsts = [treatments.index(treatment) for treatment in treatments]
        self._regressors: dict[int, Regressor] = {
            at: build_regressor(node, design, algorithms[at], environment.plugins)
            for at in dict.fromkeys(self._firsts)
        }
        self.ports = [self._regressors[at].port for at in self._firsts]
        self.waiting = self.state(design.ahead + 1, len(algorithms), fill=np.nan)
        self.is_waiting = self.state(design.ahead + 1, dtype=bool)

    def plan(self, span: range, inputs: Array, outputs: Array) -> None:
        super().plan(span, inputs, outputs)
        periods = np.array(self._design.waves)
        waves = np.stack(cos_sin(np.array(span)[:, None] % periods * (360 / periods)), axis=-1)
        self._clock = np.column_stack([np.ones(len(span)), waves.reshape(len(span), -1)])

    def readings(self, step: int) -> tuple[Array, Array]:
        x, y = super().readings(step)
        return x, x if self._design.ahead else np.where(np.isnan(x), y, x)

    def begin(self, iteration: int, x: Array, y: Array, programs: list[Program]) -> list[Round]:
        self._iteration = iteration
        if iteration >= self._learn_until:
            y = np.full_like(y, np.nan)
        samples = {at: one.read(iteration, x, y) for at, one in self._regressors.items()}
        return [
            LinearRound(iteration, program.estimate, *samples[at])
            for program, at in zip(programs, self._firsts, strict=True)
        ]

    def after_first_exchange(self) -> None:
        clock = self._clock[self._iteration - self._start]
        self._bases = {
            at: one.basis(self._iteration, clock) for at, one in self._regressors.items()
        }

    def end(self, iteration: int, programs: list[Program]) -> None:
        step, ahead = iteration - self._start, self._design.ahead
        later, now = (iteration + ahead) % (ahead + 1), iteration % (ahead + 1)
        for index, (program, at) in enumerate(zip(programs, self._firsts, strict=True)):
            self.waiting[later, index] = self._bases[at].prediction(program.result())
        if ahead:  # a forecast is scored as the change from the true reading
            self.waiting[later] -= self._inputs[step]
        self.is_waiting[later] = self._is_up(iteration) & ~np.isnan(self._bases[0].anchor)
        self.predictions[:, step], self.made[step] = self.waiting[now], self.is_waiting[now]
