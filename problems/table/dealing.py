"""Reading or drawing samples, and giving each node its rows."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from graphlms.agents.memory import Array
from graphlms.agents.settings import Label
from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import Graph, natural_order
from graphlms.network.lanes.draws import generator_for
from graphlms.problems.base import Inputs
from graphlms.problems.table.keys import HeldOutFiles, RowKeys
from graphlms.problems.table.rows import Rows
from graphlms.problems.table.splits import HELD_OUT, owners
from graphlms.readers.labels import as_label, counted, listed, plain_ids
from graphlms.readers.sample_settings import SampleFile
from graphlms.readers.samples import read_held_out, read_samples
from graphlms.readers.text import check_cells

DRAWN_FEATURES = 10
MAX_FEATURES = 100_000
_USUAL_SIZES = (0.05, 20)
_FEW_CLASSES = 20
"""A target with more values than this, and than half its rows, is no set of classes."""


@dataclass(frozen=True)
class Dealt:
    rows: Rows
    held_features: Array
    held_targets: Array
    shape: tuple[int, ...]
    """The shape of one sample."""
    classes: tuple[str, ...]
    """The labels that the targets stand for: their numbers, or with two, −1 and 1."""
    notes: tuple[str, ...]

    def class_counts(self) -> Array:
        """How many rows of each class each node holds: nodes × classes."""
        rows, counts = self.rows, np.zeros((len(self.rows.ids), len(self.classes)), int)
        np.add.at(counts, (np.repeat(rows.ids, rows.counts), rows.targets.clip(0).astype(int)), 1)
        return counts


def deal(
    data: RowKeys,
    inputs: Inputs,
    graph: Graph,
    *,
    positive: Label | None = None,
    is_numbered: bool = False,
    is_for_model: bool = False,
) -> Dealt:
    """Classes become their numbers if `is_numbered`, and else −1 and 1. A model gets float32, but
    bytes stay bytes until it uses them."""
    file = _samples(data, inputs)
    share = data.held_out if isinstance(data.held_out, float) else None
    owner, notes = owners(file, graph, data, inputs.seed, share), list(file.notes)
    if (width := file.features.shape[1] + bool(data.intercept)) > MAX_FEATURES:
        raise InputError(f"{file.name}: {width:,} features are over the limit of {MAX_FEATURES:,}")
    held = np.flatnonzero(owner == HELD_OUT)
    kept = np.argsort(owner, kind="stable")[len(held) :]
    sources = [(file, kept), (file, held)]
    if isinstance(data.held_out, Path | HeldOutFiles):
        given = data.held_out
        paths = (given, None) if isinstance(given, Path) else (given.samples, given.target)
        second = read_held_out(file, data, *paths)
        sources[1] = second, np.arange(second.features.shape[0])
        notes += second.notes

    targets = [np.zeros(len(at)) if of.targets is None else of.targets[at] for of, at in sources]
    classes: list[str] = []
    if data.has_classes and is_numbered:
        classes = _several_classes(file.name, np.concatenate(targets))
        targets = [pd.Index(classes).get_indexer(labels) for labels in targets]
        notes.append(f"there are {len(classes):,} classes: {listed(classes)}")
    elif data.has_classes:
        classes = _two_classes(file.name, np.concatenate(targets), positive)
        targets = [np.where(labels == classes[1], 1.0, -1.0) for labels in targets]
        of_rows = (np.concatenate(targets) > 0).mean()
        notes.append(f"the class {classes[1]!r} counts as +1, in {of_rows:.1%} of rows")

    counts = np.bincount(owner[kept], minlength=graph.nodes)
    sizes = " to ".join(dict.fromkeys([f"{counts.min():,}", f"{counts.max():,}"]))
    apart = f", and {len(targets[1]):,} are held out" if len(targets[1]) else ""
    notes.append(f"each node holds {sizes} of the rows{apart}")
    are_bytes = is_for_model and all(of.features.dtype == np.uint8 for of, _ in sources)
    if are_bytes:
        notes.append("the features are bytes, and count as 0 to 1")
    if are_bytes and not (data.standardize or data.intercept):
        parts = [of.features[at] for of, at in sources]
    else:
        parts = [of.as_float64(at) / (255 if are_bytes else 1) for of, at in sources]
        if is_for_model and data.standardize is None and _is_far_from_one(parts[0]):
            data = replace(data, standardize=True)
            notes.append("the features are far from the size of 1, and so were standardised")
        parts = _prepared(parts, data, kept)
        parts = [part.astype(np.float32) for part in parts] if is_for_model else parts
    rows = Rows(np.arange(graph.nodes), counts, parts[0], targets[0])
    shape = (width,) if data.intercept else file.shape
    return Dealt(rows, parts[1], targets[1], shape, tuple(classes), tuple(notes))


def _is_far_from_one(features: Array) -> bool:
    """A network that starts from the usual weights learns from such features at no step."""
    largest = np.sqrt(np.einsum("rf,rf->f", features, features).max() / len(features))
    return not _USUAL_SIZES[0] <= largest <= _USUAL_SIZES[1]


def _prepared(parts: list[Array], data: RowKeys, kept: Array) -> list[Array]:
    if data.standardize:
        known = parts[0][kept.argsort()]  # in the file's order, so that the split changes no bit
        varies = np.ptp(known, axis=0) > 0
        mean, scale = known.mean(axis=0) * varies, np.where(varies, known.std(axis=0), 1)
        parts = [(part - mean) / scale for part in parts]
    if data.intercept:
        parts = [np.column_stack([part, np.ones(len(part))]) for part in parts]
    return parts


def _samples(data: RowKeys, inputs: Inputs) -> SampleFile:
    if isinstance(data.samples, int):
        return _drawn(data, inputs.seed)
    if not data.dataset:
        return read_samples(data, inputs.objects)
    from sklearn.datasets import load_digits

    pixels, digits = load_digits(return_X_y=True)
    targets = digits.astype(str).astype(object) if data.has_classes else digits * 1.0
    note = "the digits are scikit-learn's copy of those of Alpaydin and Kaynak (1998)"
    return SampleFile("data.dataset", pixels / 16, (8, 8), targets=targets, notes=(note,))


def _drawn(data: RowKeys, seed: int) -> SampleFile:
    """Gaussian features, and a linear model's output with noise, or the sign of that."""
    assert isinstance(data.samples, int)
    width = data.order - bool(data.intercept) if data.order else DRAWN_FEATURES
    check_cells("data.samples", data.samples, width)
    # Rounding hides the last bits, in which the tails of normal draws differ between machines.
    drawn = generator_for(seed, "samples").standard_normal((data.samples + 1, width + 1)).round(6)
    model, features, noise = drawn[0, 1:] / np.sqrt(width or 1), drawn[1:, 1:], drawn[1:, 0]
    targets = (features * model).sum(axis=1) + noise / 2
    if data.has_classes:
        targets = np.where(targets > 0, "1", "0").astype(object)
    note = f"drew {counted(data.samples, 'row')} of {counted(width, 'feature')}"
    return SampleFile("data.samples", features, (width,), targets=targets, notes=(note,))


def _classes(labels: Array) -> list[str]:
    classes = list(set(labels))
    classes = [classes[place] for place in natural_order(classes)]
    with suppress(ValueError):
        classes.sort(key=lambda label: float(label.replace(",", ".")))
    return classes


def _several_classes(name: str, labels: Array) -> list[str]:
    classes = _classes(labels)
    if not 1 < len(classes) <= max(_FEW_CLASSES, len(labels) / 2):
        hint = '; for a target that is a quantity, set loss = "squares"' * (len(classes) > 1)
        raise InputError(
            f"data.loss: softmax needs classes, and the target of {name} has "
            f"{counted(len(classes), 'value')} in {len(labels):,} rows: {listed(classes)}{hint}"
        )
    return classes


def _two_classes(name: str, labels: Array, positive: Label | None) -> list[str]:
    """What counts as −1, and the class that counts as 1."""
    classes = _classes(labels)
    found = f"the target of {name} has {len(classes):,}: {listed(classes)}"
    if positive is None and len(classes) == 2:
        return classes
    if positive is None or len(classes) < 2:
        hint = "; `positive` names one to tell from the rest, and softmax takes them all" * (
            len(classes) > 2
        )
        raise InputError(f"data.loss: logistic needs two classes, and {found}{hint}")
    spellings = dict(zip([*plain_ids(classes), *classes], classes * 2, strict=True))
    if as_label(positive) not in spellings:
        raise InputError(f"data.positive: {positive!r} is no class; {found}")
    others = [label for label in classes if label != spellings[as_label(positive)]]
    return [others[0] if len(others) == 1 else "others", spellings[as_label(positive)]]
