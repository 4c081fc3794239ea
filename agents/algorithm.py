"""The settings of one algorithm: an `[[algorithm]]` table."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Ge, Gt, Le, Lt

from graphlms.agents.clock_settings import ClockSettings
from graphlms.agents.memory import Array
from graphlms.agents.plugins import is_plugin
from graphlms.agents.settings import Count, Forgetting, NonNegative, Positive, Settings

Options = dict[str, Any]
CENTRALIZED = "centralized"


@dataclass(frozen=True, kw_only=True)
class Encoding(Settings):
    """How one part of the message is [sent](message-costs.md#encodings)."""

    format: str = "float64"
    """`float64`, `float32`, `float16`, `bfloat16` or `file.py:Class`. A model sends float32 in
    place of float64."""
    bits: Annotated[int, Ge(1), Le(24)] | None = None
    """Quantise each number to this many bits."""
    differential: bool = False
    """Send changes, with error feedback. Needs `bits`; key frames are sent in `format`."""
    refresh: Count = 32
    """Messages from one key frame to the next. Key frames repair what loss and restarts broke."""
    cumulative: bool = False
    """Send changes that add up to the value, with no key frames. `choco` always does."""
    top: Count | None = None
    """With `cumulative` or `choco`: send only so many of the largest changes, with their places."""
    entries: Count | None = None
    """Send only this many entries at a time, in rotation."""
    every: Count = 1
    """Send on every n-th iteration."""
    change: Positive | None = None
    """Send only when the value has moved by this share of its norm since it was last sent."""
    to: Literal["all", "random"] = "all"
    """`random` sends to one neighbour, drawn anew each time."""
    probe: Count | None = None
    """Send to a neighbour that is not trusted only on every n-th occasion."""
    options: Options = field(default_factory=dict)
    """Keyword arguments for the `setup` of your own codec."""

    def __post_init__(self) -> None:
        if self.differential and self.bits is None:
            raise ValueError("differential coding needs `bits`")
        if self.differential and (self.to == "random" or self.change):
            raise ValueError(
                'differential coding cannot go with `change` or to = "random": '
                "a receiver needs every message since the last key frame"
            )
        if self.cumulative and (self.differential or self.to == "random" or self.probe):
            raise ValueError(
                'cumulative changes cannot go with `differential`, `probe` or to = "random": '
                "every neighbour needs every message"
            )
        if self.cumulative and self.bits == 1:
            raise ValueError("cumulative changes need at least 2 `bits`, or their errors grow")
        if self.bits and not self.differential and self.format != "float64":
            raise ValueError("give `bits` or `format`, not both")

    @property
    def skips(self) -> bool:
        """Whether it may leave some number unsent to some neighbour."""
        is_thinned = self.every > 1 or self.to == "random" or is_plugin(self.format)
        return is_thinned or bool(self.entries or self.change or self.probe)


@dataclass(frozen=True, kw_only=True)
class Algorithm(Settings):
    """One algorithm to run. All algorithms of a scenario see the same data and the same faults."""

    name: str | None = None
    """Its name in the results. Default: that of its program, or of its trust rule for diffusion on
    a stream or with a given `trust`."""
    program: str = "diffusion"
    """`diffusion`, `consensus`, `exact-diffusion`, `nids`, `extra`, `gradient-tracking`,
    `multitask`, `admm`, `choco`, `push-sum`, `push-pull` or `file.py:Class`. See
    [programs](programs.md#programs)."""
    adapt: str | None = None
    """`plms`, `lms`, `nlms`, `newton`, `rls`, `ridge` or `file.py:Class`. Default: `lms`, but
    diffusion takes `plms` on a synthetic graph filter and `ridge` on a recording."""
    step: Positive | None = None
    """The step μ. The default follows from [the adaptation rule](algorithms.md#adaptation-rules)
    for diffusion on a graph filter, and otherwise from [the program and the
    problem](programs.md#steps)."""
    schedule: Literal["constant", "inverse", "inverse-sqrt"] = "constant"
    """After t steps of its own, a node's step is μ, μ / (1 + t/T) or μ / √(1 + t/T)."""
    decay_time: Positive = 100.0
    """The time T of the `schedule`, in steps."""
    momentum: Annotated[float, Ge(0), Lt(1)] = 0.0
    """β: a node steps along v ← βv + g in place of its gradient g."""
    local_steps: Annotated[int, Ge(1), Le(10_000)] = 1
    """The gradient steps in one iteration, each on a batch of its own, before the node sends."""
    peers: Literal["matching", "exponential"] | None = None
    """Talk to [one neighbour at a time](programs.md#momentum-local-steps-and-peers). Default: to
    all of them."""
    regularization: NonNegative = 0.01
    """The ε of the [preconditioner](algorithms.md#the-graph-filter)."""
    trust: str | None = None
    """`auto`, `principal`, `distance`, `predictive`, `oracle`, `everyone`, `nobody` or
    `file.py:Class`. Default: `everyone`, but diffusion on a stream takes `auto`, which with `ridge`
    stands for `predictive`."""
    threshold: Positive | None = None
    """The bound of the [trust rule](algorithms.md#trust-rules). Default: 0.005 for `principal`,
    0.01 for `distance` and 2 for `predictive`."""
    inertia: Annotated[float, Gt(0), Le(1)] = 0.9
    """For `principal`: the share τ of the power that the dominant entries hold."""
    forgetting: Forgetting = 0.98
    """The factor ν by which a neighbour's trust level fades in each iteration."""
    trust_level: Annotated[float, Ge(0), Lt(1)] = 0.5
    """A neighbour is trusted while its level exceeds this θ."""
    combine: str | None = None
    """`uniform`, `metropolis`, `relative-variance`, `trimmed-mean`, `clipped`, `ios`, `leaky`,
    `centralized` or `file.py:Class`. Default: `metropolis`, but `uniform` with `peers` and for
    diffusion on a stream."""
    trim: Annotated[float, Ge(0), Le(0.5)] = 0.25
    """For `trimmed-mean`: the share that is dropped at each end. With 0.5 it is the median."""
    sequence: Literal["adapt-then-combine", "combine-then-adapt"] | None = None
    """The order of diffusion's two steps. Default: `adapt-then-combine`, but the other for
    `ridge`."""
    missing_signal: Literal["scale", "zero", "hold", "infer"] | None = None
    """What makes up for a [lost signal](faults.md#lost-signals). Default: `scale`, or `zero` if
    `signals` leaves messages out. [Recordings](forecasting.md#lost-and-late-messages) have their
    own."""
    signal_buffer: Annotated[int, Ge(0), Le(1000)] | None = None
    """The iterations that each hop waits for signals. The default follows from [how late they can
    be](faults.md#late-signals)."""
    signal_copies: Annotated[int, Ge(1), Le(16)] = 1
    """Each signal is sent in so many messages in a row, so that it survives the loss of some."""
    missing_estimate: Literal["skip", "hold"] = "skip"
    """Leave a silent neighbour out, or go on using its last estimate for up to 50 iterations."""
    late_estimate: Literal["use", "drop"] = "use"
    """What to do with an estimate from an earlier iteration."""
    screening: bool | None = None
    """Check each message before using it, from the first iteration on. Default: only if the
    scenario has a fault that alters values."""
    screen: NonNegative = 10.0
    """With `screening`, reject a message this many times larger than anything usual on its link.
    0 rejects only what is not finite."""
    signals: Encoding = field(default_factory=Encoding)
    """How shifted signals are sent."""
    estimates: Encoding = field(default_factory=Encoding)
    """How estimates are sent."""
    clock: ClockSettings = field(default_factory=ClockSettings)
    """Keys of `[clock]` that are different for this algorithm, such as `clock.mode = "free"`."""
    options: dict[Literal["program", "adapt", "trust", "combine"], Options] = field(
        default_factory=dict
    )
    """Keywords for the `setup` of the `program`, or of the rule `adapt`, `trust` or `combine`, such
    as `options.trust.sigmas = 3`."""

    def __post_init__(self) -> None:
        if self.adapt in ("rls", "ridge") and (self.step or 0) >= 1:
            raise ValueError(
                f"for `{self.adapt}`, `step` is 1 minus the forgetting factor: keep it below 1"
            )
        if self.signal_copies > 1 and self.missing_signal == "hold":
            raise ValueError('`signal_copies` needs missing_signal = "scale" or "zero"')

    @property
    def is_centralized(self) -> bool:
        """Whether it is the bound that a fusion centre would reach, and passes no messages."""
        return self.combine == CENTRALIZED

    def alone(self) -> "Algorithm":
        """A copy with only the keys that bear on learning, for a node that hears nobody."""
        learning = (
            "program",
            "adapt",
            "step",
            "regularization",
            "schedule",
            "decay_time",
            "momentum",
            "local_steps",
            "sequence",
        )
        return Algorithm(
            **{key: getattr(self, key) for key in learning},
            trust="nobody",
            combine="uniform",
            missing_signal="zero",
            options={k: v for k, v in self.options.items() if k in ("program", "adapt")},
        )

    def regularized(self, power: Array) -> Array:
        """The diagonal of εI + P_k, and infinity for an entry that no signal can reach."""
        total = self.regularization + power
        return np.where(total > 0, total, np.inf)

    def with_options(self, role: Any, defaults: Options) -> "Algorithm":
        """A copy with those default options for its program or one of its rules."""
        options = defaults | self.options.get(role, {})
        return replace(self, options=self.options | {role: options}) if options else self

    @property
    def screen_factor(self) -> float | None:
        """The factor of the screen, or None if it does not screen."""
        return self.screen if self.screening else None
