"""The two regressors over graph and time: for a forecast, and for a node that is hidden.

In iteration t a node reads row t, tells its neighbours, hears from them, and then predicts
anchor + unit · zᵀh. The unit is the node's own, so z and h have none, and h can be shared.
"""

from dataclasses import dataclass

import numpy as np

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.arithmetic import einsum
from graphlms.agents.features.design import Design
from graphlms.agents.features.neighbors import FADE, Averaging, Contrast, StandIns
from graphlms.agents.features.past import FARTHEST_LEVEL, Past, Profile
from graphlms.agents.memory import Array, Stateful
from graphlms.agents.messages.port import Port
from graphlms.agents.node import Node
from graphlms.agents.plugins import Plugins
from graphlms.agents.scale import FAR_OFF, OUTLIER, ROUNDING, Scale, limited, over


@dataclass
class Basis:
    """The regressor, anchor and unit of one prediction."""

    regressor: Array
    anchor: Array
    """NaN where the node has nothing to predict from."""
    unit: Array

    def prediction(self, estimate: Array) -> Array:
        return self.anchor + self.unit * einsum("ml,ml->l", self.regressor, estimate)


class Regressor(Stateful):
    """Keeps each basis until its row is read, and can be learnt from.

    A node with no reading sends a level of zero, which its neighbours take for silence.
    """

    def __init__(self, node: Node, design: Design, settings: Algorithm, plugins: Plugins) -> None:
        super().__init__(node.memory)
        self.node, self.design, self._wait = node, design, max(1, design.ahead)
        self._neighbors = node.hears
        """All the neighbours that it ever hears, even if links come and go."""
        self.waiting = self.state(self._wait, node.order + 2)
        self.made_at = self.state(self._wait, fill=-np.inf)
        self._hold, self._infers = (settings.missing_signal == way for way in ("hold", "infer"))
        entries = design.hops + bool(design.hops and design.ahead)
        self.port = Port(node, "signals", entries, settings.signals, plugins, remember=self._hold)
        if design.hops:
            self.averaging, self.contrast = Averaging(node), Contrast(node)
            self.near = self.state(design.neighbor_lags, volatile=True)
            """The neighbours' mean, the newest first."""
            self.passed_on = self.state(design.hops - 1, volatile=True)
        self._prepare()

    def _prepare(self) -> None:
        raise NotImplementedError

    def read(self, iteration: int, x: Array, y: Array) -> tuple[Array, Array, Array]:
        """Take in the row, as an input `x` and as an output `y`, and fill in the message.
        Returns the sample that is now whole: its regressor, its output, and where there is one."""
        raise NotImplementedError

    def _basis(self, clock: Array) -> Basis:
        raise NotImplementedError

    def basis(self, iteration: int, clock: Array) -> Basis:
        """Build and keep the basis, after the exchange. `clock` has the entries of time alone."""
        basis = self._basis(clock[:, None].repeat(self.node.lanes, axis=1))
        slot = iteration % self._wait
        waiting = self.waiting[slot]
        waiting[:-2], waiting[-2], waiting[-1] = basis.regressor, basis.anchor, basis.unit
        self.made_at[slot] = iteration
        return basis

    def _sample(self, iteration: int, reading: Array) -> tuple[Array, Array, Array]:
        slot = iteration % self._wait
        waiting = self.waiting[slot]
        regressor, unit = waiting[:-2], waiting[-1]
        output = over(reading - waiting[-2], unit)
        sampled = (self.made_at[slot] == iteration - self._wait) & (unit > 0)
        # What no entry comes near is a spike, or tells of a unit that has not settled.
        sampled &= np.abs(output) < FAR_OFF * np.sqrt(self._wait) * np.abs(regressor).max(axis=0)
        return regressor * sampled, np.where(sampled, output, 0), sampled

    def _heard(self) -> tuple[Array, Array]:
        """The neighbours' numbers, and whose are there."""
        port = self.port
        theirs = port.received
        if port.remembers and not (self._hold or self._infers):
            theirs = theirs * (port.age == 0)
        return theirs, self._neighbors if self._hold else port.heard

    def _hops(self, means: Array) -> list[Array]:
        """The entries by hop, from the neighbours' means of what has come 0, 1, ... hops before."""
        self.near[1:] = self.near[:-1]
        self.near[0], self.passed_on = means[0], means[:-1]
        return [self.near, means[1:]]


class Forecast(Regressor):
    """The anchor is the last reading, and the unit its usual change. A message holds the last
    change, the means of changes that are passed on, and the level."""

    def _prepare(self) -> None:
        design, memory = self.design, self.node.memory
        self.past = Past(memory, design.lags)
        self.profiles = [Profile(memory, season) for season in design.seasons]
        if design.hops:
            self.stand_ins = StandIns(self.node, [0.0] * design.hops + [FADE])
            self._limits = np.array([OUTLIER] * design.hops + [FARTHEST_LEVEL])[:, None]

    def read(self, iteration: int, x: Array, y: Array) -> tuple[Array, Array, Array]:
        past, design = self.past, self.design
        starts_over = past.add(iteration, x)
        own = past.entries()
        self._own = [own]
        for profile in self.profiles:
            profile.forget(starts_over)
            self._own.append(profile.entries(iteration, design.ahead, past))
        if design.hops:
            self.contrast.learn(own[0], past.is_fresh)
            told = np.concatenate([own[:1], self.passed_on, own[design.lags, None]])
            self._told = limited(told, self._limits)
            self.port.value = self._told * past.is_fresh
        return self._sample(iteration, y)

    def _basis(self, clock: Array) -> Basis:
        past, entries = self.past, [clock, *self._own]
        if self.design.hops:
            theirs, heard = self._heard()
            theirs = limited(theirs, self._limits)
            if self._infers:
                has_reading = np.abs(theirs[:, -1]) > ROUNDING
                theirs = self.stand_ins.fill(theirs, heard & has_reading, self._told)
            means = self.averaging.mean(theirs)
            contrast = self.contrast.of((theirs[:, 0] - means[0]) * self._neighbors)
            entries += [*self._hops(means[:-1]), contrast[None], means[-1:] - self._told[-1:]]
        anchor = np.where(past.is_fresh, past.reading, np.nan)
        return Basis(np.concatenate(entries), anchor, past.scale.usual)


class Reconstruction(Regressor):
    """Readings come less their means. The anchor is the mean of the neighbours that were heard,
    and the unit the node's usual distance from it. A message holds the reading, and the means that
    are passed on. Nodes that are not hidden learn too, so that they have estimates to share."""

    def _prepare(self) -> None:
        node = self.node
        self.scale = Scale(node.memory)
        self.last_output = self.state(fill=np.nan, volatile=True)
        self.anchor = self.state()
        if self.design.hops:
            self.apart = self.state(node.degree)
            self.presence = self.state(node.degree)

    def read(self, iteration: int, x: Array, y: Array) -> tuple[Array, Array, Array]:
        """Row t is learnt from in iteration t + 1, once it has been predicted."""
        known, self.last_output = self.last_output, y
        sample = self._sample(iteration, known)
        self.scale.add(np.fmax(np.abs(known - self.anchor), 0))
        if self.design.hops:
            self.contrast.learn(*sample[1:])
            self.port.value = np.concatenate([np.where(np.isnan(x), 0, x)[None], self.passed_on])
        return sample

    def _basis(self, clock: Array) -> Basis:
        unit = self.scale.usual
        if not self.design.hops:
            return Basis(clock, self.anchor, unit)
        theirs, heard = self._heard()
        levels, weights = theirs[:, 0], self.averaging.weights
        heard = heard & (np.abs(levels) > ROUNDING * unit)
        # A neighbour that falls silent is taken to move with the others, and fades from the mean.
        fade = FADE * self._infers
        share = einsum("dl,dl->l", weights, heard * 1.0)
        common = over(einsum("dl,dl->l", weights * heard, levels - self.apart), share)
        common = np.where(share > 0, common, fade * self.anchor)
        levels = np.where(heard, levels, common + self.apart)
        self.presence = np.where(heard, 1, fade * self.presence)
        present = weights * self.presence
        self.anchor = over(einsum("dl,dl->l", present, levels), einsum("dl->l", present))
        self.apart = (levels - self.anchor) * self.presence

        means = self.averaging.mean(theirs)
        means[0] = self.anchor
        hops = limited(over(np.concatenate(self._hops(means)), unit), FARTHEST_LEVEL)
        contrast = self.contrast.of(over(self.apart, unit))
        return Basis(np.concatenate([clock, hops, contrast[None]]), self.anchor, unit)


def build_regressor(node: Node, design: Design, settings: Algorithm, plugins: Plugins) -> Regressor:
    return (Forecast if design.ahead else Reconstruction)(node, design, settings, plugins)
