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
    """How one part of the message is sent. The default is unrounded, always, to every neighbour."""

    format: str = "float64"
    """`float64`, `float32`, `float16`, `bfloat16`, or your own codec as `file.py:Class`. A model's
    unknowns are float32, and go as that in place of float64."""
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
    """Its name in the results. Default: that of its program, or for diffusion of its trust rule."""
    program: str = "diffusion"
    """`diffusion`, `consensus`, `exact-diffusion`, `nids`, `extra`, `gradient-tracking`,
    `multitask`, `admm`, `choco`, `push-sum`, `push-pull` or `file.py:Class`. See
    [Problems and programs](programs.md), also for their defaults."""
    adapt: str | None = None
    """`plms`, `lms`, `nlms`, `newton`, `rls`, `ridge` or `file.py:Class`. Default: `plms` on
    synthetic data, `ridge` on recorded data."""
    step: Positive | None = None
    """μ; for `rls` and `ridge`, 1 − λ. Default: 0.01, but 0.04 for `nlms` and 0.0005 for `ridge`.
    For `plms` and `lms` the default is divided by the variance of the input."""
    schedule: Literal["constant", "inverse", "inverse-sqrt"] = "constant"
    """After t steps of its own, a node's step is μ, μ / (1 + t/T) or μ / √(1 + t/T)."""
    decay_time: Positive = 100.0
    """T of the `schedule`."""
    momentum: Annotated[float, Ge(0), Lt(1)] = 0.0
    """β: a node steps along v ← βv + g in place of its gradient g."""
    local_steps: Annotated[int, Ge(1), Le(10_000)] = 1
    """The gradient steps in one iteration, each on a batch of its own, before the node sends."""
    peers: Literal["matching", "exponential"] | None = None
    """Talk to [one neighbour at a time](programs.md#momentum-local-steps-and-peers). Default: to
    all of them."""
    regularization: NonNegative = 0.01
    """ε of equation (7a). `nlms`, `newton` and `rls` use it in the same sense."""
    trust: str | None = None
    """`auto`, `principal` (14), `distance` (12), `predictive`, `oracle`, `everyone`, `nobody` or
    `file.py:Class`. Default: `auto`, which with `ridge` stands for `predictive`."""
    threshold: Positive | None = None
    """α′ for `principal` (default 0.005), α for `distance` (default 0.01), or the ratio of squared
    errors for `predictive` (default 2). `auto` has none."""
    inertia: Annotated[float, Gt(0), Le(1)] = 0.9
    """τ of equation (13)."""
    forgetting: Forgetting = 0.98
    """ν of equation (15)."""
    trust_level: Annotated[float, Ge(0), Lt(1)] = 0.5
    """θ: a neighbour is trusted while its trust exceeds this."""
    combine: str | None = None
    """`uniform`, `metropolis`, `relative-variance`, `trimmed-mean`, `clipped`, `ios`, `leaky`,
    `centralized` or `file.py:Class`. Default: `metropolis`, but `uniform` for diffusion that learns
    filters."""
    trim: Annotated[float, Ge(0), Le(0.5)] = 0.25
    """For `trimmed-mean`: the share of the values that is dropped at each end. 0.5: the median."""
    sequence: Literal["adapt-then-combine", "combine-then-adapt"] | None = None
    """Which of the two steps gives the node's estimate last. Default: `adapt-then-combine`, but
    the other for `ridge`, which weighs the combined estimate itself."""
    missing_signal: Literal["scale", "zero", "hold", "infer"] | None = None
    """What makes up for a shifted signal that is not there in time. Default: `scale`, but `zero`
    if `signals` leaves messages out on purpose; `hold` for recorded data that is not differenced;
    `infer` for the regressor over graph and time."""
    signal_buffer: Annotated[int, Ge(0), Le(1000)] | None = None
    """Iterations that each hop waits for late signals. Default: the longest delay of the
    scenario, but 0 on a recording or if `missing_signal` is given as `zero` or `hold`."""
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
    """Keyword arguments for the `setup` of a rule, such as `options.trust.sigmas = 3`."""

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
