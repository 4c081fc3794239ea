"""The problem of a table of samples, from its rows and the graph."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import Graph, natural_order
from graphlms.network.lanes.draws import generator_for
from graphlms.problems.base import Data, steady_part
from graphlms.problems.shared_optimum import marks
from graphlms.problems.table.objective import Objective, curvatures, losses
from graphlms.problems.table.rows import Rows
from graphlms.problems.table.splits import HELD_OUT, owners
from graphlms.problems.table.world import Samples
from graphlms.readers.graphs.sources import build_graph
from graphlms.readers.labels import as_label, counted, listed, plain_ids
from graphlms.readers.samples import SampleFile, read_samples
from graphlms.readers.text import check_cells
from graphlms.scenarios.schema.scenario import Scenario
from graphlms.scenarios.schema.tables import MAX_ORDER, DataSettings

DRAWN_FEATURES = 10
MOST_TALL_ORDER = 128
SLOW_CONDITION = 1e4


@dataclass(frozen=True)
class Dealt:
    rows: Rows
    held_features: Array
    held_targets: Array
    notes: tuple[str, ...]


def table_data(scenario: Scenario) -> Data:
    settings, data = scenario.settings, scenario.settings.data
    graph = build_graph(settings.graph, settings.seed, scenario.objects.get("graph"))
    dealt, loss, ridge = deal(scenario, graph), data.loss or "squares", data.ridge or 0.0
    rows, order = dealt.rows, dealt.rows.features.shape[1]
    if not rows.features.any():
        raise InputError("data.samples: every feature is zero")
    objective = Objective(rows, loss, ridge)
    whole, steepest = curvatures(rows, loss, ridge)
    iterations, score_from = steady_part(settings.iterations)
    is_tall = len(rows.features) > order * graph.nodes and order <= MOST_TALL_ORDER
    problem = Samples(
        optimum=objective.optimum,
        marks=marks(iterations),
        rows=rows,
        loss=loss,
        ridge=ridge,
        batch=data.batch,
        curvatures=_rounded_up(steepest if data.batch else whole),
        is_tall=is_tall and loss == "squares",
    )
    # The nodes' own optima may lie far apart even where the common one is zero.
    spread = np.square(rows.targets).mean() / np.square(rows.features).sum(axis=1).mean()
    return Data(
        graph,
        replace(data, order=order, loss=data.loss or "squares"),
        problem,
        iterations,
        score_from,
        usual_error=float(max(objective.optimum @ objective.optimum, spread)) or 1.0,
        input_scale=1.0,
        curvature=float((whole + (steepest - whole) / (data.batch or np.inf)).max()),
        is_sampled=data.batch is not None,
        measure=partial(_measures, objective, dealt, loss),
        notes=(*dealt.notes, *_remarks(objective, data, order)),
    )


def deal(scenario: Scenario, graph: Graph) -> Dealt:
    """Read or draw the samples, and give each node its rows."""
    data, seed = scenario.settings.data, scenario.settings.seed
    is_drawn = isinstance(data.samples, int)
    file = _drawn(data, seed) if is_drawn else read_samples(data, scenario.objects)
    owner, notes = owners(file, graph, data, seed), list(file.notes)
    is_held, features = owner == HELD_OUT, file.features
    targets = np.zeros(len(owner)) if file.targets is None else file.targets
    if data.loss == "logistic":
        positive = _positive_class(file, data)
        targets = np.where(targets == positive, 1.0, -1.0)
        notes.append(f"the class {positive!r} counts as +1, in {(targets > 0).mean():.1%} of rows")
    if data.standardize:
        known = features[~is_held]
        varies = np.ptp(known, axis=0) > 0
        features = (features - known.mean(axis=0) * varies) / np.where(varies, known.std(axis=0), 1)
    if data.intercept:
        features = np.column_stack([features, np.ones(len(features))])
    if (order := features.shape[1]) > MAX_ORDER:
        raise InputError(f"{file.name}: {order:,} features are over the limit of {MAX_ORDER:,}")
    if data.order not in (None, order):
        raise InputError(f"data.order: is {data.order:,}, but the samples make {order:,} unknowns")

    kept = np.argsort(owner, kind="stable")[is_held.sum() :]
    counts = np.bincount(owner[kept], minlength=graph.nodes)
    sizes = " to ".join(dict.fromkeys([f"{counts.min():,}", f"{counts.max():,}"]))
    held = f", and {is_held.sum():,} are held out" if is_held.any() else ""
    notes.append(f"each node holds {sizes} of the rows{held}")
    rows = Rows(np.arange(graph.nodes), counts, features[kept], targets[kept])
    return Dealt(rows, features[is_held], targets[is_held], tuple(notes))


def _drawn(data: DataSettings, seed: int) -> SampleFile:
    """Gaussian features, and a linear model's output with noise, or the sign of that."""
    assert isinstance(data.samples, int)
    width = data.order - bool(data.intercept) if data.order else DRAWN_FEATURES
    check_cells("data.samples", data.samples, width)
    # Rounding hides the last bits, in which the tails of normal draws differ between machines.
    drawn = generator_for(seed, "samples").standard_normal((data.samples + 1, width + 1)).round(6)
    model, features, noise = drawn[0, 1:] / np.sqrt(width or 1), drawn[1:, 1:], drawn[1:, 0]
    targets = (features * model).sum(axis=1) + noise / 2
    if data.loss == "logistic":
        targets = np.where(targets > 0, "1", "0").astype(object)
    note = f"drew {counted(data.samples, 'row')} of {counted(width, 'feature')}"
    return SampleFile("data.samples", features, [], targets, notes=(note,))


def _positive_class(file: SampleFile, data: DataSettings) -> str:
    assert file.targets is not None
    classes = list(set(file.targets))
    classes = [classes[place] for place in natural_order(classes)]
    with suppress(ValueError):
        classes.sort(key=lambda label: float(label.replace(",", ".")))
    found = f"the target of {file.name} has {len(classes):,}: {listed(classes)}"
    if data.positive is None and len(classes) == 2:
        return classes[1]
    if data.positive is None or len(classes) < 2:
        hint = "; `positive` names one to tell from the rest" * (len(classes) > 2)
        raise InputError(f"data.loss: logistic needs two classes, and {found}{hint}")
    spellings = dict(zip([*plain_ids(classes), *classes], classes * 2, strict=True))
    if as_label(data.positive) not in spellings:
        raise InputError(f"data.positive: {data.positive!r} is no class; {found}")
    return spellings[as_label(data.positive)]


def _rounded_up(values: Array) -> Array:
    """To five bits, since LAPACK's last ones differ between processors."""
    fraction, exponent = np.frexp(values * 1.001)
    return np.ldexp(np.ceil(fraction * 32) / 32, exponent)


def _remarks(objective: Objective, data: DataSettings, order: int) -> list[str]:
    remarks = []
    if objective.rank < order and not data.ridge:
        remarks.append(
            f"the rows fix only {objective.rank:,} of the {order:,} unknowns, so the optimum is "
            "the shortest of many; a `ridge` makes it the only one"
        )
    if objective.condition > SLOW_CONDITION:
        cure = "a `ridge`" if data.standardize else "`standardize = true`"
        remarks.append(
            f"the cost is {objective.condition:.1e} times steeper in one direction than in "
            f"another, so gradient steps will be slow; {cure} may help"
        )
    return remarks


def _measures(objective: Objective, dealt: Dealt, loss: str, offsets: Array) -> dict[str, Array]:
    measures = {"cost_gap": objective.gap(offsets)}
    if len(dealt.held_targets):
        margins = dealt.held_features @ (objective.optimum[:, None] + offsets)
        targets = dealt.held_targets[:, None]
        measures["held_out_loss"] = losses(loss, margins, targets).mean(axis=0)
        if loss == "logistic":  # a margin of zero is a toss of a coin
            measures["held_out_accuracy"] = (1 + np.sign(targets * margins)).mean(axis=0) / 2
    return measures
