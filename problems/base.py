"""The graph and the data of a scenario, whatever its problem."""

from collections.abc import Callable
from dataclasses import dataclass, field

from graphlms.agents.memory import Array
from graphlms.network.graphs.graph import Graph
from graphlms.network.problems.base import Problem
from graphlms.problems.recording import tasks
from graphlms.scenarios.schema.tables import DataSettings


@dataclass(frozen=True)
class Data:
    graph: Graph
    settings: DataSettings
    """With the defaults written out."""
    problem: Problem
    iterations: int
    score_from: int
    usual_error: float
    """The squared error of knowing nothing, roughly."""
    input_scale: float
    """The input's variance, to which default steps are scaled. The paper's counts as 1."""
    curvature: float | None = None
    """L, the largest of a node's cost, if that is fixed. Default steps are then scaled to it."""
    is_sampled: bool = False
    """Whether the gradients of such a cost are noisy."""
    measure: Callable[[Array], dict[str, Array]] | None = None
    """The gap in cost and the held-out scores at offsets from a common optimum, a column each."""
    task: tasks.Task | None = None
    times: Array | None = None
    notes: tuple[str, ...] = ()
    given: dict[str, Array] = field(default_factory=dict)
    """The recordings in the graph's order, if any came as a Python object."""
    entries: tuple[str, ...] = ()
    """The names of the regressor's entries, if it is the one over graph and time."""

    @property
    def order(self) -> int:
        """The number of unknowns at a node."""
        return self.settings.order or len(self.entries)


def steady_part(iterations: int | None) -> tuple[int, int]:
    """The number of iterations, and the first of the last tenth, which the summary scores."""
    iterations = iterations or 2000
    return iterations, iterations - max(1, iterations // 10)
