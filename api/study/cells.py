"""Running the cells of a sweep or a search: each whole on an actor of its own where that is wanted,
and else one after another."""

import json
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from graphlms.analysis.results import sweeps
from graphlms.analysis.results.summary import summarize
from graphlms.network.errors import DivergenceError
from graphlms.network.runtime.disk import reading_progress, replacing
from graphlms.network.runtime.dispatcher import Task
from graphlms.network.runtime.progress import Progress
from graphlms.network.runtime.store import Store
from graphlms.scenarios.setup import Setup
from graphlms.study.runner import Runner
from graphlms.study.watch import Watch
from graphlms.study.workload import Workload

Prepared = tuple[int, dict[str, Any], Setup]
"""A cell's number, the values that set it apart, and its setup."""


class Cells:
    def __init__(self, runner: Runner, store: Store, folder: Path | None, watch: Watch) -> None:
        """Each finished cell gets a file in `folder`, and those that have one are not run."""
        self.runner, self.store, self.folder, self.watch = runner, store, folder, watch
        self.done: dict[int, sweeps.Cell] = {}
        self._time_saved = self._startup_s = 0.0

    def recall(self, numbers: Iterable[int]) -> None:
        """Read those of the cells that an earlier attempt has finished."""
        for number in numbers:
            if (record := self._record(number)) and record.exists():
                with reading_progress(record):
                    self.done[number] = json.loads(record.read_text())
                    self.watch.finished(number, self.done[number])

    def forget(self) -> None:
        """Delete the finished cells, so that nothing is left to resume."""
        for record in filter(None, map(self._record, self.done)):
            record.unlink()

    def run(
        self, loads: dict[int, Workload], prepared: Callable[[set[int]], Iterator[Prepared]]
    ) -> Generator[int, None, None]:
        """Run those that are not done, and yield each one's number as it ends."""
        left = {number: load for number, load in loads.items() if number not in self.done}
        actors, whole = self.runner.share_out(left)
        if whole:
            yield from self._side_by_side(actors, prepared(whole))
        for number, values, setup in prepared(left.keys() - whole):
            progress, store = self.watch.of_cell(number, values), self._store(number)
            yield self._finish(number, _cell(self.runner, values, setup, progress, store))

    def correct_times(self, runtime: dict[str, Any]) -> None:
        """Turn the sums of the cells' own times into the time that passed."""
        runtime["iterate_s"] = max(0.0, runtime["iterate_s"] - self._time_saved)
        runtime["startup_s"] += self._startup_s

    def _side_by_side(self, actors: int, cells: Iterator[Prepared]) -> Iterator[int]:
        dispatcher, began = self.runner.dispatcher(actors), time.perf_counter()
        with closing(dispatcher.run(self._task(*cell) for cell in cells)) as ended:
            for task, cell in ended:
                if "summary" in cell:
                    runtime = cell["summary"]["runtime"]
                    runtime |= _as_on_actor(task, actors)
                    runtime["recoveries"] += task.recoveries
                    self._time_saved += runtime["iterate_s"]
                yield self._finish(task.number, cell)
        self._startup_s += dispatcher.startup_s + self.runner.waited()
        self._time_saved -= time.perf_counter() - began - dispatcher.startup_s

    def _task(self, number: int, values: dict[str, Any], setup: Setup) -> Task:
        # What was given as Python objects has been read, and an actor may lack their packages.
        scenario = copy(setup.scenario)
        scenario.tables, scenario.objects = {}, {}
        work = partial(_cell_alone, values, replace(setup, scenario=scenario))
        progress = self.watch.of_cell(number, values)
        return Task(number, f"cell {number}", work, setup.job, progress, self._store(number))

    def _finish(self, number: int, cell: sweeps.Cell) -> int:
        if record := self._record(number):
            with replacing(record) as file:
                file.write(json.dumps(cell).encode())
        self._store(number).clear()
        self.done[number] = cell
        self.watch.finished(number, cell)
        return number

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
