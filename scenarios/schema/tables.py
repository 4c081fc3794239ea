"""The tables of a scenario file. Those of the graph, algorithms, faults and links live beside the
code that they steer."""

from dataclasses import dataclass, field, fields
from typing import Annotated, Any, Literal

from annotated_types import Ge, Gt, Le, Lt, MaxLen, MinLen

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.clock_settings import ClockSettings
from graphlms.agents.settings import Count, Label, NonNegative, Positive, Settings, Whole
from graphlms.network.faults import Fault
from graphlms.network.links.settings import LinkSettings
from graphlms.network.runtime.settings import Runtime
from graphlms.problems.recording.keys import RecordingSettings
from graphlms.problems.synthetic.cluster_keys import ClusterSpec
from graphlms.readers.graphs.settings import GraphSettings
from graphlms.scenarios.schema.problem import ProblemSettings
from graphlms.scenarios.schema.stop import StopSettings

MAX_ORDER = 100_000
MAX_FILTER_ORDER = 64
MAX_RUNS = 100_000
MAX_ITERATIONS = 100_000_000

Filter = Annotated[tuple[float, ...], MinLen(1), MaxLen(MAX_ORDER)]
_SYNTHETIC_KEYS = (
    "filters",
    "clusters",
    "input_variance",
    "noise_variance",
    "input_memory",
    "input_coupling",
    "noise_tails",
)


@dataclass(frozen=True, kw_only=True)
class DataSettings(ProblemSettings, RecordingSettings):
    """Synthetic data, or a recording if `input` is given."""

    filters: Annotated[tuple[Filter, ...], MinLen(1)] | Count | Literal["per-node"] | None = None
    """The true filters, one per cluster; or how many to draw evenly from [0, 1]; or `per-node` to
    draw one for each node. Default: the paper's three, or three drawn ones at another order."""
    clusters: ClusterSpec = None
    """Lists of labels, `connected`, `{ file = ... }` or `{ attribute = ... }`. Default: near-equal
    blocks of consecutive nodes."""
    input_variance: Positive | tuple[Positive, Positive] | None = None
    """Of x, or the range that each node's is drawn from. Default: [1.0, 1.5]."""
    noise_variance: NonNegative | tuple[NonNegative, NonNegative] | None = None
    """Of v, likewise. Default: [0.1, 0.15]."""
    input_memory: Annotated[float, Gt(-1), Lt(1)] | None = None
    """The correlation of x from one iteration to the next."""
    input_coupling: float | None = None
    """Correlates x across the graph: the weight of the neighbours' innovations beside one's own."""
    noise_tails: Annotated[float, Gt(2)] | None = None
    """Heavy-tailed noise: Student's t with this many degrees of freedom, at the same variance."""
    order: Annotated[int, Ge(1), Le(MAX_ORDER)] | None = None
    """M, the number of coefficients. Default: that of `filters`, or 3; for `average`, 1. A graph
    filter has at most 64."""

    def __post_init__(self) -> None:
        given = [key.name for key in fields(self) if getattr(self, key.name) is not None]
        given.remove("problem")
        self.check_keys(given)
        if self.problem == "graph-filter":
            self._check_graph_filter(given)
        self._check_shapes()

    def _check_graph_filter(self, given: list[str]) -> None:
        order = len(self.filters[0]) if isinstance(self.filters, tuple) else self.order or 0
        if order > MAX_FILTER_ORDER:
            raise ValueError(f"a graph filter's order is at most {MAX_FILTER_ORDER}, not {order:,}")
        if self.input is None:
            if stray := [key for key in given if key not in (*_SYNTHETIC_KEYS, "order")]:
                raise ValueError(f"`{stray[0]}` is for recorded data, but there is no `input`")
        elif stray := [key for key in given if key in _SYNTHETIC_KEYS]:
            raise ValueError(f"`{stray[0]}` is for synthetic data, but there is an `input`")
        else:
            self._check_task(self.order)

    def _check_shapes(self) -> None:
        if isinstance(self.filters, tuple):
            lengths = {len(row) for row in self.filters}
            if len(lengths) > 1:
                raise ValueError(f"the filters differ in length: {sorted(lengths)}")
            if self.order not in (None, *lengths):
                raise ValueError(f"order is {self.order}, but filters have {min(lengths)} entries")
        for key in ("input_variance", "noise_variance"):
            if isinstance(span := getattr(self, key), tuple) and span[0] > span[1]:
                raise ValueError(f"`{key}` is [least, most]")


@dataclass(frozen=True, kw_only=True)
class TraceSettings(Settings):
    """Record what some nodes read, hold, send and hear in each iteration of the first run."""

    nodes: tuple[Label, ...] = ()
    """Their labels."""
    start: Whole = 0
    """The first iteration."""
    stop: Whole | None = None
    """The first iteration that is left out."""


@dataclass(frozen=True, kw_only=True)
class ReportSettings(Settings):
    """What is worked out beside the run."""

    fault_impact: bool = True
    """Repeat the run without each fault, on the same random numbers, to measure what it added."""
    target: float | None = None
    """The error to count bytes and iterations up to: MSD in dB, or the MSE of a recording.
    Default: 3 dB above the best final error, of a run or a whole sweep; none for a recording."""
    moments: Whole | None = None
    """The most moments at which every node and link is recorded, for `explore.html`; 0 for none.
    Default: 100, but down to 8 on a large graph."""


@dataclass(frozen=True, kw_only=True)
class ScenarioSettings(Settings):
    """The keys at the top of the file."""

    description: str = ""
    """One line, for `graphlms list` and the report."""
    seed: Whole = 1
    """Decides every random draw."""
    iterations: Annotated[int, Ge(1), Le(MAX_ITERATIONS)] | None = None
    """Default: 2000, or all the rows of a recording."""
    runs: Annotated[int, Ge(1), Le(MAX_RUNS)] = 1
    """Monte-Carlo runs, on one graph, each with its own signals, noise and random faults."""
    graph: GraphSettings = field(default_factory=GraphSettings)
    data: DataSettings = field(default_factory=DataSettings)
    algorithm: Annotated[tuple[Algorithm, ...], MinLen(1), MaxLen(100)] = (Algorithm(),)
    fault: tuple[Fault, ...] = ()
    links: LinkSettings = field(default_factory=LinkSettings)
    clock: ClockSettings = field(default_factory=ClockSettings)
    trace: TraceSettings = field(default_factory=TraceSettings)
    report: ReportSettings = field(default_factory=ReportSettings)
    stop: StopSettings = field(default_factory=StopSettings)
    runtime: Runtime = field(default_factory=Runtime)
    sweep: dict[str, Annotated[list[Any], MinLen(1)]] = field(default_factory=dict)
    """Dotted keys, each with a list of values. Every combination is run."""
