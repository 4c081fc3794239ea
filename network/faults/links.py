"""Faults on links."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Gt, Le

from graphlms.agents.memory import Array
from graphlms.agents.messages.stream import Layout
from graphlms.agents.settings import Label
from graphlms.network.faults.base import (
    Delaying,
    Distorting,
    Dropping,
    Garbling,
    LinkFault,
    Repeating,
)

Rate = Annotated[float, Gt(0), Le(1)]
Modest = Annotated[float, Ge(-1e100), Le(1e100)]  # so that it can be squared
Deviation = Annotated[float, Gt(0), Le(1e100)]
Duration = Annotated[float, Ge(1)]
Rounds = Annotated[int, Ge(0), Le(500)]


class _TwoStates(Dropping):
    """Drops everything while a two-state Markov chain on the link is in its bad state."""

    @property
    def lasts_the_round(self) -> bool:
        return True

    def setup(self) -> None:
        self.bad = self.state(dtype=bool)

    def walk(self, span: range, draw: Array, to_bad: float, to_good: float) -> Array:
        states = np.empty(draw.shape, bool)
        enters, stays = draw < to_bad, draw >= to_good
        bad = self.bad
        for step, iteration in enumerate(span):
            if iteration == self.start:
                bad = draw[step] < to_bad / (to_bad + to_good)  # the stationary share
            else:
                bad = bad & stays[step] | ~bad & enters[step]
            states[step] = bad
        self.bad = bad
        return states


@dataclass(kw_only=True)
class Loss(_TwoStates):
    """Loses messages, independently or in bursts."""

    rate: Annotated[float, Ge(0), Le(1)]
    """The share of transmissions that is lost. 0 is allowed, as a sweep's reference."""
    burst: Duration | None = None
    """The mean length of a burst, in rounds. Each link then follows a Gilbert–Elliott chain, which
    loses all messages in its bad state and none in its good one."""

    def check(self) -> None:
        if self.burst and self.rate > self.burst / (self.burst + 1):
            raise ValueError(
                f"bursts of {self.burst:g} rounds cannot lose more than "
                f"{self.burst / (self.burst + 1):.3g} of the messages"
            )

    @property
    def is_inert(self) -> bool:
        return self.rate == 0

    @property
    def lasts_the_round(self) -> bool:
        return self.burst is not None

    def fires(self, span: range) -> Array:
        if self.burst is None:
            return self.dice().chance(span, self.rate)
        to_bad = self.rate / (1 - self.rate) / self.burst
        return self.walk(span, self.uniform(span), to_bad, 1 / self.burst)

    def fires_again(self, span: range, name: str) -> Array:
        if self.burst:
            return super().fires_again(span, name)
        return self.dice(name).chance(span, self.rate)

    def chance_of_loss(self, span: range) -> Array:
        if self.burst:
            return super().chance_of_loss(span)
        return self.rate * self.scope.cut(span, lambda span: np.ones(1, bool))


@dataclass(kw_only=True)
class Partition(Dropping):
    """Cuts the links between `groups`, between `nodes` and the rest, or the listed `links`."""

    groups: tuple[tuple[Label, ...], ...] | None = None
    """Lists of labels; all other nodes form one more group. `one_way` cuts from earlier groups to
    later ones."""

    def check(self) -> None:
        if sum(key is not None for key in (self.groups, self.nodes, self.links)) != 1:
            raise ValueError("a partition needs one of `groups`, `nodes` and `links`")


@dataclass(kw_only=True)
class Flap(_TwoStates):
    """Links come and go at random, both directions together."""

    up: Duration = 100
    """Mean rounds that a link stays."""
    down: Duration = 20
    """Mean rounds that it is gone."""

    def fires(self, span: range) -> Array:
        draw = self.dice(both_ways=True).uniform(span)
        return self.walk(span, draw, 1 / self.up, 1 / self.down)


@dataclass(kw_only=True)
class _Occasional(LinkFault):
    rate: Rate = 1.0
    """The share of messages that it hits."""

    def fires(self, span: range) -> Array:
        return super().fires(span) if self.rate == 1 else self.dice().chance(span, self.rate)


@dataclass(kw_only=True)
class Delay(_Occasional, Delaying):
    """Holds messages up. With random delays they overtake each other."""

    rounds: Rounds | tuple[Rounds, Rounds] = 1
    """A fixed delay, or `[least, most]` for one drawn evenly from that range for each message."""

    def check(self) -> None:
        if self.longest == 0:
            raise ValueError("it can never fire: the delay is 0 rounds")
        if isinstance(self.rounds, tuple) and self.rounds[0] > self.rounds[1]:
            raise ValueError("`rounds` is [least, most]")

    @property
    def longest(self) -> int:
        return int(np.max(self.rounds))

    @property
    def shortest(self) -> int:
        return int(np.min(self.rounds)) * (self.rate == 1)

    def delays(self, span: range) -> Array:
        least = int(np.min(self.rounds))
        if least == self.longest:
            return np.full(1, least, np.int16)
        return least + self.dice("rounds").integers(span, self.longest - least + 1).astype(np.int16)


@dataclass(kw_only=True)
class Duplicate(_Occasional, Repeating):
    """Delivers messages twice. The receiver pays for the copy and discards it."""

    rate: Rate = 0.1
    """The share of messages that it hits."""


@dataclass(kw_only=True)
class Noise(_Occasional, Distorting):
    """Adds Gaussian noise to every number received."""

    std: Deviation = 0.01
    """Its standard deviation."""

    def distort(self, values: Array, kind: str, iteration: int) -> Array:
        return values + self.std * self.normal(iteration, kind, values.shape[1:2]).swapaxes(0, 1)


@dataclass(kw_only=True)
class Corrupt(_Occasional, Garbling):
    """Flips one bit, any bit alike, in each part of a message as it is encoded."""

    rate: Rate = 0.01
    """The share of messages that it hits."""

    def garble(self, codes: Array, layout: Layout, iteration: int) -> Array:
        draw = self.dice("bit").uniform_at(iteration)
        hit = np.flatnonzero(self.fired(iteration))
        link, lane = np.divmod(hit, codes.shape[-1])
        total = sum(field.entries * field.bits for field, _ in layout)
        position = (draw.take(hit) * total).astype(int)
        garbled = codes.copy()
        for field, rows in layout:
            entry, bit = np.divmod(position, field.bits)
            here = (entry >= 0) & (entry < field.entries)
            at = (link[here], rows.start + entry[here], lane[here])
            bits = field.to_bits(garbled[at])
            garbled[at] = field.from_bits(bits ^ 1 << bit[here].astype(bits.dtype))
            position = position - field.entries * field.bits
        return garbled
