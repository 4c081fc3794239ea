"""A results folder appears whole or not at all, and never takes the place of anything."""

import errno
import fcntl
import os
import re
import shutil
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Self

from graphlms.network.errors import InputError, RunError
from graphlms.network.runtime.disk import sync

PARTIAL_RESULTS = "partial-results"
"""Inside a workspace: the results folder of a run that was interrupted."""
_MARK = "fingerprint"
_MEASURED = "measured"
_INSIDE = "run.partial"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Workspace:
    """`DIR.partial`, which holds a run's checkpoints and then its files until they become `DIR`.

    It outlives a failure only if it holds something to resume from, or files that are `kept`. With
    no `out`, the folder is the first free one of results/NAME, results/NAME-2, ... If `DIR` is
    there already, it may be a volume of its own, so the work is done in `DIR/run.partial`.
    """

    def __init__(self, out: Path | None, name: str, fingerprint: str, resume: bool = False) -> None:
        self._fingerprint, self._resume = fingerprint, resume
        self.published: Path | None = None
        """Where the results are, once they are complete."""
        self.kept: list[str] = []
        """The names of files that stay even with nothing to resume, until the next run."""
        stem = re.sub(r"[^\w.-]+", "_", name).strip(".") or "scenario"
        try:
            if out is not None:
                self._claim(out.expanduser())
            else:
                self._claim_default(Path("results") / stem)
        except OSError as error:
            raise InputError(f"{out or 'results'}: cannot write there: {error.strerror}") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if self.path.exists() and not self.can_resume:
            self._clear()
        os.close(self._lock)
        # A failed write names no file, and all that a run writes goes here.
        if isinstance(error, OSError) and error.errno in _NO_ROOM and not error.filename:
            raise RunError(f"{self.out}: cannot write there: {os.strerror(error.errno)}") from error

    def _clear(self) -> None:
        if not self.kept:
            return shutil.rmtree(self.path)
        for entry in self.path.iterdir():
            if entry.is_dir():
                shutil.rmtree(entry)
            elif entry.name not in (_MARK, *self.kept):
                entry.unlink()
        return None

    @property
    def can_resume(self) -> bool:
        return not self.published and _has_progress(self.path)

    @property
    def draft_path(self) -> Path:
        return self.path / "draft"

    @property
    def is_measured(self) -> bool:
        """Whether the draft lacks only its report."""
        return (self.path / _MEASURED).exists() and (self.draft_path / "summary.json").exists()

    def draft(self) -> Path:
        """An empty folder for the files to publish."""
        (self.path / _MEASURED).unlink(missing_ok=True)
        shutil.rmtree(self.draft_path, ignore_errors=True)
        self.draft_path.mkdir()
        return self.draft_path

    def mark_measured(self) -> None:
        sync(*self.draft_path.iterdir(), self.draft_path)
        (self.path / _MEASURED).touch()

    def publish(self) -> Path:
        """The checkpoints go only when the results are on the disk."""
        draft = self.draft_path
        sync(*draft.rglob("*"), draft)
        # Something may have taken the name in the meantime.
        target = next(path for path in _numbered(self.out) if _is_free(path))
        if target.exists():  # it may be someone's current folder, so it stays the same folder
            for entry in sorted(draft.iterdir(), key=lambda entry: entry.name == "summary.json"):
                shutil.move(entry, target)
        else:
            shutil.move(draft, target)
        sync(target, target.parent)
        self.published = target
        return target

    def _claim_default(self, first: Path) -> None:
        if self._resume:
            pattern = re.escape(first.name) + r"(-\d+)?"
            names = {path.name.removesuffix(".partial") for path in first.parent.glob("*")}
            outs = [first.parent / name for name in names if re.fullmatch(pattern, name)]
            if left := [out for out in outs if _partial(out).exists()]:
                return self._claim(max(left, key=self._likelihood))
        for out in _numbered(first):
            partial = _partial(out)
            is_spent = partial.is_dir() and _mark(partial) and not _has_progress(partial)
            if _is_free(out) and (is_spent or not partial.exists()):
                try:
                    return self._claim(out)
                except _BusyError:
                    continue
        return None

    def _likelihood(self, out: Path) -> tuple[bool, bool, float]:
        """A rank for the run to resume: the same scenario first, and then the latest."""
        partial = _partial(out)
        return _mark(partial) == self._fingerprint, _has_progress(partial), partial.stat().st_mtime

    def _claim(self, out: Path) -> None:
        if not _is_free(out):
            raise InputError(f"{out}: is there already and is not empty; choose another --out")
        self.out, self.path = out, _partial(out)
        self.path.mkdir(parents=True, exist_ok=True)
        self._lock = os.open(self.path, os.O_RDONLY)
        try:
            self._check_leftovers()
        except InputError:
            os.close(self._lock)
            raise
        if not self.can_resume:
            (self.path / _MARK).write_text(self._fingerprint)
            sync(self.path / _MARK, self.path.parent)

    def _check_leftovers(self) -> None:
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise _BusyError(f"{self.out}: another run is writing there") from None
        if _mark(self.path) is None and any(self.path.iterdir()):
            raise InputError(f"{self.path}: is in the way; move it or choose another --out")
        if not self.can_resume:
            return
        if not self._resume:
            raise InputError(
                f"{self.path}: holds an unfinished run; go on with --resume, delete it, "
                "or choose another --out"
            )
        if _mark(self.path) != self._fingerprint:
            raise InputError(
                f"{self.path}: cannot resume: the scenario, one of its files or graphlms itself "
                "has changed since that run began"
            )


def results_in(folder: Path) -> Path:
    """The folder itself, unless it names an unfinished run or its workspace."""
    if (folder / "summary.json").exists():
        return folder
    for partial in (folder, _partial(folder)):
        if (partial / PARTIAL_RESULTS).is_dir():
            return partial / PARTIAL_RESULTS
        if partial.is_dir() and _mark(partial):
            raise InputError(
                f"{folder}: the run is still going, or it ended with no chance to store its "
                "results so far, as Ctrl-C does; "
                + ("go on with --resume" if _has_progress(partial) else "it has no checkpoint")
            )
    return folder


class _BusyError(InputError):
    pass


def _partial(out: Path) -> Path:
    whole = out.resolve() if out.name in ("", "..") else out
    beside = whole.parent / f"{whole.name}.partial"
    return out / _INSIDE if out.is_dir() and not beside.exists() else beside


def _has_progress(partial: Path) -> bool:
    return any(any(partial.glob(pattern)) for pattern in ("*.npz", "*.json", _MEASURED))


def _mark(partial: Path) -> str | None:
    return (partial / _MARK).read_text("latin-1") if (partial / _MARK).exists() else None


def _is_free(path: Path) -> bool:
    """Whether the path is absent, or is empty as a new volume is."""
    if not path.is_dir():
        return not os.path.lexists(path)
    return all(entry.name in (_INSIDE, "lost+found") for entry in path.iterdir())


def _numbered(first: Path) -> Iterator[Path]:
    yield first
    for number in count(2):
        yield first.parent / f"{first.name}-{number}"
