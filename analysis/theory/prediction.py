"""The MSD that theory predicts, where its assumptions hold."""

import numpy as np

from graphlms.agents.algorithm import Algorithm, Encoding
from graphlms.agents.memory import Array
from graphlms.agents.mixing.combine import metropolis_weight
from graphlms.agents.programs import diffusion as programs
from graphlms.analysis.theory.moments import Diffusion, learning_curve
from graphlms.analysis.theory.regressors import responses
from graphlms.analysis.theory.stability import gains, gaussian_load
from graphlms.scenarios.setup import Setup

MAX_WORK = 3 * 300**3
"""The largest order × nodes³ for which the theory is worked out."""
LEAST_TAILS = 3
MAX_STRAIN = 0.55
"""The step as a share of the largest stable one. Successive regressors are not independent, as
the theory has it, and this sets how much that shows."""
MAX_STRAINED_FALL_DB = 6.0
"""Strain × the fall of the MSD: a slightly wrong rate adds up over a long fall."""
MAX_FALL_DB = 100.0


def predict(setup: Setup, algorithm: Algorithm) -> tuple[Array | None, str | None]:
    """The MSD after each iteration, or None and the reason why there is no prediction."""
    if reason := _objection_to_world(setup, algorithm) or _objection_to_algorithm(setup, algorithm):
        return None, reason
    assert algorithm.step
    experiment, model = setup.job.experiment, _diffusion(setup, algorithm)
    strain = gaussian_load((model.gain * model.input_power).T) / 2
    if strain > MAX_STRAIN:
        most = algorithm.step * MAX_STRAIN / strain
        return None, f"the step is too large: the theory holds up to about {most:.2g}"

    updates = (np.arange(experiment.iterations) + 1 - setup.data.hops).clip(0)
    ends_adapted = algorithm.sequence == "combine-then-adapt" and not algorithm.is_centralized
    deepest = min(MAX_FALL_DB, MAX_STRAINED_FALL_DB / strain)
    known = {0: (model.truth**2).sum(axis=0).mean()}
    for point in learning_curve(model):
        at, msd = (point.updates + 1, point.adapted) if ends_adapted else point[:2]
        if msd < known[0] * 10 ** (-deepest / 10):
            return None, f"at this step, the theory cannot follow a fall of over {deepest:.0f} dB"
        known[at] = msd
        if at >= updates[-1]:
            break
    with np.errstate(divide="ignore"):  # a filter of zeros starts without error
        logs = np.log(list(known.values()))
    return np.exp(np.interp(updates, list(known), logs)), None


def _objection_to_world(setup: Setup, algorithm: Algorithm) -> str | None:
    model, order = setup.data.model, setup.job.experiment.order
    if not model:
        return "the theory covers only drawn streams of Gaussian samples, and no recording or table"
    if not all(fault.is_inert for fault in setup.settings.fault):
        return "the theory does not model faults"
    if setup.job.topology.timetable:
        return "the theory does not model links that come and go, or lose messages"
    if (timing := setup.timing(algorithm)) and timing.may_be_late:
        return "the theory does not model free clocks or time-outs"
    if setup.graph.is_directed:
        return "the theory covers only undirected graphs"
    if model.input_memory:
        return "the theory needs input that is uncorrelated in time"
    if model.noise_tails and model.noise_tails < LEAST_TAILS:
        return f"with noise_tails below {LEAST_TAILS}, rare samples set the mean error"
    if setup.graph.nodes > (most := round((MAX_WORK / order) ** (1 / 3))):
        return f"the graph is too large: at order {order}, the theory takes up to {most} nodes"
    return None


def _objection_to_algorithm(setup: Setup, algorithm: Algorithm) -> str | None:
    if setup.program(algorithm) is not programs.Diffusion:  # a subclass may do anything
        return "the theory covers only diffusion"
    if algorithm.schedule != "constant":
        return "the theory needs a constant step"
    if algorithm.momentum or algorithm.peers:
        return "the theory does not model momentum, or talking to one neighbour at a time"
    if algorithm.adapt not in ("plms", "lms"):
        return "the theory covers only plms and lms adaptation"
    if not algorithm.is_centralized:
        if algorithm.trust not in ("oracle", "everyone", "nobody"):
            return "the theory needs fixed weights, and this trust rule depends on the data"
        if algorithm.combine not in ("uniform", "metropolis"):
            return "the theory needs fixed weights, and this combination rule depends on the data"
        if algorithm.screening:
            return "the theory does not model messages that the screen rejects"
        if not algorithm.signals == algorithm.estimates == Encoding():
            return "the theory does not model compressed or skipped messages"
    if algorithm.signal_buffer or algorithm.signal_copies > 1:
        return "the theory does not model samples that wait for their signals"
    return None


def _diffusion(setup: Setup, algorithm: Algorithm) -> Diffusion:
    model = setup.data.model
    assert model
    assert algorithm.step
    truth = model.filters[model.sensors.cluster]
    linked = setup.graph.weights.toarray() != 0
    factors = responses(setup, np.eye(len(truth)))
    return Diffusion(
        affinity=_affinity(algorithm, linked, (truth[:, None] == truth).all(axis=2)),
        gain=algorithm.step * gains(setup, algorithm).T,
        input_covariance=np.array([factor @ factor.T for factor in factors]),
        noise_variance=model.sensors.noise_variance,
        truth=truth.T,
    )


def _affinity(algorithm: Algorithm, linked: Array, same_filter: Array) -> Array:
    if algorithm.is_centralized:
        return same_filter * 1.0
    used = linked & (same_filter if algorithm.trust == "oracle" else algorithm.trust == "everyone")
    if algorithm.combine == "uniform":
        return used + np.eye(len(used))
    degrees = linked.sum(axis=1)
    weights = used * metropolis_weight(degrees[:, None], degrees)
    return weights + np.diag(1 - weights.sum(axis=1))
