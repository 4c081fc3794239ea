"""Data that is drawn: the true filters, and each node's cluster and variances."""

from dataclasses import replace
from typing import Any

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.errors import InputError
from graphlms.network.lanes.draws import generator_for
from graphlms.problems.base import Data, steady_part
from graphlms.problems.graph_filter.world import GraphFilter
from graphlms.problems.regression.world import Regression
from graphlms.problems.synthetic.clusters import assign_clusters
from graphlms.problems.synthetic.filters import Sensors, Synthetic
from graphlms.readers.graphs.sources import build_graph
from graphlms.scenarios.schema.scenario import Scenario

PAPER_FILTERS = ((0.5, 0.4, 0.9), (0.3, 0.1, 0.4), (0.9, 0.3, 0.7))
PAPER_VARIANCES = (1.0, 1.5)


def synthetic_data(scenario: Scenario) -> Data:
    settings, data = scenario.settings, scenario.settings.data
    graph = build_graph(settings.graph, settings.seed, scenario.objects.get("graph"))
    filters = data.filters or (
        PAPER_FILTERS[: graph.nodes] if data.order in (None, 3) else min(3, graph.nodes)
    )
    if isinstance(filters, tuple):
        table = np.array(filters)
    else:
        count = graph.nodes if filters == "per-node" else int(filters)
        if count > graph.nodes:
            raise InputError(f"data.filters: {count:,} are more than the {graph.nodes:,} nodes")
        table = generator_for(settings.seed, "filters").random((count, data.order or 3))
    data = replace(
        data,
        filters=filters,
        order=table.shape[1],
        input_variance=data.input_variance or PAPER_VARIANCES,
        noise_variance=(0.1, 0.15) if data.noise_variance is None else data.noise_variance,
    )

    def drawn(name: str, span: Any) -> Array:
        least, most = np.broadcast_to(np.array(span), 2)
        return generator_for(settings.seed, name).uniform(least, most, graph.nodes)

    sensors = Sensors(
        id=np.arange(graph.nodes),
        cluster=assign_clusters(graph, len(table), data.clusters),
        input_variance=drawn("input variance", data.input_variance),
        noise_variance=drawn("noise variance", data.noise_variance),
    )
    problem: Synthetic = Regression(sensors=sensors, filters=table, noise_tails=data.noise_tails)
    if data.problem == "graph-filter":
        memory, coupling = data.input_memory or 0, data.input_coupling or 0
        problem = GraphFilter(**vars(problem), input_memory=memory, input_coupling=coupling)
    iterations, score_from = steady_part(settings.iterations)
    noise_ratio = (sensors.noise_variance / sensors.input_variance).max()
    usual_error = float(max(1, (table**2).sum(axis=1).max(), noise_ratio))
    least, most = np.broadcast_to(np.array(data.input_variance), 2).tolist()
    input_scale = max(least, most / PAPER_VARIANCES[1])
    return Data(graph, data, problem, iterations, score_from, usual_error, input_scale)
