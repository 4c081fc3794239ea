"""What a problem declares: its keys, and what they load. The rest of graphlms asks only these."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Self

from annotated_types import Ge, Le

from graphlms.agents.algorithm import Algorithm, Encoding
from graphlms.agents.context import Objection, Traits
from graphlms.agents.measure import MSD, Measure
from graphlms.agents.memory import Array
from graphlms.agents.plugins import Plugins
from graphlms.agents.settings import Settings
from graphlms.network.errors import InputError
from graphlms.network.faults import Changing, Fault, Forging, Sensing
from graphlms.network.faults.attacks import Byzantine
from graphlms.network.graphs.graph import Graph
from graphlms.network.problems.base import Problem
from graphlms.problems.filters import Synthetic
from graphlms.readers.graphs.settings import GraphSettings
from graphlms.readers.graphs.sources import build_graph

MAX_ORDER = 10_000_000
USUAL_ITERATIONS = 2000


@dataclass(frozen=True)
class Inputs:
    """What a problem is given of the rest of the scenario."""

    seed: int
    iterations: int | None
    graph_settings: GraphSettings
    objects: Mapping[str, Any]
    """The graph and the data that were given as Python objects, by their keys."""
    plugins: Plugins

    def graph(self, labels: Sequence[str] = (), source: Graph | None = None) -> Graph:
        """Build the graph. It must have a node for each of the data's `labels`."""
        return build_graph(
            self.graph_settings, self.seed, self.objects.get("graph", source), labels
        )

    @property
    def length(self) -> dict[str, Any]:
        """The iterations, and the first of their last tenth, which the summary scores."""
        iterations = self.iterations or USUAL_ITERATIONS
        return {"iterations": iterations, "score_from": iterations - max(1, iterations // 10)}


@dataclass(frozen=True, kw_only=True)
class ProblemKeys(Settings):
    """Keys that every problem takes."""

    problem: str = "graph-filter"
    """`graph-filter`, `regression`, `table`, `average` or `file.py:Class`. See
    [problems](programs.md#problems)."""
    order: Annotated[int, Ge(1), Le(MAX_ORDER)] | None = None
    """The number M of unknowns. Default: that of `filters` or of the samples. Otherwise it is 3,
    but 10 for drawn `samples` and 1 for `average`."""

    name: ClassVar[str]

    @classmethod
    def takes(cls, table: Mapping[str, Any]) -> bool:
        """Whether a `[data]` table is for this problem."""
        return table.get("problem", ProblemKeys.problem) == cls.name

    @classmethod
    def stray(cls, key: str) -> str:
        """Why it does not take a key that another problem with the same name does."""
        return ""

    def load(self, inputs: Inputs) -> "Data":
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Data:
    """A problem as it was loaded. A problem overrides what differs for it."""

    graph: Graph
    settings: ProblemKeys
    """The problem's keys, with the defaults written out."""
    problem: Problem
    """What the hosts get."""
    traits: Traits
    order: int
    iterations: int
    score_from: int
    usual_error: float
    """The squared error of knowing nothing, roughly."""
    headline: Measure = MSD
    """What `World.end` measures. Algorithms are ranked by it, and targets are set in it."""
    measures: tuple[Measure, ...] = ()
    """The measures that it reports beside the headline."""
    of_mean: Callable[[Array], dict[str, Array]] | None = None
    """Gives the measures of the nodes' mean estimate, from its offsets from a shared optimum."""
    scores_mean: Callable[[int], tuple[int, ...]] | None = None
    """With no known optimum, the headline is that of the mean estimate. This gives the iterations
    after which it is scored, from the length of the run."""
    classes: tuple[str, ...] = ()
    class_counts: Array | None = None
    """How many rows of each class each node holds."""
    input_scale: float = 1.0
    curvature: float | None = None
    is_sampled: bool = False
    """For these three, see `Context`."""
    model: Synthetic | None = None
    """The filters and variances that the samples are drawn from, if they are."""
    notes: tuple[str, ...] = ()

    @property
    def has_truth(self) -> bool:
        """Whether each node has a right estimate, by which nodes form true clusters."""
        return self.headline == MSD

    @property
    def labels(self) -> dict[str, str | None]:
        """For the summary: the kind of task, and the simple method that it is compared with."""
        return {"task": "synthetic", "baseline": None}

    @property
    def hops(self) -> int:
        """Over how many links a sample can wait for its signals."""
        return 0

    def missing_signal(self, algorithm: Algorithm) -> Any:
        """The default of an algorithm's `missing_signal`."""
        return "zero" if algorithm.signals.skips else "scale"

    def objections(self, algorithm: Algorithm) -> Iterator[Objection]:
        if algorithm.missing_signal == "infer" and self.missing_signal(algorithm) != "infer":
            yield "missing_signal", "only the regressor over graph and time can infer a signal"
        if algorithm.signals != Encoding() and not self.traits.has_signals:
            yield "signals", f"no signals travel in the problem {self.settings.problem}"

    def check_fault(self, fault: Fault, place: str) -> None:
        if isinstance(fault, Sensing) and not self.traits.has_regressors:
            raise InputError(f"{place}: the problem {self.settings.problem} has no sensors")
        if isinstance(fault, Changing) and not self.model:
            owner = (
                "a recording" if self.traits.is_recorded else f"the problem {self.settings.problem}"
            )
            raise InputError(f"{place}: {owner} has no true filters to change")
        if isinstance(fault, Forging) and fault.flips_labels and not self.problem.flipped():
            raise InputError(
                f"{place}: there are no labels to flip; that takes a table with classes, such as "
                'loss = "softmax", or a problem of your own with `flip_labels`'
            )
        sizes = fault.size if isinstance(fault, Byzantine) else None
        if isinstance(sizes, tuple) and len(sizes) != self.order:
            raise InputError(
                f"{place}.size: has {len(sizes):,} entries, but an estimate has {self.order:,}"
            )

    def user_of_whole_graph(self) -> str | None:
        """What it makes from all links that ever exist, if anything."""
        return "a graph filter's shift" if self.traits.has_signals else None

    def follows_length(self) -> str | None:
        """Why a run of it cannot end early, if it cannot."""
        return None

    def extension_hint(self, score_from: int) -> str:
        """How to make it begin as a shorter run did that was scored from there."""
        return ""

    def starting_error(self, curve: Array) -> float:
        """The error of knowing nothing, by which to judge whether an error has blown up."""
        return self.usual_error

    def input_peaks(self, shift: Any) -> Array | None:
        """The largest square of each entry of the regressor, if that is known: nodes × order."""
        return None

    def truncated(self, iterations: int, score_from: int) -> Self:
        """The data cut to that length, for the results of an interrupted run."""
        return replace(self, iterations=iterations, score_from=score_from)

    def arrays(self, truth: Array, predictions: Mapping[str, Array]) -> dict[str, Array]:
        """The entries of `arrays.npz`, given the final truth and each algorithm's predictions."""
        return {"filters": truth} if self.has_truth else {}
