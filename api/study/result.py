"""A result as users hold it, which can draw its figures and store itself with its report.

Matplotlib is slow to load, so the report is imported only where it is needed.
"""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

import pandas as pd

from graphlms.analysis.results import result as stored
from graphlms.analysis.results.entries import facts_by_setting
from graphlms.analysis.results.folder import Workspace, results_in
from graphlms.study.gc_control import gc_paused

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Result(stored.Result):
    """`tables` are pandas frames, and are attributes too: `result.curves`, `result.links`, ...

    docs/results.md describes every key and column.
    """

    @classmethod
    def of(cls, result: stored.Result) -> Self:
        return cls(**vars(result))

    @property
    def algorithms(self) -> pd.DataFrame:
        """The summary's numbers: a row per algorithm, and in a sweep per setting and algorithm."""
        return facts_by_setting(self) if "sweep" in self.summary else super().algorithms

    @property
    def in_short(self) -> str:
        """What the results come to, in the words that open the report."""
        from graphlms.analysis.report.reports import page_of

        return "\n\n".join(map(str, page_of(self).section("In short")))

    @property
    def figures(self) -> dict[str, str]:
        """The names that `plot` takes, each with its caption."""
        from graphlms.analysis.report.reports import page_of

        return {plot.name: plot.caption for plot in page_of(self).plots()}

    def plot(self, name: str = "error", ax: "Axes | Sequence[Axes] | None" = None) -> "Figure":
        """Draw one figure of the report, on a new Matplotlib figure or on the given axes.

        A figure with several panels takes axes for each, or divides the place of a single one.
        """
        from graphlms.analysis.report.reports import plot_named

        return plot_named(self, name).figure(ax)

    def _repr_html_(self) -> str:
        from graphlms.analysis.report.reports import headline_html

        return headline_html(self)

    def save(self, folder: str | os.PathLike[str], *, report: bool = True) -> Path:
        """Write the results folder. Never writes over anything."""
        with Workspace(Path(folder), self.summary["name"], self.digest) as workspace:
            self.write(workspace.draft())
            return self.publish(workspace, report=report)

    def publish(self, workspace: Workspace, *, report: bool = True) -> Path:
        """Add the report to the draft, which holds this result's files, and publish that."""
        try:
            if report:
                with gc_paused():
                    from graphlms.analysis.report.reports import write_report

                    write_report(self, workspace.draft_path)
        except Exception:  # a flaw in a figure must not cost the numbers
            workspace.publish()
            raise
        self.folder = workspace.publish()
        return self.folder


def load(folder: str | os.PathLike[str]) -> Result:
    """Read a results folder, or the results so far of a run that was interrupted."""
    result = Result.of(stored.read_result(results_in(Path(folder))))
    if "partial" in result.summary and "partial" not in Path(folder).name:
        warnings.warn(f"{folder}: {result.summary['description']}", stacklevel=2)
    return result
