"""Nodes that lie."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge

from graphlms.agents.arithmetic import count
from graphlms.agents.memory import Array
from graphlms.agents.settings import Count
from graphlms.network.faults.base import Forging, Receiver
from graphlms.network.faults.links import Modest

USUAL_SIZES = {"drift": 0.02, "alie": 1.5, "offset": None, "label-flip": None}


@dataclass(kw_only=True)
class Byzantine(Forging):
    """The nodes attack the others, by what they send or by what they learn."""

    attack: Literal[
        "noise", "constant", "flip", "drift", "offset", "alie", "dissensus", "label-flip"
    ] = "noise"
    """The kind of [attack](faults.md#attacks)."""
    size: Modest | tuple[Modest, ...] | None = None
    """The size of the lie, whose default depends on the attack. For `offset` and `drift`, it may be
    a list with a number for each entry."""
    ramp: Count = 500
    """For `drift`: rounds until the offset is full."""
    period: Annotated[int, Ge(2)] | None = None
    """For `offset`: it changes its sign after each half of so many rounds. Default: never."""
    forges: tuple[Literal["estimates", "signals", "other"], ...] = ("estimates",)
    """The parts of the message that are forged. `other` is what else a rule sends."""

    def check(self) -> None:
        if self.nodes is None:
            raise ValueError("an attack needs `nodes`")
        if not self.forges:
            raise ValueError("it can never fire: `forges` is empty")
        if self.size is None:
            self.size = USUAL_SIZES.get(self.attack, 1.0)
        if self.size is None and self.attack == "offset":
            raise ValueError(
                "an offset needs a `size`: a number, or a list with one for each entry"
            )
        if isinstance(self.size, tuple) and self.attack not in ("offset", "drift"):
            raise ValueError(f"the `size` of {self.attack} is a single number")
        if self.period and self.attack != "offset":
            raise ValueError('`period` goes only with attack = "offset"')

    @property
    def flips_labels(self) -> bool:
        return self.attack == "label-flip"

    def is_informed(self, kind: str) -> bool:
        return self.attack in ("alie", "dissensus") and kind in self.forges

    def forge(self, values: Array, kind: str, iteration: int) -> Array:
        if kind not in self.forges or self.flips_labels:
            return values
        size, age = self._sizes(values.shape[-2]), iteration - self.start
        match self.attack:
            case "noise":
                return values + size * self.normal(iteration, kind, values.shape[-2:-1])
            case "constant":
                return np.full_like(values, size)
            case "flip":
                return -size * values
            case "drift":
                return values + size * min(1, (age + 1) / self.ramp)
        return values - size if self.period and 2 * age // self.period % 2 else values + size

    def forge_for(self, receiver: Receiver, kind: str, iteration: int) -> Array:
        size, honest = self._sizes(receiver.theirs.shape[1]), receiver.honest

        def over_honest(values: Array) -> Array:
            return np.ascontiguousarray(np.where(honest[:, None], values, 0)).sum(axis=0)

        if self.attack == "alie":  # "A little is enough": Baruch, Baruch and Goldberg (2019)
            number = np.maximum(count(honest), 1)
            mean = over_honest(receiver.theirs) / number
            deviation = np.sqrt(over_honest(np.square(receiver.theirs - mean)) / number)
            return np.where(honest.any(axis=0), mean - size * deviation, receiver.own)
        # Dissensus: He, Karimireddy and Jaggi (2022).
        pull = over_honest(receiver.weights[:, None] * (receiver.theirs - receiver.own))
        weight = (receiver.weights * receiver.lying).sum(axis=0)
        return receiver.own - size * pull / np.where(weight > 0, weight, 1)

    def _sizes(self, entries: int) -> Array:
        """A port with more entries than an estimate, as that of push-sum, keeps its last ones."""
        if not isinstance(self.size, tuple):
            return np.array(self.size)
        return np.array([*self.size, *[0.0] * (entries - len(self.size))])[:entries, None]
