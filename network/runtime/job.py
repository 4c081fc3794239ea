"""A run as the driver holds it: what goes in, and what comes out."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from graphlms.agents.algorithm import CENTRALIZED, Algorithm
from graphlms.agents.memory import Array
from graphlms.network.engine.experiment import Experiment
from graphlms.network.engine.records import Finals, Records
from graphlms.network.engine.seconds import in_iterations
from graphlms.network.errors import InputError
from graphlms.network.faults.base import Changing, Crashing, Delaying
from graphlms.network.faults.plan import columns_of
from graphlms.network.graphs.topology import Topology
from graphlms.network.lanes.draws import SPAN
from graphlms.network.problems.base import Problem
from graphlms.network.runtime.settings import Runtime


@dataclass(frozen=True)
class Job:
    experiment: Experiment
    topology: Topology
    problem: Problem
    runtime: Runtime = field(default_factory=Runtime)

    @property
    def labels(self) -> Array:
        return self.topology.nodes.label

    @property
    def is_centralized(self) -> bool:
        """Centralised algorithms run in a job of their own, on one host."""
        return self.experiment.algorithms[0].is_centralized

    @property
    def has_crashes(self) -> bool:
        return any(isinstance(fault, Crashing) for fault in self.experiment.faults)

    def split(self) -> list["Job"]:
        """One job for the algorithms that pass messages, and one for the centralised ones, which
        know only of changes in the world. With clocks, each algorithm has its own time and job."""
        return self._parts

    @cached_property
    def _parts(self) -> list["Job"]:
        whole = self.experiment
        parts = [
            replace(whole, algorithms=tuple(a for a in whole.algorithms if not a.is_centralized))
        ]
        if whole.timings:
            parts = [
                in_iterations(
                    replace(whole, algorithms=(algorithm,), timings=(timing,)),
                    self.topology,
                    self.problem,
                )
                for algorithm, timing in zip(whole.algorithms, whole.timings, strict=True)
                if not algorithm.is_centralized
            ]
            _check_starts(parts)
        faults = parts[0].faults
        centralized = replace(
            whole,
            algorithms=tuple(_centralized(a) for a in whole.algorithms if a.is_centralized),
            faults=faults,
            muted=frozenset(at for at, f in enumerate(faults) if not isinstance(f, Changing)),
            trace=range(0),
            moments=0,
            timings=(),
        )
        return [replace(self, experiment=part) for part in (*parts, centralized) if part.algorithms]

    @cached_property
    def _columns(self) -> list[int]:
        return columns_of(self.experiment.faults)

    def targets_of(self, fault: int) -> Array:
        """A mask over the links for a fault on links, else over the nodes."""
        on_links = self.experiment.faults[fault].on_links
        table = self.topology.links_in if on_links else self.topology.nodes
        return table.targeted[:, self._columns[fault]]

    def turning_points(self) -> list[int]:
        """0, the iterations at which a node crashes or restarts, and the end."""
        crashes = [fault for fault in self.experiment.faults if isinstance(fault, Crashing)]
        end = self.experiment.iterations
        moments = {min(at or end, end) for fault in crashes for at in (fault.start, fault.stop)}
        return sorted({0, end} | moments)

    def without(self, faults: frozenset[int]) -> "Job":
        """The same job with those faults muted: its twin."""
        muted = self.experiment.muted | faults
        return replace(self, experiment=replace(self.experiment, muted=muted))

    def parting(self) -> int:
        """The last start of a span at which a longer run is in the same state: nothing has been
        scored yet, and every message so far has the time to arrive."""
        experiment = self.experiment
        delay = sum(fault.longest for fault in experiment.faults if isinstance(fault, Delaying))
        delay += sum(timing.slots_under_way for timing in experiment.timings)
        return max(0, min(experiment.score_from, experiment.iterations - delay)) // SPAN * SPAN

    def crashed_at(self, iteration: int) -> Array:
        crashed = np.zeros(len(self.labels), bool)
        for index, fault in enumerate(self.experiment.faults):
            if isinstance(fault, Crashing) and iteration in fault.period_of_action:
                crashed |= self.targets_of(index)
        return crashed

    def name_nodes(self, ids: Any) -> str:
        shown = ", ".join(repr(self.labels[node]) for node in ids[:5])
        more = f" and {len(ids) - 5:,} more" if len(ids) > 5 else ""
        return f"node{'s' * (len(ids) > 1)} {shown}{more}"


def _check_starts(experiments: list[Experiment]) -> None:
    for at, versions in enumerate(zip(*(part.faults for part in experiments), strict=True)):
        if all(fault.start >= experiments[0].iterations for fault in versions):
            raise InputError(f"fault.{at}: it can never fire: the run ends before its start_s")


def _centralized(algorithm: Algorithm) -> Algorithm:
    lone = algorithm.alone()
    return replace(lone, name=algorithm.name, combine=CENTRALIZED, sequence="adapt-then-combine")


@dataclass
class Outcome:
    records: Records
    finals: Finals
    runtime: dict[str, Any]
