"""The rules of docs/time.md as a plain event queue. It shares no code with the product."""

import heapq
import math
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count


@dataclass
class Network:
    neighbors: list[list[int]]
    compute: list[float]
    latency: dict[tuple[int, int], float]
    seconds_on_air: float
    queue: float = math.inf
    broadcast: bool = False
    windows: tuple[float, list[int]] | None = None
    """Their length, and each node's turn."""
    lost: set[tuple[int, int, int]] = field(default_factory=set)
    """The sender's step, the sender and the receiver."""

    def __post_init__(self):
        self._events, self._order = [], count()
        self._last_bits = defaultdict(list)
        self.arrivals, self.overflowed = {}, 0

    def at(self, time, *call):
        heapq.heappush(self._events, (time, next(self._order), call))

    def run(self, until=math.inf):
        while self._events and self._events[0][0] < until:
            time, _, (function, *arguments) = heapq.heappop(self._events)
            function(time, *arguments)

    def hand_over(self, now, node, step, deliver, *content):
        """Returns when the radio will be done."""
        others, last_bits = self.neighbors[node], self._last_bits[node]
        for receivers in [others] if self.broadcast else [[other] for other in others]:
            if sum(time > now for time in last_bits) > self.queue:
                self.overflowed += len(receivers)
                continue
            last_bits.append(self._sent_by(node, max([now, *last_bits[-1:]])))
            for other in receivers:
                if (step, node, other) not in self.lost:
                    time = self.arrivals[step, node, other] = (
                        last_bits[-1] + self.latency[node, other]
                    )
                    self.at(time, deliver, other, node, step, *content)
        return max([now, *last_bits[-1:]])

    def longest_round(self, node):
        """Its step ends just as its window closes, and its queue has room for every message."""
        length, turns = self.windows or (0, [0] * len(self.compute))
        start = time = (turns[node] + 1) * length
        longest = 0
        for place, other in enumerate(self.neighbors[node]):
            time = time if place and self.broadcast else self._sent_by(node, time)
            longest = max(longest, time - start + self.latency[node, other])
        return self.compute[node] + longest

    def _sent_by(self, node, start):
        if not self.windows:
            return start + self.seconds_on_air
        (length, turns), left = self.windows, self.seconds_on_air
        for window in count(int(start // length)):
            if window % (max(turns) + 1) == turns[node]:
                begin = max(start, window * length)
                if begin + left <= (window + 1) * length + 1e-12:
                    return begin + left
                left -= (window + 1) * length - begin
        raise AssertionError


def waiting(network, rounds, timeout=math.inf, is_fixed=False):
    """When each node ends each round, by round and node."""
    ends, missing = {}, {}
    length = is_fixed and max(map(network.longest_round, range(len(network.compute))))

    def step_done(now, node, number):
        network.at(network.hand_over(now, node, number, got), got, node, "radio", number)
        network.at((number + 1) * length if is_fixed else now + timeout, end, node, number)

    def got(now, node, what, number):
        still = missing.setdefault((number, node), {"radio", *network.neighbors[node]})
        still.discard(what)
        if not (still or is_fixed):
            end(now, node, number)

    def end(now, node, number):
        if (number, node) not in ends:
            ends[number, node] = now
            if number + 1 < rounds:
                network.at(now + network.compute[node], step_done, node, number + 1)

    for node, seconds in enumerate(network.compute):
        network.at(seconds, step_done, node, 0)
    network.run()
    return ends


def free_averaging(network, periods, slot, slots, values):
    """At each step a node sends its value, and at the end of that slot it mixes it with the newest
    unused message from each neighbour, by Metropolis weights. Returns the values and the steps."""
    values, steps, unread = list(values), [0] * len(values), defaultdict(dict)

    def tick(now, node):
        network.hand_over(now + network.compute[node], node, steps[node], got, values[node])
        network.at((math.floor(now / slot + 1e-9) + 1 - 1e-7) * slot, mix, node)
        steps[node] += 1
        network.at(steps[node] * periods[node], tick, node)

    def got(now, node, sender, step, value):
        unread[node][sender] = max(unread[node].get(sender, (-1, 0)), (step, value))

    def mix(now, node):
        degrees = [len(others) for others in network.neighbors]
        values[node] += sum(
            (value - values[node]) / (1 + max(degrees[node], degrees[sender]))
            for sender, (_, value) in unread.pop(node, {}).items()
        )

    for node in range(len(values)):
        network.at(0, tick, node)
    network.run(until=(slots - 1e-8) * slot)
    return values, steps
