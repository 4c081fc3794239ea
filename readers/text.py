"""Opening users' files, and turning their bytes into text."""

import bz2
import gzip
import lzma
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from graphlms.network.errors import InputError

MAX_BYTES = 2**30
MAX_CELLS = 250_000_000
OPENING_BYTES = 2**16
_PIECE = 2**24
PACKED: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


@contextmanager
def reading(name: object, what: str) -> Iterator[None]:
    """Report whatever a library raises on a damaged file as bad input."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = str(error).strip() or type(error).__name__
        raise InputError(f"{name}: cannot be read as {what}: {cause[:300]}") from error


def check_bytes(name: object, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name}: its data is over the limit of {MAX_BYTES / 2**30:g} GiB")


def check_cells(name: object, rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        size = f"{rows:,} rows by {columns:,} columns"
        raise InputError(f"{name}: {size} are over the limit of {MAX_CELLS:,} cells")


def check_file(path: Path) -> None:
    with reading(path, f"a {path.suffix or 'plain'} file"):
        if not path.is_file():
            raise InputError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
        if not path.stat().st_size:
            raise InputError(f"{path}: the file is empty")
        check_bytes(path, path.stat().st_size)
        if path.suffix.lower() in (".npz", ".xlsx", ".xlsm"):
            with zipfile.ZipFile(path) as archive:
                check_bytes(path, sum(member.file_size for member in archive.infolist()))


def is_stored(source: object) -> bool:
    """Whether a run wrote this file beside its results, from an input as it was understood."""
    if not isinstance(source, Path) or not re.fullmatch(
        r"graph(-\d+)?\.csv|(in|out)put\.parquet", source.name
    ):
        return False
    return source.with_name("summary.json").exists()


def read_text(path: Path) -> str:
    """The text of a file, with no byte-order mark and with "\\n" ending each line."""
    if path.is_file() and not path.stat().st_size:
        return ""
    return decoded(read_bytes(path), path)


def read_bytes(path: Path, count: int | None = None) -> bytes:
    """All the bytes of a file, or the first `count`, unpacked if its suffix says so."""
    check_file(path)
    unpack = PACKED.get(path.suffix.lower())
    with reading(path, f"a {path.suffix or 'plain'} file"), (unpack or open)(path, "rb") as file:
        # One call for all that is allowed would reserve a gigabyte, however small the file.
        pieces = islice(iter(partial(file.read, _PIECE), b""), MAX_BYTES // _PIECE + 1)
        data = b"".join(pieces) if unpack and not count else file.read(count or -1)
    check_bytes(path, len(data))
    return data


def opening(path: Path) -> str:
    """The first lines of a text file, by which its format is known."""
    data = read_bytes(path, OPENING_BYTES)
    # The cut may fall inside a character, and what tells a format is ASCII.
    return re.sub(
        rb"\r\n?", b"\n", re.sub(rb"\A(\xef\xbb\xbf|\xff\xfe|\xfe\xff)|\0", b"", data)
    ).decode(errors="replace")


def decoded(data: bytes, path: Path) -> str:
    from ftfy import guess_bytes

    # It goes by rule: UTF-16 if so marked, else UTF-8, else Windows-1252. Detectors such as
    # charset-normalizer go by likelihood, and misread short files. ASCII is spared its slow pass.
    with reading(path, "text"):
        text = data.decode() if data.isascii() else guess_bytes(data)[0].removeprefix("\ufeff")
    if "\0" in text:
        raise InputError(f"{path}: not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
