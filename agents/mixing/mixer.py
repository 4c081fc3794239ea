"""Mixing a node's value with its neighbours': whom to trust, and with which weights."""

from collections.abc import Callable
from typing import Any

import numpy as np

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.memory import Array
from graphlms.agents.messages.port import Port
from graphlms.agents.mixing.combine import Combination, plain_mean
from graphlms.agents.mixing.trust import Trust
from graphlms.agents.node import Node
from graphlms.agents.round import Round
from graphlms.agents.rule import Rule

HOLD_ROUNDS = 50
"""A held estimate is dropped after this long, or a dead neighbour would anchor the node."""


class Mixer:
    def __init__(self, node: Node, settings: Algorithm, build: Callable[[Any], Any]) -> None:
        """`build` makes the algorithm's rule for a role."""
        self.node = node
        self.trust: Trust = build("trust")
        self.trust.accompany(lambda: build("adapt"))
        self.combination: Combination = build("combine")
        self.combination.accompany(self.trust)
        self.rules: list[Rule] = [self.trust, self.combination]
        self.needs_estimates = self.trust.needs_estimates
        self._has_every_link = bool(node.hears.all()) and not node.has_peers
        self._oldest = HOLD_ROUNDS if settings.missing_estimate == "hold" else 0

    def mix(self, now: Round, port: Port, *, judge: bool) -> Array:
        if not (self.needs_estimates and now.is_ready):
            return port.value
        now.own, now.theirs = port.value, port.received
        now.heard, now.heard_all = port.heard, port.hears_all
        if port.remembers:
            self._judge_remembered(now, port.age, judge)
        elif judge:
            self.trust.update(now)
        use = self.trust.trusted()
        if not (now.heard_all and self._has_every_link):
            use = use & now.heard
        if not judge and self.combination.is_for_estimates:
            return plain_mean(now, use)
        return self.combination.combine(now, use)

    def _judge_remembered(self, now: Round, age: Array, judge: bool) -> None:
        """Trust looks at the last known value of every entry; combining takes only fresh ones."""
        known = np.isfinite(age).all(axis=1)
        now.heard, now.heard_all = now.heard & known, False
        if judge:
            self.trust.update(now)
        fresh = age <= self._oldest
        now.theirs = np.where(fresh, now.theirs, now.own)
        now.heard = known & fresh.any(axis=1)

    def weights(self) -> Array:
        return self.combination.usual_weights()

    def trusted(self) -> Array:
        return self.trust.trusted()

    def trust_levels(self) -> Array:
        return self.trust.level
