"""A program plug-in for benchmarks/search.py: push-sum with a mistake for `break` to find."""

import numpy as np

from graphlms.agents.programs.push_sum import PushSum


class Flawed(PushSum):
    """It rightly takes no mass from a sum that was overtaken, but remembers that sum as the last.
    The next message then brings some mass for the second time."""

    def iterate(self, now):
        yield from super().iterate(now)
        self.taken = np.where(self.sums.heard[:, None], self.sums.received, self.taken)
