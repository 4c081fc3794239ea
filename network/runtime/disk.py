"""Files that are whole after a power cut."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from graphlms.network.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """The old file stays until the new one is on the disk."""
    draft = path.with_suffix(".draft")
    with draft.open("wb") as file:
        yield file
    sync(draft)
    draft.replace(path)
    sync(path.parent)


def sync(*paths: Path) -> None:
    """Flush each file's content, or each folder's list of names, to the disk."""
    for path in paths:
        try:
            descriptor = os.open(path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.EACCES):  # some folders cannot be synced
                raise


@contextmanager
def reading_progress(path: Path) -> Iterator[None]:
    """Report a damaged file as an input error. Its readers raise errors of almost every kind."""
    try:
        yield
    except (MemoryError, PermissionError):
        raise
    except Exception as error:
        raise InputError(
            f"{path}: is damaged; delete it, and --resume does that part of the run again"
        ) from error
