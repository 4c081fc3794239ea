"""A user's `torch.nn.Module` as a model. No other file imports PyTorch."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import torch

from graphlms.agents.memory import Array
from graphlms.network.lanes.draws import generator_for
from graphlms.problems.table.network import Slope


class Module:
    """One instance serves all lanes of a process, each of which lends it its numbers in turn. The
    unknowns are the parameters that take a gradient, in their order."""

    def __init__(self, kind: Any, options: dict[str, Any], shape: tuple[int, ...]) -> None:
        """`shape` is that of one sample, as the module takes it."""
        self._kind, self._options, self._shape = kind, options, shape
        self._module = self._made(0)
        self._parameters, buffers = _tensors(self._module)
        self.order = sum(parameter.numel() for parameter in self._parameters)
        self.buffers = sum(buffer.numel() for buffer in buffers)
        # MKL rounds by where its numbers lie, so they always lie in memory of PyTorch's own.
        flat, ends = (
            torch.empty(self.order, dtype=torch.float32),
            accumulate(p.numel() for p in self._parameters),
        )
        self._places = [slice(*cuts) for cuts in pairwise([0, *ends])]
        for parameter, place in zip(self._parameters, self._places, strict=True):
            parameter.data = flat[place].view(parameter.shape)
        self._unknowns = flat.numpy()

    def _made(self, seed: int) -> Any:
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(seed)
            return self._kind(**self._options).float()

    def start(self, seed: int, run: int) -> Array:
        """The module's own initial values. What it never changes is the same in every run."""
        parameters, buffers = _tensors(
            self._made(int(generator_for(seed, f"start {run}").integers(2**62)))
        )
        return _joined([*parameters, *buffers])

    def outputs(self, at: Array, inputs: Array) -> Array:
        with torch.no_grad():
            return self._forward(at[: self.order], at[self.order :], inputs, False).numpy()

    def gradient(
        self, at: Array, buffers: Array, inputs: Array, slope: Slope, seed: int, out: Array
    ) -> None:
        torch.default_generator.manual_seed(seed)
        outputs = self._forward(at, buffers, inputs, True)
        change = _tensor(slope(outputs.detach().numpy().copy()))
        # Given as `grad_outputs`, the change would have PyTorch import SymPy in every actor.
        parts = torch.autograd.grad((outputs * change).sum(), self._parameters, allow_unused=True)
        for part, place in zip(parts, self._places, strict=True):
            out[place] = 0 if part is None else part.numpy().ravel()
        if self.buffers:
            buffers[...] = _joined(_tensors(self._module)[1])

    def _forward(self, at: Array, buffers: Array, inputs: Array, is_training: bool) -> Any:
        module, first = self._module, 0
        self._unknowns[...] = at
        for buffer in _tensors(module)[1] if self.buffers else ():
            values = buffers[first : (first := first + buffer.numel())]
            buffer.copy_(torch.tensor(values).view(buffer.shape))
        if module.training != is_training:
            module.train(is_training)
        outputs = module(_tensor(inputs.reshape(-1, *self._shape)))
        return outputs if outputs.ndim == 2 else outputs.reshape(len(inputs), -1)


@contextmanager
def on_one_thread() -> Iterator[None]:
    """The caller's threads and random numbers are as they were afterwards."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng([]), torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(threads)


def _tensor(values: Array) -> Any:
    tensor = torch.empty(values.shape, dtype=torch.float32)
    tensor.numpy()[...] = values
    return tensor


def _tensors(module: Any) -> tuple[list[Any], list[Any]]:
    return [p for p in module.parameters() if p.requires_grad], list(module.buffers())


def _joined(tensors: list[Any]) -> Array:
    flat = [tensor.detach().numpy().ravel() for tensor in tensors]
    return np.concatenate([np.empty(0), *flat], dtype=np.float32)
