"""What the same nodes would predict if they had no links: the measure of what messages buy."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.catalog import build_program
from graphlms.agents.execution import Execution
from graphlms.agents.memory import Array
from graphlms.network.problems.base import Setting
from graphlms.problems.recording.predictors import Predictors


class Alone:
    """A twin of each algorithm, whose ports lead nowhere. It lives in the node's memory, so it
    sleeps and crashes with the node, and it reads the same sensors."""

    def __init__(
        self, setting: Setting, order: int, predictors: Callable[[Setting], Predictors]
    ) -> None:
        twins = [_twin(algorithm) for algorithm in setting.algorithms]
        distinct = [twin for at, twin in enumerate(twins) if twins.index(twin) == at]
        self._places = [distinct.index(twin) for twin in twins]
        node, nobody = setting.node, np.zeros_like(setting.node.hears)
        node = replace(
            node,
            order=order,
            power=node.power[:order],
            hears=nobody,
            reaches=nobody,
            shift_row=np.zeros_like(node.shift_row),
        )
        self.predictors = predictors(replace(setting, node=node, algorithms=distinct))
        self._programs = [build_program(node, twin, setting.plugins) for twin in distinct]
        self._executions = [Execution(program, []) for program in self._programs]

    def iterate(self, iteration: int, x: Array, y: Array) -> None:
        rounds = self.predictors.begin(iteration, x, y, self._programs)
        for execution, now in zip(self._executions, rounds, strict=True):
            for port in execution.ports:
                port.open(iteration)
            execution.start(now)
            for _ in execution.program.ports:
                execution.resume()
        self.predictors.after_first_exchange()
        self.predictors.end(iteration, self._programs)

    def predictions(self) -> Array:
        """Of the span: algorithms × iterations × lanes."""
        return self.predictors.predictions[self._places]


def _twin(algorithm: Algorithm) -> Algorithm:
    """Only what bears on learning, so that algorithms which differ in no more share a twin."""
    return Algorithm(
        program=algorithm.program,
        adapt=algorithm.adapt,
        step=algorithm.step,
        regularization=algorithm.regularization,
        schedule=algorithm.schedule,
        decay_time=algorithm.decay_time,
        sequence=algorithm.sequence,
        trust="nobody",
        combine="uniform",
        missing_signal="zero",
        options={k: v for k, v in algorithm.options.items() if k in ("program", "adapt")},
    )
