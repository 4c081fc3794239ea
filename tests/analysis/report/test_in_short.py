"""The top of a report answers what its scenario asks, and agrees with the tables below it."""

import re
import tomllib

import pytest
from pages import BASE, stored_without_report, tables

from graphlms.analysis.report.comparison import Comparison
from graphlms.analysis.report.page import Table
from graphlms.analysis.report.reports import page_of, report_on
from graphlms.analysis.report.view import Run
from graphlms.scenarios.bundled import bundled

pytestmark = pytest.mark.filterwarnings("error")
CLAIM = re.compile(r"([-+<>]?[\d,.]*\d(?:%| \w+)?)(?: \([^)]*\))? with “([^”]*)”")


def shortened(path):
    """The scenario at a twentieth of its length, with a target that can be reached in that."""
    scenario = tomllib.loads(path.read_text()) | {"runs": 2, "trace": {}}
    scenario["iterations"] //= 20
    for fault in scenario.get("fault", []):
        fault |= {key: fault[key] // 20 for key in ("start", "stop") if key in fault}
    if "target" in scenario.get("report", {}):
        target = scenario["report"]["target"]
        scenario["report"]["target"] = -20 if target < -20 else -0.3 if target < 0 else 0.5
    if "battery" in scenario.get("links", {}):
        scenario["links"]["battery"] /= 20
    if scenario.get("links", {}).get("access") == "csma":  # which is slow to emulate
        scenario["graph"] = {"nodes": 12}
    scenario["sweep"] = {key: values[:3] for key, values in scenario.get("sweep", {}).items()}
    return scenario


def is_in(row, value, label):
    """Whether that row is the label's, and holds the value to the digits that were given."""
    parts = re.split(": |, ", label.partition("(")[0])
    names = [part.rpartition(" = ")[2] for part in parts]
    if not all(any(name in cell for cell in row.values()) for name in names):
        return False
    number, _, unit = value.partition(" ")
    if unit != "dB":
        return any(cell in (value, number) or cell.startswith(value) for cell in row.values())
    numbers = [cell.removesuffix(" dB") for cell in row.values()]
    slack = 0.056 if len(number.partition(".")[2]) == 1 else 0
    return any(
        re.fullmatch(r"[-+]?\d+\.\d+", cell) and abs(float(cell) - float(number)) <= slack
        for cell in numbers
    )


@pytest.mark.parametrize("name", bundled())
def test_a_bundled_scenario_is_answered_from_its_tables(inline, name):
    scenario = shortened(bundled()[name])
    page = page_of(inline.run(scenario))
    text = " ".join(page.section("In short"))
    rows = [row for block in page.blocks() if isinstance(block, Table) for row in block.rows]
    claims = CLAIM.findall(text)
    assert claims
    for value, label in claims:
        assert any(is_in(row, value, label) for row in rows), (value, label, text)

    faults, has_target = scenario.get("fault", []), "target" in scenario.get("report", {})
    is_attacked = len(scenario["sweep"].get("fault.0", ())) > 2
    assert text.startswith("To reach" if has_target else "At its worst" if is_attacked else "The")
    for key in scenario["sweep"]:
        assert re.search(rf"(From|Against) \S*{key.rpartition('.')[2]} = ", text)
    for at, fault in enumerate(faults if not scenario["sweep"] else ()):
        assert f"Fault {at} ({fault['kind']})" in text
        assert ("liars' links" in text) == (fault["kind"] == "byzantine")
    assert ("battery runs out" in text) == ("battery" in scenario.get("links", {}))
    assert ("The energy until then" in text) == ("clock" in scenario or name == "mobile")
    assert len(text.split()) < 260


def test_the_top_of_the_page_has_the_costs_at_equal_progress(inline, opened, tmp_path):
    result = inline.run("stragglers", runs=3, iterations=600, out=tmp_path / "out")
    page = opened(tmp_path / "out" / "report.html")
    joules = result.algorithms["to_target.energy_j"]
    more = f"{joules['free'] / joules['wait'] - 1:.0%} more"
    assert result.algorithms.energy_j.idxmin() == "free"
    assert (
        f"{joules['free']:.4g} J with “free” ({more})" in page.locator("main p").first.inner_text()
    )
    first = page.locator("table").first
    assert first.locator("tr td:last-child").all_inner_texts() == [f"{j:.4g} J" for j in joules]
    assert first.bounding_box()["y"] < 900


def test_a_sweep_and_a_run_differ_only_where_they_do(inline, opened, tmp_path):
    lossy = BASE | {"iterations": 60, "fault": [{"kind": "loss", "rate": 0.1}]}
    sweep = inline.run(lossy, sweep={"fault.0.rate": [0.1, 0.3]})
    run = inline.run(lossy, set={"algorithm.1.signals.bits": 8})
    folders = [stored_without_report(r, tmp_path / n) for r, n in ((sweep, "sweep"), (run, "run"))]
    page = opened(report_on(folders, tmp_path / "both"))
    settings = page.locator("table", has=page.get_by_role("columnheader", name="Setting"))
    rows = [row.split("\t") for row in settings.locator("tbody tr").all_inner_texts()]
    assert ["fault.0.rate", "swept: 0.1, 0.3", "0.1"] in rows
    assert all(
        key == "fault.0.rate" or key.startswith("algorithm.alone.signals") for key, *_ in rows
    )
    assert 2 <= len(rows) <= 4
    text = page.locator("main").inner_text()
    assert "proposed: fault.0.rate = 0.3" in text
    assert "proposed: 0.3" not in text
    assert "Against the same algorithm in run, the final error" in text


def test_folders_that_cannot_be_paired_say_so(inline):
    results = [inline.run(BASE, iterations=20, sweep=sweep) for sweep in ({}, {"seed": [2, 3]})]
    comparison = Comparison(dict(zip("ab", results, strict=True)))
    assert comparison.differences_table().low.isna().all()
    assert "so chance may play a part" in " ".join(comparison.page().section("In short"))


def test_an_algorithm_that_one_folder_lacks_is_one_difference(inline):
    results = [inline.run(BASE, iterations=20, algorithm=BASE["algorithm"][:n]) for n in (1, 2)]
    page = Comparison(dict(zip("ab", results, strict=True))).page()
    assert tables(page, "What differs")[1] == [
        {"Setting": "algorithm.alone", "In a": "–", "In b": "given"}
    ]


@pytest.mark.parametrize(("encoding", "liars"), [({"top": 1}, []), ({"bits": 4}, [5])])
def test_rounding_is_not_taken_for_a_lie(inline, encoding, liars):
    result = inline.run(
        iterations=1000,
        graph={"nodes": 16},
        data={"problem": "table", "samples": 400, "order": 5},
        algorithm=[{"program": "choco", "estimates": encoding}],
        fault=[{"kind": "byzantine", "nodes": liars, "attack": "constant"}] * len(liars),
        report={"fault_impact": False},
    )
    assert Run(result).behaviours["choco"].misheard(99), "some gap must stand out"
    told = re.findall(r"The messages of (.*?) arrived with other values", result.in_short)
    assert told == ["node 5"] * len(liars)


def test_links_that_come_and_go_are_not_shown_as_lasting(inline):
    result = inline.run("mobile", iterations=200, runs=1, links={})
    links = result.links.query("algorithm == 'consensus'")
    assert links.present.tolist() == pytest.approx((links.sent / 200).tolist(), abs=0.011)
    assert links.present.mean() < 0.5
    assert f"come and go, {links.present.sum():.0f} at a time" in page_of(result).facts[1]
    assert len(result.plot("traffic").axes[0].collections) == 1
