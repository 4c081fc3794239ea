"""How long a run will last, from a short trial of its beginning.

Rounds stretch with losses, resends, queues and shared channels, and only the engine knows how.
"""

import math
from dataclasses import replace

import numpy as np

from graphlms.agents.memory import Array
from graphlms.analysis.results.statistics import ratio
from graphlms.analysis.results.track import Track
from graphlms.network.engine.loop import RoundLoop
from graphlms.network.engine.records import Finals
from graphlms.network.engine.seconds import in_iterations
from graphlms.network.runtime.job import Job, Outcome

_STEPS = 128
"""The steps of the slowest node that a dry run covers, if that is not too much work."""
_LEAST_ITERATIONS, _MOST_ITERATIONS = 8, 2048
_MOST_WORK = 20_000_000
"""The most work in a dry run: iterations × nodes and links × the order."""


class DryRun:
    """One run of one algorithm, with batteries that last. Arrays are by node."""

    def __init__(self, job: Job, position: int) -> None:
        whole, self.job = job.experiment, job
        self.timing = timing = whole.timings[position]
        self.algorithm, self.iterations = whole.algorithms[position], self._length()
        experiment = replace(
            whole,
            algorithms=(self.algorithm,),
            timings=(replace(timing, battery=np.full(len(job.labels), np.inf)),),
            iterations=self.iterations,
            runs=1,
            trace=range(0),
            traced_nodes=(),
            moments=0,
        )
        experiment = in_iterations(experiment, job.topology, job.problem)
        # The end of a run would cut off what the radios still hold.
        loop = RoundLoop(replace(experiment, iterations=2**62), job.topology, job.problem)
        try:
            records = loop.advance(0, self.iterations, lambda exchange: None)
            outcome = Outcome(records, Finals.joined(loop.finals()), {})
        finally:
            loop.close()
        self.track = Track(self.algorithm, experiment, outcome, 0)
        self._nodes = outcome.finals.node_times.map(lambda a: a[:, 0] if a.ndim > 1 else a)
        self.misses_faults = self.iterations < whole.iterations and any(
            fault.start or fault.stop or fault.is_in_seconds for fault in whole.faults
        )

    def _length(self) -> int:
        experiment, topology, timing = self.job.experiment, self.job.topology, self.timing
        wanted = _STEPS * (timing.period.max() / timing.slot if timing.is_free else 1)
        if topology.timetable and topology.timetable.may_vanish:
            wanted = _MOST_ITERATIONS
        work = (len(topology.nodes) + len(topology.links_in)) * max(3, experiment.order)
        affordable = np.clip(_MOST_WORK // work, _LEAST_ITERATIONS, _MOST_ITERATIONS)
        return min(experiment.iterations, math.ceil(wanted), int(affordable))

    @property
    def each_iteration(self) -> float:
        """Seconds per iteration, without the first rounds, in which a delay has not reached all."""
        ends, half = np.append(0, self.track.seconds), self.iterations // 2
        return float(ends[-1] - ends[half]) / (self.iterations - half)

    @property
    def seconds(self) -> float:
        rest = self.job.experiment.iterations - self.iterations
        return float(self.track.seconds[-1]) + rest * self.each_iteration

    @property
    def overflowed(self) -> Array:
        """The share of each node's messages that found its queue full."""
        lost = self._by_sender("overflowed")
        offered = self._by_sender("sent") - self._by_sender("resends") + lost
        return lost / offered.clip(1)

    @property
    def airtime(self) -> Array:
        """What a free node's radio needs for all that one step hands it."""
        windows = self.timing.windows
        each = self._nodes.sending / self._nodes.steps.clip(1) * (windows.turns if windows else 1)
        return each / (1 - self.overflowed).clip(1e-9)

    @property
    def late(self) -> float:
        """The share of the delivered messages that came late."""
        traffic = self.track.traffic
        return traffic["late"] / max(1, traffic["delivered"])

    @property
    def misses_messages(self) -> bool:
        """Whether some node may wait for a message that never comes."""
        encodings = self.track.algorithm.signals, self.track.algorithm.estimates
        return bool(self.track.traffic["lost"]) or any(
            e.change or e.probe or e.to == "random" for e in encodings
        )

    @property
    def lifetimes(self) -> Array:
        """Each node's seconds of life, if it goes on as it began. Infinite if it draws nothing."""
        seconds, idling = self.track.seconds[-1], self.job.experiment.links.idle_power
        watts = ratio(self._nodes.drained, seconds)
        if self.timing.is_free:  # the trial need not end with a period
            busy = self._nodes.steps.clip(1) * self.timing.period
            watts = idling + (watts - idling) * seconds / busy
        return np.nan_to_num(ratio(self.timing.battery, watts), nan=np.inf)

    def _by_sender(self, column: str) -> Array:
        senders = self.job.topology.links_in.sender
        return np.bincount(senders, self.track.link_traffic[column], len(self.job.labels))
