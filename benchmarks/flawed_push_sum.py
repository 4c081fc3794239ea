"""A program plug-in for benchmarks/search.py: push-sum with a mistake for `break` to find."""

from contextlib import suppress

import numpy as np

from graphlms.agents.programs.push_sum import PushSum


class Flawed(PushSum):
    """It rightly takes no mass from a sum that was overtaken, but remembers that sum as the last.
    The next message then brings some mass for the second time."""

    def setup(self, reserve=0.1):
        super().setup(reserve)
        self.stamp = self.port(1, beside=self.sums, mixed=False)
        self.newest = self.state(self.node.degree)

    def iterate(self, now):
        self.stamp.send(np.full((1, self.node.lanes), now.iteration))
        steps = super().iterate(now)
        yield next(steps), self.stamp
        is_overtaken = (
            self.sums.heard & self.stamp.heard & (self.stamp.received[:, 0] < self.newest)
        )
        self.newest = np.maximum(self.newest, self.stamp.received[:, 0])
        with suppress(StopIteration):
            steps.send(self.sums)
        self.taken = np.where(is_overtaken[:, None], self.sums.received, self.taken)
