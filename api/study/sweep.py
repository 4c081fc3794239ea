"""Running the cells of a sweep: each whole on an actor of its own where that is wanted, and else
one after another."""

import json
import time
from collections.abc import Iterator
from contextlib import closing
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from graphlms.analysis.results import sweeps
from graphlms.analysis.results.result import Result
from graphlms.analysis.results.summary import summarize
from graphlms.network.errors import DivergenceError
from graphlms.network.runtime.disk import reading_progress, replacing
from graphlms.network.runtime.dispatcher import Task
from graphlms.network.runtime.progress import Progress
from graphlms.network.runtime.store import Store
from graphlms.scenarios.schema.sweep import cells
from graphlms.scenarios.setup import Setup, prepare
from graphlms.scenarios.writing import scenario_files
from graphlms.study.partial_results import marked
from graphlms.study.preflight import Preflight
from graphlms.study.runner import Runner
from graphlms.study.watch import Watch


class Sweep:
    def __init__(
        self, preflight: Preflight, runner: Runner, store: Store, folder: Path | None, watch: Watch
    ) -> None:
        """Each finished cell gets a file in `folder`, and those that have one are not run."""
        self.preflight, self.runner, self.store = preflight, runner, store
        self.folder, self.watch = folder, watch
        self.total = len(preflight.loads)
        self.done: dict[int, sweeps.Cell] = {}

    def run(self) -> Result:
        for number in range(self.total):
            if (record := self._record(number)) and record.exists():
                with reading_progress(record):
                    self.done[number] = json.loads(record.read_text())
                    self.watch.finished(number, self.done[number])
        self.watch.update("Sweeping", len(self.done), self.total)
        self._time_saved = self._startup_s = 0.0
        left = {n: load for n, load in enumerate(self.preflight.loads) if n not in self.done}
        actors, whole = self.runner.share_out(left)
        if whole:
            self._run_side_by_side(actors, whole)
        for number, values, setup in self._prepared(left.keys() - whole):
            progress = self.watch.of_cell(number, values)
            self._finish(number, _cell(self.runner, values, setup, progress, self._store(number)))
        result = self._result(self.total)
        runtime = result.summary["runtime"]
        runtime["iterate_s"] = max(0.0, runtime["iterate_s"] - self._time_saved)
        runtime["startup_s"] += self._startup_s
        return result

    def partial_result(self) -> Result | None:
        """The first cells, so that each keeps its number. Every setting among them has as many
        seeds, or their means could not be compared."""
        first = [self.done[number] for number in takewhile(self.done.__contains__, count())]
        if not (done := sweeps.evenly_replicated(first)):
            return None
        what = f"the first {done:,} of {self.total:,} cells"
        return marked(self._result(done), what, {"planned": self.total, "done": done})

    def _run_side_by_side(self, actors: int, numbers: set[int]) -> None:
        dispatcher, began = self.runner.dispatcher(actors), time.perf_counter()
        tasks = (self._task(*cell) for cell in self._prepared(numbers))
        one_by_one = 0.0
        with closing(dispatcher.run(tasks)) as ended:
            for task, cell in ended:
                if "summary" in cell:
                    runtime = cell["summary"]["runtime"]
                    runtime |= _as_on_actor(task, actors)
                    runtime["recoveries"] += task.recoveries
                    one_by_one += runtime["iterate_s"]
                self._finish(task.number, cell)
        self._startup_s = dispatcher.startup_s + self.runner.waited()
        self._time_saved = one_by_one - (time.perf_counter() - began - dispatcher.startup_s)

    def _task(self, number: int, values: dict[str, Any], setup: Setup) -> Task:
        # What was given as Python objects has been read, and an actor may lack their packages.
        scenario = copy(setup.scenario)
        scenario.tables, scenario.objects = {}, {}
        work = partial(_cell_alone, values, replace(setup, scenario=scenario))
        progress = self.watch.of_cell(number, values)
        return Task(number, f"cell {number}", work, setup.job, progress, self._store(number))

    def _prepared(self, numbers: set[int]) -> Iterator[tuple[int, dict[str, Any], Setup]]:
        for number, (values, cell) in enumerate(cells(self.preflight.scenario) if numbers else ()):
            if number in numbers:
                yield number, values, prepare(cell) if number else self.preflight.first

    def _finish(self, number: int, cell: sweeps.Cell) -> None:
        if record := self._record(number):
            with replacing(record) as file:
                file.write(json.dumps(cell).encode())
        self._store(number).clear()
        self.done[number] = cell
        for problem in sweeps.divergences(cell).values():
            self.watch.note(f"{self.preflight.origins[number]}: {problem}")
        self.watch.finished(number, cell)
        self.watch.update("Sweeping", len(self.done), self.total)

    def _result(self, cells: int) -> Result:
        first, done = self.preflight.first, [self.done[number] for number in range(cells)]
        return sweeps.sweep_result(first, done, scenario_files(first, self.preflight.scenario))

    def _record(self, number: int) -> Path | None:
        return self.folder and self.folder / f"cell-{number}.json"

    def _store(self, number: int) -> Store:
        return self.store.part(f"cell-{number}")


def _cell(
    runner: Runner, values: dict[str, Any], setup: Setup, progress: Progress, store: Store
) -> sweeps.Cell:
    try:
        measured = runner.measure(setup, store, progress)
    except DivergenceError as error:
        return sweeps.diverged_cell(values, error.marks)
    return sweeps.finished_cell(values, summarize(setup, measured, {}), measured.tracks)


def _cell_alone(
    values: dict[str, Any], setup: Setup, progress: Progress, store: Store
) -> sweeps.Cell:
    """Run a whole cell inline, on the actor that was given it."""
    with closing(Runner(None, True, None, progress)) as runner:
        return _cell(runner, values, setup, progress, store)


def _as_on_actor(task: Task, actors: int) -> dict[str, Any]:
    """The cell's placement on its actor. The cell itself knows only that it ran inline."""
    machine, process_id = task.process
    return {
        "actors": actors,
        "machines": 1,
        "processes": 1,
        "process_ids": [f"{machine}/{process_id}"],
        "placement": [{"machine": machine, "actors": 1, "nodes": len(task.job.labels)}],
    }
