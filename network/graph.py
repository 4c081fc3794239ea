"""An undirected, weighted graph whose nodes have text labels."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse


@dataclass(frozen=True, eq=False)
class Graph:
    """Nodes stand in the natural order of their labels, so no result depends on a file's order."""

    labels: tuple[str, ...]
    weights: sparse.csr_array
    """W: symmetric, positive, float64, with an empty diagonal and sorted indices."""
    positions: np.ndarray | None = None
    """Nodes × 2, NaN where unknown: (x, y), or (longitude, latitude) in degrees if `geographic`."""
    geographic: bool = False
    attributes: dict[str, tuple[str | None, ...]] = field(default_factory=dict)
    """Other node attributes of the source, as text."""
    notes: tuple[str, ...] = ()
    """What was read, in lines for the user."""

    @property
    def nodes(self) -> int:
        return len(self.labels)

    @property
    def links(self) -> int:
        """Directed links. Link j is entry j of `weights`: from its column to its row."""
        return int(self.weights.nnz)
