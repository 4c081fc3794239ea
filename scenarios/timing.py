"""From a scenario's clock and radio keys to each algorithm's `Timing`."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.clock_settings import ClockSettings
from graphlms.agents.guard import reads_count
from graphlms.agents.memory import Array
from graphlms.network.errors import InputError
from graphlms.network.lanes.draws import generator_for
from graphlms.network.links.timed.clocks import TIE, steps_missed
from graphlms.network.links.timing import Timing
from graphlms.network.runtime.job import Job
from graphlms.problems.base import Data
from graphlms.readers.targets import find_nodes
from graphlms.scenarios.airtimes import Airtimes, airtimes_of
from graphlms.scenarios.schema.tables import ScenarioSettings
from graphlms.scenarios.signals import Lateness, with_buffer

USUAL_QUEUE = 16
USUAL_COMPUTE, USUAL_PERIOD = 0.001, 0.1
"""The default seconds, where nothing else in the scenario sets the pace."""
LATE_ROUNDS = 7
"""A node that waits has no use for a message that is later than this, beyond what faults add."""
MAX_DEPTH = 1024
FEW_CLOCKS = 6
"""Up to this many clocks, it is quicker to give each its own batches, which rest between ticks."""


def is_timed(settings: ScenarioSettings, job: Job) -> bool:
    clocks = [settings.clock, *(algorithm.clock for algorithm in settings.algorithm)]
    has_seconds = any(fault.is_in_seconds for fault in settings.fault)
    has_clock = any(clock != ClockSettings() for clock in clocks)
    return has_clock or has_seconds or settings.links.takes_time or bool(job.topology.timetable)


def timed(
    settings: ScenarioSettings, job: Job, data: Data
) -> tuple[ScenarioSettings, Job, list[str]]:
    """The settings and the job with clocks and buffers written out, and notes on late signals."""
    if all(algorithm.is_centralized for algorithm in settings.algorithm):
        raise InputError(
            "algorithm: `centralized` sends nothing and takes no time; add one that does"
        )
    algorithms, timings, notes = [], [], []
    for at, (algorithm, airtimes) in enumerate(
        zip(settings.algorithm, airtimes_of(job), strict=True)
    ):
        own = {key: value for key, value in vars(algorithm.clock).items() if value is not None}
        place = f"algorithm.{at}.clock" if own else "clock"
        builder = _Builder(settings, job, data, airtimes, algorithm.local_steps, place)
        clock = builder.resolved(replace(settings.clock, **own))
        timing = builder.timing(clock)
        algorithm, said = with_buffer(algorithm, data, job, builder.lateness(timing))
        algorithms.append(replace(algorithm, clock=clock))
        timings.append(replace(timing, depth=builder.depth(timing, algorithm.signal_buffer or 0)))
        notes += said
    experiment = replace(job.experiment, algorithms=tuple(algorithms), timings=tuple(timings))
    return _with_clocks(settings, algorithms), replace(job, experiment=experiment), notes


def _with_clocks(settings: ScenarioSettings, algorithms: list[Algorithm]) -> ScenarioSettings:
    """What all share stays in `[clock]`, so that an edit there counts in a stored scenario."""
    clocks = [vars(algorithm.clock) for algorithm in algorithms]
    alike = {key: value for key, value in clocks[0].items() if all(c[key] == value for c in clocks)}
    shared = replace(settings.clock, **alike)
    own = [{key: c[key] for key in c if c[key] != getattr(shared, key)} for c in clocks]
    written = (
        replace(a, clock=ClockSettings(**keys)) for a, keys in zip(algorithms, own, strict=True)
    )
    return replace(settings, clock=shared, algorithm=tuple(written))


def assumed_paces(given: ScenarioSettings, job: Job) -> list[str]:
    """Notes on a default `compute` or `period`, since every time in the results follows from it."""
    notes, timetable = [], job.topology.timetable
    for own, algorithm in zip(given.algorithm, job.experiment.algorithms, strict=True):
        mode = algorithm.clock.mode
        key = "period" if mode == "free" else "compute"
        stated = [getattr(c, name) for c in (own.clock, given.clock) for name in (key, "compute")]
        stated += [timetable.resolution] if timetable and mode == "free" else []
        stated += [_times(c, algorithm.local_steps) for c in stated if c]
        stated += [max(np.ravel([*c.values()] if isinstance(c, dict) else c)) for c in stated if c]
        if (value := getattr(algorithm.clock, key)) and value not in stated:
            is_usual = value in (USUAL_PERIOD, USUAL_COMPUTE)
            whose = "" if is_usual else f" for {algorithm.name}, which the air can carry"
            notes.append(f"nothing sets the pace of `{mode}`, so clock.{key} is {value:g} s{whose}")
    return list(dict.fromkeys(notes))


def _times(seconds: Any, factor: int) -> Any:
    if isinstance(seconds, dict):
        return {label: value * factor for label, value in seconds.items()}
    return tuple(s * factor for s in seconds) if isinstance(seconds, tuple) else seconds * factor


def _rounded_up(seconds: float) -> float:
    """To two digits."""
    digits = 1 - math.floor(math.log10(seconds))
    return round(math.ceil(seconds * 10**digits * (1 - 1e-9)) / 10**digits, digits)


@dataclass
class _Builder:
    settings: ScenarioSettings
    job: Job
    data: Data
    airtimes: Airtimes
    local_steps: int
    place: str

    def resolved(self, clock: ClockSettings) -> ClockSettings:
        timetable, links = self.job.topology.timetable, self.settings.links
        # How often deliveries were measured says nothing of how often a radio can send.
        has_own_time = bool(
            timetable and timetable.duration < math.inf and (timetable.may_vanish or not links.rate)
        )
        has_ticks = bool(clock.period or clock.slot or clock.drift or clock.stagger)
        is_free = has_ticks or links.is_csma or (has_own_time and clock.timeout is None)
        mode = clock.mode or ("free" if is_free else "wait")
        clock = replace(clock, mode=mode)
        if links.is_csma and (mode == "wait" or (clock.timeout is not None and not has_ticks)):
            raise InputError(
                f'{self.place}: links.access is "csma", which needs free clocks; leave out `mode` '
                'and `timeout`, or set links.access to "schedule" or "ideal"'
            )
        if mode == "wait":
            takes_time = any(transit.arrived.any() for transit in self.airtimes.slowest)
            usual = 0.0 if takes_time else USUAL_COMPUTE
            return replace(clock, compute=usual) if clock.compute is None else clock
        if clock.period is None:
            given = clock.compute or 0
            is_busy = np.all(list(given.values()) if isinstance(given, dict) else given)
            usual = timetable.resolution if timetable and has_own_time else USUAL_PERIOD
            longest = float(self._by_node(given, "compute").max()) * self.local_steps
            own = (
                _times(given, self.local_steps)
                if is_busy and not has_own_time
                else max(usual, longest)
            )
            needed = self.airtimes.shortest_period * links.follows_the_standard * (not has_own_time)
            if needed > self._by_node(own, "period").min():
                own = max(_rounded_up(needed), longest)
            clock = replace(clock, period=own)
        if clock.slot is None:
            period, phase = self._ticks(clock)
            multiples = period / period.min()
            is_aligned = np.allclose(multiples, multiples.round(), rtol=1e-12) and not phase.any()
            shortest = self._by_node(clock.period, "period").min()
            clock = replace(clock, slot=float(period.min() if is_aligned else shortest / 10))
        return clock

    def timing(self, clock: ClockSettings) -> Timing:
        """The algorithm's timing, with its `depth` still to be set."""
        links, nodes, is_free = self.settings.links, self.data.graph.nodes, clock.mode == "free"
        compute = self._by_node(clock.compute or 0, "compute") * self.local_steps
        period, phase = self._ticks(clock) if is_free else (np.ones(nodes), np.zeros(nodes))
        timeout = math.inf if is_free or clock.timeout is None else clock.timeout
        clocks, groups = np.unique([period, phase], axis=1, return_inverse=True)
        is_common = clocks.shape[1] == 1
        if is_free:
            self._check_free(clock, period, compute, is_common)
        allowed, ends = (period if is_free else timeout) * TIE, self._exchange_ends(compute)
        may_back_up = (
            links.is_csma
            or self._may_overflow()
            or bool((self.airtimes.longest_airtime > allowed).any())
        )
        sources = self.job.experiment.plugins.sources.values()
        by_clock = clocks.shape[1] <= FEW_CLOCKS or any(map(reads_count, sources))
        longest = (
            ends[-1] if timeout == math.inf else compute.max() + self.airtimes.exchanges * timeout
        )
        under_way = ends[-1] + may_back_up * self._longest_in_queue().max()
        return Timing(
            is_free=is_free,
            compute=compute,
            timeout=timeout,
            exchange_ends=ends,
            has_fixed_rounds=not is_free
            and timeout == math.inf
            and (self.airtimes.may_fail or self._may_overflow()),
            period=period,
            phase=phase,
            slot=clock.slot or 0.0,
            longest_iteration=clock.slot if is_free and clock.slot else float(longest),
            slots_under_way=math.ceil(under_way * TIE / (clock.slot or 1)) * is_free,
            queue=self._queue(),
            windows=self.airtimes.windows,
            compute_power=clock.compute_power or 0.0,
            battery=self._by_node(links.battery or math.inf, "battery"),
            has_batteries=links.battery is not None,
            may_back_up=may_back_up,
            depth=0,
            is_common=is_common,
            clock_groups=groups.ravel() if by_clock and not is_common else None,
        )

    def lateness(self, timing: Timing) -> Lateness:
        senders, is_behind = (
            self.airtimes.outwards.sender,
            timing.may_back_up and not timing.has_fixed_rounds,
        )
        shares = timing.exchanges if self.settings.links.is_csma else 1
        if self.settings.links.is_csma:  # its radios seldom take as long as they could
            is_behind = self.airtimes.shortest_period > 2 * timing.period.min()
        quickest = timing.compute[senders] + self.airtimes.quickest.arrived
        slowest = (timing.compute + is_behind * self._longest_in_queue())[senders]
        slowest = (slowest + self.airtimes.slowest[0].arrived) * shares

        def steps(seconds: Array, delay: Array | int) -> Array:
            if timing.is_free:
                return steps_missed(timing, seconds + delay * timing.slot)
            return np.maximum(steps_missed(timing, seconds), delay)

        return Lateness(lambda delay: steps(quickest, delay), lambda delay: steps(slowest, delay))

    def _exchange_ends(self, compute: Array) -> tuple[float, ...]:
        """When each exchange ends. The next begins at that time for all nodes."""
        ready, ends, senders = compute, [], self.airtimes.outwards.sender
        for transit in self.airtimes.slowest:
            arrived = (ready[senders] + transit.arrived).max(initial=0)
            ends.append(float(max(arrived, (ready + transit.sent).max())))
            ready = np.full(len(compute), ends[-1])
        return tuple(ends)

    def _longest_in_queue(self) -> Array:
        """The seconds that each node takes to send a full queue."""
        steps = np.ceil((self._queue() + 1) / self.airtimes.messages.clip(1))
        return steps * self.airtimes.longest_airtime

    def _check_free(
        self, clock: ClockSettings, period: Array, compute: Array, is_common: bool
    ) -> None:
        assert clock.slot
        problem, place = self.job.problem, self.place
        if clock.slot > period.min() * (1 + 1e-9):
            raise InputError(
                f"{place}.slot: {clock.slot:g} s is longer than the shortest period, "
                f"{period.min():.9g} s, so a slot could hold two ticks of one node"
            )
        if len(slow := np.flatnonzero(compute > self._by_node(clock.period, "period"))):
            raise InputError(
                f"{place}.compute: {self.job.name_nodes(slow)} would take longer for a step than "
                "from one step to the next; lengthen the period"
            )
        if problem.has_one_period and not is_common:
            raise InputError(
                f"{place}: a graph filter adds up signals that all nodes sampled at the same "
                "moments, so they need one period, with no drift or stagger. "
                'Use mode = "wait", or another problem such as "regression"'
            )
        is_finer = not math.isclose(clock.slot, period[0])
        if problem.has_one_period and self.settings.links.is_csma and is_finer:
            raise InputError(
                f"{place}.slot: under CSMA, a graph filter's slot is its period, so leave it out"
            )
        if problem.has_rows and is_finer:
            raise InputError(
                f"{place}.slot: an iteration is a row of the recording, so leave it out"
            )

    def depth(self, timing: Timing, buffer: int) -> int:
        airtimes, period = self.airtimes, timing.period
        messages = LATE_ROUNDS + airtimes.longest_delay + buffer + 1
        if timing.is_free:
            links = self.airtimes.outwards
            leaving = timing.compute + airtimes.longest_airtime * (not timing.may_back_up)
            under_way = leaving[links.sender] + links.latency + self.settings.links.jitter
            under_way += airtimes.longest_delay * timing.slot
            unread = (
                (under_way - timing.slot).clip(0)
                if timing.is_common
                else under_way + period[links.receiver]
            )
            steps = np.ceil(unread / period[links.sender])
            steps += timing.may_back_up * (timing.queue + 1)[links.sender]
            messages = int(steps.max(initial=0)) + 2 + buffer
        if messages > MAX_DEPTH:
            raise InputError(
                f"{self.place}: up to {messages:,} messages could be under way or unread on one "
                f"link, and the limit is {MAX_DEPTH:,}; lengthen the shortest period, or "
                "shorten the longest, the latency or the queue"
            )
        return 1 << (messages - 1).bit_length()

    def _ticks(self, clock: ClockSettings) -> tuple[Array, Array]:
        """Each node's period, and the time of its first tick."""
        period = self._by_node(clock.period, "period")
        off, first = generator_for(self.settings.seed, "clocks").random((2, len(period)))
        period = period * (1 + (clock.drift or 0) * (2 * off - 1))
        return period, first * period * bool(clock.stagger)

    def _queue(self) -> Array:
        usual = np.maximum(USUAL_QUEUE, 2 * self.airtimes.messages)
        given = self.settings.links.queue
        return usual if given is None else np.full(len(usual), given)

    def _may_overflow(self) -> bool:
        """Whether the messages of a single step can overflow a queue."""
        return bool(self.settings.links.rate and (self.airtimes.messages > self._queue() + 1).any())

    def _by_node(self, given: Any, key: str) -> Array:
        place, graph = f"{'links' if key == 'battery' else self.place}.{key}", self.data.graph
        if isinstance(given, tuple):
            if given[0] > given[1]:
                raise InputError(f"{place}: should be [least, most]")
            # One order for all keys, so that a node that computes slowly also ticks slowly.
            share = generator_for(self.settings.seed, "battery" if key == "battery" else "pace")
            return given[0] + (given[1] - given[0]) * share.random(graph.nodes)
        if not isinstance(given, dict):
            return np.full(graph.nodes, float(given))
        named = {label: value for label, value in given.items() if label != "default"}
        values = np.full(graph.nodes, given.get("default", np.nan))
        values[find_nodes(graph, tuple(named), place)] = list(named.values())
        if len(left_out := np.flatnonzero(np.isnan(values))):
            raise InputError(f"{place}: {self.job.name_nodes(left_out)} left out; give a `default`")
        return values
