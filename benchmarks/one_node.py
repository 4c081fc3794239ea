"""One node's step in hand-tuned NumPy, shared by all the peers. It imports nothing else."""

import numpy as np


class OneNode:
    def __init__(self, number, neighbors, weights, threshold, runs, **own):
        self.number, self.neighbors, self.weights = number, neighbors, weights
        self.gain, self.truth = own["gain"][:, None], own["truth"]
        self.dominant, self.threshold = own["dominant"], threshold
        self.scales = np.array([[own["input_scale"]], [own["noise_scale"]]])
        self.random = np.random.Generator(np.random.SFC64(number))
        self.order = len(self.truth)
        self.z, self.h = np.zeros((2, self.order, runs))
        self.trust, self.curve = np.zeros((len(neighbors), runs)), []

    def speak(self, iteration):
        """The message: shifted signals and the intermediate estimate, as one array."""
        if iteration % 32 == 0:
            self.block = self.random.standard_normal((32, 2, self.z.shape[1])) * self.scales
        self.z[0], noise = self.block[iteration % 32]
        error = self.truth @ self.z + noise - np.einsum("mr,mr->r", self.z, self.h)
        self.psi = self.h + self.gain * self.z * (error * (iteration >= self.order - 1))
        return np.concatenate([self.z[:-1], self.psi])

    def listen(self, messages):
        """`messages` stand in the order of `neighbors`."""
        inbox = np.array(messages)
        signals, theirs = inbox[:, : self.order - 1], inbox[:, self.order - 1 :]
        np.einsum("d,dmr->mr", self.weights, signals, out=self.z[1:])
        gap = theirs - self.h
        gap *= gap
        limit = self.threshold * (self.dominant @ (self.h * self.h))
        self.trust *= 0.98
        self.trust += 0.02 * (self.dominant @ gap <= limit)
        use = (self.trust > 0.5).astype(float)
        self.h = (np.einsum("dr,dmr->mr", use, theirs) + self.psi) / (use.sum(axis=0) + 1)
        deviation = self.h - self.truth[:, None]
        self.curve.append(np.vdot(deviation, deviation) / deviation.shape[1])
