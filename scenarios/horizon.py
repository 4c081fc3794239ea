"""For how long nodes that wander must go on doing so."""

from pathlib import Path

from graphlms.network.errors import InputError
from graphlms.network.graphs.settings import LatencyFile
from graphlms.network.links.timed.clocks import TIE
from graphlms.network.runtime.job import Job
from graphlms.problems.base import Data
from graphlms.readers.graphs.moving_graph import USUAL_HORIZON
from graphlms.scenarios.schema.tables import ScenarioSettings


def seconds_to_wander(settings: ScenarioSettings, job: Job) -> float | None:
    """Nodes that wander must do so until the end of the run, which only the clocks can tell."""
    if settings.graph.kind != "waypoints" or settings.graph.horizon or settings.graph.repeat:
        return None
    return job.experiment.iterations * max(t.longest_iteration for t in job.experiment.timings)


def horizon_to_set(settings: ScenarioSettings, job: Job, data: Data) -> float | None:
    needed = seconds_to_wander(settings, job)
    if not (needed and (user := data.user_of_whole_graph() or _user_of_whole_graph(settings))):
        return needed
    if needed > USUAL_HORIZON * TIE:
        raise InputError(
            f"graph.horizon: {user} is made from all pairs that meet before the horizon, so that "
            f"cannot follow the length of the run. This run may outlast the usual "
            f"{USUAL_HORIZON:g} s; set graph.horizon to {needed:g} or more"
        )
    return USUAL_HORIZON


def _user_of_whole_graph(settings: ScenarioSettings) -> str | None:
    """What would change from the first iteration on, if more pairs were to meet later."""
    users = {
        "the schedule of links.window": settings.links.window,
        "the schedule of links.access": settings.links.is_slotted,
        "the table of links.latency": isinstance(settings.links.latency, Path | LatencyFile),
        "a fault's share of the links": any(
            isinstance(getattr(fault, "links", None), float) for fault in settings.fault
        ),
    }
    return next((user for user, is_used in users.items() if is_used), None)
