"""What every host of a run is told, whichever nodes it holds."""

from dataclasses import dataclass, field

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.measure import MSD, Measure
from graphlms.agents.plugins import Plugins
from graphlms.network.faults.base import Fault
from graphlms.network.links.settings import LinkSettings
from graphlms.network.links.timing import Timing


@dataclass(frozen=True, kw_only=True)
class Experiment:
    seed: int
    iterations: int
    runs: int
    first_run: int = 0
    order: int
    algorithms: tuple[Algorithm, ...]
    score_from: int
    """The summary's errors are means from this iteration on."""
    marks: tuple[int, ...] = ()
    """The iterations after which the measures beside the headline are taken."""
    headline: Measure = MSD
    scores_mean: bool = False
    """Whether the headline is that of the nodes' mean estimate, and so is known only at marks."""
    error_limit: float
    """A squared error above this is divergence."""
    faults: tuple[Fault, ...] = ()
    muted: frozenset[int] = frozenset()
    """Faults that do nothing, while the same nodes are scored as if they did."""
    links: LinkSettings = field(default_factory=LinkSettings)
    plugins: Plugins = field(default_factory=Plugins)
    may_pad: bool = True
    """Whether nodes of different degrees may share a batch. A trial of users' code tells."""
    trace: range = range(0)
    """The iterations whose messages are listed, on the links marked `traced`."""
    traced_nodes: tuple[int, ...] = ()
    moments: int = 0
    """The most moments (samples of every node and link) that are kept."""
    spans_a_moment: int = 1
    """The fewest spans between two moments."""
    timings: tuple[Timing, ...] = ()
    """Each algorithm's timing, if there are clocks. Each then runs in an experiment of its own."""

    @property
    def run_numbers(self) -> range:
        return range(self.first_run, self.first_run + self.runs)

    @property
    def contends(self) -> bool:
        """Whether the radios contend for the air, and so need a medium."""
        return self.links.is_csma and bool(self.timings)
