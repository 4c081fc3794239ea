"""Where the radio model holds."""

from graphlms.network.links.settings import LinkSettings
from graphlms.scenarios.setup import Setup

LONGEST_HOP = 1000.0
"""The longest hop in metres. The model's constants suit sensor radios that reach about 100 m."""


def objection_to_energy(setup: Setup) -> str | None:
    """Why the radio model does not apply, unless the scenario describes a radio of its own."""
    longest = setup.job.topology.links_in.length.max(initial=0)
    if (
        longest <= LONGEST_HOP
        or setup.settings.links.send_power is not None
        or setup.settings.links.amplifier_energy != LinkSettings().amplifier_energy
    ):
        return None
    return (
        f"the radio model is meant for hops of up to {LONGEST_HOP / 1000:g} km, and the longest "
        f"here is {longest / 1000:,.1f} km; set links.amplifier_energy for a radio of that range"
    )
