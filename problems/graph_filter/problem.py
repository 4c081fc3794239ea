"""The keys of the paper's problem."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Gt, Lt

from graphlms.agents.context import Traits
from graphlms.problems.base import Data, Inputs
from graphlms.problems.graph_filter.world import GraphFilter
from graphlms.problems.registers import check_order
from graphlms.problems.synthetic.problem import SyntheticKeys


@dataclass(frozen=True, kw_only=True)
class GraphFilterKeys(SyntheticKeys):
    """The default problem: each node learns its cluster's filter of drawn, shifted signals."""

    input_memory: Annotated[float, Gt(-1), Lt(1)] | None = None
    """The correlation of x from one iteration to the next."""
    input_coupling: float | None = None
    """Correlates x across the graph: the weight of the neighbours' innovations beside one's own."""

    name = "graph-filter"

    def __post_init__(self) -> None:
        check_order(len(self.filters[0]) if isinstance(self.filters, tuple) else self.order)
        super().__post_init__()

    @classmethod
    def stray(cls, key: str) -> str:
        return f"`{key}` is for recorded data, but there is no `input`"

    def load(self, inputs: Inputs) -> Data:
        traits = Traits(has_regressors=True, has_signals=True, is_shifted=True)
        memory, coupling = self.input_memory or 0, self.input_coupling or 0
        return self.drawn(inputs, GraphFilter, traits, input_memory=memory, input_coupling=coupling)
