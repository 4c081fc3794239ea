"""The MSD that theory predicts."""

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.memory import Array
from graphlms.scenarios.setup import Setup


def predict(setup: Setup, algorithm: Algorithm) -> tuple[Array | None, str | None]:
    """The MSD after each iteration, or None and the reason why there is no prediction."""
    return None, "there is no theory for this setting"
