"""The errors, which say whose mistake it was."""

from typing import Any


class InputError(ValueError):
    """A scenario or a file cannot be used. The message names the file, the place and the cause."""


class RunError(RuntimeError):
    """The input was accepted, but the run could not finish."""


class DivergenceError(RunError):
    """Every algorithm of a run has diverged. `marks` says of each, by name, where and when."""

    def __init__(self, marks: dict[str, Any]) -> None:
        super().__init__(marks)
        self.marks = marks

    def __str__(self) -> str:
        return "\n".join(mark["problem"] for mark in self.marks.values())


class PeerError(Exception):
    """A neighbouring host is `gone`, `silent` past the deadline, or `unreachable`."""

    def __init__(self, peer: int, state: str, details: str = "") -> None:
        super().__init__(peer, state, details)
        self.peer, self.state, self.details = peer, state, details
