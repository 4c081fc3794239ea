"""The adaptation step (7a): from h_k(i) and one sample to ψ_k(i+1)."""

from typing import Any

import numpy as np

from graphlms.agents.adaptation.least_squares import diagonal, inverse, times
from graphlms.agents.arithmetic import einsum
from graphlms.agents.context import Context
from graphlms.agents.memory import Array
from graphlms.agents.round import Round
from graphlms.agents.rule import Rule


class Adaptation(Rule):
    default_step = 0.01
    step_is_per_variance = False
    """Whether a step must shrink as the input's variance grows, to have the same effect."""
    usual_sequence: Any = "adapt-then-combine"
    usual_trust = "auto"
    """The rule that `auto` stands for."""

    @classmethod
    def usual_step(cls, context: Context) -> float:
        return cls.default_step / (context.input_scale if cls.step_is_per_variance else 1)

    @property
    def step(self) -> float:
        """The step size μ."""
        return self.settings.step or self.default_step

    def adapt(self, now: Round) -> Array:
        """ψ_k(i+1), as a new array of order × lanes."""
        raise NotImplementedError

    def preconditioner(self) -> Array:
        """The diagonal of (εI + P_k)⁻¹, and zero for an entry that no signal can reach."""
        return 1 / self.settings.regularized(self.node.power)


class PreconditionedLMS(Adaptation):
    """ψ = h + μ (εI + P_k)⁻¹ z e: equation (7a) of Hua et al."""

    step_is_per_variance = True

    def setup(self) -> None:
        self.gain = self.step * self.preconditioner()

    def adapt(self, now: Round) -> Array:
        adapted = now.move(self.gain)
        adapted += now.estimate
        return adapted


class LMS(PreconditionedLMS):
    """ψ = h + μ z e."""

    def setup(self) -> None:
        self.gain = np.array(self.step, np.float32 if self.node.memory.model_size else float)


class NormalizedLMS(Adaptation):
    """ψ = h + μ D z e / max(zᵀDz, its recent mean), with D = (εI + P_k)⁻¹.

    No term has a unit, so it behaves alike at every signal scale, and it is stable for μ < 2. The
    mean keeps a nearly zero regressor from blowing the step up. An error beyond `clip` times its
    recent root mean square is cut back to that, so a spike cannot throw the estimate off. The
    first error has nothing to be compared with, and only sets the scale.
    """

    default_step, needs_regressors = 0.04, True

    def setup(self, clip: float = 4.0, window: int = 100) -> None:
        if not (clip > 1 and window >= 1):
            raise ValueError("`clip` must be above 1, and `window` at least 1")
        self.square_clip, self.window = clip * clip, window
        self.weights = self.preconditioner()
        self.samples = self.state()
        self.mean_energy = self.state()
        self.mean_square_error = self.state()

    def adapt(self, now: Round) -> Array:
        direction = self.weights * now.regressor
        energy = einsum("ml,ml->l", direction, now.regressor)
        limit = np.sqrt(self.square_clip * self.mean_square_error)
        error = np.minimum(np.maximum(now.error, -limit), limit)

        # A flat stretch counts as a gap, or the means would fade to nothing over it.
        is_telling = (energy > 0) & (now.error != 0)
        self.samples += is_telling
        weight = is_telling / self.samples.clip(1, self.window)
        self._track(self.mean_energy, energy, weight)
        self._track(self.mean_square_error, now.error * now.error, weight)

        scale = np.maximum(energy, self.mean_energy)
        return now.estimate + direction * (self.step * error / np.where(scale > 0, scale, np.inf))

    def _track(self, mean: Array, square: Array, weight: Array) -> None:
        """A spike is clipped here too, or it would stall the rule long after it has passed."""
        clipped = np.where(mean > 0, np.minimum(square, self.square_clip * mean), square)
        mean += weight * (clipped - mean)


class Newton(Adaptation):
    """LMS-Newton: ψ = h + μ (R + ε s I)⁻¹ z e, where R is the recent mean of z zᵀ.

    s estimates the input's variance, so ε means what it does in (7a), at every signal scale. R is
    kept rather than its inverse, and fades only when a sample comes, so nothing winds up. The
    first M + 2 samples only start R off.
    """

    needs_regressors = keeps_matrix = True
    POWER_WINDOWS = 20
    """s remembers this many times longer than R, which holds the gain down in a quiet spell."""

    def setup(self, window: float = 100) -> None:
        if not window >= 1:
            raise ValueError("`window` must be at least 1")
        self.window = window
        self.covariance = self.state(self.node.order, self.node.order)
        self.input_power = self.state()
        self.samples = self.state()
        self.total_weight = self.state()
        """1 + λ + λ² + ... over the samples so far, with λ = 1 − 1 / window."""
        self._unit_energy = self.node.power.sum(axis=0)

    def adapt(self, now: Round) -> Array:
        regressor = now.regressor
        energy = einsum("ml,ml->l", regressor, regressor)
        is_excited = energy > 0
        self.samples += is_excited
        self.total_weight += is_excited * (1 - self.total_weight / self.window)
        weight = is_excited / np.maximum(self.total_weight, 1)
        self.covariance += weight * (regressor[:, None] * regressor - self.covariance)
        slow_weight = is_excited / self.samples.clip(1, self.POWER_WINDOWS * self.window)
        self.input_power += slow_weight * (energy / self._unit_energy - self.input_power)

        loaded = self.covariance.copy()
        diagonal(loaded)[...] += self.settings.regularization * self.input_power
        step = self.step_for(weight) * (self.samples > self.node.order + 2)
        return now.estimate + times(inverse(loaded), regressor) * (step * now.error)

    def step_for(self, weight: Array) -> Array | float:
        """The step size, given the weight that this sample has in R."""
        return self.step


class RLS(Newton):
    """Recursive least squares with the forgetting factor λ = 1 − μ.

    This is LMS-Newton whose step is the sample's weight in R, so it starts large and falls to μ.
    With ε = 0 it is the textbook recursion.
    """

    def setup(self) -> None:  # type: ignore[override]
        super().setup(window=1 / self.step)

    def step_for(self, weight: Array) -> Array:
        return weight
