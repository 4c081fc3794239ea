"""From a scenario to a job that hosts can run. Input errors surface here, before any actor."""

from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.context import Context
from graphlms.agents.program import Program
from graphlms.network.engine.experiment import Experiment
from graphlms.network.engine.marks import marks
from graphlms.network.errors import InputError
from graphlms.network.faults import Fault
from graphlms.network.faults.world import Move
from graphlms.network.graphs.graph import Graph
from graphlms.network.graphs.topology import Topology
from graphlms.network.links.settings import LinkSettings
from graphlms.network.links.timing import Timing
from graphlms.network.runtime.job import Job
from graphlms.problems.base import Data, Inputs
from graphlms.readers.targets import find_nodes
from graphlms.scenarios.air import with_access
from graphlms.scenarios.algorithms import context_of, program_of, remarks, resolved_algorithms
from graphlms.scenarios.horizon import horizon_to_set
from graphlms.scenarios.ports import check_ports
from graphlms.scenarios.schema.scenario import Scenario
from graphlms.scenarios.schema.tables import ScenarioSettings
from graphlms.scenarios.signals import Lateness, with_buffer
from graphlms.scenarios.timing import assumed_paces, is_timed, timed
from graphlms.scenarios.topology import build_topology
from graphlms.scenarios.trials import tried

DIVERGENCE = 1e8
"""A squared error this many times that of knowing nothing is divergence."""
MAX_TRACE = 20_000_000
_MOMENTS_OF_NODES_AND_LINKS = 4_000_000
_MOMENTS_FOR_A_RUN = 100_000
"""A moment costs the same for any number of runs, so few runs can afford few of them."""
_LARGE_MOMENT = 2_000
"""The nodes and links per run above which a moment is too slow to take in every span."""


@dataclass(frozen=True)
class Setup:
    scenario: Scenario
    settings: ScenarioSettings
    """The scenario's settings, with the defaults written out."""
    data: Data
    job: Job
    """Holds every algorithm, the centralised ones too."""
    signal_notes: tuple[str, ...] = ()

    @property
    def graph(self) -> Graph:
        return self.data.graph

    @property
    def context(self) -> Context:
        return context_of(self.scenario, self.data)

    def timing(self, algorithm: Algorithm) -> Timing | None:
        timings = self.job.experiment.timings
        names = [each.name for each in self.settings.algorithm]
        return timings[names.index(algorithm.name)] if timings else None

    def program(self, algorithm: Algorithm) -> type[Program]:
        return program_of(algorithm, self.scenario.plugins)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was read, and what was assumed."""
        return (*self.graph.notes, *self.data.notes, *self.job.topology.notes, *self.choices)

    @property
    def choices(self) -> list[str]:
        """What was chosen for the user, where the scenario is silent."""
        return [*assumed_paces(self.scenario.settings, self.job), *self.signal_notes]


def prepare(scenario: Scenario) -> Setup:
    with scenario.blamed():
        data = load_data(scenario)
        links, idle_keys = with_access(scenario.settings.links, data.graph)
        settings = _resolved(scenario, data, links)
        said = (*remarks(settings.algorithm, data, scenario.plugins), *idle_keys)
        data = replace(data, notes=(*data.notes, *said))
        for index, fault in enumerate(settings.fault):
            _check_fault(fault, data, f"fault.{index}")
        topology = build_topology(settings, data)
        experiment = Experiment(
            seed=settings.seed,
            iterations=data.iterations,
            runs=settings.runs,
            first_run=settings.first_run,
            marks=(data.scores_mean or marks)(data.iterations),
            scores_mean=bool(data.scores_mean),
            headline=data.headline,
            order=data.order,
            algorithms=settings.algorithm,
            score_from=data.score_from,
            error_limit=_error_limit(settings, data),
            faults=settings.fault,
            links=settings.links,
            plugins=scenario.plugins,
            trace=_traced_iterations(settings, topology, data.iterations),
            traced_nodes=tuple(find_nodes(data.graph, settings.trace.nodes, "trace.nodes")),
            moments=0 if data.scores_mean else _moments(settings, data.graph),
            spans_a_moment=1 + (_moment_size(settings, data.graph) > _LARGE_MOMENT * settings.runs),
        )
        job = Job(experiment, topology, data.problem, settings.runtime)
        _check_moves(job, data)
        check_ports(job)
        if is_timed(settings, job):
            settings, job, notes = timed(settings, job, data)
        else:
            algorithms, late = zip(
                *(with_buffer(a, data, job, Lateness()) for a in settings.algorithm), strict=True
            )
            settings, notes = replace(settings, algorithm=algorithms), [*chain(*late)]
            job = replace(job, experiment=replace(experiment, algorithms=algorithms))
        horizon = horizon_to_set(settings, job, data)
        job = job if horizon else tried(job, settings.data)
    if horizon:
        return prepare(scenario.set({"graph.horizon": horizon}))
    return Setup(scenario, settings, data, job, tuple(notes))


def load_data(scenario: Scenario) -> Data:
    settings = scenario.settings
    inputs = Inputs(
        settings.seed, settings.iterations, settings.graph, scenario.objects, scenario.plugins
    )
    return settings.data.load(inputs)


def _error_limit(settings: ScenarioSettings, data: Data) -> float:
    # A fault may put estimates as far off as the largest number that it names.
    named = [
        getattr(f, key, 0) for f in settings.fault for key in ("size", "std", "value", "to", "by")
    ]
    sizes = [np.max(np.square(n)) for n in named if isinstance(n, int | float | tuple) and n]
    return DIVERGENCE * float(max([data.usual_error, *sizes]))


def _traced_iterations(settings: ScenarioSettings, topology: Topology, iterations: int) -> range:
    if not settings.trace.nodes:
        return range(0)
    traced = range(settings.trace.start, min(settings.trace.stop or iterations, iterations))
    rows = len(traced) * int(topology.links_in.traced.sum()) * len(settings.algorithm)
    if not 0 < rows <= MAX_TRACE:
        raise InputError(f"trace: {rows:,} messages; it must be from 1 to {MAX_TRACE:,}")
    return traced


def _moments(settings: ScenarioSettings, graph: Graph) -> int:
    if settings.report.moments is not None:
        return settings.report.moments
    size = _moment_size(settings, graph)
    affordable = max(20, _MOMENTS_FOR_A_RUN * settings.runs // size)
    return min(100, affordable, max(8, _MOMENTS_OF_NODES_AND_LINKS // size))


def _moment_size(settings: ScenarioSettings, graph: Graph) -> int:
    return (graph.nodes + graph.links) * len(settings.algorithm)


def _resolved(scenario: Scenario, data: Data, links: LinkSettings) -> ScenarioSettings:
    settings = scenario.settings
    is_object = "graph" in scenario.objects
    usual_unit = 1.0 if is_object else settings.graph.usual_unit
    return replace(
        settings,
        iterations=data.iterations,
        graph=settings.graph if is_object else settings.graph.resolved(),
        data=data.settings,
        algorithm=resolved_algorithms(scenario, data),
        links=replace(links, meters_per_unit=links.meters_per_unit or usual_unit),
    )


def _check_fault(fault: Fault, data: Data, place: str) -> None:
    if fault.start >= data.iterations:
        raise InputError(
            f"{place}: it can never fire: it starts at {fault.start:,}, "
            f"and there are {data.iterations:,} iterations"
        )
    data.check_fault(fault, place)


def _check_moves(job: Job, data: Data) -> None:
    faults = job.experiment.faults
    moves = [(at, fault) for at, fault in enumerate(faults) if isinstance(fault, Move)]
    if len(moves) == 1 and data.model:
        at, move = moves[0]
        if (data.model.sensors.cluster[job.targets_of(at)] == move.cluster).all():
            raise InputError(
                f"fault.{at}: it can never fire: the nodes are in that cluster already"
            )
