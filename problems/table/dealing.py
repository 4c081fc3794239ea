"""Reading or drawing samples, and giving each node its rows."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from graphlms.agents.memory import Array
from graphlms.agents.settings import Label
from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import Graph, natural_order
from graphlms.network.lanes.draws import generator_for
from graphlms.problems.base import MAX_ORDER, Inputs
from graphlms.problems.table.keys import RowKeys
from graphlms.problems.table.rows import Rows
from graphlms.problems.table.splits import HELD_OUT, owners
from graphlms.readers.labels import as_label, counted, listed, plain_ids
from graphlms.readers.sample_settings import SampleFile
from graphlms.readers.samples import read_samples
from graphlms.readers.text import check_cells

DRAWN_FEATURES = 10


@dataclass(frozen=True)
class Dealt:
    rows: Rows
    held_features: Array
    held_targets: Array
    notes: tuple[str, ...]


def deal(
    data: RowKeys,
    inputs: Inputs,
    graph: Graph,
    held_out: float | None = None,
    positive: Label | None = None,
) -> Dealt:
    seed = inputs.seed
    is_drawn = isinstance(data.samples, int)
    file = _drawn(data, seed) if is_drawn else read_samples(data, inputs.objects)
    owner, notes = owners(file, graph, data, seed, held_out), list(file.notes)
    is_held = owner == HELD_OUT
    targets = np.zeros(len(owner)) if file.targets is None else file.targets
    if data.has_classes:
        positive = _positive_class(file, positive)
        targets = np.where(targets == positive, 1.0, -1.0)
        notes.append(f"the class {positive!r} counts as +1, in {(targets > 0).mean():.1%} of rows")
    if (order := file.features.shape[1] + bool(data.intercept)) > MAX_ORDER:
        raise InputError(f"{file.name}: {order:,} features are over the limit of {MAX_ORDER:,}")
    if data.order not in (None, order):
        raise InputError(f"data.order: is {data.order:,}, but the samples make {order:,} unknowns")

    kept = np.argsort(owner, kind="stable")[is_held.sum() :]
    counts = np.bincount(owner[kept], minlength=graph.nodes)
    sizes = " to ".join(dict.fromkeys([f"{counts.min():,}", f"{counts.max():,}"]))
    held = f", and {is_held.sum():,} are held out" if is_held.any() else ""
    notes.append(f"each node holds {sizes} of the rows{held}")
    parts = [file.as_float64(kept), file.as_float64(np.flatnonzero(is_held))]
    if data.standardize:
        known = parts[0][kept.argsort()]  # in the file's order, so that the split changes no bit
        varies = np.ptp(known, axis=0) > 0
        mean, scale = known.mean(axis=0) * varies, np.where(varies, known.std(axis=0), 1)
        parts = [(part - mean) / scale for part in parts]
    if data.intercept:
        parts = [np.column_stack([part, np.ones(len(part))]) for part in parts]
    rows = Rows(np.arange(graph.nodes), counts, parts[0], targets[kept])
    return Dealt(rows, parts[1], targets[is_held], tuple(notes))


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


def _positive_class(file: SampleFile, positive: Label | None) -> str:
    assert file.targets is not None
    classes = list(set(file.targets))
    classes = [classes[place] for place in natural_order(classes)]
    with suppress(ValueError):
        classes.sort(key=lambda label: float(label.replace(",", ".")))
    found = f"the target of {file.name} has {len(classes):,}: {listed(classes)}"
    if positive is None and len(classes) == 2:
        return classes[1]
    if positive is None or len(classes) < 2:
        hint = "; `positive` names one to tell from the rest" * (len(classes) > 2)
        raise InputError(f"data.loss: logistic needs two classes, and {found}{hint}")
    spellings = dict(zip([*plain_ids(classes), *classes], classes * 2, strict=True))
    if as_label(positive) not in spellings:
        raise InputError(f"data.positive: {positive!r} is no class; {found}")
    return spellings[as_label(positive)]
