"""The keys of samples that are dealt out to the nodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from annotated_types import Gt, Le, Lt

from graphlms.agents.settings import Count, Positive, Settings
from graphlms.problems.base import ProblemKeys
from graphlms.readers.sample_settings import NODE_COLUMNS, SampleSettings


@dataclass(frozen=True, kw_only=True)
class HeldOutFiles(Settings):
    """Held-out rows in files of their own, which are read with the keys of the `samples`."""

    samples: Path
    """As `data.samples`."""
    target: Path | None = None
    """The file of their labels, if `data.target` is a file too."""


@dataclass(frozen=True, kw_only=True)
class RowKeys(SampleSettings, ProblemKeys):
    dataset: Literal["digits"] | None = None
    """In place of `samples`: scikit-learn's 1,797 digits, each 8 × 8 pixels from 0 to 1."""
    split: Literal["even", "dirichlet", "shards"] | None = None
    """How rows are [dealt out](programs.md#table) if no column `node` says so. Default: `even`."""
    shards: Count | None = None
    """How many shards each node gets. Default: 2."""
    concentration: Positive | None = None
    """The smaller it is, the more the nodes of a `dirichlet` split differ. Default: 0.5."""
    intercept: bool | None = None
    """Adds a last feature that is always 1."""
    standardize: bool | None = None
    """Gives each feature the mean 0 and the variance 1 over the rows that the nodes hold. Default:
    only for a model, if its features are far from the size of 1."""
    batch: Annotated[Count, Le(100_000)] | None = None
    """Each gradient is of so many of the node's rows, drawn with replacement. Default: all."""
    held_out: Annotated[float, Gt(0), Lt(1)] | Path | tuple[Path, Path] | HeldOutFiles | None = None
    """The rows that no node gets, on which the loss and accuracy are measured: a share of the
    `samples`, a second file, or a pair of files with the samples and the labels."""
    score_every: Count | None = None
    """With no known optimum: the iterations from one scoring to the next. Default: so many that
    scoring takes a small share of the time."""

    splits_rows = True

    def __post_init__(self) -> None:
        if self.node is not None and self.split:
            raise ValueError("give `node` or `split`, not both")
        if self.concentration and self.split != "dirichlet":
            raise ValueError('`concentration` goes only with split = "dirichlet"')
        if self.shards and self.split != "shards":
            raise ValueError('`shards` goes only with split = "shards"')
        if self.dataset and self.samples:
            raise ValueError("give `dataset` or `samples`, not both")
        if isinstance(self.held_out, tuple):
            files = HeldOutFiles(samples=self.held_out[0], target=self.held_out[1])
            object.__setattr__(self, "held_out", files)
        super().__post_init__()
        self.refuse(() if self.has_rows else ("split", "intercept", "standardize", "batch"))
        is_share = self.has_rows and isinstance(self.held_out, float)
        self.refuse(() if is_share or isinstance(self.samples, Path) else ["held_out"])

    @property
    def has_rows(self) -> bool:
        return bool(self.samples or self.dataset)

    @property
    def node_names(self) -> Sequence[str]:
        return () if self.split else NODE_COLUMNS

    @property
    def has_intercept(self) -> bool:
        return bool(self.intercept)
