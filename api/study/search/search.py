"""One call of `Emulator.search`: each algorithm's trials, run side by side as cells."""

import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict
from itertools import count
from typing import Any

from graphlms.analysis.results import searches
from graphlms.analysis.results.result import Result
from graphlms.network.errors import InputError
from graphlms.network.runtime.progress import Progress
from graphlms.network.runtime.store import FolderStore, Store
from graphlms.scenarios.schema.scenario import Scenario, Tables
from graphlms.scenarios.schema.search import Range, Subset, parsed_search
from graphlms.scenarios.setup import Setup, prepare
from graphlms.scenarios.writing import scenario_files, search_fingerprint
from graphlms.study.cells import Cells, Prepared
from graphlms.study.runner import Runner
from graphlms.study.search.breaking import MOST_SHRINKING, Breaking
from graphlms.study.search.trial import Find, Subject, Trial
from graphlms.study.search.tuning import Tuning
from graphlms.study.watch import Watch
from graphlms.study.watch_page import WatchPage
from graphlms.study.workload import Workload, work_of

_REFERENCES = 2


class OpenScenario(Scenario):
    """A scenario that may leave out a key that a fault needs, if the search moves that key."""

    stand_ins: dict[str, Any]

    def set(self, values: Any) -> "OpenScenario":
        changed = object.__new__(OpenScenario)
        vars(changed).update(vars(self))
        changed._adopt(self.tables_with(values))
        return changed

    def _adopt(self, tables: Tables) -> None:
        self.stand_ins = {}
        try:
            super()._adopt(tables)
        except InputError:
            search = self.tables.get("search") if "tables" in vars(self) else None
            with self.blamed():
                space = parsed_search(search)[1] if isinstance(search, dict) else {}
            self.stand_ins = {k: _stand_in(space[k]) for k in space if k.startswith("fault.")}
            if not self.stand_ins:
                raise
            given = self.tables
            super()._adopt(self.tables_with(self.stand_ins))
            self.tables = given


def _stand_in(domain: Range | Subset | list[Any]) -> Any:
    if isinstance(domain, Subset):
        return domain.among[: domain.choose] if domain.among else 1.0  # the share that is all
    return domain.high if isinstance(domain, Range) else domain[0]


class Search:
    def __init__(self, scenario: OpenScenario, runner: Runner, progress: Progress) -> None:
        """Checks what can be checked before the first trial."""
        self.scenario, self.runner, self.progress = scenario, runner, progress
        with scenario.blamed():
            self.settings, space = parsed_search(scenario.settings.search)
            if not (space or self.settings.goal == "break"):
                raise InputError(
                    'search: name the keys to move, such as "algorithm.*.step" = '
                    '{ from = 0.001, to = 1, log = true }, or set goal = "break"'
                )
            if scenario.settings.sweep:
                raise InputError("sweep: a search takes none; remove it, or add --set 'sweep={}'")
            if scenario.settings.stop.is_given:
                raise InputError("stop: a search compares its trials at one length; remove it")
        self.whole = prepare(Scenario.set(scenario, scenario.stand_ins))
        self.identity = f"search {search_fingerprint(self.whole)}"
        self.subjects = [
            Subject(str(algorithm.name), scenario, at, runner, scenario.stand_ins)
            for at, algorithm in enumerate(self.whole.settings.algorithm)
            if not (algorithm.is_centralized and self.settings.goal == "break")
        ]
        self._work = [work_of(s.prepared(s.stand_ins)[0], has_twins=False) for s in self.subjects]
        with scenario.blamed():
            if not self.subjects:
                raise InputError("search: no fault reaches the centralised bound")
            self._goals = [
                Tuning(subject, self.settings, space, self.whole)
                if space
                else Breaking(subject, self.settings)
                for subject in self.subjects
            ]
        self._trials: list[list[Trial]] = [[] for _ in self.subjects]
        self._finds: dict[int, Find] = {}
        self._block = self.settings.trials + _REFERENCES + MOST_SHRINKING * (not space)
        """Each algorithm has so many numbers for its cells."""

    def run(self, page: WatchPage | None) -> Result:
        """A resumed search asks for the same trials again, and finds their cells in the folder."""
        headline, trials = self.whole.data.headline, self.settings.trials
        workspace = page.workspace if page else None
        folder = workspace.path if workspace else None
        work = [each * (at < trials) for each in self._work for at in range(self._block)]
        watch = Watch(self.progress, work, headline, page)
        watch.may_stop_early = self.settings.goal == "break"
        self._cells = Cells(self.runner, FolderStore(folder) if folder else Store(), folder, watch)
        try:
            self._search()
        finally:
            watch.close()
        result = self._result()
        if workspace:
            result.write(workspace.draft())
            workspace.mark_measured()
        return result

    def _search(self) -> None:
        under_way = {at: goal.steps() for at, goal in enumerate(self._goals)}
        while under_way:
            batch: dict[int, Trial] = {}
            for at, steps in list(under_way.items()):
                first = at * self._block + len(self._trials[at])
                try:
                    with self.scenario.blamed():
                        trials = next(steps)
                except InputError:
                    self._cells.forget()  # the scenario must change, so they are of no more use
                    raise
                except StopIteration as end:
                    self._finds[at], trials = end.value, []
                    del under_way[at]
                    for number in range(first, (at + 1) * self._block):
                        self._cells.watch.expect(number, 0)
                batch |= enumerate(trials, first)
                self._trials[at] += trials
            self._run_batch(batch)

    def _run_batch(self, batch: dict[int, Trial]) -> None:
        cells, loads = self._cells, dict[int, Workload]()
        setups: dict[int, Setup] = {}
        cells.recall(batch)
        for number in sorted(batch.keys() - cells.done.keys()):
            trial, subject = batch[number], self.subjects[number // self._block]
            try:
                setups[number], loads[number] = subject.prepared(trial.changes)
            except InputError as error:
                problem = str(error).removeprefix(f"{self.scenario.origin}: ")
                trial.cell = searches.refused_cell(trial.values, subject.name, problem)
                cells.watch.expect(number, 0)

        def prepared(numbers: set[int]) -> Iterator[Prepared]:
            return ((n, batch[n].values, setups.pop(n)) for n in sorted(numbers))

        self._show_progress()
        with closing(cells.run(loads, prepared)) as ended:
            for number in ended:
                batch[number].cell = cells.done[number]
                self._show_progress()
        for number, trial in batch.items():
            trial.cell = trial.cell or cells.done[number]

    def _show_progress(self) -> None:
        most = self.settings.trials
        done = [
            most if at in self._finds else sum(t.stage == "search" and bool(t.cell) for t in trials)
            for at, trials in enumerate(self._trials)
        ]
        self._cells.watch.update("Searching", sum(done), most * len(done))

    def _result(self) -> Result:
        inputs = scenario_files(self.whole, self.scenario)
        algorithms, rows, curves = {}, [], dict[tuple[str, str], Any]()
        for at, subject in enumerate(self.subjects):
            find, listed = self._finds[at], [trial for trial in self._trials[at] if trial.stage]
            file = find.trial and _store_find(subject, find.trial, find.facts["sentence"], inputs)
            algorithms[subject.name] = find.facts | {"scenario": file}
            rows += [
                (t.cell, {"trial": number, "stage": t.stage} | t.columns)
                for number, t in enumerate(listed)
            ]
            curves |= {(subject.name, label): t.cell for label, t in find.curves.items()}
        search = {
            "goal": self.settings.goal,
            "measure": asdict(self._goals[0].measure),
            "target": self.whole.settings.report.target,
            "keys": list(parsed_search(self.scenario.settings.search)[1]),
        }
        every = [trial.cell for trials in self._trials for trial in trials]
        result = searches.search_result(self.whole, search, algorithms, rows, curves, every)
        result.summary["fingerprint"], result.inputs = self.identity, inputs
        self._cells.correct_times(result.summary["runtime"])
        return result


def _store_find(subject: Subject, trial: Trial, sentence: str, files: dict[str, bytes]) -> str:
    """Add the trial's scenario and its inputs to `files`, and return the scenario's path."""
    own = scenario_files(prepare(subject.scenario(trial.changes)))
    text, stem = own.pop("scenario.toml"), re.sub(r"[^\w.-]", "-", subject.name).strip(".")[:100]
    names = (f"{stem or 'algorithm'}{f'-{n}' * (n > 1)}" for n in count(1))
    taken = {path.lower() for path in files}
    stem = next(name for name in names if f"found/{name}.toml".lower() not in taken)
    for name, content in own.items():
        if files.setdefault(f"found/{name}", content) != content:  # another algorithm's differs
            files[f"found/{stem}-{name}"] = content
            text = text.replace(f'"{name}'.encode(), f'"{stem}-{name}'.encode())
    comment = "".join(letter if letter.isprintable() else " " for letter in sentence)
    files[f"found/{stem}.toml"] = f"# {comment}\n".encode() + text
    return f"found/{stem}.toml"
