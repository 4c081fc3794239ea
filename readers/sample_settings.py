"""The keys that say how to read samples, and the samples as they were read."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
from annotated_types import Gt
from scipy import sparse

from graphlms.agents.memory import Array
from graphlms.readers.labels import NODE_NAMES, counted, listed
from graphlms.readers.settings import Column, ColumnSettings
from graphlms.readers.text import check_cells

LARGEST = 1e100
NODE_COLUMNS = ("node", "nodeid", "agent", "client")

_FILE_NAME = re.compile(r".*(\.(npy|npz|mat|csv|tsv|txt|gz|idx)|idx\d\W\w+|ubyte)", re.I)


@dataclass(frozen=True, kw_only=True)
class SampleSettings(ColumnSettings):
    """How to read samples. A problem overrides the properties."""

    samples: Path | Annotated[int, Gt(0)] | None = None
    """A [file of samples](file-formats.md#samples), or for `table` a number of rows to draw."""
    target: Column | Path | None = None
    """The column to predict. Beside arrays, the name of an array or a file with the labels."""
    categories: tuple[Column, ...] | None = None
    """Columns of categories. Each category becomes a feature of 0 and 1; with `intercept`, all but
    the first do."""

    needs_target: ClassVar[bool] = False
    may_draw: ClassVar[bool] = False
    splits_rows: ClassVar[bool] = False
    """Whether the problem takes samples that are still sparse, or of their own type."""

    def __post_init__(self) -> None:
        if isinstance(self.samples, int) and not self.may_draw:
            raise ValueError("`samples` should be a file: only a table's can be drawn")
        if not isinstance(self.samples, Path):
            self.refuse([key.name for key in fields(SampleSettings) if key.name != "samples"])
        if isinstance(self.target, str) and _FILE_NAME.fullmatch(self.target):
            object.__setattr__(self, "target", Path(self.target))

    def refuse(self, keys: Iterable[str]) -> None:
        """Refuse any of those keys that is set, since they have no use without a file."""
        if given := [key for key in keys if getattr(self, key) is not None]:
            raise ValueError(f"`{given[0]}` needs a file of `samples`")

    @property
    def node_names(self) -> Sequence[str]:
        """What a column is called that holds the nodes without being named in `node`."""
        return NODE_NAMES

    @property
    def has_classes(self) -> bool:
        return False

    @property
    def has_intercept(self) -> bool:
        return False


@dataclass(frozen=True)
class SampleFile:
    name: str
    features: Any
    """rows × columns: float64 from a table, sparse from LIBSVM, and of their own type if images."""
    shape: tuple[int, ...]
    """The shape of one sample, such as (28, 28). Its row holds it in C order."""
    names: Sequence[str] = ()
    """The names of the features, unless they are pixels."""
    targets: Array | None = None
    """float64, or labels if the settings have classes."""
    nodes: Array | None = None
    """The label of each row's node."""
    notes: tuple[str, ...] = ()

    def as_float64(self, rows: Array | slice = slice(None)) -> Array:
        """Those rows of the features, dense."""
        check_cells(self.name, *self.features.shape)
        chosen = self.features[rows]
        return np.asarray(chosen.toarray() if sparse.issparse(chosen) else chosen, np.float64)

    @property
    def size(self) -> str:
        rows, width = self.features.shape
        which = listed(self.names) or f"{self.features.dtype} of shape {self.shape}"
        return f"{counted(rows, 'row')}, {counted(width, 'feature')}: {which}"
