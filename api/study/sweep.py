"""Running a sweep."""

from collections.abc import Iterator
from contextlib import closing
from itertools import count, takewhile

from graphlms.analysis.results import sweeps
from graphlms.analysis.results.result import FIRST_CELL, Result
from graphlms.scenarios.schema.sweep import cells
from graphlms.scenarios.setup import prepare
from graphlms.scenarios.writing import scenario_files
from graphlms.study.cells import Cells, Prepared
from graphlms.study.partial_results import marked
from graphlms.study.preflight import Preflight


class Sweep:
    def __init__(self, preflight: Preflight, cells: Cells) -> None:
        self.preflight, self.cells, self.done = preflight, cells, cells.done
        self.total = len(preflight.loads)

    def run(self) -> Result:
        watch = self.cells.watch
        self.cells.recall(range(self.total))
        watch.update("Sweeping", len(self.done), self.total)
        with closing(
            self.cells.run(dict(enumerate(self.preflight.loads)), self._prepared)
        ) as ended:
            for number in ended:
                for problem in sweeps.divergences(self.done[number]).values():
                    watch.note(f"{self.preflight.origins[number]}: {problem}")
                watch.update("Sweeping", len(self.done), self.total)
        result = self._result(self.total)
        self.cells.correct_times(result.summary["runtime"])
        return result

    def partial_result(self) -> Result | None:
        """The first cells, so that each keeps its number. Every setting among them has as many
        seeds, or their means could not be compared."""
        first = [self.done[number] for number in takewhile(self.done.__contains__, count())]
        if not (done := sweeps.evenly_replicated(first)):
            return None
        what = f"the first {done:,} of {self.total:,} cells"
        return marked(self._result(done), what, {"planned": self.total, "done": done})

    def _prepared(self, numbers: set[int]) -> Iterator[Prepared]:
        for number, (values, cell) in enumerate(cells(self.preflight.scenario) if numbers else ()):
            if number in numbers:
                yield number, values, prepare(cell) if number else self.preflight.first

    def _result(self, cells: int) -> Result:
        first, done = self.preflight.first, [self.done[number] for number in range(cells)]
        inputs = scenario_files(first, self.preflight.scenario)
        inputs[FIRST_CELL] = scenario_files(first)["scenario.toml"]
        return sweeps.sweep_result(first, done, inputs)
