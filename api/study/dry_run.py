"""How long a run will last, from a short trial of its beginning.

Rounds stretch with losses, resends, queues and shared channels, and only the engine knows how.
"""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from graphlms.agents.memory import Array
from graphlms.analysis.results.statistics import ratio
from graphlms.analysis.results.track import Track
from graphlms.network.engine.loop import RoundLoop
from graphlms.network.engine.records import Finals
from graphlms.network.engine.seconds import in_iterations
from graphlms.network.runtime.job import Job, Outcome
from graphlms.scenarios.air import SharedAir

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
        # The end of a run would cut off what the radios still hold. Under CSMA, it books that.
        end = self.iterations if experiment.contends else 2**62
        loop = RoundLoop(replace(experiment, iterations=end), job.topology, job.problem)
        self._may_stay_silent = any(
            pipeline.stream.may_stay_silent
            for message in loop.steppers[0].ledgers[0].messages
            for pipeline in message.pipelines
        )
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
        return self._by_sender("overflowed") / self._by_sender("offered").clip(1)

    @property
    def _on_air(self) -> Array:
        """The seconds that a step's frames would take at each node, if its radio sent them all."""
        links, own = self.job.experiment.links, self.track.broadcast_traffic
        size = (self._by_sender("total_bytes") + own["total_bytes"]) / (1 - self.overflowed).clip(
            1e-9
        )
        if links.is_csma:
            size = sum(
                self._by_sender(c) + own[c] for c in ("offered_bytes", "resent_bytes", "ack_bytes")
            )
            size += links.header_bytes * self._by_sender("resends")
        return size * links.seconds_per_byte / self._nodes.steps.clip(1)

    @property
    def airtime(self) -> Array:
        """What a free node's radio needs for all that one step hands it."""
        windows, links = self.timing.windows, self.job.topology.links_in
        if not (windows and windows.is_slotted):
            return self._on_air * (windows.turns if windows else 1)
        traffic, slots = self.track.link_traffic, np.zeros(len(self.job.labels))
        if windows.is_by_link:
            share = 1 - traffic["overflowed"] / traffic["offered"].clip(1)
            np.maximum.at(slots, links.sender, traffic["transmissions"] / share.clip(1e-9))
        else:
            slots = self._by_sender("transmissions") + self.track.broadcast_traffic["transmissions"]
            slots /= (1 - self.overflowed).clip(1e-9)
        return slots / self._nodes.steps.clip(1) * windows.turns * windows.length

    @cached_property
    def busiest(self) -> tuple[int, float]:
        """The node that senses most frames, its own too, and the share of the time that they would
        fill if none overlapped."""
        experiment, timing = self.job.experiment, self.timing
        air = SharedAir(self.job.topology, experiment.links, experiment.seed)
        pace = timing.period if timing.is_free else self.each_iteration
        shares = air.around(self._on_air / pace, self.seconds)
        return int(shares.argmax()), float(shares.max())

    @property
    def shortest_period(self) -> float:
        """The shortest that the air carries, if all periods shrink or grow alike."""
        timing = self.timing
        pace = timing.period if timing.is_free else np.full(1, self.each_iteration)
        load = (self.airtime / pace).max() if timing.windows else self.busiest[1]
        return float(load * pace.min())

    @property
    def delivery(self) -> float:
        return float(ratio(self.track.traffic["arrived"], self.track.traffic["offered"]))

    @property
    def late(self) -> float:
        """The share of the delivered messages that came late."""
        traffic = self.track.traffic
        return traffic["late"] / max(1, traffic["delivered"])

    @property
    def misses_messages(self) -> bool:
        """Whether some node may wait for a message that never comes."""
        return bool(self.track.traffic["lost"]) or self._may_stay_silent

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
