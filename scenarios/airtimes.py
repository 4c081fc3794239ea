"""What each algorithm asks of the radios, found by building one node."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.engine.blame import blamed_on_plugin
from graphlms.network.engine.stepper import Stepper
from graphlms.network.graphs.topology import Links, Topology
from graphlms.network.lanes.batch import Batch
from graphlms.network.links.message import Message
from graphlms.network.links.settings import LinkSettings
from graphlms.network.links.standard import longest_try
from graphlms.network.links.timed.radio import Transmissions, airtime
from graphlms.network.links.timing import Windows
from graphlms.network.runtime.job import Job
from graphlms.scenarios.air import SharedAir

_SAMPLED_STEPS = range(2048)


def typical_node(job: Job, *, has_clock: bool = False) -> Stepper:
    """A stepper for one node of about the mean degree, in two runs. A job with one algorithm
    may keep its clock."""
    experiment = job.experiment if has_clock else replace(job.experiment, timings=())
    degrees = job.topology.nodes.degree
    typical = job.topology.part(np.abs(degrees - degrees.mean()).argmin(keepdims=True))
    with blamed_on_plugin("a rule or fault failed while setting up", experiment.plugins):
        return Stepper(Batch(typical, experiment.seed, range(2)), experiment, job.problem)


@dataclass(frozen=True)
class Transit:
    """Seconds from when the radios are handed the messages of one exchange."""

    sent: Array
    """The seconds until each node's radio is free again."""
    arrived: Array
    """The seconds until arrival, for each outgoing link that exists."""


@dataclass(frozen=True)
class Airtimes:
    """What one step of one algorithm asks of the radios."""

    outwards: Links
    """The links that exist, by their senders."""
    windows: Windows | None
    shortest_period: float
    """The shortest in which shared air carries every node's largest messages. Under CSMA, they
    then fill half of the busiest neighbourhood's air."""
    messages: Array
    """The number of messages that each node sends."""
    slowest: list[Transit]
    """The transit of each exchange, with the largest messages and every resend."""
    quickest: Transit
    """The quickest transit of the first exchange."""
    exchanges: int
    may_fail: bool
    """Whether a message that is due may not come in its round."""
    longest_delay: int

    @property
    def longest_airtime(self) -> Array:
        return np.add.reduce([transit.sent for transit in self.slowest])


class Radios:
    """The engine's own airtimes, for every node at once."""

    def __init__(self, topology: Topology, links: LinkSettings, has_peers: bool = False) -> None:
        self._links, timetable = links, topology.timetable
        self.outwards = outwards = topology.links_out[topology.links_out.exists]
        self._receivers = np.bincount(outwards.sender, minlength=len(topology.nodes))
        firsts = self._receivers.cumsum() - self._receivers
        self._rank = np.arange(len(outwards)) - firsts[outwards.sender]
        """Each link's place in the order in which its sender's messages go."""
        self._latency = outwards.latency
        if has_peers:
            self._receivers, self._rank = self._receivers.clip(0, 1), 0 * self._rank
        if timetable and (most := timetable.most_neighbors):  # any nodes may yet meet
            self._receivers[:], self._rank[:] = most, most - 1
            if isinstance(links.latency, tuple):
                self._latency = np.full(len(outwards), links.latency[1])

    def count(self, messages: list[Message]) -> Array:
        each = [self._receivers.clip(0, 1 if m.is_broadcast else None) for m in messages]
        return sum(each, np.zeros_like(self._receivers))

    def slowest(self, messages: list[Message], windows: Windows | None) -> Transit:
        sizes, turns = [_sizes(message).max() for message in messages], windows
        if self._links.is_csma:  # as if each try had a slot that is as long as it can take
            length = longest_try(self._links, max(sizes, default=0))
            turns = Windows(length, 1, np.zeros(1), is_slotted=True)
        sent, last_bit = self._on_air(messages, sizes, self._links.retries, turns)
        if turns:
            sent, last_bit = turns.at_worst(sent), turns.at_worst(last_bit)
        return Transit(sent, (last_bit + self._latency + self._links.jitter) * bool(messages))

    def quickest(self, messages: list[Message], *, may_skip: bool) -> Transit:
        """A message that `may_skip` others does not wait for them."""
        sizes = [sizes[sizes > 0].min(initial=sizes.max()) for sizes in map(_sizes, messages[:1])]
        sent, last_bit = self._on_air(messages[:1], sizes, 0, None)
        is_unordered = may_skip or self._links.is_slotted
        return Transit(sent, last_bit * (not is_unordered) + self.outwards.latency)

    def shortest_period(
        self, messages: list[Message], air: SharedAir, windows: Windows | None
    ) -> float:
        sizes = [_sizes(message).max() for message in messages]
        if windows:
            sent = self._on_air(messages, sizes, self._links.retries, windows)[0]
            return float(sent.max()) * windows.turns
        if not self._links.is_csma:
            return 0.0
        return 2 * float(air.around(self._on_air(messages, sizes, 0, None)[0]).max())

    def _on_air(
        self, messages: list[Message], sizes: list[int], resends: int, windows: Windows | None
    ) -> tuple[Array, Array]:
        """Nodes with as many receivers are alike, so each such number is one lane."""
        degrees, lane = np.unique(self._receivers, return_inverse=True)
        wanted, senders = np.arange(degrees[-1])[:, None] < degrees, self.outwards.sender
        sent, last_bit = np.zeros(len(lane)), np.zeros(len(senders))
        for message, size in zip(messages, sizes, strict=True):
            payload = np.array(size)
            earlier = (self._links.frames(payload) - 1).clip(0) * (1 + resends)
            broadcast = payload if message.is_broadcast else None
            load = Transmissions(wanted, payload, earlier, 1 + resends, resends, broadcast)
            air = airtime(self._links, load, windows)
            last_bit = sent[senders] + air.last_bits[self._rank, lane[senders]]
            sent = sent + np.atleast_2d(air.total).max(axis=0, initial=0)[lane]
        return sent, last_bit


def airtimes_of(job: Job) -> Iterator[Airtimes]:
    air = SharedAir(job.topology, job.experiment.links, job.experiment.seed)
    experiment, stepper, timetable = job.experiment, typical_node(job), job.topology.timetable
    for algorithm, ledger in zip(experiment.algorithms, stepper.ledgers, strict=True):
        radios = Radios(job.topology, experiment.links, bool(algorithm.peers))
        pipelines = [pipeline for message in ledger.messages for pipeline in message.pipelines]
        fates = [message.fates for message in ledger.messages]
        by_exchange = [
            [message for message in ledger.messages if message.fates.exchange == exchange]
            for exchange in range(len(stepper.row_specs()))
        ]
        may_be_silent = any(pipeline.stream.may_stay_silent for pipeline in pipelines)
        may_skip = may_be_silent or bool(timetable and timetable.may_vanish)
        largest = max((int(_sizes(message).max()) for message in ledger.messages), default=0)
        windows = air.windows(largest, any(message.is_broadcast for message in ledger.messages))
        yield Airtimes(
            outwards=radios.outwards,
            windows=windows,
            shortest_period=radios.shortest_period(ledger.messages, air, windows),
            messages=radios.count(ledger.messages),
            slowest=[radios.slowest(messages, windows) for messages in by_exchange],
            quickest=radios.quickest(by_exchange[0], may_skip=may_skip),
            exchanges=max(1, len({each.exchange for each in fates})),
            may_fail=any(each.may_lose or each.longest_delay for each in fates)
            or may_be_silent
            or bool(experiment.links.battery or (timetable and timetable.may_lose)),
            longest_delay=max((each.longest_delay for each in fates), default=0),
        )


def _sizes(message: Message) -> Array:
    return np.add.reduce([pipeline.stream.sizes(_SAMPLED_STEPS) for pipeline in message.pipelines])
