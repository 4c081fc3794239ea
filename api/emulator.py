"""Running scenarios from Python."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

from graphlms.agents.measure import Measure
from graphlms.analysis.results.folder import Workspace
from graphlms.analysis.results.result import Result as Stored
from graphlms.network.errors import InputError
from graphlms.network.runtime.cluster import is_cluster_at_hand
from graphlms.network.runtime.limits import usable_cores
from graphlms.network.runtime.progress import Progress
from graphlms.scenarios.schema.scenario import Scenario, Source
from graphlms.study.extending import Origin, move_state
from graphlms.study.preflight import preflight_of
from graphlms.study.result import Result, load
from graphlms.study.runner import Runner
from graphlms.study.study import Study
from graphlms.study.watch_page import WatchPage

Folder = str | os.PathLike[str]


class _Work(NamedTuple):
    name: str
    identity: str
    notes: Sequence[str]
    headline: Measure
    measure: Callable[[WatchPage | None], Stored]
    """Given a page, it leaves the result in the draft of that page's workspace too."""


class Emulator:
    """Keeps Ray and its actors warm from one run to the next. Nothing starts before the first.

    >>> with Emulator(actors=2) as emulator:                           # doctest: +SKIP
    ...     results = [emulator.run("quickstart", seed=seed) for seed in range(5)]

    By default each node gets an actor of its own. `actors` packs the nodes into so many, `inline`
    runs them in this process, and `address` joins a Ray cluster. None of these changes a result.
    With `actors` or on a cluster, a sweep's cells run side by side. Threads may share an Emulator,
    and then take turns.
    """

    def __init__(
        self,
        *,
        actors: int | None = None,
        inline: bool = False,
        address: str | None = None,
        progress: Progress | None = None,
    ) -> None:
        self._progress = progress or Progress()
        self._runner = Runner(actors, inline, address, self._progress)
        self._locks: dict[int, threading.RLock] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the actors, and Ray too if it was started for them."""
        with self._turn():
            self._runner.close()

    def _turn(self) -> threading.RLock:
        """This process's lock. A fork would inherit a held lock without its holder."""
        return self._locks.setdefault(os.getpid(), threading.RLock())

    def run(
        self,
        scenario: Source | None = None,
        /,
        *,
        out: Folder | bool | None = None,
        resume: bool = False,
        extend: Folder | None = None,
        report: bool | Mapping[str, Any] = True,
        set: Mapping[str, Any] | None = None,
        **tables: Any,
    ) -> Result:
        """Run a scenario: a path, a bundled name, a dict or a `Scenario`.

        Other keywords replace its tables, and `set` changes dotted keys. With `out`, the results
        are also stored there (True: under results/), without a report if `report` is False, and
        `resume` goes on from a checkpoint. `extend` goes on from the finished run in that folder,
        whose scenario is then the default.
        """
        with self._turn():
            origin = None if extend is None else Origin(Path(extend).expanduser())
            source = origin.scenario() if origin and scenario is None else scenario
            tables |= {} if isinstance(report, bool) else {"report": report}
            preflight = preflight_of(Scenario(source, **tables).set(set or {}), self._runner)
            if origin:
                origin.check(preflight.first, preflight.is_sweep)

            def measure(page: WatchPage | None) -> Stored:
                return Study(preflight, self._runner, page, self._progress).measure(origin)

            name, headline = preflight.scenario.name, preflight.first.data.headline
            work = _Work(name, preflight.identity, preflight.notes, headline, measure)
            return self._do(work, out, resume, report is not False)

    def search(
        self,
        scenario: Source | None = None,
        /,
        *,
        out: Folder | bool | None = None,
        resume: bool = False,
        report: bool | Mapping[str, Any] = True,
        set: Mapping[str, Any] | None = None,
        **tables: Any,
    ) -> Result:
        """Do what the scenario's `[search]` table asks for. The arguments are those of `run`."""
        from graphlms.study.search.search import OpenScenario, Search  # Optuna is slow to load

        with self._turn():
            tables |= {} if isinstance(report, bool) else {"report": report}
            given = OpenScenario(scenario, **tables).set(set or {})
            search = Search(given, self._runner, self._progress)
            notes, headline = search.whole.notes, search.whole.data.headline
            work = _Work(given.name, search.identity, notes, headline, search.run)
            return self._do(work, out, resume, report is not False)

    def _do(self, work: _Work, out: Folder | bool | None, resume: bool, report: bool) -> Result:
        for line in work.notes:
            self._progress.note(line)
        if not (out or resume):
            return Result.of(work.measure(None))
        folder = None if out is None or isinstance(out, bool) else Path(out).expanduser()
        if resume and folder and (stored := self._complete(folder, work.identity, report)):
            return stored
        with (
            Workspace(folder, work.name, work.identity, resume) as workspace,
            self._told_how_to_resume(workspace),
            WatchPage(workspace, work.name, work.headline) as page,
        ):
            if resume and not workspace.can_resume:
                self._progress.note(f"Nothing to resume for {workspace.out}: starting anew.")
            if workspace.is_measured:
                result = load(workspace.draft_path)
            else:
                result = Result.of(work.measure(page))
            move_state(workspace.path, workspace.draft_path)
            task = "Writing the report" if report else "Storing the results"
            page.announce(task)
            self._progress.update(task, 0, 1)
            result.publish(workspace, report=report)
            self._progress.update(task, 1, 1)
        return result

    def _complete(self, folder: Path, identity: str, report: bool) -> Result | None:
        """This very run's result, if the folder holds it."""
        stored = load(folder) if (folder / "summary.json").exists() else None
        if stored is None or stored.summary.get("fingerprint") != identity:
            return None
        if report and not (folder / "report.html").exists():
            from graphlms.analysis.report.reports import report_on

            report_on([folder])
        self._progress.note(f"{folder} is complete already.")
        return stored

    @contextmanager
    def _told_how_to_resume(self, workspace: Workspace) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except BaseException:
            if workspace.can_resume:
                self._progress.note(f"Progress is kept in {workspace.path}; go on with --resume.")
            raise


def run(
    scenario: Source | None = None,
    /,
    *,
    actors: int | None = None,
    inline: bool = False,
    address: str | None = None,
    **arguments: Any,
) -> Result:
    """Run one scenario on an `Emulator` of its own. The other arguments are `Emulator.run`'s.

    >>> result = run("quickstart", inline=True, runs=2)
    >>> result.estimates("oracle").shape
    (2, 12, 3)
    """
    with Emulator(actors=actors, inline=inline, address=address) as emulator:
        return emulator.run(scenario, **arguments)


def search(
    scenario: Source | None = None,
    /,
    *,
    actors: int | None = None,
    inline: bool = False,
    address: str | None = None,
    progress: Progress | None = None,
    **arguments: Any,
) -> Result:
    """Search on an `Emulator` of its own, by default with an actor for each core. The other
    arguments are `Emulator.search`'s.

    >>> steps = {"algorithm.*.step": {"from": 0.001, "to": 0.3, "log": True}}
    >>> search("quickstart", search={"goal": "best", "trials": 20} | steps)  # doctest: +SKIP
    """
    if actors is None and not (inline or is_cluster_at_hand(address)):
        actors = usable_cores()
    with Emulator(actors=actors, inline=inline, address=address, progress=progress) as emulator:
        return emulator.search(scenario, **arguments)
