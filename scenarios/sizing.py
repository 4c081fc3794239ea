"""What a job will need and send, worked out before it starts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.engine.stepper import Stepper
from graphlms.network.errors import InputError
from graphlms.network.links.timed.clocks import ticks_before
from graphlms.network.links.timing import Timing
from graphlms.network.runtime.job import Job
from graphlms.scenarios.airtimes import typical_node
from graphlms.scenarios.memory import memory_of

ACTOR_BYTES = 60e6
RAY_BYTES = 400e6
USABLE_SHARE = 0.8
_SAMPLED_ITERATIONS = 20_000


@dataclass(frozen=True)
class Traffic:
    """What one run of one algorithm sends, before resends."""

    messages: float
    payload_bytes: float
    is_exact: bool
    """If false, these are upper bounds: what is sent depends on the data, on nodes being up, on
    links being there or on room in the queues."""


class Sizing:
    """Builds one node of about the mean degree, and scales up from it."""

    def __init__(self, job: Job) -> None:
        self.job = job

    @cached_property
    def _stepper(self) -> Stepper:
        return typical_node(self.job)

    def port_names(self) -> list[str]:
        ports = [port for execution in self._stepper.executions for port in execution.ports]
        return sorted({name for port in ports for name in port.names})

    def memory(self) -> float:
        """Bytes on all hosts and in the driver together."""
        return memory_of(self.job)

    def traffic(self) -> list[Traffic]:
        experiment, every = self.job.experiment, self.job.topology.links_in
        receivers = np.bincount(every.sender[every.exists], minlength=len(self.job.labels))
        predictions = []
        for at, ledger in enumerate(self._stepper.ledgers):
            steps, is_exact = self._steps(experiment.timings[at] if experiment.timings else None)
            sampled = range(min(int(steps.max()), _SAMPLED_ITERATIONS))
            scale = steps.max() / max(1, len(sampled))
            links, senders = (
                _still_stepping(steps, weights, np.array(sampled) * scale)
                for weights in (receivers, receivers > 0)
            )
            payload = messages = 0.0
            is_exact &= scale == 1 and not self._stepper.faults.downing
            for message in ledger.messages:
                streams, reach = [p.stream for p in message.pipelines], np.zeros(len(sampled))
                is_broadcast = message.is_broadcast
                for stream in streams:
                    sizes = stream.sizes(sampled)
                    is_single = stream.settings.to == "random" and stream.is_plain
                    payload += float(sizes @ (senders if is_single or is_broadcast else links))
                    reach += (sizes > 0) * (senders if is_single else links)
                    is_exact &= not stream.may_stay_silent
                messages += float(reach.clip(0, links).sum())
            predictions.append(Traffic(messages * scale, payload * scale, bool(is_exact)))
        return predictions

    def _steps(self, timing: Timing | None) -> tuple[Array, bool]:
        """Each node's steps, and whether its clock, radio and links let it send all that is due."""
        nodes, end = np.arange(len(self.job.labels)), self.job.experiment.iterations
        if timing is None:
            return np.full(len(nodes), end), True
        timetable = self.job.topology.timetable
        may_skip = (
            timing.may_back_up or timing.has_batteries or (timetable and timetable.may_vanish)
        )
        if timing.is_free:
            return ticks_before(timing, np.array([end]), nodes)[0], not may_skip
        return np.full(len(nodes), end), not may_skip


def _still_stepping(steps: Array, weights: Array, counts: Array) -> Array:
    """For each count: the summed weights of the nodes that take more steps than that."""
    order = steps.argsort()
    ended = np.append(0, weights[order].cumsum())[steps[order].searchsorted(counts, "right")]
    return (weights.sum() - ended).astype(float)


def hosts_that_fit(
    nodes: int, needed: float, actors: int | None, available: float, cores: int
) -> int:
    """An actor per node if they fit, else one per core; or `actors`, if those fit."""
    room = (USABLE_SHARE * available - needed - RAY_BYTES) / ACTOR_BYTES
    wanted = min(nodes, actors or nodes)
    if wanted <= room:
        return wanted
    if actors is None and room >= 1:
        return min(nodes, cores, int(room))
    check_fits(needed + RAY_BYTES + (wanted if actors else 1) * ACTOR_BYTES, available)
    return wanted if actors else 1


def check_fits(needed: float, available: float) -> None:
    if needed > USABLE_SHARE * available:
        raise InputError(
            f"the run needs about {needed / 1e9:,.1f} GB of memory, and "
            f"{USABLE_SHARE * available / 1e9:,.1f} GB can be spared; "
            "use fewer runs, nodes, algorithms, iterations, traced messages or actors"
        )
