"""Where checkpoints stay, by name. Each job, twin and cell has a part of the store to itself."""

from copy import copy
from pathlib import Path
from typing import Self

from graphlms.network.runtime.checkpoint import Checkpoint
from graphlms.network.runtime.job import Job, Outcome

LATEST = "checkpoint"
KEPT = "kept"
"""The checkpoint that stays with the results, for a longer run to go on from."""
START = "start"
"""A checkpoint that holds for any length of the run, to begin with in place of iteration 0."""


class Store:
    """A store of checkpoints. This base holds them in memory."""

    def __init__(self, *, lasts: bool = False, keep_bytes: float = 0) -> None:
        self.lasts = lasts
        """Whether anyone could go on from a checkpoint if this process ended."""
        self.keep_bytes = keep_bytes
        """The most that a `KEPT` checkpoint may take."""
        self._prefix = ""
        self._held: dict[str, Checkpoint] = {}

    def part(self, name: str) -> Self:
        part = copy(self)
        part._prefix += f"{name}."
        return part

    def of_job(self, number: int) -> Self:
        return self.part(f"job-{number}") if number else self

    def latest(self) -> Checkpoint:
        return self.load(LATEST) or self.load(KEPT) or self.load(START) or Checkpoint()

    def save_outcome(self, job: Job, outcome: Outcome) -> None:
        """Save a job's outcome, so that a later interruption does not repeat the job."""
        if not self.lasts:
            self.remove(LATEST)
        elif job.runtime.checkpoint_seconds:
            end = job.experiment.iterations
            self.save(
                LATEST, Checkpoint(end, [], [outcome.records], outcome.runtime, outcome.finals)
            )

    def contents(self) -> dict[str, Checkpoint]:
        """All checkpoints by name, including those in the store's parts."""
        return {name: saved for name in self.names() if (saved := self.load(name))}

    def clear(self) -> None:
        for name in self.names():
            self.remove(name)

    def names(self) -> list[str]:
        prefix = self._prefix
        return [name.removeprefix(prefix) for name in list(self._held) if name.startswith(prefix)]

    def load(self, name: str) -> Checkpoint | None:
        return self._held.get(self._prefix + name)

    def save(self, name: str, checkpoint: Checkpoint) -> None:
        self._held[self._prefix + name] = checkpoint

    def remove(self, name: str) -> None:
        self._held.pop(self._prefix + name, None)


class FolderStore(Store):
    """A store that keeps each checkpoint in a file."""

    def __init__(self, folder: Path, keep_bytes: float = 0) -> None:
        super().__init__(lasts=True, keep_bytes=keep_bytes)
        self.folder = folder

    def path(self, name: str) -> Path:
        return self.folder / f"{self._prefix}{name}.npz"

    def names(self) -> list[str]:
        files = self.folder.glob(f"{self._prefix}*.npz")
        return [file.stem.removeprefix(self._prefix) for file in files]

    def load(self, name: str) -> Checkpoint | None:
        return Checkpoint.read(self.path(name)) if self.path(name).exists() else None

    def save(self, name: str, checkpoint: Checkpoint) -> None:
        checkpoint.write(self.path(name), is_compact=is_kept(name))

    def remove(self, name: str) -> None:
        self.path(name).unlink(missing_ok=True)


def is_kept(name: str) -> bool:
    return name.rpartition(".")[2] == KEPT
