"""How much work a run is, and whether one actor should do it alone."""

from typing import NamedTuple

from graphlms.analysis.results import impact
from graphlms.network.runtime.checkpoint_policy import guessed_seconds
from graphlms.network.runtime.job import Job
from graphlms.scenarios import sizing
from graphlms.scenarios.setup import Setup

_CELL_ACTOR_BYTES = 200e6
"""The memory of an actor that runs whole cells, with pandas and SciPy loaded."""
_WORTH_SPLITTING_SECONDS = 0.005
"""An iteration that is guessed to take less gains little from several actors."""
_ACTOR_START_SECONDS = 0.4
_ACTOR_ROUND_SECONDS = 1e-4


class Twin(NamedTuple):
    """A job without some faults."""

    name: str
    job: Job
    faults: frozenset[int]

    @property
    def description(self) -> str:
        return (
            f"the twin without {f'fault {min(self.faults)}' if len(self.faults) == 1 else 'faults'}"
        )


class Workload(NamedTuple):
    nodes: int
    memory: float
    rounds: int
    """The iterations of all its jobs."""
    work: int
    """Iterations × algorithms, with those of the twins."""
    round_seconds: float
    """A generous guess, for one core."""


def twins_of(setup: Setup) -> list[Twin]:
    """The twins that measure the faults' impact. The centralised bound has none."""
    is_wanted = setup.settings.report.fault_impact
    groups = impact.twins(len(setup.settings.fault)) if is_wanted else []
    return [
        Twin(f"twin-{number}-{min(faults)}", job.without(faults), faults)
        for number, job in enumerate(setup.job.split())
        if not job.is_centralized
        for faults in groups
    ]


def work_of(setup: Setup, *, has_twins: bool) -> int:
    jobs = [*setup.job.split(), *(twin.job for twin in twins_of(setup) if has_twins)]
    return sum(job.experiment.iterations * len(job.experiment.algorithms) for job in jobs)


def workload_of(setup: Setup, *, has_twins: bool) -> Workload:
    return Workload(
        setup.graph.nodes,
        sizing.Sizing(setup.job).memory(),
        sum(job.experiment.iterations for job in setup.job.split()),
        work_of(setup, has_twins=has_twins),
        guessed_seconds(setup.job),
    )


def whole_ones(loads: dict[int, Workload], actors: int, memory: float) -> set[int]:
    """The cells that are best run each on one actor. They must fit in an actor's share of the
    memory, and large ones must be enough to keep all the actors busy."""
    share = (sizing.USABLE_SHARE * memory - sizing.RAY_BYTES) / min(actors, len(loads))
    fitting = {number for number, load in loads.items() if load.memory + _CELL_ACTOR_BYTES <= share}
    if len(fitting) >= actors:
        return fitting
    return {number for number in fitting if loads[number].round_seconds < _WORTH_SPLITTING_SECONDS}


def seconds_on_node_actors(loads: list[Workload], cores: int) -> float:
    """Roughly the seconds that an actor per node adds to those workloads."""
    start = _ACTOR_START_SECONDS * max(load.nodes for load in loads)
    return (start + _ACTOR_ROUND_SECONDS * sum(load.nodes * load.rounds for load in loads)) / cores
