"""Looking into a report."""

import xml.etree.ElementTree as ET
from dataclasses import replace

from graphlms.analysis.report.explore.page import write_explorer
from graphlms.analysis.report.page import Table
from graphlms.analysis.report.sheet import Sheet
from graphlms.analysis.report.style import house_style, render
from graphlms.analysis.report.view import Run

BASE = {
    "iterations": 200,
    "runs": 3,
    "graph": {"nodes": 9, "neighbors": 3},
    "data": {"filters": [[0.5, 0.4, 0.9], [0.9, 0.3, 0.7]]},
    "algorithm": [
        {"name": "proposed", "trust": "principal", "step": 0.05, "threshold": 0.1},
        {"name": "alone", "trust": "nobody", "step": 0.05},
    ],
}


def tables(page, heading):
    return [block.rows for block in page.sections[heading] if isinstance(block, Table)]


def drawn(page, name):
    """That figure, without the cost of arranging it."""
    sheet = Sheet()
    with house_style():
        next(plot for plot in page.plots() if plot.name == name).draw(sheet)
    return sheet.figure


def svg_of(page, name):
    with house_style():
        return render(drawn(page, name), ["svg"])["svg"]


def svg_texts(content):
    return [text.text for text in ET.fromstring(content).iter("{http://www.w3.org/2000/svg}text")]


def explorer(result, folder):
    write_explorer(Run(result), folder)
    return folder / "explore.html"


def listed(page):
    """The lists of an open explore.html: the labels under each heading."""
    return {
        group.locator("h3").inner_text(): group.locator("button").all_text_contents()
        for group in page.locator("#lists > div").all()
    }


def files_in(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def stored_without_report(result, folder):
    return replace(result).save(folder, report=False)
