"""The `[links]` table of a scenario."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Le

from graphlms.agents.clock_settings import Lasting, LastingByNode, Seconds
from graphlms.agents.memory import Array
from graphlms.agents.settings import Count, NonNegative, Positive, Whole
from graphlms.network.graphs.settings import Propagation


@dataclass(frozen=True, kw_only=True)
class LinkSettings(Propagation):
    """How links carry messages, and what that costs."""

    retries: Annotated[int, Ge(0), Le(16)] = 0
    """The most times that a frame is sent again until it is acknowledged."""
    medium: Literal["unicast", "broadcast"] = "unicast"
    """With `broadcast`, one transmission reaches all neighbours."""
    header_bytes: Whole = 0
    """Added to each transmission, that is to each frame."""
    ack_bytes: Whole = 5
    """The whole size of an acknowledgement. They are sent only if `retries` is above 0."""
    electronics_energy: NonNegative = 50e-9
    """Joules to send or to receive a bit."""
    amplifier_energy: NonNegative = 100e-12
    """Joules to send a bit, per square metre of distance."""
    meters_per_unit: Positive | None = None
    """The scale of x and y coordinates. Default: 1, but 100 for generated graphs."""

    radio: Literal["802.15.4"] | None = None
    """Fills in `rate`, `header_bytes`, `ack_bytes`, `frame_bytes` and the powers."""
    access: Literal["ideal", "schedule", "csma"] | None = None
    """How radios [share the air](radios.md). Default: `ideal`, but with a `radio` it is `schedule`,
    or `csma` where nodes move or meet."""
    frame_bytes: Count | None = None
    """The most payload in one frame. A longer message goes as several, and arrives if all do."""
    timeslot: Lasting | None = None
    """For `schedule`: the seconds of a time slot. Default: just what the largest frame needs."""
    rate: Annotated[float, Ge(1e-3)] | None = None
    """The bits a second of each node's radio. Without it, sending takes no time."""
    jitter: Seconds = 0.0
    """Each message takes longer by a time drawn evenly from 0 to this."""
    queue: Annotated[int, Ge(0), Le(10_000)] | None = None
    """Messages that may wait at a radio, beside the one on the air. Further ones are never sent.
    Default: 16, or two steps' messages if that is more."""
    window: Lasting | None = None
    """In place of time slots: radios take turns in windows of so many seconds, and no two within
    two hops have the same."""
    send_power: NonNegative | None = None
    """Watts while sending, in place of `electronics_energy` and `amplifier_energy`."""
    receive_power: NonNegative | None = None
    """Watts while receiving, in place of `electronics_energy`."""
    listen_power: NonNegative | None = None
    """On shared air: watts while the radio is on, and nothing comes for it. Default: as while
    receiving."""
    sleep_power: NonNegative = 0.0
    """On shared air: watts while the radio is off."""
    idle_power: NonNegative = 0.0
    """Watts that a node draws all the time while it is up."""
    battery: LastingByNode | None = None
    """Each node's charge in joules: a number, a range to draw from, or a table by label."""

    def __post_init__(self) -> None:
        for key in ("queue", "window", "timeslot", "send_power", "receive_power", "listen_power"):
            if getattr(self, key) is not None and self.rate is None:
                raise ValueError(f"`{key}` needs a `rate`")
        if self.access not in (None, "ideal") and self.rate is None:
            raise ValueError(f'access = "{self.access}" needs a `radio` or a `rate`')
        if self.window and (self.access == "csma" or self.timeslot):
            other = "`timeslot`" if self.timeslot else 'access = "csma"'
            raise ValueError(f"give `window` or {other}, not both")

    @property
    def is_slotted(self) -> bool:
        return self.access == "schedule" and not self.window

    @property
    def is_csma(self) -> bool:
        return self.access == "csma"

    @property
    def follows_the_standard(self) -> bool:
        """Whether radios keep the gaps of IEEE 802.15.4, and pay for listening."""
        return self.is_slotted or self.is_csma

    @property
    def takes_time(self) -> bool:
        """Whether any key calls for clocks."""
        keys = (self.rate, self.latency, self.signal_speed, self.battery, self.frame_bytes)
        return any(key is not None for key in keys) or bool(self.jitter or self.idle_power)

    @property
    def seconds_per_byte(self) -> float:
        return 8 / self.rate if self.rate else 0.0

    def frames(self, size: Array) -> Array:
        """How many frames those bytes of payload make. No bytes make none."""
        return -(-size // self.frame_bytes) if self.frame_bytes else np.minimum(size, 1)

    def last_frame(self, size: Array) -> Array:
        """The payload of a message's last frame. All before it are full."""
        return (size - 1) % self.frame_bytes + 1 if self.frame_bytes else size

    def watts_to_listen(self) -> float:
        if self.listen_power is not None:
            return self.listen_power
        return self.joules_to_receive() / self.seconds_per_byte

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
        "frame_bytes": 116,
        "send_power": 0.0522,
        "receive_power": 0.0564,
        "sleep_power": 60e-6,
    }
}
