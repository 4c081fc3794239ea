"""State that the emulator can save, move to another process, freeze and wipe.

Arrays end in a *lane* axis. A lane is one node in one Monte-Carlo run, so code written for one
node serves any number of them side by side.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphlms.agents.plugins import origin_of

Array = np.ndarray
_FEW_NUMBERS = 1000
"""Up to so many, a mask is quicker than a list of lanes."""


@dataclass
class _State:
    owner: object
    attribute: str
    shape: tuple[int, ...]
    """The shape that its owner sees."""
    saved_shape: tuple[int, ...]
    fill: float | Array
    is_volatile: bool
    is_frozen_with_node: bool
    model_type: Any = None
    """If it is as large as a model: the type that it is held to."""

    def get(self) -> Array:
        return np.asarray(getattr(self.owner, self.attribute)).reshape(self.saved_shape)

    def set(self, array: Array) -> None:
        array = array.reshape(self.shape)
        kept = array if self.model_type is None else by_lane(array, self.model_type)
        setattr(self.owner, self.attribute, kept)


def by_lane(array: Array, dtype: Any) -> Array:
    """The array with each lane's entries side by side in memory. It is copied only if need be."""
    return np.ascontiguousarray(array.swapaxes(-1, -2), dtype).swapaxes(-1, -2)


class Memory:
    """The state of some objects, by name. An owner may write to its arrays or replace them."""

    def __init__(self, lanes: int, model_size: int = 0) -> None:
        """State with `model_size` entries is float32 by default, and is laid out `by_lane`."""
        self.lanes, self.model_size = lanes, model_size
        self._folded: tuple[int, ...] = ()
        self._states: dict[str, _State] = {}
        self._of_model: list[_State] = []
        self.owners: list[Stateful] = []

    def by_link(self, degree: int) -> "Memory":
        """The same memory, for owners that treat each link as a lane of its own."""
        view = copy(self)
        view.lanes, view._folded = degree * self.lanes, (degree, self.lanes)
        return view

    def keep(
        self, owner: object, attribute: str, fill: float | Array, is_volatile: bool, is_frozen: bool
    ) -> None:
        shape, dtype = getattr(owner, attribute).shape, getattr(owner, attribute).dtype
        saved_shape = (*shape[:-1], *self._folded) if self._folded else shape
        name = f"{len(self._states)} {type(owner).__name__}.{attribute}"
        model_type = dtype if self.is_model(shape) else None
        self._states[name] = _State(
            owner, attribute, shape, saved_shape, fill, is_volatile, is_frozen, model_type
        )
        self._of_model += [self._states[name]] * (model_type is not None)

    def is_model(self, shape: tuple[int, ...]) -> bool:
        return len(shape) > 1 and 0 < self.model_size <= shape[-2]

    def full(self, shape: tuple[int, ...], fill: float | Array, dtype: Any) -> Array:
        if not self.is_model(shape):
            return np.full(shape, fill, dtype)
        is_usual = dtype is float and shape[-2] == self.model_size
        array = np.zeros((*shape[:-2], shape[-1], shape[-2]), np.float32 if is_usual else dtype)
        array.swapaxes(-1, -2)[...] = fill
        return array.swapaxes(-1, -2)

    def conform(self) -> None:
        """Give a model's state the type and layout that it would have after a checkpoint."""
        for state in self._of_model:
            array = getattr(state.owner, state.attribute)
            if array.dtype != state.model_type or not array.flags.f_contiguous:
                state.set(array)

    def name_all(self) -> None:
        """Call it when the owners have been set up."""
        for owner in self.owners:
            owner.name_state()

    def of(self, *owners: object) -> "Memory":
        """The part that belongs to those owners."""
        self.name_all()
        part = copy(self)
        part._states = {n: s for n, s in self._states.items() if any(s.owner is o for o in owners)}
        return part

    @contextmanager
    def narrowed(self, lanes: Array) -> Iterator[None]:
        """Meanwhile the state has only the lanes of that mask, for work that few of them need."""
        chosen = np.flatnonzero(lanes)
        chosen = chosen.repeat(2) if len(chosen) == 1 else chosen  # a lone lane rounds differently
        places = [(vars(state.owner), state.attribute) for state in self._states.values()]
        wholes = [holder[name] for holder, name in places]
        for holder, name in places:
            holder[name] = holder[name].take(chosen, -1)
        yield
        for (holder, name), whole in zip(places, wholes, strict=True):
            whole[..., chosen], holder[name] = holder[name], whole

    def states(self) -> list[_State]:
        return [*self._states.values()]

    def shapes_of(self, owner: object) -> dict[str, tuple[int, ...]]:
        return {s.attribute: s.shape for s in self._states.values() if s.owner is owner}

    def read(self) -> dict[str, Array]:
        return {name: state.get().copy() for name, state in self._states.items()}

    def write(self, arrays: dict[str, Array]) -> None:
        for name, state in self._states.items():
            state.set(arrays[name])

    def roll_back(self, lanes: Array, earlier: dict[str, Array]) -> None:
        """Undo in `lanes` all that happened since `earlier` was read. That is used up."""
        few = np.flatnonzero(~lanes) if 4 * np.count_nonzero(lanes) > 3 * len(lanes) else None
        for state, array in zip(self._states.values(), earlier.values(), strict=True):
            if state.is_frozen_with_node:
                later = state.get()
                if few is None or array.size < _FEW_NUMBERS or later.dtype != array.dtype:
                    array = np.where(lanes, array, later)
                else:
                    array[..., few] = later.take(few, -1)
                state.set(array)

    def wipe(self, lanes: Array, *, only_volatile: bool = False) -> None:
        for state in self._states.values():
            if state.is_volatile or not only_volatile:
                array = state.get()
                state.set(np.where(lanes, np.asarray(state.fill, array.dtype), array))

    def release(self) -> None:
        """Break the owners' reference cycles. The garbage collector is blind to the size of
        arrays, and would let those of dozens of runs pile up."""
        for owner in self.owners:
            vars(owner).clear()
        self.owners.clear()
        self._states.clear()
        self._of_model.clear()


class Stateful:
    """Has state, which takes the name of the attribute that holds it."""

    _unnamed: Any = None
    """Objects not yet assigned to an attribute, by id, each with the call that names it."""

    def __init_subclass__(cls) -> None:
        """A user's `setup` may give its state another value at once, so every assignment is looked
        at. That would slow the built-ins down, whose state is named when it is first needed."""
        super().__init_subclass__()
        if not isinstance(origin_of(cls), type):
            cls.__setattr__ = Stateful._set_and_name  # type: ignore[method-assign,assignment]

    def __init__(self, memory: Memory) -> None:
        self._memory, self._unnamed = memory, {}
        memory.owners.append(self)

    def state(
        self, *shape: int, fill: float | Array = 0, dtype: Any = float, volatile: bool = False
    ) -> Array:
        """An array of `shape` + (lanes,) that checkpoints keep and a crash sets back to `fill`.

        If it is `volatile`, so does a single round in which the node is down.
        """
        return self._kept(
            self._memory.full((*shape, self._memory.lanes), fill, dtype), fill, volatile
        )

    def _kept(
        self,
        array: Array,
        fill: float | Array = 0,
        is_volatile: bool = False,
        is_frozen_with_node: bool = True,
    ) -> Array:
        manner = (is_volatile, is_frozen_with_node)
        self._name_later(array, lambda name: self._memory.keep(self, name, fill, *manner))
        return array

    def _name_later(self, thing: object, name_it: Callable[[str], object]) -> None:
        self._unnamed[id(thing)] = (thing, name_it)

    def _set_and_name(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)
        if self._unnamed and id(value) in self._unnamed:
            self._unnamed.pop(id(value))[1](name)

    def name_state(self) -> None:
        """Of two attributes that hold the same thing, the later one names it."""
        if self._unnamed and type(self).__setattr__ is object.__setattr__:
            for name, value in list(vars(self).items())[::-1]:
                self._set_and_name(name, value)

    def has_lost_state(self) -> bool:
        """Whether some state was never assigned to an attribute."""
        return any(isinstance(thing, Array) for thing, _ in self._unnamed.values())
