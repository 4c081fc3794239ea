"""A report shows the result's own numbers."""

import base64
import html
import re
import shutil
from dataclasses import replace

import matplotlib as mpl
import networkx as nx
import numpy as np
import pytest
from pages import BASE, drawn, files_in, svg_of, svg_texts, tables

import graphlms
from graphlms.analysis.report.reports import page_of, report_on, write_report
from graphlms.analysis.report.style import render
from graphlms.analysis.results import units

pytestmark = pytest.mark.filterwarnings("error")

AWKWARD = ["<script>alert(1)</script>", "=1+1", "$x_$", "_hidden", "../a", "温度", "L" * 200]


def test_the_page_needs_no_other_file_and_no_script(faulty):
    text = (faulty.folder / "report.html").read_text()
    links = re.findall('(?:src|href)="(.*?)"', text)
    assert [link for link in links if not link.startswith(("#", "data:"))] == ["explore.html"]
    assert "<script" not in text
    images = {base64.b64decode(data) for data in re.findall('base64,(.*?)"', text)}
    assert images == {path.read_bytes() for path in faulty.folder.glob("figures/*.svg")}
    assert {path.stem for path in faulty.folder.glob("figures/*.pdf")} == {
        *("error", "links", "clusters", "trust", "traffic"),
        *("error-bytes", "error-energy", "pareto", "bytes"),
    }
    assert not any(b"graphlms letters" in image for image in images)
    pdf = (faulty.folder / "figures/error.pdf").read_bytes()
    assert (b"/Type3" in pdf, b"/FontFile2" in pdf) == (False, True)


def test_the_tables_and_figures_hold_the_results_numbers(faulty):
    page, facts = page_of(faulty), faulty.summary["algorithms"]["proposed"]
    row = tables(page, "Result")[0][0]
    assert row["MSD (dB)"] == f"{facts['msd_db']:.2f}"
    assert row["95% interval"] == "{:.2f} to {:.2f}".format(*facts["interval"])
    messages, sizes = (rows[0] for rows in tables(page, "Messages and bytes"))
    assert messages["Resends"] == f"{facts['messages']['resends']:,.0f}"
    assert sizes["Headers"] == units.size(8 * facts["messages"]["transmissions"])
    assert tables(page, "Message trace")[0][0]["Iteration"] == "70"

    curve = faulty.curves.query("algorithm == 'proposed'").msd_db
    np.testing.assert_allclose(drawn(page, "error").axes[0].lines[0].get_ydata(), curve)
    spent = drawn(page, "error-bytes").axes[0].lines[0].get_xdata()
    assert spent[-1] == pytest.approx(facts["total_bytes"])
    topology, inferred = (axes.images[0].get_array() for axes in drawn(page, "links").axes)
    links = faulty.links.query("algorithm == 'proposed'")
    trusted = links[links.trusted > 0.5]
    assert np.count_nonzero(topology) == len(links)
    assert {tuple(place) for place in np.argwhere(np.isin(inferred, (1, 2)))} == set(
        zip(trusted.receiver.astype(int), trusted.sender.astype(int), strict=True)
    )


def test_faults_are_shaded_and_accounted_for(faulty):
    page = page_of(faulty)
    shades = drawn(page, "error").axes[0].patches
    assert [(shade.get_x(), shade.get_width()) for shade in shades] == [(60, 40), (190, 5)]
    faults, impacts = tables(page, "Faults")
    assert (faults[1]["On"], faults[1]["Fired"]) == ("1 node", "5")
    added = faulty.summary["faults"][0]["impact"]["proposed"]["added_db"]
    assert float(impacts[0]["Added (dB)"]) == pytest.approx(added, abs=0.005)
    assert impacts[2]["Iterations to recover"] == "not by the end"


def test_a_change_of_one_cluster_counts_only_its_nodes(inline):
    jump = {"kind": "jump", "cluster": 1, "by": [0.1, 0, 0], "start": 10}
    result = inline.run(BASE, iterations=20, fault=[jump])
    (fault,) = result.summary["faults"]
    assert fault["nodes"] * 10 == fault["fired"] < 90


def test_theory_is_dashed_and_its_absence_is_explained(faulty):
    result = graphlms.load(faulty.folder)
    result.curves.loc[result.curves.algorithm == "alone", "theory_msd_db"] = -7.0
    result.summary["algorithms"]["alone"]["theory_note"] = None
    page = page_of(result)
    (dashed,) = [c for c in drawn(page, "error").axes[0].lines if c.get_ls() == "--"]
    np.testing.assert_allclose(dashed.get_ydata(), -7)
    why = faulty.summary["algorithms"]["proposed"]["theory_note"]
    assert [{"Algorithm": "proposed", "Why": why}] in tables(page, "Result")


def test_the_emulators_own_failures_and_traffic_stand_apart(faulty):
    result = graphlms.load(faulty.folder)
    result.summary["runtime"] |= {
        "actors": 9,
        "machines": 2,
        "wire_bytes": 7_000_000,
        "placement": [{"machine": name, "actors": 4, "nodes": 4} for name in ("left", "right")],
        "links_between_machines": 6,
        "recoveries": [{"cause": "an actor died", "after": 96, "back_to": 64}],
    }
    page = page_of(result)
    placement, recoveries = tables(page, "Emulator")
    assert [row["Machine"] for row in placement] == ["left", "right"]
    assert list(recoveries[0].values()) == ["an actor died", "96", "64"]
    assert "7.00 MB" in page.sections["Emulator"][0]
    assert len(tables(page, "Faults")[0]) == 2


def test_a_stored_folder_is_drawn_again_to_the_byte(faulty, tmp_path):
    folder = shutil.copytree(faulty.folder, tmp_path / "copy")
    (folder / "figures/mine.txt").write_text("stays")
    before = files_in(folder)
    (folder / "figures/error.pdf").unlink()
    (folder / "report.html").write_text("old")
    own = {"text.usetex": True, "font.size": 30, "figure.autolayout": True}
    with mpl.rc_context(own):
        settings = mpl.rcParams.copy()
        assert report_on([folder]) == folder / "report.html"
        assert dict.items(mpl.rcParams) == dict.items(settings)
    assert files_in(folder) == before


def test_a_damaged_folder_keeps_its_report(faulty, tmp_path):
    folder = shutil.copytree(faulty.folder, tmp_path / "damaged")
    (folder / "curves.csv").write_text("algorithm,other\nproposed,1\n")
    before = files_in(folder)
    with pytest.raises(graphlms.InputError, match="damaged: cannot be drawn"):
        report_on([folder])
    assert files_in(folder) == before


def test_awkward_names_stay_text(inline, tmp_path, capfd, caplog, monkeypatch):
    formats = iter([["svg", "pdf"]])  # rare letters make a PDF slow, and one has them all
    monkeypatch.setattr(
        "graphlms.analysis.report.page.render",
        lambda figure: render(figure, next(formats, ["svg"])),
    )
    result = inline.run(
        BASE,
        iterations=10,
        graph=nx.cycle_graph(AWKWARD),
        algorithm=[{"name": name, "trust": "everyone"} for name in AWKWARD],
        trace={"nodes": AWKWARD[:1]},
        out=tmp_path / "deep/out",
    )
    text = (result.folder / "report.html").read_text()
    assert "<script" not in text
    assert all(f">{html.escape(name)}<" in text for name in AWKWARD)
    for figure in ("error", "clusters"):
        assert set(AWKWARD[1:-1]) <= set(
            svg_texts((result.folder / f"figures/{figure}.svg").read_bytes())
        )
    assert all(re.fullmatch(r"deep/out/(figures/|state/)?[a-z_.-]+", p) for p in files_in(tmp_path))
    assert (capfd.readouterr(), caplog.text) == (("", ""), "")


def test_a_recording_is_set_against_its_baseline(recorded):
    page, facts = page_of(recorded), recorded.summary["algorithms"]["everyone"]
    assert tables(page, "Result")[0][0]["Ratio"] == f"{facts['mse'] / facts['baseline_mse']:.3f}"
    errors = recorded.nodes.query("algorithm == 'everyone'").mse
    worst = drawn(page, "predictions").axes[-1]
    assert worst.get_title("left") == f"Node {'abcdef'[errors.argmax()]} (worst)"
    predicted = recorded.arrays["everyone/predictions"][60:, errors.argmax()]
    np.testing.assert_array_equal(worst.lines[-1].get_ydata(), predicted)
    assert "baseline" in svg_texts(svg_of(page, "error"))


def test_dates_are_not_labelled_with_the_month_that_follows(recorded):
    january = np.datetime64("2014-01-22T01") + np.arange(120) * np.timedelta64(2, "h")
    result = replace(recorded, arrays=recorded.arrays | {"times": january})
    texts = svg_texts(svg_of(page_of(result), "predictions"))
    assert [text for text in texts if "2014" in text] == ["2014-01-27 to 2014-01-31"] * 3


@pytest.mark.parametrize("nodes", [1, 3])
def test_one_iteration_without_edges(inline, tmp_path, nodes):
    rule = [{"trust": "everyone"}]
    write_report(inline.run(iterations=1, graph=nx.empty_graph(nodes), algorithm=rule), tmp_path)
    assert [path.name for path in tmp_path.glob("figures/*.pdf")] == ["error.pdf"]
    assert "One run gives no interval." in (tmp_path / "report.html").read_text()


def test_what_is_unknown_is_a_dash(inline):
    rules = [*BASE["algorithm"], {"name": "pooled", "combine": "centralized"}]
    liars = {"kind": "byzantine", "nodes": 1.0, "attack": "flip"}
    result = inline.run(BASE, iterations=20, algorithm=rules, fault=[liars])
    page = page_of(result)
    proposed, _, pooled = tables(page, "Result")[0]
    assert {proposed["MSD (dB)"], proposed["95% interval"], pooled["Bytes in all"]} == {"–"}
    cells = [c for name in page.sections for t in tables(page, name) for r in t for c in r.values()]
    assert not [cell for cell in cells if re.search(r"\b(nan|None|inf)\b", cell)]


def test_a_share_that_is_nearly_none_or_all_is_not_rounded_to_it():
    shown = [units.percent(share) for share in (0, 1e-5, 0.25, 0.99999, 1, None)]
    assert shown == ["0.0%", "<0.1%", "25.0%", ">99.9%", "100.0%", "–"]


@pytest.mark.ray
def test_a_browser_shows_every_figure_within_a_phones_width(faulty, opened):
    page = opened(faulty.folder / "report.html", width=360)
    shown = page.evaluate("[...document.images].filter(image => image.naturalWidth > 0).length")
    assert shown == len(list(faulty.folder.glob("figures/*.svg"))) > 8
    assert page.evaluate("document.documentElement.scrollWidth") == 360
