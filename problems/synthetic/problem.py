"""Data that is drawn: the true filters, and each node's cluster and variances."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Gt, MaxLen, MinLen

from graphlms.agents.context import Traits
from graphlms.agents.memory import Array
from graphlms.agents.settings import Count, NonNegative, Positive
from graphlms.network.errors import InputError
from graphlms.network.faults import Changing, Fault
from graphlms.network.lanes.draws import generator_for
from graphlms.problems.base import MAX_ORDER, Data, Inputs, ProblemKeys
from graphlms.problems.filters import Sensors, Synthetic
from graphlms.problems.synthetic.cluster_keys import ClusterSpec
from graphlms.problems.synthetic.clusters import assign_clusters

PAPER_FILTERS = ((0.5, 0.4, 0.9), (0.3, 0.1, 0.4), (0.9, 0.3, 0.7))
PAPER_VARIANCES = (1.0, 1.5)

Filter = Annotated[tuple[float, ...], MinLen(1), MaxLen(MAX_ORDER)]


@dataclass(frozen=True, kw_only=True)
class SyntheticKeys(ProblemKeys):
    filters: Annotated[tuple[Filter, ...], MinLen(1)] | Count | Literal["per-node"] | None = None
    """The true filters, one per cluster; or how many to draw evenly from [0, 1]; or `per-node` to
    draw one for each node. Default: the paper's three, or three drawn ones at another order."""
    clusters: ClusterSpec = None
    """Lists of labels, `connected`, `{ file = ... }` or `{ attribute = ... }`. Default: near-equal
    blocks of consecutive nodes."""
    input_variance: Positive | tuple[Positive, Positive] | None = None
    """The variance of the input, or a range to draw each node's from. Default: [1.0, 1.5]."""
    noise_variance: NonNegative | tuple[NonNegative, NonNegative] | None = None
    """The variance of the noise, or such a range. Default: [0.1, 0.15]."""
    noise_tails: Annotated[float, Gt(2)] | None = None
    """Heavy-tailed noise: Student's t with this many degrees of freedom, at the same variance."""

    def __post_init__(self) -> None:
        if isinstance(self.filters, tuple):
            lengths = {len(row) for row in self.filters}
            if len(lengths) > 1:
                raise ValueError(f"the filters differ in length: {sorted(lengths)}")
            if self.order not in (None, *lengths):
                raise ValueError(f"order is {self.order}, but filters have {min(lengths)} entries")
        for key in ("input_variance", "noise_variance"):
            if isinstance(span := getattr(self, key), tuple) and span[0] > span[1]:
                raise ValueError(f"`{key}` is [least, most]")

    def drawn(self, inputs: Inputs, kind: type[Synthetic], traits: Traits, **more: Any) -> Data:
        """`more` are further fields of that kind of problem."""
        graph, seed = inputs.graph(), inputs.seed
        filters = self.filters or (
            PAPER_FILTERS[: graph.nodes] if self.order in (None, 3) else min(3, graph.nodes)
        )
        if isinstance(filters, tuple):
            table = np.array(filters)
        else:
            count = graph.nodes if filters == "per-node" else int(filters)
            if count > graph.nodes:
                raise InputError(f"data.filters: {count:,} are more than the {graph.nodes:,} nodes")
            table = generator_for(seed, "filters").random((count, self.order or 3))
        keys = replace(
            self,
            filters=filters,
            order=table.shape[1],
            input_variance=self.input_variance or PAPER_VARIANCES,
            noise_variance=(0.1, 0.15) if self.noise_variance is None else self.noise_variance,
        )

        def by_node(name: str, span: Any) -> Array:
            least, most = np.broadcast_to(np.array(span), 2)
            return generator_for(seed, name).uniform(least, most, graph.nodes)

        sensors = Sensors(
            id=np.arange(graph.nodes),
            cluster=assign_clusters(graph, len(table), keys.clusters),
            input_variance=by_node("input variance", keys.input_variance),
            noise_variance=by_node("noise variance", keys.noise_variance),
        )
        model = kind(sensors=sensors, filters=table, noise_tails=keys.noise_tails, **more)
        noise_ratio = (sensors.noise_variance / sensors.input_variance).max()
        least, most = np.broadcast_to(np.array(keys.input_variance), 2).tolist()
        return SyntheticData(
            graph=graph,
            settings=keys,
            problem=model,
            model=model,
            traits=traits,
            order=table.shape[1],
            usual_error=float(max(1, (table**2).sum(axis=1).max(), noise_ratio)),
            input_scale=max(least, most / PAPER_VARIANCES[1]),
            **inputs.length,
        )


@dataclass(frozen=True, kw_only=True)
class SyntheticData(Data):
    settings: SyntheticKeys
    model: Synthetic

    @property
    def hops(self) -> int:
        return (self.order - 1) * self.traits.is_shifted

    def check_fault(self, fault: Fault, place: str) -> None:
        if not isinstance(fault, Changing):
            return
        if (getattr(fault, "cluster", None) or 0) >= (clusters := len(self.model.filters)):
            raise InputError(f"{place}.cluster: there are {clusters} clusters, counted from 0")
        for key in ("to", "by"):
            if (values := getattr(fault, key, None)) is not None and len(values) != self.order:
                raise InputError(
                    f"{place}.{key}: has {len(values)} entries, but filters have {self.order}"
                )

    def user_of_whole_graph(self) -> str | None:
        is_connected = self.settings.clusters == "connected"
        return "data.clusters" if is_connected else super().user_of_whole_graph()

    def starting_error(self, curve: Array) -> float:
        """The error of the first estimates, or of a guess from one sample if that is worse."""
        noise = (self.model.sensors.noise_variance / self.model.sensors.input_variance).mean()
        return float(max([noise, *curve[~np.isnan(curve)][:1]]))
