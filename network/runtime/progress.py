"""How a run tells its caller what it is doing."""

from typing import NamedTuple

from graphlms.agents.memory import Array


class Stretch(NamedTuple):
    """The errors of some consecutive iterations of one job. After a recovery, some come again."""

    algorithms: tuple[str, ...]
    start: int
    error: Array
    """Summed over the nodes and the runs: iterations × algorithms."""
    scored: Array
    """How many errors each sum holds."""
    is_earlier: bool
    """Whether it comes from a checkpoint, and so took no time now."""
    twin: str = ""
    """Tells the twins apart. It is empty in the run itself."""

    @property
    def stop(self) -> int:
        return self.start + len(self.error)


class Standing(NamedTuple):
    """One algorithm's current error and trend, as text."""

    algorithm: str
    error: str
    trend: str


class Outlook(NamedTuple):
    """The standings and the time left of a run or a sweep that is under way."""

    standings: list[Standing]
    time_left: str
    cell: str = ""
    """The cell of the sweep that the standings belong to."""
    subject: str = "Error"


class Progress:
    """Says nothing. The command line has one that does."""

    def update(self, task: str, done: int, total: int) -> None:
        pass

    def note(self, line: str) -> None:
        pass

    def measured(self, stretch: Stretch) -> None:
        pass

    def show(self, outlook: Outlook) -> None:
        pass

    def suggest_actors(self, reason: str, actors: int) -> None:
        self.note(f"{reason}: actors={actors}")


class TwinProgress(Progress):
    """A twin counts towards the time left, and shows nothing else."""

    def __init__(self, progress: Progress, twin: str) -> None:
        self._progress, self._twin = progress, twin

    def note(self, line: str) -> None:
        self._progress.note(line)

    def measured(self, stretch: Stretch) -> None:
        self._progress.measured(stretch._replace(twin=self._twin))
