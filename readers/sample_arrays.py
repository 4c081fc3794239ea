"""Samples that need no table: arrays of images, which keep their own type."""

import math
from typing import Any

import numpy as np
import pandas as pd

from graphlms.agents.memory import Array
from graphlms.network.errors import InputError
from graphlms.readers.labels import QUOTED_NUMBER, as_label
from graphlms.readers.sample_settings import LARGEST, SampleFile, SampleSettings
from graphlms.readers.tables.arrays import as_floats
from graphlms.readers.tables.files import check_idle

MOST_COLUMNS = 100
"""A matrix with more columns is taken for flattened images, and a narrower one for a table."""
COLUMN_KEYS = ("use", "ignore", "missing", "categories", "cell_units")


def are_images(samples: Any, beside: dict[str, Any], settings: SampleSettings) -> bool:
    """`beside` holds the arrays of the targets and the nodes, where those are no columns."""
    if np.ndim(samples) != 2:
        return np.ndim(samples) > 2
    keys = [key for key in (*COLUMN_KEYS, "target", "node") if key not in beside]
    return (
        isinstance(samples, np.ndarray)
        and samples.shape[1] > MOST_COLUMNS
        and all(getattr(settings, key) is None for key in keys)
        and _first_odd_row(samples) is None
        and not (np.diff(samples[:, [0, -1]].astype(float), axis=0) == 1).all(axis=0).any()
    )


def from_images(
    name: str, samples: Any, beside: dict[str, Any], settings: SampleSettings
) -> SampleFile:
    check_idle(name, settings, *COLUMN_KEYS, "header", "separator", "sheet", "skip")
    images = np.asarray(samples)
    for key in ("target", "node"):
        is_needed = getattr(settings, key) is not None or (
            key == "target" and settings.needs_target
        )
        if is_needed and key not in beside:
            cause = f"the shape is {images.shape}, so `{key}` should be a file or an array"
            raise InputError(f"{name}: {cause} with an entry for each sample")
    if images.dtype.kind not in "biuf" or not images.size:
        raise InputError(f"{name}: {images.dtype.name} of shape {images.shape} are no samples")
    rows = images.reshape(len(images), math.prod(images.shape[1:]))
    if (odd := _first_odd_row(rows)) is not None:
        raise InputError(f"{name}, sample {odd + 1:,}: a value is missing or too large to square")
    targets, nodes = beside.get("target"), beside.get("node")
    return SampleFile(
        name,
        rows,
        images.shape[1:],
        targets=None if targets is None else as_targets(targets, settings),
        nodes=None if nodes is None else _labels(nodes, "data.node"),
    )


def _first_odd_row(rows: Array) -> int | None:
    if rows.dtype.kind in "biu":
        return None
    if rows.dtype.kind != "f":
        return 0
    is_odd = ~(np.maximum(rows.max(axis=1), -rows.min(axis=1)).astype(float) <= LARGEST)
    return int(is_odd.argmax()) if is_odd.any() else None


def as_targets(values: Array, settings: SampleSettings) -> Array:
    if settings.has_classes:
        return _labels(values, "data.target")
    numbers = as_floats(values, "data.target")
    if (odd := _first_odd_row(numbers[:, None])) is not None:
        raise InputError(f"data.target: entry {odd + 1:,} is missing or too large to square")
    return numbers


def _labels(values: Array, name: str) -> Array:
    codes, distinct = pd.factorize(values.astype(str) if values.dtype.kind == "S" else values)
    if (codes < 0).any():
        raise InputError(f"{name}: entry {codes.argmin() + 1:,} is missing")
    labels = [as_label(value) for value in distinct.tolist()]
    if quoted := list(filter(QUOTED_NUMBER.fullmatch, labels)):
        raise InputError(f"{name}: {quoted[0]!r} is a number with a stray quote mark")
    return np.array(labels, object)[codes]
