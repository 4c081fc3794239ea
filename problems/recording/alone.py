"""What the same nodes would predict if they had no links: the measure of what messages buy."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from graphlms.agents.catalog import build_program
from graphlms.agents.execution import Execution
from graphlms.agents.memory import Array
from graphlms.network.problems.base import Environment
from graphlms.problems.recording.predictors import Predictors


class Alone:
    """A lone copy of each algorithm, whose ports lead nowhere. It lives in the node's memory, so it
    sleeps and crashes with the node, and it reads the same sensors."""

    def __init__(
        self, environment: Environment, order: int, predictors: Callable[[Environment], Predictors]
    ) -> None:
        copies = [algorithm.alone() for algorithm in environment.algorithms]
        distinct = [copy for at, copy in enumerate(copies) if copies.index(copy) == at]
        self._places = [distinct.index(copy) for copy in copies]
        node, nobody = environment.node, np.zeros_like(environment.node.hears)
        node = replace(
            node,
            order=order,
            power=node.power[:order],
            hears=nobody,
            reaches=nobody,
            shift_row=np.zeros_like(node.shift_row),
        )
        self.predictors = predictors(replace(environment, node=node, algorithms=distinct))
        self._programs = [build_program(node, copy, environment.plugins) for copy in distinct]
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
        """The span's predictions: algorithms × iterations × lanes."""
        return self.predictors.predictions[self._places]
