"""Follows docs/tutorial.md as a reader would, for its test and its pictures."""

import re
import shlex
from contextlib import chdir
from pathlib import Path

from typer.testing import CliRunner

from graphlms.cli.main import app

PAGE = Path(__file__).with_suffix(".md")


def follow(folder: Path) -> dict[str, str]:
    """Saves the page's files in the folder and runs its commands there, without their reports.
    Returns what each command printed, by its last word."""
    printed = {}
    with chdir(folder):
        for language, text in re.findall(r"```(\w*)\n(.*?)```", PAGE.read_text(), re.DOTALL):
            if language in ("toml", "python"):
                Path(text.splitlines()[0].removeprefix("# ")).write_text(text)
            for line in text.splitlines() if language == "sh" else ():
                _, *words = shlex.split(line)
                options = ["--no-report"] * (words[0] != "check")
                ending = CliRunner().invoke(
                    app, words + options, env={"COLUMNS": "100"}, catch_exceptions=False
                )
                if ending.exit_code:
                    raise RuntimeError(f"{line}\n{ending.output}")
                printed[words[-1]] = ending.stdout
    return printed
