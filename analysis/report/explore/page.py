"""The page as one file: its markup, its script, its numbers and BokehJS."""

from importlib.util import find_spec
from pathlib import Path

from graphlms.analysis.report import parts
from graphlms.analysis.report.explore.data import page_data
from graphlms.analysis.report.explore.older import completed
from graphlms.analysis.report.page import templates
from graphlms.analysis.report.view import Run

FILE = "explore.html"
_OWN_SCRIPTS = ("numbers", "charts", "labels", "network", "lists", "node", "main")


def write_explorer(run: Run, folder: Path) -> None:
    own = "\n".join(Path(__file__).with_name(f"{n}.js").read_text("utf-8") for n in _OWN_SCRIPTS)
    template = templates().get_template(f"explore/{FILE}")
    run, warning = completed(run)
    html = template.render(
        title=run.summary["name"],
        facts=parts.size_facts(run.summary),
        is_partial="partial" in run.summary,
        warnings=[text for text in (_how_far(run), warning) if text],
        data=page_data(run),
        scripts=[*_bokeh_scripts(), own],
    )
    (folder / FILE).write_text(html, encoding="utf-8", errors="replace")


def _how_far(run: Run) -> str:
    if not (partial := run.summary.get("partial")):
        return ""
    done = partial["done"]
    counts = [f"{count:,} for {name}" for name, count in done.items()]
    counts = counts if len(set(done.values())) > 1 else [f"{max(done.values()):,}"]
    return (
        f"Partial results: the run was interrupted. Of {partial['planned']:,} iterations, it had "
        f"done {', '.join(counts)}."
    )


def _bokeh_scripts() -> list[str]:
    """Bokeh's Python side is not needed, and would take half a second to load."""
    package = find_spec("bokeh")
    if not (package and package.origin):
        raise ModuleNotFoundError(f"{FILE} needs the package bokeh")
    folder = Path(package.origin).parent / "server/static/js"
    return [(folder / name).read_text("utf-8") for name in ("bokeh.min.js", "bokeh-api.min.js")]
