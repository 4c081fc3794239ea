"""One call of `Emulator.run`, from its checked scenario to its result."""

from graphlms.analysis.results.result import Result
from graphlms.network.errors import DivergenceError
from graphlms.network.runtime.limits import usable_cores
from graphlms.network.runtime.progress import Progress
from graphlms.network.runtime.store import FolderStore, Store
from graphlms.study.cells import Cells
from graphlms.study.extending import Origin, describe_state
from graphlms.study.outcomes import result_of
from graphlms.study.partial_results import kept_if_interrupted, partial_run
from graphlms.study.preflight import Preflight
from graphlms.study.runner import Runner
from graphlms.study.stopping import shortened
from graphlms.study.sweep import Sweep
from graphlms.study.watch import Watch
from graphlms.study.watch_page import WatchPage
from graphlms.study.workload import seconds_on_node_actors, twins_of, work_of

_SLOW_SECONDS = 5


class Study:
    def __init__(
        self, preflight: Preflight, runner: Runner, page: WatchPage | None, progress: Progress
    ) -> None:
        workspace = page.workspace if page else None
        self.preflight, self.runner, self.workspace = preflight, runner, workspace
        self.progress, self.setup = progress, preflight.first
        self.store = FolderStore(workspace.path, self._keep_bytes()) if workspace else Store()
        headline = self.setup.data.headline
        self.watch = Watch(progress, [load.work for load in preflight.loads], headline, page)

    def measure(self, origin: Origin | None) -> Result:
        """With a workspace, the result is in its draft afterwards."""
        try:
            result = self._sweep() if self.preflight.is_sweep else self._single(origin)
        except BaseException as error:
            if isinstance(error, DivergenceError):
                self.store.clear()  # it would only diverge again
            self.watch.close()
            raise
        self.watch.close()
        result.summary["fingerprint"] = self.preflight.identity
        if self.workspace:
            result.write(self.workspace.draft())
            if self.store.keep_bytes:
                describe_state(self.setup, self.workspace.draft_path)
            self.workspace.mark_measured()
        return result

    def _keep_bytes(self) -> float:
        """The most bytes of state that each job or twin may keep."""
        if self.preflight.is_sweep:
            return 0
        parts = len(self.setup.job.split()) + len(twins_of(self.setup))
        return self.setup.settings.runtime.keep_megabytes * 1e6 / parts

    def _sweep(self) -> Result:
        runner, loads, cores = self.runner, self.preflight.loads, usable_cores()
        is_slow = len(loads) > 1 and seconds_on_node_actors(loads, cores) > _SLOW_SECONDS
        if is_slow and not (runner.inline or runner.spreads_cells()):
            self.progress.suggest_actors(
                "An actor per node makes this sweep slow. For the same results sooner", cores
            )
        folder = self.workspace.path if self.workspace else None
        sweep = Sweep(self.preflight, Cells(runner, self.store, folder, self.watch))
        with kept_if_interrupted(self.workspace, self.progress, sweep.partial_result):
            return sweep.run()

    def _single(self, origin: Origin | None) -> Result:
        runner, store, progress = self.runner, self.store, self.watch.of_cell(0, {})
        if origin:
            origin.hand_over(store, progress)
        with kept_if_interrupted(self.workspace, progress, lambda: partial_run(self.setup, store)):
            if self.setup.settings.stop.is_given:
                self._shorten(progress)
            is_last = not twins_of(self.setup)
            measured = runner.measure(self.setup, store, progress, is_last=is_last)
            result = result_of(self.setup, measured, runner.twins(self.setup, store, progress))
        if origin:
            result.summary["extended"] = {
                "from": str(origin.folder),
                "iterations": origin.iterations,
            }
        if self.preflight.first.settings.stop.is_given:
            planned = self.preflight.first.data.iterations
            result.summary["stop"] = {
                "planned": planned,
                "met": self.setup.data.iterations < planned,
            }
        return result

    def _shorten(self, progress: Progress) -> None:
        self.watch.may_stop_early = True
        short = shortened(self.setup, self.runner, self.store, progress)
        self.watch.may_stop_early = False
        if short:
            self.setup = short
            self.watch.expect(0, work_of(short, has_twins=True))
            progress.note(
                f"`stop` is met, so the run ends at {short.data.iterations:,} iterations."
            )
        else:
            progress.note("`stop` was not met in time, so the run takes all its iterations.")
