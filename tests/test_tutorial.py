"""The tutorial's files and commands run as printed, and give the numbers that it quotes."""

import re
import runpy
from pathlib import Path

import pytest

import graphlms

ROOT = Path(__file__).parents[1]
TEXT = " ".join((ROOT / "docs" / "tutorial.md").read_text().replace("−", "-").split())


def test_the_tutorial(tmp_path):
    """This is one test, so that the page is followed once, however many workers there are."""
    printed = runpy.run_path(ROOT / "docs" / "tutorial.py")["follow"](tmp_path)
    results = {f.parent.name: graphlms.load(f.parent) for f in tmp_path.glob("*/summary.json")}
    for claims in (on_the_paper, on_loss, on_radios, on_own_programs):
        for claim in claims(results):
            assert claim in TEXT
    sample = re.search(r"```text\n(.+?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    assert sample in printed["paper"], "run `python docs/pictures.py`"


def on_the_paper(results):
    paper = results["paper"]
    msd, clusters = paper.algorithms.msd_db, paper.nodes.query("algorithm == 'proposed'")
    assert clusters.inferred_cluster.nunique() == 4
    yield f"the mean of {paper.summary['runs']} *runs*"
    yield f"alone end at {msd['non-cooperative']:.0f} dB"
    yield f"do worse, at {msd['no-clustering']:.0f} dB"
    yield f"whom to trust and reaches {msd['proposed']:.0f} dB"
    yield f"the clusters, and reaches {msd['oracle']:.0f} dB"


def on_loss(results):
    peak = results["lossy"].faults.set_index("algorithm").peak_db
    yield f"adds {peak['zero']:.0f} dB to the error of `zero`, and {peak['scale']:.0f} dB to that"


def on_radios(results):
    unicast, broadcast = (row for _, row in results["radios"].algorithms.iterrows())
    assert unicast.msd_db == broadcast.msd_db
    seconds, joules = (
        [row[f"to_target.{cost}"] for row in (unicast, broadcast)]
        for cost in ("seconds", "energy_j")
    )
    assert round(seconds[0] / seconds[1]) == 4
    # The run has 1,000 rounds, so its seconds are a round's milliseconds.
    yield f"takes {unicast.seconds:.0f} ms by unicast and {broadcast.seconds:.0f} ms by broadcast"
    yield "after {:.0f} s, or after {:.0f} s".format(*seconds)
    yield "from {:.0f} J to {:.0f} J".format(*joules)


def on_own_programs(results):
    msd, finds = results["mine"].algorithms.msd_db, results["broken"].summary["algorithms"]
    assert msd["Corrected"] < msd["admm"]
    assert finds["Plain"]["found"] is finds["admm"]["found"] is None
    (fault,) = finds["Corrected"]["found"]
    ((sender, receiver),) = fault["links"]
    again = results["again"].summary["algorithms"]["Corrected"]
    assert again["messages"]["lost"] == 1
    assert again["msd_db"] == pytest.approx(finds["Corrected"]["value"])
    yield f"`Plain` stalls at {msd['Plain']:.0f} dB"
    yield f"that pull and falls to about {round(msd['Corrected'], -2):.0f} dB"
    yield f"from node {sender} to node {receiver}, leaves `Corrected` at {again['msd_db']:.0f} dB"
