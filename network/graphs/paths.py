"""Where moving nodes are."""

import math
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.graphs.steps import Steps


@dataclass(frozen=True, eq=False)
class Paths:
    """Each node goes in straight legs at a steady speed, and stays where its last leg ends."""

    legs: Steps
    """A leg's values are when it starts and ends, its first point, and its velocity."""

    @classmethod
    def through(cls, nodes: Array, times: Array, points: Array) -> "Paths":
        """Paths through waypoints, sorted by node and then by time. Times begin at 0."""
        following = np.arange(len(nodes)) + np.append(nodes[1:] == nodes[:-1], False)
        ends = np.where(following > np.arange(len(nodes)), times[following], np.inf)
        velocity = (points[following] - points) / (ends - times)[:, None]
        return cls(Steps.of(nodes, times, np.column_stack([times, ends, points, velocity])))

    @cached_property
    def ids(self) -> Array:
        return np.unique(self.legs.keys // self.legs.periods)

    def state(self, nodes: Array, seconds: Array) -> tuple[Array, Array, Array]:
        """Points and velocities, with the axes of space first, and when the legs end."""
        start, end, *_ = leg = np.moveaxis(self.legs.at(nodes, seconds), -1, 0)
        point, velocity = leg[2:].reshape(2, len(leg) // 2 - 1, *start.shape)
        return point + velocity * (seconds - start), velocity, end

    def points(self, nodes: Array, seconds: Array) -> Array:
        return self.state(nodes, seconds)[0]

    def distance(self, nodes: Array, others: Array, seconds: Array) -> Array:
        moments = np.shape(seconds)[: max(0, np.ndim(seconds) - np.ndim(nodes))]
        if np.size(nodes) <= len(self.ids) or np.size(seconds) > math.prod(moments):
            return length_of(self.points(nodes, seconds) - self.points(others, seconds))
        # All pairs share their times. So each node is placed once, and each moment fits the cache.
        points = self.points(self.ids, np.reshape(seconds, (-1, 1))).swapaxes(0, 1)
        ones, others = self.ids.searchsorted(nodes), self.ids.searchsorted(others)
        distances = np.empty((len(points), *ones.shape))
        for at, now in enumerate(np.ascontiguousarray(points)):
            distances[at] = length_of(now.take(ones, 1) - now.take(others, 1))
        return distances.reshape(*moments, *ones.shape)

    def part(self, nodes: Array) -> "Paths":
        return Paths(self.legs.part(nodes))


def length_of(way: Array) -> Array:
    return np.sqrt(inner(way, way))


def inner(one: Array, other: Array) -> Array:
    """The inner product over the first axis, summed in a fixed order."""
    return reduce(np.add, one * other)
