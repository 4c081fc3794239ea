"""State that the emulator can save, move to another process, freeze and wipe.

Arrays end in a *lane* axis. A lane is one node in one Monte-Carlo run, so code written for one
node serves any number of them side by side.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

Array = np.ndarray


@dataclass
class _Slot:
    owner: object
    attribute: str
    fill: float


class Memory:
    """Remembers which attributes of which objects are state."""

    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        self._declared: list[tuple[object, Array, float]] = []
        self._slots: list[_Slot] = []

    def declare(
        self, owner: object, *shape: int, fill: float = 0, dtype: Any = float, width: int = 0
    ) -> Array:
        """A new state array of `shape` + (lanes,), for `owner` to keep as an attribute."""
        array = np.full((*shape, width or self.lanes), fill, dtype)
        self._declared.append((owner, array, fill))
        return array

    def seal(self) -> None:
        """Find each array's attribute, so that its owner may rebind it as well as write to it."""
        for owner, array, fill in self._declared:
            names = [name for name, value in vars(owner).items() if value is array]
            if not names:
                raise TypeError(f"{type(owner).__name__} must keep each state as an attribute")
            self._slots.append(_Slot(owner, names[0], fill))
        self._declared.clear()

    def release(self) -> None:
        """Let go of the owners, which refer back to this."""
        self._slots.clear()

    def attributes_of(self, owner: object) -> set[str]:
        return {slot.attribute for slot in self._slots if slot.owner is owner}

    def __len__(self) -> int:
        return len(self._slots)

    def read(self) -> list[Array]:
        return [np.array(getattr(slot.owner, slot.attribute)) for slot in self._slots]

    def write(self, arrays: list[Array]) -> None:
        for slot, array in zip(self._slots, arrays, strict=True):
            setattr(slot.owner, slot.attribute, array)

    def roll_back(self, lanes: Array, earlier: list[Array]) -> None:
        """Undo in `lanes` all that happened since `earlier` was read."""
        for slot, old in zip(self._slots, earlier, strict=True):
            new = getattr(slot.owner, slot.attribute)
            setattr(slot.owner, slot.attribute, np.where(lanes, old, new))

    def wipe(self, lanes: Array) -> None:
        blank = [np.full_like(a, s.fill) for a, s in zip(self.read(), self._slots, strict=True)]
        self.roll_back(lanes, blank)
