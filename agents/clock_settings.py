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
    """[Virtual time](time.md), in seconds. If `compute` and `period` are ranges, a node that draws
    a long one of either draws a long one of both."""

    mode: Literal["wait", "free"] | None = None
    """Whether nodes [wait for their neighbours](time.md#two-clocks). Default: `free` if one of its
    keys is given or under `csma`, and also on a timed trace or with movement, unless there is a
    `timeout`, or a trace of deliveries has a `rate`. Otherwise `wait`."""
    compute: SecondsByNode | None = None
    """The time of a step, or of each of its `local_steps`, after which its messages go to the
    radio. Default: 0, but 0.001 for `wait` if nothing else takes time."""
    compute_power: NonNegative | None = None
    """Watts that a node draws while it computes, on top of `links.idle_power`."""
    timeout: Seconds | None = None
    """For `wait`: how long after its step a node gives up on a message. Without it, rounds have a
    fixed length if a message can fail to come."""
    period: LastingByNode | None = None
    """For `free`: the time from one step to the next, which is at least `compute`. Default: the
    step of a trace or movement that sets the pace. Otherwise it is `compute`, or 0.1 without that,
    lengthened to what shared air can carry."""
    drift: Annotated[float, Ge(0), Le(0.5)] | None = None
    """For `free`: each node's period is off by a share drawn from ± this, such as 40e-6."""
    stagger: bool | None = None
    """For `free`: each node first ticks at a random time within its period, and not at 0."""
    slot: Lasting | None = None
    """For `free`: the length of an iteration, which is at most the shortest period. Default: that
    period if all ticks fall on its multiples, and else a tenth of it."""
