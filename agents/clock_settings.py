"""The `[clock]` table of a scenario. Nodes never see the time; an algorithm only names its own."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Gt, Le

from graphlms.agents.settings import NonNegative, Settings

Seconds = Annotated[float, Ge(0), Le(1e12)]
Lasting = Annotated[float, Gt(0), Le(1e12)]
SecondsByNode = Seconds | tuple[Seconds, Seconds] | dict[str, Seconds]
LastingByNode = Lasting | tuple[Lasting, Lasting] | dict[str, Lasting]


@dataclass(frozen=True, kw_only=True)
class ClockSettings(Settings):
    """Virtual time, in seconds. `compute` and `period` take one number, `[least, most]` to draw one
    for each node, or a table by label with a `default`."""

    mode: Literal["wait", "free"] | None = None
    """With `wait`, each round lasts until the neighbours' messages are in. With `free`, no node
    waits. Default: `free` if one of its keys is given, under `csma`, or if there is no
    `timeout` and [the links bring a pace](time.md#two-clocks). Else `wait`."""
    compute: SecondsByNode | None = None
    """The time that a step takes, or each of its `local_steps`. Default: 0, but 0.001 for `wait` if
    nothing else takes time."""
    compute_power: NonNegative | None = None
    """Watts that a node draws while it computes, on top of `links.idle_power`."""
    timeout: Seconds | None = None
    """For `wait`: how long after its step a node gives up on a message. Default: never; and if a
    message can fail to come, every round lasts as long as the longest can."""
    period: LastingByNode | None = None
    """For `free`: from one step of a node to its next. Default: `compute`, or the step of the
    trace, or 0.1, or more if shared air needs it."""
    drift: Annotated[float, Ge(0), Le(0.5)] | None = None
    """For `free`: each node's period is off by a share drawn from ± this, such as 40e-6."""
    stagger: bool | None = None
    """For `free`: each node first ticks at a random time within its period, and not at 0."""
    slot: Lasting | None = None
    """For `free`: the resolution. An iteration of the run is one slot. Default: the shortest period
    if all ticks fall on its multiples, and else a tenth of it."""
