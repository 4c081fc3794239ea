"""The largest step at which adaptation is sure to be stable."""

import numpy as np

from graphlms.agents.algorithm import Algorithm
from graphlms.network.shifts import shift_matrix
from graphlms.scenarios.setup import Setup


def stable_step(setup: Setup, algorithm: Algorithm) -> float | None:
    """Steps between 0 and this are stable at every node on its own. None for a user's rule."""
    if algorithm.adapt == "nlms":
        return 2.0
    if algorithm.adapt not in ("plms", "lms"):
        return None
    power = setup.job.territory.by_node["power"]
    total = algorithm.regularization + power
    gain = 1 / np.where(total > 0, total, np.inf) if algorithm.adapt == "plms" else 1.0
    if setup.data.task:
        # A step that never overshoots on any row of the recording.
        shift, signal = (
            shift_matrix(setup.graph, setup.settings.graph.shift),
            setup.data.task.input.T,
        )
        peaks = []
        for _ in range(power.shape[1]):
            peaks.append((signal**2).max(axis=1))
            signal = shift @ signal
        load = (gain * np.transpose(peaks)).sum(axis=1).max()
    else:
        # Gaussian regressors: μ < 2 / (tr DR + 2 λmax(DR)).
        eigenvalues = gain * power * setup.data.by_node["input variance"].max()
        load = (eigenvalues.sum(axis=1) + 2 * eigenvalues.max(axis=1)).max()
    return float(2 / load) if load else None
