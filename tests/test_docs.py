"""The manual's examples run as printed, and its links lead somewhere."""

import re
import runpy
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"


def blocks(page, language):
    fenced = re.findall(r"```(\w*)\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    return [text for named, text in fenced if named == language]


def test_the_scenario_reference_is_current():
    page = runpy.run_path(DOCS / "reference.py")["page"]()
    assert (DOCS / "scenarios.md").read_text() == page, "run `make docs`"


def test_the_python_example(tmp_path, monkeypatch, private_ray):
    monkeypatch.chdir(tmp_path)
    exec(blocks("usage.md", "python")[0], {})
    assert (tmp_path / "first" / "report.html").exists()


def test_from_two_files_to_a_result(tmp_path, inline):
    readings, stations = blocks("your-data.md", "")
    later = pd.date_range("2014-01-01 02:00", periods=20, freq="h")
    readings += "".join(f"{at:%Y-%m-%d %H:%M},{280 + at.hour},279.5,281\n" for at in later)
    (tmp_path / "readings.csv").write_text(readings)
    (tmp_path / "stations.csv").write_text(stations)
    (tmp_path / "weather.toml").write_text(blocks("your-data.md", "toml")[0])
    facts = inline.run(tmp_path / "weather.toml").summary["algorithms"]["auto"]
    assert facts["mse"] < facts["baseline_mse"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda p: p.name
)
def test_links_resolve(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_changelog_says_nothing_twice():
    text = (ROOT / "CHANGELOG.md").read_text()
    bullets = re.findall(r"^- .*", text, re.MULTILINE)
    assert len(set(bullets)) == len(bullets)
