"""The results of an interrupted run, as far as it got."""

import shutil
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from graphlms.analysis.results.folder import PARTIAL_RESULTS, Workspace
from graphlms.analysis.results.result import Result
from graphlms.network.runtime.job import Job
from graphlms.network.runtime.limits import available_memory
from graphlms.network.runtime.progress import Progress
from graphlms.network.runtime.store import Store
from graphlms.network.runtime.truncate import truncate
from graphlms.scenarios import sizing
from graphlms.scenarios.setup import Setup
from graphlms.study.outcomes import measured_in, result_of

_MOST_SECONDS = 20
"""The time for partial results. The user waits, and may have pressed Ctrl-C on a hung plug-in."""


@contextmanager
def kept_if_interrupted(
    workspace: Workspace | None, progress: Progress, partial_result: Callable[[], Result | None]
) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        if workspace and workspace.can_resume:
            try:
                _store(_in_time(partial_result), workspace, progress)
            except Exception as error:  # the interruption is what the caller must hear of
                progress.note(f"The results so far could not be worked out: {error!r}")
        raise


def _in_time(work: Callable[[], Result | None]) -> Result | None:
    result: Future[Result | None] = Future()

    def do() -> None:
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=do, daemon=True).start()
    return result.result(_MOST_SECONDS)


def _store(result: Result | None, workspace: Workspace, progress: Progress) -> None:
    if result:
        result.write(draft := workspace.draft())
        shutil.rmtree(workspace.path / PARTIAL_RESULTS, ignore_errors=True)
        draft.replace(workspace.path / PARTIAL_RESULTS)
        progress.note(f"To see the results so far: graphlms report {workspace.path}")


def marked(result: Result, what: str, facts: dict[str, Any]) -> Result:
    """The description heads the report, so nobody can take these for the whole."""
    summary = result.summary
    summary["partial"] = facts
    summary["description"] = f"Partial results: {what}. {summary['description']}".strip()
    return result


def partial_run(setup: Setup, store: Store) -> Result | None:
    """The result so far of the algorithms that had a checkpoint, without the faults' impact."""
    sizing.check_fits(sizing.Sizing(setup.job).memory(), available_memory())
    planned, ended = setup.data.iterations, []
    lengths: dict[str, int] = {}
    for number, job in enumerate(setup.job.split()):
        length = 0
        if (checkpoint := store.of_job(number).latest()).iteration:
            cut, outcome = truncate(job, checkpoint)
            scale = planned / job.experiment.iterations
            length = max(1, round(cut.experiment.iterations * scale))
            ended.append((length, int(cut.experiment.score_from * scale), cut, outcome))
        lengths |= {str(algorithm.name): length for algorithm in job.experiment.algorithms}
    if not ended:
        return None
    length, score_from = max(entry[:2] for entry in ended)
    if setup.data.headline.is_rough:  # its values on other iterations cannot be compared
        ended = [entry for entry in ended if entry[0] == length]
        lengths = {name: done * (done == length) for name, done in lengths.items()}
    outcomes = [(job, outcome) for *_, job, outcome in ended]
    short = _cut(setup, length, score_from)
    measured = measured_in(short, outcomes, {})
    for track in measured.tracks:
        track.theory = None if track.theory is None else track.theory[: len(track.curve)]
    result = result_of(short, measured, {})
    what = _how_far(lengths, planned, [job for job, _ in outcomes])
    if setup.data.follows_length() and min(entry[1] for entry in ended) < setup.data.score_from:
        what += ", which reach into the training part"
    return marked(result, what, {"planned": planned, "done": lengths})


def _how_far(lengths: dict[str, int], planned: int, jobs: list[Job]) -> str:
    if set(lengths.values()) == {planned}:
        return "the run had ended, but the impact of any faults was not yet measured"
    by_length: dict[int, list[str]] = {}
    for name, length in lengths.items():
        by_length.setdefault(length, []).append(name)
    counts = [
        f"{length:,}" + f" for {', '.join(names)}" * (len(by_length) > 1)
        for length, names in by_length.items()
        if length
    ]
    scored = sorted({job.experiment.iterations - job.experiment.score_from for job in jobs})
    left_out = f"; {', '.join(by_length[0])} had not got far enough" if 0 in by_length else ""
    return (
        f"of {planned:,} iterations, the run had done {' and '.join(counts)}{left_out}. "
        f"Errors are means over the last {' or '.join(f'{count:,}' for count in scored)}"
    )


def _cut(setup: Setup, length: int, score_from: int) -> Setup:
    """The setup cut to `length`, for summaries and tables. Its settings stay the whole run's."""
    experiment = replace(setup.job.experiment, iterations=length, score_from=score_from)
    return replace(
        setup,
        data=setup.data.truncated(length, score_from),
        job=replace(setup.job, experiment=experiment),
    )
