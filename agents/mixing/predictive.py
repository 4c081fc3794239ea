"""`predictive`: trust on a recording, where no two nodes have the same filter."""

import numpy as np

from graphlms.agents.arithmetic import einsum
from graphlms.agents.memory import Array
from graphlms.agents.mixing.trust import Trust
from graphlms.agents.round import Round
from graphlms.agents.scale import newest_weight, over


class Predictive(Trust):
    """Trusts a neighbour whose estimate predicts the node's samples nearly as well as its own.

    It asks whether advice is sound. How much of it to take is for the `ridge` rule to find out.
    """

    default_threshold, needs_regressors = 2.0, True
    WINDOW = 30
    WILD = 25.0
    """An estimate whose prediction is off the node's by this many mean squares is not used."""

    def setup(self) -> None:
        self.own_square = self.state()
        self.samples = self.state()
        self.ratio = self.state(self.node.degree)
        """Each neighbour's recent squared errors, in the node's mean square error."""
        self.tests = self.state(self.node.degree)

    def test(self, now: Round) -> Array:
        error = now.output - einsum("ml,ml->l", now.regressor, now.own)
        square, usual = error * error, self.own_square
        counts = square > 0
        believed = np.where(usual > 0, np.minimum(square, self.WILD * usual), square)
        usual += newest_weight(self.samples, counts, self.WINDOW) * (believed - usual)

        gap = einsum("dml,ml->dl", now.theirs - now.own, now.regressor)
        worse = np.fmin(over(gap * (gap - 2 * error), np.maximum(usual, square)), self.WILD)
        weight = newest_weight(self.tests, now.heard & counts, self.WINDOW)
        self.ratio += weight * (1 + worse - self.ratio)
        return (self.ratio <= self.threshold) & (worse < self.WILD) & (self.tests > 0)

    def trusted(self) -> Array:
        """The verdicts rest on means already, and the first samples are those that need help."""
        return self.verdict
