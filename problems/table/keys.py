"""The keys of samples that are dealt out to the nodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from graphlms.agents.settings import Positive
from graphlms.problems.base import ProblemKeys
from graphlms.readers.sample_settings import NODE_COLUMNS, SampleSettings


@dataclass(frozen=True, kw_only=True)
class RowKeys(SampleSettings, ProblemKeys):
    split: Literal["even", "dirichlet"] | None = None
    """Without `node`: deal the rows out evenly at random (the default), or unevenly by target."""
    concentration: Positive | None = None
    """Of the `dirichlet` split. The smaller, the more the nodes differ. Default: 0.5."""
    intercept: bool | None = None
    """Adds a last feature that is always 1."""
    standardize: bool | None = None
    """Gives each feature the mean 0 and the variance 1 over the rows that the nodes hold."""

    splits_rows = True

    def __post_init__(self) -> None:
        if self.node is not None and self.split:
            raise ValueError("give `node` or `split`, not both")
        if self.concentration and self.split != "dirichlet":
            raise ValueError('`concentration` goes only with split = "dirichlet"')
        super().__post_init__()
        self.refuse(() if self.samples else ("split", "intercept", "standardize"))

    @property
    def node_names(self) -> Sequence[str]:
        return () if self.split else NODE_COLUMNS

    @property
    def has_intercept(self) -> bool:
        return bool(self.intercept)
