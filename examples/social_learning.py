"""Social learning: the nodes find out which of a few hypotheses is true.

Each node's readings fit two hypotheses equally well, so none can decide alone. An estimate holds
the logarithm of the belief in each hypothesis, and a gradient is minus the log-likelihood.
"""

import numpy as np

from graphlms.agents import Measure, Program
from graphlms.network.problems import Cost


class Hypotheses(Cost):
    headline = Measure("right", "Nodes that decide rightly", "%", better="higher")

    def setup(self, noise=3.0):
        self.noise, means = noise, self.random.normal(self.order)
        confused = 1 + np.floor(self.random.uniform() * (self.order - 1))
        self.means = np.where(np.arange(self.order)[:, None] == confused, means[0], means)

    def sample(self, random):
        return self.means[0] + self.noise * random.normal()  # hypothesis 0 is true

    def gradient(self, at, sample):
        return (sample - self.means) ** 2 / (2 * self.noise**2)

    def measures(self, at):
        return {"right": at[0] > at[1:].max(axis=0)}


class SocialLearning(Program):
    def setup(self):
        self.belief = self.port(self.node.order)

    def iterate(self, now):
        pooled = self.mix((yield self.belief.send(self.estimate - now.gradient(self.estimate))))
        self.estimate = pooled - pooled.max(axis=0)
