"""Named columns of equal length."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Self

import numpy as np

from graphlms.agents.memory import Array


@dataclass(frozen=True)
class ArrayTable:
    """A dataclass of arrays that share their first axis."""

    def columns(self) -> dict[str, Array]:
        return vars(self)

    def map(self, change: Callable[[Array], Array]) -> Self:
        return type(self)(*map(change, self.columns().values()))

    def __getitem__(self, rows: Any) -> Self:
        return self.map(lambda column: column[rows])

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    @classmethod
    def merged(cls, tables: Sequence[Self], merge: Callable[[Any], Array]) -> Self:
        """`merge` gets the same column of every table."""
        return cls(*map(merge, zip(*(table.columns().values() for table in tables), strict=True)))

    @classmethod
    def joined(cls, tables: Sequence[Self]) -> Self:
        return cls.merged(tables, np.concatenate)

    @classmethod
    def of_all_nodes(cls, tables: Sequence[Self]) -> Self:
        """Merge the records of the same iterations at different nodes."""
        return cls.joined(tables)

    @classmethod
    def chained(cls, tables: Sequence[Self]) -> Self:
        """Join the records of consecutive iterations at the same nodes."""
        return cls.joined(tables)


@dataclass(frozen=True)
class Sums(ArrayTable):
    """Sums over nodes, with a row per moment."""

    @classmethod
    def of_all_nodes(cls, tables: Sequence[Self]) -> Self:
        return cls.merged(tables, lambda columns: reduce(np.add, columns))


@dataclass(frozen=True)
class TableById(ArrayTable):
    id: Array
    """The position of the row's node or link in the whole graph."""

    def of(self, ids: Array) -> Self:
        """The rows with those ids. The table must be in the order of its ids."""
        return self[np.searchsorted(self.id, ids)]

    def in_order(self) -> Self:
        """The rows sorted by id, with each id once."""
        return self[np.unique(self.id, return_index=True)[1]]
