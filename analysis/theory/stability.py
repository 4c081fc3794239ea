"""The largest step at which adaptation is sure to be stable."""

import inspect
from typing import Any

import numpy as np

from graphlms.agents.adaptation.lms import Newton
from graphlms.agents.algorithm import Algorithm
from graphlms.agents.memory import Array
from graphlms.analysis.theory.regressors import responses
from graphlms.network.graphs.shifts import shift_matrix
from graphlms.problems.filters import Synthetic
from graphlms.scenarios.setup import Setup

LONGEST_SPELL = 12.0
"""With this, even an input that stands still must be five deviations out to overshoot."""
EXACT_NODES = 1000
PROBES = 32


def stable_step(setup: Setup, algorithm: Algorithm) -> float | None:
    """Steps between 0 and this are stable on clean messages. None if that is not known."""
    if algorithm.momentum or algorithm.local_steps > 1 or not setup.data.traits.is_convex:
        return None
    load = setup.program(algorithm).stable_load(algorithm, setup.context)
    alone = _stable_alone(setup, algorithm)
    return None if load is None or alone is None else alone * load / 2


def _stable_alone(setup: Setup, algorithm: Algorithm) -> float | None:
    """The largest step that is stable at every node on its own."""
    model = setup.data.model
    memory = model.input_memory if model else 0
    match algorithm.adapt:
        case "nlms":
            return 2.0
        case "rls" | "ridge":
            return 1.0
        case "newton":
            # R holds the sample itself, so zᵀR⁻¹z never exceeds the window.
            default = inspect.signature(Newton.setup).parameters["window"].default
            load = algorithm.options.get("adapt", {}).get("window", default)
            if model:
                whitened = np.ones((1, setup.job.experiment.order))
                load = min(load, gaussian_load(whitened, memory))
        case "plms" | "lms" if setup.data.curvature is not None:
            load = gains(setup, algorithm).max() * setup.data.curvature
        case "plms" | "lms" if model:
            powers = gains(setup, algorithm) * _input_powers(setup, model)
            load = gaussian_load(powers, memory)
        case "plms" | "lms" if (peaks := setup.data.input_peaks(_shift(setup))) is not None:
            # A step that never overshoots on any row of the recording.
            load = (gains(setup, algorithm) * peaks).sum(axis=1).max()
        case _:
            return None
    return float(2 / load) if load else None


def gains(setup: Setup, algorithm: Algorithm) -> Array:
    """The diagonal of D_k in ψ = h + μ D_k z e, for `plms` and `lms`: nodes × order."""
    power = _power(setup)
    if algorithm.adapt == "lms":
        return np.ones_like(power)
    return 1 / algorithm.regularized(power)


def gaussian_load(powers: Array, memory: float = 0) -> float:
    """tr DR + 2 λmax(DR) at the worst node, from the diagonals of DR: nodes × order.

    That is the bound for independent regressors. An input with memory ρ correlates the entries,
    and stays large for a spell of iterations over which overshoots multiply.
    """
    trace, rho = powers.sum(axis=1), abs(memory)
    largest = np.minimum(trace, powers.max(axis=1) * (1 + rho) / (1 - rho))
    spell = min((1 + rho**2) / (1 - rho**2), LONGEST_SPELL)
    return float((trace + 2 * spell * largest).max())


def _input_powers(setup: Setup, model: Synthetic) -> Array:
    """The variance of each entry of z_k, erring on the high side: nodes × order."""
    if not model.input_coupling:
        return _power(setup) * model.sensors.input_variance.max()
    # Coupled inputs add up in step when they are shifted. On a large graph a sample of inputs
    # measures that, and taking the worst node turns its error into caution.
    nodes = setup.graph.nodes
    if nodes <= EXACT_NODES:
        innovations = np.eye(nodes)
    else:
        innovations = np.random.default_rng(0).choice([-1, 1], (nodes, PROBES)) / np.sqrt(PROBES)
    return np.transpose([(signal**2).sum(axis=1) for signal in responses(setup, innovations)])


def _power(setup: Setup) -> Array:
    return np.broadcast_to(setup.job.topology.nodes.power, (setup.graph.nodes, setup.data.order))


def _shift(setup: Setup) -> Any:
    return shift_matrix(setup.graph, setup.settings.graph.shift)
