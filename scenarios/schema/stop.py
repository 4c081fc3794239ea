"""The `[stop]` table of a scenario."""

from dataclasses import dataclass

from graphlms.agents.settings import Settings


@dataclass(frozen=True, kw_only=True)
class StopSettings(Settings):
    """End the run before `iterations`, once every algorithm meets one of these."""

    target: float | None = None
    """The headline measure, such as the MSD in dB, has been this good for the last tenth."""
    settled: bool | None = None
    """The error no longer moves."""

    @property
    def is_given(self) -> bool:
        return self.target is not None or bool(self.settled)
