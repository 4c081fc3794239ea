"""Samples in LIBSVM's format: a target and then index:value for each feature that is not 0."""

import re
from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import numpy as np
from scipy import sparse

from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import numbered
from graphlms.readers.labels import listed
from graphlms.readers.sample_arrays import COLUMN_KEYS, as_targets
from graphlms.readers.sample_settings import LARGEST, SampleFile, SampleSettings
from graphlms.readers.tables.delimited import MAX_COLUMNS
from graphlms.readers.tables.files import check_idle, is_delimited
from graphlms.readers.text import OPENING_BYTES, check_cells, opening, read_text, reading

_VALUE = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_LINE = re.compile(rf"\s*(?:{_VALUE}(?:\s+qid:[0-9]+)?(?:\s+[0-9]+:{_VALUE})*+)?\s*(?:#.*)?")
_PAIRS = re.compile(rf"{_VALUE}(?:,{_VALUE})*(?:\s+(?:qid|[0-9]+):[^\s:;,]+)+")


def is_libsvm(path: Path) -> bool:
    """Whether most of its first lines of several words begin with a target and such pairs."""
    lines = opening(path).split("\n")[:50] if is_delimited(path) else []
    rows = [words[:4] for line in lines if len(words := line.split("#")[0].split()) > 1]
    return 2 * sum(bool(_PAIRS.fullmatch(" ".join(row))) for row in rows) > len(rows)


def read_libsvm(path: Path, settings: SampleSettings) -> SampleFile:
    check_idle(path, settings, *COLUMN_KEYS, "node", "header", "separator", "decimal", "skip")
    if settings.target not in (None, 1):
        raise InputError(f"{path}: in a LIBSVM file the target comes first, so leave out `target`")
    text = read_text(path)
    # The first lines give a lower bound of the size, so that a vast file is never parsed.
    indices = re.findall(r"[ \t]([0-9]{1,18}):", re.sub("#.*", "", text[: 4 * OPENING_BYTES]))
    rows = text.count("\n") - text.count("\n\n") - text.count("\n#")
    _check_size(path, rows, max(map(int, indices), default=0))

    from sklearn.datasets import load_svmlight_file

    with reading(path, "LIBSVM"):
        try:
            matrix, targets = load_svmlight_file(BytesIO(text.encode()), zero_based=True)
        except ValueError:
            _refuse_odd_line(path, text)
            raise
    first = int(matrix.indices.min(initial=1) > 0)  # the indices count from 0 or from 1
    _check_size(path, matrix.shape[0], width := matrix.shape[1] - first)
    if not (abs(matrix.data) <= LARGEST).all():
        _refuse_odd_line(path, text)
        raise InputError(f"{path}: a value is too large to square")
    parts = matrix.data, matrix.indices - first, matrix.indptr
    features = sparse.csr_array(parts, shape=(matrix.shape[0], width))
    names, targets = numbered(width, first), as_targets(targets, settings)
    return SampleFile(str(path), features, (width,), names, targets)


def widened(file: SampleFile, names: Sequence[str]) -> SampleFile:
    """The samples with all these features, since a file names only those that it uses."""
    if extra := sorted(set(file.names).difference(names), key=int):
        raise InputError(f"{file.name}: the other samples lack its features {listed(extra)}")
    own, shift = file.features, list(names).index(file.names[0])
    parts, shape = (own.data, own.indices + shift, own.indptr), (own.shape[0], len(names))
    return replace(file, features=sparse.csr_array(parts, shape), shape=shape[1:], names=names)


def _check_size(path: Path, rows: int, width: int) -> None:
    if width > MAX_COLUMNS:
        raise InputError(f"{path}: {width:,} features are over the limit of {MAX_COLUMNS:,}")
    check_cells(path, rows, width)


def _refuse_odd_line(path: Path, text: str) -> None:
    """scikit-learn does not say where it failed."""
    for number, line in enumerate(text.split("\n"), 1):
        indices = [int(index) for index in re.findall(r"\s([0-9]+):", line.split("#")[0])]
        if not _LINE.fullmatch(line) or (np.diff(indices) <= 0).any():
            cause = "is not one target and then index:value in rising order, as in LIBSVM"
            raise InputError(f"{path}, line {number}: {line[:60]!r} {cause}")
