"""What `watch.html` says of how a run has ended, why, and what to do next."""

import shlex
from typing import NamedTuple

from graphlms.analysis.results.folder import PARTIAL_RESULTS, Workspace
from graphlms.network.errors import InputError, RunError

_RESUME = "run the same command with --resume"


class Status(NamedTuple):
    state: str
    time_left: str = ""
    cause: str = ""
    advice: str = ""


def ending(error: BaseException | None, workspace: Workspace) -> Status:
    if error is None:
        advice = f"Its results are in {workspace.published}, because {workspace.out} was taken."
        return Status("Finished", advice=advice)
    if _is_interruption(error):
        cause = "The run was interrupted by Ctrl-C, SIGTERM or SIGHUP."
        return Status("Stopped", cause=cause, advice=_advice(workspace, has_failed=False))
    has_own_words = isinstance(error, InputError | RunError | OSError)
    cause = str(error) if has_own_words else f"{type(error).__name__}: {error}".removesuffix(": ")
    return Status("Failed", cause=cause, advice=_advice(workspace, has_failed=True))


def _advice(workspace: Workspace, *, has_failed: bool) -> str:
    if folder := workspace.published:
        if (folder / "report.html").exists():
            return f"Its results and its report are complete all the same, in {folder}."
        return f"Its numbers are complete. To draw them: graphlms report {shlex.quote(str(folder))}"
    if not workspace.can_resume:
        again = "Remove the cause, and start it again." if has_failed else "Start it again."
        return f"There is nothing to resume. {again}"
    if has_failed:
        return (
            f"Remove the cause, and {_RESUME}. If you have to change the scenario or its files, "
            f"delete {workspace.path} and start again."
        )
    if workspace.is_measured:
        return f"All iterations are done. To store the results and draw the report, {_RESUME}."
    so_far = f" To see the results so far: graphlms report {shlex.quote(str(workspace.path))}"
    return f"To go on, {_RESUME}." + so_far * (workspace.path / PARTIAL_RESULTS).is_dir()


def _is_interruption(error: BaseException | None) -> bool:
    """Libraries turn an interruption into errors of their own."""
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None
