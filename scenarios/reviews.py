"""Keeping the reviews of `auto` out of step with the scenario's duty cycles."""

from collections.abc import Sequence
from dataclasses import replace

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.mixing.auto_trust import review_period
from graphlms.network.faults import Downing, Fault


def with_review_period(algorithm: Algorithm, order: int, faults: Sequence[Fault]) -> Algorithm:
    """Written out only where the rule's own default would have some node miss every review."""
    cycles = [getattr(fault, "period", None) for fault in faults if isinstance(fault, Downing)]
    every = review_period(order, [cycle for cycle in cycles if isinstance(cycle, int) and cycle])
    if algorithm.trust != "auto" or every == review_period(order):
        return algorithm
    options = {"every": every} | algorithm.options.get("trust", {})
    return replace(algorithm, options=algorithm.options | {"trust": options})
