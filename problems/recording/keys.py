"""The keys of `[data]` that say what is to be done with a recording."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from annotated_types import Ge, Gt, Le, Lt, MaxLen

from graphlms.agents.settings import Label, Share
from graphlms.readers.settings import TableSettings

Season = Annotated[float, Ge(2), Le(1e9)]
_GRAPH_TIME_KEYS = ("lags", "hops", "season")


@dataclass(frozen=True, kw_only=True)
class RecordingSettings(TableSettings):
    """A recording, and the task to be done on it."""

    input: Path | None = None
    """A recording. It needs one of `output`, `forecast` and `hidden`."""
    output: Path | None = None
    """The recording of y. Both are used as given."""
    forecast: Annotated[int, Ge(1), Le(10_000)] | None = None
    """Predict each node's input this many rows ahead."""
    difference: bool | None = None
    """For the paper's regressor: forecast changes from changes, which is the default, or else
    levels from levels."""
    hidden: tuple[Label, ...] | Share | None = None
    """Reconstruct these nodes, or this share of the nodes, from the others."""
    train: Annotated[float, Gt(0), Lt(1)] | None = None
    """The first share of the rows, which is not scored. Hidden nodes learn only there.
    Default: 0.5."""

    regressor: Literal["graph-time", "paper"] | None = None
    """What a prediction is made from. Default: `graph-time`, but the paper's with `output`, `order`
    or `difference`."""
    lags: Annotated[int, Ge(1), Le(24)] | None = None
    """For `graph-time`: a node's own last changes, and one fewer of its neighbours'. Default: 3."""
    hops: Annotated[int, Ge(1), Le(8)] | None = None
    """For `graph-time`: how far readings travel. Default: 2."""
    season: Season | Annotated[tuple[Season, ...], MaxLen(3)] | bool | None = None
    """For `graph-time`: the rows after which the readings repeat; a list of up to three such; false
    for none; or true, the default, to find them from the times and the training rows."""

    def _check_task(self, order: int | None) -> None:
        if sum(key is not None for key in (self.output, self.forecast, self.hidden)) != 1:
            raise ValueError("recorded data needs exactly one of `output`, `forecast` and `hidden`")
        if self.difference is not None and self.forecast is None:
            raise ValueError("`difference` goes only with `forecast`")
        for_paper = {"output": self.output, "order": order, "difference": self.difference}
        paper = [f"`{key}`" for key, value in for_paper.items() if value is not None]
        paper += ['regressor = "paper"'] * (self.regressor == "paper")
        other = [f"`{key}`" for key in _GRAPH_TIME_KEYS if getattr(self, key) is not None]
        other += ['regressor = "graph-time"'] * (self.regressor == "graph-time")
        if paper and other:
            raise ValueError(
                f"{paper[0]} is for the paper's regressor, and {other[0]} for the one over graph "
                "and time: leave one out"
            )
