"""The ways in which `data.clusters` says which nodes share a filter."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from graphlms.agents.settings import Label
from graphlms.readers.settings import Column, FileSettings


@dataclass(frozen=True, kw_only=True)
class ClusterSource(FileSettings):
    """Clusters by name. In the natural order of their names, they take the filters in turn."""

    file: Path | None = None
    """A table with a row for each node: its label and its cluster."""
    attribute: Column | None = None
    """The node attribute of the graph, or the column of `file`, that names each node's cluster."""

    def __post_init__(self) -> None:
        if self.file is None and self.attribute is None:
            raise ValueError("give file or attribute")


ClusterSpec = Literal["connected"] | tuple[tuple[Label, ...], ...] | ClusterSource | None
