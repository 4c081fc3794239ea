"""The paper's `proposed` algorithm in hand-tuned NumPy, as the yardsticks use it.

Runs are the last axis, buffers are reused, and random numbers are drawn in blocks from the same
generator as graphlms's. Nothing is measured but the MSD.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

import graphlms
from graphlms.agents.mixing.trust import dominant_entries
from graphlms.network.graphs.shifts import shift_matrix
from graphlms.scenarios.setup import prepare


def paper_with_one_algorithm(**tables):
    paper = graphlms.Scenario("paper")
    proposed = [table for table in paper.tables["algorithm"] if table["name"] == "proposed"]
    return graphlms.Scenario(paper, algorithm=proposed, report={"fault_impact": False}, **tables)


@dataclass
class Problem:
    shift: sparse.csr_array
    gain: np.ndarray
    dominant: np.ndarray
    truth: np.ndarray
    input_scale: np.ndarray
    noise_scale: np.ndarray
    threshold: float
    runs: int

    @staticmethod
    def of(scenario):
        setup = prepare(scenario)
        power, sensors = setup.job.topology.nodes.power, setup.job.problem.sensors
        algorithm = setup.settings.algorithm[0]
        return Problem(
            shift_matrix(setup.graph),
            algorithm.step / (algorithm.regularization + power),
            dominant_entries(power.T, algorithm.inertia).T * 1.0,
            setup.data.problem.filters[sensors.cluster],
            np.sqrt(sensors.input_variance),
            np.sqrt(sensors.noise_variance),
            algorithm.threshold,
            setup.settings.runs,
        )

    def node(self, k):
        """What one process is told, in plain values."""
        row = slice(*self.shift.indptr[k : k + 2])
        names = ("gain", "dominant", "truth", "input_scale", "noise_scale")
        return {name: getattr(self, name)[k] for name in names} | {
            "number": k,
            "neighbors": self.shift.indices[row].tolist(),
            "weights": self.shift.data[row],
            "threshold": self.threshold,
            "runs": self.runs,
        }


def whole_network(problem, iterations):
    """The MSD curve, with all nodes and links vectorised in one process."""
    shift, runs = problem.shift, problem.runs
    (nodes, order), links = problem.truth.shape, shift.nnz
    senders, receivers = shift.indices, np.repeat(np.arange(nodes), np.diff(shift.indptr))
    gather = sparse.csr_array((np.ones(links), np.arange(links), shift.indptr), (nodes, links))
    gain, truth = problem.gain.T[..., None], problem.truth.T[..., None]
    tested = np.flatnonzero(problem.dominant.any(axis=0))
    dominant = problem.dominant.T[..., None]
    scales = np.stack([problem.input_scale, problem.noise_scale])[..., None]

    random = np.random.Generator(np.random.SFC64(1))
    z, h, psi, gap = np.zeros((4, order, nodes, runs))
    theirs, (trust, distance, mine, use) = (
        np.zeros((order, links, runs)),
        np.zeros((4, links, runs)),
    )
    block, curve = np.empty((8, 2, nodes, runs)), np.empty(iterations)
    np.subtract(truth, h, out=gap)
    for i in range(iterations):
        if i % len(block) == 0:
            random.standard_normal(out=block)
            block *= scales
        for m in range(order - 1, 0, -1):
            z[m] = shift @ z[m - 1]
        z[0], noise = block[i % len(block)]
        if i >= order - 1:
            error = np.einsum("mnr,mnr->nr", z, gap)
            error += noise
            np.multiply(z, error, out=psi)
            psi *= gain
            psi += h
            psi.take(senders, axis=1, out=theirs, mode="clip")
            distance[:] = limit = 0
            for m in tested:
                h[m].take(receivers, axis=0, out=mine, mode="clip")
                mine -= theirs[m]
                mine *= mine
                if not dominant[m].all():
                    mine *= dominant[m, receivers]
                distance += mine
                limit = limit + h[m] * h[m] * (problem.threshold * dominant[m])
            limit.take(receivers, axis=0, out=mine, mode="clip")
            trust *= 0.98
            trust += np.multiply(distance <= mine, 0.02, out=use)
            np.greater(trust, 0.5, out=use)
            theirs *= use
            for m in range(order):
                np.add(gather @ theirs[m], psi[m], out=h[m])
            h /= gather @ use + 1
            np.subtract(truth, h, out=gap)
        curve[i] = np.einsum("mnr,mnr->", gap, gap) / (nodes * runs)
    return curve


def steady_db(curve):
    return 10 * np.log10(np.mean(curve[-max(1, len(curve) // 10) :]))
