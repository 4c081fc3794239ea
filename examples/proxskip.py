"""ProxSkip on a graph (Mishchenko, Malinovsky, Stich and Richtárik, 2022).

Nodes take local gradient steps, and communicate only when a coin that they share says so. A
control variate cancels each node's drift, so they reach the common optimum all the same.
"""

from graphlms.agents import KEPT_SUM, Measure, Program


class ProxSkip(Program):
    needs_symmetry = is_exact = True
    assumes = KEPT_SUM
    reports = (Measure("exchanges", "Rounds with messages"),)

    @classmethod
    def stable_load(cls, algorithm, context):
        return 2

    def setup(self, chance=0.2):
        self.chance = chance
        self.x = self.port(self.node.order)
        self.control = self.state(self.node.order)
        self.exchanges = self.state()

    def iterate(self, now):
        local = self.estimate - self.step * (now.gradient(self.estimate) - self.control)
        talks = self.node.shared_uniform("coin", now.iteration) < self.chance
        # Where nobody talks, nothing is heard, and mixing leaves the value as it is.
        self.estimate = (local + self.mix((yield self.x.send(local, when=talks)))) / 2
        self.control += self.chance / self.step * (self.estimate - local)
        self.exchanges += talks

    def measures(self):
        return {"exchanges": self.exchanges}
