"""Momentum, and several gradient steps between two exchanges, for any program."""

from copy import copy
from functools import partial
from typing import Any

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.memory import Array, Stateful
from graphlms.agents.node import Node
from graphlms.agents.round import Round


class LocalSteps(Stateful):
    """Gives a program, in place of the gradient at x, the direction d such that x − μd is where
    `local_steps` steps of v ← βv + g, x ← x − μv would lead. The velocity v is never sent."""

    def __init__(self, node: Node, settings: Algorithm) -> None:
        super().__init__(node.memory)
        self._momentum, self._steps = settings.momentum, settings.local_steps
        self.velocity = self.state(node.order * bool(settings.momentum))

    def within(self, now: Round, step: Any) -> Round:
        earlier = self.velocity

        def direction(at: Array) -> Array:
            velocity, total = earlier, now.gradient(at)
            if self._momentum:
                velocity = self._momentum * velocity + total
                total = velocity + 0
            for turn in range(1, self._steps):
                slope = now.later_gradient(turn, at - step * total)
                if self._momentum:
                    slope = velocity = self._momentum * velocity + slope
                total = total + slope
            self.velocity = velocity
            return total

        changed = copy(now)
        changed.gradient = direction  # type: ignore[method-assign]
        for derived in (Round.descent, Round.move):
            setattr(changed, derived.__name__, partial(derived, changed))
        return changed
