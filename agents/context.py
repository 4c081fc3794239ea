"""What programs and rules are told of a scenario before it runs, to choose their defaults."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from graphlms.agents.algorithm import Algorithm

Objection = tuple[str, str]
"""A key of the algorithm, and what is wrong with it."""


@dataclass(frozen=True, kw_only=True)
class Traits:
    """What a problem gives the nodes."""

    is_shared: bool = False
    """All nodes seek the same optimum, which unequal weights would move."""
    has_gradient: bool = True
    """If not, the nodes only average what they start from."""
    is_convex: bool = True
    """If not, no optimum is known, and no step is known to be stable."""
    is_float32: bool = False
    """The unknowns are a model's, which the nodes hold and send as float32."""
    has_regressors: bool = False
    """A sample is a regressor with its output, which a node's sensors read."""
    has_signals: bool = False
    """Signals travel between the nodes to make those regressors."""
    is_shifted: bool = False
    """The regressor is the paper's, of shifted signals."""
    is_recorded: bool = False
    """The samples were measured, so there are no true filters or clusters."""


class GraphFacts(Protocol):
    """Matrices are SciPy's sparse ones, with a row for each receiver."""

    nodes: int
    links: int

    def weights(self, combine: str | None) -> Any:
        """W while all neighbours are trusted and heard."""

    def lowest_eigenvalue(self, combine: str | None) -> float:
        """The lowest eigenvalue of W."""

    def shares(self) -> Any:
        """C, by which each node splits evenly between itself and those it reaches."""

    def trial(self) -> range:
        """As many iterations as a trial on this graph needs and can afford."""


@dataclass(frozen=True, kw_only=True)
class Context:
    problem: str
    """Its name, for messages."""
    traits: Traits
    order: int
    curvature: float | None
    """L, the largest of a node's cost. None on a stream, where each sample is a cost of its own."""
    is_sampled: bool
    """Whether the gradients of a fixed cost are noisy."""
    input_scale: float
    """The input's variance, to which default steps are scaled. The paper's counts as 1."""
    peak_variance: float
    """The largest variance of the input at any node."""
    duty_cycles: tuple[int, ...]
    """The periods with which nodes sleep."""
    graph: GraphFacts
    rule: Callable[[str, Algorithm], Any]
    """The class of an algorithm's `adapt`, `trust` or `combine` rule."""


def rounded(step: float) -> float:
    """Round to two digits, so that a default that follows the data is alike on every processor."""
    return float(f"{step:.2g}")
