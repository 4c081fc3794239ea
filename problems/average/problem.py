"""The keys of average consensus, and the values that the nodes start from."""

from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

import numpy as np
from annotated_types import MinLen

from graphlms.agents.context import Traits
from graphlms.agents.memory import Array
from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import Graph
from graphlms.network.lanes.draws import generator_for
from graphlms.problems.average.world import Average, Starts
from graphlms.problems.base import Data, Inputs, ProblemKeys
from graphlms.problems.shared_optimum import DISAGREEMENT
from graphlms.problems.table.splits import named_owners
from graphlms.readers.labels import listed
from graphlms.readers.samples import SampleSettings, read_samples

Values = Annotated[tuple[float, ...], MinLen(1)]


@dataclass(frozen=True, kw_only=True)
class AverageKeys(SampleSettings, ProblemKeys):
    """The nodes find the mean of their values. A file of `samples` has a row for each node."""

    values: Values | Annotated[tuple[Values, ...], MinLen(1)] | None = None
    """A number or a list for each node, in the order of their labels. Default: drawn evenly from
    [0, 1]."""

    name = "average"
    target: ClassVar[None] = None  # type: ignore[misc]

    def __post_init__(self) -> None:
        if self.values and self.samples:
            raise ValueError("give `samples` or `values`, not both")
        super().__post_init__()

    def load(self, inputs: Inputs) -> Data:
        graph = inputs.graph()
        values, notes = (
            self._read(inputs, graph) if self.samples else (self._given(inputs, graph), ())
        )
        if self.order not in (None, order := values.shape[1]):
            raise InputError(f"data.order: is not that of the values, which is {order}")
        if (size := float(np.abs(values).max())) > 1e100:
            raise InputError(f"data.values: {size:.3g} is too large to square safely")
        return Data(
            graph=graph,
            settings=replace(self, order=order),
            problem=Average(
                optimum=values.mean(axis=0), starts=Starts(np.arange(graph.nodes), values)
            ),
            traits=Traits(is_shared=True, has_gradient=False),
            order=order,
            usual_error=float(np.square(values).sum(axis=1).max()) or 1.0,
            curvature=1.0,
            measures=(DISAGREEMENT,),
            notes=notes,
            **inputs.length,
        )

    def _read(self, inputs: Inputs, graph: Graph) -> tuple[Array, tuple[str, ...]]:
        file = read_samples(self, inputs.objects)
        if file.nodes is None:
            if len(file.features) != graph.nodes:
                raise InputError(
                    f"{file.name}: {len(file.features):,} rows, for {graph.nodes:,} nodes"
                )
            return file.features, (
                *file.notes,
                "the rows go to the nodes in the order of their labels",
            )
        owner = named_owners(file, graph)
        if len(odd := np.flatnonzero(np.bincount(owner, minlength=graph.nodes) != 1)):
            labels = listed(graph.labels[node] for node in odd)
            raise InputError(f"{file.name}: each node needs exactly one row, unlike {labels}")
        return file.features[owner.argsort()], file.notes

    def _given(self, inputs: Inputs, graph: Graph) -> Array:
        if self.values is None:
            return generator_for(inputs.seed, "values").random((graph.nodes, self.order or 1))
        if len(self.values) != graph.nodes:
            raise InputError(
                f"data.values: there are {len(self.values):,}, for {graph.nodes:,} nodes"
            )
        if len(lengths := {np.size(row) for row in self.values}) > 1:
            raise InputError(f"data.values: they differ in length: {sorted(lengths)}")
        return np.array(self.values, float).reshape(graph.nodes, -1)
