"""Deadlines that do not run while this process is stopped, as it is by Ctrl-Z."""

import time

GLANCE = 0.25
"""Seconds that a waiting loop may block before it looks at its `Deadline` again."""


class Deadline:
    def __init__(self, seconds: float) -> None:
        self.left, self._looked = seconds, time.monotonic()

    def lasts(self) -> bool:
        before, self._looked = self._looked, time.monotonic()
        self.left -= min(self._looked - before, 2 * GLANCE)
        return self.left > 0
