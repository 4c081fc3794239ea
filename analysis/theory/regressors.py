"""How the entries of the synthetic regressors depend on the innovations behind the input."""

from collections.abc import Iterator

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.graphs.shifts import shift_matrix
from graphlms.scenarios.setup import Setup


def responses(setup: Setup, innovations: Array) -> Iterator[Array]:
    """S^m x for m = 0 to M − 1, where x is the input made of each column of `innovations`.

    From the identity matrix come the factors F of the covariances F Fᵀ between nodes.
    """
    model, linked = setup.data.model, setup.graph.weights > 0
    assert model
    if (
        not setup.data.traits.is_shifted
    ):  # each entry is drawn anew, and all have the same covariance
        signal = innovations * np.sqrt(model.sensors.input_variance[:, None])
        yield from [signal] * setup.job.experiment.order
        return
    degrees = linked.sum(axis=1)[:, None]
    coupling = model.input_coupling * (degrees > 0)
    signal = innovations + coupling * (linked @ innovations) / np.sqrt(degrees.clip(1))
    signal *= np.sqrt(model.sensors.input_variance[:, None] / (1 + coupling**2))
    shift = shift_matrix(setup.graph, setup.settings.graph.shift)
    for _ in range(setup.job.experiment.order):
        yield signal
        signal = shift @ signal
