"""The keys of `[data]` that choose a problem, and those of the problems with one optimum."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import Gt, Le, Lt, MinLen

from graphlms.agents.plugins import is_plugin
from graphlms.agents.settings import Count, Label, NonNegative, Positive, Settings
from graphlms.readers.settings import Column, FileSettings
from graphlms.scenarios.schema.validation import nearest

Values = Annotated[tuple[float, ...], MinLen(1)]

GRAPH_FILTER = "graph-filter"
_READING = (*(key.name for key in fields(FileSettings)), "node", "use", "ignore", "missing")
_ROWS = ("samples", "target", "split", "concentration", "intercept", "standardize", *_READING)
KEYS = {
    "regression": ("filters", "clusters", "input_variance", "noise_variance", "noise_tails"),
    "table": (*_ROWS, "loss", "positive", "ridge", "batch", "held_out"),
    "average": ("values", "samples", *_READING),
}
"""Those that each problem takes beside `order`. The graph filter takes all that are not here."""
_OWN_KEYS = (*_ROWS, "options")


@dataclass(frozen=True, kw_only=True)
class ProblemSettings(Settings):
    problem: str = GRAPH_FILTER
    """`graph-filter`, `regression`, `table`, `average` or `file.py:Class`. See
    [Problems and programs](programs.md)."""
    samples: Path | Annotated[int, Gt(0)] | None = None
    """For `table`: a file with a row for each sample, or a number of rows to draw. For `average`:
    a file with a row for each node."""
    target: Column | None = None
    """The column to predict. All other numeric columns but `node` are features."""
    split: Literal["even", "dirichlet"] | None = None
    """Without `node`: deal the rows out evenly at random (the default), or unevenly by target."""
    concentration: Positive | None = None
    """Of the `dirichlet` split. The smaller, the more the nodes differ. Default: 0.5."""
    loss: Literal["squares", "logistic"] | None = None
    """Default: `squares`."""
    positive: Label | None = None
    """For `logistic`: the class to tell from all others. Default: the later of two."""
    ridge: NonNegative | None = None
    """Adds ½ · ridge · ‖x‖² to each node's cost."""
    intercept: bool | None = None
    """Adds a last feature that is always 1."""
    standardize: bool | None = None
    """Gives each feature the mean 0 and the variance 1 over the rows that the nodes hold."""
    batch: Annotated[Count, Le(100_000)] | None = None
    """Each gradient is of so many of the node's rows, drawn with replacement. Default: all."""
    held_out: Annotated[float, Gt(0), Lt(1)] | None = None
    """The share of the rows that no node gets, on which the loss and accuracy are measured."""
    values: Values | Annotated[tuple[Values, ...], MinLen(1)] | None = None
    """For `average`: a number or a list for each node, in the order of their labels. Default:
    drawn evenly from [0, 1]."""
    options: dict[str, Any] | None = None
    """Keyword arguments for the `setup` of your own problem."""

    def check_keys(self, given: list[str]) -> None:
        """Refuse those that the problem would not read."""
        if self.problem == GRAPH_FILTER:
            stray = [key for key in given if key in ProblemSettings.__annotations__]
        elif self.problem in KEYS or is_plugin(self.problem):
            stray = [k for k in given if k not in ("order", *KEYS.get(self.problem, _OWN_KEYS))]
            self._check_together(given)
        else:
            hint = nearest(self.problem, [GRAPH_FILTER, *KEYS])
            raise ValueError(f"the problem {self.problem!r} is unknown; {hint}")
        if stray:
            owners = " or ".join(f'"{name}"' for name, keys in KEYS.items() if stray[0] in keys)
            hint = f"; it goes with problem = {owners}" if owners else ""
            raise ValueError(f"`{stray[0]}` has no meaning for the problem {self.problem}{hint}")

    def _check_together(self, given: list[str]) -> None:
        for pair in ({"node", "split"}, {"values", "samples"}):
            if pair <= set(given):
                raise ValueError("give `{}` or `{}`, not both".format(*sorted(pair)))
        if self.concentration and self.split != "dirichlet":
            raise ValueError('`concentration` goes only with split = "dirichlet"')
        if self.positive is not None and self.loss != "logistic":
            raise ValueError('`positive` goes only with loss = "logistic"')
        if self.samples is None and self.problem == "table":
            raise ValueError("a table needs `samples`: a file, or a number of rows to draw")
        if isinstance(self.samples, int) and self.problem != "table":
            raise ValueError("`samples` should be a file: only a table's can be drawn")
        if self.problem != "regression" and not isinstance(self.samples, Path):
            idle = (*_READING, "target", "positive") if self.samples else _ROWS
            if stray := [key for key in given if key in idle]:
                raise ValueError(f"`{stray[0]}` needs a file of `samples`")
