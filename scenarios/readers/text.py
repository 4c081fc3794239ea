"""Opening users' files, and turning their bytes into text."""

import codecs
import gzip
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from graphlms.network.errors import InputError

MAX_BYTES = 2**30
MAX_CELLS = 250_000_000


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


def read_text(path: Path) -> str:
    """The text of a file, with no byte-order mark and with "\\n" ending each line."""
    if path.is_file() and not path.stat().st_size:
        return ""
    return read_utf8(path).decode()


def read_utf8(path: Path) -> bytes:
    """`read_text` as UTF-8, which spares a large table two conversions."""
    check_file(path)
    with reading(path, "text"):
        if path.suffix.lower() == ".gz":
            with gzip.open(path) as packed:
                data = packed.read(MAX_BYTES + 1)
            check_bytes(path, len(data))
        else:
            data = path.read_bytes()
    return as_utf8(data, path)


def as_utf8(data: bytes, path: Path) -> bytes:
    if not data.isascii() or b"\0" in data:
        data = _decoded(data, path).encode().removeprefix(codecs.BOM_UTF8)
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _decoded(data: bytes, path: Path) -> str:
    """By rule, not by likelihood: on a short file a detector may prefer cp1252 to valid UTF-8."""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ["utf-16"] if wide else ["utf-8", "cp1252"]:
        with suppress(UnicodeError):
            if "\0" not in (text := data.decode(encoding)):
                return text
    raise InputError(f"{path}: not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
