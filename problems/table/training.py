"""Loading a table for a model: a softmax, a network of layers, or a PyTorch module."""

from dataclasses import replace
from typing import Any

import numpy as np

from graphlms.agents.context import Traits, rounded
from graphlms.agents.memory import Array
from graphlms.agents.plugins import Plugins
from graphlms.agents.program import BIASED_LOAD
from graphlms.network.engine.blame import blamed_on_plugin
from graphlms.network.errors import InputError
from graphlms.problems.base import MAX_ORDER, Data, Inputs
from graphlms.problems.shared_optimum import DISAGREEMENT, HELD_OUT, marks_of_scoring
from graphlms.problems.table.dealing import Dealt, deal
from graphlms.problems.table.models import Architecture, Training, as_inputs

USUAL_HELD_OUT = 0.1
_CALL_COST = 2_000_000
"""What a pass through a model costs beside its arithmetic, in multiplications."""
_PROBED_ROWS, _POWER_STEPS = 512, 20


def load_training(keys: Any, inputs: Inputs) -> Data:
    """`keys` are a table's."""
    graph, loss, notes = inputs.graph(), keys.loss or "squares", []
    if keys.held_out is None:
        keys = replace(keys, held_out=USUAL_HELD_OUT)
        notes.append(
            f"a model is judged on rows that it has not seen, so held_out is {USUAL_HELD_OUT}"
        )
    is_numbered = loss == "softmax"
    dealt = deal(
        keys, inputs, graph, positive=keys.positive, is_numbered=is_numbered, is_for_model=True
    )
    rows, outputs = dealt.rows, len(dealt.classes) if is_numbered else 1
    probed = as_inputs(rows.features[:: max(1, len(rows.features) // _PROBED_ROWS)])
    if not np.isfinite(np.square(probed).sum()):
        raise InputError("data.samples: they are too large for float32; set `standardize = true`")
    architecture = Architecture((rows.features.shape[1], *(keys.layers or ()), outputs))
    if keys.model:
        architecture = architecture._replace(module=keys.model, options=keys.options)
        architecture = _tried(architecture, inputs.plugins, dealt.shape, probed[:8])
    training = Training(
        optimum=None,
        architecture=architecture,
        rows=rows if is_numbered else replace(rows, targets=rows.targets.astype(np.float32)),
        held_out=(dealt.held_features, dealt.held_targets),
        loss=loss,
        ridge=keys.ridge or 0.0,
        batch=keys.batch,
        seed=inputs.seed,
    )
    if (order := training.model(inputs.plugins).order) > MAX_ORDER:
        key = "model" if keys.model else "layers"
        raise InputError(f"data.{key}: {order:,} unknowns are over the limit of {MAX_ORDER:,}")
    if keys.order is not None and not isinstance(keys.samples, int):
        raise InputError(f"data.order: leave it out; the model has {order:,} unknowns")
    headline = HELD_OUT[1] if dealt.classes else HELD_OUT[0]
    return Data(
        graph=graph,
        settings=replace(keys, loss=loss),
        problem=training,
        traits=Traits(is_shared=True, is_convex=False, is_float32=True),
        order=order,
        usual_error=float(order),
        headline=headline,
        measures=(*HELD_OUT[::-1], DISAGREEMENT),
        of_mean=training.scorer(inputs.plugins),
        scores_mean=marks_of_scoring(keys.score_every, _work_of_scoring(dealt, keys.batch, order)),
        curvature=BIASED_LOAD / _usual_step(loss, probed, dealt),
        is_sampled=True,
        classes=dealt.classes,
        class_counts=dealt.class_counts() if dealt.classes else None,
        notes=(*notes, *dealt.notes, f"the model has {order:,} unknowns"),
        **inputs.length,
    )


def _work_of_scoring(dealt: Dealt, batch: int | None, order: int) -> float:
    """In iterations. A row takes a third as long to score as to learn from."""
    nodes = len(dealt.rows.ids)
    learnt = batch * nodes if batch else len(dealt.rows.targets)
    scoring = len(dealt.held_targets) * order + _CALL_COST
    return scoring / (3 * learnt * order + nodes * _CALL_COST)


def _usual_step(loss: str, probed: Array, dealt: Dealt) -> float:
    rows, direction = probed.astype(float), np.ones(probed.shape[1])
    for _ in range(_POWER_STEPS):
        direction = rows.T @ (rows @ (direction / (np.linalg.norm(direction) or 1))) / len(rows)
    steepest = 1 + np.linalg.norm(direction)  # the largest eigenvalue of the second moments
    if loss != "squares":  # its slope is bounded, so a gradient grows only as the features do
        return rounded(min(0.1, 1.1 / np.sqrt(steepest)))
    # The larger the targets, the larger the weights grow that lead to them.
    growth = max(1, np.sqrt(np.square(dealt.rows.targets).mean()))
    return rounded(min(0.02, 0.2 / steepest) / growth)


def _tried(
    architecture: Architecture, plugins: Plugins, shape: tuple[int, ...], inputs: Array
) -> Architecture:
    """The architecture with the shape in which the module takes a sample, once it has passed a
    trial. An image without channels gets one, as from torchvision, if the module takes that."""
    from graphlms.problems.table.module import on_one_thread

    failures = []
    for tried in [(1, *shape)] * (len(shape) == 2) + [shape]:
        what = f"data.model: it failed on a batch of the shape {(len(inputs), *tried)}"
        with on_one_thread():
            with blamed_on_plugin("data.model: it failed while setting up", plugins):
                model = architecture._replace(shape=tried).built(plugins)
                start = model.start(0, 0)
            if not model.order:
                raise InputError("data.model: it has no parameters to learn")
            try:
                with blamed_on_plugin(what, plugins):
                    outputs = model.outputs(start, inputs)
                    gradients = [_gradient(model, start, inputs) for _ in range(2)]
                    is_same = np.array_equal(start, model.start(0, 0))
            except InputError as error:
                failures.append(error)
                continue
        _check(
            outputs, architecture.widths[-1], is_same and np.array_equal(gradients[0], gradients[1])
        )
        return architecture._replace(shape=tried)
    raise failures[0]


def _gradient(model: Any, start: Array, inputs: Array) -> Array:
    out, (at, buffers) = np.empty(model.order, np.float32), np.split(start.copy(), [model.order])
    model.gradient(at, buffers, inputs, lambda outputs: np.cos(outputs), 1, out)
    return out


def _check(outputs: Array, wanted: int, is_repeatable: bool) -> None:
    if outputs.shape[1] != wanted:
        each = f"one for each of the {wanted} classes" if wanted > 1 else "one"
        raise InputError(
            f"data.model: it gives {outputs.shape[1]} outputs, but the loss needs {each}"
        )
    if not is_repeatable:
        raise InputError(
            "data.model: it gave other numbers when it was tried again, so no run could be "
            "repeated. Draw only with PyTorch's own generator, and keep whatever changes in a "
            "buffer (`register_buffer`)"
        )
