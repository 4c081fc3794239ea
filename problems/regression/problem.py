"""The keys of linear regression."""

from dataclasses import dataclass

from graphlms.agents.context import Traits
from graphlms.problems.base import Data, Inputs
from graphlms.problems.regression.world import Regression
from graphlms.problems.synthetic.problem import SyntheticKeys


@dataclass(frozen=True, kw_only=True)
class RegressionKeys(SyntheticKeys):
    """Each node learns its cluster's filter from Gaussian regressors of its own."""

    name = "regression"

    def load(self, inputs: Inputs) -> Data:
        return self.drawn(inputs, Regression, Traits(has_regressors=True))
