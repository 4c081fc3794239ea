"""What explore.html must show of liars, deaths, movement and traces, in a browser."""

import itertools
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from pages import BASE, explorer, listed
from studying import FAULTY, Onlooker

from graphlms import load

pytestmark = pytest.mark.ray

NO_TWINS = {"fault_impact": False}
LABEL_BOXES = """() => {
    const {x_scale, y_scale} = Bokeh.index.roots.find(({model}) => model.name === "network").frame;
    const {x, y, text, right, down} = network.names.source.data;
    return text.map((label, at) => [
        label, x_scale.compute(x[at]) + right[at], y_scale.compute(y[at]) + down[at],
        network.names.ruler.measureText(label).width,
    ]);
}"""


@pytest.fixture(scope="module")
def attacked(inline):
    """The bundled scenario on the paper's graph, made short."""
    changes = {"fault.0.start": 100, "report.fault_impact": False}
    trace = {"nodes": [5], "start": 300, "stop": 310}
    rule = [{"trust": "principal"}]
    return inline.run("byzantine", iterations=640, runs=1, algorithm=rule, trace=trace, set=changes)


@pytest.fixture(scope="module")
def drained(inline):
    links = {"radio": "802.15.4", "battery": {"default": 100, "2": 0.08}}
    crash = {"kind": "crash", "nodes": [5], "start": 40, "stop": 45}
    return inline.run(BASE, links=links, fault=[crash], report=NO_TWINS)


@pytest.fixture(scope="module")
def walking(inline):
    return inline.run("mobile", iterations=128, runs=1)


def find(page, text):
    page.fill("#find", text)
    page.press("#find", "Enter")


def go_to(page, moment, slider="#moment"):
    page.fill(slider, str(moment))


def drawn_links(page):
    return np.array(page.evaluate("network.links.data.width")) > 0


def as_stored_earlier(result):
    arrays = {n: a for n, a in result.arrays.items() if not n.endswith(("/dead", "/x", "/y"))}
    filled = [name for name in arrays if name.endswith(("/trusted", "/error"))]
    return replace(result, arrays=arrays | {n: np.nan_to_num(arrays[n], nan=1) for n in filled})


def test_all_six_liars_are_listed_and_a_cut_list_says_so(attacked, opened, tmp_path, monkeypatch):
    liars, title = {"3", "14", "25", "31", "44", "56"}, "heard other values than they held: 6"
    lists = listed(opened(explorer(attacked, tmp_path)))
    assert [set(nodes) for heading, nodes in lists.items() if title in heading] == [liars]
    ((heading, distrusted),) = [entry for entry in lists.items() if "distrust" in entry[0]]
    shares = attacked.links.groupby("sender").trusted.mean()
    assert liars <= set(distrusted) == set(shares.index[shares < 0.5])
    assert heading.endswith(f": {len(distrusted)}")
    assert lists["Traced nodes: 1"] == ["5"]

    monkeypatch.setattr("graphlms.analysis.report.explore.data._MOST_LISTED", 4)
    cut = opened(explorer(attacked, tmp_path)).locator("#lists > div", has_text=title)
    assert "Not listed for lack of room: 2." in cut.inner_text()


def test_labels_do_not_overlap_and_a_node_is_found_by_its_own(attacked, opened, tmp_path):
    page = opened(explorer(attacked, tmp_path))
    page.wait_for_function("() => network.names.shown")
    boxes = page.evaluate(LABEL_BOXES)
    assert len(boxes) >= 58
    for (_, x, y, width), (_, x2, y2, width2) in itertools.combinations(boxes, 2):
        assert abs(x - x2) >= (width + width2) / 2 or abs(y - y2) >= 11
    find(page, "49")
    assert page.inner_text("#node") == "Node 49"
    find(page, "60")
    assert page.inner_text("#found") == "No node has this label."
    assert page.inner_text("#node") == "Node 49"

    page.hover("#network")
    page.mouse.wheel(0, -3000)
    page.wait_for_function("() => network.names.source.data.text.length < 40")
    find(page, "3")
    page.wait_for_function("() => network.names.source.data.text.includes('3')")


def test_a_short_trace_fills_its_axis_and_reads_as_numbers(attacked, opened, tmp_path):
    page = opened(explorer(attacked, tmp_path))
    start, end = page.evaluate(
        "(({start, end}) => [start, end])(panel.traceCharts.estimate.plot.x_range)"
    )
    assert 299 < start < 300 < 309 < end < 310
    go_to(page, 4, "#step")
    assert page.inner_text("#iteration") == "Iteration 304"

    def numbers(title):
        keys = page.locator("#insides figure", has_text=title).locator(".keys span")
        return {k: float(v) for k, v in (key.split(": ") for key in keys.all_inner_texts())}

    own = attacked.traced_nodes.query("iteration == 304").filter(like="estimate_").iloc[0]
    assert numbers("Its estimate") == pytest.approx(own.to_dict(), rel=1e-5)
    heard = attacked.traced_links.query("iteration == 304 and receiver == '5'")
    expected = dict(zip("node " + heard.sender, heard.message_psi_0, strict=True))
    assert numbers("from each neighbour") == pytest.approx(expected, rel=1e-5)

    chart = page.locator("#insides figure > div").first
    chart.click(position={"x": chart.bounding_box()["width"] - 20, "y": 50})
    page.get_by_text("Iteration 309", exact=True).wait_for(timeout=5000)


@pytest.mark.parametrize("stored", [replace, as_stored_earlier])
def test_a_node_with_an_empty_battery_is_dead(drained, opened, tmp_path, stored):
    page = opened(explorer(stored(drained), tmp_path))
    lists = listed(page)
    assert lists["Nodes whose battery ran out: 1"] == ["2"]
    assert lists["Nodes that crashed: 1"] == ["5"]  # though it fell between two moments
    texts = page.evaluate("network.nodes.data.text")
    assert [node for node, text in enumerate(texts) if "dB" not in text] == [2]
    assert (texts[2], page.evaluate("network.crosses.data.alpha")) == ("dead", [1])
    links = drained.links.query("algorithm == 'proposed'")
    assert (drawn_links(page) == ((links.sender != "2") & (links.receiver != "2"))).all()
    find(page, "2")
    assert page.inner_text("#about") == "It is dead at this moment."
    assert "this node: –" in page.inner_text("#curves")
    assert "as a mean over the runs: 8" in page.inner_text("#overview")
    go_to(page, 0)
    assert page.evaluate("network.crosses.data.alpha") == []
    assert page.locator(".warning").count() == (stored is as_stored_earlier)


def test_moving_nodes_move_and_have_the_neighbours_of_the_moment(walking, opened, tmp_path):
    page = opened(explorer(walking, tmp_path))
    points = walking.arrays["push-sum/moments/x"] + 1j * walking.arrays["push-sum/moments/y"]
    senders, receivers = np.array(page.evaluate("[[...senders], [...receivers]]"))
    find(page, "9")
    seen = set()
    for moment, places in enumerate(points):
        go_to(page, moment)
        x, y = np.array(page.evaluate("[[...network.nodes.data.x], [...network.nodes.data.y]]"))
        np.testing.assert_allclose(x + 1j * y - x[0] - 1j * y[0], places - places[0], atol=1e-3)
        near = [str(node) for node in np.flatnonzero(abs(places - places[9]) <= 30) if node != 9]
        assert page.locator("#neighbours button").all_inner_texts() == near
        assert 0 < abs(places[senders] - places[receivers])[drawn_links(page)].max() <= 30
        seen.add(tuple(near))
    assert len(seen) > 2


def test_an_earlier_result_says_that_its_nodes_stand_still(walking, opened, tmp_path):
    page = opened(explorer(as_stored_earlier(walking), tmp_path))
    assert "drawn at their starting places" in page.inner_text(".warning")
    received = walking.arrays["push-sum/moments/received_bytes"][-1]
    np.testing.assert_array_equal(drawn_links(page), received > 0)


def test_an_arrowhead_goes_with_its_link(inline, opened, tmp_path):
    result = inline.run(
        iterations=96,
        graph=nx.cycle_graph(["Aach", "Bonn", "Bonndorf", "Celle", "Daun"], nx.DiGraph),
        set={"graph.directed": True},
        data={"problem": "average"},
        algorithm=[{"program": "push-sum"}],
        fault=[{"kind": "crash", "nodes": ["Celle"], "start": 40}],
        report=NO_TWINS,
    )
    page = opened(explorer(result, tmp_path))
    for moment, count in ((0, 5), (1, 3), (2, 3)):
        go_to(page, moment)
        assert page.evaluate("network.arrows.data.x.length") == drawn_links(page).sum() == count
    for text, node in (("bonn", "Bonn"), ("dorf", "Bonndorf")):
        find(page, text)
        assert page.inner_text("#node") == f"Node {node}"
    find(page, "onn")
    assert page.inner_text("#found") == "2 labels match."


def test_partial_results_are_marked(opened, tmp_path):
    Onlooker(96).interrupted(FAULTY, out=tmp_path / "out")
    page = opened(explorer(load(tmp_path / "out.partial"), tmp_path))
    assert page.inner_text(".warning") == (
        "Partial results: the run was interrupted. Of 200 iterations, it had done 128."
    )
    assert "(partial)" in page.title()
