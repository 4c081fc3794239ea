"""The shift registers that give each algorithm its regressors."""

import numpy as np

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.memory import Array
from graphlms.agents.program import Program
from graphlms.agents.round import LinearRound, Round
from graphlms.agents.signals.buffered import BufferedRegister
from graphlms.agents.signals.shift import ShiftRegister
from graphlms.network.problems.base import Environment

MAX_FILTER_ORDER = 64


def check_order(order: int | None) -> None:
    if order and order > MAX_FILTER_ORDER:
        raise ValueError(f"a graph filter's order is at most {MAX_FILTER_ORDER}, not {order:,}")


class Registers:
    """Algorithms that treat signals alike get the same regressors, so they share a register."""

    def __init__(self, environment: Environment) -> None:
        self._first_ready = environment.node.order - 1
        treatments: list[object] = []
        self.distinct: list[ShiftRegister] = []
        self.by_algorithm: list[ShiftRegister] = []
        for algorithm in environment.algorithms:
            if (treatment := signal_treatment(algorithm)) not in treatments:
                treatments.append(treatment)
                self.distinct.append(_register(algorithm, environment))
            self.by_algorithm.append(self.distinct[treatments.index(treatment)])
        self._are_simple = all(register.is_simple for register in self.distinct)

    def rounds(
        self,
        iteration: int,
        programs: list[Program],
        output: Array,
        sampled: Array,
        *,
        has_gaps: bool,
    ) -> list[Round]:
        """Without `has_gaps`, `sampled` is true throughout. Nothing is learnt from the first
        M − 1 samples, whose regressors are not whole."""
        if self._are_simple and not has_gaps and iteration >= self._first_ready:
            return [
                LinearRound(iteration, program.estimate, register.regressor, output, sampled)
                for program, register in zip(programs, self.by_algorithm, strict=False)
            ]
        samples = {
            register: self._sample(register, iteration, output, sampled, has_gaps)
            for register in self.distinct
        }
        rounds: list[Round] = []
        for program, register in zip(programs, self.by_algorithm, strict=False):
            now = LinearRound(iteration, program.estimate, *samples[register])
            now.is_ready = iteration >= self._first_ready + register.lag
            rounds.append(now)
        return rounds

    def _sample(
        self, register: ShiftRegister, iteration: int, output: Array, sampled: Array, has_gaps: bool
    ) -> tuple[Array, Array, Array]:
        regressor, output, sampled = register.sample(iteration, output, sampled)
        if iteration < self._first_ready + register.lag:
            sampled, has_gaps = sampled & False, True
        if has_gaps:
            return regressor * sampled, np.where(sampled, output, 0), sampled
        return regressor, output, sampled


def _register(algorithm: Algorithm, environment: Environment) -> ShiftRegister:
    node, encoding, plugins = environment.node, algorithm.signals, environment.plugins
    has_hops, hold = node.order > 1, algorithm.missing_signal == "hold"
    may_miss = not environment.faults.is_calm or algorithm.screening or encoding.skips
    scale = bool(algorithm.missing_signal == "scale" and has_hops and may_miss)
    buffer, copies = algorithm.signal_buffer or 0, algorithm.signal_copies
    if has_hops and (buffer or copies > 1):
        return BufferedRegister(
            node, encoding, plugins, hold=hold, scale=scale, buffer=buffer, copies=copies
        )
    return ShiftRegister(node, encoding, plugins, hold=hold, scale=scale)


def signal_treatment(algorithm: Algorithm) -> object:
    """Algorithms for which this is equal get the same signals, and can share a regressor."""
    if algorithm.signals.probe:  # whom it sends to depends on its own trust
        return algorithm
    waiting = algorithm.signal_buffer, algorithm.signal_copies
    return algorithm.signals, algorithm.missing_signal, waiting, algorithm.screen_factor
