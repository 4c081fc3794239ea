"""explore.html, in a browser and as numbers."""

import base64

import networkx as nx
import numpy as np
import pytest
from pages import BASE, explorer, listed

from graphlms.analysis.report.explore import choice
from graphlms.analysis.report.explore.data import page_data
from graphlms.analysis.report.view import Run

pytestmark = pytest.mark.filterwarnings("error")

STUCK, LIAR = "</script><img src=x onerror=console.error(1)>", "$$x_$$ @label 温度"
SCREEN_POINT = """node => {
    const view = Bokeh.index.roots.find(({model}) => model.name === "network");
    const box = view.el.getBoundingClientRect(), {x_scale, y_scale} = view.frame;
    const {xs, ys} = network.places;
    return [box.left + x_scale.compute(xs[node]), box.top + y_scale.compute(ys[node])];
}"""


@pytest.fixture(scope="module")
def troubled(inline):
    return inline.run(
        BASE,
        iterations=640,
        graph=nx.relabel_nodes(nx.circulant_graph(10, [1, 2]), {2: STUCK, 7: LIAR}),
        data={"filters": [[0.5, 0.4, 0.9]]},
        fault=[
            {"kind": "sensor", "nodes": [STUCK], "start": 300},
            {"kind": "byzantine", "nodes": [LIAR], "attack": "flip", "start": 300},
            {"kind": "crash", "nodes": [4], "start": 64, "stop": 128},
        ],
        trace={"nodes": [LIAR], "start": 250, "stop": 350},
        report={"fault_impact": False},
    )


def unpacked(packed):
    return np.frombuffer(base64.b64decode(packed["bytes"]), packed["packed"])


@pytest.mark.ray
def test_a_stuck_sensor_and_a_liar_are_found_and_told_apart(troubled, opened, tmp_path):
    page, labels = opened(explorer(troubled, tmp_path)), troubled.arrays["labels"].tolist()
    page.uncheck("#marked")
    stood_still, misheard, *_ = listed(page).values()
    assert (stood_still, misheard) == ([STUCK], [LIAR])

    def darkest(measure):
        page.select_option("#measure", measure)
        shades = page.evaluate("network.nodes.data.color.map(c => data.scale.indexOf(c))")
        return labels[np.argmax(shades)]

    assert darkest("Unchanged reading") == STUCK
    assert darkest("Messages unlike its estimate") == LIAR

    def curves(chart):
        return np.array(page.evaluate(f"panel.charts.{chart}.lines.data.ys"))[:, -5:]

    for label in (LIAR, STUCK):
        page.wait_for_timeout(350)  # or two clicks make a double click
        page.mouse.click(*page.evaluate(SCREEN_POINT, labels.index(label)))
        page.get_by_role("heading", name=f"Node {label}", exact=True).wait_for(timeout=5000)
        held, heard = curves("messages")
        np.testing.assert_allclose(heard, -held if label == LIAR else held, rtol=1e-6)
        assert (np.ptp(curves("readings")[0]) == 0) == (label == STUCK)
        assert page.is_visible("#traced") == (label == LIAR)
        assert page.locator("#neighbours tr").count() == 4


@pytest.mark.ray
def test_the_slider_moves_through_the_recorded_numbers(troubled, opened, tmp_path):
    page, labels = opened(explorer(troubled, tmp_path)), troubled.arrays["labels"].tolist()
    assert page.inner_text("#acting") == "Faults now: 0: sensor · 1: byzantine"
    page.focus("#moment")
    for key in ("Home", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    assert page.inner_text("#iterations") == "Iterations 64 to 95"
    assert page.inner_text("#acting") == "Faults now: 2: crash"
    for name in ("proposed", "alone"):
        page.select_option("#algorithm", name)
        errors = 10 * np.log10(troubled.arrays[f"{name}/moments/error"][2])
        shown = page.evaluate("network.nodes.data.text")
        assert shown == ["dead" if np.isnan(db) else f"{db:.1f} dB" for db in errors]
        assert shown[labels.index("4")] == "dead"
        is_silent = np.array(page.evaluate("network.links.data.width")) == 0
        links = troubled.links.query("algorithm == @name")
        np.testing.assert_array_equal(is_silent, (links.sender == "4") | (links.receiver == "4"))
    page.click("#play")
    page.wait_for_function("() => slider.valueAsNumber > 2")


@pytest.mark.ray
def test_other_kinds_of_run_open_on_a_phone(recorded, inline, opened, tmp_path):
    one_way = inline.run(
        iterations=40,
        graph=nx.cycle_graph(5, nx.DiGraph),
        set={"graph.directed": True},
        data={"problem": "average"},
        algorithm=[{"program": "push-sum"}],
        fault=[{"kind": "loss", "rate": 0.2, "nodes": [1]}],
        trace={"nodes": [0]},
    )
    alone = inline.run(iterations=1, graph=nx.empty_graph(1))
    for result in (recorded, one_way, alone):
        page = opened(explorer(result, tmp_path), width=360)
        assert page.inner_text("#node").startswith("Node ")
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_graph_that_does_not_fit_keeps_what_stands_out(inline, monkeypatch):
    faults = [{"kind": "byzantine", "nodes": [77]}, {"kind": "sensor", "nodes": [301]}]
    result = inline.run(
        BASE,
        iterations=256,
        runs=1,
        graph={"nodes": 400},
        fault=faults,
        report={"fault_impact": False},
    )
    result.summary["faults"] = []
    monkeypatch.setattr(choice, "_MOST_BYTES", 40_000)
    data = page_data(Run(result))
    labels, algorithm = data["labels"], data["algorithms"][0]
    assert f"Of 400 nodes, {len(labels)} are shown" in data["note"]
    assert len(str(data)) < 80_000
    assert [labels[group["nodes"][0][0]] for group in algorithm["lists"][:2]] == ["301", "77"]
    links = result.links.query("algorithm == 'proposed'")
    assert set(links.query("receiver in ('77', '301')").sender) < set(labels)
    shown = links.query("sender in @labels and receiver in @labels")
    ends = np.array(labels)[unpacked(data["ends"]).reshape(2, -1)]
    np.testing.assert_array_equal(ends, [shown.sender, shown.receiver])
    np.testing.assert_array_equal(
        unpacked(algorithm["trusted"])[-len(shown) :], 200 * shown.trusted
    )


def test_a_long_trace_is_thinned(troubled, monkeypatch):
    monkeypatch.setattr("graphlms.analysis.report.explore.data._MOST_TRACED_POINTS", 10)
    trace = page_data(Run(troubled))["algorithms"][0]["trace"]
    assert (len(trace["iterations"]), trace["isThinned"]) == (10, True)
    rows = troubled.traced_nodes.query("algorithm == 'proposed'").set_index("iteration")
    expected = rows.output[trace["iterations"]]
    np.testing.assert_allclose(unpacked(trace["atNodes"]["output"]), expected, rtol=1e-6)
