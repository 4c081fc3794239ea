"""Samples from a file or from Python: which reader takes them, and how they are stored."""

from collections.abc import Mapping
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from graphlms.network.errors import InputError
from graphlms.readers.labels import listed
from graphlms.readers.libsvm import is_libsvm, read_libsvm, widened
from graphlms.readers.questions import asking, with_tried_answers
from graphlms.readers.sample_arrays import are_images, from_images
from graphlms.readers.sample_settings import SampleFile, SampleSettings
from graphlms.readers.sample_tables import from_table
from graphlms.readers.settings import FileSettings
from graphlms.readers.tables import arrays
from graphlms.readers.tables.files import check_idle, from_frame, read_table, tidied
from graphlms.readers.tables.headers import find_header
from graphlms.readers.text import check_cells, reading

_BESIDE = ("target", "node")


def read_samples(settings: SampleSettings, objects: Mapping[str, Any]) -> SampleFile:
    """`objects` holds those of `samples`, `target` and `node` that were given from Python."""
    with asking("data", settings):
        file = with_tried_answers(lambda keys: _read(keys, objects), settings, lambda f: f.size)
    features = file.features if settings.splits_rows else file.as_float64()
    return replace(file, features=features, notes=(f"{file.name}: {file.size}", *file.notes))


def read_held_out(
    first: SampleFile, settings: SampleSettings, samples: Path, target: Path | None = None
) -> SampleFile:
    """Further samples like the `first`, read with its keys. `target` is their file of labels."""
    if target is None and isinstance(settings.target, Path):
        raise InputError(f"{samples}: it needs a file of labels of its own, as {first.name} has")
    named = settings.target if target is None else target
    file = read_samples(replace(settings, samples=samples, target=named, node=None), {})
    file = widened(file, first.names) if sparse.issparse(file.features) else file
    if (file.shape, list(file.names)) != (first.shape, list(first.names)):
        raise InputError(f"{file.name} has {file.size}, unlike {first.name}, with {first.size}")
    return file


def stored_samples(settings: SampleSettings, objects: Mapping[str, Any]) -> tuple[str, bytes]:
    """The name and the content of a file that reads as the samples from Python did."""
    samples, beside = objects["samples"], _beside(settings, objects)
    if are_images(samples, beside, settings):
        plain = {key: of.astype(str) if of.dtype == object else of for key, of in beside.items()}
        np.savez(file := BytesIO(), allow_pickle=False, samples=samples, **plain)
        return "samples.npz", file.getvalue()
    return "samples.parquet", _frame("data.samples", samples, beside).to_parquet(index=False)


def _read(settings: SampleSettings, objects: Mapping[str, Any]) -> SampleFile:
    path = settings.samples
    assert isinstance(path, Path)
    if "samples" in objects:
        return _from_array("data.samples", objects["samples"], _beside(settings, objects), settings)
    if arrays.is_array_file(path):
        found, names = arrays.read_arrays(path), {key: getattr(settings, key) for key in _BESIDE}
        named = {key: name for key, name in names.items() if isinstance(name, str)}
        if absent := [key for key, name in named.items() if name not in found]:
            raise InputError(
                f"{path}: {absent[0]} = {named[absent[0]]!r} is not among {listed(found)}"
            )
        beside = _beside(settings, {key: found[name] for key, name in named.items()})
        found = {name: array for name, array in found.items() if name not in named.values()}
        key = arrays.choose(found, settings.key, lambda shape: len(shape) > 1, str(path))
        return _from_array(str(path), found[key], beside, settings)
    if is_libsvm(path):
        return read_libsvm(path, settings)
    table = read_table(path, settings)
    headed = table.header_with([settings.target, settings.node]) or table
    return from_table(find_header(headed, settings), settings)


def _beside(settings: SampleSettings, given: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """The targets and the nodes that come as arrays or files of their own."""
    beside = {key: np.asarray(given[key]) for key in _BESIDE if key in given}
    if isinstance(path := settings.target, Path) and arrays.is_array_file(path):
        found = arrays.read_arrays(path)
        beside["target"] = found[arrays.choose(found, None, lambda n: len(n) == 1, str(path))]
    elif isinstance(path, Path):
        table = read_table(path, FileSettings(), spaces=False)
        labels = np.column_stack([table.labels(column) for column in range(table.filled_width)])
        is_headed = labels[0, 0].isidentifier() and labels[0, 0] not in labels[1:]
        beside["target"] = labels[int(is_headed) :]
    for key, array in beside.items():
        if sum(length > 1 for length in array.shape) > 1:
            raise InputError(f"data.{key}: the shape is {array.shape}; give one entry a sample")
    return {key: array.ravel() for key, array in beside.items()}


def _from_array(
    name: str, samples: Any, beside: dict[str, np.ndarray], settings: SampleSettings
) -> SampleFile:
    rows = (*np.shape(samples), 1)[0]
    for key, column in beside.items():
        if len(column) != rows:
            raise InputError(f"data.{key}: has {len(column):,} entries, and {name} has {rows:,}")
    if are_images(samples, beside, settings):
        return from_images(name, samples, beside, settings)
    check_idle(name, settings, "sheet", "separator")
    table = tidied(from_frame(_frame(name, samples, beside), name, FileSettings()), settings)
    columns: dict[str, Any] = {key: key for key in beside}
    return from_table(table, replace(settings, **columns))


def _frame(name: str, samples: Any, beside: Mapping[str, np.ndarray]) -> pd.DataFrame:
    with reading(name, "a table"):
        check_cells(name, *(*np.shape(samples), 1)[:2])
        frame = pd.DataFrame(samples.toarray() if sparse.issparse(samples) else samples)
        if not isinstance(samples, pd.DataFrame) and frame.columns.dtype.kind == "i":
            frame.columns += 1
        # A labelled index may hold the nodes. Any other is left from shuffling or filtering.
        frame = frame.reset_index(drop=not any(frame.index.names)).rename(columns=str)
    if twice := [key for key in beside if key in frame]:
        raise InputError(
            f"data.{twice[0]}: is an array, and the samples have a column of that name"
        )
    return frame.assign(**beside)
