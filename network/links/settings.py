"""The `[links]` table of a scenario."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Le

from graphlms.agents.clock_settings import Lasting, LastingByNode, Seconds
from graphlms.agents.memory import Array
from graphlms.agents.settings import NonNegative, Positive, Whole
from graphlms.network.graphs.settings import Propagation


@dataclass(frozen=True, kw_only=True)
class LinkSettings(Propagation):
    """How links carry messages, and what that costs."""

    retries: Annotated[int, Ge(0), Le(16)] = 0
    """Resend a message within its round, up to this many times, until it is acknowledged."""
    medium: Literal["unicast", "broadcast"] = "unicast"
    """With `broadcast`, one transmission reaches all neighbours. Resends are always unicast."""
    header_bytes: Whole = 0
    """Added to each transmission of a message."""
    ack_bytes: Whole = 5
    """The whole size of an acknowledgement. They are sent only if `retries` is above 0."""
    electronics_energy: NonNegative = 50e-9
    """Joules to send or to receive a bit."""
    amplifier_energy: NonNegative = 100e-12
    """Joules to send a bit, per square metre of distance."""
    meters_per_unit: Positive | None = None
    """For x and y coordinates. Default: 1, but 100 for generated graphs."""

    radio: Literal["802.15.4"] | None = None
    """Fills in `rate`, `header_bytes`, `ack_bytes`, `send_power` and `receive_power`."""
    rate: Annotated[float, Ge(1e-3)] | None = None
    """Bits a second, of each node's radio. Default: sending takes no time."""
    jitter: Seconds = 0.0
    """Each message takes longer by a time drawn evenly from 0 to this."""
    queue: Annotated[int, Ge(0), Le(10_000)] | None = None
    """Messages that may wait at a radio, beside the one on the air. Further ones are never sent.
    Default: 16, or two steps' messages if that is more."""
    window: Lasting | None = None
    """Share one channel: radios take turns in windows of so many seconds, and no two within two
    hops have the same."""
    send_power: NonNegative | None = None
    """Watts while sending, in place of `electronics_energy` and `amplifier_energy`."""
    receive_power: NonNegative | None = None
    """Watts while receiving, in place of `electronics_energy`."""
    idle_power: NonNegative = 0.0
    """Watts that a node draws all the time while it is up."""
    battery: LastingByNode | None = None
    """Joules: one number, `[least, most]`, or a table by label with a `default`."""

    def __post_init__(self) -> None:
        for key in ("queue", "window", "send_power", "receive_power"):
            if getattr(self, key) is not None and self.rate is None:
                raise ValueError(f"`{key}` needs a `rate`")

    @property
    def takes_time(self) -> bool:
        """Whether any key calls for clocks."""
        keys = (self.rate, self.latency, self.signal_speed, self.battery)
        return any(key is not None for key in keys) or bool(self.jitter or self.idle_power)

    def joules_to_receive(self) -> float:
        """The energy to receive one byte."""
        if self.rate and self.receive_power is not None:
            return 8 * self.receive_power / self.rate
        return 8 * self.electronics_energy

    def joules_to_send(self, meters: Array) -> Array:
        """The energy per byte. Without a power, by the first-order model of Heinzelman et al."""
        if self.rate and self.send_power is not None:
            return np.full(meters.shape, 8 * self.send_power / self.rate)
        return 8 * self.electronics_energy + 8 * self.amplifier_energy * (meters * meters)


RADIOS = {
    # The standard's 2.4 GHz frames with short addresses, and the currents of a CC2420 at 3 V.
    "802.15.4": {
        "rate": 250e3,
        "header_bytes": 17,
        "ack_bytes": 11,
        "send_power": 0.0522,
        "receive_power": 0.0564,
    }
}
