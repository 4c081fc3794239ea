"""The HTML report."""

from pathlib import Path

from graphlms.analysis.result import Result


def write_report(result: Result, folder: Path) -> None:
    (folder / "report.html").write_text("")


def report_on(folders: list[Path], out: Path | None) -> Path:
    raise NotImplementedError
