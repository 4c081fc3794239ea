"""Going on from a finished run.

A run keeps each job's checkpoint from just before the scoring begins, where a longer run is still
in the same state. Going on from there repeats the scored part, and gives the longer run exactly.
"""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphlms.network.errors import InputError
from graphlms.network.runtime.disk import sync
from graphlms.network.runtime.progress import Progress
from graphlms.network.runtime.store import KEPT, START, FolderStore, Store, is_kept
from graphlms.scenarios.horizon import seconds_to_wander
from graphlms.scenarios.schema.scenario import Scenario
from graphlms.scenarios.setup import Setup
from graphlms.study.prefix_hash import paced_by_length, prefix_hash

STATE = "state"
_INDEX = "index.json"


def describe_state(setup: Setup, draft: Path) -> None:
    """Write the index that says which jobs the kept checkpoints belong to."""
    jobs = [
        {"at": job.parting(), "of": prefix_hash(job, job.parting())} for job in setup.job.split()
    ]
    (draft / STATE).mkdir()
    (draft / STATE / _INDEX).write_text(json.dumps(jobs, indent=2) + "\n")
    sync(draft / STATE / _INDEX)


def move_state(partial: Path, draft: Path) -> None:
    """Move the kept checkpoints into the draft, once it is safe: resuming needs them till then."""
    store = FolderStore(partial)
    for file in map(store.path, filter(is_kept, store.names()) if (draft / STATE).is_dir() else ()):
        file.replace(draft / STATE / file.name)


class Origin:
    """The results folder that is extended. Nothing in it is changed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if not (folder / "summary.json").is_file():
            raise self._refusal("it holds no finished run; a stopped one goes on with --resume")
        try:
            summary = json.loads((folder / "summary.json").read_text())
            self._check_kind(summary)
            self.name, self.iterations = summary["name"], summary["iterations"]
            self._score_from = summary["score_from"]
            jobs = json.loads((folder / STATE / _INDEX).read_text())
            self._jobs = [(int(job["at"]), dict(job["of"])) for job in jobs]
        except InputError:
            raise
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise self._refusal(f"its files cannot be read: {error!r}") from error

    def _check_kind(self, summary: dict[str, Any]) -> None:
        if "sweep" in summary:
            raise self._refusal("a sweep keeps no state; run it again with more iterations")
        if "partial" in summary:
            raise self._refusal("these are partial results; go on with --resume")
        if not (self.folder / STATE).is_dir():
            raise self._refusal(
                f"it has no `{STATE}` folder, which a run leaves only if it writes its results "
                "itself, with runtime.keep_megabytes above 0"
            )

    def scenario(self) -> Scenario:
        scenario = Scenario(self.folder / "scenario.toml")
        scenario.name = self.name
        return scenario

    def check(self, setup: Setup, is_sweep: bool) -> None:
        """Refuse a run that would not have begun as this one did."""
        if is_sweep:
            raise self._refusal("it is a single run, and the scenario is a sweep")
        if setup.data.iterations <= self.iterations:
            raise self._refusal(
                f"it has {self.iterations:,} iterations already; give more, as with "
                f"--set iterations={2 * self.iterations}"
            )
        self._check_horizon(setup)
        jobs = setup.job.split()
        changed = set() if len(jobs) == len(self._jobs) else {"algorithms"}
        for job, (at, theirs) in zip(jobs, self._jobs, strict=False):
            changed |= {
                name for name, ours in prefix_hash(job, at).items() if ours != theirs.get(name)
            }
            changed |= {"scored part"} if job.parting() < at else set()
        if "faults" in changed and (reason := paced_by_length(jobs)):
            was = f" (it ended at {self.iterations} there)" * reason.endswith("`stop`")
            raise self._refusal(reason + was)
        if changed:
            raise self._refusal(
                f"only `iterations` may change, but this run differs in its "
                f"{' and '.join(sorted(changed))}{setup.data.extension_hint(self._score_from)}"
            )

    def _check_horizon(self, setup: Setup) -> None:
        """The stored scenario has the horizon of its own length written out."""
        graph = setup.settings.graph
        unbounded = replace(setup.settings, graph=replace(graph, horizon=None))
        if graph.horizon and (needed := seconds_to_wander(unbounded, setup.job)):
            was_needed = needed * self.iterations / setup.data.iterations
            if was_needed * (1 - 1e-9) <= graph.horizon < needed:
                raise self._refusal(
                    f"its nodes wander for {graph.horizon:g} s, and would then stand still. The "
                    f"graph depends on that time, so run anew, with graph.horizon from {needed:g}"
                )

    def hand_over(self, store: Store, progress: Progress) -> None:
        """Its checkpoints become the starts of the new run's jobs and twins."""
        theirs, there = FolderStore(self.folder / STATE), set(store.names())
        for name in theirs.names():
            if (start := name.removesuffix(KEPT) + START) not in there:
                try:
                    checkpoint = theirs.load(name)
                except InputError as error:
                    raise InputError(f"{theirs.path(name)}: is damaged") from error
                assert checkpoint
                store.save(start, replace(checkpoint, runtime={}))
        if any(at and KEPT not in theirs.of_job(n).names() for n, (at, _) in enumerate(self._jobs)):
            progress.note(
                f"{self.folder} lacks some of its state, which may have been over "
                "runtime.keep_megabytes. That part runs from iteration 0."
            )

    def _refusal(self, reason: str) -> InputError:
        return InputError(f"{self.folder}: cannot be extended: {reason}")
