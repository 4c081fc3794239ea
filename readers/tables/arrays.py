"""The named arrays of .npy, .npz, .mat and idx files."""

from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy
from scipy import sparse

from graphlms.network.errors import InputError
from graphlms.readers.labels import as_label, keyword, listed
from graphlms.readers.questions import Question
from graphlms.readers.settings import Column, FileSettings
from graphlms.readers.tables.table import Table
from graphlms.readers.text import check_file, read_bytes, reading

ARRAY_FILES = (".npy", ".npz", ".mat")
LABELS = ("labels", "names", "nodenames", "nodelabels", "columns", "nodes", "stations", "ids")

_IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}

Arrays = dict[str, Any]


def is_array_file(path: Path) -> bool:
    """An idx file is known by its first bytes, for it goes by many names."""
    if path.suffix.lower() in ARRAY_FILES:
        return True
    start = read_bytes(path, 4)
    return len(start) == 4 and start[:2] == b"\0\0" and start[2] in _IDX_TYPES and start[3] > 0


def read_arrays(path: Path) -> Arrays:
    """Each array by its name; the fields of a MATLAB struct as "G.W". Nothing is unpickled."""
    check_file(path)
    if path.suffix.lower() == ".mat":
        with reading(path, "a MATLAB file"):
            if scipy.io.matlab.matfile_version(path)[0] == 2:
                raise InputError(f"{path}: MATLAB's v7.3 format is not read; save it with -v7")
            return dict(_flattened(scipy.io.loadmat(path, simplify_cells=True)))
    if path.suffix.lower() not in ARRAY_FILES:
        return {"array": _idx(path)}
    with reading(path, "a NumPy file"), path.open("rb") as file:
        if not file.read(6).startswith((b"\x93NUMPY", b"PK")):
            raise ValueError("it does not begin as one")
        file.seek(0)
        content = np.load(file, allow_pickle=False)
        if isinstance(content, np.ndarray):
            return {"array": content}
        if {"format", "shape", "data"} <= set(content):
            return {"matrix": sparse.load_npz(path)}
        return dict(content)


def _idx(path: Path) -> np.ndarray:
    """MNIST's format: a type, the number of axes, their lengths, and big-endian values."""
    data = read_bytes(path)
    with reading(path, "an idx file"):
        shape, kind = np.frombuffer(data, ">u4", data[3], 4), np.dtype(_IDX_TYPES[data[2]])
        values = np.frombuffer(data, kind, offset=4 + shape.nbytes)
        if values.size != shape.prod(dtype=float):
            raise ValueError(f"it has {values.size:,} values, for the shape {shape.tolist()}")
        return values.reshape(shape).astype(kind.newbyteorder("="), copy=False)


def _flattened(variables: Arrays, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif sparse.issparse(value):
            yield prefix + name, value
        elif not name.startswith("__") and not isinstance(value, list):
            yield prefix + name, np.asarray(value)


def choose(
    arrays: Arrays, key: str | None, fits: Callable[[tuple[int, ...]], bool], name: str
) -> str:
    """The name of the one numeric array whose shape `fits`, unless `key` names it."""
    if key is not None:
        if key not in arrays:
            raise InputError(f"{name}: key = {key!r} is not in the file; it has {listed(arrays)}")
        return key
    numeric = [key for key, array in arrays.items() if array.dtype.kind in "biufc"]
    found = [key for key in numeric if fits(arrays[key].shape)]
    if len(found) > 1:
        answers = {f"it is {key!r}, of shape {arrays[key].shape}": {"key": key} for key in found}
        raise Question(f"{name}: several arrays could be meant", answers)
    if not found and len(arrays) != 1:
        shapes = listed(f"{key} {array.shape}" for key, array in arrays.items()) or "none"
        raise InputError(f"{name}: no array has a fitting shape; it has {shapes}")
    return (found or list(arrays))[0]


def beside(arrays: Arrays, key: str, names: Collection[str], length: int) -> np.ndarray | None:
    """An array in the same struct as `key` that has one of these names and this length."""
    struct = key.rpartition(".")[0]
    for other, array in arrays.items():
        within, _, own = other.rpartition(".")
        named = other != key and within == struct and {keyword(own), own, other} & set(names)
        if named and array.shape[:1] == (length,) and not sparse.issparse(array):
            return array
    return None


def labels_beside(
    arrays: Arrays, key: str, count: int, name: str, label: Column | bool | None
) -> list[str] | None:
    if isinstance(label, str) and label not in arrays:
        raise InputError(f"{name}: label = {label!r} is not in the file; it has {listed(arrays)}")
    found = beside(arrays, key, [label] if isinstance(label, str) else LABELS, count)
    if label is False or found is None or found.size != count:
        return None
    with reading(name, "labels"):
        cells = (x.decode() if isinstance(x, bytes) else x for x in found.ravel().tolist())
        return [as_label(cell) if np.size(cell) else "" for cell in cells]


def as_table(arrays: Arrays, name: str, settings: FileSettings) -> Table:
    """An array with a row for each edge or node, and no header."""
    key = choose(arrays, settings.key, lambda shape: len(shape) == 2 and shape[1] > 1, name)
    with reading(name, "a table"):
        cells = pd.DataFrame(arrays[key])
    cells.index += 1
    return Table(name, cells, settings=settings)


def as_floats(array: Any, name: str) -> np.ndarray:
    """Real numbers as float64, with NaN for what a masked array hides."""
    with reading(name, "an array of numbers"):
        if np.asarray(array).dtype.kind not in "biufO":
            raise InputError(f"{name}: holds {np.asarray(array).dtype.name}, not real numbers")
        return np.asarray(np.ma.filled(np.ma.asarray(array).astype(np.float64), np.nan))
