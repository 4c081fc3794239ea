"""`ridge`: learning from a recording, where no two nodes have the same filter."""

import numpy as np

from graphlms.agents.adaptation.least_squares import diagonal, solve
from graphlms.agents.adaptation.lms import Adaptation
from graphlms.agents.arithmetic import einsum
from graphlms.agents.counts import Count, either, power_of_two_within
from graphlms.agents.memory import Array
from graphlms.agents.round import Round
from graphlms.agents.scale import FAR_OFF, OUTLIER, Scale, limited, over

RECENT = 100
"""The number of samples in the recent mean square error."""
REFITS = 64
"""The refits within the length of the fit's memory. More would cost time and gain nothing."""
FEWEST_SAMPLES = 3
ADVICE = 50
"""The combined estimate counts as at most so many samples."""
LEAST_SIGNAL = 0.2
"""The least signal, in noise powers. It keeps the ridge finite while a fit explains nothing."""
MOST_PERSISTENCE = 0.99
_LEAST_RIDGE = 1e-9


class Ridge(Adaptation):
    """ψ = w + λ (h − w): the node's own ridge fit w, pulled toward the combined estimate h.

    λ is the share that would have predicted the recent samples best, but after n samples at most
    ADVICE / (ADVICE + n). So neighbours count while a node knows little, and cannot hurt it later.
    """

    default_step = 0.0005
    needs_regressors = keeps_matrix = True
    usual_sequence, usual_trust = "combine-then-adapt", "predictive"

    def setup(self, shrinkage: float = 0.4) -> None:
        """The fit forgets a share `step` with each sample. `shrinkage` scales the ridge."""
        if not shrinkage >= 0:
            raise ValueError("`shrinkage` must be at least 0")
        node, order = self.node, self.node.order
        self.shrinkage = shrinkage
        self.sizes = Scale(node.memory, 2)
        """The usual sizes of the samples, and of the fit's errors."""
        self.moments = self.state(order, order + 1)
        """The sum of z [z; y]ᵀ."""
        self.samples = self.state()
        self.new_samples = self.state()
        self.squares = self.state(3)
        """Recent sums of squared errors, of squared outputs, and of each error times the last."""
        self.last_error = self.state()
        self.votes = self.state(2)
        """The two sums whose ratio is λ."""
        self.fit = self.state(order)
        self.fitted_at = self.state(fill=-np.inf)
        self.adapted = self.state(order)

    def adapt(self, now: Round) -> Array:
        error = now.output - einsum("ml,ml->l", now.regressor, self.fit)
        weight = self._weight(now, error)
        counts = weight > 0
        sample = np.concatenate([now.regressor, now.output[None]]) * weight
        self.moments += einsum("ml,nl->mnl", sample[:-1], sample)
        self.new_samples += counts
        error *= weight
        self.squares *= 1 - counts * max(1 / RECENT, self.step)
        self.squares += [error * error, sample[-1] * sample[-1], error * self.last_error]
        self.last_error = error

        self._vote(error, error - now.error * weight, weight)
        self._refit(now.iteration)

        # With no sample to check it by, a node takes no advice.
        adapted = self.fit + self._pull() * (now.estimate - self.fit)
        self.adapted = np.where(now.sampled, adapted, self.adapted)
        return self.adapted.copy()

    def _vote(self, error: Array, lead: Array, weight: Array) -> None:
        """`lead` is how far the combined estimate's prediction lay beyond the fit's. Only the last
        quarter of the samples counts, since the fit was worse before."""
        lead = limited(lead, OUTLIER * self.sizes.usual[1] * weight)
        self.votes *= 1 - (weight > 0) / (2 + self.samples / 4)
        self.votes += lead * np.array([error, lead])

    def _pull(self) -> Array:
        most = ADVICE / (ADVICE + self.samples)
        doubt = 2 * self.squares[0] / np.minimum(self.samples + 1, RECENT)
        best = over(self.votes[0] + most * doubt, self.votes[1] + doubt)
        return np.minimum(np.maximum(best, 0), most)

    def _weight(self, now: Round, error: Array) -> Array:
        """One over the usual size of a sample; less for a spike in it or in its error."""
        size = np.sqrt(einsum("ml,ml->l", now.regressor, now.regressor) + now.output * now.output)
        miss = np.abs(error)
        self.sizes.add(np.array([size, miss]))
        usual, usual_miss = self.sizes.usual
        too_far = np.maximum(over(miss, OUTLIER * usual_miss), 1)
        usual = np.minimum(usual, FAR_OFF * size)
        return over(size > 0, np.maximum(usual * too_far, size / OUTLIER))

    def _refit(self, iteration: Count) -> None:
        """All nodes refit in the same iterations, and one that was down does when it is back."""
        age = either(iteration < 1 / self.step, iteration, int(1 / self.step))
        period = power_of_two_within(age // REFITS | 1)
        is_due = (self.fitted_at < iteration - iteration % period) & (self.new_samples > 0)
        is_due &= self.sizes.count[0] >= FEWEST_SAMPLES
        self.fitted_at[...] = iteration
        if not is_due.any():
            return
        due = slice(None) if is_due.all() else np.flatnonzero(is_due)
        new = self.new_samples[due]
        samples, system = self.samples[due] + new, self.moments[..., due].copy()
        kept = 1 / (1 + new * (self.step / (1 - self.step)))
        self.moments[..., due] *= kept
        self.samples[due], self.new_samples[due] = samples * kept, 0

        # The prior is that each entry explains an equal part of the signal. So the ridge goes with
        # the ratio of noise to signal, and vanishes where the fit is exact. An entry that is seldom
        # other than zero is held as firmly as a middling one.
        energy = diagonal(system[:, :-1])
        noise, total, lagged = self.squares[:, due]
        noisiness = over(noise, np.maximum(total - noise, LEAST_SIGNAL * noise))
        # Errors that persist from row to row make the samples count as fewer.
        persistence = over(lagged, noise).clip(0, MOST_PERSISTENCE)
        noisiness *= (1 + persistence) / (1 - persistence)
        firmness = np.maximum(energy, np.sort(energy, axis=0)[len(energy) // 2])
        energy += firmness * (self.shrinkage * len(energy) * noisiness / samples + _LEAST_RIDGE)
        energy += energy == 0
        self.fit[:, due] = solve(system)
