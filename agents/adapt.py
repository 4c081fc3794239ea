"""The adaptation step (7a): from h_k(i) and one sample to ψ_k(i+1)."""

import numpy as np

from graphlms.agents.memory import Array
from graphlms.agents.rule import Round, Rule


class Adaptation(Rule):
    default_step = 0.01

    @property
    def step(self) -> float:
        """μ."""
        return self.settings.step or self.default_step

    def adapt(self, now: Round) -> Array:
        """ψ_k(i+1), as a new array of order × lanes."""
        raise NotImplementedError

    def preconditioner(self) -> Array:
        """The diagonal of (εI + P_k)⁻¹, and zero for an entry that no signal can reach."""
        total = self.settings.regularization + self.node.power
        return 1 / np.where(total > 0, total, np.inf)


class PreconditionedLMS(Adaptation):
    """ψ = h + μ (εI + P_k)⁻¹ z e: equation (7a) of Hua et al."""

    def setup(self) -> None:
        self.gain = self.step * self.preconditioner()

    def adapt(self, now: Round) -> Array:
        adapted = now.regressor * now.error
        adapted *= self.gain
        adapted += now.estimate
        return adapted


class LMS(PreconditionedLMS):
    """ψ = h + μ z e."""

    def preconditioner(self) -> Array:
        return np.ones_like(self.node.power)


class NormalizedLMS(Adaptation):
    """ψ = h + μ D z e / max(zᵀDz, its recent mean), with D = (εI + P_k)⁻¹.

    No term has a unit, so it behaves alike at every signal scale, and it is stable for μ < 2. The
    mean keeps a nearly zero regressor from blowing the step up. An error beyond `clip` times its
    recent root mean square is cut back to that, so a spike cannot throw the estimate off.
    """

    default_step = 0.04

    def setup(self, clip: float = 4.0, window: int = 100) -> None:
        self.clip, self.window = clip, window
        self.weights = self.preconditioner()
        self.samples = self.state()
        self.mean_energy = self.state()
        self.mean_square_error = self.state()

    def adapt(self, now: Round) -> Array:
        direction = self.weights * now.regressor
        energy = np.einsum("ml,ml->l", direction, now.regressor)
        limit = np.where(self.mean_square_error > 0, np.sqrt(self.mean_square_error), np.inf)
        error = now.error.clip(-self.clip * limit, self.clip * limit)

        self.samples += now.sampled
        weight = now.sampled / self.samples.clip(1, self.window)
        self.mean_energy += weight * (energy - self.mean_energy)
        self.mean_square_error += weight * (error * error - self.mean_square_error)

        scale = np.maximum(energy, self.mean_energy)
        return now.estimate + direction * (self.step * error / np.where(scale > 0, scale, np.inf))
