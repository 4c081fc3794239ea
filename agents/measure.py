"""A quantity that is reported: what it is called, how it is shown and how it is averaged."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from graphlms.agents.memory import Array

TAKEN = frozenset(
    """
    ack_bytes algorithm alone_mse backlog baseline_mse battery_j cell clock cluster compute_energy_j
    computing_s cost_gap death_s delay_s delivery digest disagreement_db dishonest_links diverged
    drained_j energy_j energy_note error estimate_bytes false_links first_death_s header_bytes
    held_out_accuracy held_out_loss held_up_s high idle_energy_j inferred_cluster interval iteration
    listening_energy_j living_nodes longest_queue low measures messages missed_links msd_db mse node
    node_held_out_accuracy node_held_out_loss other_bytes payload_bytes received_bytes
    receiving_energy_j resent_bytes run runs_died runs_with_a_death scored_nodes seconds
    sending_energy_j sending_s sent settled signal_bytes sleep_energy_j status steps target
    theory_msd_db theory_note time_note timeslot_s timeslots to_target training_loss
    total_bytes transmissions
    unmet waiting_s x y by_run dead_nodes survivors_msd_db survivors_mse
    """.split()  # noqa: SIM905
)
"""The results use these names themselves."""


def decibels(power: Array | float) -> Array:
    return 10 * np.log10(np.maximum(power, 1e-300))


def powers(levels: Array) -> Array:
    """The powers that these levels in decibels stand for."""
    return 10 ** (levels / 10)


@dataclass(frozen=True)
class Measure:
    """Its values are averaged as they are given: over the scored nodes, the runs and the seeds."""

    name: str
    """Its key and column in the results."""
    heading: str = ""
    unit: str = ""
    """With `dB`, the values are powers, and their mean is stored and shown in decibels. With `%`,
    they are shares from 0 to 1."""
    better: Literal["lower", "higher"] = "lower"
    meaning: str = ""
    """A sentence for the report."""
    is_error: bool = False
    """Whether it is a squared error, whose changes count by their ratio."""
    is_rough: bool = False
    """Whether it rises and falls with the data, so that only a moving mean of it says much."""

    def __post_init__(self) -> None:
        if self.better not in ("lower", "higher"):
            raise ValueError(f'`better` should be "lower" or "higher", not {self.better!r}')

    @property
    def title(self) -> str:
        """The label for an axis or the head of a column."""
        return (self.heading or self.name) + f" ({self.unit})" * (self.unit not in ("", "%"))

    @property
    def noun(self) -> str:
        """What sentences call it."""
        return "error" if self.is_error else f"“{self.title}”"

    @property
    def subject(self) -> str:
        """The same, at the start of a sentence."""
        return "Error" if self.is_error else self.noun

    @property
    def sign(self) -> int:
        """1 or −1, whichever makes lower better when a value is multiplied by it."""
        return 1 if self.better == "lower" else -1

    @property
    def can_settle(self) -> bool:
        return self.is_error and not self.is_rough

    def stored(self, values: Any) -> Any:
        """From means of the given values to the numbers in the results."""
        return decibels(values) if self.unit == "dB" else values

    def given(self, stored: Any) -> Any:
        return powers(stored) if self.unit == "dB" else stored

    def text(self, stored: float | None, *, with_unit: bool = False) -> str:
        if stored is None or math.isnan(stored):
            return "–"
        if self.unit == "%":  # only none is 0.0%, and only all is 100.0%
            shown = f"{stored:.1%}"
            rounded = {"0.0%": "<0.1%", "100.0%": ">99.9%"}
            return shown if stored in (0, 1) else rounded.get(shown, shown)
        number = format(stored, "z.2f" if self.unit == "dB" else ".4g")
        return f"{number} {self.unit}".rstrip() if with_unit else number

    def gap(self, difference: float | None) -> str:
        """A difference between two stored values, with its sign."""
        if difference is None:
            return "–"
        if self.unit == "%":
            return f"{100 * difference:+z.1f} points"
        return f"{difference:+z.3g} {self.unit}".rstrip()


MSD = Measure(
    "msd_db",
    "MSD",
    "dB",
    meaning="MSD is the squared distance from a node's estimate to its true filter or the common "
    "optimum.",
    is_error=True,
)
MSE = Measure(
    "mse",
    "MSE",
    meaning="MSE is the mean squared error on the scored part of the recording, in its own units, "
    "each sample predicted before it is learnt from.",
    is_error=True,
    is_rough=True,
)
