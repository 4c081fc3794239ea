"""Reports: a self-contained page and its figures, drawn from results alone."""

import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from graphlms.analysis.report.comparison import Comparison
from graphlms.analysis.report.learning import learning_page
from graphlms.analysis.report.page import Page, Plot, Table, templates
from graphlms.analysis.report.run import run_page
from graphlms.analysis.report.search import search_page
from graphlms.analysis.report.sweep import sweep_page
from graphlms.analysis.results.folder import Workspace
from graphlms.analysis.results.older import up_to_date
from graphlms.analysis.results.result import Result, read_result, write_table
from graphlms.network.errors import InputError


def page_of(result: Result) -> Page:
    if result.summary["task"] == "learning":
        return learning_page(result)
    if "search" in result.summary:
        return search_page(result)
    result = up_to_date(result)
    return sweep_page(result) if "sweep" in result.summary else run_page(result)


def plot_named(result: Result, name: str) -> Plot:
    page = page_of(result)
    for plot in page.plots():
        if plot.name == name:
            return plot
    names = ", ".join(plot.name for plot in page.plots()) or "none"
    raise InputError(f"no figure {name!r}; this result has: {names}")


def headline_html(result: Result) -> str:
    """The table of final errors, for a notebook."""
    page = page_of(result)
    blocks = [*page.section("All cells"), *page.section("Result")] or page.blocks()
    tables = [block for block in blocks if isinstance(block, Table)]
    table = next(table for table in tables if not table.title.startswith("To reach"))
    return templates().get_template("notebook.html").render(page=page, table=table)


def write_report(result: Result, folder: Path) -> None:
    """`report.html`, `figures/` and for a run `explore.html`, into a folder that is there."""
    page_of(result).write(folder)


def report_on(folders: Sequence[Path], out: Path | None = None) -> Path:
    """Draw one folder's report again, or compare several. Returns the path of the page."""
    results = {name: read_result(folder) for name, folder in _named(folders).items()}
    first = results[next(iter(results))]
    for name, result in results.items():
        if len(results) > 1 and "search" in result.summary:
            raise InputError(f"{name}: is a search; to compare what it found, run those scenarios")
    try:
        if len(results) > 1:
            comparison = Comparison(results)
            folder = _into_new(out, lambda draft: _write_comparison(comparison, draft))
        elif out is None or out.resolve() == folders[0].resolve():
            folder = _in_place(first, folders[0])
        else:
            folder = _into_new(out, lambda draft: write_report(first, draft))
    except InputError:
        raise
    except (LookupError, AttributeError, TypeError, ValueError) as error:
        problem = f"cannot be drawn; was a file there changed? {error!r}"
        raise InputError(f"{', '.join(results)}: {problem}") from error
    return folder / "report.html"


def _named(folders: Sequence[Path]) -> dict[str, Path]:
    """The folders by name, or by as much of their paths as tells them apart."""
    paths = [Path(os.path.abspath(folder)) for folder in folders]
    for folder, path in zip(folders, paths, strict=True):
        if paths.count(path) > 1:
            raise InputError(f"{folder}: is given twice")
    names = [path.name for path in paths]
    if len(set(names)) < len(names):
        names = [os.path.relpath(path, os.path.commonpath(paths)) for path in paths]
    return dict(zip(names, folders, strict=True))


def _write_comparison(comparison: Comparison, folder: Path) -> None:
    write_table(comparison.table(), folder / "comparison.csv")
    if len(differences := comparison.differences_table()):
        write_table(differences, folder / "differences.csv")
    comparison.page().write(folder)


def _into_new(out: Path | None, write: Callable[[Path], None]) -> Path:
    with Workspace(out, "comparison", "report") as workspace:
        write(workspace.draft())
        return workspace.publish()


def _in_place(result: Result, folder: Path) -> Path:
    """Everything is drawn first, and then each file is swapped whole. Other files stay."""
    try:
        with tempfile.TemporaryDirectory(prefix=".report-", dir=folder) as name:
            draft = Path(name)
            write_report(result, draft)
            (folder / "figures").mkdir(exist_ok=True)
            for file in [*draft.glob("figures/*"), *draft.glob("*.html")]:
                file.replace(folder / file.relative_to(draft))
    except OSError as error:
        raise InputError(f"{folder}: cannot write there: {error.strerror}; give --out") from error
    return folder
