"""The tables of a scenario file. Those of the graph, data, algorithms, faults and links live
beside the code that they steer."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from annotated_types import Ge, Le, MaxLen, MinLen

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.clock_settings import ClockSettings
from graphlms.agents.settings import Label, Settings, Whole
from graphlms.network.faults import Fault
from graphlms.network.links.settings import LinkSettings
from graphlms.network.runtime.settings import Runtime
from graphlms.problems.base import ProblemKeys
from graphlms.readers.graphs.settings import GraphSettings
from graphlms.scenarios.schema.stop import StopSettings

MAX_RUNS = 100_000
MAX_ITERATIONS = 100_000_000


@dataclass(frozen=True, kw_only=True)
class TraceSettings(Settings):
    """Record what some nodes read, hold, send and hear in each iteration of the first run."""

    nodes: tuple[Label, ...] = ()
    """The labels of the nodes to trace."""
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
    """The value of the headline measure, such as the MSD in dB, whose cost is counted: until the
    curve reaches it and stays there. [Results](results.md) gives the default."""
    moments: Whole | None = None
    """The most [moments](exploring.md#moments) to record. Default: 100, or fewer on a large
    graph."""


@dataclass(frozen=True, kw_only=True)
class ScenarioSettings(Settings):
    """These keys stand before the first table."""

    description: str = ""
    """One line, for `graphlms list` and the report."""
    seed: Whole = 1
    """The seed of every random draw."""
    iterations: Annotated[int, Ge(1), Le(MAX_ITERATIONS)] | None = None
    """The length of a run. Default: 2000, or all the rows of a recording."""
    runs: Annotated[int, Ge(1), Le(MAX_RUNS)] = 1
    """Monte-Carlo runs, on one graph, each with its own signals, noise and random faults."""
    first_run: Annotated[int, Ge(0), Le(10**9)] = 0
    """The number of the first run. A run's draws depend only on its number, so `first_run = 17`
    with `runs = 1` is run 17 alone."""
    graph: GraphSettings = field(default_factory=GraphSettings)
    data: ProblemKeys = field(default_factory=ProblemKeys)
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
    search: dict[str, Any] = field(default_factory=dict)
    """What [`graphlms search`](#search) looks for. A plain run ignores it."""
