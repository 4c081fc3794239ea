"""The manual's examples run as printed, and its links lead somewhere."""

import dataclasses
import re
import runpy
import tomllib
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import pytest

import graphlms

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(DOCS.glob("*.md"))]
REFERENCE = runpy.run_path(DOCS / "reference.py")


def blocks(page, language):
    fenced = re.findall(r"```(\w*)\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    return [text for named, text in fenced if named == language]


def test_the_scenario_reference_is_current():
    assert (DOCS / "scenarios.md").read_text() == REFERENCE["page"](), "run `make docs`"


def test_the_scenario_reference_has_every_key():
    titles = " ".join(REFERENCE["SECTIONS"].values())
    for kind in REFERENCE["SECTIONS"]:
        undescribed = {key.name for key in dataclasses.fields(kind)} - {
            *REFERENCE["meanings"](kind)
        }
        assert all(f"[{key}]" in titles for key in undescribed), kind


@pytest.mark.parametrize("page", ["../README.md", "exploring.md", "graph-learning.md"])
def test_the_python_of_a_page_runs(page):
    sources = blocks(page, "python")
    assert sources
    exec("\n".join(sources), {})
    plt.close("all")


@pytest.mark.parametrize(
    "page",
    ["algorithms", "faults", "message-costs", "models", "networks", "radios", "scenarios", "time"],
)
def test_the_opening_scenario_of_a_page_runs(page, inline):
    scenario = tomllib.loads(blocks(f"{page}.md", "toml")[0])
    iterations = max([40, *(fault["stop"] for fault in scenario.get("fault", []))])
    result = inline.run(scenario, iterations=iterations, report={"fault_impact": False})
    assert (result.algorithms["messages.delivered"] > 0).all()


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


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ .*", prose(page), re.MULTILINE)
    return [*map(REFERENCE["anchor"], headings)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchors(target).count(anchor) == 1, f"{file}#{anchor}"


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert not [page.name for page in DOCS.glob("*.md") if f"(docs/{page.name})" not in readme]


def test_the_version_is_one_and_heads_the_changelog():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    sections = re.findall(r"^## (.*)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)
    versions = [section for section in sections if section != "Unreleased"]
    assert graphlms.__version__ == project["version"] == versions[0]
    assert len(set(sections)) == len(sections)


def test_the_changelog_says_nothing_twice():
    text = (ROOT / "CHANGELOG.md").read_text()
    bullets = re.findall(r"^- .*", text, re.MULTILINE)
    assert len(set(bullets)) == len(bullets)
