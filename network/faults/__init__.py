"""Faults: what goes wrong on links, at nodes and in the world. Each is one small class."""

from graphlms.network.faults import attacks, links, nodes, world
from graphlms.network.faults.base import (
    Changing,
    Crashing,
    Delaying,
    Distorting,
    Downing,
    Dropping,
    Fault,
    Forging,
    Garbling,
    Receiver,
    Repeating,
    Sensing,
)

FAULTS: dict[str, type[Fault]] = {
    "loss": links.Loss,
    "partition": links.Partition,
    "flap": links.Flap,
    "delay": links.Delay,
    "duplicate": links.Duplicate,
    "noise": links.Noise,
    "corrupt": links.Corrupt,
    "crash": nodes.Crash,
    "sleep": nodes.Sleep,
    "sensor": nodes.Sensor,
    "byzantine": attacks.Byzantine,
    "move": world.Move,
    "jump": world.Jump,
    "drift": world.Drift,
}

__all__ = [
    "FAULTS",
    "Changing",
    "Crashing",
    "Delaying",
    "Distorting",
    "Downing",
    "Dropping",
    "Fault",
    "Forging",
    "Garbling",
    "Receiver",
    "Repeating",
    "Sensing",
]
