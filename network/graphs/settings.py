"""The keys of `[links]` that say how long a signal takes, and how it fades."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from annotated_types import Ge, Le

from graphlms.agents.settings import NonNegative, Positive, Settings
from graphlms.network.reading import Column, FileSettings, TimeUnit

Decibels = Annotated[float, Ge(-300), Le(300)]


@dataclass(frozen=True, kw_only=True)
class LatencyFile(FileSettings):
    """Measured latencies: a matrix whose rows send, or a list of links."""

    file: Path
    """In any format that `graph.file` takes."""
    unit: TimeUnit | None = None
    """Seconds, unless the file gives cause to ask."""
    round_trip: bool | None = None
    """True halves the times. They are one way, unless the file gives cause to ask."""
    gaps: Literal["fill", "zero"] | None = None
    """For a link with no time above 0. `fill` takes the other direction's, or else the median."""
    layout: Literal["edges", "matrix"] | None = None
    """Whether a table is a list of links or a matrix, where it could be either."""
    ends: tuple[Column, Column] | None = None
    """The columns of a list that hold each link's sender and receiver."""
    value: Column | None = None
    """The column or edge attribute that holds the times."""


@dataclass(frozen=True, kw_only=True)
class PathLoss(Settings):
    """Delivery that falls with distance. The defaults suit an 802.15.4 radio at 2.4 GHz."""

    power: Decibels = 0.0
    """The sender's power, in dBm."""
    reference_loss: Decibels = 40.0
    """The loss over the first metre, in dB."""
    exponent: Annotated[float, Ge(1), Le(10)] = 3.0
    """Each tenfold distance loses ten times this many dB. It is 2 in free space."""
    shadowing: Annotated[float, Ge(0), Le(50)] = 4.0
    """The standard deviation, in dB, of a further loss that is drawn once for each direction."""
    sensitivity: Decibels = -93.6
    """The received power, in dBm, at which half of the transmissions get through."""
    softness: Annotated[float, Ge(0.001), Le(20)] = 1.7
    """Each such number of dB multiplies the odds of delivery by e."""


@dataclass(frozen=True, kw_only=True)
class Propagation(Settings):
    latency: NonNegative | tuple[NonNegative, NonNegative] | Path | LatencyFile | None = None
    """Seconds from a message's last bit to its arrival: one number, [least, most] to draw one for
    each link, or a file with a matrix or a list of links."""
    signal_speed: Positive | None = None
    """Metres a second, such as 2e8 in fibre. Adds each link's length over this to its latency."""
    path_loss: PathLoss | None = None
    """Delivery falls with distance. An empty table takes the defaults."""
