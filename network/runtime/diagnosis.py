"""Telling a failure that a new actor would mend from one that ends the run."""

from typing import Any

from graphlms.network.engine.blame import NodeError
from graphlms.network.errors import PeerError, RunError
from graphlms.network.runtime.job import Job
from graphlms.network.runtime.progress import Progress
from graphlms.network.runtime.worker_pool import WorkerError


def raise_unless_lost(
    failure: WorkerError, names: dict[int, str], job: Job, at: int, deadline: float
) -> None:
    """Raise, unless a new actor would help. No actor died; `names` are those of the hosts."""
    errors = failure.raised
    if blamed := [error for error in errors.values() if isinstance(error, NodeError)]:
        first = min(blamed, key=lambda error: (error.iteration or 0, error.nodes))
        when = "while setting up" if first.iteration is None else f"at iteration {first.iteration}"
        together = " (computed side by side)" if len(first.nodes) > 1 else ""
        where = job.name_nodes(first.nodes) + together
        raise RunError(f"{where} failed {when}:\n{first.details}") from first
    for number, error in errors.items():
        if isinstance(error, OSError):
            raise RunError(f"{names[number]} failed: {error}") from error
        if not isinstance(error, PeerError):
            raise RunError(f"{names[number]} failed: {error!r}") from error
        if error.state == "unreachable":
            raise RunError(
                f"{names[number]} cannot reach {names[error.peer]} at {error.details}. "
                "The machines must let each other in on the ports of runtime.ports."
            )
    states = {error.state for error in errors.values() if isinstance(error, PeerError)}
    if failure.unanswered and (not states or "silent" in states):
        others = len(failure.unanswered) - 1
        raise RunError(
            f"{names[failure.unanswered[0]]}{f' and {others} more' if others else ''} hung "
            f"after iteration {at}: no answer in {deadline:.0f} s "
            "(runtime.deadline)"
        )


def recovery(
    cause: str, after: int, back_to: int, earlier: int, job: Job, progress: Progress
) -> dict[str, Any]:
    """The record of going on from a checkpoint, unless the `earlier` recoveries were enough."""
    if earlier >= job.runtime.recoveries:
        tried = f"; gave up after {earlier} recoveries (runtime.recoveries)" if earlier else ""
        raise RunError(f"{cause} after iteration {after}{tried}")
    progress.note(f"Unplanned: {cause}. Going on from iteration {back_to}.")
    return {"cause": cause, "after": after, "back_to": back_to}
