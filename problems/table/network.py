"""A network of ReLU layers in NumPy, and the losses that any model's outputs are judged by."""

from collections.abc import Callable
from itertools import pairwise
from typing import Protocol

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.lanes.draws import generator_for

Slope = Callable[[Array], Array]
"""From a model's outputs to the derivative of the loss by them, which it may write over them."""


class Model(Protocol):
    """Arrays are float32, and are of one lane. Inputs are rows × features."""

    order: int
    buffers: int
    """How many numbers it keeps beside its unknowns, such as batch statistics."""

    def start(self, seed: int, run: int) -> Array:
        """Its unknowns, followed by its buffers."""

    def outputs(self, at: Array, inputs: Array) -> Array:
        """As it predicts, with the unknowns and then the buffers `at`."""

    def gradient(
        self, at: Array, buffers: Array, inputs: Array, slope: Slope, seed: int, out: Array
    ) -> None:
        """As it learns, which updates its `buffers`. `seed` is for whatever it draws."""


class Network:
    """The unknowns are each layer's weights, outputs × inputs, and then its biases."""

    buffers = 0

    def __init__(self, widths: tuple[int, ...]) -> None:
        self._layers, self.order = [], 0
        for inputs, outputs in pairwise(widths):
            first, middle = self.order, self.order + outputs * inputs
            self.order = middle + outputs
            self._layers.append(
                (slice(first, middle), slice(middle, self.order), (outputs, inputs))
            )

    def start(self, seed: int, run: int) -> Array:
        start = generator_for(seed, f"start {run}").uniform(-1, 1, self.order)
        for weights, biases, (_, inputs) in self._layers:
            start[weights.start : biases.stop] /= np.sqrt(inputs)
        return start.astype(np.float32)

    def outputs(self, at: Array, inputs: Array) -> Array:
        return self._activations(at, inputs)[-1]

    def _activations(self, at: Array, inputs: Array) -> list[Array]:
        activations = [inputs]
        for weights, biases, shape in self._layers:
            if len(activations) > 1:
                np.maximum(activations[-1], 0, out=activations[-1])
            activations.append(activations[-1] @ at[weights].reshape(shape).T)
            activations[-1] += at[biases]
        return activations

    def gradient(
        self, at: Array, buffers: Array, inputs: Array, slope: Slope, seed: int, out: Array
    ) -> None:
        activations = self._activations(at, inputs)
        change = slope(activations.pop())
        for weights, biases, shape in reversed(self._layers):
            below = activations.pop()
            np.matmul(change.T, below, out=out[weights].reshape(shape))
            np.add.reduce(change, 0, out=out[biases])
            if activations:
                change = change @ at[weights].reshape(shape)
                change *= below > 0


def slopes(loss: str, targets: Array, factor: float, outputs: Array) -> Array:
    """The derivative by the outputs of `factor` times the summed loss."""
    if loss == "softmax":
        outputs -= np.maximum.reduce(outputs, 1, keepdims=True)
        np.exp(outputs, out=outputs)
        outputs *= factor / np.add.reduce(outputs, 1, keepdims=True)
        outputs[np.arange(len(outputs)), targets] -= factor
        return outputs
    column = targets[:, None]
    if loss == "squares":
        return (outputs - column) * factor
    return -factor * column / (1 + np.exp(column * outputs))


def scores(loss: str, targets: Array, outputs: Array) -> dict[str, Array]:
    """The loss of each row, and with classes whether it is right."""
    outputs = outputs.astype(float)
    if loss == "squares":
        return {"loss": np.square(outputs[:, 0] - targets) / 2}
    if loss == "logistic":
        outputs, targets = np.column_stack([0 * outputs, outputs]), (targets > 0) * 1
    outputs -= outputs.max(axis=1, keepdims=True)
    own = outputs[np.arange(len(outputs)), targets]
    # Classes that tie for the largest output share the hit.
    accuracy = (own == 0) / np.count_nonzero(outputs == 0, axis=1)
    return {"loss": np.log(np.exp(outputs).sum(axis=1)) - own, "accuracy": accuracy}
