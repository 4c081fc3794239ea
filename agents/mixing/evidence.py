"""What a node's own samples say about its filter, whatever its neighbours claim."""

import numpy as np

from graphlms.agents.adaptation.least_squares import Fit, fit, times
from graphlms.agents.memory import Array, Stateful
from graphlms.agents.node import Node
from graphlms.agents.round import Round

LONG, SHORT = 0, 1
KEPT_AFTER_CHANGE = 0.1
UNREST, CALMING = 0.6, 0.99
"""The unrest right after a change, and what each review leaves of it."""


class Evidence(Stateful):
    """Two least-squares fits with fading memory: a long one for precision, and a short one that
    takes its place when the filter has changed. Between reviews, samples are only summed up."""

    def __init__(self, node: Node, long: float, short: float, limit: float) -> None:
        super().__init__(node.memory)
        self.windows, self.limit = np.array([[long], [short]]), limit
        size = node.order + 1
        self._sample = np.empty((size, node.lanes))
        self.new_moments = self.state(size, size)
        self.new_samples = self.state()
        self.moments = self.state(size, size, 2)
        self.samples = self.state(2)
        self.unrest = self.state()
        """A filter that has changed may be drifting, and the long fit then lags by as much as the
        short one cannot show. This share of the short one's variance is allowed for that."""

    def add(self, now: Round) -> None:
        sample = self._sample
        sample[:-1], sample[-1] = now.regressor, now.output
        self.new_moments += sample[:, None] * sample
        self.new_samples += now.sampled

    def review(self) -> Fit:
        """The long fit, brought up to date. Memory fades by the sample, so a gap costs none."""
        kept = self.windows / (self.windows + self.new_samples)
        self.moments *= kept
        self.moments += self.new_moments[:, :, None]
        self.samples = self.samples * kept + self.new_samples
        self.new_moments[...] = self.new_samples[...] = 0

        fits = fit(self.moments, self.samples)
        gap, variance = fits.estimate[:, LONG] - fits.estimate[:, SHORT], fits.variance
        has_changed = (gap * gap / variance[:, SHORT]).sum(axis=0) > self.limit
        # Fewer samples say more only if the others hold a spike or a spell of noise.
        is_spoilt = (2 * variance[:, SHORT] < variance[:, LONG]).all(axis=0)
        if (starts_over := has_changed | is_spoilt).any():
            for both in (self.moments, self.samples, *fits):
                np.copyto(both[..., LONG, :], both[..., SHORT, :], where=starts_over)
            # The short fit straddles the change, and would bias the long one for a long time.
            kept = np.where(has_changed, KEPT_AFTER_CHANGE, 1)
            self.moments *= kept
            self.samples *= kept
        self.unrest = np.where(has_changed, UNREST, self.unrest * CALMING)
        return Fit(*(both[..., LONG, :].copy() for both in fits))

    @property
    def widening(self) -> Array:
        """The factor by which the long fit's variance grows if its lag counts too."""
        return 1 + self.unrest * self.size / np.maximum(self.samples[SHORT], 1)

    @property
    def size(self) -> Array:
        """The number of samples behind the long fit."""
        return self.samples[LONG]

    def cost(self, gap: Array) -> Array:
        """What missing the long fit by `gap` adds to the mean square error."""
        pull = times(self.moments[:-1, :-1, LONG], gap)
        return (gap * pull).sum(axis=0) / np.maximum(self.size, 1)
