"""The values that the nodes are to average."""

from dataclasses import replace

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import Graph
from graphlms.network.lanes.draws import generator_for
from graphlms.problems.average.world import Average, Starts
from graphlms.problems.base import Data, steady_part
from graphlms.problems.shared_optimum import marks
from graphlms.problems.table.splits import named_owners
from graphlms.readers.graphs.sources import build_graph
from graphlms.readers.labels import listed
from graphlms.readers.samples import read_samples
from graphlms.scenarios.schema.scenario import Scenario


def average_data(scenario: Scenario) -> Data:
    settings = scenario.settings
    graph = build_graph(settings.graph, settings.seed, scenario.objects.get("graph"))
    values, notes = (
        _read(scenario, graph) if settings.data.samples else (_values(scenario, graph), ())
    )
    iterations, score_from = steady_part(settings.iterations)
    starts = Starts(np.arange(graph.nodes), values)
    if settings.data.order not in (None, values.shape[1]):
        raise InputError(f"data.order: is not that of the values, which is {values.shape[1]}")
    if (size := float(np.abs(values).max())) > 1e100:
        raise InputError(f"data.values: {size:.3g} is too large to square safely")
    return Data(
        graph,
        replace(settings.data, order=values.shape[1]),
        Average(optimum=values.mean(axis=0), marks=marks(iterations), starts=starts),
        iterations,
        score_from,
        usual_error=float(np.square(values).sum(axis=1).max()) or 1.0,
        input_scale=1.0,
        curvature=1.0,
        notes=notes,
    )


def _read(scenario: Scenario, graph: Graph) -> tuple[Array, tuple[str, ...]]:
    data = scenario.settings.data
    file = read_samples(data, scenario.objects)
    if file.nodes is None:
        if len(file.features) != graph.nodes:
            raise InputError(f"{file.name}: {len(file.features):,} rows, for {graph.nodes:,} nodes")
        return file.features, (*file.notes, "the rows go to the nodes in the order of their labels")
    owner = named_owners(file, graph, data)
    if len(odd := np.flatnonzero(np.bincount(owner, minlength=graph.nodes) != 1)):
        labels = listed(graph.labels[node] for node in odd)
        raise InputError(f"{file.name}: each node needs exactly one row, unlike {labels}")
    return file.features[owner.argsort()], file.notes


def _values(scenario: Scenario, graph: Graph) -> Array:
    settings, given = scenario.settings, scenario.settings.data.values
    if given is None:
        shape = (graph.nodes, settings.data.order or 1)
        return generator_for(settings.seed, "values").random(shape)
    if len(given) != graph.nodes:
        raise InputError(f"data.values: there are {len(given):,}, for {graph.nodes:,} nodes")
    if len(lengths := {np.size(row) for row in given}) > 1:
        raise InputError(f"data.values: they differ in length: {sorted(lengths)}")
    return np.array(given, float).reshape(graph.nodes, -1)
